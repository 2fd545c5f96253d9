"""The walk down a pair's entries, on arrays: the views' counts, several times sooner.

It serves large pairs alone. tests/test_sweep.py holds it equal to the views that define it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dxduck.metrics.places import Flags, Floats, Ints, Places, divided, grouping


@dataclass(frozen=True)
class Totals:
    """The entries at or above each point of the weighted ROC, and its 1 - specificity."""

    tp: Floats
    listed: Floats
    x: Floats


class Sweep:
    """The listed entries by diagnosis, each from its highest level down."""

    def __init__(
        self, diagnosis: Ints, level: Floats, is_reference: Flags, n_diagnoses: int
    ) -> None:
        """Diagnoses are numbered from 0, and an unlisted entry's level is NaN."""
        listed = np.flatnonzero(~np.isnan(level))
        down = listed[np.argsort(level[listed])[::-1]]
        is_new = _is_new(levels := level[down])
        self.levels = levels[is_new]
        by_diagnosis = grouping(diagnosis[down], n_diagnoses)
        self.order: Ints = down[by_diagnosis]
        self._point = (np.cumsum(is_new) - 1)[by_diagnosis]  # each entry's place in `levels`
        self.is_positive = is_reference[self.order]
        self.sizes = np.bincount(diagnosis[listed], minlength=n_diagnoses)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.positives = np.bincount(diagnosis[is_reference], minlength=n_diagnoses)

    @cached_property
    def n_steps(self) -> int:
        """Count the distinct levels of each diagnosis."""
        return int(np.count_nonzero(_is_new(self._keys())))

    def totals(self, n_cases: int) -> Totals:
        """Return every point, as the view threshold_sweep does."""
        return self._totals(np.ones(len(self.order)), n_cases - self.positives, self._point)

    def corners(self, weights: Floats, negatives: Floats) -> Totals:
        """Return only the points at which the curve turns, with a weight for each of `order`.

        They enclose the same areas, provided that every diagnosis has a negative case.
        """
        return self._totals(weights, negatives, self.corner)

    @cached_property
    def places(self) -> Places:
        """Where the positive entries stand, in the order of the walk."""
        keys = self._keys()
        positive_keys = keys[self.is_positive]
        diagnosis = positive_keys // max(len(self.levels), 1)
        first = self.starts[diagnosis]
        first_positive = diagnosis.searchsorted(diagnosis)
        above, through = (
            keys.searchsorted(positive_keys, side) - first for side in ("left", "right")
        )
        tp_above, tp = (
            positive_keys.searchsorted(positive_keys, side) - first_positive
            for side in ("left", "right")
        )
        fp_above, fp = above - tp_above, through - tp
        return Places(diagnosis, tp_above, tp, fp_above, fp, self.positives, self.sizes)

    def _keys(self) -> Ints:
        """Number each diagnosis and level, rising along `order`."""
        keys: Ints = self.each(np.arange(len(self.sizes)) * len(self.levels)) + self._point
        return keys

    @cached_property
    def corner(self) -> Ints:
        """Like `_point`, but neighbouring levels with no positive case are one."""
        rises = np.bincount(self._point[self.is_positive], minlength=len(self.levels)) > 0
        corner: Ints = (np.cumsum(rises | _is_new(rises)) - 1)[self._point]
        return corner

    def _totals(self, weights: Floats, negatives: Floats | Ints, point: Ints) -> Totals:
        # 1 - specificity is sum(n_test * fp / n_negative) / sum(n_test), over the diagnoses.
        alarms = self.running(weights)
        alarms *= self.running(weights * ~self.is_positive)
        steps = np.diff(alarms, prepend=0)
        firsts = self.starts[self.sizes > 0]
        steps[firsts] = alarms[firsts]
        steps /= self.each(np.where(negatives > 0, negatives, 1))

        n_points = int(point.max(initial=-1)) + 1

        def pooled(values: Floats, kept: Ints | slice = slice(None)) -> Floats:
            return np.cumsum(np.bincount(point[kept], values[kept], n_points), dtype=float)

        # A diagnosis that every case has can raise no false alarm, and so has no weight.
        universal = self.positions[self.each(negatives == 0)[self.positions]]
        listed = pooled(weights)
        x = divided(pooled(steps), listed - pooled(weights, universal))
        return Totals(pooled(weights, self.positions), listed, x)

    @cached_property
    def positions(self) -> Ints:
        """Where the positive entries stand."""
        return np.flatnonzero(self.is_positive)

    def running(self, values: Floats | Flags) -> Floats:
        """Add up within each diagnosis, down to each entry."""
        total = np.zeros(len(values) + 1)
        np.cumsum(values, out=total[1:])
        total[1:] -= self.each(total[self.starts])
        return total[1:]

    def remaining(self, values: Floats) -> Floats:
        """Add up within each diagnosis, from each entry down."""
        total = np.zeros(len(values) + 1)
        np.cumsum(values, out=total[1:])
        remaining: Floats = self.each(total[self.starts + self.sizes])
        remaining -= total[:-1]
        return remaining

    def total(self, values: Floats) -> Floats:
        """Add up each diagnosis."""
        sums = np.zeros(len(self.sizes))
        sums[self.sizes > 0] = np.add.reduceat(values, self.starts[self.sizes > 0])
        return sums

    def each(self, per_diagnosis: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(per_diagnosis, self.sizes)


def _is_new(values: NDArray[Any]) -> Flags:
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return is_new
