"""Each diagnosis's areas on arrays, from the places of its positive cases.

It serves large pairs alone. tests/test_sweep.py holds it equal to the view diagnosis_auc.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def divided(numerator: Floats | Ints, denominator: Floats | Ints | float) -> Floats:
    """Divide, with NaN where a view has null."""
    quotient: Floats = numerator / np.where(np.greater(denominator, 0), denominator, np.nan)
    return quotient


def grouping(numbers: Ints, n: int) -> Ints:
    """Return the stable order of numbers below n, which takes linear time if n is small."""
    return np.argsort(numbers.astype(np.min_scalar_type(n)), kind="stable")


@dataclass(frozen=True)
class Places:
    """For each listed positive case, its diagnosis's entries above it, and at or above it."""

    diagnosis: Ints
    tp_above: Ints
    tp: Ints
    fp_above: Ints
    fp: Ints
    # By diagnosis:
    positives: Ints
    listed: Ints

    @classmethod
    def of(cls, diagnosis: Ints, level: Floats, is_reference: Flags, n_diagnoses: int) -> Self:
        """Diagnoses are numbered from 0, and an unlisted entry's level is NaN."""
        is_listed = ~np.isnan(level)

        def sorted_levels(kept: Flags) -> list[Floats]:
            """Sorting values is several times quicker than finding their order."""
            levels = -level[kept]
            ends = [np.count_nonzero(kept)]
            if n_diagnoses > 1:
                numbers = diagnosis[kept]
                levels = levels[grouping(numbers, n_diagnoses)]
                ends = np.cumsum(np.bincount(numbers, minlength=n_diagnoses)).tolist()
            parts = [levels[start:end] for start, end in pairwise([0, *ends])]
            for part in parts:
                part.sort()
            return parts

        hits, alarms = (sorted_levels(is_listed & each) for each in (is_reference, ~is_reference))
        tp_above, tp, fp_above, fp = (
            np.concatenate([a.searchsorted(b, side) for a, b in zip(among, hits, strict=True)])
            for among in (hits, alarms)
            for side in ("left", "right")
        )
        found, false = (np.array(list(map(len, each))) for each in (hits, alarms))
        numbers = np.repeat(np.arange(len(found)), found)
        positives = np.bincount(diagnosis[is_reference], minlength=len(found))
        return cls(numbers, tp_above, tp, fp_above, fp, positives, found + false)

    def total(self, values: Floats | Ints | None = None) -> Floats:
        """Add up by diagnosis, or count."""
        return np.bincount(self.diagnosis, values, len(self.positives)).astype(float)

    def areas(self, n_cases: int) -> tuple[Floats, Floats]:
        """Return each diagnosis's AUC and average precision. Unlisted cases tie last."""
        found = self.total()
        negatives = n_cases - self.positives
        unlisted = self.positives - found
        lost = self.total(self.fp_above + self.fp) + unlisted * (negatives + self.listed - found)
        precision = self.total(self.tp / (self.tp + self.fp))
        precision += unlisted * divided(self.positives, n_cases)
        return 1 - divided(lost / 2, self.positives * negatives), divided(precision, self.positives)

    def standard_errors(self, n_cases: int) -> tuple[Floats, Floats]:
        """Return those of each AUC, by Hanley and McNeil and by DeLong."""
        # As in their papers, m counts the positive cases and n the negative ones.
        m = self.positives.astype(float)
        found = self.total()
        n = n_cases - m
        auc = self.areas(n_cases)[0]

        def moments(ahead: Floats, peers: Floats, tied: Floats, below: Floats) -> list[Floats]:
            """What one positive case adds to the sums of the view diagnosis_areas."""
            of_negatives = below * (2 * ahead + peers) + tied * (ahead + peers / 4)
            return [(below + tied / 2) ** 2, of_negatives, tied**2 / 12, tied * peers / 12]

        counts = self.tp_above, self.tp - self.tp_above, self.fp - self.fp_above
        ahead, peers, tied = (each.astype(float) for each in counts)
        listed = moments(ahead, peers, tied, n[self.diagnosis] - self.fp)
        unlisted = moments(found, m - found, n - (self.listed - found), np.zeros_like(n))
        positive, negative, positive_ties, negative_ties = (
            divided(self.total(each) + (m - found) * last, m * n * size)
            for each, last, size in zip(listed, unlisted, (n, m, n, m), strict=True)
        )
        positive, negative = positive - auc**2, negative - auc**2
        spread = (m - 1) * (negative + negative_ties) + (n - 1) * (positive + positive_ties)
        hanley_mcneil = divided(auc * (1 - auc) + spread, m * n)
        delong = divided(positive, m - 1) + divided(negative, n - 1)
        return np.sqrt(abs(hanley_mcneil)), np.sqrt(abs(delong))
