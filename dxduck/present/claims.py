"""A protocol's claims as a table for a person."""

from dataclasses import replace

import pandas as pd

from dxduck.present.cells import UNDEFINED, Block, block

_COLUMNS = ["estimate", "bound", "p_value", "verdict", "method", "n_cases"]
_OF_MISSING = ["n_missing", "worst_bound", "worst_verdict"]


def layout(rows: pd.DataFrame) -> list[Block]:
    """Values are fractions, as in the claims, with a digit more than a limit usually has."""
    columns = [*_COLUMNS, *(_OF_MISSING if rows["n_missing"].any() else [])]
    notes = (f"{row['claim']}: {row['note']}." for row in rows.to_dict("records") if row["note"])
    shown = block(rows, ["claim"], columns, "Claims, one-sided", "\n".join(notes))
    cells = [
        [
            _value(row[name]) if name in ("estimate", "bound", "worst_bound") else text
            for name, text in zip(shown.headers, texts, strict=True)
        ]
        for texts, row in zip(shown.rows, rows.to_dict("records"), strict=True)
    ]
    return [replace(shown, rows=cells)]


def _value(value: float) -> str:
    if pd.isna(value):
        return UNDEFINED
    return f"{value:.2g}" if 1e-9 < abs(value) < 0.001 else f"{value:z,.4f}"
