"""The measures of verbal autopsy. Resampling holds the list of causes as the cases show it."""

from dataclasses import replace
from functools import cached_property
from math import hypot, nan, pi, sqrt
from typing import Self, TypeVar

import numpy as np
from scipy import sparse, special

from dxduck.metrics import forms
from dxduck.stats import jackknife
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, ratio, unit_sums
from dxduck.stats.columns import on_columns
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.jackknife import Jackknife
from dxduck.stats.proportions import mean_interval
from dxduck.stats.results import Inference, Result
from dxduck.stats.support import Support, guarded, with_unseen

F = TypeVar("F", bound=forms.OfCauses)
_DOUBT = 2  # a cause's true error may be this many standard errors smaller than it looks


class _OfCauses(Estimator[F]):
    @property
    def n_cases(self) -> int:
        return len(self.answers.causes.has_truth)

    @property
    def support(self) -> Support:
        return Support.of("case", self.answers.causes.has_truth, self.units)


class ChanceCorrected(_OfCauses[forms.ChanceCorrected]):
    """Top-1 accuracy on another scale, so it has that one's interval and tests."""

    @property
    def _stretch(self) -> float:
        causes = self.answers.causes
        return nan if causes.lack else causes.n_causes / (causes.n_causes - 1)

    def _corrected(self, share: Floats | float) -> Floats:
        return np.asarray(1 - (1 - share) * self._stretch)

    def at(self, weights: Floats) -> Floats:
        causes = self.answers.causes
        n_right = np.nan_to_num(causes.hits) @ weights
        return self._corrected(ratio(n_right, causes.has_truth @ weights))

    def left_out(self) -> Floats:
        causes = self.answers.causes
        share = jackknife.of_ratio(np.nan_to_num(causes.hits), causes.has_truth * 1.0, self.units)
        return self._corrected(share.left_out)

    def interval(self, inference: Inference) -> Interval:
        low, high = mean_interval(self.answers.causes.hits, self.units, inference)
        return float(self._corrected(low)), float(self._corrected(high))

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        result = self._unguarded_test(other, method, inference)
        result = guarded(result, self.support, other.support, (0, 1), inference)
        return replace(
            result,
            estimate_a=self.estimate,
            estimate_b=other.estimate,
            ci_low=result.ci_low * self._stretch,
            ci_high=result.ci_high * self._stretch,
            spread=None,
        )

    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result:
        """Test the shares that are right, before they are corrected."""
        hits = [each.answers.causes.hits for each in (self, other)]
        return on_columns(method, hits, inference, self.units)


class FractionAccuracy(_OfCauses[forms.FractionAccuracy]):
    """Noise adds to every absolute error, so a sample understates the accuracy.

    By how much cannot be estimated, only bounded. Intervals and tests correct for half of that
    bound, and add the other half to the standard error.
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

    def _by_unit(self, by_case: sparse.csr_array) -> sparse.coo_array:
        cells = by_case.tocoo()
        if self.units is None:
            return cells
        shape = cells.shape[0], int(self.units.max()) + 1
        summed = sparse.csr_array((cells.data, (cells.row, self.units[cells.col])), shape=shape)
        return summed.tocoo()

    @cached_property
    def jackknife(self) -> Jackknife:
        """A unit changes only the causes that it holds, which gives a closed form."""
        causes = self.answers.causes
        sizes = unit_sums(causes.has_truth, self.units)
        if causes.lack:
            return Jackknife(nan, np.full(len(sizes), nan), sizes)
        errors, truths = self._by_unit(self._errors), self._by_unit(causes.truths)
        net, n_true = errors.sum(axis=1), truths.sum(axis=1)
        changes = np.abs(net[errors.row] - errors.data) - np.abs(net[errors.row])
        error = np.abs(net).sum() + np.bincount(errors.col, changes, len(sizes))
        n_rarest = np.full(len(sizes), n_true[n_true > 0].min())
        np.minimum.at(n_rarest, truths.col, n_true[truths.row] - truths.data)
        left_out = 1 - ratio(error, 2 * (sizes.sum() - sizes - n_rarest))
        return Jackknife(self.estimate, left_out, sizes)

    def left_out(self) -> Floats:
        return self.jackknife.left_out

    @cached_property
    def most_understated(self) -> float:
        """Sum E|error + noise| - |error| over the causes, each error as small as is plausible."""
        truths, errors = self.answers.causes.truths, self._by_unit(self._errors)
        noise = np.sqrt((errors * errors).sum(axis=1))
        n_true, is_noisy = truths.sum(axis=1), noise > 0
        z = np.maximum(np.abs(errors.sum(axis=1))[is_noisy] / noise[is_noisy] - _DOUBT, 0)
        excess = 2 * (np.exp(-(z**2) / 2) / sqrt(2 * pi) - z * special.ndtr(-z))
        return float(ratio(noise[is_noisy] @ excess, 2 * (n_true.sum() - n_true[n_true > 0].min())))

    def interval(self, inference: Inference) -> Interval:
        accuracy, half, limits = self.jackknife, self.most_understated / 2, self.metric.range
        if not accuracy.df >= 1 or np.isnan(accuracy.se):
            return NO_INTERVAL
        centre = accuracy.estimate + half
        margin = inference.quantile(accuracy.df) * hypot(accuracy.se, half)
        ends = centre - margin, centre + margin
        ends = with_unseen(ends, accuracy.estimate, self.support.n_trials, inference)
        return max(ends[0], limits[0]), min(ends[1], limits[1])

    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result:
        difference = self.jackknife - other.jackknife
        result = Result(method, self.estimate, other.estimate, self.support.n_cases)
        if not (self._errors - other._errors).count_nonzero():
            return result.wald(0, inference)
        own, others = self.most_understated / 2, other.most_understated / 2
        se = hypot(difference.se, own + others)
        result = result.wald(se, inference, difference.df, others - own)
        return result.noting("conservative: it allows for the most that the sample can bias each")
