"""The interval and the test of a mean whose cases may be very skewed, as costs and times are.

A sample that lacks the rare large values has too small a mean and too small a variance at once, so
t's interval falls short on the side of the long tail. That side is stretched here by the skewness
that the influences show: its margin is multiplied by exp(skewness * quantile), with the skewness of
the mean at most 0.5 and the t quantile at most 3. Nothing depends on the unit of the values.
"""

from dataclasses import replace
from math import exp, isnan
from typing import Any

import numpy as np
from scipy import special

from dxduck.stats.arrays import Floats
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.estimate import Estimate

METHOD = "skewed-t"
# One outlier gives a skewness near 1. This holds its upper bound near Poisson's for one event.
_MOST_SKEWNESS = 0.5
_FURTHEST = 3  # past this quantile the stretch stops growing, or two runs would make it vast


def mean_bounds(mean: Estimate, se: float, quantile: Any) -> Floats:
    """Return the lower and the upper bound at each quantile, for values that are never negative.

    Such values cannot vary much without a long tail, so they get at least a gamma's skewness.
    """
    least = min(2 * se / mean.value, _MOST_SKEWNESS) if mean.value > 0 else 0
    return _bounds(mean.value, se, max(_skewness(mean, se), least), quantile).clip(0)


def tested(result: Result, lead: Estimate, se: float, df: float, inference: Inference) -> Result:
    """Test a difference. The statistic is the quantile at which its interval just reaches 0."""
    result = result.wald(se, inference, df)
    if isnan(result.ci_low):
        return result
    statistic = result.statistic
    skew = _skewness(lead, se)
    if statistic * skew < 0:  # 0 lies towards the long tail
        quantile = special.lambertw(-statistic * skew).real / abs(skew)
        statistic /= exp(abs(skew) * min(quantile, _FURTHEST))
    return replace(
        result,
        statistic=statistic,
        p_value=inference.p_of(statistic, df),
        **inference.bounds(*_bounds(lead.value, se, skew, inference.quantile(df))),
    )


def _skewness(estimate: Estimate, se: float) -> float:
    """That of the estimate, not of the cases. `se` may count more than the influences do."""
    if not se > 0:
        return 0
    return float(np.clip(np.sum((estimate.influence / se) ** 3), -_MOST_SKEWNESS, _MOST_SKEWNESS))


def _bounds(centre: float, se: float, skew: float, quantile: Any) -> Floats:
    """Stretch by about three times the first term of Cornish and Fisher's expansion.

    A sample understates its skewness, and the simulation shows that this much holds the level.
    """
    tails = max(-skew, 0), max(skew, 0)
    stretches = np.exp(np.multiply.outer(tails, np.minimum(quantile, _FURTHEST)))
    return np.asarray(centre + np.multiply.outer([-se, se], quantile) * stretches)
