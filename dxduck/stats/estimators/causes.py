"""The measures of verbal autopsy. Resampling holds the list of causes as the cases show it."""

from dataclasses import replace
from functools import cached_property
from math import nan, pi, sqrt
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse, special

from dxduck.metrics import forms
from dxduck.stats.arrays import Floats, Interval, or_one, ratio
from dxduck.stats.classical.columns import on_columns
from dxduck.stats.classical.methods import DESIGN_BASED
from dxduck.stats.classical.proportions import mean_interval
from dxduck.stats.estimators.base import OfSums, OfWeights
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import Support, guarded, unseen_reach

F = TypeVar("F", bound=forms.OfCauses)
_DOUBT = 2  # a cause's true error may be this many standard errors smaller than it looks


class _OfCauses(OfWeights[F]):
    @cached_property
    def support(self) -> Support:
        return Support.of("case", self.answers.causes.has_truth, self.design)


class ChanceCorrected(_OfCauses[forms.ChanceCorrected], OfSums[forms.ChanceCorrected]):
    """Top-1 accuracy on another scale, so it has that one's interval and tests."""

    @property
    def _stretch(self) -> float:
        causes = self.answers.causes
        return nan if causes.lack else causes.n_causes / (causes.n_causes - 1)

    def _corrected(self, share: Floats | float) -> Floats:
        return np.asarray(1 - (1 - share) * self._stretch)

    @cached_property
    def terms(self) -> Floats:
        return np.array([np.nan_to_num(self.answers.causes.hits), self.answers.causes.has_truth])

    def of_sums(self, sums: Floats) -> Floats:
        return self._corrected(ratio(*sums))

    def classical_interval(self, inference: Inference) -> Interval:
        low, high = mean_interval(self.answers.causes.hits, self.units, inference)
        return float(self._corrected(low)), float(self._corrected(high))

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        hits = [each.answers.causes.hits for each in (self, other)]
        result = on_columns(method, hits, inference, self.units)
        result = guarded(result, self.support, other.support, (0, 1), inference)
        return replace(
            result,
            estimate_a=self.value,
            estimate_b=other.value,
            ci_low=result.ci_low * self._stretch,
            ci_high=result.ci_high * self._stretch,
            spread=None,
        )


class FractionAccuracy(_OfCauses[forms.FractionAccuracy]):
    """Noise adds to every absolute error, so a sample understates the accuracy.

    Neither the jackknife nor the bootstrap can estimate that bias, but it has a bound: what normal
    noise would add if each cause's true error were two standard errors smaller than it looks.
    An interval corrects for half of the bound, and adds the other half to the standard error in
    quadrature. A test does the same with the difference of two bounds.
    """

    @cached_property
    def _errors(self) -> sparse.csr_array:
        return sparse.csr_array(self.answers.causes.truths - self.answers.causes.answers)

    def at(self, weights: Floats) -> Floats:
        causes = self.answers.causes
        if causes.lack:
            return np.full(weights.shape[1], nan)
        n_true = causes.truths[causes.truths.sum(axis=1) > 0] @ weights
        error = np.abs(self._errors @ weights).sum(axis=0)
        accuracy: Floats = 1 - ratio(error, 2 * (n_true.sum(axis=0) - n_true.min(axis=0)))
        return accuracy

    @cached_property
    def _noise(self) -> Floats:
        """The standard error of each cause's net error."""
        cells = self._errors.tocoo()
        weights = self.design.weights
        unit = cells.col if self.units is None else self.units[cells.col]
        by_unit = sparse.csr_array(
            (cells.data * weights[cells.col], (cells.row, unit)), cells.shape
        )
        return np.asarray(np.sqrt((by_unit * by_unit).sum(axis=1)))

    @cached_property
    def _clearness(self) -> Floats:
        """Each cause's net error, in standard errors."""
        return np.asarray(self._errors @ self.design.weights / or_one(self._noise))

    @cached_property
    def _greatest_error(self) -> tuple[float, Floats]:
        """The denominator, and what each case adds to it."""
        causes, weights = self.answers.causes, self.design.weights
        n_true = causes.truths @ weights
        is_other = np.arange(len(n_true)) != np.argmin(np.where(n_true > 0, n_true, np.inf))
        by_case = 2.0 * is_other @ causes.truths
        return float(by_case @ weights), by_case

    def slopes(self) -> Floats:
        """An absolute value varies less than its argument does, where that may change sign."""
        size = np.abs(self._clearness) + _DOUBT / 2
        damping = np.sqrt(np.maximum(1 + size**2 - (size + _excess(size)) ** 2, 0))
        greatest, by_case = self._greatest_error
        error = np.copysign(damping, self._clearness) @ self._errors
        slopes: Floats = ratio((1 - self.value) * by_case - error, greatest) * self.design.weights
        return slopes

    def estimate(self, inference: Inference) -> Estimate:
        least = np.maximum(np.abs(self._clearness) - _DOUBT, 0)
        half = float(ratio(self._noise @ _excess(least), self._greatest_error[0])) / 2
        return replace(super().estimate(inference), bias=-half, unseen_variance=half**2)

    def bounds(self, estimate: Estimate, quantile: Any, doubt: float = 1) -> Floats:
        """Wald's, which can reach 1: the shares may all be right though many answers are not."""
        low, high = estimate.centre + np.multiply.outer([-1, 1], quantile) * estimate.se
        least, most = unseen_reach(self.value, self.support.n_trials, quantile * doubt)
        return np.array([np.minimum(low, least), np.maximum(high, most)]).clip(*self.metric.range)

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        """Two samples are understated much alike, so only the bounds' difference is in doubt."""
        result = Result(method, self.value, other.value, self.support.n_cases)
        lead = self.estimate(inference) - other.estimate(inference)
        se = replace(lead, unseen_variance=lead.bias**2).se
        result = result.wald(se, inference, lead.df, lead.bias)
        return guarded(result, self.support, other.support, self.metric.range, inference)

    def gap(self, other: Self, inference: Inference) -> Result:
        if self.design.frame is not other.design.frame:
            return super().gap(other, inference)
        return self.test(other, DESIGN_BASED, inference)


def _excess(size: Floats) -> Floats:
    """Return E|size + Z| - size, for a standard normal Z."""
    return np.asarray(2 * (np.exp(-(size**2) / 2) / sqrt(2 * pi) - size * special.ndtr(-size)))
