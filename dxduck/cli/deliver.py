"""Commands that hand a study on: to a reader, a BI tool or another engine."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from dxduck.cli.shell import Format, command, show
from dxduck.common.messages import log
from dxduck.options.delivering import ExportOptions, PublishOptions, ReportOptions
from dxduck.present import blocks
from dxduck.study import Study

DELIVER = "Hand it on"


@command(DELIVER, without=["diagnosis"])
def report(
    study: Study,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help=".html, .docx, .md or .xlsx.")
    ] = Path("report.html"),
    **options: Unpack[ReportOptions],
) -> None:
    """Write the study's report: one page that works offline, or a Word file."""
    log.info("Wrote %s.", study.report(output, **options))


@command(DELIVER, without=["title", "diff", "plan", "case_ids"])
def plot(
    study: Study,
    kind: Annotated[
        str,
        Argument(
            metavar="KIND",
            help="estimates, differences, roc, top-k, diagnosis-rocs, missed, classes, subgroups, "
            "flow, frontier, confidence-calibration, share-answered; "
            "and for one diagnosis confusion, pr, threshold, cost, calibration, net-benefit.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help=".svg, .png or .pdf.")],
    **options: Unpack[ReportOptions],
) -> None:
    """Draw one figure, fit for a journal."""
    study.plot(kind, output, **options)
    log.info("Wrote %s.", output)


@command(DELIVER)
def publish(
    study: Study,
    output: Annotated[Path, Argument(metavar="OUT", help="A .duckdb file, or a folder.")],
    output_format: Format = "table",
    **options: Unpack[PublishOptions],
) -> None:
    """Write a snapshot for BI tools: a star to filter and sum, every view, intervals and tests."""
    show(study.publish(output, **options), output_format)


@command(DELIVER)
def export(
    study: Study,
    folder: Annotated[Path, Argument(metavar="DIR")],
    output_format: Format = "table",
    **options: Unpack[ExportOptions],
) -> None:
    """Write the tables and the same views for PostgreSQL or Spark."""
    show(study.export(folder, **options), output_format)


@command(DELIVER)
def dictionary(
    view: Annotated[str | None, Argument(metavar="[VIEW]", help="Only this view.")] = None,
    lineage: Annotated[
        bool, Option("--lineage", help="Add the stored columns that each column comes from.")
    ] = False,
    output_format: Format = "table",
) -> None:
    """Describe the views and their columns."""
    from dxduck.share.catalog import dictionary

    show(dictionary(view, lineage=lineage), output_format, blocks.dictionary)


@command(DELIVER)
def measures(output_format: Format = "table") -> None:
    """List the metrics that --metric takes, with their meanings and tests."""
    from dxduck.share.catalog import measures

    show(measures(), output_format, blocks.measures)
