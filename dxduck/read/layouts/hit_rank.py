"""A row per case, with only the rank at which a judge found the answer."""

from dxduck.common.messages import DxduckError, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan
from dxduck.read.source_columns import each_source, required_columns
from dxduck.read.table import Table

JUDGE = "judge"


def plan(table: Table, options: LoadOptions) -> Plan:
    ranks = required_columns(table, "rank", options["rank"])
    if options["source"] == JUDGE or (len(ranks) > 1 and JUDGE in [c.header for c in ranks]):
        raise DxduckError(f"{quoted(JUDGE)} names a hit-rank file's reference. Use another name.")

    def stage() -> None:
        expected = "a rank from 1 (or P1), or blank, 0 or -1 for a miss,"
        table.check(ranks, "is_hit_rank", expected, NUMBER_REMEDY)
        for rank in each_source(table, options, ranks):
            table.run("layouts.hit_rank", {"rank": str(rank)})
        table.run("layouts.judge", judge=JUDGE)

    return Plan(stage, has_ranks=True, implied_reference=JUDGE)
