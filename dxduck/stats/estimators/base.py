"""What every estimator offers."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Generic, Self, TypeVar, cast

import numpy as np

from dxduck.metrics.forms import Form
from dxduck.metrics.metric import Metric
from dxduck.stats.answers import Answers
from dxduck.stats.arrays import Floats, Interval
from dxduck.stats.results import Inference, Result
from dxduck.stats.support import Support, guarded

F = TypeVar("F", bound=Form)


class Estimator(ABC, Generic[F]):
    """One metric of one source."""

    def __init__(self, metric: Metric, answers: Answers) -> None:
        self.metric, self.answers, self.units = metric, answers, answers.units
        self.form = cast(F, metric.form)

    @abstractmethod
    def at(self, weights: Floats) -> Floats:
        """Return the value for each column of weights: how often each case counts."""

    @abstractmethod
    def interval(self, inference: Inference) -> Interval: ...

    def left_out(self) -> Floats | None:
        """Return the value without each unit in turn, if a closed form gives that."""
        return None

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        """Test this source less the other, on the same cases."""
        result = self._unguarded_test(other, method, inference)
        return guarded(result, *self._supports(other), self.metric.range, inference)

    @property
    def most_understated(self) -> float:
        """A bound on a downward bias that cannot be estimated."""
        return 0

    @property
    def n_cases(self) -> int:
        return self.answers.entries.n_cases

    @cached_property
    def estimate(self) -> float:
        return float(self.at(np.ones((self.n_cases, 1))).item())

    @property
    @abstractmethod
    def support(self) -> Support: ...

    @abstractmethod
    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result: ...

    def _supports(self, other: Self) -> tuple[Support, Support]:
        return self.support, other.support
