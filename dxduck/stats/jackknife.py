"""The jackknife, from the estimates that leave out each unit: a case, or a cluster of cases."""

from dataclasses import dataclass
from math import nan

import numpy as np

from dxduck.stats.arrays import Floats, Ints, ratio, unit_sums
from dxduck.stats.entries import Entries


@dataclass(frozen=True)
class Jackknife:
    estimate: float
    left_out: Floats
    sizes: Floats

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        return Jackknife(self.estimate - other.estimate, self.left_out - other.left_out, self.sizes)

    @property
    def bias(self) -> float:
        """Busing et al. (1999), which allows for units of unequal size."""
        return float((1 - self.sizes / self.sizes.sum()) @ (self.left_out - self.estimate))

    @property
    def se(self) -> float:
        n = len(self.left_out)
        return float(np.sqrt((n - 1) * np.var(self.left_out))) if n > 1 else nan

    @property
    def df(self) -> float:
        return effective_units(self.sizes) - 1


def effective_units(sizes: Floats) -> float:
    """Count the units, fewer if some hold most cases: their variance is known less well."""
    n = int(np.count_nonzero(sizes))
    return max(float(sizes.sum() ** 2 / (sizes @ sizes)), min(n, 2)) if n else 0.0


def of_ratio(numerators: Floats, denominators: Floats, units: Ints | None) -> Jackknife:
    """Jackknife sum(numerators) / sum(denominators), given per case."""
    top, bottom = unit_sums(numerators, units), unit_sums(denominators, units)
    return Jackknife(
        float(ratio(top.sum(), bottom.sum())),
        ratio(top.sum() - top, bottom.sum() - bottom),
        unit_sums(np.ones(len(numerators)), units),
    )


def of_weighted_mean(metric: str, entries: Entries, units: Ints | None) -> Jackknife:
    if metric == "specificity":
        return _of_specificity(entries, units)
    denominator = entries.is_reference if metric == "sensitivity" else entries.is_usual
    matches = entries.per_case(entries.is_usual & entries.is_reference)
    return of_ratio(matches, entries.per_case(denominator), units)


def _of_specificity(entries: Entries, units: Ints | None) -> Jackknife:
    """Leave out each unit in closed form, linear in the entries.

    A unit of m cases takes m negatives from every diagnosis, which is worked out once per
    size. Only the diagnoses that the unit lists or has then need a correction.
    """
    entries = entries.where(entries.is_usual | entries.is_reference)
    sizes = unit_sums(np.ones(entries.n_cases), units)
    counted = (entries.is_usual, entries.is_usual & ~entries.is_reference, entries.is_reference)
    n_test, fp, n_reference = map(entries.per_diagnosis, counted)
    n_negative = entries.n_cases - n_reference

    def sums(n_test: Floats, fp: Floats, n_negative: Floats) -> list[Floats]:
        is_defined = n_negative > 0
        return [is_defined * n_test * fp / np.maximum(n_negative, 1), is_defined * n_test]

    def specificity(false_alarms: Floats, weight: Floats, n_listed: Floats) -> Floats:
        return np.where(n_listed == 0, 1, 1 - ratio(false_alarms, weight))

    distinct, size_index = np.unique(sizes, return_inverse=True)
    by_size = [[part.sum() for part in sums(n_test, fp, n_negative - size)] for size in distinct]
    left_out = np.array(by_size).reshape(-1, 2)[size_index].T.copy()

    unit, diagnosis, own = entries.case, entries.diagnosis, list(counted)
    if units is not None:
        width = np.int64(entries.n_diagnoses)
        cells, cell = np.unique(units[unit] * width + diagnosis, return_inverse=True)
        unit, diagnosis = cells // width, cells % width
        own = [np.bincount(cell, flags) for flags in counted]  # type: ignore[misc]
    for start in range(0, len(unit), 1_000_000):  # bounds the temporary arrays
        part = slice(start, start + 1_000_000)
        d, u = diagnosis[part], unit[part]
        negatives = n_negative[d] - sizes[u]
        assumed = sums(n_test[d], fp[d], negatives)
        actual = sums(n_test[d] - own[0][part], fp[d] - own[1][part], negatives + own[2][part])
        for total, right, wrong in zip(left_out, actual, assumed, strict=True):
            total += np.bincount(u, right - wrong, len(sizes))

    n_listed = n_test.sum() - unit_sums(entries.per_case(entries.is_usual), units)
    false_alarms, weight = (part.sum() for part in sums(n_test, fp, n_negative))
    estimate = specificity(false_alarms, weight, n_test.sum()) if entries.n_cases else nan
    return Jackknife(float(estimate), specificity(left_out[0], left_out[1], n_listed), sizes)
