"""Commands that put a study together."""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

import typer
from typer import Argument, Option

from dxduck.analysis.inventory import describe_cutoff
from dxduck.analysis.notices import has_errors
from dxduck.cli.shell import CHECK_FAILED, Format, MemoryLimit, command, show
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.options.preparing import (
    AttributeOptions,
    CodeOptions,
    CohortOptions,
    CombineOptions,
    CutoffOptions,
    DesignOptions,
    JudgesOptions,
    LoadOptions,
    SetOptions,
    ValidateOptions,
)
from dxduck.present import blocks
from dxduck.study import Study

if TYPE_CHECKING:
    from dxduck.manifest import Built

PREPARE = "Put a study together"
Source = Annotated[str, Argument(metavar="SOURCE")]


@command(PREPARE)
def demo(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("dxduck-demo")) -> None:
    """Build a synthetic cardiology study and its report."""
    from dxduck import manifest

    log.setLevel(logging.ERROR)  # a first minute needs no account of each file
    built = manifest.demo(folder)
    if built.study is None:
        _show_built(built)
        return
    print("Built a synthetic study of a heart disease program and physicians.\n")
    show(built.study.summary(), "table", lambda rows: blocks.summary(rows)[:1])
    study = shlex.quote(str(built.study.path))
    print(f"\nOpen the report:      {built.report}")
    print(f"Then test the lead:   dxduck compare {study} program physicians")
    print("See every command:    dxduck --help")


@command(PREPARE)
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
    show(built.study.summary(**built.scope), "table", blocks.summary)


@command(PREPARE)
def load(
    study: Study,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Tables, JSON, logs of harnesses, or folders.")
    ],
    **options: Unpack[LoadOptions],
) -> None:
    """Add a source, creating the study if need be. A load is all or nothing.

    \b
    long      a row per case and diagnosis
    wide      a row per case, a column per rank (dx1, dx2, ...)
    list      a row per case, the list in one cell
    prose     a row per case, a model's whole answer in the --diagnosis cell
    choice    a row per case, the answer to a multiple-choice question in that cell
    matrix    a row per case, a yes/no column per diagnosis
    scores    a row per case, a score column per diagnosis
    binary    a row per case, with a --label and --score columns
    counts    a row per two-by-two table, with columns tp, fp, fn and tn
    hit-rank  a row per case, with the --rank at which a judge found the answer

    In all but wide, matrix and scores, a repeated --diagnosis, --rank or --score makes each
    column a source, and so does a name with a star, such as '*_answer'.
    """
    study.load(files, **options)


@command(PREPARE)
def cases(
    study: Study,
    file: Annotated[Path, Argument(metavar="FILE", help="A row per case.")],
    **options: Unpack[AttributeOptions],
) -> None:
    """Add cases and their attributes, such as age, sex and site."""
    study.cases(file, **options)


@command(PREPARE)
def codes(
    study: Study,
    file: Annotated[Path | None, Argument(metavar="[FILE]")] = None,
    output_format: Format = "table",
    **options: Unpack[CodeOptions],
) -> None:
    """Add, remove or list the coding. The study is recoded with no reload.

    \b
    vocabulary  code, and optionally label, group, cannot_miss
    aliases     alias, code; or an SSSOM file, with its labels
    parents     code, parent; or KGX edges
    verdicts    case_id, listed, verdict, and optionally reference; with --judge also grade, note
    """
    show(study.codes(file, **options), output_format)


@command(PREPARE)
def judges(
    study: Study,
    part: Annotated[
        Literal["judges", "agreement"] | None,
        Option(
            "--show", metavar="TABLE", help="One of the two tables. csv and json default to judges."
        ),
    ] = None,
    output_format: Format = "table",
    **options: Unpack[JudgesOptions],
) -> None:
    """List, order or remove the judges, and see how far they agree."""
    rows = study.judges(show=part or "judges", **options)
    show(rows, output_format, blocks.judge_agreement if part == "agreement" else blocks.judges)
    if part is None and rows.empty:
        log.info("No judge has ruled. `dxduck judge` adds one.")
    if part is None and output_format not in ("csv", "json") and len(rows) > 1:
        print()
        show(study.judges(show="agreement"), output_format, blocks.judge_agreement)


@command(PREPARE)
def cutoff(study: Study, source: Source, **options: Unpack[CutoffOptions]) -> None:
    """Set a source's usual output, in place of its earlier cut-off."""
    rows = study.cutoff(source, **options)
    log.info("The cut-off of %s is now: %s.", quoted(source), describe_cutoff(rows, source))


@command(PREPARE, "set")
def set_source(
    study: Study,
    source: Source,
    all_diagnoses: Annotated[bool, Option("--all-diagnoses", help="Lift --only.")] = False,
    **options: Unpack[SetOptions],
) -> None:
    """Change how a loaded source is read."""
    if all_diagnoses:
        if options["only"]:
            raise DxduckError("Give --only or --all-diagnoses, not both.")
        options["only"] = []
    study.set(source, **options)
    log.info("Set %s.", quoted(source))


@command(PREPARE)
def combine(
    study: Study,
    name: Annotated[str, Argument(metavar="NAME")],
    members: Annotated[list[str], Argument(metavar="A B...")],
    **options: Unpack[CombineOptions],
) -> None:
    """Add a source that combines others, and follows when they change."""
    study.combine(name, members, **options)
    log.info("Combined %s.", quoted(name))


@command(PREPARE)
def cohort(
    study: Study,
    name: Annotated[str, Argument(metavar="NAME")],
    condition: Annotated[str, Argument(metavar="CONDITION", help='Such as "age >= 18".')],
    **options: Unpack[CohortOptions],
) -> None:
    """Store the cases that meet a condition as a reference, which every view then serves."""
    study.cohort(name, condition, **options)


@command(PREPARE)
def design(study: Study, output_format: Format = "table", **options: Unpack[DesignOptions]) -> None:
    """Declare how the cases were drawn, which every result then obeys. With no flag, show that.

    A flag replaces its own part of the design, and leaves the rest.
    """
    show(study.design(**options), output_format, blocks.design)


@command(PREPARE)
def sources(study: Study, output_format: Format = "table") -> None:
    """List the sources, with their settings and the files they came from."""
    show(study.sources(), output_format, blocks.sources)


@command(PREPARE)
def remove(study: Study, source: Source) -> None:
    """Remove a source or a cohort."""
    study.remove(source)
    log.info("Removed %s.", quoted(source))


@command(PREPARE)
def validate(
    study: Study, output_format: Format = "table", **options: Unpack[ValidateOptions]
) -> None:
    """Check cases and coding with Great Expectations. Exits 1 on an error."""
    rows = study.validate(**options)
    show(rows, output_format, blocks.validation)
    if has_errors(rows):
        raise typer.Exit(CHECK_FAILED)


@command(PREPARE)
def upgrade(study: Study) -> None:
    """Bring a study from another version of dxduck up to date, as any change to it does."""
    log.info("Upgraded %s." if study.upgrade() else "%s is up to date.", study.path)
