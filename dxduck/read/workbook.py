"""The rows of one sheet of an xlsx workbook, as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook

from dxduck.common import limits
from dxduck.common.messages import DxduckError, listed, quoted


def sheet_rows(name: str, content: bytes, sheet: str | None) -> tuple[str, Iterable[list[str]]]:
    """Return the sheet's name for messages, and its rows."""
    try:
        _check_size(name, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        filled = [each for each in workbook.sheet_names if workbook.get_sheet_by_name(each).height]
        if not filled:
            raise DxduckError(f"{name} is empty. It needs a header and at least one row.")
        chosen = [each for each in filled if sheet is None or each.casefold() == sheet.casefold()]
        if len(chosen) != 1:
            problem = "several sheets" if chosen else f"no filled sheet {quoted(sheet)}"
            raise DxduckError(f"{name} has {problem}. Give --sheet one of: {listed(filled)}.")
        rows = workbook.get_sheet_by_name(chosen[0]).to_python(skip_empty_area=False)
    except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
        raise DxduckError(
            f"{name} is not a sound xlsx workbook ({error}). Save it again."
        ) from None
    shown = f"{name} [{chosen[0]}]" if len(filled) > 1 else name
    return shown, ([_text(cell) for cell in row] for row in rows)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def _check_size(name: str, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise DxduckError(
                f"{name} unpacks to more than {limits.WORKBOOK_BYTES / 1e9:g} GB, which is the "
                "limit. Save the sheet as CSV."
            )
        # The reader fills the whole rectangle up to the farthest cell, however few are used.
        for part in archive.namelist():
            if "worksheets/" in part and _area(archive.read(part)) > limits.WORKBOOK_CELLS:
                raise DxduckError(
                    f"{name} has a sheet that spans more than {limits.WORKBOOK_CELLS:,} cells, "
                    "which is the limit. Delete stray cells, or save the sheet as CSV."
                )


def _area(sheet: bytes) -> int:
    height, last_column = 0, (0, b"")
    for cell in re.finditer(rb'c [^>]*?\br="([A-Z]{1,9})(\d{1,12})"[^>]*(?<!/)>', sheet):
        height = max(height, int(cell[2]))
        last_column = max(last_column, (len(cell[1]), cell[1]))
    letters = enumerate(reversed(last_column[1]))
    return height * int(sum((letter - ord("A") + 1) * 26**place for place, letter in letters))
