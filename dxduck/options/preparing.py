"""The options of the commands that put a study together."""

from collections.abc import Sequence
from os import PathLike
from typing import Annotated, Literal, TypedDict

from dxduck.options.declaration import FilePath, Names, Option, Texts
from dxduck.options.shared import OneDiagnosis

Layout = Literal[
    "long", "wide", "list", "prose", "choice", "matrix", "scores", "binary", "counts", "hit-rank"
]
WHOLE_ANSWERS = ("prose", "choice")  # the layouts that keep each answer as it was written
Role = Literal["test", "reference"]
Replace = Annotated[bool, Option("Replace a source of this name.", False)]


class FileOptions(TypedDict, total=False):
    na: Annotated[Texts, Option("Text that means blank; repeatable.", (), metavar="TEXT")]
    where: Annotated[
        str | None, Option("Keep only these rows, such as \"site = 'A'\".", metavar="CONDITION")
    ]
    records: Annotated[
        str | None, Option("Where the rows are in JSON, such as 'trial_*'.", metavar="PATH")
    ]
    query: Annotated[
        str | None, Option("Read the result of this SELECT over the table input.", metavar="SQL")
    ]
    sheet: Annotated[str | None, Option("The sheet of a workbook that has several.")]
    hidden: Annotated[Literal["read", "skip"] | None, Option("A sheet's hidden rows and columns.")]
    stored: Annotated[
        Texts, Option("Read this column without its labels or format; repeatable.", (), "COLUMN")
    ]
    encoding: Annotated[str | None, Option("If not UTF-8, UTF-16 or Windows-1252.")]
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark, where unclear.")]


class CaseColumns(TypedDict, total=False):
    case: Annotated[str | None, Option("The column of case ids.", metavar="COLUMN")]
    case_by_order: Annotated[bool, Option("Number the cases by row.", False)]
    ignore: Annotated[Texts, Option("A column to leave out; repeatable.", (), metavar="COLUMN")]


class EntryColumns(TypedDict, total=False):
    layout: Annotated[Layout, Option("The shape of the table, as above.", "long")]
    diagnosis: Annotated[
        Texts, Option("The column of diagnoses; repeatable, as above.", (), metavar="COLUMN")
    ]
    rank: Annotated[
        Texts, Option("The column of ranks, or none; repeatable.", (), metavar="COLUMN")
    ]
    rank_by_order: Annotated[bool, Option("Rank by row order.", False)]
    score: Annotated[
        Texts, Option("The column of scores, or none; repeatable.", (), metavar="COLUMN")
    ]
    lower_is_better: Annotated[bool, Option("A lower score means more likely.", False)]
    verdict: Annotated[str | None, Option("A judge's right/wrong column.", metavar="COLUMN")]
    label: Annotated[
        str | None, Option("The column of the truth, to become a reference.", metavar="COLUMN")
    ]
    separator: Annotated[str | None, Option("list: what parts the names, or none.", metavar="SEP")]
    alternatives: Annotated[
        str | None, Option("What parts the codes of one diagnosis; any is right.", metavar="SEP")
    ]
    options: Annotated[
        str | None, Option("choice: the column of each question's options.", metavar="COLUMN")
    ]
    blank: Annotated[
        Literal["refuse", "no"], Option("matrix, scores: no reads a blank as not listed.", "refuse")
    ]


class Labels(TypedDict, total=False):
    positive: Annotated[Texts, Option("A positive label or result; repeatable.", (), "WORD")]
    negative: Annotated[Texts, Option("A negative one; then name them all.", (), "WORD")]
    indeterminate: Annotated[Texts, Option("One that is neither; repeatable.", (), "WORD")]


Dates = Annotated[Literal["day-first", "month-first"] | None, Option("How to read 01/02/2024.")]


class LoadedCases(CaseColumns, total=False):
    count: Annotated[
        str | None, Option("The column of how many cases each row stands for.", metavar="COLUMN")
    ]
    attribute: Annotated[
        Texts, Option("A column that describes the cases; repeatable.", (), metavar="COLUMN")
    ]
    dates: Dates


class PerAnswer(TypedDict, total=False):
    judge: Annotated[
        str | None, Option("prose, choice: who gave the --verdict or --rank.", metavar="NAME")
    ]
    judge_kind: Annotated[Literal["person", "model"] | None, Option("What that judge is.")]
    measure: Annotated[
        Texts, Option("A number for each answer, such as its cost; repeatable.", (), "NAME=COLUMN")
    ]
    confidence: Annotated[
        Texts, Option("The stated confidence in the first answer; repeatable.", (), "COLUMN")
    ]
    confidence_out_of: Annotated[
        float | None, Option("What full confidence is, such as 10; by default 1.", metavar="N")
    ]


