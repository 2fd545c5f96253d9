"""Areas under curves. All but one diagnosis's AUC need resampling or, if large, a gradient."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from math import isnan
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, mean_of_defined, ratio
from dxduck.stats.classical import roc
from dxduck.stats.classical.columns import on_columns
from dxduck.stats.classical.proportions import korn_graubard
from dxduck.stats.estimators.base import F, OfWeights
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.measures.gradients import Gradient
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance import infinitesimal
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.resampling import Plan, paired_bootstrap, resample
from dxduck.stats.variance.support import FEWEST, THIN, Support, with_unseen

# A mean AUC misses the diagnoses too rare to occur, which no resample shows. Widening its standard
# error by this much is enough for the simulation to hold its level.
_FOR_RARE_DIAGNOSES = 1.1


def positives(answers: Answers) -> Support:
    """The cases that a curve rests on."""
    has_reference = answers.entries.per_case(answers.entries.is_reference) > 0
    if answers.entries.n_diagnoses == 1:
        return Support.of_rarer_class(has_reference, answers.design)
    return Support.of("positive case", has_reference, answers.design)


def rare_diagnoses_note(entries: Entries, name: str) -> str:
    counts = entries.per_diagnosis(entries.is_reference)
    if 2 * np.sum(counts >= 5) < np.count_nonzero(counts):
        return f"most diagnoses have under 5 cases, so {name} is approximate"
    return ""


class _Area(OfWeights[F]):
    @cached_property
    def support(self) -> Support:
        return positives(self.answers)


class RocArea(_Area[forms.RocArea]):
    def at(self, weights: Floats) -> Floats:
        area: Floats = self.answers.areas.auc(weights)[0]
        return area

    @cached_property
    def value(self) -> float:
        weights = None if self.design.is_simple else self.design.weights
        return roc.area(self.answers.calls.truth, self.answers.entries.scores(), weights)

    def slopes(self) -> Floats | None:
        if self.design.is_simple:  # a panel's covariances are the jackknife's, with clusters too
            return None
        truth = self.answers.calls.truth
        scores = self.answers.entries.scores()
        return roc.slopes(truth, scores, self.design.weights)

    def by_delong(self) -> Estimate:
        influence = roc.influence(
            self.answers.calls.truth, self.answers.entries.scores(), self.units
        )
        return Estimate(self.value, self.design.placed(influence), self.design.df)

    def left_out(self) -> Floats | None:
        if self.units is not None:
            return None
        return roc.left_out(self.answers.calls.truth, self.answers.entries.scores())

    def classical_interval(self, inference: Inference) -> Interval:
        truth = self.answers.calls.truth
        scores = self.answers.entries.scores()
        return roc.delong_interval(truth, scores, self.units, inference)

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        scores = [side.answers.entries.scores() for side in (self, other)]
        return on_columns(method, [self.answers.calls.truth, *scores], inference, self.units)


class _Resampled(_Area[F]):
    """Areas that come from one walk down the entries share their resamples."""

    by_halves = False

    @abstractmethod
    def _together(self, weights: Floats) -> Floats:
        """Return a row for each area of the walk."""

    @property
    @abstractmethod
    def _place(self) -> tuple[str, int]:
        """The walk's name, and this area's row."""

    @property
    @abstractmethod
    def _gradient(self) -> Gradient: ...

    @property
    def size(self) -> int:
        entries = self.answers.entries
        return max(len(entries.case), entries.n_cases, entries.n_diagnoses)

    @cached_property
    def _has_many(self) -> bool:
        """Whether each class that the area divides by has so many units that a gradient serves."""
        entries = self.answers.entries
        everyone = np.ones(self.n_cases, bool)
        share_negative = 1 - entries.sweep.positives.max(initial=0) / self.n_cases
        n_negative = share_negative * Support.of("case", everyone, self.design).n_trials
        return min(self._n_positive, n_negative, len(entries.sweep.positions)) >= infinitesimal.MANY

    @property
    def _n_positive(self) -> float:
        """The effective units in the rarest positive class."""
        return float(
            min(infinitesimal.effective_positives(self.answers.entries, self.units), default=0)
        )

    def _linearised(self, inference: Inference) -> Estimate:
        def make() -> Estimate:
            design = self.design.alone
            if self.metric.is_weighted:
                return infinitesimal.with_bias(self._gradient, self.at, design, inference.seed)
            return design.linearised(*self._gradient)

        return self.answers.once((self._place, inference.seed), make)

    def _resampled(self, inference: Inference) -> Estimate:
        walk, row = self._place
        plan = self._plan(self.size)
        if plan.is_large and self._has_many:
            area = self._linearised(inference)
            return replace(area, df=area.satterthwaite_df)
        key = walk, inference.draws
        return self.answers.once(key, lambda: resample(self._together, plan, inference))[row]

    def classical_interval(self, inference: Inference) -> Interval:
        area = self._resampled(inference)
        support = self.support
        if isnan(area.se):
            return NO_INTERVAL
        centre = area.centre if self.metric.is_weighted else area.value
        n_units = min(self.design.df + 1, self.answers.entries.is_reference.sum())
        ends = korn_graubard(centre, area.se, n_units, min(area.df, n_units - 1), inference)
        if support.is_thin or self._is_one_sided:
            return with_unseen(ends, min(max(area.value, 0), 1), support.n_cases, inference)
        return ends

    @property
    def _is_one_sided(self) -> bool:
        """Whether few cases have a reference diagnosis listed, or few have any error."""
        entries = self.answers.entries
        is_found = entries.is_reference & ~np.isnan(entries.level)
        is_wrong = entries.is_reference != entries.is_usual
        return any(np.sum(entries.per_case(flags) > 0) < THIN for flags in (is_found, is_wrong))

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        plan = self._plan(max(self.size, other.size))
        if plan.is_large and self._has_many and other._has_many:
            first, second = self._linearised(inference), other._linearised(inference)
            result = Result(infinitesimal.METHOD, first.value, second.value, self.n_cases)
            result = result.noting("large study: no resampling")
            lead = first - second
            return result.wald(lead.se, inference, lead.satterthwaite_df, lead.bias)
        result = paired_bootstrap(self.at, other.at, plan, inference, self.metric.is_weighted)
        return result.noting(self._caveat())

    def _caveat(self) -> str:
        return ""

    def _plan(self, size: int) -> Plan:
        return Plan(self.design.alone, size, self.by_halves)


class AveragePrecision(_Resampled[forms.AveragePrecision]):
    by_halves = True
    _place = "precision", 0

    def at(self, weights: Floats) -> Floats:
        area: Floats = self._together(weights)[0]
        return area

    def _together(self, weights: Floats) -> Floats:
        return self.answers.areas.average_precision(weights)

    @property
    def _gradient(self) -> Gradient:
        return self.answers.macro_gradients[1]

    def _caveat(self) -> str:
        return roc.few_of_a_class(self.answers.calls.truth)


class MacroArea(_Resampled[forms.MacroMean]):
    by_halves = True

    @property
    def _place(self) -> tuple[str, int]:
        return "macro", int(isinstance(self.form.of, forms.AveragePrecision))

    def at(self, weights: Floats) -> Floats:
        areas = self.answers.areas
        return mean_of_defined((areas.auc, areas.average_precision)[self._place[1]](weights))

    def _together(self, weights: Floats) -> Floats:
        return np.array([mean_of_defined(each) for each in self.answers.areas.both(weights)])

    @property
    def _gradient(self) -> Gradient:
        return self.answers.macro_gradients[self._place[1]]

    def _caveat(self) -> str:
        return rare_diagnoses_note(self.answers.entries, self.metric.name)

    @property
    def _stretch(self) -> float:
        is_auc = isinstance(self.form.of, forms.RocArea)
        return _FOR_RARE_DIAGNOSES if is_auc and self._caveat() else 1

    def _resampled(self, inference: Inference) -> Estimate:
        area = super()._resampled(inference)
        return replace(area, influence=self._stretch * area.influence)

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        result = super().classical_test(other, method, inference)
        if self._stretch == 1 or result.spread is None or isnan(result.ci_low):
            return result
        return result.wald(self._stretch * result.spread.se, inference, result.spread.df)


class _OfPooledCurve(_Resampled[F]):
    @property
    def size(self) -> int:
        entries = self.answers.entries
        return max(entries.sweep.n_steps, entries.n_cases, entries.n_diagnoses)

    @property
    def _gradient(self) -> Gradient:
        return self.answers.pooled_gradients[self._place[1]]

    @property
    def _n_positive(self) -> float:
        return self.support.n_trials

    def _together(self, weights: Floats) -> Floats:
        points = self.answers.outline(weights)
        return np.array([points.area(), points.average_precision()])


class WeightedArea(_OfPooledCurve[forms.WeightedArea]):
    _place = "pooled", 0

    def at(self, weights: Floats) -> Floats:
        return self.answers.outline(weights).area()

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        if method == "bootstrap":
            return super().classical_test(other, method, inference)
        result = Result(method, self.value, other.value, self.n_cases)
        return roc.hanley_mcneil_weighted(
            result, self.answers.entries, other.answers.entries, inference
        )


class PooledPrecision(_OfPooledCurve[forms.PooledPrecision]):
    _place = "pooled", 1

    def classical_interval(self, inference: Inference) -> Interval:
        """Each of a few positives lifts its own precision, by more than resampling shows.

        So the lower limit is that of the precision without it.
        """
        if self.support.n_cases < FEWEST:
            return NO_INTERVAL
        low, high = super().classical_interval(inference)
        if self.support.n_cases >= 2 * THIN or isnan(low):
            return low, high
        points = self.answers.outline(self.design.weights[:, None])
        area = self._resampled(inference)
        others = ratio(points.tp - 1, points.tp + points.fp - 1)
        found = np.nansum(np.diff(points.tp, axis=0, prepend=0) * others) / points.n_positive.item()
        least, _ = korn_graubard(found, area.se, self.support.n_trials, area.df, inference)
        return min(low, least), high

    def at(self, weights: Floats) -> Floats:
        return self.answers.outline(weights).average_precision()
