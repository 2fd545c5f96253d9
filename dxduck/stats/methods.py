"""The one table from metric to methods, and the test or interval that each pairing runs."""

import re
from dataclasses import replace

import numpy as np

from dxduck.common.messages import DxduckError, counted, quoted
from dxduck.stats import jackknife, roc
from dxduck.stats.arrays import NO_INTERVAL, Floats, Interval, Ints
from dxduck.stats.columns import CLUSTER_METHODS, on_columns
from dxduck.stats.curves import Areas, Curve, UsualOutput
from dxduck.stats.entries import Entries
from dxduck.stats.proportions import around, mean_interval, ratio_interval
from dxduck.stats.resampling import Plan, Statistic, paired_bootstrap, resample
from dxduck.stats.results import Inference, Result

_MEANS = ("t", "wilcoxon")
_HITS = ("mcnemar", "mcnemar-chi2", "t")
# The default method comes first.
PER_CASE = {
    "comprehensiveness": _MEANS,
    "relevance": _MEANS,
    "relevance_with_empty": _MEANS,
    "mrr": _MEANS,
    "topK": _HITS,
    "primary_topK": _HITS,
}
WEIGHTED = {
    "sensitivity": ("jackknife",),
    "specificity": ("jackknife",),
    "ppv": ("jackknife",),
    "auc": ("bootstrap", "hanley-mcneil"),
    "macro_auc": ("bootstrap",),
}
PER_DIAGNOSIS = {
    "sensitivity": (*_HITS, "chi2", "fisher"),
    "specificity": (*_HITS, "chi2", "fisher"),
    "accuracy": (*_HITS, "chi2", "fisher"),
    "auc": ("delong", "hanley-mcneil", "bootstrap"),
    "ppv": ("bootstrap",),
    "npv": ("bootstrap",),
    "f1": ("bootstrap",),
    "average_precision": ("bootstrap",),
}
AREAS = ("auc", "macro_auc", "average_precision")


def family(metric: str) -> str:
    return re.sub(r"(?<=top)[1-9]\d{0,6}$", "K", metric) if not metric.endswith("K") else ""


def methods_of(metric: str, per_diagnosis: bool) -> tuple[str, ...]:
    table = PER_DIAGNOSIS if per_diagnosis else PER_CASE | WEIGHTED
    if family(metric) in table:
        return table[family(metric)]
    if metric in PER_DIAGNOSIS:
        raise DxduckError(f"{metric} belongs to one diagnosis. Name it with --diagnosis.")
    scope = " with --diagnosis" if per_diagnosis else ""
    names = ", ".join(table).replace("topK", "top1 (or any k)")
    raise DxduckError(f"There is no metric {quoted(metric)}{scope}. Choose from {names}.")


def choose_method(metric: str, per_diagnosis: bool, method: str | None, clustered: bool) -> str:
    methods = methods_of(metric, per_diagnosis)
    usable = [each for each in methods if each in CLUSTER_METHODS or not clustered]
    if method is not None and method not in methods:
        raise DxduckError(f"{metric} has no method {quoted(method)}; it has {', '.join(methods)}.")
    if method is not None and method not in usable:
        raise DxduckError(f"{method} cannot honour --cluster; --method {usable[0]} can.")
    return method or usable[0]


def weighted_test(
    metric: str, method: str, a: Entries, b: Entries, units: Ints | None, inference: Inference
) -> Result:
    if method == "jackknife":
        first, second = (jackknife.of_weighted_mean(metric, side, units) for side in (a, b))
        difference = first - second
        result = Result(method, first.estimate, second.estimate, a.n_cases)
        result = result.wald(difference.se, inference, difference.df, difference.bias)
        is_shifted = abs(difference.bias) > difference.se / 10
        return result.noting(f"corrected for a bias of {difference.bias:+.2g}" * is_shifted)
    (of_a, of_b), plan = _prepare(metric, False, units, a, b)
    if method == "bootstrap":
        result = paired_bootstrap(of_a, of_b, plan, inference)
        return result.noting(rare_diagnoses_note(a) if metric == "macro_auc" else "")
    whole = np.ones((a.n_cases, 1))
    result = Result(method, of_a(whole).item(), of_b(whole).item(), a.n_cases)
    return roc.hanley_mcneil_weighted(result, a, b, inference)


def diagnosis_test(
    metric: str, method: str, a: Entries, b: Entries, units: Ints | None, inference: Inference
) -> Result:
    """Test two sources on one diagnosis."""
    (truth, called_a), (_, called_b) = a.calls(), b.calls()
    if metric == "auc":
        return on_columns(method, [truth, a.scores(), b.scores()], inference, units)
    if method == "bootstrap":
        (of_a, of_b), plan = _prepare(metric, True, units, a, b)
        result = paired_bootstrap(of_a, of_b, plan, inference)
        return result.noting(roc.few_cases_note(int(truth.sum()), int((~truth).sum())))
    cases = {"sensitivity": truth, "specificity": ~truth, "accuracy": np.ones_like(truth)}[metric]
    rights = [(called == truth)[cases] for called in (called_a, called_b)]
    result = on_columns(method, rights, inference, None if units is None else units[cases])
    return replace(result, n_cases=int(cases.sum()))


