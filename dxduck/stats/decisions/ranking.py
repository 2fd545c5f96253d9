"""Many sources at once: do any differ, and which ranks can each hold?"""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd
from scipy import special

from dxduck.stats.arrays import Flags, Floats, Ints

COCHRAN, FRIEDMAN, HOLM = "cochran-q", "friedman", "holm"
DECIMALS = 12  # so that 1 - 2/3 ties with 1/3


@dataclass(frozen=True)
class Omnibus:
    """A test that no source differs. `p_adjusted` is the p-value to go by."""

    method: str
    statistic: float = nan
    df: float = nan
    p_value: float = nan
    epsilon: float = nan
    p_adjusted: float = nan
    n_cases: float = nan
    note: str = ""


def within_cases(values: Floats) -> Omnibus:
    """Friedman's test of a row per case and a column per source; of 0 and 1, it is Cochran's Q.

    Both assume that every two sources are equally alike, and reject too often where some are near
    copies. So the statistic and its degrees of freedom are also scaled by `epsilon`.
    """
    n_cases, n_sources = values.shape
    method = COCHRAN if np.isin(values, (0, 1)).all() else FRIEDMAN
    df = n_sources - 1
    centred = pd.DataFrame(values.round(DECIMALS)).rank(axis=1).to_numpy() - (n_sources + 1) / 2
    if not centred.any():
        return Omnibus(method, 0.0, df, 1.0, 1.0, 1.0, n_cases, "no case differs")
    statistic = float(df * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2))
    epsilon = _sphericity(centred[centred.any(axis=1)])
    p_value, scaled = (float(special.chdtrc(df * e, statistic * e)) for e in (1, epsilon))
    return Omnibus(method, statistic, df, p_value, epsilon, max(p_value, scaled), n_cases)


def _sphericity(centred: Floats) -> float:
    """Huynh and Feldt's epsilon (J Educ Stat 1:69, 1976), of rows that each sum to 0."""
    n = len(centred)
    df = centred.shape[1] - 1
    deviations = centred - centred.mean(axis=0)
    products = deviations.T @ deviations
    if not products.any():
        return 1.0
    dimensions = np.trace(products) ** 2 / np.sum(products**2)
    room = n - 1 - dimensions
    return float(np.clip((n * dimensions - 2) / (df * room), 1 / df, 1)) if room > 0 else 1.0


def ranks(merits: Floats) -> Ints:
    """Rank from the highest merit. Ties share the best of their places."""
    places: Ints = np.asarray(pd.Series(-merits).rank(method="min"), int)
    return places


def rank_bounds(beats: Flags) -> tuple[Ints, Ints]:
    """Return each source's best and worst rank, where `beats[i, j]` says that i clearly beats j.

    If no such claim is false, every source's true rank is in its interval.
    """
    return 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)