class Naming(TypedDict, total=False):
    source: Annotated[str | None, Option("Its name; by default the file's.", metavar="NAME")]
    source_column: Annotated[Texts, Option("A column that names sources; repeatable.", ())]
    reader: Annotated[
        str | None, Option("The column of readers; a source is their mean.", metavar="COLUMN")
    ]
    run: Annotated[
        str | None, Option("The column of repeated runs; a source is their mean.", metavar="COLUMN")
    ]
    columns: Annotated[
        Literal["runs", "readers"] | None, Option("Repeated columns are these, of one source.")
    ]
    each_file: Annotated[
        Literal["run", "reader"] | None, Option("Each file is one of these, named by the file.")
    ]
    replace: Replace


class SetOptions(TypedDict, total=False):
    role: Annotated[Role | None, Option("A new source is a test source.")]
    absent: Annotated[
        Literal["empty", "skip"] | None,
        Option("A case it does not name: a miss (lists), or left out (references, binary)."),
    ]
    only: Annotated[
        Names, Option("It assesses only this diagnosis; repeatable.", metavar="DIAGNOSIS")
    ]


class Cut(TypedDict, total=False):
    threshold: Annotated[float | None, Option("The usual output needs at least this score.")]
    top: Annotated[int | None, Option("The usual output needs at most this rank.")]


class LoadOptions(
    Naming, EntryColumns, PerAnswer, Labels, LoadedCases, SetOptions, Cut, FileOptions
):
    pass


def member_kind(options: Naming) -> str | None:
    """What each source of a load is the mean of, if anything: "reader" or "run"."""
    if options["reader"] is not None or options["columns"] == "readers":
        return "reader"
    if options["run"] is not None or options["columns"] == "runs":
        return "run"
    return options["each_file"]


class AttributeOptions(CaseColumns, FileOptions, total=False):
    attribute: Annotated[Texts, Option("Only this column; repeatable.", (), metavar="COLUMN")]
    dates: Dates
    replace: Annotated[bool, Option("Drop all earlier attributes.", False)]


class Coding(TypedDict, total=False):
    kind: Annotated[
        Literal["vocabulary", "aliases", "parents", "verdicts"] | None,
        Option("What the file holds."),
    ]
    column: Annotated[Texts, Option("A column with another header; repeatable.", (), "ROLE=HEADER")]
    credit: Annotated[
        Literal["none", "ancestor", "descendant", "both"] | None,
        Option("A listed code so related to a reference code is a match."),
    ]
    max_steps: Annotated[int | None, Option("How far credit reaches.")]
    replace: Annotated[bool, Option("Drop this kind's earlier files.", False)]
    remove: Annotated[bool, Option("Remove this kind, or this file.", False)]


class CodeOptions(Coding, FileOptions, total=False):
    judge: Annotated[str | None, Option("verdicts: the person who gave them.", metavar="NAME")]
    min_grade: Annotated[
        int | None,
        Option("verdicts: a grade with no verdict is a match from this up; by default 4."),
    ]
    force: Annotated[bool, Option("verdicts: load a review's file that does not fit.", False)]


class JudgesOptions(TypedDict, total=False):
    order: Annotated[
        Names,
        Option("Let these decide first, as A,B; default restores the usual order.", metavar="NAME"),
    ]
    remove: Annotated[Texts, Option("Remove this judge and its rulings; repeatable.", (), "NAME")]


class CutoffOptions(Cut, total=False):
    diagnosis: OneDiagnosis
    clear: Annotated[bool, Option("Go back to the whole list.", False)]


class CombineOptions(TypedDict, total=False):
    rule: Annotated[
        Literal["union", "intersection", "vote", "fusion", "mean"],
        Option("mean averages scores and fusion ranks; the others take usual outputs.", "union"),
    ]
    at_least: Annotated[int | None, Option("Votes needed; by default a majority.")]
    role: Annotated[Role, Option("As a reference, it is a consensus.", "test")]
    replace: Replace


class CohortOptions(TypedDict, total=False):
    reference: Annotated[str | None, Option("The reference to restrict, if there are several.")]
    replace: Replace


class DesignOptions(TypedDict, total=False):
    weight: Annotated[str | None, Option("Each case stands for so many.", metavar="ATTRIBUTE")]
    strata: Annotated[
        str | None, Option("Cases were drawn within each of its values.", metavar="ATTRIBUTE")
    ]
    cluster: Annotated[
        str | None, Option("Cases that share its value were drawn together.", metavar="ATTRIBUTE")
    ]
    verified_by: Annotated[
        Texts,
        Option("A source or attribute that decided who got the reference; repeatable.", (), "NAME"),
    ]
    prevalence: Annotated[
        float | None,
        Option("The classes were drawn apart; weight them to this share.", metavar="P"),
    ]
    clear: Annotated[bool, Option("Drop the earlier design first.", False)]


class ValidateOptions(TypedDict, total=False):
    suite: Annotated[
        Sequence[FilePath] | PathLike[str],
        Option("Your own suite, as JSON; repeatable.", (), metavar="FILE"),
    ]
    draft_aliases: Annotated[
        FilePath | None,
        Option("Write suggested aliases for unknown codes to this CSV file.", metavar="FILE"),
    ]
    draft_suites: Annotated[
        FilePath | None,
        Option("Copy the built-in suites to this folder, for you to change.", metavar="DIR"),
    ]
