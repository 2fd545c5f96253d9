"""Any metric, corrected by an audit."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import isfinite, isnan, nan, sqrt
from typing import Any, Self

import numpy as np

from dxduck.metrics import forms
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import NO_INTERVAL, Flags, Floats, Interval, ratio
from dxduck.stats.classical.methods import choose_method
from dxduck.stats.classical.proportions import wilson_at
from dxduck.stats.estimators.base import Estimator, OfWeights
from dxduck.stats.estimators.means import Mean
from dxduck.stats.measures.answers import Answers
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance import audit
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import FEW, SHARE, THIN, Support

# The weight of a metric that is bootstrapped must not depend on a command's seed or resamples.
_FOR_THE_WEIGHT = Inference(resamples=500)
_UNLIKELY = 5  # standard errors


class Corrected(Estimator):
    """With every case audited, the interval and the test are the ordinary ones of the truth."""

    def __init__(
        self, metric: Metric, answers: Answers, kind: Callable[[Metric, Answers], OfWeights[Any]]
    ) -> None:
        assert answers.audit
        judged, true = kind(metric, answers), kind(metric, answers.audit.true)
        if judged.has_value is not None and true.has_value is not None:
            answers = _with_values(answers, judged.has_value, true.has_value)
        assert answers.audit
        super().__init__(metric, answers)
        self._kind = kind
        self.judged = kind(metric, answers)
        self._sampled = kind(metric, answers.audit.judged)
        self._true = kind(metric, answers.audit.true)
        self.n_audited = self._true.n_cases
        self._is_complete = self.n_audited == self.judged.n_cases > 0

    @cached_property
    def value(self) -> float:
        is_served = self.n_audited and (self.metric.is_auditable or self._is_complete)
        if not is_served or isnan(self._true.value + self.judged.value):
            return nan
        return float(np.clip(self._corrected(self._estimates, 0).value, *self.metric.range))

    @property
    def support(self) -> Support:
        return self._true.support

    @property
    def shortage(self) -> str:
        """Say why there is no interval or test, if there is none."""
        if self._is_complete:
            return ""
        if self.n_audited < THIN:
            return audit.too_few(self.n_audited)
        support = self.support
        return audit.too_few(support.n_cases, support.noun) if support.is_thin else ""

    @property
    def is_unlikely(self) -> bool:
        """Whether the judges' mean on the audited cases is beyond chance for a random sample."""
        if not isinstance(self._true, Mean) or self.support.n_cases < FEW:
            return False
        everyone, sampled = self._estimates.judged, self._estimates.sampled
        se = max(everyone.se * sqrt(self.judged.n_cases / self.n_audited), sampled.se)
        return abs(everyone.value - sampled.value) > _UNLIKELY * se + 1e-9

    @property
    def unaudited(self) -> float:
        return self.judged.value

    def estimate(self, inference: Inference) -> Estimate:
        # Wilson's form allows for unseen cases, but not for unseen errors of a judge leant on.
        n_unseen = self._estimates.weight if self.metric.range == SHARE else 1
        return self._corrected(self._estimates, n_unseen * self._step(self) ** 2)

    def interval(self, inference: Inference) -> Interval:
        if self._is_complete:
            return self._true.interval(inference)
        if self.shortage or isnan(self.value):
            return NO_INTERVAL
        if isinstance(self._true, Mean) and self._true.design.is_plain:
            return self._classical_interval(self._true.values, inference)
        return super().interval(inference)

    def _classical_interval(self, true: Floats, inference: Inference) -> Interval:
        """A share of independent cases varies no more than the audited ones alone would."""
        mean = self.estimate(inference)
        share = self.value
        quantile = inference.quantile(mean.df)
        if self.metric.range != SHARE:
            ends = mean.value + quantile * mean.se * np.array([-1, 1])
        else:
            n = np.fmax(ratio(share * (1 - share), mean.variance - 1e-12), self.n_audited)
            ends = np.array(wilson_at(share, n, quantile))
            if min(np.sum(true != end) for end in SHARE) < THIN:
                ends = np.sort([*ends, *self.reach(inference.quantile())])[[0, -1]]
        low, high = ends.clip(*self.metric.range)
        return float(low), float(high)

    def reach(self, quantile: Any) -> Floats:
        """Unseen cases move what the sample alone decides, and at an end of the range all."""
        share = 1 if self.value in self.metric.range else 1 - self._estimates.weight
        if isinstance(self._true, Mean):
            moves = super().reach(quantile) - self.value
        else:
            moves = self._true.reach(quantile) - self._true.value
        return np.asarray(self.value + share * moves)

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        a, b = self, other
        if self.judged.has_value is not None:
            a, b = self._beside(other), other._beside(self)
        unaudited = a.judged.value, b.judged.value
        if a._is_complete:
            plain = choose_method(self.metric, None, self.design)
            ordinary = a._true.test(b._true, plain, inference)
            return audit.AuditedResult.of(ordinary, ordinary.difference, a.n_audited, unaudited)
        result = Result(audit.METHOD, a.value, b.value, a.judged.n_cases, n_trials=a.n_audited)
        if isnan(result.difference):
            result = audit.AuditedResult.of(result, nan, a.n_audited, unaudited)
            return result.noting(a.shortage or b.shortage)
        lead = a._corrected(a._estimates - b._estimates, a._step(a, b) ** 2)
        span = self.metric.span
        difference = min(max(lead.value, -span), span)
        result = audit.AuditedResult.of(result, difference, a.n_audited, unaudited)
        if shortage := a.shortage or b.shortage:
            return result.noting(shortage)
        result = result.wald(lead.se, inference, lead.df, lead.bias)
        return result.leaving_out(max(self.judged.n_cases, other.judged.n_cases) - a.judged.n_cases)

    def gap(self, other: Self, inference: Inference) -> Result:
        if shortage := self.shortage or other.shortage:
            return Result(audit.METHOD, self.value, other.value, 0).noting(shortage)
        return super().gap(other, inference)

    @cached_property
    def _estimates(self) -> audit.ThreeEstimates:
        """Where the size of a study moves a metric, only the audit's own two values compare."""
        form = self.metric.form
        sides = (self.judged, self._sampled, self._true)
        is_sized = self.metric.is_weighted or isinstance(form, forms.MacroMean | forms.OfCauses)
        judged, sampled, true = (each.estimate(_FOR_THE_WEIGHT) for each in sides)
        if not self._is_complete:  # the bias of so small a sample is no part of the correction
            sampled, true = (replace(each, value=each.centre, bias=0) for each in (sampled, true))
        return audit.ThreeEstimates(judged, sampled, true, is_tuned=not is_sized)

    def _corrected(self, estimates: audit.ThreeEstimates, unseen_squares: float) -> Estimate:
        share = self.n_audited / self.judged.n_cases
        # The audit draws single cases, so it is they that show how often the judges err.
        n_trials = self.support.n_trials * self._true.design.cases_per_unit
        size = audit.Size(self.support.n_cases, n_trials, share)
        return estimates.corrected(size, unseen_squares)

    def _step(self, *sides: Self) -> float:
        """The size of a disagreement: the scale, or less if no two values are so far apart."""
        scale = self.metric.range[1] if isfinite(self.metric.span) else 1
        means = [each for side in sides for each in (side.judged, side._true)]
        values = [each.values for each in means if isinstance(each, Mean)]
        if not values:
            return scale
        first, *second = (np.concatenate(values[at : at + 2]) for at in range(0, len(values), 2))
        spread = float(np.ptp(first - sum(second)))
        return min(spread, scale) if spread > 1e-6 else scale

    def _beside(self, other: Self) -> Self:
        """Keep the cases on which the other source has a value too."""
        assert self.answers.audit and other.answers.audit
        counts = np.isin(_places(self.answers), _places(other.answers))
        is_true = np.isin(_places(self.answers.audit.true), _places(other.answers.audit.true))
        return type(self)(self.metric, _with_values(self.answers, counts, is_true), self._kind)

    def _df(self, estimate: Estimate) -> float:
        return estimate.df


def _places(answers: Answers) -> "np.ndarray":
    places = answers.design.places
    return np.arange(answers.design.n_cases) if places is None else places


def _with_values(answers: Answers, is_judged: Flags, is_true: Flags) -> Answers:
    """Keep the cases that a mean counts, and in the audit those that the auditor's mean counts."""
    assert answers.audit
    if is_judged.all() and is_true.all():
        return answers
    is_audited = answers.audit.is_audited.copy()
    is_audited[is_audited] = is_true
    narrowed = replace(answers).audited(is_audited, answers.audit.true.among(is_true))
    return narrowed.among(is_judged)
