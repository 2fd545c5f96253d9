"""A row per case, with only the rank at which a judge found the answer."""

from dxduck.common.messages import DxduckError, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan
from dxduck.read.table import Table

JUDGE = "judge"


def plan(table: Table, options: LoadOptions) -> Plan:
    rank = table.require("rank", options["rank"])
    if options["source"] == JUDGE:
        raise DxduckError(f"{quoted(JUDGE)} names a hit-rank file's reference. Use another name.")

    def stage() -> None:
        expected = "a rank from 1 (or P1), or blank, 0 or -1 for a miss,"
        table.check([rank], "is_hit_rank", expected, NUMBER_REMEDY)
        table.run("layouts.hit_rank", {"rank": str(rank)}, judge=JUDGE)

    return Plan(stage, has_ranks=True, implied_reference=JUDGE)
