"""Tests of a per-case measure, on the cases where both sources have a value."""

from dataclasses import replace
from math import ceil, nan
from typing import Any

import numpy as np
import scipy

from dxduck.common.messages import DxduckError, counted
from dxduck.stats.arrays import Floats, complete_rows
from dxduck.stats.results import DEFAULT, Inference, Result
from dxduck.stats.variance import jackknife

_MOST_EXACT = 300
WILCOXON_DISAGREES = "Wilcoxon disagrees, but does not test means"


def paired_t(a: Any, b: Any, inference: Inference = DEFAULT, clusters: Any = None) -> Result:
    """Test the mean of a - b. With clusters, its standard error comes from their jackknife."""
    (a, b), units, n_left_out = complete_rows(a, b, clusters=clusters)
    differences = _differences(a, b)
    if not len(a):
        return Result("t", nan, nan, 0).noting("no case has both values")
    mean = jackknife.of_ratio(a - b, np.ones(len(a)), units)
    result = Result("t", float(a.mean()), float(b.mean()), len(a))
    result = result.wald(mean.se, inference, mean.df)
    if len(mean.influence) > 1 and differences[0] and np.ptp(differences) == 0:
        # t is infinite, and only the signs are evidence.
        chance = 0.5 ** len(mean.influence)
        p_value = inference.p_value(*((1, chance) if differences[0] > 0 else (chance, 1)))
        result = replace(result, p_value=p_value, note="all differences are equal; sign test")
    if units is not None:
        return result.noting(counted(len(mean.influence), "cluster")).leaving_out(n_left_out)

    _, p_wilcoxon, _ = _signed_rank(differences, inference)
    alpha = 1 - inference.level
    disagree = len(a) > 1 and (result.p_value < alpha) != (p_wilcoxon < alpha)
    return (
        replace(result, p_wilcoxon=p_wilcoxon)
        .noting(_normality(differences))
        .noting(WILCOXON_DISAGREES if disagree else "")
        .leaving_out(n_left_out)
    )


def wilcoxon(a: Any, b: Any, inference: Inference = DEFAULT) -> Result:
    """The signed-rank test, with zeros dropped. It asks about symmetry, not about means."""
    (a, b), _, n_left_out = complete_rows(a, b)
    means = replace(paired_t(a, b, inference), method="wilcoxon")
    if not len(a):
        return means
    statistic, p_value, how = _signed_rank(_differences(a, b), inference)
    result = replace(means, statistic=statistic, p_value=p_value, note=how)
    return result.noting("not a test of means; the interval is the t test's").leaving_out(
        n_left_out
    )


def _differences(a: Floats, b: Floats) -> Floats:
    """Subtract, rounding away float noise so that 1 - 2/3 ties with 2/3 - 1/3."""
    if np.isinf(a).any() or np.isinf(b).any():
        raise DxduckError("A test of differences cannot take infinite values. Leave them out.")
    scale = 10 ** np.ceil(np.log10(np.abs([a, b]).max(initial=0) or 1))
    rounded: Floats = np.round((a - b) / scale, 12) * scale
    return rounded


def _signed_rank(differences: Floats, inference: Inference) -> tuple[float, float, str]:
    differences = differences[differences != 0]
    ranks = scipy.stats.rankdata(np.abs(differences))
    above, total = ranks[differences > 0].sum(), ranks.sum()
    statistic = min(above, total - above) if inference.alternative == "two-sided" else above
    if len(ranks) > _MOST_EXACT:
        z = (above - total / 2) / np.sqrt(ranks @ ranks / 4)
        return float(statistic), inference.p_of(z), "normal approximation"
    # The chance of each rank sum under random signs. Doubled, tied ranks are whole numbers.
    chances = np.zeros(round(2 * total) + 1)
    chances[0], reach = 1, 1
    for rank in np.sort(2 * ranks).astype(int):
        chances[:reach] /= 2
        chances[rank : rank + reach] += chances[:reach].copy()
        reach += rank
    observed = round(2 * above)
    p_value = inference.p_value(chances[: observed + 1].sum(), chances[observed:].sum())
    return float(statistic), min(p_value, 1.0), "exact"


def _normality(differences: Floats) -> str:
    if len(differences) < 3 or np.ptp(differences) == 0:
        return ""
    # Shapiro-Wilk holds to 5,000 values; evenly spaced quantiles stand for more.
    step = ceil(len(differences) / 5000)
    sample = np.sort(differences)[::step]
    if np.ptp(sample) > 0 and scipy.stats.shapiro(sample).pvalue >= 0.05:
        return "differences look normal"
    return "differences do not look normal" + (", and are few" if len(differences) < 30 else "")
