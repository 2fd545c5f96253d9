"""Test two sources that were tried on different cases."""

from dataclasses import replace
from functools import partial
from math import hypot, inf

import numpy as np

from dxduck.stats.classical import contingency
from dxduck.stats.classical.proportions import wilson_at
from dxduck.stats.estimators import binomial
from dxduck.stats.estimators.areas import RocArea
from dxduck.stats.estimators.audited import Corrected
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance import bounds
from dxduck.stats.variance.audit import AuditedResult
from dxduck.stats.variance.support import FEW

UNPAIRED = "unpaired"
OF_COUNTS = {"chi2": contingency.chi2, "fisher": contingency.fisher}


def unpaired_test(a: Estimator, b: Estimator, method: str, inference: Inference) -> Result:
    """`method` is UNPAIRED or, for two proportions of independent cases, one of OF_COUNTS."""
    first, second = binomial.tally(a), binomial.tally(b)
    if first and second:
        if method in OF_COUNTS:
            table = [(n_right, n - n_right) for n_right, n in (first, second)]
            return OF_COUNTS[method](table, inference)
        return _newcombe(first, second, inference)
    if isinstance(a, RocArea) and isinstance(b, RocArea) and _suits_delong(a) and _suits_delong(b):
        return _delong(a, b, inference)
    return overlapping_test(a, b, a.design.n_cases + b.design.n_cases, inference)


def overlapping_test(a: Estimator, b: Estimator, n_cases: int, inference: Inference) -> Result:
    """Test any two estimates of one frame, allowing for the cases and clusters that they share."""
    result = replace(a.gap(b, inference), method="mover", n_cases=n_cases)
    if isinstance(a, Corrected) and isinstance(b, Corrected):
        n_audited = a.n_audited + b.n_audited
        unaudited = (a.unaudited, b.unaudited)
        return AuditedResult.of(result, result.difference, n_audited, unaudited)
    return result


def _newcombe(first: tuple[int, int], second: tuple[int, int], inference: Inference) -> Result:
    """The hybrid score interval (Stat Med 17:873, 1998), and the test that agrees with it."""

    def wilson(n_right: int, n: int, quantiles: np.ndarray) -> np.ndarray:
        return np.array(wilson_at(n_right / n, n, quantiles))

    a, b = (n_right / n for n_right, n in (first, second))
    result = Result("newcombe", a, b, first[1] + second[1], n_trials=min(first[1], second[1]))
    sides = partial(wilson, *first), partial(wilson, *second)
    return bounds.mover(result, *sides, 0, inf, inference)


def _suits_delong(area: RocArea) -> bool:
    """His variance is too small with few cases of a class, or few pairs in the wrong order."""
    support = area.support
    is_varied = support.cases_from_end(area.value, area.metric.range) >= 1
    return area.design.is_plain and support.n_cases >= FEW and is_varied


def _delong(a: RocArea, b: RocArea, inference: Inference) -> Result:
    """With Welch's degrees of freedom, as in pROC."""
    first, second = a.by_delong(), b.by_delong()
    se = hypot(first.se, second.se)
    df = se**4 / (first.variance**2 / first.df + second.variance**2 / second.df)
    n_trials = min(a.support.n_trials, b.support.n_trials)
    result = Result("delong", a.value, b.value, a.n_cases + b.n_cases, n_trials=n_trials)
    return result.wald(se, inference, df)
