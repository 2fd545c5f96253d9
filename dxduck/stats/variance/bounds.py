"""The interval of any estimate, and the test of any two, whatever the design."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf, isfinite
from typing import Any

import numpy as np

from dxduck.stats.arrays import Floats, Interval
from dxduck.stats.classical.proportions import wilson_at
from dxduck.stats.results import Inference, Result

Bounds = Callable[[Floats], Floats]  # from quantiles to a row of lower bounds and one of upper

# Quantiles to interpolate a statistic in: a few where each bound takes a search, and else many.
FEW_QUANTILES = (0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 6, 9, 14, 22, 36)
_QUANTILES = (*np.arange(0, 4, 0.01), *np.geomspace(4, 36, 100))
_NO_SPREAD = 1e-12


def within(limits: Interval, centre: float, se: float, quantile: Any) -> Floats:
    """Return bounds that stay within a metric's range.

    A range with two ends takes Wilson's interval at the effective sample size (Korn and Graubard,
    Surv Methodol 24:193, 1998), one with a floor the log scale, and any other Wald's.
    """
    least, most = limits
    centre = min(max(centre, least), most)
    margins = np.multiply.outer([-1, 1], quantile) * se
    if not (se > _NO_SPREAD and least + _NO_SPREAD < centre < most - _NO_SPREAD):
        return np.asarray(centre + margins).clip(least, most)
    if isfinite(most):
        share, span = (centre - least) / (most - least), most - least
        ends = wilson_at(share, share * (1 - share) * (span / se) ** 2, quantile)
        return least + span * np.array(ends)
    if least > -inf:
        margins = (centre - least) * np.expm1(np.minimum(margins / (centre - least), 300))
    return np.asarray(centre + margins)


def combined_margin(one: Any, other: Any, correlation: float) -> Any:
    """Return a difference's margin, from one estimate's on this side and the other's opposite."""
    return np.sqrt(np.maximum(one**2 + other**2 - 2 * correlation * one * other, 0))


def mover(
    result: Result,
    a: Bounds,
    b: Bounds,
    correlation: float,
    df: float,
    inference: Inference,
    tried: Sequence[float] = _QUANTILES,
) -> Result:
    """Test a difference by the two estimates' own intervals and their correlation.

    This is the method of variance estimates recovery (Zou and Donner, Stat Med 27:1693, 2008).
    The statistic is the quantile at which the interval of the difference just reaches 0.
    """
    quantiles = np.unique([*tried, inference.quantile(df)])
    low_a, high_a = a(quantiles)
    low_b, high_b = b(quantiles)
    first, second = low_a[0], low_b[0]  # at a quantile of 0, the estimates less any bias
    lead = first - second
    below = combined_margin(first - low_a, high_b - second, correlation)
    above = combined_margin(high_a - first, second - low_b, correlation)
    towards_zero = np.maximum.accumulate(below if lead > 0 else above)
    statistic = float(np.sign(lead) * np.interp(abs(lead), towards_zero, quantiles))
    place = np.searchsorted(quantiles, inference.quantile(df))
    return replace(
        result,
        statistic=statistic,
        p_value=inference.p_of(statistic, df),
        **inference.bounds(lead - below[place], lead + above[place]),
    )
