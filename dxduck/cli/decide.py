"""Commands that test a difference or make a decision."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

import typer
from typer import Argument, Option

from dxduck.cli.shell import CHECK_FAILED, Format, command, show
from dxduck.common.messages import listed, log
from dxduck.common.option_checks import settled
from dxduck.common.unused_options import refuse_unused
from dxduck.options.analysing import (
    ClaimsOptions,
    CompareOptions,
    DiffOptions,
    LeaderboardOptions,
    OnCurveOptions,
    QueryTestOptions,
    ThresholdOptions,
)
from dxduck.options.declaration import declared
from dxduck.options.planning import PilotOptions, PlanOptions, StatedOptions
from dxduck.present import blocks, flow
from dxduck.present.claims import layout as claims_layout
from dxduck.present.leaderboard import layout
from dxduck.study import Study

DECIDE = "Test and decide"
_MOST_CHANGES_SHOWN = 15


@command(DECIDE)
def compare(
    study: Study,
    a: Annotated[str | None, Argument(metavar="[A]")] = None,
    b: Annotated[str | None, Argument(metavar="[B]")] = None,
    output_format: Format = "table",
    **options: Unpack[CompareOptions],
) -> None:
    """Does A beat B? Paired tests, with Holm's correction over the rows."""
    show(study.compare(a, b, **options), output_format, blocks.tests)


@command(DECIDE)
def claims(
    study: Study,
    texts: Annotated[list[str], Argument(metavar="CLAIM...")],
    output_format: Format = "table",
    **options: Unpack[ClaimsOptions],
) -> None:
    """Is a protocol's goal or margin met? One-sided tests; exit 1 unless all are shown.

    \b
    A performance goal  "sensitivity('new') > 0.85"
    Non-inferiority     "auc('new') - auc('old') > -0.05"
    Superiority         "top1('new') > top1('old')"
    Of one diagnosis    "ppv('new', 'gout') > 0.5"
    """
    from dxduck.analysis.claims import SHOWN

    rows = study.claims(texts, **options)
    show(rows, output_format, claims_layout)
    if (rows["verdict"] != SHOWN).any():
        raise typer.Exit(CHECK_FAILED)


@command(DECIDE)
def leaderboard(
    study: Study,
    part: Annotated[
        Literal["ranks", "omnibus", "differences"] | None,
        Option("--show", metavar="TABLE", help="One table in full. csv and json default to ranks."),
    ] = None,
    output_format: Format = "table",
    **options: Unpack[LeaderboardOptions],
) -> None:
    """Which of many sources is best? Ranks with intervals, an omnibus test and all differences."""
    from dxduck.analysis.leaderboard import joined

    boards = study.leaderboards(options)
    show(joined(boards, part or "ranks"), output_format, lambda _: layout(boards, part))


@command(DECIDE, "test")
def run_test(
    study: Study,
    query: Annotated[str, Argument(metavar="QUERY")],
    output_format: Format = "table",
    **options: Unpack[QueryTestOptions],
) -> None:
    """Run a test on the columns of any query, a row per case.

    \b
    t, wilcoxon                       A, B
    mcnemar, mcnemar-chi2             A right, B right
    chi2, fisher                      the same, or a two-by-two table of counts
    delong, hanley-mcneil, bootstrap  truth, score A, score B
    """
    show(study.test(query, **options), output_format, blocks.tests)


@command(DECIDE, "on-curve")
def on_curve(
    study: Study,
    program: Annotated[str, Argument(metavar="PROGRAM", help="A source with scores or ranks.")],
    point: Annotated[str, Argument(metavar="PHYSICIAN", help="A source with a usual output.")],
    output_format: Format = "table",
    **options: Unpack[OnCurveOptions],
) -> None:
    """Is the physician on the program's curve? Compares sensitivity at equal specificity."""
    show(study.on_curve(program, point, **options), output_format, blocks.tests)


@command(DECIDE)
def threshold(
    study: Study,
    source: Annotated[str, Argument(metavar="SOURCE")],
    output_format: Format = "table",
    **options: Unpack[ThresholdOptions],
) -> None:
    """Choose a threshold, or with --basis rank a list length.

    \b
    Missed cases cost most       recall:     --min-recall 0.95, or --beta 2
    False alarms cost most       precision:  --min-precision 0.9, or --beta 0.5
    Both matter alike            F1:         the default
    You can put a price on each  least cost: --cost-fn 10 --cost-fp 1
    """
    show(study.threshold(source, **options), output_format, blocks.threshold)


@command(DECIDE)
def diff(
    study: Study,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    part: Annotated[
        Literal["metrics", "diagnoses", "cases"] | None,
        Option(
            "--show", metavar="TABLE", help="One table in full. csv and json default to metrics."
        ),
    ] = None,
    output_format: Format = "table",
    **options: Unpack[DiffOptions],
) -> None:
    """What changed between two versions of a program; a gate for CI.

    For a protocol's margin, which missing results do not fail, use `dxduck claims`.
    """
    from dxduck.analysis.diff import note_untested

    metrics = study.diff(old, new, **options)
    failed = metrics[metrics["gate"] == "failed"]
    for reason, rows in failed.groupby("gate_reason", sort=False):
        log.warning("The gate failed on %s: %s.", listed(rows["metric"].unique()), reason)
    if part in (None, "metrics"):
        show(metrics, output_format, blocks.tests)
    changes = partial(
        study.diff,
        old,
        new,
        where=options["where"],
        judge=options["judge"],
        reference=options["reference"],
        diagnosis=options["diagnosis"],
    )
    if part not in (None, "metrics"):
        if not options["fail_on"]:
            note_untested(settled(DiffOptions, options))
        show(changes(show=str(part)), output_format, blocks.changes)
    elif part is None and output_format == "table":
        for name in ("diagnoses", "cases"):
            rows = changes(show=name)
            print(f"\nChanges by {name}: {len(rows):,}, losses first; --show {name} lists all")
            if len(rows):
                show(rows.head(_MOST_CHANGES_SHOWN), output_format, blocks.changes)
    if len(failed):
        raise typer.Exit(CHECK_FAILED)


@command(DECIDE)
def plan(
    db: Annotated[Path | None, Argument(metavar="[DB]", help="A pilot study.")] = None,
    output_format: Format = "table",
    **options: Unpack[PlanOptions],
) -> None:
    """How many cases a study needs: for an interval's --margin, a --difference or a --claim.

    State what you expect, or name a pilot study: for a difference, with --source twice.
    """
    from dxduck.analysis.plan import plan

    if db is not None:
        rows = Study(db).plan(**options)
    else:
        given = settled(PlanOptions, options)
        refuse_unused(PlanOptions, given, declared(PilotOptions), "no pilot study is named")
        stated: Any = {k: v for k, v in given.items() if k in declared(StatedOptions)}
        rows = plan(**stated)
    show(rows, output_format, flow.plan)
