"""Which layout a file looks like, for the message when it does not fit the one named."""

from dxduck.metrics.forms import CELLS
from dxduck.read.cells.list_cells import is_bracketed
from dxduck.read.cells.table import Table
from dxduck.read.files.header import fold, usual_names
from dxduck.read.layouts.wide import numbered_families


def likely_layout(table: Table) -> str | None:
    keys = [c for c in table.columns if table.used.get(c) in ("case", "source", "ignored")]
    columns = [c for c in table.columns if c not in keys and c.header not in table.added_headers]
    columns = [c for c in columns if fold(c.header) not in usual_names("case")]

    def having(role: str) -> list[int]:
        return [c.index for c in columns if fold(c.header) in usual_names(role)]

    if not columns:
        return None
    if all(map(having, CELLS)):
        return "counts"
    for index in having("diagnosis"):
        cells = table.values(table.all_columns[index], 20)
        return "list" if any(is_bracketed(c) or ";" in c or "|" in c for c in cells) else "long"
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
