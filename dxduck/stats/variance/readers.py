"""Inference on a mean over readers or runs, with members and cases both random.

Obuchowski and Rockette (Commun Stat Simul Comput 24:285, 1995), with Hillis's degrees of freedom
(Stat Med 26:596, 2007). The mean of r members varies by their sample variance over r, plus the
covariance that two members get from reading the same cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy import special

from dxduck.stats.variance.estimate import Estimate

_CAUTION = 0.7  # enough for the simulation's tests to hold their level


class Variance(NamedTuple):
    value: float
    df: float


@dataclass(frozen=True)
class Mean:
    """The sums over some members that every formula here needs."""

    members: Sequence[Estimate]
    is_fixed: bool = False  # whether it is about these very members, and no others like them

    @cached_property
    def estimate(self) -> Estimate:
        """Its variance is what the cases alone give."""
        return Estimate.mean(self.members)

    @property
    def are_copies(self) -> bool:
        first, *others = self.members
        return all(
            each.value == first.value and np.array_equal(each.influence, first.influence)
            for each in others
        )

    @property
    def between(self) -> float:
        """The members' sample variance, over their number."""
        values = [each.centre for each in self.members]
        if self.is_fixed:
            return 0
        return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else nan

    @property
    def covariance(self) -> float:
        """The mean covariance of two different members or, of fixed ones, the whole variance."""
        r = len(self.members)
        whole = self.estimate.covariance(self.estimate)
        if self.is_fixed:
            return whole
        variances = sum(each.covariance(each) for each in self.members)
        return (r * r * whole - variances) / (r * (r - 1)) if r > 1 else nan

    @property
    def floored(self) -> Variance:
        """Members who happen to agree closely do not make the cases any more."""
        least = self.estimate.covariance(self.estimate) - max(self.covariance, 0)
        return variance_of(max(self.between, least), self.covariance, len(self.members) - 1)


def cautious(variance: Variance, n_members: int) -> Variance:
    """Hillis's degrees of freedom soar when a few readers happen to agree.

    These take the readers' variance at its upper 70% confidence bound.
    """
    df = n_members - 1
    shared = sqrt(variance.df / df) - 1  # the covariance, over the readers' variance
    shared *= float(special.chdtri(df, _CAUTION)) / df
    return Variance(variance.value, df * (1 + shared) ** 2)


def leads(a: Mean, b: Mean) -> Mean:
    """The same readers read under both sources, so each has a difference of their own."""
    differences = [one - other for one, other in zip(a.members, b.members, strict=True)]
    return Mean(differences, a.is_fixed or b.is_fixed)


def crossed(a: Mean, b: Mean) -> Variance:
    mean = leads(a, b)
    return variance_of(mean.between, mean.covariance, len(mean.members) - 1)


def nested(a: Mean, b: Mean) -> Variance:
    """Each source has members of its own (Hillis, Stat Med 33:330, 2014)."""
    between = a.between + b.between
    df = [len(side.members) - 1 for side in (a, b) if not side.is_fixed]
    pooled = float(sum(df))
    if len(set(df)) > 1 and between > 0:  # Welch and Satterthwaite
        pooled = between**2 / (a.between**2 / df[0] + b.between**2 / df[1])
    across = a.estimate.covariance(b.estimate)
    return variance_of(between, a.covariance + b.covariance - 2 * across, pooled)


def variance_of(between: float, covariance: float, df: float) -> Variance:
    total = between + float(np.maximum(covariance, 0))
    return Variance(total, df * (total / between) ** 2 if between > 1e-30 else inf)
