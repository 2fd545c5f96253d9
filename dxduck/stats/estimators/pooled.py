"""Rates over all diagnoses, which the jackknife serves in closed form."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, ratio
from dxduck.stats.classical.proportions import korn_graubard, ratio_interval
from dxduck.stats.classical.two_by_two import evaluate, total
from dxduck.stats.estimators.base import F, OfSums, OfWeights
from dxduck.stats.measures.curves import specificity_terms, weighted_specificity
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import THIN, Support, with_unseen


class _BiasCorrected(OfWeights[F]):
    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        assert self.closed_jackknife and other.closed_jackknife
        lead = self.closed_jackknife - other.closed_jackknife
        result = Result(method, self.value, other.value, self.n_cases)
        result = result.wald(lead.se, inference, lead.df, lead.bias)
        if abs(lead.bias) > lead.se / 10:
            return result.noting(f"corrected for a bias of {lead.bias:+.2g}")
        return result


class PooledRate(_BiasCorrected[forms.PooledRate], OfSums[forms.PooledRate]):
    @cached_property
    def terms(self) -> Floats:
        """Each case's matches, and its entries in the denominator."""
        entries = self.answers.entries
        among = entries.is_reference if self.form.among == "reference" else entries.is_usual
        if self.form.only_cannot_miss:
            among = among & self.answers.cannot_miss()[entries.diagnosis]
        is_match = among & entries.is_usual & entries.is_reference
        return np.array([entries.per_case(is_match), entries.per_case(among)])

    @cached_property
    def support(self) -> Support:
        noun = "positive case" if self.form.among == "reference" else "answered case"
        return Support.of(noun, self.terms[1] > 0, self.design)

    def classical_interval(self, inference: Inference) -> Interval:
        return ratio_interval(self.terms[0], self.terms[1], self.units, inference)


class WeightedSpecificity(_BiasCorrected[forms.WeightedSpecificity]):
    def at(self, weights: Floats) -> Floats:
        return self.answers.usual.rates(weights)["specificity"]

    @property
    def size(self) -> int:
        return self.answers.usual.size

    def left_out(self) -> Floats:
        counts = self.answers.leave_out
        return counts.left_out(lambda tables, _: specificity_terms(tables), weighted_specificity)

    @cached_property
    def support(self) -> Support:
        everyone = np.ones(self.n_cases, bool)
        return Support.of("case", everyone, self.design, self.answers.entries.n_diagnoses)

    def classical_interval(self, inference: Inference) -> Interval:
        rate = self.estimate(inference)
        if not rate.df >= 1:
            return NO_INTERVAL
        return korn_graubard(rate.centre, rate.se, rate.df + 1, rate.df, inference)


class MacroRate(OfWeights[forms.MacroMean]):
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

    @property
    def size(self) -> int:
        return self.answers.usual.size

    def left_out(self) -> Floats:
        return self.answers.leave_out.left_out(self._terms, ratio)

    def estimate(self, inference: Inference) -> Estimate:
        """Add what the jackknife misses of the binomial variance of diagnoses with few cases.

        Their own rates are often 0 or 1, so each is drawn towards the mean by two cases.
        """
        seen = super().estimate(inference)
        counts = self.answers.leave_out
        rates, is_counted = self._terms(counts.tables, counts.n_entries)
        n = total(counts.tables, self._rate.right + self._rate.wrong)
        is_thin = (is_counted > 0) & (n < THIN)
        mean = (rates.sum() + 1) / (is_counted.sum() + 2)
        drawn = ((rates * n + 2 * mean) / (n + 2))[is_thin]
        variance = ratio(np.sum(drawn * (1 - drawn) / n[is_thin]), is_counted.sum() ** 2)
        return replace(seen, unseen_variance=float(np.maximum(variance - seen.variance, 0)))

    @cached_property
    def support(self) -> Support:
        entries = self.answers.entries
        cells = self._rate.right + self._rate.wrong
        if "tn" in cells:
            return Support.of("case", np.ones(self.n_cases, bool), self.design, entries.n_diagnoses)
        is_counted = total(entries.cells(), cells) > 0
        return Support.of("case", entries.per_case(is_counted) > 0, self.design)

    def classical_interval(self, inference: Inference) -> Interval:
        mean = self.estimate(inference)
        support = self.support
        df = min(mean.df, support.n_trials - 1)
        ends = korn_graubard(mean.value, mean.se, df + 1, df, inference)
        if support.is_thin:
            return with_unseen(ends, mean.value, support.n_trials, inference)
        return ends

    def classical_test(self, other: Self, method: str, inference: Inference) -> Result:
        lead = self.estimate(inference) - other.estimate(inference)
        result = Result(method, self.value, other.value, self.n_cases)
        return result.wald(lead.se if lead.influence.any() else 0, inference, lead.df)
