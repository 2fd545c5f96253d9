"""Size a study for any claim, by scaling a pilot's variance to other numbers of cases and readers.

What the cases contribute shrinks with their number, and what the readers do with theirs (Hillis,
Obuchowski and Berbaum, Acad Radiol 18:129, 2011). The new study is drawn as the pilot was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite, sqrt
from typing import Self

import numpy as np
import scipy

from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import Interval
from dxduck.stats.decisions.claims import Limit, Side, combined_bounds, correlation_of
from dxduck.stats.estimators.panels import PanelEstimator, needs_caution
from dxduck.stats.planning.sizing import MOST_CASES, Sizing
from dxduck.stats.results import Inference, Spread
from dxduck.stats.variance import bounds, readers
from dxduck.stats.variance.readers import Mean, Variance
from dxduck.stats.variance.support import FEW

MOST_READERS = 1000
_NO_VARIANCE = 1e-20
# Readers with a smaller share of the cases have shared them out, and not just skipped some.
_LEAST_SHARE_READ = 0.75
_ROUNDS = 4  # in which the least estimate that shows a claim settles


@dataclass(frozen=True)
class Components:
    """The parts of one reader's variance in the pilot. Without readers, all of it is `shared`."""

    shared: float  # from the cases, and common to all readers
    unshared: float  # from the cases, and averaged away by more readers
    of_readers: float  # which no number of cases reduces
    n_panels: int = 1  # that have readers of their own

    @classmethod
    def of(cls, mean: Mean) -> Self:
        shared = max(mean.covariance, 0)
        if mean.is_fixed:
            return cls(shared, 0, 0)
        unshared = float(np.mean([each.variance for each in mean.members])) - shared
        return cls(shared, unshared, max(mean.between * len(mean.members) - unshared, 0))

    @classmethod
    def of_lead(cls, a: Mean, b: Mean, is_crossed: bool) -> Self:
        if is_crossed:
            return cls.of(readers.leads(a, b))
        first, second = cls.of(a), cls.of(b)
        return cls(
            max(a.covariance + b.covariance - 2 * a.estimate.covariance(b.estimate), 0),
            first.unshared + second.unshared,
            first.of_readers + second.of_readers,
            n_panels=2 - a.is_fixed - b.is_fixed,
        )

    def at(self, growth: float, growth_per_reader: float, n_readers: int) -> Variance:
        """Return the variance of the readers' mean, on `growth` times the pilot's cases."""
        between = (self.of_readers + self.unshared / growth_per_reader) / n_readers
        return readers.variance_of(between, self.shared / growth, self.n_panels * (n_readers - 1))


@dataclass(frozen=True)
class PilotVariance:
    """What a pilot shows of one source, or of two and the first one's lead."""

    metric: Metric
    n_cases: int
    n_readers: int  # 1 if there are none, or they are the folds of a cross-validation
    n_trials: float  # the independent cases that the scarcer side's estimate rests on
    values: Sequence[float]
    sides: Sequence[Components]
    claimed: Components
    is_crossed: bool
    are_cases_shared_out: bool  # then more readers each read fewer, and no case is read more often

    @classmethod
    def of(
        cls, sides: Sequence[Side], is_crossed: bool, n_cases: int, inference: Inference
    ) -> Self:
        means = [
            side.mean(inference)
            if isinstance(side, PanelEstimator)
            else Mean([side.estimate(inference)], is_fixed=True)
            for side in sides
        ]
        parts = [Components.of(mean) for mean in means]
        return cls(
            sides[0].metric,
            n_cases,
            min((len(mean.members) for mean in means if not mean.is_fixed), default=1),
            min(side.support.n_trials for side in sides),
            [side.value for side in sides],
            parts,
            Components.of_lead(means[0], means[1], is_crossed) if means[1:] else parts[0],
            is_crossed,
            any(
                isinstance(side, PanelEstimator) and side.share_read < _LEAST_SHARE_READ
                for side in sides
            ),
        )

    def variance(self, parts: Components, n_cases: int, n_readers: int) -> Variance:
        growth = n_cases / self.n_cases
        fewer_each = self.n_readers / n_readers if self.are_cases_shared_out else 1
        return parts.at(growth, growth * fewer_each, n_readers)

    @property
    def is_usable(self) -> bool:
        return all(parts.at(1, 1, 2).value > _NO_VARIANCE for parts in (*self.sides, self.claimed))


