"""Tests and intervals for the area under an ordinary ROC."""

from dataclasses import replace
from math import inf, isnan, nan, sqrt
from typing import Any

import numpy as np
import scipy
from scipy import special

from dxduck.common.messages import counted
from dxduck.stats.arrays import (
    NO_INTERVAL,
    Flags,
    Floats,
    Interval,
    Ints,
    as_flags,
    complete_rows,
    effective_units,
    ratio,
    unit_sums,
)
from dxduck.stats.measures.curves import Areas
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import DEFAULT, Inference, Result
from dxduck.stats.variance.design import Design
from dxduck.stats.variance.resampling import Plan, paired_bootstrap
from dxduck.stats.variance.support import FEW, THIN


def few_cases_note(n_positive: int, n_negative: int) -> str:
    n, kind = min((n_positive, "positive"), (n_negative, "negative"))
    return f"only {counted(n, kind + ' case')}, so approximate" if 0 < n < FEW else ""


def delong(
    truth: Any, a: Any, b: Any, inference: Inference = DEFAULT, clusters: Any = None
) -> Result:
    """DeLong's test of two areas on the same cases; with clusters, Obuchowski's (1997) form."""
    (truth, a, b), units, n_left_out = complete_rows(truth, a, b, clusters=clusters)
    truth = as_flags(truth, "The first column")
    if truth.all() or not truth.any():
        return _one_class("delong", truth)
    first, second = _placements(truth, a), _placements(truth, b)
    result = Result("delong", first[truth].mean(), second[truth].mean(), len(truth))
    se, df = _standard_error(truth, first - second, units)
    return result.wald(se, inference, df).noting(few_of_a_class(truth)).leaving_out(n_left_out)


def delong_interval(
    truth: Flags, scores: Floats, units: Ints | None, inference: Inference
) -> Interval:
    if truth.all() or not truth.any():
        return NO_INTERVAL
    placements = _placements(truth, scores)
    se, df = _standard_error(truth, placements, units)
    n_positive, n_negative = (effective_units(unit_sums(side, units)) for side in (truth, ~truth))
    return area_interval(placements[truth].mean(), se, n_positive, n_negative, inference, df)


def standard_error(entries: Entries) -> float:
    """DeLong's, for one diagnosis's area on independent cases."""
    return float(np.linalg.norm(influence(entries.calls()[0], entries.scores(), None)))


def area(truth: Flags, scores: Floats, weights: Floats | None = None) -> float:
    if truth.all() or not truth.any():
        return nan
    positive_weights = None if weights is None else weights[truth]
    return float(np.average(_placements(truth, scores, weights)[truth], weights=positive_weights))


def slopes(truth: Flags, scores: Floats, weights: Floats) -> Floats:
    """Return each case's weight times the area's derivative by it."""
    placements = _placements(truth, scores, weights)
    shares = weights / np.where(truth, weights @ truth, weights @ ~truth)
    return np.asarray(shares * (placements - shares[truth] @ placements[truth]))


def left_out(truth: Flags, scores: Floats) -> Floats:
    """Return the area without each case in turn. Either class's placements average to the area."""
    placements = _placements(truth, scores)
    n_alike = np.where(truth, truth.sum(), (~truth).sum())
    areas: Floats = ratio(n_alike * placements[truth].mean() - placements, n_alike - 1)
    return areas


def area_interval(
    area: float,
    se: float,
    n_positive: float,
    n_negative: float,
    inference: Inference,
    df: float = inf,
) -> Interval:
    """An interval on the logit scale or, where the variance is 0, Newcombe's (2006) score one.

    With few cases of a class the variance is unreliable, and the interval spans both.
    """
    if isnan(area + se) or df < 1:
        return NO_INTERVAL
    z = inference.quantile(df)
    if not (se > 1e-7 and 0 < area < 1):
        return _score_interval(area, n_positive, n_negative, z)
    margin = z * se / (area * (1 - area))
    low, high = special.expit(special.logit(area) + np.array([-margin, margin]))
    if df == inf and min(n_positive, n_negative) < THIN:  # clusters have their t quantile
        score_low, score_high = _score_interval(area, n_positive, n_negative, z)
        low = min(low, score_low)
        high = max(high, score_high)
    return float(low), float(high)


def _score_interval(area: float, n_positive: float, n_negative: float, z: float) -> Interval:
    n = (n_positive + n_negative) / 2

    def lower(estimate: float) -> float:
        def excess(true: float) -> float:
            scaled = exponential_variance(true, n, n) * n * n / (n_positive * n_negative)
            return estimate - true - z * sqrt(scaled)

        return float(scipy.optimize.brentq(excess, 0, estimate - 1e-12)) if estimate > 1e-9 else 0.0

    return lower(area), 1 - lower(1 - area)


def hanley_mcneil(truth: Any, a: Any, b: Any, inference: Inference = DEFAULT) -> Result:
    """Hanley and McNeil's test of two correlated areas (Radiology 148:839, 1983)."""
    (truth, a, b), _, n_left_out = complete_rows(truth, a, b)
    truth = as_flags(truth, "The first column")
    if truth.all() or not truth.any():
        return _one_class("hanley-mcneil", truth)
    areas = [_placements(truth, scores)[truth].mean() for scores in (a, b)]
    result = Result("hanley-mcneil", areas[0], areas[1], len(truth))
    correlations = [_correlation(a[side], b[side]) for side in (truth, ~truth)]
    counts = int(truth.sum()), int((~truth).sum())
    return _correlated_areas(result, *counts, correlations, inference).leaving_out(n_left_out)


