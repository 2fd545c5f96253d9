"""Commands that put a study together."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from dxduck.analysis.notices import has_errors
from dxduck.cli import options as o
from dxduck.cli.shell import CHECK_FAILED, MemoryLimit, command, flags, show
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.present import blocks
from dxduck.study import Study

if TYPE_CHECKING:
    from dxduck.manifest import Built

START, PREPARE = "Start", "Put a study together"
Source = Annotated[str, Argument(metavar="SOURCE")]


@command(START)
def demo(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("dxduck-demo")) -> None:
    """Build a synthetic cardiology study and its report."""
    from dxduck import manifest

    built = manifest.demo(folder)
    _show_built(built)
    if built.study:
        log.info(
            "All data are synthetic. Next: dxduck compare %s program physicians", built.study.path
        )


@command(START)
def build(
    manifest: Annotated[Path, Argument(metavar="STUDY.toml")],
    force: Annotated[bool, Option("--force", help="Keep a study that fails validation.")] = False,
    memory_limit: MemoryLimit = None,
) -> None:
    """Load, validate and report from one manifest. The old study is replaced only on success."""
    from dxduck.manifest import build

    _show_built(build(manifest, force=force, memory_limit=memory_limit))


def _show_built(built: "Built") -> None:
    if built.study is None or has_errors(built.validation):
        show(built.validation, "table", blocks.validation)
        raise typer.Exit(CHECK_FAILED)
    show(built.study.summary(), "table", blocks.summary)


@command(PREPARE)
def load(
    study: Study,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="CSV, TSV, xlsx, Parquet or JSON.")
    ],
    layout: Annotated[
        Literal["long", "wide", "list", "matrix", "scores", "binary", "hit-rank"],
        Option(help="The shape of the table, as above."),
    ] = "long",
    source: Annotated[str | None, Option(help="Its name; by default the file's.")] = None,
    source_column: Annotated[
        list[str] | None, Option(help="A column that names sources; repeatable.")
    ] = None,
    role: o.Role = None,
    absent: o.Absent = None,
    only: o.Only = None,
    threshold: o.Threshold = None,
    top: o.Top = None,
    replace: Annotated[bool, Option("--replace", help="Load over a source of this name.")] = False,
    case: o.Case = None,
    case_by_order: o.CaseByOrder = False,
    diagnosis: Annotated[
        list[str] | None, Option(help="The column; repeatable for wide, matrix and scores.")
    ] = None,
    rank: Annotated[str | None, Option(help="The column of ranks, or none.")] = None,
    rank_by_order: Annotated[bool, Option("--rank-by-order", help="Rank by row order.")] = False,
    score: Annotated[
        list[str] | None, Option(help="The column of scores, or none; repeatable for binary.")
    ] = None,
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="A lower score means more likely.")
    ] = False,
    verdict: Annotated[str | None, Option(help="A judge's right/wrong column.")] = None,
    label: Annotated[str | None, Option(help="binary: the column of the truth.")] = None,
    positive: Annotated[list[str] | None, Option(help="binary: a positive label.")] = None,
    count: Annotated[str | None, Option(help="binary: a column that repeats rows.")] = None,
    separator: Annotated[str | None, Option(help="list: what parts the names, or none.")] = None,
    blank: Annotated[
        Literal["refuse", "no"], Option(help="matrix, scores: no reads a blank as not listed.")
    ] = "refuse",
    ignore: o.Ignore = None,
    na: o.Na = None,
    where: o.Where = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
) -> None:
    """Add a source, creating the study if need be. A load is all or nothing.

    \b
    long      a row per case and diagnosis
    wide      a row per case, a column per rank (dx1, dx2, ...)
    list      a row per case, the list in one cell
    matrix    a row per case, a yes/no column per diagnosis
    scores    a row per case, a score column per diagnosis
    binary    a row per case, with a --label and --score columns
    hit-rank  a row per case, with the --rank at which a judge found the answer
    """
    study.load(files, **flags(locals(), "files"))


@command(PREPARE)
def cases(
    study: Study,
    file: Annotated[Path, Argument(metavar="FILE", help="A row per case.")],
    case: o.Case = None,
    case_by_order: o.CaseByOrder = False,
    attribute: Annotated[list[str] | None, Option(help="Only this column; repeatable.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/2024.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Drop all earlier attributes.")] = False,
    ignore: o.Ignore = None,
    na: o.Na = None,
    where: o.Where = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
) -> None:
    """Add cases and their attributes, such as age, sex and site."""
    study.cases(**flags(locals()))


@command(PREPARE)
def codes(
    study: Study,
    file: Annotated[Path | None, Argument(metavar="[FILE]")] = None,
    kind: Annotated[
        Literal["vocabulary", "aliases", "parents", "verdicts"] | None,
        Option(help="What the file holds."),
    ] = None,
    credit: Annotated[
        Literal["none", "ancestor", "descendant", "both"] | None,
        Option(help="A listed code so related to a reference code is a match."),
    ] = None,
    max_steps: Annotated[int | None, Option(help="How far credit reaches.")] = None,
    replace: Annotated[bool, Option("--replace", help="Drop this kind's earlier files.")] = False,
    remove: Annotated[bool, Option("--remove", help="Remove this kind, or this file.")] = False,
    column: Annotated[list[str] | None, Option(help="ROLE=HEADER; repeatable.")] = None,
    na: o.Na = None,
    where: o.Where = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    output_format: o.Format = "table",
) -> None:
    """Add, remove or list the coding. The study is recoded with no reload.

    \b
    vocabulary  code, and optionally label, group, cannot_miss
    aliases     alias, code; or an SSSOM file
    parents     code, parent; or KGX edges
    verdicts    case_id, listed, verdict, and optionally reference
    """
    show(study.codes(**flags(locals())), output_format)


@command(PREPARE)
def cutoff(
    study: Study,
    source: Source,
    threshold: o.Threshold = None,
    top: o.Top = None,
    diagnosis: o.Diagnosis = None,
    clear: Annotated[bool, Option("--clear", help="Go back to the whole list.")] = False,
) -> None:
    """Set a source's usual output, in place of its earlier cut-off."""
    rows = study.cutoff(**flags(locals())).set_index("source").fillna({"cutoff": "none"})
    log.info("The cut-off of %s is now: %s.", quoted(source), rows.loc[source, "cutoff"])


