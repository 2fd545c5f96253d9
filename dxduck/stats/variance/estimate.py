"""An estimate with its uncertainty, in a form that can be added, subtracted and averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from dxduck.stats.arrays import Floats, effective_units


@dataclass(frozen=True)
class Estimate:
    """Under one design, the dot product of two estimates' `influence` is their covariance."""

    value: float
    influence: Floats  # of each case, cluster or resample
    df: float
    bias: float = 0
    unseen_variance: float = 0  # what the sample cannot show, such as errors that an audit missed

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value + other.value,
            self.influence + other.influence,
            min(self.df, other.df),
            self.bias + other.bias,
            self.unseen_variance + other.unseen_variance,
        )

    def __rmul__(self, factor: float) -> "Estimate":
        return Estimate(
            factor * self.value,
            factor * self.influence,
            self.df,
            factor * self.bias,
            factor**2 * self.unseen_variance,
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + -1 * other

    @classmethod
    def mean(cls, members: Sequence["Estimate"]) -> "Estimate":
        """The members rest on the same cases, so what one cannot show, none can."""
        value, df, bias, unseen_variance = np.mean(
            [(each.value, each.df, each.bias, each.unseen_variance) for each in members], axis=0
        ).tolist()
        influence = np.mean([each.influence for each in members], axis=0)
        return cls(value, influence, df, bias, unseen_variance)

    @property
    def centre(self) -> float:
        return self.value - self.bias

    def covariance(self, other: "Estimate") -> float:
        return float(self.influence @ other.influence)

    @property
    def variance(self) -> float:
        return self.covariance(self) + self.unseen_variance

    @property
    def se(self) -> float:
        return sqrt(self.variance)

    @property
    def satterthwaite_df(self) -> float:
        """Below `df` if a few units hold most of the variance (Biometrics Bull 2:110, 1946)."""
        squares = self.influence**2
        return min(2 * effective_units(squares) if squares @ squares > 0 else inf, self.df)
