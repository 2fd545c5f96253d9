"""The layouts. Each turns a table's rows into long rows in the temporary table `staged`."""

from collections.abc import Callable

from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Table
from dxduck.read.layouts import binary, choice, counts, grid, hit_rank, listed, long, prose, wide
from dxduck.read.layouts.plan import Plan

LAYOUTS: dict[str, Callable[[Table, LoadOptions], Plan]] = {
    "long": long.plan,
    "wide": wide.plan,
    "list": listed.plan,
    "prose": prose.plan,
    "choice": choice.plan,
    "matrix": grid.plan,
    "scores": grid.plan,
    "binary": binary.plan,
    "counts": counts.plan,
    "hit-rank": hit_rank.plan,
}
