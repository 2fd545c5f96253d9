"""The options of the commands that get verdicts from rules, an ontology, a model or a person."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from dxduck.options.declaration import REQUIRED, FilePath, Names, Option, Texts
from dxduck.options.preparing import FileOptions
from dxduck.options.shared import SEED


class ModelOptions(TypedDict, total=False):
    server: Annotated[
        str | None,
        Option("An OpenAI-compatible server, such as http://localhost:8080/v1.", metavar="URL"),
    ]
    model: Annotated[str | None, Option("The model, as the server names it.")]
    answers: Annotated[bool, Option("Send whole answers, in place of pairs of names.", False)]
    name: Annotated[str | None, Option("The judge's name; by default from the model's.")]
    prompt: Annotated[FilePath | None, Option("Your own instructions.", metavar="FILE")]
    replace: Annotated[bool, Option("Drop its verdicts from another model or prompt.", False)]
    concurrency: Annotated[int, Option("How many requests at a time.", 4)]
    timeout: Annotated[float, Option("Seconds to wait for one reply.", 60.0)]
    dry_run: Annotated[bool, Option("Show the count and one request; send nothing.", False)]


class RulesOptions(TypedDict, total=False):
    rules: Annotated[bool, Option("Join names that differ only in form, offline.", False)]


class OntologyOptions(TypedDict, total=False):
    ontology: Annotated[
        Sequence[FilePath],
        Option("Join the names of one concept in this OBO or JSON file; repeatable.", (), "FILE"),
    ]
    credit: Annotated[
        Literal["none", "ancestor", "descendant", "both"],
        Option("With --ontology: also accept a broader or a narrower concept.", "none"),
    ]
    max_steps: Annotated[int | None, Option("How far credit reaches; by default 1.")]


class JudgeOptions(RulesOptions, OntologyOptions, ModelOptions):
    pass


class ReviewOptions(TypedDict, total=False):
    judge: Annotated[str, Option("The person who will fill it in.", REQUIRED, "NAME")]
    sample: Annotated[
        int | None,
        Option("Draw this many cases at random, for --audit. 0 completes earlier draws."),
    ]
    seed: Annotated[int, Option("The same seed gives the same cases and order.", SEED)]
    doubtful: Annotated[bool, Option("Near pairs, and those on which judges differ.", False)]
    limit: Annotated[int | None, Option("With --doubtful: only the most consequential rows.")]
    answers: Annotated[bool, Option("Whole answers, in place of pairs of names.", False)]
    between: Annotated[
        Names, Option("Only where these judges disagree, for a third to settle.", metavar="A,B")
    ]
    show: Annotated[
        Texts, Option("On a page, show this of each case; repeatable.", (), "ATTRIBUTE")
    ]


class VerdictOptions(FileOptions, total=False):
    judge: Annotated[str, Option("The person who gave them.", REQUIRED, "NAME")]
    column: Annotated[Texts, Option("A column with another header; repeatable.", (), "ROLE=HEADER")]
    min_grade: Annotated[
        int | None, Option("A grade with no verdict is a match from this up; by default 4.")
    ]
    replace: Annotated[bool, Option("First drop all of this person's verdicts.", False)]
    remove: Annotated[bool, Option("Remove this person's verdicts, or this file's.", False)]
    force: Annotated[bool, Option("Load a file saved for another person, study or draw.", False)]
