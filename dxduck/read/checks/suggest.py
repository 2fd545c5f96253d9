"""Which layout a file looks like, for the message when it does not fit the one named."""

from dxduck.metrics.forms import CELLS
from dxduck.read.cells.list_cells import is_bracketed
from dxduck.read.cells.table import Column, Table
from dxduck.read.files.header import fold, usual_names
from dxduck.read.layouts.wide import numbered_families


def likely_layout(table: Table) -> str | None:
    keys = ("case", "source", "ignored")
    columns = [column for column in table.columns if table.used.get(column) not in keys]
    columns = [column for column in columns if column.header not in table.added_headers]
    columns = [column for column in columns if fold(column.header) not in usual_names("case")]

    def having(role: str) -> list[Column]:
        return [column for column in columns if fold(column.header) in usual_names(role)]

    if not columns:
        return None
    if all(map(having, CELLS)):
        return "counts"
    if diagnoses := having("diagnosis"):
        cells = table.values(diagnoses[0], 20)
        has_lists = any(is_bracketed(cell) or ";" in cell or "|" in cell for cell in cells)
        return "list" if has_lists else "long"
    if having("label"):
        return "binary"
    if having("rank") or having("verdict"):
        return "hit-rank"
    if not table.first_fault(columns, "is_flag"):
        return "matrix"
    for stem, family in numbered_families(columns).items():
        is_text = table.first_fault(list(family), "is_number") is not None
        if len(family) > 1 and (is_text or stem in usual_names("diagnosis")):
            return "wide"
    return None if table.first_fault(columns, "is_number") else "scores"
