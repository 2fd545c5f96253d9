"""A source's stated confidence, against whether its first answer is right."""

from functools import cached_property
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import Flags, Floats
from dxduck.stats.classical import roc
from dxduck.stats.estimators.base import Estimator, OfWeights
from dxduck.stats.estimators.means import SquaredError
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.curves import Areas
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.support import Support


class _Stated:
    """The cases that have both a confidence and a reference diagnosis."""

    def __init__(self, answers: Answers) -> None:
        confidence = answers.case_values(forms.CONFIDENCE)
        hits = answers.case_values(forms.HitWithin(1))
        self.errors = confidence - hits
        self.has_value: Flags = ~np.isnan(self.errors)
        self.confidence, self.is_right = confidence[self.has_value], hits[self.has_value] == 1
        sides = {"wrong answer": hits == 0, "right answer": hits == 1}
        self.rarer = min(
            (
                Support.of(noun, side & self.has_value, answers.design)
                for noun, side in sides.items()
            ),
            key=lambda each: each.n_cases,
        )


class ConfidenceError(SquaredError):
    @cached_property
    def _stated(self) -> _Stated:
        return _Stated(self.answers)

    @cached_property
    def values(self) -> Floats:
        return self._stated.errors**2

    @property
    def _rarer_class(self) -> Support:
        return self._stated.rarer

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        return self.on_shared_cases(other, lambda a, b: OfWeights.test(a, b, method, inference))


class ConfidenceArea(OfWeights[forms.ConfidenceArea]):
    """Two sources are right on different cases, so DeLong's test of one truth does not apply.

    Their influences still give the two areas' correlation, by which their intervals are combined.
    """

    @cached_property
    def _stated(self) -> _Stated:
        return _Stated(self.answers)

    @property
    def has_value(self) -> Flags:
        return self._stated.has_value

    @property
    def support(self) -> Support:
        return self._stated.rarer

    @cached_property
    def _areas(self) -> Areas:
        return Areas(Entries.of_classifier(self._stated.is_right, self._stated.confidence))

    def at(self, weights: Floats) -> Floats:
        if not self.support.n_cases:
            return np.full(weights.shape[1], np.nan)
        area: Floats = self._areas.auc(weights[self.has_value])[0]
        return area

    def left_out(self) -> Floats | None:
        if self.units is not None or not self.support.n_cases:
            return None
        areas = np.full(self.n_cases, self.value)
        areas[self.has_value] = roc.left_out(self._stated.is_right, self._stated.confidence)
        return areas

    def slopes(self) -> Floats:
        slopes = np.zeros(self.n_cases)
        weights = self.design.weights[self.has_value]
        if self.support.n_cases:
            stated = self._stated
            slopes[self.has_value] = roc.slopes(stated.is_right, stated.confidence, weights)
        return slopes

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        return self.on_shared_cases(other, lambda a, b: Estimator.test(a, b, method, inference))
