"""Stage a grader's ruling on each whole answer, from the column beside it."""

from dxduck.common.messages import counted, log, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.source_columns import sources_again
from dxduck.read.cells.stars import beside_sources
from dxduck.read.cells.table import Column, Table
from dxduck.read.layouts.hit_rank import A_RANK
from dxduck.read.layouts.plan import NUMBER_REMEDY


def grading_headers(options: LoadOptions) -> list[str]:
    named = [options["verdict"]] if options["verdict"] else options["rank"]
    return [header for header in named if header != "none"]


def stage_rulings(table: Table, options: LoadOptions) -> None:
    if not (headers := grading_headers(options)):
        return
    role = "verdict" if options["verdict"] else "rank"
    columns = beside_sources(table, f"--{role}", role, headers, list(table.namings))
    test, expected = (
        ("is_verdict", "right or wrong") if role == "verdict" else ("is_hit_rank", A_RANK)
    )
    table.check([column for column in columns if column], test, expected, NUMBER_REMEDY)
    for _, column in zip(sources_again(table), columns, strict=True):
        if column:
            _stage_column(table, column, has_ranks=role == "rank")


def _stage_column(table: Table, column: Column, has_ranks: bool) -> None:
    [(n_blank, n_lists)] = table.run("answer_rulings.stage_graded", {"cell": str(column)})
    where = f"{table.name}, column {quoted(column.header)}"
    if n_blank:
        answers = counted(n_blank, "answer")
        log.warning("%s: a blank is no ruling, so %s go by what was read.", where, answers)
    if n_lists and not has_ranks:
        log.warning(
            "%s: a right answer counts as right at rank 1, and %s of them list several diagnoses. "
            "If the grader took any place in a list, top-1 is too high.",
            where,
            f"{n_lists:,}",
        )
