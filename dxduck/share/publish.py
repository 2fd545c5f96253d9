"""A snapshot for BI tools: every view as a table, intervals, tests, subgroups and a star."""

from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path

import pandas as pd

from dxduck.analysis import answer_metrics, notices, pilot, tables
from dxduck.analysis.audit import Audit
from dxduck.analysis.compare import NotComparableError, Question, compare
from dxduck.analysis.doubts import doubt_notices
from dxduck.analysis.frames import cluster_of
from dxduck.analysis.intervals import Intervals
from dxduck.analysis.restriction import Restricted
from dxduck.analysis.selection import Selection, select
from dxduck.analysis.verification import verification_notices
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.common.option_checks import picked
from dxduck.common.output import replacing, replacing_folder
from dxduck.common.progress import tracked, working
from dxduck.common.resources import statement
from dxduck.common.scratch import scratch_folder
from dxduck.db.database import Database, connect
from dxduck.db.engine import Engine
from dxduck.metrics import registry
from dxduck.options.delivering import PublishOptions
from dxduck.share.snapshot import MARKER, Draft, described, file_names
from dxduck.share.splits import splits_of
from dxduck.share.star import write_star
from dxduck.share.subgroup_tables import write_subgroups
from dxduck.stats import Inference
from dxduck.store.design import declared
from dxduck.store.holding import copy_file
from dxduck.store.twins import WEIGHTED
from dxduck.store.views import public_views
from dxduck.version import __version__

# The sweeps have a row per score, and a score is one patient's. Faults quote case ids.
_CASE_LEVEL = ("threshold_sweep", "diagnosis_sweep", "confidence_sweep", "validation")
_WITHOUT_SMALL_GROUPS = {
    "subgroup_metrics": "share.large_groups",
    "confidence_calibration": "share.large_bins",
}


def publish(
    engine: Engine, output: Path, options: PublishOptions, audit: Audit | None
) -> pd.DataFrame:
    study = engine.whole if isinstance(engine, Restricted) else engine
    assert isinstance(study, Database)  # only a file publishes
    parquet = options["parquet"] or output.suffix in ("", ".parquet")
    _refuse_other_data(output, parquet)
    if audit and options["plan"] is not None:
        raise DxduckError("--plan cannot allow for --audit. State the values to `dxduck plan`.")
    if options["star_rows"] < 1:
        raise DxduckError("--star-rows is a number of rows, such as 1000000.")
    selection = select(engine)
    cases = options["cases"]
    notices.announce(engine, selection.pairs)
    select(engine, None, options["reference"])  # refuses a name that is no reference
    splits = splits_of(selection, options)
    intervals = Intervals(
        picked(Inference, options), cluster_of(engine, options["cluster"]), audit=audit
    )
    with ExitStack() as stack:
        target = stack.enter_context(replacing_folder(output) if parquet else replacing(output))
        draft = Draft(study, target if parquet else target.parent, declared(study))
        with working("The star"):  # first, since it alone may refuse
            write_star(draft, selection, splits, options)
        _write_views(draft, engine, cases)
        _write_results(draft, selection, intervals, cases)
        if options["plan"] is not None:
            draft.write_frames(
                described("plans"), pilot.of_each(selection, options["plan"], options)
            )
        write_subgroups(draft, selection, intervals, splits if options["subgroups"] else [], cases)
        if not parquet:
            with connect(target, read_only=False) as snapshot:
                draft.gather(snapshot)
        return draft.sizes()


def _refuse_other_data(output: Path, parquet: bool) -> None:
    """Replace only an earlier snapshot: never the study itself, or anything else."""
    if not output.exists():
        return
    if parquet:
        names = [each.name for each in output.iterdir()] if output.is_dir() else [""]
        is_snapshot = not names or (MARKER in names and file_names().issuperset(names))
    else:
        is_snapshot = output.is_file() and _is_snapshot(output)
    if not is_snapshot:
        raise DxduckError(f"{output} exists and is no snapshot, so it stays. Name another.")


