"""Curves and areas under case weights. Entries are sorted once; a resample only reweights them.

Weights have a row per case and a column per resample, and so do all results.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dxduck.stats.arrays import Flags, Floats, Ints, or_one, ratio
from dxduck.stats.measures.entries import Entries

_NO_WIDTH = 1e-30


def _summer(rows: Ints, columns: Ints, n_rows: int, n_columns: int) -> sparse.csr_array:
    """Return the matrix that adds up the given columns into rows, which must be in order."""
    starts = np.append(0, np.cumsum(np.bincount(rows, minlength=n_rows))).astype(np.int32)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, columns.astype(np.int32), starts), shape=(n_rows, n_columns))


def _changes(*keys: Ints | Floats | Flags) -> Flags:
    is_start = np.zeros(len(keys[0]), bool)
    is_start[:1] = True
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return is_start


class _Walk:
    """Each diagnosis's entries from the highest level down, in steps."""

    def __init__(self, entries: Entries, merge_runs: bool) -> None:
        order = entries.sweep.order
        diagnosis, level = entries.diagnosis[order], entries.level[order]
        is_positive, case = entries.is_reference[order], entries.case[order]
        is_start = _changes(diagnosis, level)
        if merge_runs:  # neighbouring levels with no positive case are one step to an area
            step = np.cumsum(is_start) - 1
            has_positive = np.bincount(step, is_positive)[step] > 0
            is_start &= has_positive | _changes(diagnosis, has_positive)
        step = np.cumsum(is_start, dtype=np.int32) - 1
        self.level, self.diagnosis = level[is_start], diagnosis[is_start]
        shape = len(self.level), entries.n_cases
        self._positives = _summer(step[is_positive], case[is_positive], *shape)
        self._negatives = _summer(step[~is_positive], case[~is_positive], *shape)
        self._first_step = np.searchsorted(self.diagnosis, np.arange(entries.n_diagnoses))
        self._first_step = self._first_step.clip(max=max(len(self.level) - 1, 0))

        truth = np.flatnonzero(entries.is_reference)
        truth = truth[np.argsort(entries.diagnosis[truth], kind="stable")]
        self._reference = _summer(
            entries.diagnosis[truth], entries.case[truth], entries.n_diagnoses, entries.n_cases
        )
        self.size = max(*shape, entries.n_diagnoses)

    def totals(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return each diagnosis's positive and negative cases."""
        positives = self._reference @ weights
        return positives, weights.sum(axis=0) - positives

    def steps(self, weights: Floats) -> tuple[Floats, Floats]:
        return self._positives @ weights, self._negatives @ weights

    def running(self, steps: Floats) -> Floats:
        """Add up steps within each diagnosis."""
        total = np.cumsum(steps, axis=0)
        if len(self._first_step) > 1 and len(steps):
            total -= (total[self._first_step] - steps[self._first_step])[self.diagnosis]
        return total


class _Counts(NamedTuple):
    """Cases by diagnosis, then by step."""

    positives: Floats
    negatives: Floats
    unlisted_positives: Floats
    new_tp: Floats
    new_fp: Floats
    fp: Floats


class Areas(_Walk):
    """The per-diagnosis areas of the view diagnosis_auc."""

    def __init__(self, entries: Entries) -> None:
        super().__init__(entries, merge_runs=True)
        n_steps = len(self.level)
        self._by_diagnosis = _summer(
            self.diagnosis, np.arange(n_steps), entries.n_diagnoses, n_steps
        )

    def auc(self, weights: Floats) -> Floats:
        return self._auc(self._counted(weights))

    def average_precision(self, weights: Floats) -> Floats:
        return self._average_precision(self._counted(weights))

    def both(self, weights: Floats) -> tuple[Floats, Floats]:
        counts = self._counted(weights)
        return self._auc(counts), self._average_precision(counts)

    def mean_sensitivity(self, weights: Floats, width: float) -> Floats:
        """Return the area over the first `width` of the false positive rate, over that width."""
        positives, negatives, unlisted, new_tp, new_fp, fp = self._counted(weights)
        reach = width * negatives

        def to_the_right(foot: Floats, head: Floats, reach: Floats) -> Floats:
            """The width under a straight rise from one count of false positives to another."""
            inside = np.clip(reach, foot, head) - foot
            under: Floats = inside**2 / (2 * np.maximum(head - foot, _NO_WIDTH))
            return under + np.maximum(reach - head, 0)

        area = self._by_diagnosis @ (new_tp * to_the_right(fp - new_fp, fp, reach[self.diagnosis]))
        area += unlisted * to_the_right(self._by_diagnosis @ new_fp, negatives, reach)
        rates: Floats = ratio(area, positives * reach)
        return rates

    def _counted(self, weights: Floats) -> _Counts:
        positives, negatives = self.totals(weights)
        new_tp, new_fp = self.steps(weights)
        unlisted = positives - self._by_diagnosis @ new_tp
        return _Counts(positives, negatives, unlisted, new_tp, new_fp, self.running(new_fp))

    def _auc(self, counts: _Counts) -> Floats:
        positives, negatives, unlisted, new_tp, new_fp, fp = counts
        lost = self._by_diagnosis @ (new_tp * (fp - new_fp / 2))
        lost += unlisted * (negatives + self._by_diagnosis @ new_fp) / 2
        areas: Floats = 1 - ratio(lost, positives * negatives)
        return areas

    def _average_precision(self, counts: _Counts) -> Floats:
        positives, negatives, unlisted, new_tp, _, fp = counts
        tp = self.running(new_tp)
        found = self._by_diagnosis @ (new_tp * tp / or_one(tp + fp))
        areas: Floats = ratio(found + unlisted * ratio(positives, positives + negatives), positives)
        return areas


@dataclass(frozen=True)
class Points:
    """A curve's points, a row per level from the highest. x is NaN where undefined."""

    tp: Floats
    fp: Floats
    x: Floats
    n_positive: Floats

    def path(self) -> tuple[Floats, Floats]:
        """Return x and y from (0, 0) through the defined points to (1, 1)."""
        is_defined = ~np.isnan(self.x)
        start = ratio(0 * self.n_positive, self.n_positive)[None]
        y = np.where(is_defined, ratio(self.tp, self.n_positive), start)
        x = np.where(is_defined, self.x, 0)
        return np.vstack([start, x, start + 1]), np.vstack([start, y, start + 1])

    def area(self) -> Floats:
        x, y = self.path()
        has_point = (x[1:-1] + y[1:-1] > 0).any(axis=0)
        return np.where(has_point, np.trapezoid(y, x, axis=0), np.nan)

    def average_precision(self) -> Floats:
        found = np.diff(self.tp, axis=0, prepend=0) * self.tp / or_one(self.tp + self.fp)
        area: Floats = ratio(found.sum(axis=0), self.n_positive)
        return area


class Curve(_Walk):
    """The weighted ROC of the view threshold_sweep; the ordinary ROC for one diagnosis."""

    def __init__(self, entries: Entries) -> None:
        super().__init__(entries, merge_runs=False)
        order = np.argsort(-self.level, kind="stable")
        is_start = _changes(self.level[order])
        self.levels = self.level[order][is_start]
        point = np.cumsum(is_start, dtype=np.int32) - 1
        self._by_level = _summer(point, order, len(self.levels), len(order))

    def points(self, weights: Floats) -> Points:
        positives, negatives = self.totals(weights)
        new_tp, new_fp = self.steps(weights)
        new_listed = new_tp + new_fp
        # The step in n_test * fp, as n_test and fp each grow by their new cases.
        false_alarms = self.running(new_fp) * new_listed
        false_alarms += (self.running(new_listed) - new_listed) * new_fp
        false_alarms /= or_one(negatives)[self.diagnosis]
        new_listed *= (negatives > 0)[self.diagnosis]
        x = ratio(self._pooled(false_alarms), self._pooled(new_listed))
        return Points(self._pooled(new_tp), self._pooled(new_fp), x, positives.sum(axis=0))

    def area(self, weights: Floats) -> Floats:
        return self.points(weights).area()

    def sensitivity_at(self, weights: Floats, specificity: Floats) -> Floats:
        """Read the curve where it last leaves the region at least this specific."""
        x, y = self.points(weights).path()
        target = 1 - specificity
        last = len(x) - 1 - np.argmax(x[::-1] <= target + 1e-12, axis=0)
        following = np.minimum(last + 1, len(x) - 1)
        column = np.arange(x.shape[1])
        x0, x1 = x[last, column], x[following, column]
        y0, y1 = y[last, column], y[following, column]
        share = np.nan_to_num(ratio(target - x0, x1 - x0)).clip(0, 1)
        return np.where(np.isnan(target), np.nan, y0 + share * (y1 - y0))

    def _pooled(self, steps: Floats) -> Floats:
        total: Floats = self._by_level @ steps
        return np.cumsum(total, axis=0, out=total)


class Corners:
    """The areas under a large `Curve`, from the points at which it turns."""

    def __init__(self, entries: Entries) -> None:
        self._sweep, self._case, self._truths = entries.sweep, entries.swept_cases, entries.truths

    def points(self, weights: Floats) -> Points | None:
        """Take one column of weights. Return None if they leave a diagnosis no negative case."""
        case_weights = weights[:, 0].astype(float)
        truths = self._truths
        positives = np.bincount(truths.diagnosis, case_weights[truths.case], truths.n_diagnoses)
        negatives = case_weights.sum() - positives
        if not negatives.all():
            return None
        totals = self._sweep.corners(case_weights[self._case], negatives)
        tp, listed, x = (each[:, None] for each in (totals.tp, totals.listed, totals.x))
        return Points(tp, listed - tp, x, positives.sum(keepdims=True))


class UsualOutput:
    """The rates of the usual output: weighted, or the ordinary ones for one diagnosis."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._cells = [self._counter(cell) for cell in entries.cells()[:3]]
        self.size = max(entries.n_cases, entries.n_diagnoses)

    def _counter(self, flags: Flags) -> sparse.csr_array:
        entries = self._entries
        diagnosis, case = entries.diagnosis[flags], entries.case[flags]
        order = np.argsort(diagnosis, kind="stable")
        return _summer(diagnosis[order], case[order], entries.n_diagnoses, entries.n_cases)

    @cached_property
    def _every_entry(self) -> sparse.csr_array:
        return self._counter(np.ones(len(self._entries.case), bool))

    def n_entries(self, weights: Floats) -> Floats:
        counts: Floats = self._every_entry @ weights
        return counts

    def tables(self, weights: Floats) -> Floats:
        """Return tp, fp, fn and tn, each with a row per diagnosis."""
        tp, fp, fn = (cell @ weights for cell in self._cells)
        return np.array([tp, fp, fn, weights.sum(axis=0) - tp - fp - fn])

    def rates(self, weights: Floats) -> dict[str, Floats]:
        """Return the point that the usual output makes on the curve."""
        tables = self.tables(weights)
        tp, _, fn, _ = tables.sum(axis=1)
        sums = (term.sum(axis=0) for term in specificity_terms(tables))
        return {"sensitivity": ratio(tp, tp + fn), "specificity": weighted_specificity(*sums)}


def specificity_terms(tables: Floats) -> list[Floats]:
    """Return what each diagnosis adds to the sums of `weighted_specificity`."""
    tp, fp, fn, tn = tables
    weight = np.where(fp + tn > 0, tp + fp, 0)
    return [weight * fp / or_one(fp + tn), weight, tp + fp, fn, tn]


def weighted_specificity(
    false_alarms: Floats, weight: Floats, n_listed: Floats, fn: Floats, tn: Floats
) -> Floats:
    """Weight each diagnosis by how often it is listed. Listing nothing raises no alarm."""
    is_clear = (n_listed == 0) & ((fn == 0) | (tn > 0))
    return np.where(is_clear, 1, 1 - ratio(false_alarms, weight))
