"""A program's sensitivity at another source's specificity, set against that source's own."""

from functools import cached_property
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import Floats
from dxduck.stats.classical import roc
from dxduck.stats.estimators.areas import positives
from dxduck.stats.estimators.base import OfWeights
from dxduck.stats.measures.answers import Answers
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.resampling import Plan, paired_bootstrap
from dxduck.stats.variance.support import Support


class OnCurve(OfWeights[forms.OperatingPoint]):
    """One side of the comparison: the curve of `answers` or, if they are the point's, the point."""

    is_smooth = False

    def __init__(self, metric: Metric, answers: Answers, point: Answers) -> None:
        super().__init__(metric, answers)
        self._point = point

    def at(self, weights: Floats) -> Floats:
        rates = self._point.usual.rates(weights)
        if self.answers is self._point:
            return rates["sensitivity"]
        return self.answers.curve.sensitivity_at(weights, rates["specificity"])

    @property
    def specificity(self) -> float:
        return float(self._point.usual.rates(self.design.weights[:, None])["specificity"].item())

    @cached_property
    def support(self) -> Support:
        return positives(self._point)

    @property
    def _key(self) -> object:
        return self.form, id(self._point)

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        plan = Plan(self.design.alone, self.answers.curve.size)
        return paired_bootstrap(self.at, other.at, plan, inference)

    @property
    def _cautions(self) -> list[str]:
        entries = self._point.entries
        points = self.answers.curve.points(self.design.weights[:, None])
        is_beyond = 1 - self.specificity > np.nan_to_num(points.x).max(initial=0) + 1e-12
        n_positive = int(entries.is_reference.sum())
        return [
            "beyond the observed curve, on its straight line to (1, 1)" if is_beyond else "",
            roc.few_cases_note(n_positive, entries.n_cases * entries.n_diagnoses - n_positive),
        ]

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        return super().test(other, method, inference).noting(*self._cautions)
