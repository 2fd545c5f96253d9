"""How many cases a study needs: by the textbook, and by dxduck's own intervals and tests.

A textbook formula gives a normal interval its width on average, or a normal test its power. The
size that `least_cases` finds gives Wilson's interval, the exact McNemar test or DeLong's method a
stated chance to reach the goal. That chance is an exact sum where there is one, and else simulated.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import ceil, sqrt

import numpy as np
import scipy
from scipy import special

from dxduck.common.messages import DxduckError
from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.classical import roc
from dxduck.stats.planning.populations import SINGLE, Clusters, Population, Scores
from dxduck.stats.planning.trials import N_STUDIES, IntervalTrials, PairedTrials
from dxduck.stats.results import Inference

MOST_CASES = 10_000_000
_GROWTH = 1.3  # of a size, until it brackets the answer
_SIMULATED_STEP = 0.02  # sizes closer than this share differ by less than the simulation's error
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Sizing(ABC):
    """`power` is the chance wanted: that the interval is narrow enough, or the test significant."""

    inference: Inference
    power: float
    clusters: Clusters = SINGLE

    @property
    @abstractmethod
    def names(self) -> tuple[str, str]:
        """The textbook's formula, and dxduck's method."""

    @property
    @abstractmethod
    def _independent_cases(self) -> float: ...

    @abstractmethod
    def chance(self, n_cases: int) -> float:
        """Return the chance that a study of so many cases reaches the goal."""

    @property
    def is_simulated(self) -> bool:
        return self.clusters is not SINGLE

    @property
    def textbook_cases(self) -> int:
        return ceil(self._independent_cases * self.clusters.design_effect)

    @property
    def first_guess(self) -> int:
        return self.textbook_cases

    def least_cases(self) -> int:
        """Return a size that reaches the goal, where one a step smaller does not."""
        wanted, step = self.power, 0.0
        if self.is_simulated:  # a simulation's luck must not pass for power
            error = sqrt(self.power * (1 - self.power) / N_STUDIES)
            wanted = min(self.power + 2 * error, 1)
            step = _SIMULATED_STEP
        enough = max(self.first_guess, 2)
        while enough <= MOST_CASES and self.chance(enough) < wanted:
            enough = ceil(enough * _GROWTH)
        if enough > MOST_CASES:
            raise DxduckError(f"That goal needs over {MOST_CASES:,} cases. Ask for less.")
        short = int(enough / _GROWTH)
        while short > 1 and self.chance(short) >= wanted:
            enough = short
            short = int(short / _GROWTH)
        while enough - short > max(1, step * enough):
            middle = (short + enough) // 2
            short, enough = (short, middle) if self.chance(middle) >= wanted else (middle, enough)
        return enough


@dataclass(frozen=True, kw_only=True)
class RateWidth(Sizing):
    """A proportion to within a margin. `share` of the cases are in its denominator."""

    rate: float
    share: float
    margin: float

    @property
    def names(self) -> tuple[str, str]:
        return "Buderer" if self.share < 1 else "Wald", "Wilson"

    @property
    def _independent_cases(self) -> float:
        z = self.inference.quantile()
        return z**2 * self.rate * (1 - self.rate) / self.margin**2 / self.share

    def chance(self, n_cases: int) -> float:
        if self.is_simulated:
            return self._trials.chance(n_cases)
        n, weights = likely_counts(n_cases, self.share)
        # Wilson's half-width is z sqrt(n p q + z²/4) / (n + z²), so it limits the observed p q.
        z = self.inference.quantile()
        most = ((self.margin * (n + z**2) / z) ** 2 - z**2 / 4) / n
        edge = np.floor(n * (0.5 - np.sqrt(np.maximum(0.25 - most, 0))))
        tails = sum(scipy.stats.binom.cdf(edge, n, rate) for rate in (self.rate, 1 - self.rate))
        return float(weights @ np.where(most >= 0.25, 1, tails))

    @cached_property
    def _trials(self) -> IntervalTrials:
        population = Population.of_outcomes({(1,): self.rate, (0,): 1 - self.rate}, self.share)
        return IntervalTrials(population, self.clusters, self.inference, self.margin)


@dataclass(frozen=True, kw_only=True)
class RatePower(Sizing):
    """Two proportions on the same cases, of which `discordant` are right by one source alone."""

    difference: float  # above 0
    discordant: float
    share: float

    @property
    def names(self) -> tuple[str, str]:
        return "Connor", "t" if self.is_simulated else "exact McNemar"

    @property
    def _independent_cases(self) -> float:
        under_null = self.inference.quantile() * sqrt(self.discordant)
        under_goal = special.ndtri(self.power) * sqrt(self.discordant - self.difference**2)
        return float((under_null + under_goal) ** 2 / self.difference**2 / self.share)

    def chance(self, n_cases: int) -> float:
        if self.is_simulated:
            return self._trials.chance(n_cases)
        n, weights = likely_counts(n_cases, self.share * self.discordant)
        most_losses = scipy.stats.binom.ppf(self.inference.tail, n, 0.5) - 1
        loss = (1 - self.difference / self.discordant) / 2
        return float(weights @ scipy.stats.binom.cdf(most_losses, n, loss))

    @cached_property
    def _trials(self) -> PairedTrials:
        wins, losses = ((self.discordant + sign * self.difference) / 2 for sign in (1, -1))
        outcomes: dict[tuple[int, ...], float] = {
            (1, 0): wins,
            (0, 1): losses,
            (1, 1): 1 - self.discordant,
        }
        population = Population.of_outcomes(outcomes, self.share)
        return PairedTrials(population, self.clusters, self.inference, self.difference)


@dataclass(frozen=True, kw_only=True)
class OfScores(Sizing):
    scores: Scores
    prevalence: float

    @property
    def is_simulated(self) -> bool:
        return True

    @property
    def _population(self) -> Population:
        return Population.of_scores(self.scores, self.prevalence)

    def _variance(self, area: float) -> float:
        """Hanley and McNeil's (1982), times the number of cases, in a large study."""
        n = MOST_CASES
        return n * roc.exponential_variance(area, n * self.prevalence, n * (1 - self.prevalence))

    @property
    def _lead_variance(self) -> float:
        """That of the difference of two areas (1983)."""
        areas = self.scores.areas
        a, b = map(self._variance, areas)
        r = roc.area_correlation(self.scores.correlation, float(np.mean(areas)))
        return max(a + b - 2 * r * sqrt(a * b), 0)


