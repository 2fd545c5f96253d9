"""The derivatives of the areas by each case's weight, in a few passes over the sorted entries.

Every diagnosis must have a negative case. tests/test_gradients.py holds each to the finite
differences of its estimator.
"""

from typing import NamedTuple

import numpy as np

from dxduck.stats.arrays import Floats, Ints, ratio
from dxduck.stats.measures.entries import Entries


class Gradient(NamedTuple):
    value: float
    by_case: Floats


def of_pooled_areas(entries: Entries) -> list[Gradient]:
    """Return those of the weighted area and of the average precision of all listed entries."""
    sweep = entries.sweep
    n_positive = sweep.positives.sum()
    negatives = entries.n_cases - sweep.positives * 1.0
    ones = np.ones(len(sweep.order))
    totals = sweep.corners(ones, negatives)
    tp, listed = totals.tp, totals.listed
    corner_of_positive = sweep.corner[sweep.positions]

    x, y = np.r_[0, totals.x, 1], np.r_[0, tp / n_positive, 1]
    by_alarms, by_tp = (y[:-2] - y[2:]) / (2 * listed), (x[2:] - x[:-2]) / (2 * n_positive)
    # Each diagnosis adds n_test * fp / n_negative to the alarms, from an entry until its next.
    span = _from_here(by_alarms)[sweep.corner]
    lasts = (sweep.starts + sweep.sizes - 1)[sweep.sizes > 0]
    last_spans = span[lasts]
    span[:-1] -= span[1:]
    span[lasts] = last_spans
    span /= sweep.each(negatives)
    n_test = sweep.running(ones)
    by_n_test = sweep.running(~sweep.is_positive) * span
    by_negatives = -sweep.total(n_test * by_n_test) / negatives
    by_fp = sweep.remaining(n_test * span)
    by_fp[sweep.positions] = _from_here(by_tp)[corner_of_positive]
    by_entry: Floats = (
        by_fp + sweep.remaining(by_n_test) - _from_here(by_alarms * totals.x)[sweep.corner]
    )
    area = _by_case(
        entries, by_entry, -(by_tp @ tp) / n_positive - by_negatives, by_negatives.sum()
    )

    by_tp = np.diff(tp, prepend=0) / (listed * n_positive)
    precision = by_tp @ tp
    by_entry = _from_here(-by_tp * tp / listed)[sweep.corner]
    by_corner = _from_here(by_tp) + tp / (listed * n_positive)
    by_entry[sweep.positions] += by_corner[corner_of_positive]
    by_truth = np.full(entries.n_diagnoses, -precision / n_positive)
    return [
        Gradient(float(np.trapezoid(y, x)), area),
        Gradient(float(precision), _by_case(entries, by_entry, by_truth, 0)),
    ]


def of_macro_areas(entries: Entries) -> list[Gradient]:
    """Return those of the mean AUC and the mean average precision of the diagnoses present."""
    sweep, n_cases = entries.sweep, entries.n_cases
    places, positives = sweep.places, sweep.positives
    of_positive = places.diagnosis
    found = places.total()
    negatives = n_cases - positives
    unlisted = positives - found
    n_present = np.count_nonzero(positives)
    auc, precision = map(np.nan_to_num, places.areas(n_cases))
    share = np.nan_to_num(ratio(1, positives * n_present))  # of the mean, for each positive case
    above, through = places.tp_above + places.fp_above, places.tp + places.fp

    # A positive case loses to each negative above it, and half to one that ties.
    half = share / (2 * negatives)
    last = half * (negatives + sweep.sizes - found)  # what an unlisted one loses
    starts = sweep.starts[of_positive]
    n_listed = len(sweep.order)
    by_entry = _spread(
        -np.tile(half[of_positive], 2), np.tile(starts, 2), np.r_[above, through], n_listed
    )
    by_entry -= sweep.each(half * unlisted)
    by_entry[sweep.positions] = last[of_positive] - half[of_positive] * (
        places.fp_above + places.fp
    )
    by_negatives = half * (2 * (1 - auc) * positives - unlisted)
    by_truth = share * (1 - auc) - last - by_negatives
    of_auc = _by_case(entries, by_entry, by_truth, by_negatives.sum())

    gain, prevalence = share[of_positive] / through, positives / n_cases
    by_entry = _spread(-gain * places.tp / through, starts, through, n_listed)
    by_tp = _spread(gain, of_positive.searchsorted(of_positive), places.tp, len(of_positive))
    by_entry[sweep.positions] += by_tp + gain * places.tp - (share * prevalence)[of_positive]
    by_truth = share * (prevalence + unlisted / n_cases - precision)
    of_precision = _by_case(entries, by_entry, by_truth, -(share * unlisted) @ prevalence / n_cases)
    return [
        Gradient(float(auc.sum() / n_present), of_auc),
        Gradient(float(precision.sum() / n_present), of_precision),
    ]


def _from_here(values: Floats) -> Floats:
    """Add up each value and all that follow it."""
    return np.cumsum(values[::-1])[::-1]


def _spread(values: Floats, starts: Ints, lengths: Ints, n: int) -> Floats:
    """Add each value to a run of n places."""
    steps = np.bincount(np.r_[starts, starts + lengths], np.r_[values, -values], n + 1)
    return np.cumsum(steps[:-1], dtype=float)


def _by_case(entries: Entries, by_entry: Floats, by_truth: Floats, by_any: float) -> Floats:
    """Add up what a case brings: its listed entries, its reference diagnoses, and itself."""
    truths, n = entries.truths, entries.n_cases
    listed = np.bincount(entries.swept_cases, by_entry, n)
    return listed + np.bincount(truths.case, by_truth[truths.diagnosis], n) + by_any
