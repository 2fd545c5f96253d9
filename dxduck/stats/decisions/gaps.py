"""The gap between two separate sets of cases, from each one's own estimate and intervals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from dxduck.stats.arrays import Floats, ratio
from dxduck.stats.classical.proportions import unpaired_interval
from dxduck.stats.results import Inference


class Bounded(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def gap_interval(a: Bounded, b: Bounded) -> Floats:
    return np.array(unpaired_interval(a.value, a[1:], b.value, b[1:]))


def gap_p_value(intervals: Mapping[float, Floats], gap: Floats) -> Floats:
    """Return the level at which a gap's interval just reaches 0, as a two-sided p-value.

    `intervals` holds it at some levels, in rising order. Between them its end moves straight with
    the normal quantile, and past the last no slower than it did.
    """
    quantiles = np.array([0, *(Inference(level).quantile() for level in intervals)])
    towards_zero = [np.where(gap > 0, gap - low, high - gap) for low, high in intervals.values()]
    margins = np.maximum.accumulate([0 * gap, *towards_zero])
    distance = np.abs(gap)
    column = np.arange(len(gap))
    start = np.sum(margins < distance, axis=0).clip(1, len(intervals)) - 1
    slope = (margins[start + 1, column] - margins[start, column]) / np.diff(quantiles)[start]
    is_beyond = distance > margins[-1]
    slope = np.where(is_beyond, np.maximum(slope, margins[-1] / quantiles[-1]), slope)
    start = start + is_beyond
    z = quantiles[start] + ratio(distance - margins[start, column], slope)
    return np.where(np.isnan(margins[-1]), np.nan, np.where(gap == 0, 1, 2 * special.ndtr(-z)))


def delong_p_value(gap: Floats, se_a: Floats, se_b: Floats) -> Floats:
    """DeLong's test of two areas from separate cases."""
    p_values: Floats = 2 * special.ndtr(-ratio(np.abs(gap), np.hypot(se_a, se_b)))
    return p_values
