"""Commands that test a difference or make a decision."""

from functools import partial
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from dxduck.cli import options as o
from dxduck.cli.shell import CHECK_FAILED, command, flags, show
from dxduck.common.messages import listed, log
from dxduck.present import blocks
from dxduck.study import Study

DECIDE = "Test and decide"
_MOST_CHANGES_SHOWN = 15


@command(DECIDE)
def compare(
    study: Study,
    a: Annotated[str | None, Argument(metavar="[A]")] = None,
    b: Annotated[str | None, Argument(metavar="[B]")] = None,
    all: Annotated[bool, Option("--all", help="Every two test sources.")] = False,
    reference: o.Reference = None,
    metric: o.Metrics = None,
    diagnosis: o.Diagnoses = None,
    each_diagnosis: o.EachDiagnosis = False,
    method: Annotated[
        str | None,
        Option(
            help="By default the best for each metric: t, wilcoxon, mcnemar, mcnemar-chi2, chi2, "
            "fisher, jackknife, bootstrap, delong or hanley-mcneil."
        ),
    ] = None,
    cluster: o.Cluster = None,
    alternative: o.Alternative = "two-sided",
    level: o.Level = 0.95,
    seed: o.Seed = 0,
    resamples: o.Resamples = 2000,
    output_format: o.Format = "table",
) -> None:
    """Does A beat B? Paired tests, with Holm's correction over the rows."""
    show(study.compare(**flags(locals())), output_format, blocks.tests)


@command(DECIDE, "test")
def run_test(
    study: Study,
    query: Annotated[str, Argument(metavar="QUERY")],
    method: Annotated[str, Option(help="As above.")] = "t",
    cluster: Annotated[str | None, Option(help="A further column that holds clusters.")] = None,
    alternative: o.Alternative = "two-sided",
    level: o.Level = 0.95,
    seed: o.Seed = 0,
    resamples: o.Resamples = 2000,
    output_format: o.Format = "table",
) -> None:
    """Run a test on the columns of any query, a row per case.

    \b
    t, wilcoxon                       A, B
    mcnemar, mcnemar-chi2             A right, B right
    chi2, fisher                      the same, or a two-by-two table of counts
    delong, hanley-mcneil, bootstrap  truth, score A, score B
    """
    show(study.test(**flags(locals())), output_format, blocks.tests)


@command(DECIDE, "on-curve")
def on_curve(
    study: Study,
    program: Annotated[str, Argument(metavar="PROGRAM", help="A source with scores or ranks.")],
    point: Annotated[str, Argument(metavar="PHYSICIAN", help="A source with a usual output.")],
    reference: o.Reference = None,
    diagnosis: o.Diagnoses = None,
    each_diagnosis: o.EachDiagnosis = False,
    cluster: o.Cluster = None,
    alternative: o.Alternative = "two-sided",
    level: o.Level = 0.95,
    seed: o.Seed = 0,
    resamples: o.Resamples = 2000,
    output_format: o.Format = "table",
) -> None:
    """Is the physician on the program's curve? Compares sensitivity at equal specificity."""
    show(study.on_curve(**flags(locals())), output_format, blocks.tests)


@command(DECIDE)
def threshold(
    study: Study,
    source: Annotated[str, Argument(metavar="SOURCE")],
    reference: o.Reference = None,
    diagnosis: o.Diagnosis = None,
    basis: o.Basis = None,
    goal: Annotated[
        Literal["f1", "fbeta", "youden", "cost"] | None,
        Option(help="By default what the other flags imply, else f1."),
    ] = None,
    cost_fn: Annotated[float | None, Option(help="The cost of a missed case.")] = None,
    cost_fp: Annotated[float | None, Option(help="The cost of a false alarm.")] = None,
    beta: Annotated[
        float | None, Option(help="How much more recall counts than precision.")
    ] = None,
    min_recall: Annotated[float | None, Option(help="A floor on recall (sensitivity).")] = None,
    min_precision: Annotated[float | None, Option(help="A floor on precision (PPV).")] = None,
    min_specificity: Annotated[float | None, Option(help="A floor on specificity.")] = None,
    lower_bound: Annotated[
        bool, Option("--lower-bound", help="The rate's lower confidence bound must meet the floor.")
    ] = False,
    prevalence: Annotated[
        float | None, Option(help="Restate PPV, NPV, F1 and cost for this prevalence.")
    ] = None,
    cluster: o.Cluster = None,
    level: o.Level = 0.95,
    seed: o.Seed = 0,
    apply: Annotated[
        bool, Option("--apply", help="Store the cut-off; of tied ones, the most sensitive.")
    ] = False,
    output_format: o.Format = "table",
) -> None:
    """Choose a threshold, or with --basis rank a list length.

    \b
    Missed cases cost most       recall:     --min-recall 0.95, or --beta 2
    False alarms cost most       precision:  --min-precision 0.9, or --beta 0.5
    Both matter alike            F1:         the default
    You can put a price on each  least cost: --cost-fn 10 --cost-fp 1
    """
    show(study.threshold(**flags(locals())), output_format, blocks.threshold)


@command(DECIDE)
def diff(
    study: Study,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    part: Annotated[
        Literal["metrics", "diagnoses", "cases"] | None,
        Option("--show", help="One table in full. csv and json default to metrics."),
    ] = None,
    reference: o.Reference = None,
    metric: o.Metrics = None,
    diagnosis: o.Diagnoses = None,
    fail_on: Annotated[
        list[str] | None, Option(help="Exit 1 if this metric is clearly worse; repeatable.")
    ] = None,
    margin: Annotated[
        float | None, Option(help="Exit 1 unless it is clearly worse by less than this.")
    ] = None,
    cluster: o.Cluster = None,
    level: o.Level = 0.95,
    seed: o.Seed = 0,
    resamples: o.Resamples = 2000,
    output_format: o.Format = "table",
) -> None:
    """What changed between two versions of a program; a gate for CI."""
    metrics = study.diff(**flags(locals(), "part"))
    if part in (None, "metrics"):
        show(metrics, output_format, blocks.tests)
    changes = partial(study.diff, old, new, reference=reference, diagnosis=diagnosis)
    if part not in (None, "metrics"):
        show(changes(show=str(part)), output_format)
    elif part is None and output_format == "table":
        for name in ("diagnoses", "cases"):
            rows = changes(show=name)
            print(f"\nChanges by {name}: {len(rows):,}, losses first; --show {name} lists all")
            if len(rows):
                show(rows.head(_MOST_CHANGES_SHOWN), output_format)
    if len(failed := metrics.loc[metrics["gate"] == "failed", "metric"].unique()):
        log.warning("The gate failed on %s.", listed(failed))
        raise typer.Exit(CHECK_FAILED)
