"""A mean over cases, corrected by an audit."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from dxduck.stats import audit
from dxduck.stats.arrays import Floats, Interval, Ints
from dxduck.stats.estimators.means import CaseMean
from dxduck.stats.results import Inference, Result


class AuditedMean(CaseMean):
    """With every case audited, the interval and the test are the ordinary ones of the truth."""

    @cached_property
    def truth(self) -> Floats:
        assert self.answers.true_values is not None
        return self.answers.true_values(self.form)

    @property
    def shortage(self) -> str:
        return self._audited.shortage

    @cached_property
    def estimate(self) -> float:
        return audit.mean(self._audited)

    def at(self, weights: Floats) -> Floats:
        """Take whole weights as repeats of the cases, audited or not."""
        draws = (np.repeat(np.arange(self.n_cases), each.astype(int)) for each in weights.T)
        return np.array([audit.mean(self._among(cases)) for cases in draws])

    def interval(self, inference: Inference) -> Interval:
        if self._audited.is_complete:
            return self._by_truth.interval(inference)
        return audit.interval(self._audited, inference)

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        """`method` serves only where every case is audited."""
        is_shared = ~np.isnan(self.values + other.values)
        is_audited = ~np.isnan(self.truth + other.truth)
        a, b = (
            audit.Audited.of(
                np.where(is_shared, side.values, np.nan),
                np.where(is_audited, side.truth, np.nan),
                self.metric.range,
            )
            for side in (self, other)
        )
        if a.is_complete:
            ordinary = self._by_truth.test(other._by_truth, method, inference)
            return audit.AuditedResult.of(ordinary, ordinary.difference, a, b)
        return audit.paired(a, b, inference).leaving_out(int(np.sum(~is_shared)))

    @cached_property
    def _audited(self) -> audit.Audited:
        return audit.Audited.of(self.values, self.truth, self.metric.range)

    def _among(self, cases: Ints) -> audit.Audited:
        return audit.Audited.of(self.values[cases], self.truth[cases], self.metric.range)

    @property
    def _by_truth(self) -> CaseMean:
        return CaseMean(self.metric, replace(self.answers, case_values=lambda _: self.truth))
