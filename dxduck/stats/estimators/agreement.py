"""Agreement beyond chance, and the side on which a grader errs."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from dxduck.metrics import forms
from dxduck.stats.arrays import Flags, Floats, ratio
from dxduck.stats.estimators.base import Estimator, OfWeights
from dxduck.stats.estimators.means import CaseMean
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.support import Support, unseen_share

F = TypeVar("F", bound=forms.WeightedKappa | forms.ManyRaters)
_NO_DISAGREEMENT = 1e-12


class Misgraded(CaseMean):
    @cached_property
    def values(self) -> Floats:
        form = self.metric.form
        assert isinstance(form, forms.Misgraded)
        truth, answer = self.answers.ordered
        return np.where(
            np.isnan(truth), np.nan, answer > truth if form.is_higher else answer < truth
        )


class _BeyondChance(OfWeights[F]):
    """One, less the disagreement that is seen over that which chance would give."""

    @property
    @abstractmethod
    def has_value(self) -> Flags: ...

    @property
    @abstractmethod
    def _disagreements(self) -> Floats:
        """Each case's; 0 where it has no value."""

    @abstractmethod
    def _by_chance(self, weights: Floats) -> Floats: ...

    @abstractmethod
    def _chance_slopes(self, weights: Floats) -> Floats:
        """Return the derivative of `_by_chance` by each case's weight."""

    @property
    def _unseen_disagreement(self) -> float:
        """What a case unlike any that was seen would add."""
        return 1

    @property
    def _distance_of_rarest(self) -> float:
        """The most that a class differs from the one side's classes, plus from the other's."""
        return 2

    @cached_property
    def support(self) -> Support:
        return Support.of("case", self.has_value, self.design)

    def at(self, weights: Floats) -> Floats:
        return self._corrected(self._seen(weights), self._by_chance(weights))

    def slopes(self) -> Floats:
        weights = self.design.weights
        seen = self._seen(weights)
        by_chance = self._by_chance(weights[:, None]).item()
        of_seen = ratio(self._disagreements - seen * self.has_value, self.has_value @ weights)
        slopes = ratio((1 - self.value) * self._chance_slopes(weights) - of_seen, by_chance)
        return np.asarray(np.nan_to_num(slopes) * weights)

    def bounds(self, estimate: Estimate, quantile: Any, doubt: float = 1) -> Floats:
        """Large errors are rare and weigh much, so a test allows for unseen ones too."""
        return super().bounds(estimate, quantile)

    def reach(self, quantile: Any) -> Floats:
        """Unseen cases that all disagree, and unseen cases that agree on the rarest class."""
        weights = self.design.weights
        n_trials = self.support.n_trials * self.design.cases_per_unit
        unseen = unseen_share(n_trials, quantile)
        seen = self._seen(weights) * (1 - unseen)
        by_chance = self._by_chance(weights[:, None]).item() * (1 - unseen)
        added = unseen * self._unseen_disagreement
        with_rarest = (1 - unseen) * (by_chance + unseen * self._distance_of_rarest)
        return np.array(
            [self._corrected(seen + added, by_chance + added), self._corrected(seen, with_rarest)]
        )

    def test(self, other: Self, method: str, inference: Inference) -> Result:
        return self.on_shared_cases(other, lambda a, b: Estimator.test(a, b, method, inference))

    def _seen(self, weights: Floats) -> Floats:
        return np.asarray(ratio(self._disagreements @ weights, self.has_value @ weights))

    @staticmethod
    def _corrected(seen: Floats, by_chance: Floats | float) -> Floats:
        return np.asarray(1 - seen / np.where(by_chance > _NO_DISAGREEMENT, by_chance, np.nan))