def _is_snapshot(file: Path) -> bool:
    with scratch_folder(file.parent) as scratch:
        copy_file(file, scratch / file.name)  # a dashboard may hold the file's lock
        try:
            with connect(scratch / file.name, read_only=True) as database:
                return bool(database.run("store.contents")[0][2])
        except DxduckError:
            return False


def _write_views(draft: Draft, engine: Engine, cases: bool) -> None:
    twins = [] if draft.design.is_empty else public_views(WEIGHTED)
    for view in tracked([*public_views(), *twins], "Publishing"):
        if not cases and ("case_id" in view.column_comments or view.name in _CASE_LEVEL):
            continue
        # A small group, such as a date of birth's, can single out a patient.
        rows = view.full_name
        if not cases and view.name in _WITHOUT_SMALL_GROUPS:
            rows = statement(_WITHOUT_SMALL_GROUPS[view.name], view=view.full_name)
        if engine.cohort and view.name == "diagnosis_names":
            rows = statement("share.names_in_use")
        query, parameters = engine.rewritten(statement("share.rows", rows=rows), {})
        draft.write(view, query, **parameters)


def _write_results(draft: Draft, selection: Selection, intervals: Intervals, cases: bool) -> None:
    engine, inference, cluster = selection.engine, intervals.inference, intervals.cluster
    summary = tables.summary(selection, intervals)
    audit = intervals.audit
    # Resampling each diagnosis in turn would take hours in a large study.
    diagnoses = tables.diagnoses(selection, None).drop(columns="average_precision")
    diagnoses = tables.per_pair(selection, diagnoses, intervals.of_diagnoses)
    tests = []
    for _, group in groupby(selection.shown, lambda pair: pair.reference):
        if len(pairs := list(group)) > 1:
            with suppress(NotComparableError):
                tests.append(
                    compare(engine, pairs, Question(inference, cluster=cluster, audit=audit))
                )
    cohorts = [
        "A condition that names cases is withheld."
        if not cases and "case_id" in each.lower()
        else each
        for each in notices.cohort_notices(engine)
    ]
    biases = verification_notices(engine, selection.pairs)
    biases += [] if audit else doubt_notices(engine, selection.pairs)
    biases += answer_metrics.summary_notices(selection)
    about = {
        "dxduck_version": [__version__],
        "seed": inference.seed,
        "level": inference.level,
        "cluster": cluster,
        "design": draft.design.sentence or None,
        "cohorts": " ".join(cohorts) or None,
        "judges": " ".join([*notices.judge_notices(engine), *_audit_notices(audit)]) or None,
        "warnings": " ".join([*biases, *notices.study_notices(engine)]) or None,
    }
    results = {
        "intervals": _bounded(summary, ["source", "reference"]),
        "diagnosis_intervals": _bounded(diagnoses, ["source", "reference", "diagnosis"]),
        "comparisons": tests,
        "snapshot": [pd.DataFrame(about)],
    }
    for name, parts in results.items():
        draft.write_frames(described(name), parts)


def _audit_notices(audit: Audit | None) -> list[str]:
    if audit is None:
        return []
    notice = (
        f"The audit of {quoted(audit.judge)} corrects the tables intervals, diagnosis_intervals, "
        "comparisons, subgroups and subgroup_diagnoses. The others and the star count cases, and "
        "hold what the other judges give."
    )
    log.warning("%s", notice)
    return [notice, *audit.cautions]


def _bounded(rows: pd.DataFrame, keys: list[str]) -> list[pd.DataFrame]:
    """Return each metric that has an interval, as rows of its own."""
    return [
        rows[keys]
        .assign(
            metric=name,
            estimate=rows[name],
            ci_low=rows[f"{name}_low"],
            ci_high=rows[f"{name}_high"],
        )
        .dropna(subset="estimate")
        for name in dict.fromkeys(
            m.name for m in [*registry.METRICS, *registry.among(rows.columns)]
        )
        if f"{name}_low" in rows
    ]