@command(PREPARE, "set")
def set_source(
    study: Study,
    source: Source,
    role: o.Role = None,
    absent: o.Absent = None,
    only: o.Only = None,
    all_diagnoses: Annotated[bool, Option("--all-diagnoses", help="Lift --only.")] = False,
) -> None:
    """Change how a loaded source is read."""
    if only and all_diagnoses:
        raise DxduckError("Give --only or --all-diagnoses, not both.")
    study.set(source, role=role, absent=absent, only=[] if all_diagnoses else only)
    log.info("Set %s.", quoted(source))


@command(PREPARE)
def combine(
    study: Study,
    name: Annotated[str, Argument(metavar="NAME")],
    members: Annotated[list[str], Argument(metavar="A B...")],
    rule: Annotated[
        Literal["union", "intersection", "vote", "fusion"],
        Option(help="fusion ranks the whole lists; the others combine the usual outputs."),
    ] = "union",
    at_least: Annotated[int | None, Option(help="Votes needed; by default a majority.")] = None,
    role: o.Role = None,
    replace: Annotated[bool, Option("--replace", help="Replace a source of this name.")] = False,
) -> None:
    """Add a source that combines others, and follows when they change."""
    study.combine(name, members, **flags(locals(), "name", "members"))
    log.info("Combined %s.", quoted(name))


@command(PREPARE)
def sources(study: Study, output_format: o.Format = "table") -> None:
    """List the sources, with their settings and the files they came from."""
    show(study.sources(), output_format, blocks.sources)


@command(PREPARE)
def remove(study: Study, source: Source) -> None:
    """Remove a source."""
    study.remove(source)
    log.info("Removed %s.", quoted(source))


@command(PREPARE)
def validate(
    study: Study,
    suite: Annotated[list[Path] | None, Option(help="Your own suite, as JSON; repeatable.")] = None,
    draft_aliases: Annotated[
        Path | None, Option(help="Write suggested aliases for unknown codes to this CSV file.")
    ] = None,
    output_format: o.Format = "table",
) -> None:
    """Check cases and coding with Great Expectations. Exits 1 on an error."""
    rows = study.validate(**flags(locals()))
    show(rows, output_format, blocks.validation)
    if has_errors(rows):
        raise typer.Exit(CHECK_FAILED)
