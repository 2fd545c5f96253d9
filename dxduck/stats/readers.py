"""Inference on a mean over readers or runs, with members and cases both random.

Obuchowski and Rockette (Commun Stat Simul Comput 24:285, 1995), with Hillis's degrees of freedom
(Stat Med 26:596, 2007). The mean of r members varies by their sample variance over r, plus the
covariance that two members get from reading the same cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, nan, sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval
from dxduck.stats.results import Inference

_CAUTION = 0.7  # enough for the simulation's tests to hold their level


@dataclass(frozen=True)
class Member:
    """One member's estimate, and how each case or cluster of the study moves it.

    The dot product of two members' `influence` is the covariance of their estimates.
    """

    estimate: float
    influence: Floats
    bias: float = 0

    def __sub__(self, other: Self) -> "Member":
        return Member(
            self.estimate - other.estimate,
            self.influence - other.influence,
            self.bias - other.bias,
        )


class Variance(NamedTuple):
    value: float
    df: float


@dataclass(frozen=True)
class Mean:
    """The sums over some members that every formula here needs."""

    members: Sequence[Member]

    @property
    def estimate(self) -> float:
        return float(np.mean([each.estimate for each in self.members]))

    @property
    def bias(self) -> float:
        return float(np.mean([each.bias for each in self.members]))

    @property
    def influence(self) -> Floats:
        mean: Floats = np.mean([each.influence for each in self.members], axis=0)
        return mean

    @property
    def are_copies(self) -> bool:
        first, *others = self.members
        return all(
            each.estimate == first.estimate and np.array_equal(each.influence, first.influence)
            for each in others
        )

    @property
    def between(self) -> float:
        """The members' sample variance, over their number."""
        values = [each.estimate - each.bias for each in self.members]
        return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else nan

    @property
    def fixed(self) -> float:
        """The variance that the cases alone give the mean of these very members."""
        return float(self.influence @ self.influence)

    @property
    def covariance(self) -> float:
        """The mean covariance of two different members."""
        r = len(self.members)
        own = sum(float(each.influence @ each.influence) for each in self.members)
        return (r * r * self.fixed - own) / (r * (r - 1)) if r > 1 else nan

    @property
    def random(self) -> Variance:
        return _variance(self.between, self.covariance, len(self.members) - 1)

    @property
    def floored(self) -> Variance:
        """Members who happen to agree closely do not make the cases any more."""
        least = self.fixed - max(self.covariance, 0)
        return _variance(max(self.between, least), self.covariance, len(self.members) - 1)


def cautious(variance: Variance, n_members: int) -> Variance:
    """Hillis's degrees of freedom soar when a few readers happen to agree.

    These take the readers' variance at its upper 70% confidence bound.
    """
    df = n_members - 1
    shared = sqrt(variance.df / df) - 1  # the covariance, over the readers' variance
    shared *= float(special.chdtri(df, _CAUTION)) / df
    return Variance(variance.value, df * (1 + shared) ** 2)


def crossed(a: Mean, b: Mean, is_fixed: bool) -> Variance:
    """The same readers read under both sources, so each has a difference of their own."""
    differences = Mean([one - other for one, other in zip(a.members, b.members, strict=True)])
    return Variance(differences.fixed, inf) if is_fixed else differences.random


def nested(a: Mean, b: Mean, is_fixed: bool) -> Variance:
    """Each source has members of its own (Hillis, Stat Med 33:330, 2014)."""
    across = float(a.influence @ b.influence)
    if is_fixed:
        return Variance(max(a.fixed + b.fixed - 2 * across, 0), inf)
    between, df = a.between + b.between, [len(side.members) - 1 for side in (a, b)]
    pooled = float(sum(df))
    if df[0] != df[1] and between > 0:  # Welch and Satterthwaite
        pooled = between**2 / (a.between**2 / df[0] + b.between**2 / df[1])
    return _variance(between, a.covariance + b.covariance - 2 * across, pooled)


def _variance(between: float, covariance: float, df: float) -> Variance:
    total = between + float(np.maximum(covariance, 0))
    return Variance(total, df * (total / between) ** 2 if between > 1e-30 else inf)


def interval(mean: Mean, variance: Variance, inference: Inference) -> Interval:
    if np.isnan(variance.value):
        return NO_INTERVAL
    centre, margin = (
        mean.estimate - mean.bias,
        inference.quantile(variance.df) * sqrt(variance.value),
    )
    return centre - margin, centre + margin