def hanley_mcneil_weighted(result: Result, a: Entries, b: Entries, inference: Inference) -> Result:
    """Fraser's proposal: that test on the weighted areas, counting case-diagnosis cells."""
    cells = [side.case * np.int64(a.n_diagnoses) + side.diagnosis for side in (a, b)]
    listed = np.union1d(*cells)
    truth = np.isin(listed, cells[0][a.is_reference])
    scores = np.zeros((2, len(listed)))
    for row, side, side_cells in zip(scores, (a, b), cells, strict=True):
        places = scipy.stats.rankdata(side.level, method="dense", nan_policy="omit")
        row[np.searchsorted(listed, side_cells)] = np.nan_to_num(places)
    n_cells = a.n_cases * len(np.union1d(a.diagnosis, b.diagnosis))
    n_positive = int(truth.sum())
    if isnan(result.difference) or n_positive in (0, n_cells):
        return result.noting("too few cases for a test")
    correlations = [
        _correlation(*scores[:, truth]),
        _correlation(scores[0, ~truth], scores[1, ~truth], n_unlisted=n_cells - len(listed)),
    ]
    result = _correlated_areas(result, n_positive, n_cells - n_positive, correlations, inference)
    return result.noting("approximate: cells are not independent, so p is often too small")


def bootstrap_auc(
    truth: Any, a: Any, b: Any, inference: Inference = DEFAULT, clusters: Any = None
) -> Result:
    (truth, a, b), units, n_left_out = complete_rows(truth, a, b, clusters=clusters)
    truth = as_flags(truth, "The first column")
    first, second = (Areas(Entries.of_classifier(truth, scores)) for scores in (a, b))
    result = paired_bootstrap(
        first.auc, second.auc, Plan(Design.of(len(truth), units), len(truth)), inference
    )
    return result.noting(few_of_a_class(truth)).leaving_out(n_left_out)


def few_of_a_class(truth: Flags) -> str:
    return few_cases_note(int(truth.sum()), int((~truth).sum()))


def _one_class(method: str, truth: Flags) -> Result:
    return Result(method, nan, nan, len(truth)).noting("an area needs cases of both classes")


def _placements(truth: Flags, scores: Floats, weights: Floats | None = None) -> Floats:
    """Return, for each case, the share of the other class that it is rightly ordered with."""
    distinct, level = np.unique(scores, return_inverse=True)
    positives, negatives = (
        np.bincount(level[side], None if weights is None else weights[side], len(distinct))
        for side in (truth, ~truth)
    )
    beaten = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    lost_to = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    placements: Floats = np.where(truth, beaten[level], lost_to[level])
    return placements


def influence(truth: Flags, scores: Floats, units: Ints | None) -> Floats:
    """Return each unit's part in DeLong's variance of the area, as a signed root."""
    return _influence(truth, _placements(truth, scores), units)


def _influence(truth: Flags, placements: Floats, units: Ints | None) -> Floats:
    centred = placements - placements[truth].mean()
    parts = []
    for side in (truth, ~truth):
        n = np.count_nonzero(unit_sums(side, units))
        scale = sqrt(n / (n - 1)) if n > 1 else nan
        parts.append(unit_sums(centred * side, units) / side.sum() * scale)
    both: Floats = parts[0] + parts[1]
    return both


def _standard_error(truth: Flags, placements: Floats, units: Ints | None) -> tuple[float, float]:
    se = float(np.linalg.norm(_influence(truth, placements, units)))
    if units is None or isnan(se):
        return se, inf
    return se, min(effective_units(unit_sums(side, units)) for side in (truth, ~truth)) - 1


def exponential_variance(area: float, n_positive: float, n_negative: float) -> float:
    q1, q2 = area / (2 - area), 2 * area**2 / (1 + area)
    spread = (n_positive - 1) * (q1 - area**2) + (n_negative - 1) * (q2 - area**2)
    return max(area * (1 - area) + spread, 0) / (n_positive * n_negative)


def _correlation(a: Floats, b: Floats, n_unlisted: int = 0) -> float:
    """Spearman's correlation, with `n_unlisted` more cases at score 0 in both."""
    weights = np.append(np.ones(len(a)), n_unlisted)
    ranks = []
    for scores in (np.append(a, 0), np.append(b, 0)):
        level = np.unique(scores, return_inverse=True)[1]
        tied = np.bincount(level, weights)
        ranks.append((np.cumsum(tied) - tied / 2)[level])
    (first, shared), (_, second) = np.cov(ranks, aweights=weights, ddof=0)
    return float(shared / sqrt(first * second)) if min(first, second) > 1e-12 else 0.0


def _correlated_areas(
    result: Result,
    n_positive: int,
    n_negative: int,
    correlations: list[float],
    inference: Inference,
) -> Result:
    areas = result.estimate_a, result.estimate_b
    r = area_correlation(float(np.mean(correlations)), float(np.mean(areas)))
    first, second = (exponential_variance(area, n_positive, n_negative) for area in areas)
    se = sqrt(max(first + second - 2 * r * sqrt(first * second), 0))
    note = f"{n_positive:,} positive, {n_negative:,} negative, r = {r:.2f}"
    return replace(result, note=note).wald(se, inference)


def area_correlation(rho: float, area: float) -> float:
    """Compute the paper's Table I: how two binormal areas correlate when their scores do."""
    if abs(rho) > 1 - 1e-9:
        return float(np.sign(rho))
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    weights = weights / weights.sum()
    shift = sqrt(2) * special.ndtri(min(max(area, 0.001), 0.999))
    first = special.ndtr(shift + nodes)
    second = special.ndtr((shift + rho * nodes) / sqrt(2 - rho**2))  # given the first score
    mean = weights @ first
    return float((weights @ (first * second) - mean**2) / (weights @ first**2 - mean**2))
