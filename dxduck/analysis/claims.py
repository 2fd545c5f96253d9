"""Test what a protocol claims."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isnan

import pandas as pd

from dxduck.analysis.answer_metrics import n_without
from dxduck.analysis.claim_syntax import Claim
from dxduck.analysis.compare import Question, compared_sample, subjects
from dxduck.analysis.doubts import comparison_notes, floor_note
from dxduck.analysis.missing import MissingResults
from dxduck.analysis.optimism import optimism_note, optimism_of
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair
from dxduck.analysis.unpaired import unpaired_sample
from dxduck.common.messages import counted, log
from dxduck.common.notes import Decisive
from dxduck.db.engine import Engine
from dxduck.metrics.metric import Metric
from dxduck.stats.decisions.claims import Finding, against_goal, against_margin

SHOWN, NOT_SHOWN, NOT_TESTED = "shown", "not shown", "not tested"
_TYPES = {
    "claim": "str",
    **dict.fromkeys(["estimate", "bound", "p_value"], "float"),
    **dict.fromkeys(["verdict", "method"], "str"),
    **dict.fromkeys(["n_cases", "n_missing"], "Int64"),
    "worst_bound": "float",
    **dict.fromkeys(["worst_verdict", "metric", "note"], "str"),
}


def run_claims(
    engine: Engine,
    pairs: Sequence[Pair],
    claims: Sequence[Claim],
    question: Question,
    in_order: bool,
) -> pd.DataFrame:
    """Return a row per claim. In order, those after the first that is not shown are not tested."""
    by_source = {pair.source: pair for pair in pairs}
    rows, is_stopped = [], False
    for claim in claims:
        row = _row(engine, [by_source[name] for name in claim.sources], claim, question)
        if is_stopped:
            kept = {name: row[name] for name in ("claim", "estimate", "n_cases", "metric")}
            row = kept | {"verdict": NOT_TESTED, "note": "an earlier claim is not shown"}
        is_stopped = in_order and row["verdict"] != SHOWN
        rows.append(row)
    frame = pd.DataFrame(rows).reindex(columns=list(_TYPES))
    return frame.astype({name: kind for name, kind in _TYPES.items() if kind != "str"})


def _row(
    engine: Engine, pairs: Sequence[Pair], claim: Claim, question: Question
) -> dict[str, object]:
    diagnoses = [] if claim.diagnosis is None else [claim.diagnosis]
    question = replace(question, metrics=[claim.metric], diagnoses=diagnoses)
    sample = compared_sample(engine, pairs, question)
    with claim.named_in_errors():
        [(metric, diagnosis, method)] = subjects(sample, question)
    claim.require_limit_within(metric.range)

    def test(on: Sample) -> Finding:
        if len(pairs) == 1:
            return against_goal(on.estimator(metric, diagnosis), claim.limit, question.inference)
        a, b = on.estimators(metric, diagnosis)
        usual = partial(on.test, metric, diagnosis, method)
        return against_margin(a, b, usual, claim.limit, question.inference)

    found = test(sample)
    doubts = [floor_note(sample, metric)]
    if len(pairs) == 2:
        doubts = comparison_notes(sample, metric, found.estimate - claim.limit.value)
    notes = [
        found.note,
        *doubts,
        optimism_note(engine, pairs, metric),
        _without_optimism(sample, metric, claim, found),
        sample.design_note,
        sample.note,
    ]
    if isnan(found.bound):
        notes.insert(0, "these cases give no bound")
    missing = MissingResults(sample, metric, claim.limit.is_floor)
    if n_excused := missing.n_excused():
        notes.append(
            f"{counted(n_excused, 'blank result')} taken as another arm's and not as missing, "
            "since only another source has a result there"
        )
    n_missing = missing.count() + n_without(engine, pairs, metric)
    row: dict[str, object] = {
        "claim": claim.text,
        "estimate": found.estimate,
        "bound": found.bound,
        "p_value": found.p_value(),
        "verdict": _verdict(found),
        "method": found.method,
        "n_cases": sample.n_cases,
        "n_missing": n_missing,
        "metric": metric.name,
    }
    if n_missing:
        filled = None if question.audit else missing.at_their_worst()
        notes.append(f"{counted(n_missing, 'missing result')} left out")
        if filled is None:
            notes.append("no worst case is worked out here")
        else:
            worst = test(_like(sample, filled, question))
            if claim.limit.clearance(worst.bound) > claim.limit.clearance(found.bound):
                worst = found  # filling in can make readers more alike, and so narrow the interval
            row |= {"worst_bound": worst.bound, "worst_verdict": _verdict(worst)}
    return row | {"note": "; ".join(filter(None, notes))}


def _without_optimism(sample: Sample, metric: Metric, claim: Claim, found: Finding) -> str:
    """Say so if only the choice of a cut-off on these cases lets the claim be shown."""
    first, *others = (optimism_of(sample.engine, pair, metric) or 0 for pair in sample.pairs)
    bound = found.bound - (first - sum(others))
    if not found.is_shown or claim.limit.clearance(bound) > 0:
        return ""
    note = f"without that optimism the bound is {bound:z.4f}, which would not show the claim"
    log.warning("%s", Decisive(f"{claim.text} is shown only at a cut-off chosen on these cases."))
    return note


def _like(sample: Sample, engine: Engine, question: Question) -> Sample:
    if sample.is_unpaired:
        return unpaired_sample(engine, sample.pairs, question.cluster, None)
    return question.sample(engine, sample.pairs)


def _verdict(found: Finding) -> str:
    return SHOWN if found.is_shown else NOT_SHOWN
