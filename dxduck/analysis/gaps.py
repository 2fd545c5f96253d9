"""The gaps between subgroups: each group less the largest."""

import pandas as pd

from dxduck.metrics import registry
from dxduck.metrics.metric import Metric


def with_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `gap_to` and `<metric>_gap`, with its interval where the rows have intervals."""
    keys = [key for key in ("source", "reference", "diagnosis") if key in rows]
    largest = rows.sort_values("n_cases", ascending=False, kind="stable").drop_duplicates(keys)
    base = rows[keys].merge(largest, on=keys, how="left").set_axis(rows.index)
    is_other = rows["group"] != base["group"]
    gaps = {"gap_to": base["group"]}
    for metric in registry.among(rows.columns):
        name, span = metric.name, metric.span
        gaps[f"{name}_gap"] = (rows[name] - base[name]).where(is_other)
        if f"{name}_low" in rows:
            from dxduck.stats.proportions import unpaired_interval  # scipy is slow to import

            low, high = unpaired_interval(*_spread(rows, metric), *_spread(base, metric))
            gaps[f"{name}_gap_low"] = low.clip(-span, span).where(is_other)
            gaps[f"{name}_gap_high"] = high.clip(-span, span).where(is_other)
    return pd.concat([rows, pd.DataFrame(gaps)], axis=1)


def _spread(rows: pd.DataFrame, metric: Metric) -> tuple[object, object]:
    value, low, high = (rows[metric.name + end] for end in ("", "_low", "_high"))
    if metric.is_weighted and "n_diagnoses" in rows:
        # These are biased by the size of a group, and their intervals are not.
        return value.where(rows["n_diagnoses"] == 1, (low + high) / 2), (low, high)
    return value, (low, high)
