"""Tests of right-or-wrong outcomes."""

from dataclasses import replace
from math import nan, sqrt
from typing import Any

import numpy as np
import scipy
from scipy import special

from dxduck.common.messages import DxduckError
from dxduck.stats.arrays import Interval, as_flags, complete_rows, ratio, unit_sums
from dxduck.stats.classical.paired import paired_t
from dxduck.stats.classical.proportions import unpaired_interval, wilson
from dxduck.stats.results import DEFAULT, Inference, Result


def mcnemar(a: Any, b: Any, inference: Inference = DEFAULT, exact: bool = True) -> Result:
    """Test paired outcomes: exactly, or by chi-square with no continuity correction."""
    columns, _, n_left_out = complete_rows(a, b)
    a, b = (as_flags(column, "McNemar's columns") for column in columns)
    method = "mcnemar" if exact else "mcnemar-chi2"
    if not len(a):
        return Result(method, nan, nan, 0).noting("no case has both values")
    only_a, only_b = int((a & ~b).sum()), int((b & ~a).sum())
    n_differing = only_a + only_b
    if exact or not n_differing:
        statistic = float(min(only_a, only_b))
        p_value = inference.p_value(_at_most(only_a, only_b), _at_most(only_b, only_a))
    else:
        z = (only_a - only_b) / sqrt(n_differing)
        statistic = z**2
        p_value = inference.p_of(z)
    return Result(
        method,
        float(a.mean()),
        float(b.mean()),
        len(a),
        statistic=statistic,
        p_value=p_value,
        note=f"only A right in {only_a:,}, only B in {only_b:,}",
        **inference.bounds(*_tango(only_a, only_b, len(a), inference.quantile())),
    ).leaving_out(n_left_out)


def clustered_mcnemar(a: Any, b: Any, inference: Inference, clusters: Any) -> Result:
    """Obuchowski's statistic (Stat Med 17:1495, 1998), with the clustered t test's interval."""
    columns, units, _ = complete_rows(a, b, clusters=clusters)
    right_a, right_b = (as_flags(column, "McNemar's columns") for column in columns)
    result = replace(paired_t(a, b, inference, clusters), method="mcnemar-chi2")
    leads = unit_sums(right_a * 1.0 - right_b, units)
    if len(leads) < 2 or not leads.any():
        return result
    z = leads.sum() / sqrt(leads @ leads * len(leads) / (len(leads) - 1))
    result = replace(result, statistic=float(z**2), p_value=inference.p_of(z), spread=None)
    return result.noting("Obuchowski's statistic")


def _at_most(wins: int, losses: int) -> float:
    """The binomial chance of so few wins, if a win and a loss are as likely."""
    return float(special.betainc(losses, wins + 1, 0.5)) if losses else 1.0


def tango_variance(lead: float, wins: Any, losses: Any, n: int) -> Any:
    """The variance of wins less losses in n cases, if `lead` is the true difference."""
    linear = -wins - losses + (2 * n - wins + losses) * lead
    root = np.sqrt(np.maximum(linear**2 + 8 * n * losses * lead * (1 - lead), 0))
    return np.maximum(n * ((root - linear) / (2 * n) + lead * (1 - lead)), 0)


def _tango(only_a: int, only_b: int, n: int, z: float) -> Interval:
    """The score interval of a paired difference (Tango, Statistics in Medicine 17:891, 1998)."""

    def upper(wins: int, losses: int) -> float:
        def excess(delta: float) -> float:
            variance = tango_variance(delta, wins, losses, n)
            return n * delta - (wins - losses) - z * sqrt(variance)

        start = (wins - losses) / n + 1e-12
        return 1.0 if wins == n else float(scipy.optimize.brentq(excess, start, 1))

    return -upper(only_b, only_a), upper(only_a, only_b)


def chi2(table: Any, inference: Inference = DEFAULT) -> Result:
    """Pearson's test of [[A right, A wrong], [B right, B wrong]], with no continuity correction."""
    result, cells = _unpaired("chi2", table, inference)
    if np.isnan(result.difference):
        return result
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
    if not expected.all():
        return replace(result, statistic=0.0, p_value=1.0)
    statistic = float(((cells - expected) ** 2 / expected).sum())
    p_value = inference.p_of(np.sign(result.difference) * sqrt(statistic))
    return replace(result, statistic=statistic, p_value=p_value).noting(
        "an expected count is under 5; prefer fisher" if expected.min() < 5 else ""
    )


def fisher(table: Any, inference: Inference = DEFAULT) -> Result:
    """Fisher's exact test of [[A right, A wrong], [B right, B wrong]]; gives the odds ratio."""
    result, cells = _unpaired("fisher", table, inference)
    if np.isnan(result.difference):
        return result
    alternative: Any = inference.alternative
    test = scipy.stats.fisher_exact(cells.astype(np.int64), alternative)
    return replace(result, statistic=float(test.statistic), p_value=float(test.pvalue))


def _unpaired(method: str, table: Any, inference: Inference) -> tuple[Result, Any]:
    cells = np.asarray(table, float)
    if cells.shape != (2, 2) or not (np.isfinite(cells) & (cells >= 0) & (cells % 1 == 0)).all():
        raise DxduckError(f"{method} needs a two-by-two table of counts.")
    right = cells[:, 0]
    n = cells.sum(axis=1)
    a, b = ratio(right, n)
    a_bounds, b_bounds = np.transpose(wilson(right, n, inference))
    bounds = inference.bounds(*unpaired_interval(a, a_bounds, b, b_bounds))
    return Result(method, float(a), float(b), int(n.sum()), **bounds), cells
