"""Measures of one diagnosis's two-by-two table."""

from dataclasses import replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from dxduck.metrics import forms
from dxduck.stats import roc, two_by_two
from dxduck.stats.arrays import Floats, Interval, unit_sums
from dxduck.stats.columns import on_columns
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.proportions import mean_interval
from dxduck.stats.resampling import Plan, paired_bootstrap
from dxduck.stats.results import Inference, Result
from dxduck.stats.support import Support

F = TypeVar("F", bound=forms.Rate | forms.OfTable)


class _OfCells(Estimator[F]):
    def at(self, weights: Floats) -> Floats:
        values: Floats = two_by_two.evaluate(self.form, self.answers.usual.tables(weights)[:, 0])
        return values

    @cached_property
    def estimate(self) -> float:
        return float(two_by_two.evaluate(self.form, self.answers.calls.table))

    def left_out(self) -> Floats:
        cell = self.answers.calls.cell
        own = np.array([unit_sums(cell == each, self.units) for each in range(len(forms.CELLS))])
        values: Floats = two_by_two.evaluate(self.form, own.sum(axis=1, keepdims=True) - own)
        return values


class Rate(_OfCells[forms.Rate]):
    @property
    def values(self) -> Floats:
        """Whether each case is right; NaN outside the denominator."""
        calls = self.answers.calls
        is_counted = calls.among(self.form.right + self.form.wrong)
        return np.where(is_counted, calls.among(self.form.right), np.nan)

    @property
    def support(self) -> Support:
        calls = self.answers.calls
        if self.form.weight == 1:
            return Support.of(two_by_two.noun_of(self.form), ~np.isnan(self.values), self.units)
        # F1 is held down by the smaller of its two denominators.
        supports = (
            Support.of("positive case", calls.truth, self.units),
            Support.of("positive call", calls.among(("tp", "fp")), self.units),
        )
        return min(supports, key=lambda support: support.n_cases)

    def interval(self, inference: Inference) -> Interval:
        low, high = mean_interval(self.values, self.units, inference)
        return two_by_two.weighed(self.form, low), two_by_two.weighed(self.form, high)

    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result:
        if method == "score":
            return two_by_two.score_test(
                self.form, self.answers.calls, other.answers.calls, inference
            )
        if method == "bootstrap":
            plan = Plan(self.n_cases, self.units, self.answers.usual.size)
            result = paired_bootstrap(self.at, other.at, plan, inference)
            return result.noting(roc.few_of_a_class(self.answers.calls.truth))
        cases = ~np.isnan(self.values)
        units = None if self.units is None else self.units[cases]
        result = on_columns(method, [self.values[cases], other.values[cases]], inference, units)
        return replace(result, n_cases=int(cases.sum()))


class OfTable(_OfCells[forms.OfTable]):
    @property
    def support(self) -> Support:
        return Support.of_rarer_class(self.answers.calls.truth, self.units)

    def interval(self, inference: Inference) -> Interval:
        calls = self.answers.calls
        table = calls.table / two_by_two.design_effect(calls.influence(self.form), self.units)
        ends = two_by_two.bounds(self.form, table[:, None], inference, calls.df(self.units))
        low, high = ends.clip(*self.metric.range)
        return low.item(), high.item()

    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result:
        calls = self.answers.calls, other.answers.calls
        return two_by_two.mover(self.form, *calls, self.units, inference)
