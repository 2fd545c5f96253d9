"""Stage cases and their attributes in the temporary table `staged_attributes`."""

from collections.abc import Sequence

from dxduck.common.messages import DxduckError, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import AttributeOptions
from dxduck.read.cells.missing import warn_of_missing
from dxduck.read.cells.rows import find_case, number_rows
from dxduck.read.cells.table import BadCellError, Column, Origin, Table
from dxduck.read.cells.where import keep_rows
from dxduck.read.checks.misfits import warn_of_attribute_misfits
from dxduck.read.files.header import fold, usual_names
from dxduck.read.files.inputs import Data


def stage_attributes(database: Database, data: Data, options: AttributeOptions) -> Origin:
    warn_of_attribute_misfits(options)
    named = [fold(header) for header in (options["case"] or "", *options["attribute"]) if header]
    table = Table(database, data, options, {*usual_names("case"), *named}, ["attributes"])
    keep_rows(table)
    case = find_case(table, options)
    columns = [table.named(header, "attributes") for header in options["attribute"]] or [
        table.named(column.header, "attributes") for column in table.unused()
    ]
    number_rows(table, case, [], blank_is_case=True)
    stage_columns(table, columns, options["dates"])
    [(n_cases,)] = table.run("cases.name_all")
    table.origin.n_by_order = None if case else n_cases
    log.info("%s: %s.", table.name, table.describe_use())
    database.run("read.finish")
    return table.origin


def stage_columns(
    table: Table, columns: Sequence[Column], dates: str | None, file_number: int = 1
) -> None:
    table.run("cases.start", number=file_number)
    for column in columns:
        kind, is_day_first = _kind(table, column, dates)
        slots = {"cell": str(column)}
        table.run("cases.stage", slots, name=column.header, kind=kind, day_first=is_day_first)
    if dates and not table.run("cases.has_dates"):
        log.warning("%s: --dates changes nothing, as no column holds only such dates.", table.name)


def stage_blanks(table: Table, columns: Sequence[Column]) -> None:
    """A blank also takes the place of an earlier value."""
    for column in columns:
        table.run("cases.stage_blanks", {"cell": str(column)}, name=column.header)


def _kind(table: Table, column: Column, dates: str | None) -> tuple[str, bool]:
    """Return what the column holds, and whether its dates put the day first."""
    try:
        table.check_numbers([column], "--na names what means blank.")
        return "number", False
    except BadCellError as stray:
        if table.run("cases.is_mostly_numbers", {"cell": str(column)})[0][0]:
            log.warning("%s Until then the column is read as text.", stray)
        else:
            counts = table.run("cases.value_counts", {"cell": str(column)})
            warn_of_missing(f"{table.name}, column {quoted(column.header)}", "a group", counts)
    except DxduckError as unclear:
        log.warning("%s Until then it is read as text.", unclear)
        return "text", False
    [(by_day, by_month, differs)] = table.run("cases.date_readings", {"cell": str(column)})
    if dates:
        is_day_first = dates == "day-first"
        return ("date" if (by_day if is_day_first else by_month) else "text"), is_day_first
    if by_day and by_month and differs:
        return "unclear date", True
    return ("date" if by_day or by_month else "text"), by_day
