"""A workbook or a Word file may be the user's own, so only an earlier report is replaced."""

import zipfile
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from dxduck.common.messages import DxduckError

AUTHOR = "dxduck"  # of a Word report


def refuse_users_file(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".docx") or not path.is_file() or not path.stat().st_size:
        return
    if suffix == ".xlsx" and not _is_report_workbook(path):
        raise DxduckError(f"{path} exists and is no report, so it stays. Name another.")
    if suffix == ".docx" and not _is_unedited_word_report(path):
        raise DxduckError(f"{path} exists and may hold edits, so it stays. Name another.")


def _is_report_workbook(path: Path) -> bool:
    with suppress(CalamineError), CalamineWorkbook.from_path(path) as workbook:
        return workbook.sheet_names[:1] == ["findings"]
    return False


def _is_unedited_word_report(path: Path) -> bool:
    """A word processor names its user as the last to save a file."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as package:
        return f"lastModifiedBy>{AUTHOR}<".encode() in package.read("docProps/core.xml")
    return False
