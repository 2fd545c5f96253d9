"""The infinitesimal jackknife (Jaeckel, 1972): a large study's variance from one gradient."""

from dataclasses import replace

import numpy as np

from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.measures.entries import Entries
from dxduck.stats.measures.gradients import Gradient
from dxduck.stats.variance.design import Design
from dxduck.stats.variance.estimate import Estimate
from dxduck.stats.variance.resampling import Statistic

METHOD = "infinitesimal-jackknife"
MANY = 50  # with fewer units in a class, a gradient shows too little of the variance


def with_bias(gradient: Gradient, statistic: Statistic, design: Design, seed: int) -> Estimate:
    """Keep a random half of the units. What the gradient does not foresee of that is the bias."""
    is_kept = np.random.default_rng(seed).permutation(design.frame.n_units) % 2 == 0
    weights = design.reweighted(is_kept[:, None] * 1.0)
    foreseen = gradient.value + gradient.by_case @ (2 * weights[:, 0] - 1)
    return replace(design.linearised(*gradient), bias=float(statistic(weights).item() - foreseen))


def effective_positives(entries: Entries, units: Ints | None) -> Floats:
    """Count the effective units among the positive cases of each diagnosis that has any."""
    truths, positives = entries.truths, entries.sweep.positives
    squares = positives * 1.0
    if units is not None:
        width = np.int64(entries.n_diagnoses)
        keys, sizes = np.unique(units[truths.case] * width + truths.diagnosis, return_counts=True)
        squares = np.bincount(keys % width, sizes**2, entries.n_diagnoses).astype(float)
    return positives[positives > 0] ** 2 / squares[positives > 0]
