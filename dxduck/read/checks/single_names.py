"""Notice a whole list in a cell that should name one diagnosis."""

import re

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.read.cells.list_cells import LITERAL_START, is_bracketed, without_alternatives
from dxduck.read.cells.table import Column, Table

_SEPARATED = r"[;|\n]|^1[.)] "
_PLACEHOLDER = re.compile(r"\[[^\W\d][\w -]*\]")  # such as [invalid], among plain names


def refuse_lists(
    table: Table, diagnosis: Column, alternatives: str | None, remedy: str = "Use"
) -> None:
    """With a row per case, a column is refused too if many of its cells only look like lists."""
    cells, cases = zip(*table.run("layouts.sample", {"cell": str(diagnosis)}), strict=True)
    if len(set(cases)) == len(cases):
        filled = without_alternatives(alternatives, [cell for cell in cells if cell])
        n_separated = sum(re.search(_SEPARATED, cell) is not None for cell in filled)
        bracketed = list(filter(is_bracketed, filled))
        are_few = 2 * len(bracketed) <= len(filled)
        are_all_alike = len(bracketed) > 1 and len(set(bracketed)) == 1
        if are_few or are_all_alike:
            bracketed = [cell for cell in bracketed if not _PLACEHOLDER.fullmatch(cell)]
        if bracketed or 3 * n_separated > len(filled):
            raise DxduckError(
                f"{table.name}: the cells of {quoted(diagnosis.header)} hold lists. {remedy} "
                "--layout list (with --separator none if each is one diagnosis after all), "
                "or --alternatives if they are one diagnosis's codes."
            )
        if 2 * sum("," in cell for cell in filled) > len(filled):
            log.warning(
                "%s: each cell is read as one diagnosis. %s --layout list to split them.",
                table.name,
                remedy,
            )
    refuse_literals(table, diagnosis, alternatives, remedy)


def refuse_literals(
    table: Table, diagnosis: Column, alternatives: str | None, remedy: str = "Use"
) -> None:
    """Refuse a program's list in any row, and count the cells that hold a separator."""
    [(literal, n_separated, first_row)] = table.run(
        "layouts.lists_in_cells",
        {"cell": str(diagnosis)},
        literal=f"^{LITERAL_START}",
        separated=_SEPARATED,
        alternatives=alternatives or "",
    )
    if literal:
        row, cell = literal
        raise DxduckError(
            f"{table.place(row)}, column {quoted(diagnosis.header)}: {quoted(cell)} is a "
            f"list, where one diagnosis belongs. {remedy} --layout list, or correct the cell."
        )
    if n_separated:
        log.warning(
            "%s, column %s: what may be a list is read as one diagnosis in %s, first in %s. "
            "%s --layout list to split them.",
            table.name,
            quoted(diagnosis.header),
            counted(n_separated, "cell"),
            table.row_name(first_row),
            remedy,
        )
