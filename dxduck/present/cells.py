"""Round numbers for display, and put intervals beside their estimates."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from dxduck.metrics import forms, registry
from dxduck.metrics.metric import UNAUDITED, Metric

UNDEFINED = "–"
# A classifier's table uses its field's words.
SYNONYMS = {"sensitivity": "recall", "ppv": "precision"}
_OTHER_PERCENTAGES = {
    *("confirmed", "same_first", "right_in_every_run", "right_in_any_run"),
    *SYNONYMS.values(),
    *("hit_rate", "primary_hit_rate", "prevalence", "no_skill_accuracy"),
    *("observed_share", "observed_rate", "share", "agreement", "chance", "chance_by_formula"),
    *("stated_confidence", "share_right"),
}
_OF_CASES = {"cost", "effective_n", "present", "absent", *forms.CELLS}  # where these are weighted


@dataclass(frozen=True)
class Block:
    """A table ready to show. Its first `n_keys` columns say what a row is about."""

    headers: list[str]
    rows: list[list[str]]
    is_number: list[bool]
    title: str = ""
    n_keys: int = 1
    note: str = ""

    @property
    def filled(self) -> "Block":
        """The block without the columns that are undefined throughout."""
        kept = [{*column} != {UNDEFINED} for column in zip(*self.rows, strict=True)]
        headers = list(compress(self.headers, kept))
        is_number = list(compress(self.is_number, kept))
        rows = [list(compress(row, kept)) for row in self.rows]
        return replace(self, headers=headers, rows=rows, is_number=is_number)


def number(column: str, value: Any, size: float | None = None) -> str:
    """Format a value as its column asks: a rate in percent, an area to three decimals.

    A measure gets three significant digits of `size`, which by default is the value itself.
    """
    if pd.isna(value):
        return UNDEFINED
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if column in ("p_value", "p_adjusted", "p_wilcoxon") or column.endswith("_gap_p"):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if column == "threshold":  # in full: rounded up, it would cut off its own score
        return repr(float(value))
    if _is_percent(column):
        return f"{value:z.1%}"
    return f"{value:z,.{decimals_of(column, size or value)}f}"


@cache
def _metric_of(column: str) -> Metric | None:
    """A gap is written as its metric is."""
    return registry.find(re.sub(f"(_gap|_min|_max|{UNAUDITED})+$", "", column))


def _is_percent(column: str) -> bool:
    metric = _metric_of(column)
    return metric.is_percent if metric else column in _OTHER_PERCENTAGES


def decimals_of(column: str, size: float) -> int:
    """A measure has the user's unit, so its decimals follow from the size of its values."""
    if (metric := _metric_of(column)) is None:
        return 1 if column in _OF_CASES else 3
    if not metric.measure:
        return metric.decimals
    return max(2 - math.floor(math.log10(abs(size))), 0) if 1e-12 < abs(size) < math.inf else 0


def with_interval(column: str, value: Any, low: Any, high: Any) -> str:
    if pd.isna(value) or pd.isna(low) or pd.isna(high):
        return number(column, value)
    if column == "difference" and 0 < (reach := max(abs(low), abs(high))) < 0.01:
        decimals = 1 - math.floor(math.log10(reach))  # or all three would read 0.000
        return f"{value:z.{decimals}f} ({low:z.{decimals}f} to {high:z.{decimals}f})"
    size = value or max(abs(low), abs(high))
    low, high = (
        _end(column, float(end) if isinstance(value, float) else end, size) for end in (low, high)
    )
    is_signed = column == "difference" or column.endswith("_gap") or low.startswith("-")
    return f"{number(column, value, size)} ({low}{' to ' if is_signed else '–'}{high})"


def _end(column: str, end: float, size: float) -> str:
    """The end of a difference's interval keeps its sign, which says whether it excludes 0."""
    text = number(column, end, size).removesuffix("%")
    is_lost = column == "difference" and text == "0.000" and abs(end) >= 5e-5
    return f"{end:.4f}" if is_lost else text


