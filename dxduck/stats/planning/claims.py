"""How many cases a study needs to show its claims, by the tests in `claims`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, sqrt

import numpy as np
import scipy
from scipy import special

from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.classical.contingency import tango_variance
from dxduck.stats.decisions.claims import Limit
from dxduck.stats.planning.populations import Population
from dxduck.stats.planning.sizing import OfScores, Sizing, likely_counts
from dxduck.stats.planning.trials import ClaimTrials

_EXACT_BITS = 11  # Tango's sum is slow, so a count over 2,047 is rounded down, by under 0.1%
_IN_A_ROW, _SPREAD = 2000, 200  # the larger sizes that are searched for a saw-tooth


@dataclass(frozen=True, kw_only=True)
class OfClaim(Sizing):
    truth: float  # the expected value, or lead, which lies beyond the limit
    limit: Limit

    @property
    @abstractmethod
    def _deviations(self) -> tuple[float, float]:
        """One case's standard deviation, at the limit and at the truth."""

    @property
    @abstractmethod
    def _trials(self) -> ClaimTrials: ...

    @property
    def _independent_cases(self) -> float:
        at_limit, at_truth = self._deviations
        reach = self.inference.quantile() * at_limit + special.ndtri(self.power) * at_truth
        return float((reach / self.limit.clearance(self.truth)) ** 2)

    def chance(self, n_cases: int) -> float:
        return self._trials.chance(n_cases)

    def _trials_of(self, population: Population, share: float, scarce: float) -> ClaimTrials:
        return ClaimTrials(
            population, self.clusters, self.inference, self.truth, self.limit, share, scarce
        )


@dataclass(frozen=True, kw_only=True)
class OfRate(OfClaim):
    """`share` of the cases are in the rate's denominator."""

    share: float
    # For a sensitivity or a specificity: the diagnosis, and whether its cases have it.
    side: tuple[object, bool] | None = None
    _known: dict[int, float] = field(default_factory=lambda: {0: 0.0}, compare=False)

    @abstractmethod
    def _summed(self, counts: Ints) -> Floats: ...

    @property
    def _independent_cases(self) -> float:
        return super()._independent_cases / self.share

    def given(self, counts: Ints) -> Floats:
        """Return the exact chance with each number of independent cases in the denominator."""
        wanted = counts.tolist()
        if new := [count for count in wanted if count not in self._known]:
            self._known.update(zip(new, self._summed(np.array(new)), strict=True))
        return np.array([self._known[count] for count in wanted])

    def chance(self, n_cases: int) -> float:
        return super().chance(n_cases) if self.is_simulated else _together([self], n_cases)


@dataclass(frozen=True, kw_only=True)
class RateGoal(OfRate):
    @property
    def names(self) -> tuple[str, str]:
        return "normal", "interval" if self.is_simulated else "exact binomial"

    @property
    def _deviations(self) -> tuple[float, float]:
        return sqrt(self.limit.value * (1 - self.limit.value)), sqrt(self.truth * (1 - self.truth))

    def _summed(self, counts: Ints) -> Floats:
        rate, limit = self.truth, self.limit.value
        if not self.limit.is_floor:  # a ceiling on the hits is a floor on the misses
            rate, limit = 1 - rate, 1 - limit
        too_few = scipy.stats.binom.isf(self.inference.tail, counts, limit)
        return np.asarray(scipy.stats.binom.sf(too_few, counts, rate))

    @cached_property
    def _trials(self) -> ClaimTrials:
        population = Population.of_outcomes({(1,): self.truth, (0,): 1 - self.truth}, self.share)
        return self._trials_of(population, self.truth, min(self.truth, 1 - self.truth))


