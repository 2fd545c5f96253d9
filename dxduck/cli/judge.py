"""Commands that get verdicts on free text."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from dxduck.cli.shell import CHECK_FAILED, Format, command, show
from dxduck.options.judging import JudgeOptions, ReviewOptions, VerdictOptions
from dxduck.present import blocks
from dxduck.study import Study

JUDGE = "Judge free text"


@command(JUDGE)
def judge(study: Study, **options: Unpack[JudgeOptions]) -> None:
    """Let rules, an ontology or a model say which listed texts are the reference diagnosis.

    A server gets pairs of diagnosis texts, or with --answers each whole answer and its reference,
    and nothing else. Its key is DXDUCK_API_KEY. A stopped run resumes. Exits 1 if any is left with
    no verdict.
    """
    outcome = study.judge(**options).iloc[0]
    if options["dry_run"]:
        if outcome["n_requests"]:
            print(outcome["request"])
    elif outcome["n_unanswered"]:
        raise typer.Exit(CHECK_FAILED)


@command(JUDGE)
def review(
    study: Study,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="A new .html, .xlsx or .csv file."),
    ],
    **options: Unpack[ReviewOptions],
) -> None:
    """Write a blinded page or sheet for a person to judge: by default, all that they have not yet.

    A page works offline in any browser, and saves a file for `dxduck verdicts`.
    """
    study.review(output, **options)


@command(JUDGE)
def verdicts(
    study: Study,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]")] = None,
    output_format: Format = "table",
    **options: Unpack[VerdictOptions],
) -> None:
    """Load a person's verdicts: the file that a review's page saved, or its sheet filled in."""
    show(study.verdicts(file, **options), output_format, blocks.judges)
