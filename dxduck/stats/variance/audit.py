"""Correct what the judges give on all cases by the true values of a random sample of them.

This is prediction-powered inference (Angelopoulos et al., Science 382:669, 2023) with the weight
tuned as in PPI++. The audited cases are among the judged ones, so it is also the regression
estimator of two-phase sampling, and an audit of every case leaves the ordinary estimate.
"""

from dataclasses import dataclass, replace
from math import nan
from typing import Any, NamedTuple, Self

import numpy as np

from dxduck.common.messages import counted
from dxduck.stats.arrays import ratio
from dxduck.stats.results import Result
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import THIN

METHOD = "ppi"
_NO_VARIANCE = 1e-20


class Size(NamedTuple):
    """How large an audit is, in the cases that one metric rests on."""

    n_cases: int
    n_trials: float
    share: float  # of all such cases


@dataclass(frozen=True)
class ThreeEstimates:
    """One metric, or a difference in one, estimated three times."""

    judged: Estimate  # by the judges, on all cases
    sampled: Estimate  # by the judges, on the audited cases
    true: Estimate  # by the auditor, on those
    is_tuned: bool = True

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            judged=self.judged - other.judged,
            sampled=self.sampled - other.sampled,
            true=self.true - other.true,
        )

    @property
    def weight(self) -> float:
        """How far to lean on the judges: the slope of the truth on their values, within 0 to 1."""
        if not self.is_tuned:
            return 1
        spread = self.sampled.covariance(self.sampled)
        slope = self.true.covariance(self.sampled) / spread if spread > _NO_VARIANCE else 0
        return float(np.clip(np.nan_to_num(slope), 0, 1))

    def corrected(self, size: Size, unseen_squares: float) -> Estimate:
        """Return the estimate, with Satterthwaite's degrees of freedom for its two phases.

        An audit that finds no disagreement has not shown that there is none, so the variance counts
        further ones, whose squares add up to `unseen_squares`.
        """
        weight = self.weight
        residual = self.true - weight * self.sampled if weight else self.true
        estimate = residual + weight * self.judged if weight else residual
        n = min(size.n_cases, size.n_trials)
        fitted_df = max(n - 2, 1)  # a mean and a weight are fitted
        seen = (1 - size.share) * residual.covariance(residual)
        unseen = (1 - size.share) * unseen_squares / max(size.n_trials * (size.n_trials - 2), 1)
        of_audit = seen * (fitted_df + 1) / fitted_df + unseen
        of_study = max(estimate.covariance(estimate) - seen, 0)
        study_df = max(self.judged.df, 1)
        df = ratio((of_study + of_audit) ** 2, of_study**2 / study_df + of_audit**2 / fitted_df)
        unseen = of_audit - seen + self.judged.unseen_variance
        return replace(estimate, df=float(np.fmin(df, study_df)), unseen_variance=unseen)


@dataclass(frozen=True)
class AuditedResult(Result):
    """The difference may have a weight of its own, so it need not equal A less B."""

    corrected_difference: float = nan
    n_audited: int = 0
    unaudited: tuple[float, float] = (nan, nan)

    @classmethod
    def of(
        cls, result: Result, difference: float, n_audited: int, unaudited: tuple[float, float]
    ) -> Self:
        added: dict[str, Any] = {
            "corrected_difference": difference,
            "n_audited": n_audited,
            "unaudited": unaudited,
        }
        return cls(**vars(result) | added)

    @property
    def difference(self) -> float:
        return self.corrected_difference


def too_few(n_audited: int, noun: str = "case") -> str:
    return f"only {counted(n_audited, f'audited {noun}')}, where intervals and tests need {THIN}"
