"""Choose a metric's method, and test a point against a curve."""

import numpy as np

from dxduck.common.messages import DxduckError, counted, quoted
from dxduck.metrics.metric import Metric
from dxduck.stats import jackknife, roc
from dxduck.stats.answers import Answers
from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.columns import CLUSTER_METHODS
from dxduck.stats.curves import UsualOutput
from dxduck.stats.entries import Entries
from dxduck.stats.estimators.areas import positives
from dxduck.stats.resampling import Plan, paired_bootstrap
from dxduck.stats.results import Inference, Result
from dxduck.stats.support import SHARE, guarded

_FEW_CLUSTERS = 20


def choose_method(metric: Metric, method: str | None, clustered: bool) -> str:
    usable = [each for each in metric.methods if each in CLUSTER_METHODS or not clustered]
    if method is not None and method not in metric.methods:
        raise DxduckError(
            f"{metric.name} has no method {quoted(method)}; it has {', '.join(metric.methods)}."
        )
    if method is not None and method not in usable:
        raise DxduckError(f"{method} cannot honour --cluster; --method {usable[0]} can.")
    return method or usable[0]


def on_curve_test(program: Answers, point: Answers, inference: Inference) -> Result:
    """Compare the program's sensitivity, at the other source's specificity, with that source's."""
    curve, usual, entries = program.curve, point.usual, point.entries

    def of_program(weights: Floats) -> Floats:
        return curve.sensitivity_at(weights, usual.rates(weights)["specificity"])

    def of_point(weights: Floats) -> Floats:
        return usual.rates(weights)["sensitivity"]

    plan = Plan(entries.n_cases, point.units, curve.size)
    result = paired_bootstrap(of_program, of_point, plan, inference)
    reach = np.nan_to_num(curve.points(np.ones((entries.n_cases, 1))).x).max(initial=0)
    if 1 - usual_specificity(entries) > reach + 1e-12:
        result = result.noting("beyond the observed curve, on its straight line to (1, 1)")
    n_positive = int(entries.is_reference.sum())
    n_negative = entries.n_cases * entries.n_diagnoses - n_positive
    result = result.noting(roc.few_cases_note(n_positive, n_negative))
    support = positives(entries, point.units)
    return guarded(result, support, support, SHARE, inference)


def usual_specificity(entries: Entries) -> float:
    return float(UsualOutput(entries).rates(np.ones((entries.n_cases, 1)))["specificity"].item())


def few_clusters_note(units: Ints | None) -> str:
    n = np.inf if units is None else jackknife.effective_units(np.bincount(units) * 1.0)
    if n < _FEW_CLUSTERS:
        return f"only {counted(round(n), 'effective cluster')}, so approximate"
    return ""
