"""Any metric of a panel, the mean of its readers or runs: its interval, and its tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan, sqrt

import numpy as np

from dxduck.metrics import forms
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import NO_INTERVAL, Interval, effective_units
from dxduck.stats.classical.methods import choose_method
from dxduck.stats.estimators.areas import RocArea
from dxduck.stats.estimators.audited import Corrected
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.results import Inference, Result, Spread
from dxduck.stats.variance import bounds, readers, skew
from dxduck.stats.variance.audit import AuditedResult
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.readers import Mean, Variance
from dxduck.stats.variance.support import Support, guarded, with_unseen

JACKKNIFE, DELONG = "or", "or-delong"
ENOUGH_READERS = 5
ONE_MEMBER = "one member cannot show how members vary; --fixed-readers asks about that one alone"


def methods_of(metric: Metric) -> tuple[str, ...]:
    return (JACKKNIFE, DELONG) if isinstance(metric.form, forms.RocArea) else (JACKKNIFE,)


def needs_caution(metric: Metric, n_readers: int, variance: Variance) -> bool:
    """An ROC area holds its level with few readers, and so stays as other programs give it."""
    is_area = isinstance(metric.form, forms.RocArea)
    return n_readers < ENOUGH_READERS and n_readers - 1 < variance.df < inf and not is_area


@dataclass(frozen=True)
class PanelEstimator:
    """The members all have a value, and their designs share a frame.

    Folds of a cross-validation are fixed: they differ by their cases, which the influences count
    (LeDell et al., Electron J Stat 9:1583, 2015).
    """

    metric: Metric
    members: Sequence[Estimator]
    are_folds: bool = False
    method: str = JACKKNIFE
    names: Sequence[str] = ()

    @property
    def value(self) -> float:
        return float(np.mean([each.value for each in self.members])) if self.members else nan

    @property
    def unaudited(self) -> float:
        return float(np.mean([each.unaudited for each in self.members])) if self.members else nan

    @cached_property
    def support(self) -> Support:
        """That of the middle member: one reader with few calls does not make the mean uncertain."""
        support = self._middle.support
        n_cases, n_trials = support.n_cases * self._n_blocks, support.n_trials * self._n_blocks
        return replace(support, n_cases=n_cases, n_trials=n_trials)

    @property
    def shortage(self) -> str:
        """Say why an audit leaves no interval or test, if it leaves none."""
        return self._middle.shortage if self.members and self.support.is_thin else ""

    def interval(self, inference: Inference) -> Interval:
        if not self.members or self._lacks_members(inference) or self.shortage:
            return NO_INTERVAL
        support, limits = self.support, self.metric.range
        if support.shortage:  # no variance can be trusted, so span the members' own intervals
            ends = np.array([each.interval(inference) for each in self.members])
            return float(ends[:, 0].min()), float(ends[:, 1].max())
        mean = self.mean(inference)
        centre, se, df = self._spread_of(mean)
        quantile = inference.quantile(df)
        if self.metric.measure:
            low, high = skew.mean_bounds(mean.estimate, se, quantile)
            return float(low), float(high)
        if self._is_classical and not isinstance(self.metric.form, forms.LikelihoodRatio):
            low, high = centre - quantile * se, centre + quantile * se
        else:
            low, high = bounds.within(limits, centre, se, quantile)
        if not self._is_classical:
            reaches = [each.reach(quantile / sqrt(self._n_blocks)) for each in self.members]
            least, most = np.mean(reaches, axis=0) - mean.estimate.bias
            low = np.minimum(low, least)
            high = np.maximum(high, most)
        elif support.is_thin or support.cases_from_end(self.value, limits) < 1:
            low, high = with_unseen((low, high), self.value, support.n_trials, inference, limits)
        if isinstance(self.metric.form, forms.FractionAccuracy):  # whose bias may be none
            low = min(low, self.value)
        return float(np.clip(low, *limits)), float(np.clip(high, *limits))

    def spread(self, inference: Inference) -> Spread:
        return self._spread_of(self.mean(inference))

    def _spread_of(self, mean: Mean) -> Spread:
        variance = self._within_design(mean.floored, mean)
        se = sqrt(variance.value + mean.estimate.unseen_variance)
        return Spread(mean.estimate.centre, se, variance.df)

    def test(self, other: "PanelEstimator", is_crossed: bool, inference: Inference) -> Result:
        """If crossed, the two have the same members in the same order."""
        result = self._test(other, is_crossed, inference)
        sizes = [
            each.n_audited
            for each in (*self.members, *other.members)
            if isinstance(each, Corrected)
        ]
        if not (sizes and self.members):
            return result
        unaudited = self.unaudited, other.unaudited
        return AuditedResult.of(result, result.difference, max(sizes) * self._n_blocks, unaudited)

    def gap(self, other: "PanelEstimator", inference: Inference) -> Result:
        """Test the panel on some cases less itself on others. Each member has a gap of its own."""
        return self._test(other, self.names == other.names, inference)

    def _test(self, other: "PanelEstimator", is_crossed: bool, inference: Inference) -> Result:
        result = Result(self.method, self.value, other.value, 0)
        if not (self.members and other.members):
            return result.noting("no member has a value")
        if self._lacks_members(inference) or other._lacks_members(inference):
            return result.noting(f"no test: {ONE_MEMBER}")
        if shortage := self.shortage or other.shortage:
            return result.noting(shortage)
        a, b = self.mean(inference), other.mean(inference)
        first, second = self.members[0], other.members[0]
        are_copies = a.are_copies and b.are_copies and len(a.members) + len(b.members) > 2
        if are_copies and np.array_equal(first.design.places, second.design.places):  # type: ignore[arg-type]
            result = first.test(second, choose_method(self.metric, None, first.design), inference)
            return result.noting("the members do not differ, so this is the test of one")
        variance = readers.crossed(a, b) if is_crossed else readers.nested(a, b)
        if is_crossed and needs_caution(self.metric, len(self.members), variance):
            result = result.noting(f"df lowered from Hillis's {variance.df:.1f} for few readers")
            variance = readers.cautious(variance, len(self.members))
        variance = other._within_design(self._within_design(variance, a), b)
        unseen = max(a.estimate.unseen_variance, b.estimate.unseen_variance)
        bias = a.estimate.bias - b.estimate.bias
        se = sqrt(variance.value + unseen)
        supports = (self.support, other.support)
        if self.metric.measure and not any(each.shortage for each in supports):
            result = replace(result, n_trials=min(each.n_trials for each in supports))
            result = skew.tested(result, a.estimate - b.estimate, se, variance.df, inference)
        else:
            result = result.wald(se, inference, variance.df, bias)
            result = guarded(result, *supports, self.metric.range, inference)
        if np.isnan(result.statistic):
            return result
        # F with 1 and df degrees of freedom is t squared; with infinitely many it is chi-square.
        df = nan if a.is_fixed and b.is_fixed and variance.df == inf else variance.df
        return replace(result, statistic=result.statistic**2, df=df)

    @cached_property
    def _middle(self) -> Estimator:
        ordered = sorted(self.members, key=lambda each: each.support.n_cases)
        return ordered[(len(ordered) - 1) // 2]

    @cached_property
    def _n_units(self) -> int:
        return len(np.unique(np.concatenate([each.design.held_units for each in self.members])))

    @cached_property
    def _n_blocks(self) -> int:
        """How many times over the panel's cases hold one member's, as in a split plot."""
        return self._n_units // len(self._middle.design.held_units)

    @property
    def share_read(self) -> float:
        """The share of the panel's cases that a member has, on average."""
        sizes = [len(each.design.held_units) for each in self.members]
        return float(np.mean(sizes)) / self._n_units

    @property
    def _is_classical(self) -> bool:
        is_symmetric = not isinstance(self.metric.form, forms.WeightedKappa)
        return (
            self._middle.design.is_simple
            and is_symmetric
            and not isinstance(self._middle, Corrected)
        )

    def _within_design(self, variance: Variance, mean: Mean) -> Variance:
        """Hillis takes the covariances as known, which those of few effective cases are not."""
        if self._is_classical and self._middle.design.is_plain:
            return variance
        sizes = sum(each.design.placed(each.design.unit_weights) for each in self.members)
        df = effective_units(np.asarray(sizes)) - 1
        if not self._is_classical:
            df = min(df, (mean.estimate.df + 1) * self._n_blocks - 1, self.support.n_trials - 1)
        return Variance(variance.value, min(variance.df, df))

    def _is_fixed(self, inference: Inference) -> bool:
        return inference.fixed_readers or self.are_folds

    def _lacks_members(self, inference: Inference) -> bool:
        return len(self.members) < 2 and not self._is_fixed(inference)

    def mean(self, inference: Inference) -> Mean:
        def of(member: Estimator) -> Estimate:
            by_delong = self.method == DELONG and self._is_classical
            if by_delong and isinstance(member, RocArea):
                return member.by_delong()
            return member.estimate(inference)

        return Mean(list(map(of, self.members)), self._is_fixed(inference))
