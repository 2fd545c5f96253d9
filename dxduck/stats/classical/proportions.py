"""Intervals for rates: they stay within 0 to 1, and keep a width at either end."""

from math import inf, isnan
from typing import Any

import numpy as np
from scipy import special

from dxduck.stats.arrays import (
    NO_INTERVAL,
    Floats,
    Interval,
    Ints,
    effective_units,
    ratio,
    unit_sums,
)
from dxduck.stats.results import DEFAULT, Inference
from dxduck.stats.variance import jackknife
from dxduck.stats.variance.support import THIN, with_unseen

_FEWEST_FOR_POISSON = 20


def wilson(successes: Any, n: Any, inference: Inference = DEFAULT, df: float = inf) -> Any:
    """Return Wilson's score interval as (low, high), for numbers or arrays."""
    return wilson_at(ratio(successes, n), n, inference.quantile(df))


def binomial_interval(successes: Any, n: Any, inference: Inference) -> tuple[Floats, Floats]:
    """Return Wilson's interval, mended where a single case keeps the rate from 0 or 1.

    There it stops short of the end, and covers as little as 84%. So that limit is the Poisson one
    (Brown, Cai and DasGupta, Stat Sci 16:101, 2001).
    """
    low, high = wilson(successes, n, inference)
    nearest = least_rate_of_one(n, inference.quantile())
    return (
        np.where(successes == 1, np.fmin(low, nearest), low),
        np.where(successes == n - 1, np.fmax(high, 1 - nearest), high),
    )


def clopper_pearson(successes: Any, n: Any, inference: Inference) -> tuple[Floats, Floats]:
    """Return the exact binomial interval (Biometrika 26:404, 1934), for numbers or arrays."""
    failures = n - successes
    low = np.where(successes == 0, 0, special.betaincinv(successes, failures + 1, inference.tail))
    high = 1 - special.betaincinv(failures, successes + 1, inference.tail)
    return low, np.where(failures == 0, 1, high)


def least_rate_of_one(n: Any, z: Any) -> Any:
    """Return that Poisson limit for one case in n; NaN where n is too small for it."""
    expected = -np.log(np.maximum(1 - 2 * special.ndtr(-np.abs(z)), 1e-300))
    return ratio(expected, np.where(n >= _FEWEST_FOR_POISSON, n, 0))


def wilson_at(rate: Any, n: Any, quantile: Any) -> tuple[Floats, Floats]:
    pull = ratio(quantile**2, n)
    high = (rate + pull / 2 + np.sqrt(pull * (rate * (1 - rate) + pull / 4))) / (1 + pull)
    # The two bounds' product is known, and taking the lower from it keeps its small digits.
    low = rate**2 / (1 + pull) / np.where(high == 0, 1, high)
    high = np.where(rate == 1, 1.0, high)
    return low[()], high[()]  # numbers, if numbers were given


def korn_graubard(
    rate: float, se: float, n_units: float, df: float, inference: Inference
) -> Interval:
    """Return Wilson's interval for the sample size that gives this standard error.

    Korn and Graubard, Surv Methodol 24:193 (1998). With no variance, each unit counts once.
    """
    if isnan(rate) or not df >= 1:
        return NO_INTERVAL
    rate = min(max(rate, 0), 1)
    n = rate * (1 - rate) / se**2 if se > 1e-12 and 0 < rate < 1 else n_units
    low, high = wilson(rate * n, n, inference, df)
    return float(low), float(high)


def ratio_interval(
    numerators: Floats, denominators: Floats, units: Ints | None, inference: Inference
) -> Interval:
    """The interval of sum(numerators) / sum(denominators), given per case."""
    is_binomial = np.isin(numerators, (0, 1)).all() and np.isin(denominators, (0, 1)).all()
    if units is None and is_binomial:
        low, high = binomial_interval(numerators.sum(), denominators.sum(), inference)
        return float(low), float(high)
    rate = jackknife.of_ratio(numerators, denominators, units)
    n_units = effective_units(unit_sums(denominators > 0, units))
    se = rate.se
    if is_binomial and denominators.any():  # clusters hold no more information than their cases
        se = max(se, np.sqrt(rate.value * (1 - rate.value) / denominators.sum()))
    ends = korn_graubard(rate.value, se, n_units, n_units - 1, inference)
    # The variance comes from the cases that are not wholly wrong, or not wholly right.
    if min(np.sum(numerators > 0), np.sum(numerators < denominators)) < THIN:
        return with_unseen(ends, rate.value, int(np.count_nonzero(denominators)), inference)
    return ends


def mean_interval(values: Floats, units: Ints | None, inference: Inference) -> Interval:
    """The interval of a mean of values within 0 to 1, skipping those that are NaN."""
    return ratio_interval(np.nan_to_num(values), ~np.isnan(values) * 1.0, units, inference)


def unpaired_interval(a: Any, a_bounds: Any, b: Any, b_bounds: Any) -> Any:
    """Combine two independent intervals into one for a - b (Newcombe, 1998)."""
    return (
        a - b - np.hypot(a - a_bounds[0], b_bounds[1] - b),
        a - b + np.hypot(a_bounds[1] - a, b - b_bounds[0]),
    )
