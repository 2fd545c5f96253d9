"""The populations that a planned study is drawn from: stated, or like a pilot's cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan, sqrt
from typing import Self

import numpy as np
import scipy
from scipy import special

from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.classical import roc

# A rarer class is simulated at this share, in fewer cases: the many others add little precision.
_RAREST = 0.05
_N_STATED = 10_000  # scores in each class of a binormal population


@dataclass(frozen=True)
class Clusters:
    """Clusters of these sizes, within which any two cases correlate by `icc`."""

    sizes: tuple[int, ...]
    icc: float

    @classmethod
    def of_mean_size(cls, size: float, icc: float) -> Self:
        """A mean of 2.3 is seven clusters of 2 in ten, and three of 3."""
        return cls(tuple(np.diff(np.rint(size * np.arange(11))).astype(int).tolist()), icc)

    @classmethod
    def with_effect(cls, units: Ints, design_effect: float) -> Self:
        sizes = tuple(np.bincount(units).tolist())
        most = cls(sizes, 1).design_effect
        return cls(sizes, float(np.clip((design_effect - 1) / (most - 1), 0, 1)) if most > 1 else 0)

    @property
    def mean_size(self) -> float:
        return float(np.mean(self.sizes))

    @property
    def design_effect(self) -> float:
        """Kish's, with the size of the average case's cluster, which allows for unequal ones."""
        sizes = np.array(self.sizes)
        return float(1 + (sizes @ sizes / sizes.sum() - 1) * self.icc)


SINGLE = Clusters((1,), 0)


@dataclass(frozen=True)
class Scores:
    """The scores of cases with the diagnosis and without it, with a column per source."""

    present: Floats
    absent: Floats

    @classmethod
    def binormal(cls, *areas: float, correlation: float = 0) -> Self:
        """Normal scores of equal variance in both classes, for one source or two."""
        normal = special.ndtri((np.arange(_N_STATED) + 0.5) / _N_STATED)
        other = np.random.default_rng(0).permutation(normal)
        noise = np.column_stack([normal, correlation * normal + sqrt(1 - correlation**2) * other])
        noise = noise[:, : len(areas)]
        return cls(noise + sqrt(2) * special.ndtri(areas), noise)

    @property
    def rows(self) -> Floats:
        """A row per case: its truth, then its scores."""
        truth = np.repeat([1, 0], [len(self.present), len(self.absent)])
        return np.column_stack([truth, np.vstack([self.present, self.absent])])

    @property
    def areas(self) -> list[float]:
        truth, *columns = self.rows.T
        return [roc.area(truth == 1, scores) for scores in columns]

    @property
    def correlation(self) -> float:
        """Spearman's between two sources, as the mean over the classes in which both vary."""
        varied = [side for side in (self.present, self.absent) if np.ptp(side, axis=0).all()]
        found = [scipy.stats.spearmanr(side[:, 0], side[:, 1]).statistic for side in varied]
        return float(np.mean(found)) if found else 0.0


@dataclass(frozen=True)
class Population:
    """Kinds of case, each a row with its chance. One simulated case stands for 1 / `pace`."""

    rows: Floats
    chances: Floats
    rarer_share: float  # of the cases that an estimate rests on
    pace: float
    has_scores: bool

    @classmethod
    def of_outcomes(cls, outcomes: Mapping[tuple[int, ...], float], share: float) -> Self:
        """Whether each source is right; NaN outside the `share` that is in the denominator."""
        rows = np.array(list(outcomes), float)
        drawn = max(share, _RAREST)
        chances = np.append(drawn * np.array(list(outcomes.values())), 1 - drawn)
        rows = np.vstack([rows, np.full(rows.shape[1], nan)])
        return cls(rows, chances, drawn, share / drawn, has_scores=False)

    @classmethod
    def of_scores(cls, scores: Scores, prevalence: float) -> Self:
        drawn = min(max(prevalence, _RAREST), 1 - _RAREST)
        sizes = len(scores.present), len(scores.absent)
        chances = np.repeat(np.divide([drawn, 1 - drawn], sizes), sizes)
        rarer = min(drawn, 1 - drawn)
        pace = min(prevalence, 1 - prevalence) / rarer
        return cls(scores.rows, chances, rarer, pace, has_scores=True)

    def draw(
        self, random: np.random.Generator, n_studies: int, n_cases: int, clusters: Clusters
    ) -> list[tuple[Ints, Ints | None]]:
        """Return each study's rows, by number, and their clusters."""
        rows = random.choice(len(self.rows), (n_studies, n_cases), p=self.chances)
        if clusters is SINGLE:
            return [(each, None) for each in rows]
        # Two cases that both copy their cluster's case are equal, and others are independent.
        shared = random.choice(len(self.rows), rows.shape, p=self.chances)
        copies = random.random(rows.shape) < sqrt(clusters.icc)
        ends = random.choice(clusters.sizes, rows.shape).cumsum(axis=1)
        units = [each.searchsorted(np.arange(n_cases), "right") for each in ends]
        return [
            (np.where(copies[study], shared[study, unit], rows[study]), unit)
            for study, unit in enumerate(units)
        ]
