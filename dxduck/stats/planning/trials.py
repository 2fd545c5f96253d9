"""Put seeded studies from a population through the intervals and tests that a real one gets."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import partial
from math import nan, sqrt

import numpy as np
from scipy import special

from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.stats.arrays import Flags, Floats, Ints, mean_of_defined
from dxduck.stats.classical import roc
from dxduck.stats.classical.methods import choose_method
from dxduck.stats.classical.paired import paired_t
from dxduck.stats.classical.proportions import mean_interval
from dxduck.stats.decisions.claims import Limit, against_goal, against_margin
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.planning.populations import Clusters, Population
from dxduck.stats.results import Inference
from dxduck.stats.variance.design import Design
from dxduck.stats.variance.support import THIN

N_STUDIES = 1000
# Past so many of the rarer class and so many clusters, errors shrink with the root of the size.
_LARGE_CLASS, _MANY_CLUSTERS = 150, 100
_MOST_DRAWN = 20_000  # cases in a study
_NO_TEST = (nan, nan, nan)
_BATCH = 100  # studies in memory at once


@dataclass
class _Trials(ABC):
    population: Population
    clusters: Clusters
    inference: Inference
    goal: float
    _outcomes: dict[int, Floats] = field(default_factory=dict, init=False)

    @property
    def _telling_share(self) -> float:
        """The share of the cases that an estimate's error rests on."""
        return self.population.rarer_share

    def chance(self, n_cases: int) -> float:
        n = max(int(n_cases * self.population.pace), 1)
        large = max(_LARGE_CLASS / self._telling_share, _MANY_CLUSTERS * self.clusters.mean_size)
        drawn = min(n, round(large), _MOST_DRAWN)
        if drawn not in self._outcomes:
            self._outcomes[drawn] = self._simulated(drawn)
        return float(self._is_reached(self._outcomes[drawn], sqrt(drawn / n)).mean())

    def _simulated(self, n_cases: int) -> Floats:
        random = np.random.default_rng([self.inference.seed, n_cases])
        return np.array(
            [
                self._outcome(self.population.rows[cases].T, units)
                for _ in range(N_STUDIES // _BATCH)
                for cases, units in self.population.draw(random, _BATCH, n_cases, self.clusters)
            ]
        )

    @abstractmethod
    def _outcome(self, columns: Floats, units: Ints | None) -> tuple[float, ...]: ...

    @abstractmethod
    def _is_reached(self, outcomes: Floats, shrink: float) -> Flags:
        """Judge each study as if its errors were `shrink` times as large."""


class IntervalTrials(_Trials):
    """The goal is the greatest half-width."""

    def _outcome(self, columns: Floats, units: Ints | None) -> tuple[float, ...]:
        if self.population.has_scores:
            low, high = roc.delong_interval(columns[0] == 1, columns[1], units, self.inference)
        else:
            low, high = mean_interval(columns[0], units, self.inference)
        return ((high - low) / 2,)

    def _is_reached(self, outcomes: Floats, shrink: float) -> Flags:
        usual = mean_of_defined(outcomes)
        return np.asarray((usual + (outcomes - usual) * shrink) * shrink <= self.goal)


class PairedTrials(_Trials):
    """The goal is the true difference, to which a pilot's own is moved."""

    def _outcome(self, columns: Floats, units: Ints | None) -> tuple[float, ...]:
        first = columns[0]
        has_scores = self.population.has_scores
        n_rarer = min(first.sum(), (1 - first).sum()) if has_scores else np.sum(~np.isnan(first))
        if n_rarer < THIN:  # such a test is withheld or widened
            return _NO_TEST
        if has_scores:
            return (
                roc.delong(first, columns[1], columns[2], self.inference, units).spread or _NO_TEST
            )
        return paired_t(first, columns[1], self.inference, units).spread or _NO_TEST

    def _is_reached(self, outcomes: Floats, shrink: float) -> Flags:
        centre, se, df = outcomes.T
        moved = self.goal + (centre - mean_of_defined(centre)) * shrink
        quantile = -special.stdtrit(df / shrink**2, self.inference.tail)
        return np.asarray((se > 0) & (moved > quantile * se * shrink))


@dataclass
class ClaimTrials(_Trials):
    """The goal is the true value or lead, to which the population's `value` is moved."""

    limit: Limit
    value: float
    scarce: float  # the share of the counted cases that have the rarer outcome

    @property
    def _telling_share(self) -> float:
        return self.population.rarer_share * max(self.scarce, 1 / _MOST_DRAWN)

    def _outcome(self, columns: Floats, units: Ints | None) -> tuple[float, ...]:
        if self.population.has_scores:
            name = "auc"
            sides = [Entries.of_classifier(columns[0] == 1, c) for c in columns[1:]]
        else:  # any rate is the sensitivity among the cases that it counts
            counted = Entries.of_classifier(~np.isnan(columns[0]), np.zeros(columns.shape[1]))
            name = "sensitivity"
            sides = [replace(counted, is_usual=c == 1) for c in columns]
        metric = registry.require(name, Level.DIAGNOSIS)
        design = Design.of(columns.shape[1], units)
        a, *others = (estimator(metric, Answers.of(each, design)) for each in sides)
        if not others:
            return (against_goal(a, self.limit, self.inference).bound,)
        usual = partial(a.test, others[0], choose_method(metric, None, design))
        return (against_margin(a, others[0], usual, self.limit, self.inference).bound,)

    def _is_reached(self, outcomes: Floats, shrink: float) -> Flags:
        moved = self.goal + (outcomes[:, 0] - self.value) * shrink
        return np.array([self.limit.clearance(bound) > 0 for bound in moved])
