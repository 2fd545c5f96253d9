"""The calibration slope, and the intercept in the large."""

from functools import cached_property
from math import inf, isnan
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, Ints
from dxduck.stats.classical import roc
from dxduck.stats.estimators.base import OfWeights
from dxduck.stats.measures import calibration
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.support import Support


class Calibration(OfWeights[forms.Calibration]):
    @cached_property
    def _data(self) -> calibration.Predictions:
        entries = self.answers.entries
        probabilities = np.zeros(self.n_cases)
        probabilities[entries.case] = np.fmax(entries.level, 0)  # unlisted is 0
        return calibration.Predictions.of(self.answers.calls.truth, probabilities)

    @cached_property
    def _line(self) -> calibration.Line:
        return self._data.line(self.form.fits_slope, self.design.weights)

    def _uncertainty(self, units: Ints | None) -> calibration.Uncertainty:
        fit = self._data, self._line, self.form.fits_slope
        return calibration.uncertainty(*fit, self.design.weights, units)

    @cached_property
    def value(self) -> float:
        return self._line.slope if self.form.fits_slope else self._line.intercept

    @cached_property
    def support(self) -> Support:
        return Support.of_rarer_class(self.answers.calls.truth, self.design)

    def at(self, weights: Floats) -> Floats:
        return np.array([self._data.value(self.form.fits_slope, each) for each in weights.T])

    def left_out(self) -> Floats:
        return self.value + self._uncertainty(self.units).left_out

    def slopes(self) -> Floats:
        """Take each case's whole effect: a far or heavy one has more than its derivative says."""
        return -np.nan_to_num(self._uncertainty(None).left_out)

    def classical_interval(self, inference: Inference) -> Interval:
        """Wald's. The model's own variance is too small if its line is wrong, or with clusters."""
        if isnan(self.value):
            return NO_INTERVAL
        uncertainty = self._uncertainty(None)
        if self.units is None:
            robust = float(np.linalg.norm(uncertainty.influence))
            df = inf
        else:
            robust = self.estimate(inference).se
            df = self.answers.calls.df(self.units)
        margin = inference.quantile(df) * float(np.maximum(uncertainty.model_se, robust))
        return self.value - margin, self.value + margin

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        if isnan(self.value - other.value):
            reasons = (side._data.obstacle(self.form.fits_slope) for side in (self, other))
            result = Result(method, self.value, other.value, self.n_cases)
            return result.noting(f"no test: {next(filter(None, reasons))}")
        result = super().classical_test(other, method, inference)
        return result.noting(roc.few_of_a_class(self.answers.calls.truth))
