"""Rates over all diagnoses, which the jackknife serves in closed form."""

from abc import abstractmethod
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats import jackknife
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, ratio
from dxduck.stats.estimators.base import Estimator, F
from dxduck.stats.jackknife import Jackknife
from dxduck.stats.proportions import around, ratio_interval
from dxduck.stats.results import Inference, Result
from dxduck.stats.support import THIN, Support, with_unseen
from dxduck.stats.two_by_two import evaluate, total


class _BiasCorrected(Estimator[F]):
    @property
    @abstractmethod
    def jackknife(self) -> Jackknife: ...

    def left_out(self) -> Floats:
        return self.jackknife.left_out

    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result:
        first, second = self.jackknife, other.jackknife
        difference = first - second
        result = Result(method, first.estimate, second.estimate, self.n_cases)
        result = result.wald(difference.se, inference, difference.df, difference.bias)
        if abs(difference.bias) > difference.se / 10:
            return result.noting(f"corrected for a bias of {difference.bias:+.2g}")
        return result


class PooledRate(_BiasCorrected[forms.PooledRate]):
    @cached_property
    def _counts(self) -> tuple[Floats, Floats]:
        """Each case's matches, and its entries in the denominator."""
        entries = self.answers.entries
        among = entries.is_reference if self.form.among == "reference" else entries.is_usual
        if self.form.only_cannot_miss:
            among = among & self.answers.cannot_miss()[entries.diagnosis]
        is_match = among & entries.is_usual & entries.is_reference
        return entries.per_case(is_match), entries.per_case(among)

    def at(self, weights: Floats) -> Floats:
        rate: Floats = ratio(*(counts @ weights for counts in self._counts))
        return rate

    @property
    def jackknife(self) -> Jackknife:
        return jackknife.of_ratio(*self._counts, self.units)

    @property
    def support(self) -> Support:
        noun = "positive case" if self.form.among == "reference" else "answered case"
        return Support.of(noun, self._counts[1] > 0, self.units)

    def interval(self, inference: Inference) -> Interval:
        return ratio_interval(*self._counts, self.units, inference)


class WeightedSpecificity(_BiasCorrected[forms.WeightedSpecificity]):
    def at(self, weights: Floats) -> Floats:
        return self.answers.usual.rates(weights)["specificity"]

    @cached_property
    def jackknife(self) -> Jackknife:
        return jackknife.of_specificity(self.answers.leave_out)

    @property
    def support(self) -> Support:
        everyone = np.ones(self.n_cases, bool)
        return Support.of("case", everyone, self.units, self.answers.entries.n_diagnoses)

    def interval(self, inference: Inference) -> Interval:
        rate = self.jackknife
        if not rate.df >= 1:
            return NO_INTERVAL
        return around(rate.estimate - rate.bias, rate.se, rate.df + 1, rate.df, inference)


class MacroRate(Estimator[forms.MacroMean]):
    """Which diagnoses it averages depends on the size of the study, so no bias is corrected."""

    @property
    def _rate(self) -> forms.Rate:
        assert isinstance(self.form.of, forms.Rate)
        return self.form.of

    def _terms(self, table: Floats, n_entries: Floats) -> list[Floats]:
        """Each diagnosis's rate and whether it counts: it must have one, and occur in the study."""
        rates = evaluate(self._rate, table)
        counts = ~np.isnan(rates) & (n_entries > 0)
        return [np.where(counts, rates, 0), counts * 1.0]

    def at(self, weights: Floats) -> Floats:
        usual = self.answers.usual
        terms = self._terms(usual.tables(weights), usual.n_entries(weights))
        mean: Floats = ratio(*(term.sum(axis=0) for term in terms))
        return mean

    @cached_property
    def jackknife(self) -> Jackknife:
        return self.answers.leave_out.jackknife(self._terms, ratio)

    @cached_property
    def _unseen_variance(self) -> float:
        """What the jackknife misses of the binomial variance of diagnoses with few cases.

        Their own rates are often 0 or 1, so each is drawn towards the mean by two cases.
        """
        counts = self.answers.leave_out
        rates, is_counted = self._terms(counts.tables, counts.n_entries)
        n = total(counts.tables, self._rate.right + self._rate.wrong)
        is_thin = (is_counted > 0) & (n < THIN)
        mean = (rates.sum() + 1) / (is_counted.sum() + 2)
        drawn = ((rates * n + 2 * mean) / (n + 2))[is_thin]
        variance = ratio(np.sum(drawn * (1 - drawn) / n[is_thin]), is_counted.sum() ** 2)
        return float(np.maximum(variance - self.jackknife.se**2, 0))

    @property
    def support(self) -> Support:
        entries, cells = self.answers.entries, self._rate.right + self._rate.wrong
        if "tn" in cells:
            return Support.of("case", np.ones(self.n_cases, bool), self.units, entries.n_diagnoses)
        is_counted = total(entries.cells(), cells) > 0
        return Support.of("case", entries.per_case(is_counted) > 0, self.units)

    def interval(self, inference: Inference) -> Interval:
        mean, support = self.jackknife, self.support
        se = sqrt(mean.se**2 + self._unseen_variance)
        df = min(mean.df, support.n_trials - 1)
        ends = around(mean.estimate, se, df + 1, df, inference)
        if support.is_thin:
            return with_unseen(ends, mean.estimate, support.n_trials, inference)
        return ends

    def left_out(self) -> Floats:
        return self.jackknife.left_out

    def _unguarded_test(self, other: Self, method: str, inference: Inference) -> Result:
        first, second = self.jackknife, other.jackknife
        difference = first - second
        unseen = self._unseen_variance + other._unseen_variance if difference.se else 0
        result = Result(method, first.estimate, second.estimate, self.n_cases)
        return result.wald(sqrt(difference.se**2 + unseen), inference, difference.df)