@dataclass(frozen=True, kw_only=True)
class Projected(Sizing):
    pilot: PilotVariance
    truth: float  # the expected value, or lead, which lies beyond the limit
    limit: Limit
    n_readers: int = 1
    is_textbook: bool = False  # whether the test is Wald's, with no allowance for a near end

    @property
    def names(self) -> tuple[str, str]:
        return "Hillis" if self.n_readers > 1 else "normal", "scaled pilot"

    @property
    def _independent_cases(self) -> float:
        return replace(self, is_textbook=True).least_cases()

    @property
    def first_guess(self) -> int:
        return self.pilot.n_cases

    def least_readers(self) -> int | None:
        """Return the fewest, from `n_readers` up, with whom some number of cases has the power."""
        counts = range(self.n_readers, MOST_READERS + 1)
        designs = (replace(self, n_readers=count) for count in counts)
        return next((d.n_readers for d in designs if d.chance(MOST_CASES) >= self.power), None)

    def chance(self, n_cases: int) -> float:
        n_trials = self.pilot.n_trials * n_cases / self.pilot.n_cases
        if n_trials < FEW:  # such a bound is widened, or withheld
            return 0
        variance = self.pilot.variance(self.pilot.claimed, n_cases, self.n_readers)
        if self.pilot.is_crossed and needs_caution(self.pilot.metric, self.n_readers, variance):
            variance = readers.cautious(variance, self.n_readers)
        se = sqrt(variance.value)
        df = variance.df if self.n_readers > 1 else n_trials - 1
        needed = self.inference.quantile(df) * se
        if not self.is_textbook:
            for _ in range(_ROUNDS):
                needed = self._reach(needed, Spread(self.truth, se, df), n_cases)
        shift = self.limit.clearance(self.truth) / se
        return float(scipy.stats.nct.sf(needed / se, min(df, MOST_CASES), shift))

    def _reach(self, clearance: float, expected: Spread, n_cases: int) -> float:
        """Return how far `claims` puts the bound from an estimate so far beyond the limit."""
        metric, quantile = self.pilot.metric, self.inference.quantile(expected.df)
        estimate = self.limit.value + (clearance if self.limit.is_floor else -clearance)
        variances = (self.pilot.variance(p, n_cases, self.n_readers) for p in self.pilot.sides)
        sides = [
            Spread(value, sqrt(variance.value), expected.df)
            for value, variance in zip(self.pilot.values, variances, strict=True)
        ]
        if len(sides) == 1:
            se = _moved(sides[0], estimate, metric.range).se
            low, high = bounds.within(metric.range, estimate, se, quantile)
        elif isfinite(metric.span):
            # A stated lead is the first source's, so the second makes way for it.
            second = _moved(sides[1], sides[0].centre - self.truth, metric.range)
            first = _moved(sides[0], second.centre + estimate, metric.range)
            correlation = correlation_of(sides[0], second, expected)
            se = max(float(bounds.combined_margin(first.se, second.se, correlation)), expected.se)
            lead = Spread(estimate, se, expected.df)
            low, high = combined_bounds(metric.range, first, second, lead, self.inference)
        else:
            return quantile * expected.se
        reach = float(estimate - low if self.limit.is_floor else high - estimate)
        return max(reach, quantile * se) if isfinite(metric.span) else reach


def _moved(spread: Spread, centre: float, limits: Interval) -> Spread:
    """Return the spread at another value, for the same effective number of cases."""
    least, most = limits

    def scale(value: float) -> float:
        if isfinite(most):
            return sqrt(max((value - least) * (most - value), 0))
        return max(value - least, 0) if least > -inf else 1

    return Spread(centre, spread.se * scale(centre) / scale(spread.centre), spread.df)
