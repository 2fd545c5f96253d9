"""What every estimator offers, and the interval and test that serve it under any design."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from math import isnan
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np

from dxduck.metrics.forms import Form
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import NO_INTERVAL, Flags, Floats, Interval, ratio, unit_sums
from dxduck.stats.classical.methods import DESIGN_BASED
from dxduck.stats.measures.answers import Answers
from dxduck.stats.results import Inference, Result, Spread
from dxduck.stats.variance import bounds, jackknife, resampling
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import Support, guarded, unseen_reach

F = TypeVar("F", bound=Form)
# A subgroup may by chance hold none of the heavy cases that would move it. Its interval allows for
# z² unseen cases, and this gives each side of a gap half of them.
_DOUBT_IN_A_GAP = 0.7
_NO_SPREAD = 1e-13


class Estimator(ABC):
    """One metric of one source. Given `estimate`, it has an interval and a test."""

    def __init__(self, metric: Metric, answers: Answers) -> None:
        self.metric, self.answers, self.design = metric, answers, answers.design

    @property
    @abstractmethod
    def value(self) -> float: ...

    @property
    @abstractmethod
    def support(self) -> Support: ...

    @abstractmethod
    def estimate(self, inference: Inference) -> Estimate: ...

    @property
    def unaudited(self) -> float:
        return self.value

    @property
    def shortage(self) -> str:
        """Say why there is no interval or test, if there is a value and none."""
        return ""

    def interval(self, inference: Inference) -> Interval:
        if isnan(self.value):
            return NO_INTERVAL
        estimate = self.estimate(inference)
        low, high = self.bounds(estimate, inference.quantile(self._df(estimate)))
        return float(low), float(high)

    def spread(self, inference: Inference) -> Spread:
        estimate = self.estimate(inference)
        return Spread(estimate.centre, estimate.se, self._df(estimate))

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        """Test this source less the other, on the same cases."""
        result = self._untested(other, method)
        if result.note:
            return result
        a, b = self.estimate(inference), other.estimate(inference)
        lead = a - b
        df = min(self._df(a), other._df(b), lead.satterthwaite_df)
        are_opposite = a.se < _NO_SPREAD < abs(lead.value)  # one always right, the other never
        if not (lead.se > _NO_SPREAD or are_opposite):
            return result.wald(lead.se, inference, df, lead.bias)
        result = replace(result, spread=Spread(lead.centre, lead.se, df))
        return self._recovered(result, other, (a, b), df, 0, inference)

    def gap(self, other: Self, inference: Inference) -> Result:
        """Test this estimate less the same source's on other cases of the study."""
        result = self._untested(other)
        if result.note:
            return result
        a, b = self._in_a_gap(inference), other._in_a_gap(inference)
        first, second = self._df(a), other._df(b)
        spread = a.variance**2 / first + b.variance**2 / second
        df = float(np.fmin(ratio((a.variance + b.variance) ** 2, spread), first + second))  # Welch
        doubt = 0 if self.design.is_simple else _DOUBT_IN_A_GAP
        return self._recovered(result, other, (a, b), df, doubt, inference)

    def _untested(self, other: Self, method: str = DESIGN_BASED) -> Result:
        """Return the two values, with a note if they allow no test."""
        n_trials = min(self.support.n_trials, other.support.n_trials)
        result = Result(method, self.value, other.value, self.design.n_cases, n_trials=n_trials)
        if shortage := self.support.shortage or other.support.shortage:
            return result.noting(f"{shortage}, too few for a test")
        if isnan(result.difference):
            return result.noting(f"undefined for {'A' if isnan(self.value) else 'B'}")
        return result

    def _in_a_gap(self, inference: Inference) -> Estimate:
        return self.estimate(inference)

    def _recovered(
        self,
        result: Result,
        other: Self,
        estimates: tuple[Estimate, Estimate],
        df: float,
        doubt: float,
        inference: Inference,
    ) -> Result:
        """Combine the two sides' bounds. `doubt` scales their allowance for unseen cases."""
        a, b = estimates
        if isnan(a.se + b.se):
            return result.noting("too few cases for a test")
        is_shared = self.design.frame is other.design.frame  # or else they are independent
        correlation = float(np.nan_to_num(ratio(a.covariance(b), a.se * b.se))) if is_shared else 0

        def ends(side: Self, estimate: Estimate) -> bounds.Bounds:
            is_blind = estimate.se < _NO_SPREAD or side.support.is_thin
            return partial(side.bounds, estimate, doubt=1 if is_blind else doubt)

        return bounds.mover(result, ends(self, a), ends(other, b), correlation, df, inference)

    def bounds(self, estimate: Estimate, quantile: Any, doubt: float = 1) -> Floats:
        """Return the lower and the upper bound at each quantile."""
        low, high = bounds.within(self.metric.range, estimate.centre, estimate.se, quantile)
        least, most = self.reach(quantile * doubt) - estimate.bias
        ends: Floats = np.clip([np.minimum(low, least), np.maximum(high, most)], *self.metric.range)
        return ends

    def reach(self, quantile: Any) -> Floats:
        """Return how far cases unlike any that were seen could take the value, down and up."""
        return unseen_reach(self.value, self.support.n_trials, quantile, self.metric.range)

    def _df(self, estimate: Estimate) -> float:
        return max(min(estimate.df, self.support.n_trials - 1), 1)


