"""A row per case, with only the rank at which a judge found the answer."""

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.source_columns import each_source, named_columns
from dxduck.read.cells.table import Column, Table
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan

JUDGE = "judge"
A_RANK = "a rank from 1 (or P1), right or wrong, or 0 or -1 for a miss,"


def plan(table: Table, options: LoadOptions) -> Plan:
    ranks = named_columns(table, "rank", options["rank"]) or [
        table.find("verdict", options["verdict"], "--rank") or table.require("rank", "none")
    ]
    if options["source"] == JUDGE or (len(ranks) > 1 and JUDGE in map(table.source_name, ranks)):
        raise DxduckError(f"{quoted(JUDGE)} names a hit-rank file's reference. Use another name.")

    def stage() -> None:
        table.check(ranks, "is_hit_rank", A_RANK, NUMBER_REMEDY)
        for rank in each_source(table, options, ranks):
            table.run("layouts.hit_rank", {"rank": str(rank)})
            _warn_of_ungraded(table, rank)
        table.run("layouts.judge", judge=JUDGE)

    return Plan(stage, has_ranks=True, implied_reference=JUDGE)


def _warn_of_ungraded(table: Table, rank: Column) -> None:
    """Beside a way of saying wrong, a blank may well mean that nobody graded the answer."""
    [(n_blank, has_misses)] = table.run("layouts.blank_ranks", {"rank": str(rank)})
    if n_blank and has_misses:
        log.warning(
            "%s: %s is blank in %s, read as a miss. If a blank is ungraded, leave its row out "
            "with --where and --absent skip.",
            table.name,
            quoted(rank.header),
            counted(n_blank, "row"),
        )
