"""Cases with one true cause and one answer each, as verbal autopsy has them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from dxduck.stats.arrays import Flags, Floats
from dxduck.stats.measures.entries import Entries


@dataclass(frozen=True)
class Causes:
    """Each matrix has a row per cause and a column per case.

    A case with no reference diagnosis is in neither, and one with no answer only in the truths.
    """

    truths: sparse.csr_array
    answers: sparse.csr_array

    @classmethod
    def of(cls, ranked: Entries) -> Self:
        """Take entries whose levels are negated ranks."""
        truth, first = ranked.where(ranked.is_reference), ranked.where(ranked.level == -1)
        shape = ranked.n_diagnoses, ranked.n_cases
        has_truth = np.bincount(truth.case, minlength=ranked.n_cases) > 0

        def matrix(entries: Entries) -> sparse.csr_array:
            cells = entries.diagnosis, entries.case
            return sparse.csr_array((np.ones(len(entries.case)), cells), shape=shape)

        return cls(matrix(truth), matrix(first.where(has_truth[first.case])))

    @cached_property
    def n_causes(self) -> int:
        return int(np.count_nonzero(self.truths.sum(axis=1)))

    @cached_property
    def has_truth(self) -> Flags:
        return np.asarray(self.truths.sum(axis=0) > 0)

    @property
    def hits(self) -> Floats:
        """Whether each answer is right; NaN where the case has no reference diagnosis."""
        return np.where(self.has_truth, (self.truths * self.answers).sum(axis=0), np.nan)

    @cached_property
    def lack(self) -> str | None:
        """Say why the reference allows no measure of causes, if it allows none."""
        if (self.truths.sum(axis=0) > 1).any():
            return "gives some cases several diagnoses"
        return "has fewer than two diagnoses in these cases" if self.n_causes < 2 else None