class OfWeights(Estimator, Generic[F]):
    """A metric as a function of the cases' weights, which is all that a new one has to be.

    Under a simple design, a metric may have a classical interval and tests instead.
    """

    is_smooth = True  # or else the jackknife does not settle, and it is bootstrapped

    def __init__(self, metric: Metric, answers: Answers) -> None:
        super().__init__(metric, answers)
        self.form = cast(F, metric.form)
        self.units = self.design.units
        self.n_cases = self.design.n_cases

    @abstractmethod
    def at(self, weights: Floats) -> Floats:
        """Return the value for each column of weights: how much each case counts."""

    def slopes(self) -> Floats | None:
        """Return each case's weight times the derivative by it, if a closed form gives that."""
        return None

    def left_out(self) -> Floats | None:
        """Return the value without each unit of a simple design, if a closed form gives that."""
        return None

    def classical_interval(self, inference: Inference) -> Interval:
        return super().interval(inference)

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        lead = self.estimate(inference) - other.estimate(inference)
        result = Result(method, self.value, other.value, self.n_cases)
        return result.wald(lead.se, inference, lead.df, lead.bias)

    @property
    def has_value(self) -> Flags | None:
        """For a mean over cases, which of them count."""
        return None

    @property
    def size(self) -> int:
        """The length of the longest array that `at` makes for each column."""
        return self.n_cases

    @cached_property
    def value(self) -> float:
        return float(self.at(self.design.weights[:, None]).item())

    def estimate(self, inference: Inference) -> Estimate:
        if self.design.is_simple and (closed := self.closed_jackknife) is not None:
            found = closed
        elif (slopes := self.slopes()) is not None:
            found = self.design.linearised(self.value, slopes)
        else:
            found = self.answers.once(
                (self._key, self.is_smooth or inference.draws), lambda: self._varied(inference)
            )
        return found if self.metric.is_weighted else replace(found, bias=0)

    @cached_property
    def closed_jackknife(self) -> Estimate | None:
        if (left_out := self.left_out()) is None:
            return None
        estimate = jackknife.from_left_out(self.value, left_out, self.design.unit_weights)
        return replace(estimate, influence=self.design.placed(estimate.influence))

    @property
    def _key(self) -> object:
        return self.form

    def _varied(self, inference: Inference) -> Estimate:
        # Estimates that are compared must be resampled alike, so the frame alone decides how.
        size = self.design.frame.n_cases
        if self.is_smooth:
            return resampling.jackknife(self.at, self.value, self.design, max(size, self.size))
        return resampling.resample(self.at, resampling.Plan(self.design, size), inference)[0]

    def among(self, cases: Flags) -> Self:
        return self if cases.all() else type(self)(self.metric, self.answers.among(cases))

    def interval(self, inference: Inference) -> Interval:
        if self.design.is_simple:
            return self.classical_interval(inference)
        return super().interval(inference)

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        if self.design.is_simple:
            result = self.classical_test(other, method, inference)
            return guarded(result, *self._supports(other), self.metric.range, inference)
        return self.on_shared_cases(other, lambda a, b: Estimator.test(a, b, method, inference))

    def on_shared_cases(self, other: Self, test: Callable[[Self, Self], Result]) -> Result:
        """Run a test on the cases where both have a value."""
        if self.has_value is None or other.has_value is None:
            return test(self, other)
        is_shared = self.has_value & other.has_value
        result = test(self.among(is_shared), other.among(is_shared))
        return result.leaving_out(int(np.sum(~is_shared)))

    def _supports(self, other: Self) -> tuple[Support, Support]:
        return self.support, other.support


class OfSums(OfWeights[F]):
    """A smooth function of a few sums over the cases, which gives every closed form."""

    @property
    @abstractmethod
    def terms(self) -> Floats:
        """A row for each sum, with what each case adds to it."""

    def of_sums(self, sums: Floats) -> Floats:
        """By default, the ratio of two."""
        quotient: Floats = ratio(*sums)
        return quotient

    def at(self, weights: Floats) -> Floats:
        return self.of_sums(self.terms @ weights)

    def left_out(self) -> Floats:
        by_unit = np.array([unit_sums(term, self.units) for term in self.terms])
        return self.of_sums(by_unit.sum(axis=1, keepdims=True) - by_unit)

    def slopes(self) -> Floats:
        sums = self.terms @ self.design.weights
        steps = 1e-5 * np.diag(sums)
        rises = self.of_sums(sums[:, None] + steps) - self.of_sums(sums[:, None] - steps)
        slopes: Floats = np.nan_to_num(ratio(rises, 2 * steps.diagonal())) @ self.terms
        return slopes * self.design.weights
