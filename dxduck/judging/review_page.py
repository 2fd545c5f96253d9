"""A review as one offline page, which saves the file that `verdicts` reads."""

import hashlib
import json
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from dxduck.common.messages import counted
from dxduck.common.templating import templates_of
from dxduck.options.judging import ReviewOptions
from dxduck.read.staging.verdict_files import STAMP_COLUMN, Stamp

_GRADES = {
    5: "the diagnosis",
    4: "very close",
    3: "related, helpful",
    2: "related, unhelpful",
    0: "nothing close",
}


def page(
    rows: pd.DataFrame, attributes: pd.DataFrame, stamp: Stamp, output: Path, options: ReviewOptions
) -> str:
    """`attributes` has the `case_id`, `attribute` and `value` of what is shown of the cases."""
    is_whole = "item" in rows
    is_by_importance = options["doubtful"] and not is_whole
    if not is_by_importance:
        rows = _by_case(rows, options["seed"])
    columns = ["item", "case_id"] if is_whole else ["case_id", "reference", "listed"]
    cases: dict[str, list[tuple[str, str]]] = {case: [] for case in rows["case_id"]}
    for case, attribute, value in attributes[["case_id", "attribute", "value"]].to_numpy():
        if case in cases:
            cases[case].append((attribute, value))
    case_numbers = {case: number for number, case in enumerate(cases)}
    items = [
        {
            "cells": [row[column] for column in columns],
            "case": row["case_id"],
            "case_number": case_numbers[row["case_id"]],
            "reference": _named(row, "reference"),
            "answer": row["answer"] if is_whole else _named(row, "listed"),
            "path": _text(row, "path"),
        }
        for row in rows.to_dict("records")
    ]
    review = {
        # The browser keeps verdicts by an item's place, so another page must have another key.
        "page": _digest([str(stamp), *(item["cells"] for item in items)]),
        "file": f"{output.stem}-verdicts.csv",
        "stamp": str(stamp),
        "stamp_column": STAMP_COLUMN,
        "columns": columns,
        "field": "rank" if is_whole else "verdict",
        "cases": list(cases.values()),
        "items": items,
    }
    templates = templates_of("dxduck.judging")
    return templates.get_template("review.html").render(
        review=review,
        judge=stamp.judge,
        size=counted(len(items), "answer" if is_whole else "proposed name"),
        is_by_importance=is_by_importance,
        grades=_GRADES,
    )


def _by_case(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A case is read once, and a review that stops early has whole cases, in random order."""
    return rows.sort_values(
        "case_id", key=lambda cases: cases.map(lambda case: _digest([seed, case])), kind="stable"
    )


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _text(row: Mapping[Hashable, Any], column: str) -> str:
    value = row.get(column)
    return value if isinstance(value, str) else ""


def _named(row: Mapping[Hashable, Any], column: str) -> str:
    code, label = _text(row, column), _text(row, f"{column}_label")
    return code if label in ("", code) else f"{label} ({code})"
