"""Commands that print a study's metrics."""

from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

from typer import Argument, Option

from dxduck.analysis.flow import HAS_INDETERMINATE
from dxduck.cli.shell import Format, command, show
from dxduck.common.messages import log
from dxduck.options.analysing import (
    AgreementOptions,
    CurveOptions,
    DiagnosesOptions,
    ErrorsOptions,
    IndeterminateOptions,
    SummaryOptions,
)
from dxduck.options.declaration import declared
from dxduck.options.evaluating import EvaluateOptions
from dxduck.options.shared import Restricting, Selecting
from dxduck.present import blocks
from dxduck.present import errors as error_blocks
from dxduck.present import flow as flow_blocks
from dxduck.study import Study

MEASURE = "Read its metrics"


@command(MEASURE)
def evaluate(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="A table with the truth in it.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write the report.")
    ] = None,
    output_format: Format = "table",
    **options: Unpack[EvaluateOptions],
) -> None:
    """One line from a file to its results: `load`, `summary --ci` and `compare`, with no study.

    It takes the flags of `dxduck load`. csv and json hold the summary alone.
    """
    from dxduck.study.evaluating import evaluate

    found = evaluate(files, output=output, **options)
    show(found.summary, output_format, blocks.summary)
    for rows, layout in [] if output_format in ("csv", "json") else found.tables[1:]:
        print()
        show(rows, output_format, layout)


@command(MEASURE)
def summary(
    study: Study, output_format: Format = "table", **options: Unpack[SummaryOptions]
) -> None:
    """How good each source is, by the measures that suit the study."""
    rows = study.summary(**options)
    show(rows, output_format, blocks.summary)
    is_plain = not (options["by"] or options["audit"]) and output_format not in ("csv", "json")
    if is_plain and rows.attrs[HAS_INDETERMINATE]:
        shared: Any = {k: v for k, v in options.items() if k in declared(IndeterminateOptions)}
        print()
        show(study.indeterminate(**shared), output_format, flow_blocks.both_analyses)


@command(MEASURE)
def errors(study: Study, output_format: Format = "table", **options: Unpack[ErrorsOptions]) -> None:
    """The cases that each source got wrong: what it said, the truth, and who decided.

    A table cuts long texts. csv and json have them in full, with the whole answer.
    """
    rows = study.errors(**options)
    if rows.empty:
        log.info("There is no such case.")
    layout = error_blocks.missed_by_all if options["missed_by_all"] else error_blocks.of_each_source
    show(rows, output_format, layout)


@command(MEASURE)
def flow(
    study: Study,
    part: Annotated[
        Literal["reasons", "cells"],
        Option(
            "--show",
            metavar="TABLE",
            help="cells crosses the source's results with the reference's.",
        ),
    ] = "reasons",
    output_format: Format = "table",
    **options: Unpack[Selecting],
) -> None:
    """Who was left out between the files and the analysis, and why."""
    layout = flow_blocks.flow if part == "reasons" else blocks.query
    show(study.flow(show=part, **options), output_format, layout)


@command(MEASURE)
def indeterminate(
    study: Study, output_format: Format = "table", **options: Unpack[IndeterminateOptions]
) -> None:
    """A test's accuracy with its indeterminate results left out, and counted as wrong."""
    show(study.indeterminate(**options), output_format, flow_blocks.both_analyses)


@command(MEASURE)
def diagnoses(
    study: Study, output_format: Format = "table", **options: Unpack[DiagnosesOptions]
) -> None:
    """Each diagnosis's counts, rates and areas."""
    show(study.diagnoses(**options), output_format, blocks.diagnoses)


@command(MEASURE)
def curve(study: Study, output_format: Format = "table", **options: Unpack[CurveOptions]) -> None:
    """The weighted ROC at every score or rank, or one diagnosis's ROC."""
    show(study.curve(**options), output_format, blocks.curve)


@command(MEASURE)
def agreement(
    study: Study,
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str | None, Argument(metavar="[B]")] = None,
    others: Annotated[list[str] | None, Argument(metavar="[MORE...]")] = None,
    output_format: Format = "table",
    **options: Unpack[AgreementOptions],
) -> None:
    """How far raters agree: two sources, references too; more of them; or one panel's readers."""
    show(study.agreement(a, b, *others or (), **options), output_format, blocks.agreement)


@command(MEASURE)
def sql(
    study: Study,
    query: Annotated[str, Argument(metavar="QUERY")],
    output_format: Format = "table",
    **options: Unpack[Restricting],
) -> None:
    """Run one read-only query, on a study or a snapshot. `dxduck dictionary` lists the views."""
    rows = study.sql(query, **options)
    if output_format == "table" and list(rows) == ["explain_key", "explain_value"]:
        print(*rows["explain_value"], sep="\n")  # a plan is a drawing, of many lines
    else:
        show(rows, output_format)