@dataclass(frozen=True, kw_only=True)
class AreaWidth(OfScores):
    margin: float

    @property
    def names(self) -> tuple[str, str]:
        return "Hanley-McNeil", "DeLong"

    @property
    def _independent_cases(self) -> float:
        [area] = self.scores.areas
        return self.inference.quantile() ** 2 * self._variance(area) / self.margin**2

    def chance(self, n_cases: int) -> float:
        return self._trials.chance(n_cases)

    @cached_property
    def _trials(self) -> IntervalTrials:
        return IntervalTrials(self._population, self.clusters, self.inference, self.margin)


@dataclass(frozen=True, kw_only=True)
class AreaPower(OfScores):
    difference: float  # above 0

    @property
    def names(self) -> tuple[str, str]:
        return "Hanley-McNeil", "DeLong"

    @property
    def _independent_cases(self) -> float:
        z = self.inference.quantile() + special.ndtri(self.power)
        return float(z**2 * self._lead_variance / self.difference**2)

    def chance(self, n_cases: int) -> float:
        return self._trials.chance(n_cases)

    @cached_property
    def _trials(self) -> PairedTrials:
        return PairedTrials(self._population, self.clusters, self.inference, self.difference)


def likely_counts(n_cases: int, share: float, first: int = 1) -> tuple[Ints, Floats]:
    """Return the numbers, from `first`, that a share of the cases may be, and their chances."""
    least, most = (
        int(scipy.stats.binom.ppf(q, n_cases, share)) for q in (_NEGLIGIBLE, 1 - _NEGLIGIBLE)
    )
    counts = np.arange(max(least, first), most + 1)
    return counts, scipy.stats.binom.pmf(counts, n_cases, share)
