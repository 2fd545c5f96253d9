"""How a study's cases were drawn, and so how a statistic of them varies.

A statistic is a function of the cases' weights. Its variance comes from its slopes by each weight
(Taylor linearisation: Binder, Int Stat Rev 51:279, 1983) or from reweighting (`resampling`). As in
survey sampling, clusters are taken as drawn with replacement within their strata.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import nan
from typing import Self

import numpy as np
from scipy import sparse

from dxduck.stats.arrays import Flags, Floats, Ints, effective_units, ratio, renumbered, unit_sums
from dxduck.stats.variance.estimate import Estimate

_WEIGHT_BITS = 50  # as in the stored weights


@dataclass(frozen=True, eq=False)
class WeightingClasses:
    """Within each class, the kept cases are weighted up to stand for all of it.

    That is a second phase of sampling, such as verification (Begg and Greenes, Biometrics 39:207,
    1983) or an audit. With `shares`, each class is scaled to its known share of the population.
    """

    of_case: Ints
    is_kept: Flags
    shares: Floats | None = None

    @cached_property
    def _by_class(self) -> sparse.csr_array:
        n = len(self.of_case)
        return sparse.csr_array((np.ones(n), (self.of_case, np.arange(n))))

    def adjusted(self, weights: Floats) -> Floats:
        """Take and return a row per case and a column per resample."""
        kept = weights * self.is_kept[:, None]
        if self.shares is None:
            totals = self._by_class @ weights
        else:
            totals = np.outer(self.shares, weights.sum(axis=0))
        adjusted: Floats = kept * np.nan_to_num(ratio(totals, self._by_class @ kept))[self.of_case]
        return adjusted

    def carried_back(self, slopes: Floats, before: Floats, after: Floats) -> Floats:
        """Turn slopes by the adjusted weights into slopes by the earlier ones.

        So the variance counts that the adjustment is itself estimated (Demnati and Rao, Surv
        Methodol 30:17, 2004).
        """
        mean = np.nan_to_num(ratio(self._by_class @ slopes, self._by_class @ after))[self.of_case]
        residuals: Floats = slopes - after * mean
        return residuals + before * mean if self.shares is None else residuals


@dataclass(frozen=True, eq=False)
class Frame:
    """All the cases that were drawn, scored or not. Clusters and strata are numbered from 0."""

    n_cases: int
    clusters: Ints | None = None
    base_weights: Floats | None = None
    strata: Ints | None = None
    adjustments: tuple[WeightingClasses, ...] = ()

    @property
    def is_simple(self) -> bool:
        """Whether the cases, or their clusters, are a simple random sample."""
        return self.base_weights is None and self.strata is None and not self.adjustments

    @cached_property
    def unit_of_case(self) -> Ints:
        """A unit is what was drawn: a cluster or, with none, a case."""
        return np.arange(self.n_cases) if self.clusters is None else self.clusters

    @cached_property
    def n_units(self) -> int:
        return self.n_cases if self.clusters is None else int(self.clusters.max(initial=-1)) + 1

    @cached_property
    def stratum_of_unit(self) -> Ints:
        strata = np.zeros(self.n_units, np.int32)
        if self.strata is not None:
            strata[self.unit_of_case] = self.strata
        return strata

    @cached_property
    def weights(self) -> Floats:
        return _exactly_summable(self._stages[-1])[:, 0]

    def reweighted(self, counts: Floats) -> Floats:
        """Return the cases' weights, had each unit been drawn so often: a column per resample."""
        weights = counts if self.clusters is None else counts[self.clusters]
        return weights if self.is_simple else _exactly_summable(self._stages_from(weights)[-1])

    def carried_back(self, slopes: Floats) -> Floats:
        """Turn slopes by the final weights into slopes by the units' base weights."""
        for place, adjustment in reversed(list(enumerate(self.adjustments))):
            before, after = (each[:, 0] for each in self._stages[place : place + 2])
            slopes = adjustment.carried_back(slopes, before, after)
        return unit_sums(slopes, self.clusters)

    @cached_property
    def _stages(self) -> list[Floats]:
        return self._stages_from(np.ones((self.n_cases, 1)))

    def _stages_from(self, counts: Floats) -> list[Floats]:
        first = counts.astype(float)
        if self.base_weights is not None:
            first *= self.base_weights[:, None]
        return list(accumulate(self.adjustments, lambda w, step: step.adjusted(w), initial=first))


