"""Correct a mean over judged cases by the true values of a random sample of them.

This is prediction-powered inference (Angelopoulos et al., Science 382:669, 2023) with the weight
tuned as in PPI++. The audited cases are among the judged ones, so it is also the regression
estimator of two-phase sampling, and an audit of every case leaves the ordinary mean.
"""

from dataclasses import dataclass
from math import isfinite, nan
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from dxduck.common.messages import counted
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, ratio
from dxduck.stats.proportions import wilson_at
from dxduck.stats.results import Inference, Result
from dxduck.stats.support import SHARE, THIN, unseen_share

METHOD = "ppi"
_NO_VARIANCE = 1e-12


class Corrected(NamedTuple):
    """Each field has a value for each study."""

    estimate: Floats
    se: Floats
    df: Floats

    def quantile(self, inference: Inference) -> Floats:
        quantile: Floats = -special.stdtrit(self.df, inference.tail)
        return quantile

    def bounds(self, inference: Inference) -> tuple[Floats, Floats]:
        margin = self.quantile(inference) * self.se
        return self.estimate - margin, self.estimate + margin


@dataclass(frozen=True)
class Audited:
    """Cases run along the last axis, the audited ones first. Any other axis holds whole studies."""

    judged: Floats
    truth: Floats
    limits: Interval = SHARE

    @classmethod
    def of(cls, judged: Floats, truth: Floats, limits: Interval = SHARE) -> Self:
        """Take two values per case: `truth` is NaN if it is not audited, both if it has none."""
        counts, is_audited = ~np.isnan(judged), ~np.isnan(judged + truth)
        ordered = np.append(judged[is_audited], judged[counts & ~is_audited])
        return cls(ordered, truth[is_audited], limits)

    def __sub__(self, other: Self) -> Self:
        span = self.limits[1] - self.limits[0]
        return type(self)(self.judged - other.judged, self.truth - other.truth, (-span, span))

    @property
    def n_cases(self) -> int:
        return int(self.judged.shape[-1])

    @property
    def n_audited(self) -> int:
        return int(self.truth.shape[-1])

    @property
    def is_complete(self) -> bool:
        return self.n_audited == self.n_cases > 0

    @property
    def shortage(self) -> str:
        """Say why there is no interval or test, if there is none."""
        return "" if self.n_audited >= THIN or self.is_complete else too_few(self.n_audited)

    @property
    def weight(self) -> Floats:
        """How far to lean on the judges: the slope of the truth on their values, within 0 to 1."""
        sampled = self.judged[..., : self.n_audited]
        centred = sampled - sampled.mean(axis=-1, keepdims=True)
        squares = np.sum(centred**2, axis=-1)
        slope = np.sum(centred * self.truth, axis=-1) / np.maximum(squares, _NO_VARIANCE)
        weight: Floats = np.where(squares > _NO_VARIANCE, np.clip(slope, 0, 1), 0)
        return weight

    @property
    def estimate(self) -> Floats:
        shift = self.judged.mean(axis=-1) - self.judged[..., : self.n_audited].mean(axis=-1)
        estimate: Floats = self.truth.mean(axis=-1) + self.weight * shift
        return estimate

    def corrected(self, n_unseen: Floats | float = 1) -> Corrected:
        """Add the variance of a study with every case audited to that of auditing only some.

        An audit that finds no disagreement has not shown that there is none, so the second part
        counts `n_unseen` more than were found. The degrees of freedom are Satterthwaite's.
        """
        n, n_all = self.n_audited, self.n_cases
        predicted = self.weight[..., np.newaxis] * self.judged
        of_truth, of_all, of_sampled = (
            np.var(each, axis=-1, ddof=1) for each in (self.truth, predicted, predicted[..., :n])
        )
        of_study = np.maximum(of_truth + of_all - of_sampled, 0) / n_all
        squares = n * np.var(self.truth - predicted[..., :n], axis=-1)
        residual_df = n - 2  # a mean and a weight are fitted
        of_audit = (1 / n - 1 / n_all) * (squares + n_unseen * self._step**2) / residual_df
        variance = of_study + of_audit
        df = ratio(variance**2, of_study**2 / (n_all - 1) + of_audit**2 / residual_df)
        return Corrected(self.estimate, np.sqrt(variance), np.fmin(df, n_all - 1))

    def share_bounds(self, inference: Inference) -> tuple[Floats, Floats]:
        """Return Wilson's interval at the effective sample size, for values within 0 to 1."""
        # Wilson's form allows for unseen cases, but not for unseen errors of a judge leant on.
        found = self.corrected(n_unseen=self.weight)
        share = np.clip(found.estimate, *SHARE)
        n = np.fmax(ratio(share * (1 - share), found.se**2 - _NO_VARIANCE), self.n_audited)
        low, high = wilson_at(share, n, found.quantile(inference))
        # Where a few cases give all the variance, the audit's own part allows for unseen ones.
        is_thin = np.minimum(*(np.sum(self.truth != end, axis=-1) for end in SHARE)) < THIN
        unseen = unseen_share(self.n_audited, inference.quantile())
        reach = np.where(is_thin, unseen * (1 - self.weight), 0)
        return np.minimum(low, share * (1 - reach)), np.maximum(high, share + reach * (1 - share))

    @property
    def _step(self) -> Floats:
        """The size of a disagreement: the scale, or less if no two values are so far apart."""
        scale = self.limits[1] if isfinite(self.limits[1]) else 1
        spread = np.ptp(np.concatenate([self.judged, self.truth], axis=-1), axis=-1)
        step: Floats = np.where(spread**2 > _NO_VARIANCE, np.minimum(spread, scale), scale)
        return step


@dataclass(frozen=True)
class AuditedResult(Result):
    """The difference has a weight of its own, so it need not equal A less B."""

    corrected_difference: float = nan
    n_audited: int = 0
    unaudited: tuple[float, float] = (nan, nan)

    @classmethod
    def of(cls, result: Result, difference: float, a: Audited, b: Audited) -> Self:
        unaudited_a, unaudited_b = (float(ratio(side.judged.sum(), a.n_cases)) for side in (a, b))
        return cls(
            **vars(result),
            corrected_difference=difference,
            n_audited=a.n_audited,
            unaudited=(unaudited_a, unaudited_b),
        )

    @property
    def difference(self) -> float:
        return self.corrected_difference


def too_few(n_audited: int) -> str:
    return f"only {counted(n_audited, 'audited case')}, where intervals and tests need {THIN}"


def mean(values: Audited) -> float:
    return float(np.clip(values.estimate, *values.limits)) if values.n_audited else nan


def interval(values: Audited, inference: Inference) -> Interval:
    if values.n_audited < THIN:
        return NO_INTERVAL
    if values.limits == SHARE:
        ends = values.share_bounds(inference)
    else:
        ends = values.corrected().bounds(inference)
    low, high = np.clip(ends, *values.limits)
    return float(low), float(high)


def paired(a: Audited, b: Audited, inference: Inference) -> Result:
    """Test A less B. Both hold the same cases in the same order."""
    differences = a - b
    estimates = Result(METHOD, mean(a), mean(b), a.n_cases, n_trials=a.n_audited)
    result = AuditedResult.of(estimates, mean(differences), a, b)
    if a.n_audited < THIN:
        return result.noting(a.shortage)
    found = differences.corrected()
    return result.wald(float(found.se), inference, float(found.df))
