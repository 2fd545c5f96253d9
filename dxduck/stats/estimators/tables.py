"""Measures of one diagnosis's two-by-two table."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import Floats, Interval, ratio
from dxduck.stats.classical import roc, two_by_two
from dxduck.stats.classical.columns import on_columns
from dxduck.stats.classical.proportions import mean_interval
from dxduck.stats.estimators.base import OfSums
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.resampling import Plan, paired_bootstrap
from dxduck.stats.variance.support import Support

F = TypeVar("F", bound=forms.Rate | forms.OfTable)


class _OfCells(OfSums[F]):
    @cached_property
    def terms(self) -> Floats:
        return np.equal.outer(range(len(forms.CELLS)), self.answers.calls.cell) * 1.0

    def of_sums(self, sums: Floats) -> Floats:
        values: Floats = two_by_two.evaluate(self.form, sums)
        return values

    def at(self, weights: Floats) -> Floats:
        return self.of_sums(self.answers.usual.tables(weights)[:, 0])

    @cached_property
    def value(self) -> float:
        return float(self.of_sums(self._by_cell(self.design.weights)))

    def reach(self, quantile: Any) -> Floats:
        """Add z² unseen cases to each cell in turn. With no weights that is Wilson's allowance."""
        added = np.multiply.outer(np.diag(self._unseen_weights), np.square(quantile))
        values = self.of_sums((self._by_cell(self.design.weights) + added.T).T)
        return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])

    @cached_property
    def _unseen_weights(self) -> Floats:
        """What one more unit would weigh in each cell.

        Weights may follow the truth, as in an enriched sample, or the call, as in verification.
        Either way, three cells tell the fourth's, which matters most when it is empty.
        """
        weights = self.design.weights
        typical = ratio(self._by_cell(weights**2), self._by_cell(weights))
        tp, fp, fn, tn = typical
        implied = np.array([fp * fn / tn, tp * tn / fn, tp * tn / fp, fp * fn / tp])
        known = np.fmax(typical, implied.clip(max=weights.max()))
        is_verified = all(each.is_kept.all() for each in self.design.frame.adjustments)
        same_truth = np.array([fn, tn, tp, fp]) if is_verified else np.full(4, np.nan)
        known = np.nan_to_num(np.where(np.isnan(known), same_truth, known), nan=weights.max())
        return np.asarray(known * self.design.cases_per_unit)

    def _by_cell(self, values: Floats) -> Floats:
        return np.bincount(self.answers.calls.cell, values, len(forms.CELLS)).astype(float)


class Rate(_OfCells[forms.Rate]):
    @property
    def values(self) -> Floats:
        """Whether each case is right; NaN outside the denominator."""
        calls = self.answers.calls
        is_counted = calls.among(self.form.right + self.form.wrong)
        return np.where(is_counted, calls.among(self.form.right), np.nan)

    @cached_property
    def support(self) -> Support:
        calls = self.answers.calls
        if self.form.weight == 1:
            return Support.of(two_by_two.noun_of(self.form), ~np.isnan(self.values), self.design)
        # F1 is held down by the smaller of its two denominators.
        supports = (
            Support.of("positive case", calls.truth, self.design),
            Support.of("positive call", calls.among(("tp", "fp")), self.design),
        )
        return min(supports, key=lambda support: support.n_cases)

    def classical_interval(self, inference: Inference) -> Interval:
        low, high = mean_interval(self.values, self.units, inference)
        return two_by_two.weighed(self.form, low), two_by_two.weighed(self.form, high)

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        if method == "score":
            return two_by_two.score_test(
                self.form, self.answers.calls, other.answers.calls, inference
            )
        if method == "bootstrap":
            plan = Plan(self.design.alone, self.answers.usual.size)
            result = paired_bootstrap(self.at, other.at, plan, inference)
            return result.noting(roc.few_of_a_class(self.answers.calls.truth))
        cases = ~np.isnan(self.values)
        units = None if self.units is None else self.units[cases]
        result = on_columns(method, [self.values[cases], other.values[cases]], inference, units)
        return replace(result, n_cases=int(cases.sum()))


class OfTable(_OfCells[forms.OfTable]):
    @cached_property
    def support(self) -> Support:
        return Support.of_rarer_class(self.answers.calls.truth, self.design)

    def classical_interval(self, inference: Inference) -> Interval:
        calls = self.answers.calls
        table = calls.table / two_by_two.design_effect(calls.influence(self.form), self.units)
        ends = two_by_two.bounds(self.form, table[:, None], inference, calls.df(self.units))
        low, high = ends.clip(*self.metric.range)
        return low.item(), high.item()

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        calls = self.answers.calls, other.answers.calls
        return two_by_two.mover(self.form, *calls, self.units, inference)
