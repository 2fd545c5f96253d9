"""The cases that a study needs, from stated values or from a pilot study's."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import NamedTuple, TypedDict, Unpack

import pandas as pd

from dxduck.analysis.claim_syntax import Claim, parse_claim
from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.common.option_checks import checked, picked
from dxduck.common.progress import tracked
from dxduck.common.unused_options import refuse_unused
from dxduck.metrics import forms, registry
from dxduck.options.planning import PlanOptions, StatedOptions
from dxduck.stats.arrays import Interval
from dxduck.stats.decisions.claims import Limit
from dxduck.stats.planning import sizing
from dxduck.stats.planning.claims import AllShown, OfArea, OfClaim, RateGoal, RateMargin
from dxduck.stats.planning.populations import SINGLE, Clusters, Scores
from dxduck.stats.results import Inference
from dxduck.stats.variance.support import SHARE

_SHARES = ("sensitivity", "specificity", "proportion", "auc", "prevalence", "margin", "difference")
_MOST_POWER = 0.99  # a thousand simulated studies cannot show more
_LARGEST_CLUSTER = 1000
_VALUES = ("sensitivity", "specificity", "proportion", "auc")
_ROUNDING = 1e-9


class Goal(NamedTuple):
    metric: str
    expected: float
    design: sizing.Sizing
    about: Mapping[str, object]  # further columns: what the design assumes


class Settings(TypedDict):
    inference: Inference
    power: float
    clusters: Clusters


class Aim(Settings):
    truth: float
    limit: Limit


@checked
def plan(**options: Unpack[StatedOptions]) -> pd.DataFrame:
    """Return the cases needed for a `margin`, to show a `difference`, or to show each `claim`."""
    check(options)
    if options["claim"]:
        return _for_claims([parse_claim(text) for text in dict.fromkeys(options["claim"])], options)
    if (options["margin"] is None) == (options["difference"] is None):
        raise DxduckError(
            "Give --margin for an interval's width, or else --difference for a test, or a --claim."
        )
    if options["difference"] is None:
        refuse_unused(StatedOptions, options, ["discordant", "correlation"], "no --difference")
    if options["auc"] is None:
        refuse_unused(StatedOptions, options, ["correlation"], "it is for an --auc")
    goals = [*_stated_rates(options), *_stated_area(options)]
    if not goals:
        raise DxduckError(
            "Say what you expect with --sensitivity, --specificity, --proportion or --auc, "
            "or name a pilot study."
        )
    return sizes(goals)


def check(options: StatedOptions | PlanOptions) -> None:
    if options["claim"]:
        refuse_unused(
            StatedOptions,
            options,
            ["margin"],
            "a claim holds its own limit, as in \"auc('new') - auc('old') > -0.05\"",
        )
    for name, value in options.items():
        if name == "difference" and options["claim"]:  # a claim may allow for no lead, or a lag
            if not -1 < (options["difference"] or 0) < 1:
                raise DxduckError("--difference must lie between -1 and 1: write 5% as 0.05.")
        elif name in _SHARES and isinstance(value, int | float) and not 0 < value < 1:
            raise DxduckError(f"--{name} must lie between 0 and 1: write 5% as 0.05.")
    if not 0.5 <= options["power"] <= _MOST_POWER:
        raise DxduckError(f"--power must be from 0.5 to {_MOST_POWER}.")


def settings(options: StatedOptions | PlanOptions, clusters: Clusters | None = None) -> Settings:
    return {
        "inference": picked(Inference, options),
        "power": options["power"],
        "clusters": clusters or _stated_clusters(options["cluster_size"], options["icc"]),
    }


def sizes(goals: Sequence[Goal]) -> pd.DataFrame:
    return pd.DataFrame(
        [_row(goal, goal.design.least_cases()) for goal in tracked(goals, "Planning")]
    )


def shared_size(goals: Sequence[Goal]) -> pd.DataFrame:
    """Return a row per claim, all at the one size that shows them together."""
    claims = [goal.design for goal in goals]
    together = AllShown(claims=claims, inference=claims[0].inference, power=claims[0].power)
    n_cases = together.least_cases()
    rows = pd.DataFrame([_row(goal, n_cases) for goal in tracked(goals, "Planning")])
    rows.insert(0, "claim", rows.pop("claim"))
    rows = rows.astype(
        dict.fromkeys(rows.columns.intersection(["n_in_pilot", "n_readers"]), "Int64")
    )
    return rows.assign(chance_of_all=together.chance(n_cases), is_lower_bound=together.is_bound)


def require_met(claim: Claim, truth: float, remedy: str, limits: Interval = SHARE) -> None:
    """No size shows a claim that is false, and any shows one that cannot be."""
    what = "value" if len(claim.sources) == 1 else "lead"
    claim.require_limit_within(limits)
    if claim.limit.clearance(truth) < _ROUNDING:
        raise DxduckError(
            f"The expected {what}, {truth:.4g}, does not meet the claim {quoted(claim.text)}, "
            f"so no size can show it. {remedy}"
        )


def side_of(metric: str, diagnosis: object) -> tuple[object, bool] | None:
    is_of_class = metric in ("sensitivity", "specificity")
    return (diagnosis, metric == "sensitivity") if is_of_class else None


def _row(goal: Goal, n_cases: int) -> dict[str, object]:
    design = goal.design
    formula, method = design.names
    n_textbook = design.textbook_cases
    row: dict[str, object] = {"metric": goal.metric, "expected": goal.expected, **goal.about}
    if design.clusters is not SINGLE:
        row["design_effect"] = design.clusters.design_effect
        row["n_clusters"] = ceil(n_cases / design.clusters.mean_size)
    return row | {
        "n_cases": n_cases,
        "chance": design.chance(n_cases),
        "method": method,
        "is_simulated": design.is_simulated,
        "formula": formula,
        "n_by_formula": n_textbook,
        "chance_by_formula": design.chance(n_textbook),
        "power": design.power,
        "level": design.inference.level,
    }


def _stated_clusters(size: float | None, icc: float | None) -> Clusters:
    if size is None and icc is None:
        return SINGLE
    if size is None or icc is None or not (1 <= size <= _LARGEST_CLUSTER and 0 <= icc <= 1):
        raise DxduckError(
            f"Clusters need both --cluster-size, from 1 to {_LARGEST_CLUSTER:,}, and --icc, "
            "from 0 to 1."
        )
    return Clusters.of_mean_size(size, icc)


def _prevalence(options: StatedOptions, metric: str) -> float:
    if options["prevalence"] is None:
        raise DxduckError(f"--{metric} needs --prevalence, the share of cases with the diagnosis.")
    return options["prevalence"]


def _stated_rates(options: StatedOptions) -> Iterator[Goal]:
    margin, difference = options["margin"], options["difference"]
    for metric, rate in [
        ("sensitivity", options["sensitivity"]),
        ("specificity", options["specificity"]),
        ("proportion", options["proportion"]),
    ]:
        if rate is None:
            continue
        share, about = 1.0, {}
        if metric != "proportion":
            about["prevalence"] = prevalence = _prevalence(options, metric)
            share = prevalence if metric == "sensitivity" else 1 - prevalence
        design: sizing.Sizing
        if margin is not None:
            design = sizing.RateWidth(rate=rate, share=share, margin=margin, **settings(options))
            about["margin"] = margin
        elif difference is not None:
            discordant = _discordant(rate, difference, options["discordant"])
            about |= {"difference": difference, "discordant": discordant}
            design = sizing.RatePower(
                difference=difference, discordant=discordant, share=share, **settings(options)
            )
        yield Goal(metric, rate, design, about)


def _discordant(rate: float, difference: float, stated: float | None) -> float:
    """With none stated, the sources err independently: those that err alike need fewer cases."""
    other = rate - difference
    if not 0 < other < 1:
        raise DxduckError("--difference is how much worse the other source is, so it is too large.")
    least = abs(difference)
    most = round(min(rate + other, 2 - rate - other), 12)
    if stated is not None and not least <= stated <= most:
        raise DxduckError(
            f"With rates of {rate:g} and {other:g}, --discordant must be from {least:g} to "
            f"{most:g}."
        )
    if stated == 0:
        raise DxduckError("--discordant must be above 0: two sources differ on some cases.")
    return rate * (1 - other) + other * (1 - rate) if stated is None else stated


def _stated_area(options: StatedOptions) -> Iterator[Goal]:
    area, margin, difference = options["auc"], options["margin"], options["difference"]
    if area is None:
        return
    prevalence = _prevalence(options, "auc")
    design: sizing.Sizing
    if margin is not None:
        design = sizing.AreaWidth(
            scores=Scores.binormal(area), prevalence=prevalence, margin=margin, **settings(options)
        )
        yield Goal("auc", area, design, {"prevalence": prevalence, "margin": margin})
    elif difference is not None:
        correlation = options["correlation"] or 0.0
        scores = _two_areas(area, difference, correlation)
        design = sizing.AreaPower(
            scores=scores, prevalence=prevalence, difference=difference, **settings(options)
        )
        about = {"prevalence": prevalence, "difference": difference, "correlation": correlation}
        yield Goal("auc", area, design, about)


def _two_areas(area: float, difference: float, correlation: float) -> Scores:
    if area - difference >= 1:
        raise DxduckError("--difference would give the other source an AUC of 1 or more.")
    if area <= difference or not 0 <= correlation < 1:
        raise DxduckError("--difference must be under --auc, and --correlation from 0 to under 1.")
    return Scores.binormal(area, area - difference, correlation=correlation)


def _for_claims(claims: Sequence[Claim], options: StatedOptions) -> pd.DataFrame:
    """The flags describe the source that the first claim names first."""
    flags = [_flag_of(claim) for claim in claims]
    source = claims[0].sources[0]
    meant = dict(zip(flags, claims, strict=True))
    diagnoses = {claim.diagnosis for claim in claims} - {None}
    for flag, claim in zip(flags, claims, strict=True):
        is_alike = (claim.metric, claim.diagnosis) == (meant[flag].metric, meant[flag].diagnosis)
        if not (is_alike and source in claim.sources and len(diagnoses) <= 1):
            raise DxduckError(
                f"The flags state one value each, of {quoted(source)} and of one diagnosis, so "
                f"they cannot serve the claim {quoted(claim.text)} with the others. Name a pilot "
                "study, which gives each claim its own."
            )
    paired = {flag for flag, claim in zip(flags, claims, strict=True) if len(claim.sources) == 2}
    uses = {
        **{name: name in flags for name in _VALUES},
        "prevalence": set(flags) != {"proportion"},
        "difference": bool(paired),
        "discordant": bool(paired - {"auc"}),
        "correlation": "auc" in paired,
    }
    unused = [name for name, is_used in uses.items() if not is_used]
    refuse_unused(StatedOptions, options, unused, "no --claim rests on that")
    note_shared_lead(claims, options)
    return shared_size(
        [_stated_claim(*each, source, options) for each in zip(claims, flags, strict=True)]
    )


def note_shared_lead(claims: Sequence[Claim], options: StatedOptions | PlanOptions) -> None:
    paired = sorted({claim.metric for claim in claims if len(claim.sources) == 2})
    if options["difference"] and len(paired) > 1:
        log.warning("--difference is taken as the lead in each of %s.", listed(paired))


def _flag_of(claim: Claim) -> str:
    metric = registry.find(claim.metric)
    is_top = metric and isinstance(metric.form, forms.HitWithin) and claim.diagnosis is None
    if is_top or claim.metric == "accuracy":
        return "proportion"
    if metric and claim.metric in _VALUES:
        return claim.metric
    raise DxduckError(
        f"There is no plan for the claim {quoted(claim.text)}. There is for sensitivity, "
        "specificity, accuracy, topK and auc, as in \"top3('new') > 0.7\". A pilot study serves "
        "any metric."
    )


def _stated_claim(claim: Claim, flag: str, source: str, options: StatedOptions) -> Goal:
    expected = dict(options)[flag]
    limit = claim.limit
    if not isinstance(expected, float):
        raise DxduckError(
            f"The claim {quoted(claim.text)} needs the value that you expect, such as "
            f"--{flag} 0.9, or a pilot study."
        )
    about: dict[str, object] = {"claim": claim.text}
    share = prevalence = 1.0
    if flag != "proportion":
        about["prevalence"] = prevalence = _prevalence(options, flag)
        share = 1 - prevalence if flag == "specificity" else prevalence
    is_goal = len(claim.sources) == 1
    lead = options["difference"] or 0.0
    if claim.sources[0] != source:
        expected, lead = expected - lead, 0 - lead
    remedy = (
        f"A goal lies short of what you expect: --{flag} 0.9 for \"{claim.metric}('new') > 0.8\"."
        if is_goal
        else f"--difference states the lead of {quoted(source)}, by default 0: --difference 0.1 "
        f"for \"{claim.metric}('new') > {claim.metric}('old')\"."
    )
    truth = expected if is_goal else lead
    require_met(claim, truth, remedy)
    if not 0 < expected < 1:
        raise DxduckError("--difference is how much worse the other source is, so it is too large.")
    aim: Aim = {**settings(options), "truth": truth, "limit": limit}
    side = side_of(flag, claim.diagnosis)
    design: OfClaim
    if flag == "auc":
        correlation = options["correlation"] or 0.0
        scores = Scores.binormal(expected) if is_goal else _two_areas(expected, lead, correlation)
        design = OfArea(scores=scores, prevalence=prevalence, **aim)
        about |= {} if is_goal else {"difference": lead, "correlation": correlation}
    elif is_goal:
        design = RateGoal(share=share, side=side, **aim)
    else:
        discordant = _discordant(expected, lead, options["discordant"])
        design = RateMargin(rate=expected, discordant=discordant, share=share, side=side, **aim)
        about |= {"difference": lead, "discordant": discordant}
    return Goal(claim.metric, expected, design, about)
