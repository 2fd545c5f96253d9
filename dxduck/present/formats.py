"""Write results as a table, CSV, JSON, Markdown or LaTeX. A user's text stays text in each."""

import json
import math
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from dxduck.db.engine import DATES
from dxduck.present import latex
from dxduck.present.blocks import Layout
from dxduck.present.cells import Block


def render(rows: pd.DataFrame, output: str, layout: Layout, width: int | None = None) -> str:
    """CSV and JSON hold every column in full; the others show what `layout` picks, rounded."""
    if output == "csv":
        return to_csv(rows)
    rows = _with_plain_dates(rows)
    if output == "json":
        return to_json(rows)
    writers = {
        "table": lambda each: to_text(each, width),
        "markdown": to_markdown,
        "latex": to_latex,
    }
    return "\n\n".join(map(writers[output], layout(rows))) + "\n"


def _with_plain_dates(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.copy(deep=False)
    for position in rows.attrs.get(DATES, ()):
        rows.isetitem(position, rows.iloc[:, position].astype("str").array)
    return rows


def to_csv(rows: pd.DataFrame) -> str:
    guarded = rows.rename(columns=_not_a_formula)
    for position, kind in enumerate(rows.dtypes):
        if kind.kind == "O":
            guarded.isetitem(position, rows.iloc[:, position].map(_not_a_formula).array)
    return guarded.to_csv(index=False, lineterminator="\n")


def _not_a_formula(value: Any) -> Any:
    is_formula = isinstance(value, str) and re.match(r"(?!-?[\d.]*$)'*(\s*[-=+@]|[\t\r])", value)
    return f"'{value}" if is_formula else value


def to_json(rows: pd.DataFrame) -> str:
    names = list(map(str, rows.columns))
    lines = (
        json.dumps(
            dict(zip(names, map(_json_value, row), strict=True)), ensure_ascii=False, default=str
        )
        for row in rows.itertuples(index=False)
    )
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _json_value(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, list):
        return [_json_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return None if pd.isna(value) else value


def to_text(block: Block, width: int | None) -> str:
    """Align the columns. Those that do not fit follow in another table, under the same keys."""
    rows = [[one_line(cell) for cell in row] for row in [block.headers, *block.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["─" * each for each in widths])

    def line(row: list[str], columns: list[int]) -> str:
        pads = {index: " " * (widths[index] - cell_len(row[index])) for index in columns}
        cells = (pads[i] + row[i] if block.is_number[i] else row[i] + pads[i] for i in columns)
        return "  ".join(cells).rstrip()

    tables = [
        "\n".join(line(row, columns) for row in rows)
        for columns in _fitting(widths, block.n_keys, width if block.n_keys else None)
    ]
    notes = [
        textwrap.fill(one_line(note), min(width or 100, 100)) for note in block.note.splitlines()
    ]
    return "\n".join(filter(None, [one_line(block.title), "\n\n".join(tables), *notes]))


def _fitting(widths: list[int], n_keys: int, room: int | None) -> Iterator[list[int]]:
    columns = list(range(n_keys))
    for index in range(n_keys, len(widths)):
        needed = sum(widths[each] + 2 for each in columns) + widths[index]
        if room and needed > room and len(columns) > n_keys:
            yield columns
            columns = list(range(n_keys))
        columns = [*columns, index]
    yield columns


def markdown_text(text: str) -> str:
    # An underscore inside a word is no emphasis, and stays readable.
    special = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])"
    escaped = re.sub(special, lambda char: f"\\{char[0]}", one_line(text).lstrip(" "))
    # Before the mark that would start a list or a rule.
    return re.sub(r"^(\d+(?=[.)]( |$))|(?=[-+]( |$)|--))", r"\1\\", escaped)


def to_markdown(block: Block) -> str:
    rows = [list(map(markdown_text, row)) for row in [block.headers, *block.rows]]
    rows.insert(1, ["---:" if is_number else "---" for is_number in block.is_number])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    title = block.title and f"**{markdown_text(block.title)}**"
    return "\n\n".join(filter(None, [title, table, *map(markdown_text, block.note.splitlines())]))


def to_latex(block: Block) -> str:
    def text(cell: str) -> str:
        return latex.escaped(one_line(cell))

    header, *rows = (" & ".join(map(text, row)) + r" \\" for row in [block.headers, *block.rows])
    alignment = "".join("r" if is_number else "l" for is_number in block.is_number)
    comments = [f"% {text(line)}" for line in [block.title, *block.note.splitlines()] if line]
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*comments, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}"])


def one_line(text: str) -> str:
    """Control characters would break a row, drive the terminal, or make XML invalid."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+", " ", text)
