"""A column for each source, or for each reader or run of one source."""

from collections.abc import Iterator, Sequence

from dxduck.common.messages import DxduckError, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Column, Table


def named_columns(table: Table, role: str, headers: Sequence[str]) -> list[Column]:
    """Return the columns that a repeatable flag names, or else the one with a usual name."""
    if len(set(headers)) <= 1:
        column = table.find(role, next(iter(headers), None))
        return [column] if column else []
    columns = [table.named(header, role) for header in headers]
    for column in columns:
        if columns.count(column) > 1:
            raise DxduckError(f"Two flags name the column {quoted(column.header)}. Give it once.")
    return columns


def required_columns(table: Table, role: str, headers: Sequence[str]) -> list[Column]:
    return named_columns(table, role, headers) or [table.require(role, "none")]


def each_source(
    table: Table, options: LoadOptions, columns: Sequence[Column], always_names: bool = False
) -> Iterator[Column]:
    """Yield each column, with `case_rows` naming its source or member meanwhile.

    One column alone names no source, unless it `always_names` one.
    """
    are_members = options["columns"] is not None
    is_starred = bool(columns) and not options["source"] and columns[0] in table.star_names
    are_sources = not are_members and (len(columns) > 1 or always_names or is_starred)
    if are_sources and options["source"]:
        raise DxduckError(
            "--source names one source; with several, each is named by its column. "
            "--columns runs or --columns readers makes them its members."
        )
    for column in columns:
        name = table.source_name(column)
        source = name if are_sources else None
        member = name if are_members else None
        table.namings[column] = source, member
    if columns:
        yield from filter(None, sources_again(table))


def sources_again(table: Table) -> Iterator[Column | None]:
    """Go through the columns that `each_source` did; in a layout that has none, once."""
    for column, (source, member) in table.namings.items():
        table.run("layouts.start_column", source=source, member=member)
        yield column
    if not table.namings:
        yield None
