"""A row per case, with its whole list in one cell."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.progress import tracked
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.list_cells import parse_list, separators_in, without_alternatives
from dxduck.read.cells.list_literals import Item
from dxduck.read.cells.source_columns import each_source, required_columns
from dxduck.read.cells.table import Column, Table
from dxduck.read.layouts.plan import Plan

_BATCH = 10_000
_EXPLAINED = re.compile(r"(?::| [-–—]) (?:\S+ ){4}|\d ?%\)?$|[:(] ?0\.\d+\)?$")


def plan(table: Table, options: LoadOptions) -> Plan:
    columns = required_columns(table, "diagnosis", options["diagnosis"])

    def stage() -> None:
        for column in each_source(table, options, columns):
            _stage_column(table, column, options)

    return Plan(stage, has_ranks=True)


def _stage_column(table: Table, column: Column, options: LoadOptions) -> None:
    cells = table.distinct_cells(column)
    texts = without_alternatives(options["alternatives"], [cell for _, cell in cells])
    separator = _separator(table, texts, options["separator"])
    has_stops = 2 * sum(text.rstrip().endswith(".") for text in texts) > len(texts)
    is_unscored = tuple(options["score"]) == ("none",)
    explained: list[str] = []

    def parse(cell: str) -> list[Item]:
        items = parse_list(cell, separator, has_stops)
        explained.extend(item.name for item in items if _EXPLAINED.search(item.name))
        return [item._replace(score=None) for item in items] if is_unscored else items

    stage_lists(table, column, parse, cells)
    if explained:
        log.warning(
            "%s: an explanation or a chance is read as part of %s, such as %s. "
            "--layout prose takes it off.",
            table.name,
            counted(len(explained), "name"),
            quoted(explained[0]),
        )


def stage_lists(
    table: Table,
    column: Column,
    parse: Callable[[str], list[Item]],
    cells: Sequence[tuple[int, str]] | None = None,
) -> None:
    """Stage the list in each cell. Equal cells are parsed once, under their first row."""
    cells = cells or table.distinct_cells(column)
    table.run("layouts.start_items")
    for start in tracked(range(0, len(cells), _BATCH), "Reading lists"):
        items: list[tuple[object, ...]] = []
        for row, cell in cells[start : start + _BATCH]:
            try:
                items += [(row, *item) for item in parse(cell)]
            except ValueError as error:
                raise DxduckError(
                    f"{table.place(row)}: the list {quoted(cell)} cannot be read: {error}. "
                    "Correct the cell, or read whole answers with --layout prose."
                ) from None
        frame = pd.DataFrame(items, columns=["file_row", "rank", "name", "score"], dtype=object)
        with table.database.given(frame):
            table.run("layouts.add_items")
    for row, score in table.run("layouts.bad_item_score"):
        raise DxduckError(
            f"{table.place(row)}: {quoted(score)} is no score. "
            "Correct it, or read whole answers with --layout prose."
        )
    table.run("layouts.list", {"cell": str(column)})


def _separator(table: Table, cells: list[str], given: str | None) -> str | None:
    found = separators_in(cells)
    if given is not None:
        separator = {"none": None, "": None, r"\n": "\n", r"\t": "\t"}.get(given, given)
        if separator and found and not any(separator in cell for cell in cells):
            log.warning(
                "%s: no cell holds the --separator; some hold %s.", table.name, listed(found)
            )
        return separator
    if len(found) > 1:
        raise DxduckError(f"{table.name}: its lists hold {listed(found)}. Give --separator.")
    if found == [","]:
        log.warning("%s: lists are split at commas; --separator none keeps them.", table.name)
    return found[0] if found else None
