"""Plan a study from a pilot: for claims, an interval's width or a paired test."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from dxduck.analysis import plan
from dxduck.analysis.claim_syntax import Claim
from dxduck.analysis.compare import Question, compared_sample, subjects
from dxduck.analysis.frames import cluster_of, design_of, refuse_design
from dxduck.analysis.pilot_goals import Pilot
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import (
    Pair,
    Panel,
    Selection,
    all_members,
    as_list,
    cases_of_any,
    refuse_panels,
    sql_ids,
)
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.common.option_checks import picked, settled
from dxduck.common.resources import statement
from dxduck.common.unused_options import refuse_unused
from dxduck.db.engine import Engine
from dxduck.options.planning import PlanOptions
from dxduck.options.shared import Resampling
from dxduck.stats.results import Inference

_STATED = ("sensitivity", "specificity", "proportion", "auc", "discordant", "correlation")


def _check(engine: Engine, pairs: Sequence[Pair], options: PlanOptions) -> None:
    plan.check(options)
    refuse_unused(PlanOptions, options, _STATED, "the pilot study gives the expected values")
    if not any(isinstance(pair, Panel) for pair in pairs):
        refuse_unused(PlanOptions, options, ["readers"], "the pilot has no readers or runs")
    if cluster_of(engine, options["cluster"]) is not None:
        refuse_unused(PlanOptions, options, ["cluster_size", "icc"], "--cluster measures them")


def for_claims(
    engine: Engine, pairs: Sequence[Pair], claims: Sequence[Claim], options: PlanOptions
) -> pd.DataFrame:
    """Plan for all of the claims at once. `--difference` is the lead of the first source named."""
    _check(engine, pairs, options)
    refuse_unused(
        PlanOptions, options, ["source", "metric", "diagnosis"], "a --claim names its own"
    )
    source = claims[0].sources[0]
    goals, n_enrolled = [], _n_enrolled(engine, pairs)
    paired = [claim for claim in claims if len(claim.sources) == 2]
    if not paired or any(source not in claim.sources for claim in paired):
        reason = f"it is the lead of {quoted(source)}, so each margin claimed must name that source"
        refuse_unused(
            PlanOptions, options, ["difference"], reason if paired else "no --claim rests on that"
        )
    plan.note_shared_lead(claims, options)
    by_source = {pair.source: pair for pair in pairs}
    for claim in claims:
        diagnoses = as_list(claim.diagnosis)
        question = Question(
            picked(Inference, options), [claim.metric], diagnoses, cluster=options["cluster"]
        )
        sample = compared_sample(engine, [by_source[name] for name in claim.sources], question)
        lead = options["difference"]
        if lead and claim.sources[0] != source:
            lead = -lead
        with claim.named_in_errors():
            [(metric, diagnosis, _)] = subjects(sample, question)
        goals.append(Pilot(sample, diagnosis, options).of_claim(claim, metric, lead, n_enrolled))
    if not any("n_readers" in goal.about for goal in goals):
        refuse_unused(PlanOptions, options, ["readers"], "no claim rests on readers or runs")
    return plan.shared_size(goals)


def _n_enrolled(engine: Engine, pairs: Sequence[Pair]) -> int | None:
    """Count every arm's cases and any unverified ones; None if the cases analysed are all."""
    if design_of(engine).verified_by:
        sql = statement("flow.n_tested", pair_ids=sql_ids(all_members(pairs)))
        return int(engine.fetch(sql, {})["n_cases"].item())
    keys = [cases_of_any(engine, pair) for pair in pairs]
    has_arms = any(not one.isin(other).any() for one, other in combinations(keys, 2))
    return pd.concat(keys).nunique() if has_arms else None


def from_pilot(engine: Engine, pairs: Sequence[Pair], options: PlanOptions) -> pd.DataFrame:
    """With a margin, plan for each source; with none, for the test of the two."""
    _check(engine, pairs, options)
    refuse_panels(pairs, "`dxduck plan` with no --claim")
    refuse_design(engine, "`dxduck plan` with no --claim", "it sizes a simple sample")
    if options["margin"] is not None:
        refuse_unused(
            PlanOptions, options, ["difference"], "--margin plans an interval, not a test"
        )
    elif len(pairs) != 2:
        raise DxduckError("Give --margin for an interval's width, or --source twice for a test.")
    groups = [pairs] if options["margin"] is None else [[pair] for pair in pairs]
    pilots = [Pilot.of(Sample(engine, group, options["cluster"]), options) for group in groups]
    return plan.sizes([pilot.goal(metric) for pilot in pilots for metric in pilot.metrics()])


def to_margin(engine: Engine, pair: Pair, margin: float, options: Resampling) -> pd.DataFrame:
    """Plan a source's usual metrics, for a report or a snapshot."""
    _require_margin(margin)
    shared = {"level": options["level"], "seed": options["seed"], "cluster": options["cluster"]}
    return from_pilot(engine, [pair], settled(PlanOptions, {**shared, "margin": margin}))


def of_each(selection: Selection, margin: float, options: Resampling) -> list[pd.DataFrame]:
    """Plan for every source that can serve as a pilot, and say why another cannot."""
    _require_margin(margin)
    plans = []
    for pair in selection.shown:
        try:
            rows = to_margin(selection.engine, pair, margin, options)
            plans.append(rows.assign(reference=pair.reference))
        except DxduckError as reason:
            log.warning("No plan for %s: %s", quoted(pair.source), reason)
    return plans


def _require_margin(margin: float) -> None:
    if not 0 < margin < 1:
        raise DxduckError("--plan is a margin between 0 and 1: write 5% as 0.05.")
