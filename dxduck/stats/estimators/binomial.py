"""Tell whether a metric is, on these cases, a plain count of right ones out of so many."""

from math import nan

import numpy as np

from dxduck.stats.arrays import Floats
from dxduck.stats.estimators.base import Estimator, OfWeights
from dxduck.stats.estimators.means import CaseMean
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.estimators.pooled import PooledRate
from dxduck.stats.estimators.tables import Rate
from dxduck.stats.variance.support import SHARE


def outcomes(estimator: Estimator | PanelEstimator) -> Floats | None:
    """Return 1 or 0 for each case that counts and NaN for others, if the metric is their mean."""
    if not (
        isinstance(estimator, OfWeights)
        and estimator.design.is_plain
        and estimator.metric.range == SHARE
    ):
        return None
    if isinstance(estimator, CaseMean) or (
        isinstance(estimator, Rate) and estimator.form.weight == 1
    ):
        values = estimator.values
    elif isinstance(estimator, PooledRate) and estimator.terms.max(initial=0) <= 1:
        values = np.where(estimator.terms[1] > 0, estimator.terms[0], nan)
    else:
        return None
    counted = values[~np.isnan(values)]
    return values if len(counted) and np.isin(counted, (0, 1)).all() else None


def tally(estimator: Estimator | PanelEstimator) -> tuple[int, int] | None:
    """Return how many cases are right, and how many count."""
    if (values := outcomes(estimator)) is None:
        return None
    return int(np.nansum(values)), int(np.sum(~np.isnan(values)))
