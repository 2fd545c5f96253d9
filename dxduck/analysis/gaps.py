"""The gaps between subgroups: each group less the largest."""

import pandas as pd

_METRICS = ("sensitivity", "specificity", "ppv", "comprehensiveness", "relevance", "mrr", "top1")


def with_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `gap_to` and `<metric>_gap`, with its interval where the rows have intervals."""
    keys = [key for key in ("source", "reference", "diagnosis") if key in rows]
    largest = rows.sort_values("n_cases", ascending=False, kind="stable").drop_duplicates(keys)
    base = rows[keys].merge(largest, on=keys, how="left").set_axis(rows.index)
    is_other = rows["group"] != base["group"]
    gaps = {"gap_to": base["group"]}
    for metric in (m for m in (*_METRICS, "auc", "macro_auc") if m in rows):
        gaps[f"{metric}_gap"] = (rows[metric] - base[metric]).where(is_other)
        if f"{metric}_low" in rows:
            from dxduck.stats.proportions import unpaired_interval  # scipy is slow to import

            low, high = unpaired_interval(*_spread(rows, metric), *_spread(base, metric))
            gaps[f"{metric}_gap_low"] = low.clip(-1, 1).where(is_other)
            gaps[f"{metric}_gap_high"] = high.clip(-1, 1).where(is_other)
    return pd.concat([rows, pd.DataFrame(gaps)], axis=1)


def _spread(rows: pd.DataFrame, metric: str) -> tuple[object, object]:
    low, high = rows[f"{metric}_low"], rows[f"{metric}_high"]
    if metric in ("specificity", "auc") and "n_diagnoses" in rows:
        # These are biased by the size of a group, and their intervals are not.
        return rows[metric].where(rows["n_diagnoses"] == 1, (low + high) / 2), (low, high)
    return rows[metric], (low, high)
