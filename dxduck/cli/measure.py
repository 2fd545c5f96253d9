"""Commands that print a study's metrics."""

from typing import Annotated, Literal

from typer import Argument, Option

from dxduck.cli import options as o
from dxduck.cli.shell import command, flags, show
from dxduck.present import blocks
from dxduck.study import Study

MEASURE = "Read its metrics"


@command(MEASURE)
def summary(
    study: Study,
    source: o.Sources = None,
    reference: o.Reference = None,
    ci: o.Ci = False,
    level: o.Level = 0.95,
    cluster: o.Cluster = None,
    seed: o.Seed = 0,
    resamples: o.Resamples = 2000,
    by: o.By = None,
    bins: o.Bins = None,
    period: o.Period = None,
    output_format: o.Format = "table",
) -> None:
    """How good each source is: Fraser's measures, or a classifier's."""
    rows = study.summary(**flags(locals(), "bins"), bins=o.edges(bins))
    show(rows, output_format, blocks.summary)


@command(MEASURE)
def diagnoses(
    study: Study,
    source: o.Sources = None,
    reference: o.Reference = None,
    diagnosis: o.Diagnoses = None,
    zero_division: Annotated[float | None, Option(help="Print undefined rates as this.")] = None,
    test: Annotated[
        Literal["chi2", "fisher"] | None, Option(help="Test each diagnosis's two-by-two table.")
    ] = None,
    ci: o.Ci = False,
    level: o.Level = 0.95,
    cluster: o.Cluster = None,
    seed: o.Seed = 0,
    resamples: o.Resamples = 2000,
    by: o.By = None,
    bins: o.Bins = None,
    period: o.Period = None,
    output_format: o.Format = "table",
) -> None:
    """Each diagnosis's counts, rates and areas."""
    rows = study.diagnoses(**flags(locals(), "bins"), bins=o.edges(bins))
    show(rows, output_format, blocks.diagnoses)


@command(MEASURE)
def curve(
    study: Study,
    source: o.Sources = None,
    reference: o.Reference = None,
    diagnosis: o.Diagnosis = None,
    basis: o.Basis = None,
    resolution: Annotated[
        float | None, Option(help="Keep one point per square of this side, such as 0.01.")
    ] = None,
    ci: o.Ci = False,
    level: o.Level = 0.95,
    cluster: o.Cluster = None,
    seed: o.Seed = 0,
    by: o.By = None,
    bins: o.Bins = None,
    period: o.Period = None,
    output_format: o.Format = "table",
) -> None:
    """The weighted ROC at every score or rank, or one diagnosis's ROC."""
    rows = study.curve(**flags(locals(), "bins"), bins=o.edges(bins))
    show(rows, output_format, blocks.curve)


@command(MEASURE)
def agreement(
    study: Study,
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str, Argument(metavar="B")],
    output_format: o.Format = "table",
) -> None:
    """Cohen's kappa between any two sources, references too."""
    show(study.agreement(a, b), output_format, blocks.agreement)


@command(MEASURE)
def sql(
    study: Study,
    query: Annotated[str, Argument(metavar="QUERY")],
    output_format: o.Format = "table",
) -> None:
    """Run one read-only query. `dxduck dictionary` lists the views."""
    show(study.sql(query), output_format)
