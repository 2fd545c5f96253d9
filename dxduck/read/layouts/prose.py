"""A row per case, with a model's whole answer in one cell."""

from dxduck.common.messages import counted, log
from dxduck.options.preparing import LoadOptions
from dxduck.read.layouts.listed import stage_lists
from dxduck.read.layouts.plan import Plan
from dxduck.read.list_cells import Item
from dxduck.read.table import Table


def plan(table: Table, options: LoadOptions) -> Plan:
    from dxduck.read.prose import read_answer  # compiling its patterns would slow every load

    named = next(iter(options["diagnosis"]), None)
    answer = table.find("answer", named, "--diagnosis") or table.require("diagnosis", None)

    def items(cell: str) -> list[Item]:
        return [Item(rank, name) for rank, name in enumerate(read_answer(cell), 1)]

    def stage() -> None:
        stage_lists(table, answer, items)
        [(n_answers, n_unread, first_row)] = table.run("layouts.prose", {"cell": str(answer)})
        if n_unread:
            log.warning(
                "%s: %s of %s, the first in row %d, held no list and count as empty lists. "
                "The view answers shows them.",
                table.name,
                f"{n_unread:,}",
                counted(n_answers, "answer"),
                first_row,
            )

    return Plan(stage, has_ranks=True)
