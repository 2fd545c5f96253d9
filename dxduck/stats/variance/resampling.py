"""A statistic's variance from reweighting the design's units, in batches of bounded size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from dxduck.common.progress import tracked
from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.design import Design, Frame
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.jackknife import from_left_out

Statistic = Callable[[Floats], Floats]

_BATCH_CELLS = 250_000  # small enough for the processor's cache
# Past so many units, they are dealt into groups, and each group is left out once.
_LARGE_UNITS, _N_GROUPS = 2_000, 100
_LARGE_SIZE, _LARGE_CASES, _FEW_GROUPS = 500_000, 50_000, 20


@dataclass(frozen=True)
class Plan:
    """How to resample one statistic.

    `by_halves` keeps each unit twice or not at all (Owen and Eckles, 2012). The usual draw
    shows too little variance where positives are few: 58% of it for a diagnosis with one case.
    """

    design: Design
    size: int  # the statistic's longest array
    by_halves: bool = False

    @property
    def is_large(self) -> bool:
        return self.size > _LARGE_SIZE and self.design.frame.n_units > _LARGE_UNITS


def jackknife(statistic: Statistic, value: float, design: Design, size: int) -> Estimate:
    """Leave out each unit in turn or, of many, each group (Kott, J Off Stat 17:521, 2001)."""
    frame = design.frame
    is_grouped = frame.n_units > _LARGE_UNITS
    n_groups = _FEW_GROUPS if frame.n_cases > _LARGE_CASES else _N_GROUPS
    groups = _dealt(frame, n_groups, seed=0) if is_grouped else np.arange(frame.n_units)
    moving = np.unique(groups[design.moving_units])
    [left_out] = _in_batches(
        statistic, Plan(design, size), len(moving), lambda part: groups[:, None] != moving[part]
    )
    sizes = np.bincount(groups[design.held_units], design.unit_weights, len(groups))[moving]
    found = from_left_out(value, left_out, sizes)
    influence: Floats = np.zeros(n_groups if is_grouped else frame.n_units)
    influence[moving] = found.influence
    if frame.strata is not None and not is_grouped:  # a group is a cut of every stratum
        influence = design.influence(influence * np.sqrt(1 - 1 / len(moving)))
    return replace(found, influence=influence, df=min(design.df, len(moving) - 1))


def resample(statistic: Statistic, plan: Plan, inference: Inference) -> list[Estimate]:
    """Bootstrap a statistic that gives a row per quantity. A large one leaves out groups."""
    return [
        _summarised(*each, plan) for each in zip(*_draws(statistic, plan, inference), strict=True)
    ]


def paired_bootstrap(
    a: Statistic, b: Statistic, plan: Plan, inference: Inference, corrects_bias: bool = False
) -> Result:
    def both(weights: Floats) -> Floats:
        first = a(weights)
        second = b(weights)
        return np.vstack([first, second, first - second])

    (first, second, lead), (_, _, draws) = _draws(both, plan, inference)
    difference = _summarised(lead, draws, plan)
    n_undefined = int(np.isnan(draws).sum())
    result = Result("bootstrap", float(first), float(second), plan.design.n_cases)
    if plan.is_large:
        result = replace(result, method="jackknife").noting(
            f"large study: {len(draws)} random groups left out in turn"
        )
    elif n_undefined > 0.01 * len(draws) and not np.isnan(difference.se):
        result = result.noting(f"undefined in {n_undefined} of {len(draws)} resamples")
    bias = difference.bias if corrects_bias else 0
    return result.wald(difference.se, inference, difference.df, bias)


def _draws(statistic: Statistic, plan: Plan, inference: Inference) -> tuple[Floats, Floats]:
    """Return each quantity on the data, and on each resample."""
    frame = plan.design.frame
    random = np.random.default_rng(inference.seed)
    groups = _dealt(frame, _FEW_GROUPS, inference.seed) if plan.is_large else None

    def counts(part: Ints) -> "np.ndarray":
        if groups is not None:
            return np.not_equal.outer(groups, part)
        if plan.by_halves:
            return (random.random((frame.n_units, len(part))) < 0.5).astype(np.float32)
        return _bootstrap_counts(random, frame, len(part))

    values = np.atleast_2d(statistic(plan.design.weights[:, None]))[:, 0]
    n_draws = _FEW_GROUPS if plan.is_large else inference.resamples
    if not plan.design.n_cases:
        return values, np.full((len(values), n_draws), nan)
    return values, _in_batches(statistic, plan, n_draws, counts)


def _summarised(value: float, draws: Floats, plan: Plan) -> Estimate:
    is_defined = ~np.isnan(draws)
    n_units = plan.design.df + 1
    df = len(draws) - 1 if plan.is_large else n_units - 1
    if not (n_units > 1 and not np.isnan(value) and is_defined.mean() > 0.5):
        return Estimate(float(value), draws * nan, df, nan)
    mean = float(draws[is_defined].mean())
    # Resampling n units understates their variance by (n - 1) / n.
    scale, stretch = (df, df) if plan.is_large else (n_units / df, 1)
    influence = np.where(is_defined, draws - mean, 0) * np.sqrt(scale / is_defined.sum())
    return Estimate(float(value), influence, df, stretch * (mean - value))


def _in_batches(
    statistic: Statistic, plan: Plan, n_columns: int, counts: Callable[[Ints], "np.ndarray"]
) -> Floats:
    batch = max(1, _BATCH_CELLS // max(plan.size, 1))
    parts = []
    for start in tracked(range(0, n_columns, batch), "Resampling"):
        drawn = counts(np.arange(start, min(start + batch, n_columns)))
        weights = plan.design.reweighted(drawn.astype(float) if drawn.dtype == bool else drawn)
        parts.append(np.atleast_2d(statistic(weights)))
    return np.hstack(parts, dtype=float)


def _dealt(frame: Frame, n_groups: int, seed: int) -> Ints:
    """Deal the units into groups at random, each stratum's in turn."""
    places = np.random.default_rng(seed).permutation(frame.n_units)
    if frame.strata is not None:
        places = np.argsort(np.lexsort((places, frame.stratum_of_unit)))
    return places % n_groups


def _bootstrap_counts(random: np.random.Generator, frame: Frame, n_draws: int) -> Floats:
    """Count how often each unit is drawn. Single precision is ample for a draw, and quicker.

    A stratum of n units draws n - 1 of them (Rao and Wu, JASA 83:231, 1988).
    """
    n_units, scale = frame.n_units, None
    if frame.strata is None:
        drawn = random.integers(n_units, size=(n_draws, n_units), dtype=np.int32)
    else:
        strata = frame.stratum_of_unit
        sizes = np.bincount(strata)
        order = np.argsort(strata, kind="stable")
        stratum_of_draw = np.repeat(np.arange(len(sizes)), sizes - 1)
        shares = random.random((n_draws, len(stratum_of_draw)))
        within = (shares * sizes[stratum_of_draw]).astype(np.int32)
        drawn = order[(np.cumsum(sizes) - sizes)[stratum_of_draw] + within].astype(np.int32)
        scale = (sizes / (sizes - 1))[strata, None]
    cells = drawn + np.arange(n_draws)[:, None] * n_units
    counts = np.bincount(cells.ravel(), minlength=n_draws * n_units).reshape(n_draws, n_units)
    return counts.T.astype(np.float32, order="C") if scale is None else counts.T * scale
