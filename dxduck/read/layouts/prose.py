"""A row per case, with a model's whole answer in one cell."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from dxduck.common.messages import counted, log, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.list_literals import Item
from dxduck.read.cells.source_columns import each_source, named_columns
from dxduck.read.cells.table import Column, Table
from dxduck.read.layouts.listed import stage_lists
from dxduck.read.layouts.plan import Plan

if TYPE_CHECKING:  # compiling the reader's patterns would slow every load
    from dxduck.read.prose import Reading


def plan(table: Table, options: LoadOptions) -> Plan:
    columns = answer_columns(table, options)

    def stage() -> None:
        for column in each_source(table, options, columns):
            _stage_column(table, column, columns)

    return Plan(stage, has_ranks=True)


def answer_columns(table: Table, options: LoadOptions) -> list[Column]:
    if len(options["diagnosis"]) > 1:
        return named_columns(table, "answer", options["diagnosis"])
    named = next(iter(options["diagnosis"]), None)
    return [table.find("answer", named, "--diagnosis") or table.require("diagnosis", None)]


def keep_answers(
    table: Table,
    column: Column,
    columns: Sequence[Column],
    readings: Iterable[tuple[int, "Reading"]],
    key: str,
    unread: str,
) -> None:
    """Stage one of the `columns` as written, and count its doubtful readings aloud.

    Each reading comes with the first of the rows that have its value of the column `key`.
    """
    rows = [(row, "sure" if each.is_sure else "unsure") for row, each in readings if each.names]
    frame = pd.DataFrame(rows, columns=["first_row", "reading"]).astype({"first_row": int})
    with table.database.given(frame):
        counts = table.run("prose.stage", {"cell": str(column), "key": key})
    n_answers = sum(n for _, n, _ in counts)
    fates = {"none": unread, "unsure": "may be misread"}
    for reading, n, first_row in sorted(counts):
        if reading in fates:
            log.warning(
                "%s: %s of %s, the first in %s, %s. The view answers shows them.",
                f"{table.name}, column {quoted(column.header)}" if columns[1:] else table.name,
                f"{n:,}",
                counted(n_answers, "answer"),
                table.row_name(first_row),
                fates[reading],
            )


def _stage_column(table: Table, column: Column, columns: Sequence[Column]) -> None:
    from dxduck.read.prose.many import read_answers

    cells = table.distinct_cells(column)
    texts = [cell for _, cell in cells]
    read = dict(zip(texts, read_answers(texts), strict=True))

    def items(cell: str) -> list[Item]:
        return [Item(rank, name) for rank, name in enumerate(read[cell].names, 1)]

    stage_lists(table, column, items, cells)
    readings = ((row, read[cell]) for row, cell in cells)
    unread = "held no list, and are misses unless judged whole"
    keep_answers(table, column, columns, readings, key=str(column), unread=unread)
