"""How each case or cluster moves any metric's estimate: what the covariances of readers rest on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dxduck.stats import roc
from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.readers import Member

_BATCH_CELLS = 250_000
# With more units than this, a metric with no closed form leaves out groups of them in turn.
_MOST_UNITS, _N_GROUPS = 2000, 100


@dataclass(frozen=True)
class Reading:
    """One member's metric. `units` numbers its cases among the `n_units` of the whole study."""

    estimator: Estimator[Any]
    units: Ints
    n_units: int

    @cached_property
    def by_jackknife(self) -> Member:
        left_out, estimate = self.estimator.left_out(), self.estimator.estimate
        if left_out is None:
            own, left_out = self._leave_out()
        else:
            own = self._in_estimators_order()
        left_out = np.nan_to_num(left_out, nan=estimate)  # without a member's only call, say
        n, influence = len(own), np.zeros(self.n_units)
        influence[own] = np.sqrt((n - 1) / n) * (left_out.mean() - left_out) if n > 1 else np.nan
        bias = (n - 1) * (left_out.mean() - estimate) if self.estimator.metric.is_weighted else 0
        return Member(estimate, influence, float(bias))

    @cached_property
    def by_delong(self) -> Member:
        answers, influence = self.estimator.answers, np.zeros(self.n_units)
        influence[self._in_estimators_order()] = roc.influence(
            answers.calls.truth, answers.entries.scores(), answers.units
        )
        return Member(self.estimator.estimate, influence)

    def _in_estimators_order(self) -> Ints:
        return self.units if self.estimator.units is None else np.unique(self.units)

    def _leave_out(self) -> tuple[Ints, Floats]:
        units = self.units % _N_GROUPS if self.n_units > _MOST_UNITS else self.units
        own = np.unique(units)
        batches = np.array_split(own, min(len(own), 1 + len(own) * len(units) // _BATCH_CELLS))
        values = [self.estimator.at((units[:, None] != batch) * 1.0) for batch in batches]
        return own, np.concatenate(values)