def _exactly_summable(weights: Floats) -> Floats:
    """Round so that no sum is rounded: all cases less the positive ones can then be exactly 0."""
    step = np.ldexp(1.0, np.frexp(weights.sum(axis=0))[1] - _WEIGHT_BITS)
    rounded: Floats = np.rint(weights / step) * step
    return rounded


@dataclass(frozen=True, eq=False)
class Design:
    """The design as some of a frame's cases see it: a source's, a subgroup's or an audit's.

    They are a domain of the frame, so estimates on different cases still have a covariance.
    """

    frame: Frame
    places: Ints | None = None  # where the cases stand in the frame; None if they are all of it

    @classmethod
    def of(cls, n_cases: int, clusters: Ints | None = None) -> Self:
        return cls(Frame(n_cases, clusters))

    def among(self, cases: Ints | Flags) -> "Design":
        return Design(self.frame, self._of_these(np.arange(self.frame.n_cases))[cases])

    @cached_property
    def alone(self) -> "Design":
        """The cases of a simple design, as a sample of their own."""
        return Design.of(self.n_cases, self.units)

    @property
    def n_cases(self) -> int:
        return self.frame.n_cases if self.places is None else len(self.places)

    @property
    def is_simple(self) -> bool:
        return self.frame.is_simple

    @property
    def is_plain(self) -> bool:
        """Whether the cases are independent and count alike."""
        return self.is_simple and self.frame.clusters is None

    @cached_property
    def weights(self) -> Floats:
        return np.ones(self.n_cases) if self.is_simple else self._of_these(self.frame.weights)

    def reweighted(self, counts: Floats) -> Floats:
        weights = self.frame.reweighted(counts)
        return weights if self.places is None else weights[self.places]

    @cached_property
    def units(self) -> Ints | None:
        """Each case's cluster, numbered among these cases alone."""
        clusters = self.frame.clusters
        return None if clusters is None else renumbered(self._of_these(clusters))

    @cached_property
    def held_units(self) -> Ints:
        """The frame's numbers of the units that hold these cases, in the order of `units`."""
        units = self._of_these(self.frame.unit_of_case)
        return units if self.frame.clusters is None else np.unique(units)

    @cached_property
    def unit_weights(self) -> Floats:
        return unit_sums(self.weights, self.units)

    @cached_property
    def cases_per_unit(self) -> float:
        """The effective number of cases, over that of their clusters."""
        return effective_units(self.weights) / max(effective_units(self.unit_weights), 1)

    @cached_property
    def df(self) -> float:
        df = effective_units(self.unit_weights) - 1
        if self.frame.strata is None:
            return df
        sizes = np.bincount(self.frame.stratum_of_unit)
        held = np.unique(self.frame.stratum_of_unit[self.held_units])
        return min(df, float(np.sum(sizes[held] - 1)))

    @cached_property
    def moving_units(self) -> Ints:
        """The units that can move an estimate: through an adjusted weight, any in the frame."""
        return np.arange(self.frame.n_units) if self.frame.adjustments else self.held_units

    def linearised(self, value: float, slopes: Floats) -> Estimate:
        """Take each case's weight times the statistic's derivative by it."""
        if self.places is not None:
            slopes = np.bincount(self.places, slopes, self.frame.n_cases).astype(float)
        return Estimate(value, self.influence(self.frame.carried_back(slopes)), self.df)

    def influence(self, slopes: Floats) -> Floats:
        """Centre the units' slopes within their strata, and scale their squares by n / (n - 1)."""
        is_stratified = self.frame.strata is not None
        units = np.arange(len(slopes)) if is_stratified else self.moving_units
        strata = self.frame.stratum_of_unit[units]
        sizes = np.bincount(strata)
        centred = slopes[units] - ratio(np.bincount(strata, slopes[units]), sizes)[strata]
        influence = np.full(len(slopes), 0.0 if len(units) else nan)
        influence[units] = centred * np.sqrt(ratio(sizes, sizes - 1))[strata]
        return influence

    def placed(self, influence: Floats) -> Floats:
        """Put the influence of each of these cases' units where the frame has it."""
        if self.places is None:
            return influence
        placed = np.zeros(self.frame.n_units)
        placed[self.held_units] = influence
        return placed

    def _of_these(self, by_case: "np.ndarray") -> "np.ndarray":
        return by_case if self.places is None else by_case[self.places]
