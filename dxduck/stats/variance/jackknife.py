"""The jackknife, from the estimates that leave out each unit: a case, or a cluster of cases."""

from collections.abc import Callable
from math import nan

import numpy as np
from scipy import sparse

from dxduck.stats.arrays import Floats, Ints, effective_units, ratio, unit_sums
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.estimate import Estimate


def from_left_out(value: float, left_out: Floats, sizes: Floats) -> Estimate:
    """The bias allows for units of unequal size (Busing et al., Stat Comput 9:3, 1999)."""
    n = len(left_out)
    df = effective_units(sizes) - 1
    if n < 2:
        return Estimate(value, np.full(n, nan), df, nan)
    left_out = np.where(np.isnan(left_out), value, left_out)  # without a source's only call, say
    bias = float((1 - sizes / sizes.sum()) @ (left_out - value))
    return Estimate(value, np.sqrt((n - 1) / n) * (left_out.mean() - left_out), df, bias)


def of_ratio(numerators: Floats, denominators: Floats, units: Ints | None) -> Estimate:
    """Jackknife sum(numerators) / sum(denominators), given per case."""
    top, bottom = unit_sums(numerators, units), unit_sums(denominators, units)
    return from_left_out(
        float(ratio(top.sum(), bottom.sum())),
        ratio(top.sum() - top, bottom.sum() - bottom),
        unit_sums(np.ones(len(numerators)), units),
    )


Terms = Callable[[Floats, Floats], list[Floats]]


class LeaveOut:
    """Leave each unit out of sums over the diagnoses in closed form, linear in the entries.

    A unit of m cases takes m true negatives from every diagnosis, which is worked out once per
    size. Only the diagnoses that the unit lists or has then need a correction.
    """

    def __init__(self, entries: Entries, units: Ints | None) -> None:
        self.sizes = unit_sums(np.ones(entries.n_cases), units)
        cell = (2 * ~entries.is_usual + ~entries.is_reference).astype(np.int32)
        kind = 4 * entries.diagnosis + cell
        counts = np.bincount(kind, minlength=4 * entries.n_diagnoses).reshape(-1, 4).T
        self.tables = _tables(counts, entries.n_cases)
        self.n_entries = counts.sum(axis=0) * 1.0
        # A part is what one unit holds of one diagnosis. Single cases have just four kinds of it.
        unit_cells: Floats
        if units is None:
            unit, part = entries.case, kind
            self._diagnosis = np.repeat(np.arange(entries.n_diagnoses), 4)
            unit_cells = np.tile(np.eye(4), entries.n_diagnoses)
            self._size = np.ones(len(self._diagnosis))
        else:
            width = np.int64(entries.n_diagnoses)
            keys, held = np.unique(
                units[entries.case] * width + entries.diagnosis, return_inverse=True
            )
            unit = keys // width
            part = np.arange(len(keys))
            self._diagnosis = keys % width
            unit_cells = (
                np.bincount(4 * held + cell, minlength=4 * len(keys)).reshape(-1, 4).T * 1.0
            )
            self._size = self.sizes[unit]
        self._unit_tables = _tables(unit_cells, self._size)
        self._unit_entries = unit_cells.sum(axis=0)
        shape = len(self.sizes), len(self._diagnosis)
        self._parts = sparse.coo_array((np.ones(len(unit)), (unit, part)), shape=shape)

    def left_out(self, terms: Terms, statistic: Callable[..., Floats]) -> Floats:
        """`terms` takes tables and their numbers of entries; `statistic` takes the terms' sums."""
        if not len(self.sizes):
            return self.sizes
        one_tn = np.array([[0], [0], [0], [1]])

        def sums(size: float) -> list[float]:
            return [term.sum() for term in terms(self.tables - size * one_tn, self.n_entries)]

        distinct, size_index = np.unique(self.sizes, return_inverse=True)
        left_out = np.array([sums(size) for size in distinct])[size_index].T
        tables, n_entries = self.tables[:, self._diagnosis], self.n_entries[self._diagnosis]
        assumed = terms(tables - self._size * one_tn, n_entries)
        actual = terms(tables - self._unit_tables, n_entries - self._unit_entries)
        for total, right, wrong in zip(left_out, actual, assumed, strict=True):
            total += self._parts @ (right - wrong)
        return statistic(*left_out)


def _tables(entries_by_cell: Floats | Ints, n_cases: float | Floats) -> Floats:
    """Complete the counts of entries: a case with no entry is a true negative too."""
    tp, fp, fn, _ = entries_by_cell
    return np.array([tp, fp, fn, n_cases - tp - fp - fn], float)
