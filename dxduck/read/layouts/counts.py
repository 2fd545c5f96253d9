"""A row per two-by-two table, with its four counts."""

from dxduck.common.messages import DxduckError, log, quoted
from dxduck.metrics.forms import CELLS
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.counted import check_counts, write_out
from dxduck.read.cells.table import Column, MissingColumnError, Table, sql_list
from dxduck.read.layouts.binary import stage_labels, stage_scores
from dxduck.read.layouts.plan import Plan

_CONDITION = "condition"


def plan(table: Table, options: LoadOptions) -> Plan:
    cells = [_cell(table, name) for name in CELLS]
    name = options["label"] or _CONDITION

    def stage() -> None:
        check_counts(table, cells, "Type the number of cases, and 0 for none.")
        _refuse_pooled_tests(table)
        _check_tables(table, cells)
        write_out(table, "of_tables", {"counts": sql_list(cells)}, "prefix || (n_before + copy)")
        stage_labels(table, name, "is_present")
        stage_scores(table, name, "is_present", "result")
        if table.run("layouts.scores_of", name=name):
            raise DxduckError(f"{quoted(name)} names the condition, and cannot also name a source.")

    return Plan(stage, has_scores=True, columns=[name], implied_reference=name)


def _cell(table: Table, name: str) -> Column:
    if column := table.find(name, None, "--ignore"):
        return column
    raise MissingColumnError(
        f"{table.name} has no column {name}; its columns are {table.headers()}. --layout counts "
        "takes a row per table, with the columns tp, fp, fn and tn."
    )


def _refuse_pooled_tests(table: Table) -> None:
    """The rows of one source add up, which is wrong if they are different tests."""
    for column in table.unused():
        for first, last in table.run("counted.unparted", {"cell": str(column)}):
            raise DxduckError(
                f"{table.place(first)} and {table.row_name(last)} differ in "
                f"{quoted(column.header)}. If they are different tests, name that column with "
                "--source-column. If they are other patients of one test, name it with "
                "--attribute or --ignore."
            )


def _check_tables(table: Table, cells: list[Column]) -> None:
    for source, row in table.run("counted.empty_source", {"counts": sql_list(cells)}):
        raise DxduckError(
            f"{table.place(row)}: every count of {quoted(source)} is 0. Type its counts, or "
            "leave it out with --where."
        )
    for first, last in table.run("counted.repeated_table", {"cells": table.every_cell}):
        log.warning(
            "%s and %s are the same, and both count. If they are the same patients, delete one.",
            table.place(first),
            table.row_name(last),
        )
