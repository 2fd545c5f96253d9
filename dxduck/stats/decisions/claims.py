"""One-sided tests against a limit: a performance goal, or a margin between two sources.

A claim is shown if the near end of the interval lies beyond the limit. Its p-value is the tail at
which that end just reaches the limit, so the two never disagree.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from math import isfinite, isnan, nan
from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from dxduck.stats.arrays import Interval, ratio
from dxduck.stats.classical.contingency import mcnemar
from dxduck.stats.classical.paired import WILCOXON_DISAGREES
from dxduck.stats.classical.proportions import clopper_pearson
from dxduck.stats.estimators import binomial
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.results import Inference, Result, Spread
from dxduck.stats.variance import bounds
from dxduck.stats.variance.support import unseen_share

Side = Estimator | PanelEstimator
Test = Callable[[Inference], Result]
_LEAST_Z, _MOST_Z = 1e-7, 6.0  # a p-value is given down to 1e-9


@dataclass(frozen=True)
class Limit:
    value: float
    is_floor: bool  # the claim is that the truth lies above it

    def clearance(self, bound: float) -> float:
        return bound - self.value if self.is_floor else self.value - bound


class Finding(NamedTuple):
    estimate: float
    bound: float
    p_value: Callable[[], float]  # it takes a search, so it waits until it is wanted
    is_shown: bool
    method: str
    note: str = ""


def against_goal(source: Side, limit: Limit, inference: Inference) -> Finding:
    """Test one source's metric."""
    if (tally := binomial.tally(source)) is None:
        found = _by_inversion(source.value, partial(_bounds, source), limit, inference, "interval")
        return found._replace(note=source.shortage)
    n_right, n = tally
    ends = clopper_pearson(n_right, n, inference)
    bound = float(ends[0 if limit.is_floor else 1])
    test = scipy.stats.binomtest(n_right, n, limit.value, "greater" if limit.is_floor else "less")
    is_shown = limit.clearance(bound) > 0
    note = f"{n_right:,} of {n:,}"
    return Finding(
        source.value, bound, lambda: float(test.pvalue), is_shown, "exact binomial", note
    )


def against_margin(a: Side, b: Side, usual: Test, limit: Limit, inference: Inference) -> Finding:
    """Test a - b, given the usual test of whether the two differ at all."""
    test = cache(_tango(a, b) or usual)
    span = a.metric.span

    def ends(asked: Inference) -> Interval:
        result = test(asked)
        if result.is_unchanged and isfinite(span):  # only cases unlike any seen could differ
            reach = span * unseen_share(result.n_trials, asked.quantile())
            return -reach, reach
        interval = result.ci_low, result.ci_high
        if result.spread and isfinite(span) and not np.isnan(interval).any():
            spreads = a.spread(asked), b.spread(asked), result.spread
            interval = _widest(interval, combined_bounds(a.metric.range, *spreads, asked))
        return float(np.maximum(interval[0], -span)), float(np.minimum(interval[1], span))

    result = test(inference)
    found = _by_inversion(result.difference, ends, limit, inference, result.method)
    return found._replace(note=result.note.replace(f"; {WILCOXON_DISAGREES}", ""))  # about 0 alone


def _bounds(source: Side, inference: Inference) -> Interval:
    """Return a source's interval, widened where it is symmetric although an end is near.

    Such an interval covers often enough, but makes nearly all of its errors on one side.
    """
    usual = source.interval(inference)
    if np.isnan(usual).any() or not isfinite(source.metric.span):
        return usual
    centre, se, df = source.spread(inference)
    low, high = bounds.within(source.metric.range, centre, se, inference.quantile(df))
    return _widest(usual, (low, high))


def combined_bounds(
    limits: Interval, a: Spread, b: Spread, lead: Spread, inference: Inference
) -> Interval:
    """Combine the two sides' own bounds (Zou and Donner, Stat Med 27:1693, 2008).

    A difference's variance is least where the sample makes the two most alike, which is just
    when a margin seems met. The sides' bounds allow for the variance at the margin.
    """
    (below_a, above_a), (below_b, above_b) = (
        np.abs(bounds.within(limits, centre, se, inference.quantile(lead.df)) - centre)
        for centre, se, _ in (a, b)
    )
    correlation = correlation_of(a, b, lead)
    below = bounds.combined_margin(below_a, above_b, correlation)
    above = bounds.combined_margin(above_a, below_b, correlation)
    return lead.centre - below, lead.centre + above


def correlation_of(a: Spread, b: Spread, lead: Spread) -> float:
    shared = a.se**2 + b.se**2 - lead.se**2
    return float(np.nan_to_num(ratio(shared, 2 * a.se * b.se)).clip(-1, 1))


def _widest(one: Interval, other: Interval) -> Interval:
    return float(np.fmin(one[0], other[0])), float(np.fmax(one[1], other[1]))


def _tango(a: Side, b: Side) -> Test | None:
    """Return Tango's score test, if both are proportions of the same independent cases."""
    first, second = binomial.outcomes(a), binomial.outcomes(b)
    if first is None or second is None or not _share_cases(a, b):
        return None
    if (np.isnan(first) != np.isnan(second)).any():
        return None
    is_counted = ~np.isnan(first)
    test = partial(mcnemar, first[is_counted], second[is_counted])
    return lambda inference: replace(test(inference), method="tango")


def _share_cases(a: Side, b: Side) -> bool:
    return isinstance(a, Estimator) and isinstance(b, Estimator) and a.design is b.design


def _by_inversion(
    estimate: float,
    interval: Callable[[Inference], Interval],
    limit: Limit,
    inference: Inference,
    method: str,
) -> Finding:
    bound = float(interval(inference)[0 if limit.is_floor else 1])
    if isnan(bound):
        return Finding(estimate, nan, lambda: nan, False, method)
    usual = inference.quantile()

    @cache
    def clearance(z: float) -> float:
        """That of the near end, or for a negative z that of the far one."""
        if z == usual:
            return limit.clearance(bound)
        is_lower = (z > 0) == limit.is_floor
        level = float(special.ndtr(max(abs(z), _LEAST_Z)))
        asked = replace(inference, level=level, alternative="greater" if is_lower else "less")
        end = interval(asked)[0 if is_lower else 1]
        return float(np.nan_to_num(limit.clearance(end), nan=-z, posinf=1, neginf=-1))

    is_shown = clearance(usual) > 0

    def p_value() -> float:
        z = _MOST_Z if is_shown else -_MOST_Z
        if (clearance(z) > 0) != is_shown:
            z = float(scipy.optimize.brentq(clearance, z, usual, xtol=1e-7))
        return float(special.ndtr(-z))

    return Finding(estimate, bound, p_value, is_shown, method)
