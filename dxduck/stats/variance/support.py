"""How many cases an estimate rests on, and what a test or interval may claim from so few.

A variance taken from a few cases, or from cases that all agree, is too small. Cases unlike any
seen can still make up Wilson's share z² / (n + z²) of the population, so that much is allowed for.
"""

from dataclasses import dataclass, replace
from math import hypot, isfinite, nan
from typing import Any, Self

import numpy as np
import scipy

from dxduck.common.messages import counted
from dxduck.stats.arrays import Flags, Floats, Interval, effective_units, unit_sums
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.design import Design

FEWEST = 6  # five units that all agree are still within chance at the 5% level
THIN = 10  # below this, a sample's variance is not trusted alone
FEW = 30  # below this, a result is called approximate
SHARE = (0.0, 1.0)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Support:
    """The cases in an estimate's denominator."""

    noun: str
    n_cases: int
    n_trials: float  # the independent chances that it had to go otherwise
    n_clusters: int | None = None  # given if few clusters hold the cases, and others do not

    @classmethod
    def of(cls, noun: str, counts: Flags, design: Design, trials_each: int = 1) -> Self:
        sizes = unit_sums(counts * design.weights, design.units)
        n_held = int(np.count_nonzero(sizes))
        is_confined = design.units is not None and n_held < min(FEWEST, len(sizes))
        n_trials = effective_units(sizes) * trials_each
        return cls(noun, int(counts.sum()), n_trials, n_held if is_confined else None)

    @classmethod
    def of_rarer_class(cls, truth: Flags, design: Design) -> Self:
        if 2 * truth.sum() <= len(truth):
            return cls.of("positive case", truth, design)
        return cls.of("negative case", ~truth, design)

    @property
    def is_thin(self) -> bool:
        return self.n_cases < THIN

    def cases_from_end(self, value: float, limits: Interval) -> float:
        """About how many cases keep a value from the nearer end of its range."""
        return (
            self.n_trials * min(abs(value - end) for end in limits) / min(limits[1] - limits[0], 1)
        )

    @property
    def shortage(self) -> str:
        """Say why no test can rest on a variance from these cases, if none can."""
        if self.n_cases < FEWEST:
            return f"only {counted(self.n_cases, self.noun)}"
        if self.n_clusters is not None:
            return f"only {counted(self.n_clusters, 'cluster')} with a {self.noun}"
        return ""


def unseen_share(n_trials: float, z: Any) -> Any:
    return z**2 / (max(n_trials, _ROUNDING) + z**2)


def room(estimate: float, limits: Interval) -> Interval:
    """How far below and above the estimate a case can lie. With no limit, as far as it is large."""
    below, above = (
        abs(limit - estimate) if isfinite(limit) else max(abs(estimate), 1) for limit in limits
    )
    return below, above


def unseen_reach(value: float, n_trials: float, z: Any, limits: Interval = SHARE) -> Floats:
    """Return the least and the most that the unseen cases alone could make of a value."""
    below, above = room(value, limits)
    return np.asarray(value + np.multiply.outer([-below, above], unseen_share(n_trials, z)))


def with_unseen(
    interval: Interval,
    estimate: float,
    n_trials: float,
    inference: Inference,
    limits: Interval = SHARE,
) -> Interval:
    """Widen an interval to what the unseen cases alone could do."""
    least, most = unseen_reach(estimate, n_trials, inference.quantile(), limits)
    return float(np.minimum(interval[0], least)), float(np.maximum(interval[1], most))


def guarded(
    result: Result, a: Support, b: Support, limits: Interval, inference: Inference
) -> Result:
    """Withhold or widen a test that took its variance from few cases, or from unanimous ones."""
    result = replace(result, n_trials=min(a.n_trials, b.n_trials))
    if result.spread is None or result.is_unchanged:
        return result
    if shortage := a.shortage or b.shortage:
        no_interval = replace(result, ci_low=nan, ci_high=nan)
        if result.method == "wilcoxon":  # its p-value is exact, and only its interval is t's
            return no_interval.noting(f"{shortage}, too few for an interval")
        withheld = replace(no_interval, statistic=nan, p_value=nan, note="")
        return withheld.noting(f"{shortage}, too few for a test")

    sides = (a, result.estimate_a), (b, result.estimate_b)
    cases_off = [each.cases_from_end(value, limits) for each, value in sides]
    # Beside a source within one case of perfect, the other's variance is all that the test has.
    is_alone = [
        each.n_cases < FEW and off_here >= 1 > other + _ROUNDING
        for each, off_here, other in zip((a, b), cases_off, cases_off[::-1], strict=True)
    ]
    is_doubted = [
        each.is_thin or off < _ROUNDING or alone
        for each, off, alone in zip((a, b), cases_off, is_alone, strict=True)
    ]
    if not any(is_doubted) or np.isnan(result.ci_low):
        return result
    centre, se, df = result.spread
    room_a, room_b = (
        room(value, limits) if doubted else (0, 0)
        for (_, value), doubted in zip(sides, is_doubted, strict=True)
    )

    def margin(z: float, is_upper: bool) -> float:
        return hypot(
            z * se,
            unseen_share(a.n_trials, z) * room_a[is_upper],
            unseen_share(b.n_trials, z) * room_b[not is_upper],
        )

    # The statistic is the quantile at which the interval just reaches 0.
    reach = scipy.optimize.brentq(
        lambda z: margin(z, centre < 0) - abs(centre), 0, abs(centre) / se + 1
    )
    statistic = float(np.copysign(reach, centre))
    z = inference.quantile(df)
    widened = replace(
        result, **inference.bounds(centre - margin(z, False), centre + margin(z, True))
    )
    if result.method != "wilcoxon":
        widened = replace(widened, statistic=statistic, p_value=inference.p_of(statistic, df))
    is_thin = a.is_thin or b.is_thin
    return widened.noting("widened for few cases" if is_thin else "widened for an extreme value")
