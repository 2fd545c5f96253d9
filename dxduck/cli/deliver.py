"""Commands that hand a study on: to a reader, a BI tool or another engine."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dxduck.cli import options as o
from dxduck.cli.shell import command, flags, show
from dxduck.common.messages import log
from dxduck.present import blocks
from dxduck.study import Study

DELIVER = "Hand it on"
CostFn = Annotated[float, Option(help="The cost of a missed case, in the cost figure.")]
CostFp = Annotated[float, Option(help="The cost of a false alarm, in the cost figure.")]


@command(DELIVER)
def report(
    study: Study,
    output: Annotated[Path, Option("--output", "-o", help=".html, .md or .xlsx.")] = Path(
        "report.html"
    ),
    title: Annotated[str | None, Option(help="By default the study's name.")] = None,
    source: o.Sources = None,
    reference: o.Reference = None,
    by: Annotated[
        list[str] | None, Option(help="Subgroups; repeatable. By default those with few values.")
    ] = None,
    bins: o.Bins = None,
    period: o.Period = None,
    diff: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Add what changed between two.")
    ] = None,
    case_ids: Annotated[bool, Option("--case-ids", help="Name cases in the report.")] = False,
    cost_fn: CostFn = 1,
    cost_fp: CostFp = 1,
    cluster: o.Cluster = None,
    level: o.Level = 0.95,
    seed: o.Seed = 0,
) -> None:
    """Write the study's report: one page that works offline."""
    log.info("Wrote %s.", study.report(**flags(locals(), "bins"), bins=o.edges(bins)))


@command(DELIVER)
def plot(
    study: Study,
    kind: Annotated[
        str,
        Argument(
            metavar="KIND",
            help="roc, top-k, diagnosis-rocs, missed, subgroups; and for one diagnosis confusion, "
            "pr, threshold, cost, calibration, net-benefit.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", help=".svg, .png or .pdf.")],
    source: o.Sources = None,
    reference: o.Reference = None,
    diagnosis: o.Diagnosis = None,
    by: Annotated[list[str] | None, Option(help="subgroups: an attribute; repeatable.")] = None,
    bins: o.Bins = None,
    period: o.Period = None,
    cost_fn: CostFn = 1,
    cost_fp: CostFp = 1,
    cluster: o.Cluster = None,
    level: o.Level = 0.95,
    seed: o.Seed = 0,
) -> None:
    """Draw one figure, fit for a journal."""
    study.plot(**flags(locals(), "bins"), bins=o.edges(bins))
    log.info("Wrote %s.", output)


@command(DELIVER)
def publish(
    study: Study,
    output: Annotated[Path, Argument(metavar="OUT", help="A .duckdb file, or a folder.")],
    parquet: Annotated[bool, Option("--parquet", help="Write a folder of Parquet files.")] = False,
    cases: Annotated[bool, Option(help="--no-cases leaves out everything at case level.")] = True,
    cluster: o.Cluster = None,
    seed: o.Seed = 0,
    output_format: o.Format = "table",
) -> None:
    """Write a snapshot for BI tools: every view as a table, with intervals and tests."""
    show(study.publish(**flags(locals())), output_format)


@command(DELIVER)
def export(
    study: Study,
    folder: Annotated[Path, Argument(metavar="DIR")],
    dialect: Annotated[Literal["postgres", "spark"], Option(help="The engine.")],
    schema_only: Annotated[
        bool, Option("--schema-only", help="Empty input tables, and the SQL from them to metrics.")
    ] = False,
    output_format: o.Format = "table",
) -> None:
    """Write the tables and the same views for PostgreSQL or Spark."""
    show(study.export(**flags(locals())), output_format)


@command(DELIVER)
def dictionary(
    view: Annotated[str | None, Argument(metavar="[VIEW]", help="Only this view.")] = None,
    lineage: Annotated[
        bool, Option("--lineage", help="Add the stored columns that each column comes from.")
    ] = False,
    output_format: o.Format = "table",
) -> None:
    """Describe the views and their columns."""
    from dxduck.share.catalog import dictionary

    show(dictionary(view, lineage=lineage), output_format, blocks.dictionary)
