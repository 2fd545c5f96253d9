"""What changed between two versions of a program, and whether the new one may ship."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dxduck.analysis import notices
from dxduck.analysis.compare import Question, compare
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, Selection
from dxduck.analysis.tables import diagnosis_names
from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.db.engine import Engine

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
    if margin is not None and not (fail_on and 0 <= margin < 1):
        raise DxduckError("--margin needs --fail-on, and is a fraction such as 0.02.")
    rows = compare(engine, [new, old], question)
    metrics = list(dict.fromkeys(rows["metric"]))
    if missing := [metric for metric in fail_on if metric not in metrics]:
        # Again with all of them, because Holm's correction spans the rows.
        rows = compare(engine, [new, old], replace(question, metrics=[*metrics, *missing]))
    is_gated = rows["metric"].isin(fail_on)
    if (is_gated & rows["metric"].isin(["specificity", "auc"]) & rows["diagnosis"].isna()).any():
        log.warning("A poor gate. %s", notices.WEIGHTED_AREA_CAUTION)

    is_same = (rows["p_value"] == 1) & (rows["difference"].abs() < 1e-12) & rows["ci_low"].isna()
    # Where every case gains alike, there is a sign test and no interval.
    is_better = (rows["difference"] > 0) & rows["ci_low"].isna()
    is_better &= rows["p_value"] < 1 - question.inference.level
    passes = (
        is_same | is_better | (rows["ci_high"] >= 0 if margin is None else rows["ci_low"] > -margin)
    )
    if fail_on and (n_dropped := old.n_cases - Sample(engine, [old, new]).n_cases):
        log.warning(
            "%s leaves %s of %s unscored, so the gate stays shut.",
            quoted(new.source),
            counted(n_dropped, "case"),
            quoted(old.source),
        )
        passes[:] = False
    # A change that cannot be tested fails: a gate must not open for lack of evidence.
    gate = passes.map({True: "passed", False: "failed"}).where(is_gated)
    names = {"source_a": "new", "source_b": "old", "estimate_a": "estimate_new"}
    return rows.rename(columns=names | {"estimate_b": "estimate_old"}).assign(gate=gate)


def changes(
    engine: Engine, old: Pair, new: Pair, part: str, diagnoses: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the diagnoses or the cases in which the two versions differ, worst loss first."""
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
