"""A pair's judged entries as arrays: what resampling recomputes the views' estimates from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from dxduck.metrics.sweep import Sweep
from dxduck.stats.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Entries:
    """One element per case and diagnosis that either side lists. Both are numbered from 0."""

    n_cases: int
    n_diagnoses: int
    case: Ints
    diagnosis: Ints
    level: Floats  # the score or negated rank; NaN where unlisted
    is_usual: Flags
    is_reference: Flags

    @classmethod
    def of_classifier(cls, truth: Flags, scores: Floats) -> Self:
        n = len(truth)
        return cls(n, 1, np.arange(n), np.zeros(n, int), scores, np.zeros(n, bool), truth)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Take each part's cases as further cases. All number the diagnoses alike."""
        starts = np.cumsum([0, *(each.n_cases for each in parts)])
        columns = (
            (each.case + start, each.diagnosis, each.level, each.is_usual, each.is_reference)
            for each, start in zip(parts, starts, strict=False)
        )
        stacked = map(np.concatenate, zip(*columns, strict=True))
        return cls(int(starts[-1]), parts[0].n_diagnoses, *stacked)

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep(self.diagnosis, self.level, self.is_reference, self.n_diagnoses)

    @cached_property
    def swept_cases(self) -> Ints:
        return self.case[self.sweep.order].astype(np.intp)

    @cached_property
    def truths(self) -> Self:
        return self.where(self.is_reference)

    def where(self, kept: Flags) -> Self:
        if kept.all():
            return self
        return replace(
            self,
            case=self.case[kept],
            diagnosis=self.diagnosis[kept],
            level=self.level[kept],
            is_usual=self.is_usual[kept],
            is_reference=self.is_reference[kept],
        )

    def among(self, cases: Flags) -> Self:
        kept = self.where(cases[self.case])
        numbers = np.cumsum(cases, dtype=np.int32) - 1
        return replace(kept, n_cases=int(cases.sum()), case=numbers[kept.case])

    def only(self, diagnosis: int) -> Self:
        kept = self.where(self.diagnosis == diagnosis)
        return replace(kept, n_diagnoses=1, diagnosis=np.zeros_like(kept.diagnosis))

    def cut_at(self, level: float | Floats) -> Self:
        return replace(self, is_usual=self.level >= level)

    def per_case(self, flags: Flags) -> Floats:
        return np.bincount(self.case[flags], minlength=self.n_cases).astype(float)

    def per_diagnosis(self, flags: Flags) -> Floats:
        return np.bincount(self.diagnosis[flags], minlength=self.n_diagnoses).astype(float)

    def cells(self) -> list[Flags]:
        """Whether each entry is a tp, an fp, an fn or a tn of the usual output."""
        usual, truth = self.is_usual, self.is_reference
        return [usual & truth, usual & ~truth, ~usual & truth, ~usual & ~truth]

    def calls(self) -> tuple[Flags, Flags]:
        """For one diagnosis: whether each case has it, and whether it was called."""
        return self.per_case(self.is_reference) > 0, self.per_case(self.is_usual) > 0

    def scores(self) -> Floats:
        """For one diagnosis: each case's place among the levels, unlisted cases lowest."""
        is_listed = ~np.isnan(self.level)
        scores = np.zeros(self.n_cases)
        scores[self.case[is_listed]] = 1 + np.unique(self.level[is_listed], return_inverse=True)[1]
        return scores
