"""Commands that print a study's metrics."""

from typing import Annotated, Unpack

from typer import Argument

from dxduck.cli.shell import Format, command, show
from dxduck.options.analysing import CurveOptions, DiagnosesOptions, SummaryOptions
from dxduck.options.shared import Restricting
from dxduck.present import blocks
from dxduck.study import Study

MEASURE = "Read its metrics"


@command(MEASURE)
def summary(
    study: Study, output_format: Format = "table", **options: Unpack[SummaryOptions]
) -> None:
    """How good each source is: Fraser's measures, or a classifier's."""
    show(study.summary(**options), output_format, blocks.summary)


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
    b: Annotated[str, Argument(metavar="B")],
    output_format: Format = "table",
    **options: Unpack[Restricting],
) -> None:
    """Cohen's kappa between any two sources, references too."""
    show(study.agreement(a, b, **options), output_format, blocks.agreement)


@command(MEASURE)
def sql(
    study: Study,
    query: Annotated[str, Argument(metavar="QUERY")],
    output_format: Format = "table",
    **options: Unpack[Restricting],
) -> None:
    """Run one read-only query. `dxduck dictionary` lists the views."""
    rows = study.sql(query, **options)
    if output_format == "table" and list(rows) == ["explain_key", "explain_value"]:
        print(*rows["explain_value"], sep="\n")  # a plan is a drawing, of many lines
    else:
        show(rows, output_format)
