"""A verdicts file to fill in, as CSV or as a workbook with lists to choose from."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import xlsxwriter

from dxduck.common.messages import DxduckError
from dxduck.judging.replies import GRADES
from dxduck.present.formats import to_csv

_MOST_ROWS = 1_048_575
_WIDTHS = {"case_id": 14, "verdict": 9, "grade": 9}
_TEXT_WIDTH = 45
_CHOICES = {
    "verdict": (["yes", "no"], "Is the listed diagnosis the reference diagnosis?"),
    "grade": (
        list(GRADES),
        "5 the diagnosis\n4 very close\n3 closely related, perhaps helpful\n"
        "2 related, but unhelpful\n0 nothing close",
    ),
}


def writer_of(path: Path) -> Callable[[pd.DataFrame, Path], None]:
    writers = {".csv": _write_csv, ".xlsx": _write_workbook}
    if path.suffix.lower() not in writers:
        raise DxduckError(f"{path}: name a .csv or .xlsx file.")
    return writers[path.suffix.lower()]


def _write_csv(rows: pd.DataFrame, path: Path) -> None:
    path.write_text(to_csv(rows), encoding="utf-8-sig", newline="")


def _write_workbook(rows: pd.DataFrame, path: Path) -> None:
    if len(rows) > _MOST_ROWS:
        raise DxduckError(f"{len(rows):,} rows are too many for xlsx. Give --sample.")
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("verdicts")
        heading = workbook.add_format({"bold": True, "bottom": 1})
        text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        for column, name in enumerate(rows.columns):
            style = None if name in _CHOICES else text
            sheet.set_column(column, column, _WIDTHS.get(name, _TEXT_WIDTH), style)
            sheet.write_string(0, column, name, heading)
            for row, value in enumerate(rows[name], 1):
                if isinstance(value, str):
                    sheet.write_string(row, column, value)
            if name in _CHOICES:
                choices, hint = _CHOICES[name]
                rule = {"validate": "list", "source": choices, "input_message": hint}
                sheet.data_validation(1, column, max(len(rows), 1), column, rule)
        sheet.freeze_panes(1, 0)