class WeightedKappa(_BeyondChance[forms.WeightedKappa]):
    """Each side's class is a point, placed so that a squared distance is an error's cost."""

    @cached_property
    def has_value(self) -> Flags:
        if self.form.power == 0:
            return np.ones(self.n_cases, bool)
        return ~np.isnan(self.answers.ordered[0])

    @cached_property
    def _points(self) -> list[sparse.csr_array]:
        """The truths and the answers, with a column per case."""
        if self.form.power == 0:
            entries = self.answers.entries
            return [
                _tallied(entries.where(side)) for side in (entries.is_reference, entries.is_usual)
            ]
        places = [np.nan_to_num(side) for side in self.answers.ordered]
        if self.form.power == 2:
            points: list[Any] = [np.outer(1, side) for side in places]
        else:  # a coordinate for each step that a class lies above
            steps = np.arange(1, np.max(places, initial=1))
            points = [np.less.outer(steps, side) for side in places]
        return [sparse.coo_array(side, dtype=float).tocsr() for side in points]

    @cached_property
    def _disagreements(self) -> Floats:
        truths, answers = self._points
        return _squared_lengths(truths - answers)

    @cached_property
    def _squares(self) -> Floats:
        truths, answers = self._points
        return _squared_lengths(truths) + _squared_lengths(answers)

    @property
    def _unseen_disagreement(self) -> float:
        """An error of one step more than any that was seen, within the scale."""
        if self.form.power == 0:
            return max(self._disagreements.max(initial=0), min(self.answers.entries.n_diagnoses, 2))
        truth, answer = (side[self.has_value] for side in self.answers.ordered)
        widest = np.ptp([truth, answer]) if len(truth) else 1
        steps = min(np.abs(truth - answer).max(initial=0) + 1, widest)
        return float(steps**self.form.power)

    @property
    def _distance_of_rarest(self) -> float:
        weights = self.design.weights[self.has_value]
        if not len(weights):
            return 0
        if self.form.power == 0:
            shares = sum(side @ weights for side in self._points) / weights.sum()
            return float(np.sum(shares) + max(2 - 2 * np.min(shares), 0))
        places = np.array(self.answers.ordered)[:, self.has_value]
        from_ends = [
            np.abs(places - end) ** self.form.power for end in (places.min(), places.max())
        ]
        return float(np.max(np.sum(from_ends, axis=1) @ weights) / weights.sum())

    def _by_chance(self, weights: Floats) -> Floats:
        total = self.has_value @ weights
        truth, answer = (ratio(side @ weights, total) for side in self._points)
        return np.asarray(
            ratio(self._squares @ weights, total) - 2 * np.sum(truth * answer, axis=0)
        )

    def _chance_slopes(self, weights: Floats) -> Floats:
        total = self.has_value @ weights
        truths, answers = self._points
        truth, answer = (ratio(side @ weights, total) for side in self._points)
        by_case = self._squares - 2 * (truths.T @ answer + answers.T @ truth)
        return np.asarray(ratio(by_case - ratio(by_case @ weights, total) * self.has_value, total))


class ManyRaters(_BeyondChance[forms.ManyRaters]):
    """Takes an entry for each rating. Cases may have different numbers of them.

    As in Gwet (Br J Math Stat Psychol 61:29, 2008), a case that only one rater saw counts in the
    classes' shares alone. The raters are fixed, and the cases random.
    """

    @cached_property
    def _votes(self) -> sparse.csr_array:
        return _tallied(self.answers.entries)

    @cached_property
    def _n_raters(self) -> Floats:
        return np.asarray(self._votes.sum(axis=0))

    @cached_property
    def _shares(self) -> sparse.csr_array:
        return sparse.csr_array(self._votes / np.maximum(self._n_raters, 1))

    @property
    def has_value(self) -> Flags:
        return self._n_raters > 1

    @cached_property
    def _disagreements(self) -> Floats:
        n = self._n_raters
        return np.asarray(np.nan_to_num(ratio(n**2 - _squared_lengths(self._votes), n * (n - 1))))

    def _of_diversity(self, diversity: Floats) -> Floats:
        """Take the chance that two ratings drawn from all of them differ."""
        if self.form.chance == "fleiss":
            return diversity
        return np.asarray(1 - ratio(diversity, self._votes.shape[0] - 1))

    def _by_chance(self, weights: Floats) -> Floats:
        shares = ratio(self._shares @ weights, (self._n_raters > 0) @ weights)
        return self._of_diversity(1 - np.sum(shares**2, axis=0))

    def _chance_slopes(self, weights: Floats) -> Floats:
        is_rated = self._n_raters > 0
        shares = ratio(self._shares @ weights, is_rated @ weights)
        rise = np.diff(self._of_diversity(np.array([0.0, 1.0]))).item()
        by_case = shares @ shares * is_rated - self._shares.T @ shares
        return np.asarray(2 * rise * ratio(by_case, is_rated @ weights))


def _tallied(entries: Entries) -> sparse.csr_array:
    """Return a row per diagnosis and a column per case."""
    cells, shape = (entries.diagnosis, entries.case), (entries.n_diagnoses, entries.n_cases)
    return sparse.csr_array((np.ones(len(entries.case)), cells), shape=shape)


def _squared_lengths(points: sparse.csr_array) -> Floats:
    return np.asarray((points * points).sum(axis=0))
