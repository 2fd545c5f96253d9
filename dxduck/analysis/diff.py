"""What changed between two versions of a program, and whether the new one may ship."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite, isnan

import numpy as np
import pandas as pd

from dxduck.analysis import notices
from dxduck.analysis.audit import Audit
from dxduck.analysis.compare import Question, Row, as_frame, run_tests
from dxduck.analysis.panels import partners, sample_of
from dxduck.analysis.selection import Pair, Panel, Selection, members_of
from dxduck.analysis.tables import diagnosis_names
from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.unused_options import note_unused
from dxduck.db.engine import Engine
from dxduck.metrics import registry
from dxduck.metrics.metric import UNAUDITED
from dxduck.options.analysing import DiffOptions
from dxduck.stats.results import Inference
from dxduck.stats.variance.support import FEW, unseen_share

PARTS = ("metrics", "diagnoses", "cases")


def metric_changes(
    engine: Engine,
    old: Pair,
    new: Pair,
    question: Question,
    fail_on: Sequence[str],
    margin: float | None,
) -> pd.DataFrame:
    """Return each metric's change, new less old, and for those in `fail_on` the gate's verdict."""
    if margin is not None:
        _check_margin(margin, fail_on)
    for metric in registry.among(fail_on):
        metric.require_direction("--fail-on")
    tests = run_tests(engine, [new, old], question)
    tests = [test._replace(is_main=test.is_main or test.metric.name in fail_on) for test in tests]
    tested = {test.metric.name for test in tests}
    if missing := [name for name in dict.fromkeys(fail_on) if name not in tested]:
        tests += run_tests(engine, [new, old], replace(question, metrics=missing))
    if any(test.metric.name in fail_on and test.metric.is_weighted for test in tests):
        log.warning("A poor gate. %s", notices.WEIGHTED_AREA_CAUTION)

    rows = as_frame(tests)
    reasons = pd.Series([_why_shut(test, margin, question.inference) for test in tests])
    if fail_on and (n_dropped := _most_dropped(engine, old, new)):
        reasons[:] = (
            f"{quoted(new.source)} leaves {counted(n_dropped, 'case')} of {quoted(old.source)} "
            "unscored, which shuts a gate whatever the interval is"
        )
    is_gated = rows["metric"].isin(fail_on)
    gate = (reasons == "").map({True: "passed", False: "failed"}).where(is_gated)
    names = {"source_a": "new", "source_b": "old"}
    for end in ("", UNAUDITED):
        names |= {
            f"estimate_a{end}": f"estimate_new{end}",
            f"estimate_b{end}": f"estimate_old{end}",
        }
    return rows.rename(columns=names).assign(gate=gate, gate_reason=reasons.where(gate == "failed"))


def _most_dropped(engine: Engine, old: Pair, new: Pair) -> int:
    """Count the old version's cases that the new one lacks, for the member that lacks most."""
    partnered = partners(old, new) or [(old, member) for member in members_of(new)]
    paired = [member for two in partnered for member in members_of(two[0])]
    gone = [member.n_cases for member in members_of(old) if member not in paired]
    cases = ([sample_of(engine, [each]).keys for each in two] for two in partnered)
    return max(*gone, *(len(np.setdiff1d(before, after)) for before, after in cases), 0)


def _check_margin(margin: float, fail_on: Sequence[str]) -> None:
    if not fail_on or not margin >= 0:
        raise DxduckError("--margin needs --fail-on, and is a fraction such as 0.02.")
    for metric in filter(None, map(registry.find, fail_on)):
        if margin >= metric.span:
            raise DxduckError(
                f"--margin {margin:g} is more than {metric.name} can lose. "
                "It is a fraction such as 0.02."
            )


def _why_shut(test: Row, margin: float | None, inference: Inference) -> str:
    if _passes(test, margin, inference):
        return ""
    if isnan(test.result.ci_low) and not test.result.is_unchanged:
        return "these cases give no interval, and a gate opens only on evidence"
    if margin is None:
        return f"{quoted(test.pairs[0].source)} is clearly worse"
    return f"these cases do not rule out a loss of {margin:g}"


def _passes(test: Row, margin: float | None, inference: Inference) -> bool:
    """A change that cannot be tested fails: a gate must not open for lack of evidence."""
    metric, result = test.metric, test.result
    gain, least, most = result.difference, result.ci_low, result.ci_high
    if metric.is_lower_better:
        gain, least, most = -gain, -most, -least
    # Where every case gains alike, there is a sign test and no interval.
    is_better = gain > 0 and isnan(least) and result.p_value < 1 - inference.level
    lacks_interval = result.is_unchanged or is_better
    if margin is None:
        return lacks_interval or most >= 0
    if not lacks_interval and result.n_trials >= FEW:
        return least > -margin
    # Few cases, or unanimous ones, leave room for unseen cases that lose all they can.
    unseen = unseen_share(result.n_trials, inference.quantile())
    least_loss = 0 if metric.measure else 1  # a measure's unit may be any size
    loss = metric.span if isfinite(metric.span) else max(result.estimate_b, least_loss)
    return (lacks_interval or least > -margin) and gain * (1 - unseen) - loss * unseen > -margin


def marked(rows: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """An audit corrects estimates, and cannot say which single cases the other judges got wrong."""
    log.warning(
        "These changes are by the other judges' verdicts, which the audit of %s does not correct.",
        quoted(audit.judge),
    )
    if "case_id" not in rows:
        return rows
    audited = audit.engine.query("audit.case_ids", case_keys=audit.keys.tolist())["case_id"]
    return rows.assign(is_audited=rows["case_id"].isin(audited))


def note_untested(options: DiffOptions) -> None:
    of_tests = ("metric", "margin", "level", "seed", "resamples", "cluster", "fixed_readers")
    note_unused(DiffOptions, options, of_tests, "only the changes in metrics are tested")


def changes(
    engine: Engine, old: Pair, new: Pair, part: str, diagnoses: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the diagnoses or the cases in which the two versions differ, worst loss first."""
    if isinstance(old, Panel) or isinstance(new, Panel):
        return _changes_of_members(engine, old, new, part, diagnoses)
    if notices.scopes_differ(engine, [old, new]):
        log.warning("The versions assess different diagnoses; what one does not counts as changed.")
    names = diagnosis_names(Selection(engine, [old, new], [], None), diagnoses)
    name = f"diff.{part}"
    if part == "cases" and not old.has_lists:
        name = "diff.ranks"
    elif not (old.has_usual and new.has_usual):
        log.warning("Both versions need a usual output to show the %s gained and lost.", part)
        return engine.query(name, old=0, new=0)
    rows = engine.query(name, old=old.pair_id, new=new.pair_id)
    return rows[rows["diagnosis"].isin(names)].reset_index(drop=True) if names else rows


def _changes_of_members(
    engine: Engine, old: Pair, new: Pair, part: str, diagnoses: Sequence[str]
) -> pd.DataFrame:
    """Return each reader's own changes. Runs have no partners, so they have none to list."""
    partnered = partners(old, new) or []
    if not partnered:
        log.warning("The %s that changed are listed for two members, as SOURCE/MEMBER.", part)
        return engine.query(f"diff.{part}", old=0, new=0)
    parts = [
        changes(engine, a, b, part, diagnoses).assign(old=a.source, new=b.source)
        for a, b in partnered
    ]
    return pd.concat(parts, ignore_index=True)
