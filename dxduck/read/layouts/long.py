"""A row per case and diagnosis."""

import re

from dxduck.common import limits
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan
from dxduck.read.list_cells import is_bracketed
from dxduck.read.table import Column, Table, sql_cell


def plan(table: Table, options: LoadOptions) -> Plan:
    verdict = table.named(options["verdict"], "verdict") if options["verdict"] else None
    diagnosis = table.require("diagnosis", next(iter(options["diagnosis"]), None))
    score = table.find("score", next(iter(options["score"]), None))
    rank = None if options["rank_by_order"] else table.find("rank", options["rank"])

    def stage() -> None:
        _refuse_lists(table, diagnosis)
        for column in filter(None, (rank, score)):  # an empty list has no rank or score
            table.run("layouts.clear_unlisted", {"cell": str(column), "diagnosis": str(diagnosis)})
        if rank:
            remedy = "Correct it, or ignore ranks with --rank none."
            table.check([rank], "is_rank", f"a whole number from 1 to {limits.RANK:,}", remedy)
        if verdict:
            table.check([verdict], "is_flag", "yes or no", NUMBER_REMEDY)
        if score:
            table.check_numbers([score], "Correct it, or ignore scores with --score none.")
        name = "layouts.long_by_order" if options["rank_by_order"] else "layouts.long"
        table.run(name, _long_slots(diagnosis, rank, score, verdict))

    return Plan(stage, has_ranks=bool(rank) or options["rank_by_order"], has_scores=bool(score))


def _long_slots(*columns: Column | None) -> dict[str, str]:
    return dict(zip(("diagnosis", "rank", "score", "verdict"), map(sql_cell, columns), strict=True))


def _refuse_lists(table: Table, diagnosis: Column) -> None:
    cells, cases = zip(*table.run("layouts.sample", {"cell": str(diagnosis)}), strict=True)
    filled = [cell for cell in cells if cell]
    if len(set(cases)) < len(cases) and not any(cell.startswith(("['", '["')) for cell in filled):
        return
    n_separated = sum(re.search(r"[;|\n]|^1[.)] ", cell) is not None for cell in filled)
    if any(map(is_bracketed, filled)) or 3 * n_separated > len(filled):
        raise DxduckError(
            f"{table.name}: the cells of {quoted(diagnosis.header)} hold lists. Use --layout list "
            "(with --separator none if each is one diagnosis after all)."
        )
    if n_separated or 2 * sum("," in cell for cell in filled) > len(filled):
        log.warning("%s: each cell is read as one diagnosis; --layout list splits.", table.name)
