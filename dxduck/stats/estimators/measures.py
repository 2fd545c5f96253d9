"""The mean of a number that came with each answer, such as its cost."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import Floats
from dxduck.stats.estimators.means import Mean
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance import skew
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import Support

_ROUNDING = 1e-10  # of the larger mean


class MeasureMean(Mean[forms.MeasureMean]):
    """Its unit is the user's, so it takes none of the guards that count cases from an end."""

    @cached_property
    def values(self) -> Floats:
        return self.answers.case_values(self.form)

    @cached_property
    def support(self) -> Support:
        return Support.of("measured case", self.has_value, self.design)

    def bounds(self, estimate: Estimate, quantile: Any, doubt: float = 1) -> Floats:
        se = estimate.se if self.support.n_cases > 1 else np.nan
        return skew.mean_bounds(estimate, se, quantile)

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        return self.on_shared_cases(other, lambda a, b: a._paired(b, method, inference))

    def _paired(self, other: Self, method: str, inference: Inference) -> Result:
        untested = self._untested(other, method)
        if untested.note:
            return untested
        lead = self.estimate(inference) - other.estimate(inference)
        se = lead.se if lead.se > _ROUNDING * max(self.value, other.value) else 0
        if self.design.is_simple and not (se and method == skew.METHOD):
            # Where every case differs alike, the t test becomes a sign test.
            plain = self.classical_test(other, "t" if method == skew.METHOD else method, inference)
            return replace(plain, n_trials=untested.n_trials)
        return skew.tested(untested, lead, se, self._df(lead), inference)
