"""A row per case, with a model's whole answer to a multiple-choice question in one cell."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import pandas as pd

from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.common.progress import tracked
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.source_columns import each_source
from dxduck.read.cells.table import Column, Table, sql_cell
from dxduck.read.layouts.plan import Plan
from dxduck.read.layouts.prose import answer_columns, keep_answers


def plan(table: Table, options: LoadOptions) -> Plan:
    offered = table.named(options["options"], "options") if options["options"] else None
    label = table.lookup(options["label"]) if options["label"] not in (None, "none") else None
    columns = answer_columns(table, options)

    def stage() -> None:
        for column in each_source(table, options, columns):
            _stage_column(table, column, columns, offered, label)

    return Plan(stage, has_ranks=True)


def _stage_column(
    table: Table,
    column: Column,
    columns: Sequence[Column],
    offered: Column | None,
    label: Column | None,
) -> None:
    # Compiling the reader's patterns would slow every load.
    from dxduck.read.prose import Reading, choices

    @cache
    def options_of(cell: str | None) -> choices.Options:
        try:
            return choices.options_in(cell or "") if offered else choices.UNKNOWN_OPTIONS
        except ValueError as error:
            raise ValueError(
                f"the options {quoted(cell or '')} cannot be read: {error}. "
                "Give a JSON object or list, or lines such as 'A. Gout'."
            ) from None

    @cache
    def read(answer: str | None, cell: str | None, truth: str | None) -> Reading:
        """Name the choice as the truth is named, by letter or by text, so that they can match."""
        options = options_of(cell)
        names = (
            choices.names_like(truth, options, are_letters) if truth else {k: k for k in options}
        )
        if not names:
            raise ValueError(
                f"the label {quoted(str(truth))} is "
                + (
                    f"neither the letter nor the text of an option: {listed(options)}. Correct it."
                    if offered
                    else "no letter. Name the options' column with --options, or, "
                    "if the answers are in words too, read them with --layout prose."
                )
            )
        reading = choices.read_choice(answer or "", options)
        return reading._replace(names=[names[key] for key in reading.names])

    slots = {"answer": str(column), "options": sql_cell(offered), "label": sql_cell(label)}
    rows = table.run("prose.choices", slots)
    readings = []
    are_letters = False
    with suppress(ValueError):  # which the loop below names by its row
        are_letters = all(
            choices.is_letter(truth, options_of(cell)) for _, _, cell, truth in rows if truth
        )
    for row, *cells in tracked(rows, "Reading answers"):
        try:
            readings.append((row, read(*cells)))
        except ValueError as error:
            raise DxduckError(f"{table.place(row)}: {error}") from None
    chosen = [(row, reading.names[0]) for row, reading in readings if reading.names]
    frame = pd.DataFrame(chosen, columns=["file_row", "choice"]).astype({"file_row": int})
    with table.database.given(frame):
        table.run("prose.stage_choices")
    unread = "chose no option and count as misses"
    keep_answers(table, column, columns, readings, key="file_row", unread=unread)
