"""The gaps between subgroups: each group less the largest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dxduck.analysis.frames import design_of
from dxduck.common.messages import log
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric
from dxduck.options.shared import LEVEL

if TYPE_CHECKING:
    from dxduck.analysis.sample import Sample
    from dxduck.stats.arrays import Floats, Interval
    from dxduck.stats.decisions.gaps import Bounded
    from dxduck.stats.results import Inference, Result

# A plain design's p-value is read from the gap's interval at these levels, whatever level is shown.
LEVELS = (0.6, 0.8, 0.95, 0.99, 0.999)
_AT = "@"
_OF_ONE_CLASS = ("sensitivity", "specificity", "accuracy", "brier")
GROUP = f"{_AT}group"  # the column that holds each row's `Group` until its gaps are tested


@dataclass(frozen=True)
class Group:
    """What one row of a subgroup was estimated from."""

    sample: "Sample"
    diagnosis: int | None
    metrics: Mapping[str, Metric]  # by their columns
    inference: "Inference"
    method: str | None = None

    def is_tested(self, name: str) -> bool:
        """Newcombe's interval serves independent groups, but is too wide for a single point."""
        return self._is_point(name) or not self.sample.is_independent

    def is_doubtful(self, name: str) -> bool:
        """The one gap that the simulation shows to miss its level."""
        return self._is_point(name) and bool(design_of(self.sample.engine).verified_by)

    def _is_point(self, name: str) -> bool:
        return isinstance(self.metrics[name].form, forms.OperatingPoint)

    def gap(self, other: "Group", name: str) -> "Result":
        a, b = (g.sample.estimator(g.metrics[name], g.diagnosis, g.method) for g in (self, other))
        return a.gap(b, self.inference)  # type: ignore[arg-type]


def at_level(name: str, level: float) -> str:
    return f"{name}{_AT}{level}"


def at_levels(
    name: str, interval: "Callable[[Inference], Interval]", inference: "Inference"
) -> dict[str, float]:
    """Return the columns that a group's row needs for the test of its gap."""
    return {
        f"{at_level(name, level)}_{end}": bound
        for level in LEVELS
        for end, bound in zip(
            ("low", "high"), interval(replace(inference, level=level)), strict=True
        )
    }


def with_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `gap_to` and `<metric>_gap`, with its interval and `_p` where the rows have intervals."""
    keys = [key for key in ("source", "reference", "diagnosis") if key in rows]
    largest = rows.sort_values("n_cases", ascending=False, kind="stable").drop_duplicates(keys)
    base = rows[keys].merge(largest, on=keys, how="left").set_axis(rows.index)
    gaps: dict[str, Floats] = {}
    for metric in registry.among(rows.columns):
        gap = f"{metric.name}_gap"
        gaps[gap] = _numbers(rows, metric.name) - _numbers(base, metric.name)
        if f"{metric.name}_low" in rows:
            low, high, p_value = _tested(rows, base, metric)
            gaps[f"{gap}_low"], gaps[f"{gap}_high"] = np.clip(
                [low, high], -metric.span, metric.span
            )
            gaps[f"{gap}_p"] = p_value
    others = pd.DataFrame(gaps, rows.index).where(rows["group"] != base["group"], axis=0)
    shown = rows.loc[:, ~rows.columns.str.contains(_AT)]
    return pd.concat([shown, base["group"].rename("gap_to"), others], axis=1)


def _tested(rows: pd.DataFrame, base: pd.DataFrame, metric: Metric) -> "Floats":
    """Return each gap's lower bound, upper bound and p-value."""
    name = metric.name
    found = np.array([*_interval(rows, base, metric, name), _p_values(rows, base, metric)])
    has_gap = ~np.isnan(found[0]) & (rows["group"] != base["group"])
    places = np.flatnonzero(has_gap & (GROUP in rows))
    if any(rows[GROUP].iloc[place].is_doubtful(name) for place in places):
        log.warning(
            "Under partial verification, a few heavily weighted cases set each group's threshold, "
            "so a gap in %s has too narrow an interval and too small a p-value.",
            name,
        )
    for place in places:
        group, largest = rows[GROUP].iloc[place], base[GROUP].iloc[place]
        if group.is_tested(name):
            result = group.gap(largest, name)
            found[2, place] = result.p_value
            if not np.isnan(result.ci_low):  # or else too few cases show no covariance
                found[:2, place] = result.ci_low, result.ci_high
    if registry.of_one_diagnosis(metric).name not in _OF_ONE_CLASS and not metric.measure:
        # With one class in a group, PPV and the like say nothing of the source.
        prevalences = _numbers(rows, "prevalence"), _numbers(base, "prevalence")
        found[2, np.isin(prevalences, (0, 1)).any(axis=0)] = np.nan
    return found


def _interval(rows: pd.DataFrame, base: pd.DataFrame, metric: Metric, bounds: str) -> "Floats":
    from dxduck.stats.decisions.gaps import gap_interval  # scipy is slow to import

    return gap_interval(_bounded(rows, metric, bounds), _bounded(base, metric, bounds))


def _p_values(rows: pd.DataFrame, base: pd.DataFrame, metric: Metric) -> "Floats":
    from dxduck.stats.decisions import gaps

    intervals = {
        each: _interval(rows, base, metric, at_level(metric.name, each)) for each in LEVELS
    }
    of_group, other = (
        _bounded(each, metric, at_level(metric.name, LEVEL)) for each in (rows, base)
    )
    p_values = gaps.gap_p_value(intervals, of_group.value - other.value)
    plain = registry.of_one_diagnosis(metric)
    if isinstance(plain.form, forms.RocArea) and "se_delong" in rows:
        errors = _trusted_error(rows), _trusted_error(base)
        by_delong = gaps.delong_p_value(of_group.value - other.value, *errors)
        p_values = np.where(np.isnan(by_delong), p_values, by_delong)
    return p_values


def _trusted_error(rows: pd.DataFrame) -> "Floats":
    """DeLong's standard error is too small with few cases of a class, or no overlap."""
    from dxduck.stats.variance.support import THIN

    se = _numbers(rows, "se_delong")
    n_positive = _numbers(rows, "n_with_reference" if "n_with_reference" in rows else "n_reference")
    n_rarer = np.minimum(n_positive, _numbers(rows, "n_cases") - n_positive)
    return np.where((n_rarer >= THIN) & (se > 1e-7), se, np.nan)


def _bounded(rows: pd.DataFrame, metric: Metric, bounds: str) -> "Bounded":
    from dxduck.stats.decisions.gaps import Bounded

    value, low, high = (
        _numbers(rows, name) for name in (metric.name, f"{bounds}_low", f"{bounds}_high")
    )
    if metric.is_weighted and "n_diagnoses" in rows:
        # These are biased by the size of a group, and their intervals are not.
        value = np.where(_numbers(rows, "n_diagnoses") == 1, value, (low + high) / 2)
    return Bounded(value, low, high)


def _numbers(rows: pd.DataFrame, column: str) -> "Floats":
    if column not in rows:
        return np.full(len(rows), np.nan)
    return rows[column].to_numpy(float, na_value=np.nan)
