"""One sheet of a workbook, as the text that a person sees in it."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_rowcol_to_cell

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.options.preparing import FileOptions
from dxduck.read.files import typed
from dxduck.read.files.delimited import rows_below
from dxduck.read.files.header import find_header, fold
from dxduck.read.files.number_formats import plain, shown
from dxduck.read.files.sheet_looks import Looks, Package, Place

XLSX = (".xlsx", ".xlsm")
SUFFIXES = (*XLSX, ".xls", ".xlsb", ".ods")
_ZIP = b"PK\x03\x04"
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")  # the second is the old binary format's
UNCALCULATED = "#UNCALCULATED"  # stands in the cell of a formula with no stored value
_HIDDEN_REMEDY = "--hidden skip leaves out what is hidden, and --hidden read keeps it."
_DAMAGE = (zipfile.BadZipFile, zlib.error, CalamineError, ExpatError, ParseError, KeyError)
Rows = list[list[str]]


def sheet_rows(
    name: str, suffix: str, content: bytes, options: FileOptions, wanted: Collection[str]
) -> typed.Rows:
    try:
        package = _package(name, suffix, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name, sheet, looks = _choose_sheet(name, workbook, package, options["sheet"])
        values = sheet.to_python(skip_empty_area=False)
    except DxduckError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise DxduckError(
            f"{name} is not a sound {suffix[1:]} workbook ({error}). Save it again."
        ) from None
    if not package:
        log.warning(
            "%s is read by its values alone: a code shown as 038.9 is 38.9, an error is blank, and "
            "hidden rows count. Saved as xlsx, it is read as it looks.",
            name,
        )

    width = max(looks.width, len(values[0]))
    rows = [[cell if type(cell) is str else plain(cell) for cell in row] for row in values]
    rows += [[] for _ in range(looks.height - len(rows))]
    for row in rows:
        row += [""] * (width - len(row))
    errors = _mark_errors(rows, looks, bool(package and package.awaits_calculation))
    dressed = _apply_formats(rows, values, looks, options["stored"])
    header = _find_header_and_unmerge(name, rows, _merged_ranges(sheet), wanted)
    skipped, hidden = _settle_hidden(name, rows, header, looks, options["hidden"])
    table = rows_below(name, rows, header)
    table.skipped = [row + 1 for row in skipped]
    table.typed.doubts = typed.Doubts(errors, dressed, hidden)
    return table


def _package(name: str, suffix: str, content: bytes) -> Package | None:
    """Only xlsx says how its cells look in a way that is read here."""
    if suffix not in XLSX and not content.startswith(_ZIP):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise DxduckError(
            f"{name} unpacks to more than {limits.WORKBOOK_BYTES / 1e9:g} GB, which is "
            "the limit. Save the sheet as CSV."
        )
    return Package(archive) if suffix in XLSX else None


def refuse_errors(name: str, column: int, cells: Sequence[tuple[int, str]]) -> None:
    """Refuse a column for these rows and their errors, if it has any."""
    if not cells:
        return
    row, text = cells[0]
    alike = [xl_rowcol_to_cell(number - 1, column) for number, error in cells if error == text]
    problem = (
        "a formula with no stored value. Open the workbook in a spreadsheet program and save it"
        if text == UNCALCULATED
        else f"the error {text}. Correct it, or read it as blank with --na {quoted(text)}"
    )
    place = f"{'cell' if len(alike) == 1 else 'cells'} {listed(alike)}"
    raise DxduckError(f"{name}, row {row}, {place}: {problem}.")


def warn_of_hidden_column(name: str, header: str) -> None:
    log.warning(
        "%s: the column %s is hidden, and is read. %s", name, quoted(header), _HIDDEN_REMEDY
    )


def _sheet(workbook: CalamineWorkbook, title: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods, whatever the file's name says
        return workbook.get_sheet_by_name(title, load_merged_cells=False)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[Place, Place]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _choose_sheet(
    name: str, workbook: CalamineWorkbook, package: Package | None, given: str | None
) -> tuple[str, CalamineSheet, Looks]:
    titles = workbook.sheet_names
    sheets = workbook.sheets_metadata
    hidden = [each.name for each in sheets if each.visible != SheetVisibleEnum.Visible]
    if given is None:
        candidates = [title for title in titles if title not in hidden]
    else:
        candidates = [title for title in titles if title.casefold() == given.casefold()]
    filled = []
    for title in candidates:
        looks = package.looks(title) if package else Looks()
        # The reader fills the whole rectangle up to the farthest cell, however few are used.
        if looks.height * looks.width > limits.WORKBOOK_CELLS:
            raise DxduckError(
                f"{name} has a sheet that spans more than {limits.WORKBOOK_CELLS:,} cells, "
                "which is the limit. Delete stray cells, or save the sheet as CSV."
            )
        if (looks.height or not package) and (sheet := _sheet(workbook, title)).height:
            filled.append((sheet, looks))
    if len(filled) > 1:
        choices = listed(sheet.name for sheet, _ in filled)
        raise DxduckError(f"{name} has several sheets. Give --sheet one of: {choices}.")
    if not filled and (given or hidden):
        problem = f"no filled sheet {quoted(given)}" if given else "nothing in its visible sheets"
        raise DxduckError(f"{name} has {problem}. Give --sheet one of: {listed(titles)}.")
    if not filled:
        raise DxduckError(f"{name} is empty. It needs a header and at least one row.")
    [(sheet, looks)] = filled
    if hidden and given is None:
        log.info("%s: %s not read: %s.", name, counted(len(hidden), "hidden sheet"), listed(hidden))
    if given and len(titles) > 1:
        name = f"{name} [{sheet.name}]"
    return name, sheet, looks


def _mark_errors(rows: Rows, looks: Looks, awaits_calculation: bool) -> dict[int, set[str]]:
    """Write each error into its cell, and return the errors of each column."""
    sound = [place for place in looks.formulas if place not in looks.errors]
    results = {(row, column): rows[row][column] for row, column in sound}
    # XlsxWriter, and so pandas, stores 0 for every formula and asks for a calculation on opening.
    are_stand_ins = awaits_calculation and set(results.values()) <= {"", "0"}
    unstored = {place: UNCALCULATED for place, text in results.items() if are_stand_ins or not text}
    errors = defaultdict(set)
    for (row, column), text in (looks.errors | unstored).items():
        rows[row][column] = text
        errors[column].add(text)
    return dict(errors)


def _apply_formats(
    rows: Rows, values: Sequence[Sequence[object]], looks: Looks, stored: Sequence[str]
) -> set[int]:
    """Return the columns that their formats change."""
    names = set(map(fold, stored))
    top = rows[: limits.HEADER_ROWS] if names else []
    as_stored = {column for row in top for column, cell in enumerate(row) if fold(cell) in names}
    changed = set()
    for row, column, code in looks.formats:
        if column in as_stored or rows[row][column] in ("", UNCALCULATED):
            continue
        if isinstance(number := values[row][column], int | float):
            text = shown(number, code)
            if text != rows[row][column]:
                rows[row][column] = text
                changed.add(column)
    return changed


def _find_header_and_unmerge(
    name: str,
    rows: Rows,
    merged: Sequence[tuple[Place, Place]],
    wanted: Collection[str],
) -> int:
    """Return the header's row, and give each merged cell's text to the cells that it covers."""
    first = find_header(rows[: limits.HEADER_ROWS], wanted).row
    # A header of two rows has cells that are merged across both.
    ends = [end for (start, _), (end, _) in merged if start <= first <= end]
    header = min(max(ends, default=first), len(rows) - 1)
    for (start, left), (end, _) in merged:
        if start < header <= end and left < len(rows[start]):
            rows[header][left] = rows[start][left]
    for column, text in enumerate(rows[first]):
        rows[header][column] = rows[header][column] or text
    named = [column for column, text in enumerate(rows[header]) if text.strip()]

    banners = []
    for (start, left), (end, right) in merged:
        covered = [column for column in named if left <= column <= right]
        if not covered or not header < start < len(rows):
            continue
        text = rows[start][left]
        if covered == named and len(named) > 1:
            rows[start][left] = ""
            if text:
                banners.append(start + 1)
            continue
        for row in rows[start : end + 1]:
            for column in covered:
                row[column] = text
    if banners:
        log.warning(
            "%s: %s merged across the table, skipped as headings or notes; the first is row %d.",
            name,
            counted(len(banners), "row"),
            min(banners),
        )
    return header


def _settle_hidden(
    name: str, rows: Rows, header: int, looks: Looks, rule: str | None
) -> tuple[list[int], set[int]]:
    """Return the rows to skip, and the hidden columns that no rule settles."""
    hidden = sorted(row for row in looks.hidden_rows if header < row < len(rows) and any(rows[row]))
    columns = {column for column in looks.hidden_columns if column < len(rows[header])}
    if rule is None:
        if hidden:
            log.warning(
                "%s: %s read like any other; the first is row %d. %s",
                name,
                counted(len(hidden), "hidden or filtered row"),
                hidden[0] + 1,
                _HIDDEN_REMEDY,
            )
        return [], columns
    counts = counted(len(hidden), "hidden row"), counted(len(columns), "hidden column")
    log.info("%s: %s and %s %s.", name, *counts, "read" if rule == "read" else "left out")
    if rule == "read":
        return [], set()
    for cells in rows:
        for column in columns:
            cells[column] = ""
    return hidden, set()
