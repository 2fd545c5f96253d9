"""What a result on free text leaves in doubt: misread answers, and the floor that rules give."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dxduck.analysis.selection import Pair, all_members, members_of
from dxduck.common.messages import listed, quoted
from dxduck.common.notes import Decisive, first_few
from dxduck.db.engine import Engine
from dxduck.metrics import forms
from dxduck.metrics.metric import Level, Metric

if TYPE_CHECKING:
    from dxduck.analysis.sample import Sample

FLOOR_NOTE = "lower bounds, as only spelling, rules or an ontology judged the answers"
REVERSIBLE_NOTE = "the unread and unsure answers could reverse this"
_MOST_UNJUDGED = 0.05  # of a source's wrong entries, beside which the rules still decide little
_MOST_NAMED = 8


def doubt_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    """These hold for a result that no audit corrects."""
    notices = [*reading_notices(engine, pairs), *_ruling_notices(engine, pairs)]
    notices += _pooling_notices(engine, pairs)
    if floors := on_floor(engine, pairs):
        notices.insert(
            0,
            Decisive(
                f"The results of {listed(floors)} rest on spelling, rules or an ontology alone, "
                "which miss right answers in other words. They are lower bounds, and a wordier "
                "source loses more, so they cannot show which is better. `dxduck review --sample` "
                "draws cases for an --audit."
            ),
        )
    return notices


def reading_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    if not _has_answers(engine):
        return []
    references = {member.source: member.reference for member in all_members(pairs)}
    counts: dict[str, Counter[str]] = {}
    for row in engine.records("doubts.readings"):
        if references.get(row.source) == row.reference:  # or each reference would count them again
            counts.setdefault(known_as(engine, row.source), Counter()).update(
                unsure=row.n_unsure, unread=row.n_unread, all=row.n_cases
            )
    said = [
        f"{quoted(name)} has {each['unread']:,} unread and {each['unsure']:,} unsure "
        f"of {each['all']:,}"
        for name, each in counts.items()
        if each["unread"] or each["unsure"]
    ]
    if not said:
        return []
    return [
        f"Unread answers count as misses, and unsure ones as they were read: "
        f"{first_few(said, _MOST_NAMED, '; ')}. The view answers shows them, and `dxduck review "
        "--answers` lets a person rule on prose."
    ]


def _ruling_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    if not _has_answers(engine):
        return []
    shown = {pair.source for pair in pairs}
    notices = []
    if names := [row.source for row in engine.records("doubts.combined") if row.source in shown]:
        notices.append(
            f"Rulings on whole answers do not count in {listed(names)}, which combines only the "
            "names that were read. It may score below its own members."
        )
    if graders := [row.judge for row in engine.records("doubts.of_unknown_reference")]:
        notices.append(
            f"The rulings of {listed(graders)} count against every reference, though they were "
            "made against one. Load the answers with that one as --label."
        )
    return notices


def _pooling_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    shown = {name for pair in pairs for name in (pair.source, pair.reference)}
    names = [row.source for row in engine.records("doubts.pooling") if row.source in shown]
    notice = (
        f"In {listed(names)}, texts that a judge accepts pool their votes. Wrong ones do so only "
        "where `judge --rules` or an ontology joins them, which flatters a combined source."
    )
    return [notice] if names else []


def on_floor(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    """Name the sources whose misses nobody has judged but the rules or an ontology."""

    def floors() -> set[tuple[str, str]]:
        if not engine.records("doubts.free_sources"):
            return set()
        rows = engine.records("doubts.unjudged_shares")
        return {(row.source, row.reference) for row in rows if row.share > _MOST_UNJUDGED}

    found = engine.once("floors", floors)
    sources = (each.source for each in all_members(pairs) if (each.source, each.reference) in found)
    return list(dict.fromkeys(known_as(engine, source) for source in sources))


def known_as(engine: Engine, source: str) -> str:
    """A reader or run goes by its panel's name."""
    panels = engine.once("panel members", lambda: engine.records("analysis.panel_members"))
    return next((str(row.member_of) for row in panels if row.source == source), source)


def comparison_notes(sample: "Sample", metric: Metric, difference: float) -> list[str]:
    """Return what travels with the test of the sample's first source against its second."""
    is_open = not (sample.audit or metric.measure) and _has_answers(sample.engine)
    is_reversible = is_open and _could_reverse(sample, metric, difference)
    return [floor_note(sample, metric), REVERSIBLE_NOTE if is_reversible else ""]


def floor_note(sample: "Sample", metric: Metric | None = None) -> str:
    """For a result's rows, which travel without the command's own notice."""
    is_matched = not (sample.audit or (metric and metric.measure))
    return FLOOR_NOTE if is_matched and on_floor(sample.engine, sample.pairs) else ""


def _could_reverse(sample: "Sample", metric: Metric, difference: float) -> bool:
    """Suppose that the leader's doubtful answers are all wrong, and the other's all right."""
    if metric.level is not Level.SOURCE or not np.isfinite([metric.span, difference]).all():
        return False
    is_first_ahead = (difference > 0) != metric.is_lower_better
    leader, other = sample.pairs if is_first_ahead else sample.pairs[::-1]
    form = metric.form
    # A hit at any rank may add to a metric other than top-k, and only one at the first is whole.
    worst, best = (form.k, form.k) if isinstance(form, forms.HitWithin) else (np.inf, 1)
    could_lose = _doubtful_share(sample, leader, worst, are_hits=True)
    could_gain = _doubtful_share(sample, other, best, are_hits=False)
    swing = could_lose + could_gain
    return swing > 0 and swing * metric.span >= abs(difference)


def _doubtful_share(sample: "Sample", pair: Pair, k: float, are_hits: bool) -> float:
    """Return the share of the cases whose answer is in doubt, and is or is not a hit within k."""
    engine = sample.engine
    members = [member.pair_id for member in members_of(pair)]
    rows: pd.DataFrame = engine.once("open answers", lambda: engine.query("doubts.open_answers"))
    rows = rows[rows["pair_id"].isin(members)]
    rows = rows[(rows["first_match_rank"].astype(float) <= k) == are_hits]
    weights = pd.Series(sample.design.weights, sample.keys)
    scored = engine.once("cases with a truth", lambda: engine.query("doubts.with_reference"))
    scored = scored[scored["pair_id"].isin(members)]
    total = weights.reindex(scored["case_key"]).sum()
    return float(weights.reindex(rows["case_key"]).sum() / total) if total else 0


def _has_answers(engine: Engine) -> bool:
    return engine.once("has answers", lambda: bool(engine.records("doubts.any_answer")))