@dataclass(frozen=True, kw_only=True)
class RateMargin(OfRate):
    rate: float  # the first source's
    discordant: float  # above 0, and at least the lead's size

    @property
    def names(self) -> tuple[str, str]:
        return "normal", "t" if self.is_simulated else "tango"

    @property
    def _as_floor(self) -> tuple[float, float, float]:
        """The chances of a case for the claim and of one against it, and their least lead."""
        sign = 1 if self.limit.is_floor else -1
        win, loss = ((self.discordant + each * self.truth) / 2 for each in (sign, -sign))
        return win, loss, sign * self.limit.value

    @property
    def _deviations(self) -> tuple[float, float]:
        win, loss, floor = self._as_floor
        return sqrt(tango_variance(floor, win, loss, n=1)), sqrt(self.discordant - self.truth**2)

    def _summed(self, counts: Ints) -> Floats:
        shifts = np.maximum(np.frexp(counts)[1] - _EXACT_BITS, 0)
        rounded = (counts - counts % 2 ** shifts.astype(np.int64)).tolist()
        for count in set(rounded) - self._known.keys():
            self._known[count] = self._of_tables(count)
        return np.array([self._known[count] for count in rounded])

    def _of_tables(self, n: int) -> float:
        """For each number of losses, bisect for the most wins that fail Tango's test."""
        win, loss, floor = self._as_floor
        z = self.inference.quantile()
        losses, weights = likely_counts(n, loss, first=0)
        too_few = np.full(len(losses), -1)
        enough = n - losses + 1
        while (is_open := enough - too_few > 1).any():
            wins = (too_few + enough) // 2
            spread = np.sqrt(tango_variance(floor, wins, losses, n))
            is_shown = is_open & (wins - losses - n * floor > z * spread)
            too_few, enough = np.where(is_shown, too_few, wins), np.where(is_shown, wins, enough)
        return float(weights @ scipy.stats.binom.sf(too_few, n - losses, min(win / (1 - loss), 1)))

    @cached_property
    def _trials(self) -> ClaimTrials:
        first, second = ((self.discordant + sign * self.truth) / 2 for sign in (1, -1))
        alike = 1 - self.discordant
        both = min(max(self.rate - first, 0), alike)
        outcomes: dict[tuple[int, ...], float] = {
            (1, 0): first,
            (0, 1): second,
            (1, 1): both,
            (0, 0): alike - both,
        }
        population = Population.of_outcomes(outcomes, self.share)
        return self._trials_of(population, self.truth, self.discordant)


@dataclass(frozen=True, kw_only=True)
class OfArea(OfScores, OfClaim):
    """A goal if the scores are of one source, and a margin if they are of two."""

    @property
    def names(self) -> tuple[str, str]:
        return "Hanley-McNeil", "interval" if self.scores.present.shape[1] == 1 else "delong"

    @property
    def _deviations(self) -> tuple[float, float]:
        if self.scores.present.shape[1] == 1:
            return sqrt(self._variance(self.limit.value)), sqrt(self._variance(self.truth))
        deviation = sqrt(self._lead_variance)
        return deviation, deviation

    @cached_property
    def _trials(self) -> ClaimTrials:
        first, *others = self.scores.areas
        # Near 1, an area's error comes from the few cases that overlap the other class.
        return self._trials_of(self._population, first - sum(others), 4 * first * (1 - first))


@dataclass(frozen=True, kw_only=True)
class AllShown(Sizing):
    """Co-primary claims. Where their dependence is unknown, their chances to fail are added."""

    claims: Sequence[Sizing]

    @property
    def names(self) -> tuple[str, str]:
        return "", ""

    @property
    def is_simulated(self) -> bool:
        return any(each.is_simulated for each in self.claims)

    @property
    def is_bound(self) -> bool:
        """Whether the true chance may be greater than `chance`."""
        if len(self._groups) == 1 and not self._others:
            return len({each.side for each in self._groups[0]}) < len(self.claims)
        return len(self.claims) > 1

    @property
    def _independent_cases(self) -> float:
        return max(each.textbook_cases for each in self.claims)

    @cached_property
    def _groups(self) -> list[list[OfRate]]:
        """The exact claims, with those of the two classes of one diagnosis together."""
        groups: dict[object, list[OfRate]] = {}
        for place, each in enumerate(self.claims):
            if isinstance(each, OfRate) and not each.is_simulated:
                groups.setdefault(each.side[:1] if each.side else place, []).append(each)
        return list(groups.values())

    @cached_property
    def _others(self) -> list[Sizing]:
        return [each for each in self.claims if each.is_simulated or not isinstance(each, OfRate)]

    def _exact_risk(self, n_cases: int) -> float:
        return sum(1 - _together(group, n_cases) for group in self._groups)

    def _other_risk(self, n_cases: int) -> float:
        return sum(1 - each.chance(n_cases) for each in self._others)

    def chance(self, n_cases: int) -> float:
        return max(1 - self._exact_risk(n_cases) - self._other_risk(n_cases), 0)

    def least_cases(self) -> int:
        """Return a size past the last saw-tooth that dips under `power`."""
        n = super().least_cases()
        allowed = 1 - self.power - self._other_risk(n)
        while True:
            larger = {*range(n, n + min(n, _IN_A_ROW)), *range(n, 2 * n, ceil(n / _SPREAD))}
            short = [size for size in larger if self._exact_risk(size) > allowed]
            if not short:
                return n
            n = max(short) + 1


def _together(claims: Sequence[OfRate], n_cases: int) -> float:
    """Given how many cases have the diagnosis, claims on them are independent of the others'."""
    counts, weights = likely_counts(n_cases, claims[0].share)
    for is_alike, n_counted in ((True, counts), (False, n_cases - counts)):
        risks = [1 - c.given(n_counted) for c in claims if (c.side == claims[0].side) == is_alike]
        weights = weights * np.maximum(1 - sum(risks), 0)
    return float(weights.sum())
