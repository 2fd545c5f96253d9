"""Choose a metric's method under a design."""

import numpy as np

from dxduck.common.messages import DxduckError, counted, quoted
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import effective_units
from dxduck.stats.classical.columns import CLUSTER_METHODS
from dxduck.stats.variance.design import Design

DESIGN_BASED = "design-based"
_FEW_CLUSTERS = 20


def choose_method(metric: Metric, method: str | None, design: Design) -> str:
    if not design.is_simple:
        if method not in (None, DESIGN_BASED):
            raise DxduckError(
                f"{method} takes the cases as a simple random sample, which the study's design "
                "says they are not. Drop --method for the design-based test."
            )
        return DESIGN_BASED
    usable = [each for each in metric.methods if each in CLUSTER_METHODS or design.is_plain]
    if method is not None and method not in metric.methods:
        raise DxduckError(
            f"{metric.name} has no method {quoted(method)}; it has {', '.join(metric.methods)}."
        )
    default = "t" if usable[0] == "mcnemar-chi2" else usable[0]  # only clusters put that one first
    if method is not None and method not in usable:
        raise DxduckError(f"{method} cannot honour --cluster; --method {default} can.")
    return method or default


def few_clusters_note(design: Design) -> str:
    n = np.inf if design.units is None else effective_units(design.unit_weights)
    if n < _FEW_CLUSTERS:
        return f"only {counted(round(n), 'effective cluster')}, so approximate"
    return ""