def weighted_interval(
    metric: str, entries: Entries, units: Ints | None, inference: Inference
) -> Interval:
    if metric in ("sensitivity", "ppv"):
        matches = entries.per_case(entries.is_usual & entries.is_reference)
        of = entries.is_reference if metric == "sensitivity" else entries.is_usual
        return ratio_interval(matches, entries.per_case(of), units, inference)
    if metric == "specificity":
        rate = jackknife.of_weighted_mean(metric, entries, units)
        if not rate.df >= 1:
            return NO_INTERVAL
        return around(rate.estimate - rate.bias, rate.se, rate.df + 1, rate.df, inference)
    return _resampled_interval(metric, False, entries, units, inference)


def diagnosis_interval(
    metric: str, entries: Entries, units: Ints | None, inference: Inference
) -> Interval:
    truth, called = entries.calls()
    if metric == "auc":
        return roc.delong_interval(truth, entries.scores(), units, inference)
    if metric == "average_precision":
        return _resampled_interval(metric, True, entries, units, inference)
    cases = {
        "sensitivity": truth,
        "specificity": ~truth,
        "ppv": called,
        "npv": ~called,
        "accuracy": np.ones_like(truth),
        "f1": truth | called,
    }[metric]
    low, high = mean_interval(np.where(cases, truth == called, np.nan), units, inference)
    return (f1_of(low), f1_of(high)) if metric == "f1" else (low, high)


def f1_of(overlap: float) -> float:
    """F1 rises with tp / (tp + fp + fn), which is a plain proportion."""
    return 2 * overlap / (1 + overlap)


def on_curve_test(
    program: Entries, point: Entries, units: Ints | None, inference: Inference
) -> Result:
    """Compare the program's sensitivity, at the other source's specificity, with that source's."""
    curve, usual = Curve(program), UsualOutput(point)

    def of_program(weights: Floats) -> Floats:
        return curve.sensitivity_at(weights, usual.rates(weights)["specificity"])

    def of_point(weights: Floats) -> Floats:
        return usual.rates(weights)["sensitivity"]

    plan = Plan(point.n_cases, units, curve.size)
    result = paired_bootstrap(of_program, of_point, plan, inference)
    whole = np.ones((point.n_cases, 1))
    reach = np.nan_to_num(curve.points(whole).x).max(initial=0)
    if 1 - usual_specificity(point) > reach + 1e-12:
        result = result.noting("beyond the observed curve, on its straight line to (1, 1)")
    n_positive = int(point.is_reference.sum())
    n_negative = point.n_cases * point.n_diagnoses - n_positive
    return result.noting(roc.few_cases_note(n_positive, n_negative))


def usual_specificity(entries: Entries) -> float:
    return float(UsualOutput(entries).rates(np.ones((entries.n_cases, 1)))["specificity"].item())


def rare_diagnoses_note(entries: Entries) -> str:
    counts = entries.per_diagnosis(entries.is_reference)
    is_sparse = 2 * np.sum(counts >= 5) < np.count_nonzero(counts)
    return "most diagnoses have under 5 cases, so macro_auc is approximate" * bool(is_sparse)


def few_clusters_note(units: Ints | None) -> str:
    n = np.inf if units is None else jackknife.effective_units(np.bincount(units) * 1.0)
    return f"only {counted(round(n), 'effective cluster')}, so approximate" if n < 20 else ""


def _resampled_interval(
    metric: str, per_diagnosis: bool, entries: Entries, units: Ints | None, inference: Inference
) -> Interval:
    [statistic], plan = _prepare(metric, per_diagnosis, units, entries)
    [area] = resample(statistic, plan, inference)
    if not area.is_usable:
        return NO_INTERVAL
    centre = area.estimate - (area.bias if plan.bias_corrected else 0)
    n_units = min(area.n_units, entries.is_reference.sum())
    return around(centre, area.se, n_units, min(area.df, n_units - 1), inference)


def _prepare(
    metric: str, per_diagnosis: bool, units: Ints | None, *sides: Entries
) -> tuple[list[Statistic], Plan]:
    """Return each side's estimator under case weights, and how to resample it."""

    def prepared(entries: Entries) -> tuple[Statistic, int]:
        if metric not in AREAS:
            usual = UsualOutput(entries)
            return (lambda weights: usual.rates(weights)[metric]), usual.size
        if metric == "auc" and not per_diagnosis:
            curve = Curve(entries)
            return curve.area, curve.size
        areas = Areas(entries)
        return getattr(areas, metric), max(areas.size, len(entries.case))

    statistics, sizes = zip(*map(prepared, sides), strict=True)
    is_biased = metric == "auc" and not per_diagnosis
    by_halves = metric in ("macro_auc", "average_precision")
    plan = Plan(sides[0].n_cases, units, max(sizes), is_biased, by_halves)
    return list(statistics), plan
