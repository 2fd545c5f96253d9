"""The report's tables as an xlsx workbook, unrounded."""

import math
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from dxduck.common.messages import DxduckError
from dxduck.report.document import Document, Findings

_MOST_ROWS = 1_048_575
_TEXT_STAYS_TEXT = {"strings_to_formulas": False, "strings_to_urls": False}


def write_workbook(document: Document, path: Path) -> None:
    parts = (part for section in document.sections for part in section.parts)
    findings = [text for part in parts if isinstance(part, Findings) for text in part.words]
    tables = {"findings": [pd.DataFrame({"finding": [*document.warnings, *findings]})]}
    for section in document.sections:
        for name, rows in section.data.items():
            tables.setdefault(name, []).append(rows if isinstance(rows, pd.DataFrame) else rows())
    with xlsxwriter.Workbook(path, _TEXT_STAYS_TEXT) as workbook:
        # A fixed date keeps the file the same for the same study.
        workbook.set_properties({"title": document.title, "created": datetime(2000, 1, 1)})
        for name, frames in tables.items():
            if filled := [rows for rows in frames if len(rows)]:
                _write_sheet(workbook, name, pd.concat(filled, ignore_index=True))


def _write_sheet(workbook: Any, name: str, rows: pd.DataFrame) -> None:
    if len(rows) > _MOST_ROWS:
        raise DxduckError(f"The table {name} has too many rows for xlsx. Use `dxduck publish`.")
    sheet = workbook.add_worksheet(name)
    sheet.write_row(0, 0, list(rows.columns), workbook.add_format({"bold": True, "bottom": 1}))
    decimals, prose = (
        workbook.add_format(f) for f in ({"num_format": "0.000"}, {"text_wrap": True})
    )
    for row, values in enumerate(rows.astype(object).itertuples(index=False), 1):
        for column, value in enumerate(values):
            if pd.isna(value):
                continue
            if isinstance(value, str) or math.isinf(value):
                sheet.write_string(row, column, str(value), prose if rows.shape[1] == 1 else None)
            else:
                sheet.write(row, column, value, decimals if isinstance(value, float) else None)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), rows.shape[1] - 1)
    sheet.autofit(700 if rows.shape[1] == 1 else 300)
