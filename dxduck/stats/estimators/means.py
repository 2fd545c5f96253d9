"""Means over cases."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import NO_INTERVAL, Flags, Floats, Interval, effective_units, ratio
from dxduck.stats.classical.columns import on_columns
from dxduck.stats.classical.proportions import korn_graubard, mean_interval
from dxduck.stats.estimators.base import OfSums
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.support import THIN, Support, with_unseen

F = TypeVar("F", bound=forms.PerCase | forms.SquaredError)


class Mean(OfSums[F]):
    @property
    @abstractmethod
    def values(self) -> Floats:
        """What each case gives; NaN where it has none."""

    @property
    def has_value(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def terms(self) -> Floats:
        return np.array([np.nan_to_num(self.values), self.has_value])

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        return on_columns(method, [self.values, other.values], inference, self.units)


class CaseMean(Mean[forms.PerCase]):
    @cached_property
    def values(self) -> Floats:
        return self.answers.case_values(self.form)

    @cached_property
    def support(self) -> Support:
        return Support.of("case", self.has_value, self.design)

    def classical_interval(self, inference: Inference) -> Interval:
        if np.isfinite(most := self.metric.range[1]):
            low, high = mean_interval(self.values / most, self.units, inference)
            return low * most, high * most
        mean = self.estimate(inference)
        support = self.support
        limits = self.metric.range
        if not mean.df >= 1:
            return NO_INTERVAL
        ends = mean.value, mean.value
        if mean.se > 1e-12:  # a count's variance grows with its mean, as Wilson's does from 0
            pull = (inference.quantile(mean.df) * mean.se) ** 2 / mean.value
            high = mean.value + pull / 2 + np.sqrt(pull * (mean.value + pull / 4))
            ends = mean.value**2 / high, high
        if mean.se <= 1e-12 or np.count_nonzero(self.values) < THIN:
            return with_unseen(ends, mean.value, support.n_trials, inference, limits)
        return ends

    def _supports(self, other: Self) -> tuple[Support, Support]:
        shared = Support.of("case", self.has_value & other.has_value, self.design)
        return shared, shared


class SquaredError(Mean[forms.SquaredError]):
    """Its large errors are rare, so every interval allows for some that were not seen."""

    @cached_property
    def values(self) -> Floats:
        entries = self.answers.entries
        return np.bincount(entries.case, _squared_errors(entries), entries.n_cases).astype(float)

    @property
    def _rarer_class(self) -> Support:
        return Support.of_rarer_class(self.answers.calls.truth, self.design)

    @cached_property
    def support(self) -> Support:
        n_trials = effective_units(self.design.weights[self.has_value])
        return replace(self._rarer_class, n_trials=n_trials)

    def classical_interval(self, inference: Inference) -> Interval:
        mean = self.estimate(inference)
        n = int(self.has_value.sum())
        return _error_interval(mean.value, mean.se, n, min(mean.df, n - 1), inference)


def squared_error_intervals(entries: Entries, inference: Inference) -> list[Interval]:
    """Return every diagnosis's interval in one pass, for independent cases."""
    n = entries.n_cases
    errors = _squared_errors(entries)
    means, squares = (
        np.bincount(entries.diagnosis, errors**power, entries.n_diagnoses) / n for power in (1, 2)
    )
    ses = np.sqrt(ratio(np.maximum(squares - means**2, 0), n - 1))
    return [_error_interval(*each, n, n - 1, inference) for each in zip(means, ses, strict=True)]


def _squared_errors(entries: Entries) -> Floats:
    errors: Floats = (np.fmax(entries.level, 0) - entries.is_reference) ** 2  # unlisted is 0
    return errors


def _error_interval(mean: float, se: float, n: int, df: float, inference: Inference) -> Interval:
    return with_unseen(korn_graubard(mean, se, df + 1, df, inference), mean, n, inference)
