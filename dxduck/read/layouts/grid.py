"""A row per case, and a column per diagnosis: `matrix` and `scores`."""

from dxduck.common.messages import DxduckError, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Column, MissingColumnError, Table, sql_list
from dxduck.read.layouts.plan import Plan


def plan(table: Table, options: LoadOptions) -> Plan:
    is_scored = options["layout"] == "scores"
    named = [table.named(header, "diagnoses") for header in options["diagnosis"]]
    for column in [] if named else table.unused():
        if column.header == "index":  # pandas adds it in to_stata and reset_index
            table.use(column, "ignored")
    columns = named or [table.use(column, "diagnoses") for column in table.unused()]
    if not columns:
        raise MissingColumnError(f"{table.name} has no column for any diagnosis.")
    by_name: dict[str, Column] = {}
    for column in columns:
        if by_name.setdefault(" ".join(column.header.casefold().split()), column) != column:
            raise DxduckError(f"{table.name} has several columns {quoted(column.header)}.")
    _refuse_headless(table)
    headers = [column.header for column in columns]
    table.as_grid(columns)

    def stage() -> None:
        remedy = (
            "Correct it, leave the column out with --ignore, or read blanks (and --na TEXT) as "
            "not listed with --blank no."
        )
        expected = "a number" if is_scored else "yes or no"
        if is_scored:
            table.check_numbers(columns, remedy)
        else:
            table.check(columns, "is_flag", expected, remedy)
            if not named and table.first_fault(columns, "is_digit_flag"):
                _refuse_odd_column(table, columns)
        if options["blank"] != "no":
            table.check(columns, "is_filled", expected, remedy)
        table.run(f"layouts.{options['layout']}", headers=headers)

    return Plan(
        stage, has_scores=is_scored, blank_is_case=options["blank"] == "no", columns=headers
    )


def _refuse_headless(table: Table) -> None:
    for column in table.all_columns[1:]:
        if not column.header and table.values(column, 1) and column.index > table.columns[0].index:
            raise DxduckError(f"{table.name}: column {column.index + 1} has no header. Name it.")


def _refuse_odd_column(table: Table, columns: list[Column]) -> None:
    """A column of "checked" or "correct" among ones and zeros is a remark, not a diagnosis."""
    for row, place, text in table.run("read.odd_flag", {"cells": sql_list(columns)}):
        raise DxduckError(
            f"{table.place(row)}, column {quoted(columns[place - 1].header)}: {quoted(text)} "
            "is not how other columns write yes and no. Leave the column out with --ignore, "
            "or name each diagnosis with --diagnosis."
        )
