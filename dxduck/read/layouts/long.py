"""A row per case and diagnosis."""

from collections.abc import Sequence

from dxduck.common import limits
from dxduck.common.messages import DxduckError
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.source_columns import each_source, named_columns, required_columns
from dxduck.read.cells.table import Column, Table
from dxduck.read.checks.single_names import refuse_lists
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan


def plan(table: Table, options: LoadOptions) -> Plan:
    verdict = table.named(options["verdict"], "verdict") if options["verdict"] else None
    diagnoses = required_columns(table, "diagnosis", options["diagnosis"])
    # One score or verdict cannot belong to the diagnoses of several sources.
    is_unscored = len(diagnoses) > 1 and not options["score"]
    scores = [] if is_unscored else named_columns(table, "score", options["score"])
    ranks = [] if options["rank_by_order"] else named_columns(table, "rank", options["rank"])
    if len(diagnoses) > 1 and (verdict or len(scores) == 1):
        raise DxduckError(
            f"One --{'verdict' if verdict else 'score'} cannot serve several --diagnosis columns. "
            "Load each source by itself, with its own."
        )
    sources = max(diagnoses, ranks, scores, key=len)
    if any(1 < len(columns) < len(sources) for columns in (diagnoses, ranks, scores)):
        raise DxduckError("Give --diagnosis, --rank and --score once, or once for each source.")

    def stage() -> None:
        for column in diagnoses:
            refuse_lists(table, column, options["alternatives"])
        cleaned = ", ".join(f"cleaned({column})" for column in diagnoses)
        for column in (*ranks, *scores):  # an empty list has no rank or score
            table.run("layouts.clear_unlisted", {"cell": str(column), "diagnoses": cleaned})
        if ranks:
            remedy = "Correct it, or ignore ranks with --rank none."
            table.check(ranks, "is_rank", f"a whole number from 1 to {limits.RANK:,}", remedy)
        if verdict:
            table.check([verdict], "is_flag", "yes or no", NUMBER_REMEDY)
        if scores:
            table.check_numbers(scores, "Correct it, or ignore scores with --score none.")
        for place, source_column in enumerate(each_source(table, options, sources)):
            slots = {
                # Where this cell is blank, the source does not list the row.
                "source_cell": str(source_column),
                "diagnosis": str(_column(diagnoses, place)),
                "rank": f"to_whole({_column(ranks, place)})" if ranks else "null",
                "score": f"to_score({_column(scores, place)})" if scores else "null",
                "verdict": f"to_flag({verdict})" if verdict else "null",
            }
            table.run(
                "layouts.long_by_order" if options["rank_by_order"] else "layouts.long", slots
            )

    return Plan(stage, has_ranks=bool(ranks) or options["rank_by_order"], has_scores=bool(scores))


def _column(columns: Sequence[Column], place: int) -> Column:
    """Return the column of the source at this place: its own, or one that all share."""
    return columns[place if len(columns) > 1 else 0]