def difference(metric: str, value: float, low: float, high: float) -> str:
    """Word a difference in its metric's units, with the digits that show its interval's signs."""
    if pd.isna(value):
        return UNDEFINED
    decimals = decimals_of(metric, np.nanmax(np.abs([value, low, high])))
    scale, decimals, unit = (100, 1, " points") if _is_percent(metric) else (1, decimals, "")
    value, low, high = (scale * each for each in (value, low, high))
    if math.isnan(low + high):
        return f"{value:{'+' if round(value, decimals) else ''}z.{decimals}f}{unit}"
    if (nearest := min(abs(low), abs(high))) > 1e-9:
        decimals = max(decimals, min(-math.floor(math.log10(2 * nearest)), decimals + 3))
    sign = "+" if round(value, decimals) else ""
    return f"{value:{sign}z.{decimals}f}{unit} ({low:z.{decimals}f} to {high:z.{decimals}f})"


def p_equals(p_value: float) -> str:
    text = number("p_value", p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def in_units(shown: Block, rows: pd.DataFrame) -> Block:
    """Format a block's gaps in their units, and its estimates as each row's `metric` asks."""

    def cell(column: str, text: str, row: Mapping[Hashable, Any]) -> str:
        if column.endswith("_gap"):
            values = (row.get(column + end, math.nan) for end in ("", "_low", "_high"))
            return difference(column, *values)
        is_bounded = column in ("estimate", "difference")
        ends = [row.get(end, math.nan) if is_bounded else math.nan for end in ("ci_low", "ci_high")]
        if column.startswith("difference"):
            return difference(row["metric"], row[column], *ends)
        is_estimate = column.startswith("estimate")
        return with_interval(row["metric"], row[column], *ends) if is_estimate else text

    cells = [
        [cell(column, text, row) for column, text in zip(shown.headers, texts, strict=True)]
        for texts, row in zip(shown.rows, rows.to_dict("records"), strict=True)
    ]
    return replace(shown, rows=cells)


def measures_in_units(shown: Block, rows: pd.DataFrame) -> Block:
    """Three decimals serve the tests of any metric but a measure, such as a cost in dollars."""
    is_measure = [bool(m and m.measure) for m in map(_metric_of, rows.get("metric", ()))]
    if not any(is_measure):
        return shown
    both = zip(is_measure, in_units(shown, rows).rows, shown.rows, strict=True)
    return replace(shown, rows=[new if is_new else old for is_new, new, old in both])


def block(
    rows: pd.DataFrame,
    keys: Sequence[str],
    columns: Sequence[str],
    title: str = "",
    note: str = "",
    keep_empty: bool = False,
) -> Block:
    """Format the columns that the rows have, leaving out those with no value at all."""
    rows = rows.rename(columns={"ci_low": "difference_low", "ci_high": "difference_high"})
    keys = [key for key in keys if key in rows and rows[key].notna().any()]
    shown = [c for c in columns if c in rows and (keep_empty or rows[c].notna().any())]
    names = [*keys, *shown]
    cells = [_column(rows, name) for name in names]
    is_number = [_is_number(rows[name]) for name in names]
    return Block(
        names, [list(row) for row in zip(*cells, strict=True)], is_number, title, len(keys), note
    )


def plain(rows: pd.DataFrame) -> Block:
    """Show any query's result, with no guess at what its columns mean."""

    def text(value: Any) -> str:
        if np.ndim(value) == 0 and pd.isna(value):
            return UNDEFINED
        return f"{value:.10g}" if isinstance(value, float) else str(value)

    cells = [[text(value) for value in row] for row in rows.itertuples(index=False)]
    return Block(list(map(str, rows.columns)), cells, [_is_number(c) for _, c in rows.items()])


def _is_number(values: "pd.Series[Any]") -> bool:
    return values.dtype.kind in "iuf"


def _column(rows: pd.DataFrame, name: str) -> list[str]:
    values = rows[name]
    if values.dtype.kind == "b":
        return ["" if pd.isna(value) or not value else "yes" for value in values]
    if not _is_number(values):
        return ["" if pd.isna(value) else str(value) for value in values]
    if f"{name}_low" not in rows:
        return [number(name, value) for value in values]
    bounds = zip(values, rows[f"{name}_low"], rows[f"{name}_high"], strict=True)
    return [with_interval(name, *each) for each in bounds]
