"""A verdicts file to fill in, as CSV or as a workbook with lists to choose from."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import xlsxwriter

from dxduck.common.messages import DxduckError
from dxduck.judging.replies import GRADES
from dxduck.present.formats import to_csv

_MOST_ROWS, _MOST_CHARACTERS = 1_048_575, 32_767
_WIDTHS = {"case_id": 14, "verdict": 9, "grade": 9, "item": 19, "rank": 9, "answer": 100}
_TEXT_WIDTH = 45
_CHOICES = {
    "verdict": (["yes", "no"], "Is the listed diagnosis the reference diagnosis?"),
    "rank": (
        [str(rank) for rank in range(11)],
        "At which place does the answer give the reference diagnosis?\n"
        "1 its first or only choice\n0 nowhere, or only to rule it out",
    ),
    "grade": (
        list(GRADES),
        "5 the diagnosis\n4 very close\n3 closely related, perhaps helpful\n"
        "2 related, but unhelpful\n0 nothing close",
    ),
}


def writer_of(path: Path) -> Callable[[pd.DataFrame, Path], None]:
    writers = {".csv": _write_csv, ".xlsx": _write_workbook}
    if path.suffix.lower() not in writers:
        raise DxduckError(f"{path}: name an .html page, or a .csv or .xlsx file.")
    return writers[path.suffix.lower()]


def _write_csv(rows: pd.DataFrame, path: Path) -> None:
    path.write_text(to_csv(rows), encoding="utf-8-sig", newline="")


def _write_workbook(rows: pd.DataFrame, path: Path) -> None:
    if len(rows) > _MOST_ROWS:
        raise DxduckError(f"{len(rows):,} rows are too many for xlsx. Give --sample.")
    if "answer" in rows and (rows["answer"].str.len() > _MOST_CHARACTERS).any():
        raise DxduckError(
            f"An answer is longer than the {_MOST_CHARACTERS:,} characters that a cell of xlsx "
            "holds. Name a .csv file."
        )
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
                rule: dict[str, object] = {
                    "validate": "list",
                    "source": choices,
                    "input_message": hint,
                }
                rule["show_error"] = name != "rank"  # a list may be longer than ten
                sheet.data_validation(1, column, max(len(rows), 1), column, rule)
        sheet.freeze_panes(1, 0)
