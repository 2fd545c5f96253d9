"""Measures of one part of a diagnosis's ROC: a partial area, or a single point."""

from functools import cached_property
from math import isnan
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, effective_units
from dxduck.stats.classical import roc
from dxduck.stats.classical.proportions import korn_graubard
from dxduck.stats.estimators.base import OfWeights
from dxduck.stats.measures import operating_point
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.resampling import Plan, paired_bootstrap, resample
from dxduck.stats.variance.support import Support, with_unseen


class PartialArea(OfWeights[forms.PartialArea]):
    """Either scale is a rescaling of the mean sensitivity over the range, which is a rate."""

    @cached_property
    def support(self) -> Support:
        return Support.of_rarer_class(self.answers.calls.truth, self.design)

    def at(self, weights: Floats) -> Floats:
        return self.form.of_mean_sensitivity(self._mean_sensitivity(weights))

    def _mean_sensitivity(self, weights: Floats) -> Floats:
        rate: Floats = self.answers.areas.mean_sensitivity(weights, self.form.width)[0]
        return rate

    @property
    def size(self) -> int:
        return max(self.answers.areas.size, self.n_cases)

    def classical_interval(self, inference: Inference) -> Interval:
        [rate] = self.answers.once(
            ("partial", self.form.width, inference.draws),
            lambda: resample(self._mean_sensitivity, Plan(self.design.alone, self.size), inference),
        )
        if isnan(rate.se):
            return NO_INTERVAL
        n_positive = int(self.answers.calls.truth.sum())
        df = min(rate.df, self.support.n_trials - 1)
        n_units = min(self.design.df + 1, n_positive)
        ends = korn_graubard(rate.value, rate.se, n_units, df, inference)
        ends = with_unseen(ends, rate.value, n_positive, inference)
        low, high = self.form.of_mean_sensitivity(np.array(ends))
        return float(low), float(high)

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        plan = Plan(self.design.alone, max(self.size, other.size))
        result = paired_bootstrap(self.at, other.at, plan, inference)
        return result.noting(roc.few_of_a_class(self.answers.calls.truth))


class OperatingPoint(OfWeights[forms.OperatingPoint]):
    is_smooth = False

    @cached_property
    def _point(self) -> operating_point.OperatingPoint:
        """Specificity at a sensitivity is the same question, asked from the curve's other end."""
        truth = self.answers.calls.truth
        scores = self.answers.entries.scores().astype(np.int64)
        sought, places = (truth, -scores) if self.form.held == "specificity" else (~truth, scores)
        return operating_point.OperatingPoint(sought, places, 1 - self.form.floor, self.units)

    @cached_property
    def support(self) -> Support:
        return Support.of_rarer_class(self.answers.calls.truth, self.design)

    def at(self, weights: Floats) -> Floats:
        return self._point.at(weights)

    def left_out(self) -> Floats:
        return self._point.left_out()

    def classical_interval(self, inference: Inference) -> Interval:
        if isnan(self.value):
            return NO_INTERVAL
        return self._point.interval(inference, self.answers.calls.df(self.units))

    @property
    def is_between_thresholds(self) -> bool:
        return self.value > self._point.reached(self.design.weights) + 1e-9

    def interval_of_threshold(self, inference: Inference) -> Interval:
        """Where scores tie, a real threshold lies below the line, so the interval spans both."""
        low, high = self.interval(inference)
        if not self.design.is_simple:
            return max(low - self.value + self._point.reached(self.design.weights), 0), high
        df = self.answers.calls.df(self.units)
        return self._point.interval(inference, df, is_reached=True)[0], high

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        plan = Plan(self.design.alone, self.n_cases)
        result = paired_bootstrap(self.at, other.at, plan, inference)
        if result.spread and not isnan(result.ci_low):
            df = min(self._threshold_df, result.spread.df)
            result = result.wald(result.spread.se, inference, df)
        return result.noting(roc.few_of_a_class(self.answers.calls.truth))

    def _in_a_gap(self, inference: Inference) -> Estimate:
        """The curve's slope, which the closed form needs, is poorly known in a small group."""
        return self._varied(inference)

    @property
    def _threshold_df(self) -> float:
        """The few held cases past the threshold decide how well its variance is known."""
        n_held = effective_units(self.design.weights[~self._point.sought])
        return max(4 * n_held * self.form.floor * (1 - self.form.floor), 1)

    def _df(self, estimate: Estimate) -> float:
        df = super()._df(estimate)
        return df if self.design.is_simple else min(df, self._threshold_df)
