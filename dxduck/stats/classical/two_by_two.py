"""Measures of a two-by-two table: their values, their intervals, and tests of two sources.

A table is an array whose first axis is tp, fp, fn, tn.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import inf, sqrt
from typing import Any, Self

import numpy as np
import scipy

from dxduck.common.messages import counted
from dxduck.metrics.forms import CELLS, Cell, LikelihoodRatio, OfTable, Rate
from dxduck.stats.arrays import Flags, Floats, Ints, effective_units, ratio, unit_sums
from dxduck.stats.classical.proportions import binomial_interval, least_rate_of_one
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.bounds import FEW_QUANTILES
from dxduck.stats.variance.bounds import mover as by_recovery
from dxduck.stats.variance.support import THIN

_NEIGHBOURS = np.array(list(product((-1.0, 0, 1), repeat=3))).T
_STRIDES = 0.45 ** np.arange(1, 5)
_FULL_CELL = 5  # with fewer cases in any cell, the interval on the log scale covers too little
_PADDING = 0.5  # in each cell of two sources' joint table, so that none is taken as impossible


def total(table: Any, cells: tuple[Cell, ...]) -> Any:
    return sum(table[CELLS.index(cell)] for cell in cells)


def evaluate(form: Rate | OfTable, table: Any) -> Any:
    """Return the measure of each table, NaN where it is undefined."""
    if isinstance(form, Rate):
        right = form.weight * total(table, form.right)
        return ratio(right, right + total(table, form.wrong))
    with np.errstate(all="ignore"):
        values = form.formula(*np.asarray(table, float))
    return np.where(np.isfinite(values), values, np.nan)


def weighed(form: Rate, share: Any) -> Any:
    """Turn the plain share of right cases into the rate, which rises with it."""
    return form.weight * share / (1 + (form.weight - 1) * share)


def bounds(form: Rate | OfTable, tables: Floats, inference: Inference, df: float = inf) -> Floats:
    """Return the lower and the upper bounds of tables of independent cases, one in each column."""
    if isinstance(form, Rate):
        right, n = total(tables, form.right), total(tables, form.right + form.wrong)
        return np.array([weighed(form, end) for end in binomial_interval(right, n, inference)])
    distinct, place = np.unique(np.nan_to_num(tables), axis=1, return_inverse=True)
    ends = _propagated(form, distinct, inference.quantile(df))[:, place.ravel()]
    if isinstance(form, LikelihoodRatio):
        ends = np.where(
            tables.min(axis=0) >= _FULL_CELL, _simel(form, tables, inference.quantile(df)), ends
        )
    return np.where(np.isnan(evaluate(form, tables)), np.nan, ends)


def _simel(form: LikelihoodRatio, tables: Floats, z: float) -> Floats:
    """The interval on the log scale (Simel et al., J Clin Epidemiol 44:763, 1991)."""
    classes: tuple[tuple[Cell, ...], ...] = ("tp", "fn"), ("fp", "tn")
    variance = sum(
        ratio(1, total(tables, (cell,))) - ratio(1, total(tables, both))
        for cell, both in zip(form.cells, classes, strict=True)
    )
    ends: Floats = evaluate(form, tables) * np.exp(np.outer([-z, z], np.sqrt(variance)))
    return ends


def _propagated(form: Rate | OfTable, table: Any, z: Any) -> Floats:
    """Return the measure's least and greatest value as prevalence, sensitivity and specificity
    move to their Wilson bounds at quantiles whose squares sum to z² (Newcombe's PropImp, 2011).
    """
    tp, fp, fn, tn, z = (each[:, None] for each in np.broadcast_arrays(*table, z))
    bound = _mended_bound if isinstance(form, LikelihoodRatio) else _score_bound
    sign = np.array([-1, 1])[:, None, None]
    best = np.zeros((3, 2, len(z), 1))  # a direction for each end of each table's interval
    for stride in (1, *_STRIDES):
        tried = best + stride * _NEIGHBOURS[:, None, None]
        tried /= np.maximum(np.sqrt((tried**2).sum(axis=0)), 1e-9)
        ill = _score_bound(tp + fn, fp + tn, z * tried[0])
        found, cleared = bound(tp, fn, z * tried[1]), bound(tn, fp, z * tried[2])
        moved = ill * found, (1 - ill) * (1 - cleared), ill * (1 - found), (1 - ill) * cleared
        merits = np.fmax(sign * evaluate(form, moved), -inf)
        best = np.take_along_axis(tried, merits.argmax(axis=-1)[None, ..., None], -1)
    ends: Floats = sign[..., 0] * merits.max(axis=-1)
    return ends


def _score_bound(right: Floats, wrong: Floats, z: Floats) -> Floats:
    """Wilson's upper bound, or for a negative z his lower. With no case, the rate is anything."""
    n = right + wrong
    pull = z**2 / 2
    spread = z * np.sqrt(right * wrong / np.where(n > 0, n, 1) + pull / 2)
    bound: Floats = (right + pull + spread) / np.maximum(n + 2 * pull, 1e-300)
    return bound.clip(0, 1)


def _mended_bound(right: Floats, wrong: Floats, z: Floats) -> Floats:
    """A ratio magnifies the shortfall beside a single case that `binomial_interval` mends."""
    bound = _score_bound(right, wrong, z)
    nearest = least_rate_of_one(right + wrong, z)
    bound = np.where((wrong == 1) & (z > 0), np.fmax(bound, 1 - nearest), bound)
    return np.where((right == 1) & (z < 0), np.fmin(bound, nearest), bound)


@dataclass(frozen=True)
class Calls:
    """The cell of each case, for one source and diagnosis, as its place in a table."""

    cell: Ints

    @classmethod
    def of(cls, entries: Entries) -> Self:
        truth, called = entries.calls()
        return cls(2 * ~called + ~truth)

    @property
    def table(self) -> Floats:
        return np.bincount(self.cell, minlength=len(CELLS)).astype(float)

    @property
    def truth(self) -> Flags:
        return self.among(("tp", "fn"))

    def among(self, cells: tuple[Cell, ...]) -> Flags:
        flags: Flags = np.array([each in cells for each in CELLS])[self.cell]
        return flags

    def influence(self, form: Rate | OfTable) -> Floats:
        """How much each case moves the measure."""
        return _slopes(form, self.table + 2 * _PADDING)[self.cell]

    def df(self, units: Ints | None) -> float:
        if units is None:
            return inf
        sizes = (effective_units(unit_sums(side, units)) for side in (self.truth, ~self.truth))
        return max(min(sizes) - 1, 1)


def _slopes(form: Rate | OfTable, table: Floats) -> Floats:
    steps = 1e-4 * np.diag(table)
    rise = evaluate(form, table[:, None] + steps) - evaluate(form, table[:, None] - steps)
    slopes: Floats = rise / (2 * steps.diagonal())
    return slopes


def design_effect(influence: Floats, units: Ints | None) -> float:
    """How many clustered cases are worth one independent case; at least 1."""
    centred = influence - influence.mean()
    sums = unit_sums(centred, units)
    if units is None or len(sums) < 2 or not centred.any():
        return 1.0
    return max(float(sums @ sums / (centred @ centred)) * len(sums) / (len(sums) - 1), 1.0)


def mover(
    form: Rate | OfTable, a: Calls, b: Calls, units: Ints | None, inference: Inference
) -> Result:
    """Combine the two sources' propagated intervals by their correlation."""
    first, second = (float(evaluate(form, side.table)) for side in (a, b))
    result = Result("mover", first, second, len(a.cell))
    if np.isnan(result.difference):
        return result.noting(
            f"undefined for {'A' if np.isnan(first) else 'B'}, whose table has an empty cell"
        )
    effect = design_effect(a.influence(form) - b.influence(form), units)
    of_a, of_b = (partial(_propagated, form, side.table / effect) for side in (a, b))
    correlation = _correlation(form, a, b)
    return by_recovery(result, of_a, of_b, correlation, a.df(units), inference, FEW_QUANTILES)


def _correlation(form: Rate | OfTable, a: Calls, b: Calls) -> float:
    """The correlation of the two estimates, by the delta method on the padded joint table."""
    joint = np.bincount(4 * a.cell + b.cell, minlength=16).reshape(4, 4).astype(float)
    is_ill = np.array([cell in ("tp", "fn") for cell in CELLS])
    joint[is_ill[:, None] == is_ill] += _PADDING
    tables = joint.sum(axis=1), joint.sum(axis=0)
    first, second = (_slopes(form, table) for table in tables)
    spread = sqrt((tables[0] @ first**2) * (tables[1] @ second**2))
    return float(first @ joint @ second / spread) if spread else 0.0


def score_test(form: Rate, a: Calls, b: Calls, inference: Inference) -> Result:
    """Test two predictive values by Kosinski's weighted generalised score (Stat Med 32:964, 2013).

    Its variance is that of the pooled value, so a unanimous source does not shrink it.
    """
    result = replace(mover(form, a, b, None, inference), method="score")
    if np.isnan(result.difference):
        return result
    right_a, right_b = (side.among(form.right) for side in (a, b))
    wrong_a, wrong_b = (side.among(form.wrong) for side in (a, b))
    table = np.array([[right_a.sum(), wrong_a.sum()], [right_b.sum(), wrong_b.sum()]])
    n = table.sum(axis=1)
    pooled = table[:, 0].sum() / n.sum()
    shared = (right_a & right_b).sum() * (1 - pooled) ** 2 + (wrong_a & wrong_b).sum() * pooled**2
    variance = (pooled * (1 - pooled) - 2 * shared / n.sum()) * (1 / n).sum()
    z = result.difference / sqrt(variance) if result.difference else 0.0
    result = replace(result, statistic=float(z), p_value=inference.p_of(z))
    if n.min() >= THIN:
        return result
    chances = scipy.stats.hypergeom.pmf(
        np.arange(table[0, 0] + 1), n.sum(), table[:, 0].sum(), n[0]
    )
    p_less = min(chances.sum() - chances[-1] / 2, 1)
    p_value = max(result.p_value, inference.p_value(p_less, 1 - p_less))
    return replace(result, p_value=p_value).noting(
        f"only {counted(int(n.min()), noun_of(form))}, so p is no lower than Fisher's mid-p"
    )


def noun_of(form: Rate) -> str:
    """Name a case in the rate's denominator."""
    nouns: dict[tuple[Cell, ...], str] = {
        ("tp", "fn"): "positive case",
        ("tn", "fp"): "negative case",
        ("tp", "fp"): "positive call",
        ("tn", "fn"): "negative call",
    }
    return nouns.get(form.right + form.wrong, "case")
