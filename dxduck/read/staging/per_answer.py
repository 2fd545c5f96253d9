"""Stage the numbers that come with each answer: --measure and --confidence."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.metrics import registry
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.source_columns import sources_again
from dxduck.read.cells.stars import beside_sources, is_starred
from dxduck.read.cells.table import BadCellError, Column, Table
from dxduck.read.layouts.plan import NUMBER_REMEDY

_LEAST_SCALE = 5  # on which no stated confidence above 1 is odd
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


def measure_columns(options: LoadOptions) -> dict[str, list[str]]:
    """Return each measure's headers. A bare column names its own measure."""
    headers = defaultdict(list)
    for setting in options["measure"]:
        name, _, header = setting.partition("=")
        name = re.sub(r"[\s.-]+", "_", name.strip().lower())
        if not _NAME.fullmatch(name):
            raise DxduckError(
                f"--measure {quoted(setting)}: write NAME=COLUMN, with a short name of letters, "
                "digits and underscores, such as cost=price_usd."
            )
        if not registry.can_name_measure(name):
            raise DxduckError(
                f"--measure {quoted(setting)}: mean_{name} would be taken for another column of "
                "the results. Give another NAME, with no ending like _min, _max or _low."
            )
        headers[name].append(header or setting)
    return headers


def reserve_numbers(table: Table, options: LoadOptions) -> None:
    """Keep a column such as `confidence` from being found as the scores."""
    measures = [header for headers in measure_columns(options).values() for header in headers]
    for role, headers in (("measure", measures), ("confidence", options["confidence"])):
        for header in headers:
            if not is_starred(table, header):
                table.named(header, role)


def stage_numbers(table: Table, options: LoadOptions) -> None:
    """Call once the layout has staged its rows."""
    for name, headers in measure_columns(options).items():
        _stage(table, name, headers, None)
    if options["confidence"]:
        _stage(table, None, options["confidence"], options["confidence_out_of"] or 1)


def _stage(table: Table, measure: str | None, headers: Sequence[str], most: float | None) -> None:
    role = "confidence" if measure is None else "measure"
    columns = beside_sources(table, f"--{role}", role, headers, list(table.namings) or [None])
    blanks = {}
    for _, column in zip(sources_again(table), columns, strict=True):
        if column:
            _require_numbers(table, column)
            slots = {"cell": str(column)}
            table.run("per_answer.stage", slots, measure=measure, out_of=float(most or 1))
            _check(table, column, most)
            [(blanks[column.header], greatest)] = table.run("per_answer.extent")
            if most and most >= _LEAST_SCALE and 0 < (greatest or 0) * most <= 1:
                header = quoted(column.header)
                log.warning("%s: %s is never over 1. Is it out of %g?", table.name, header, most)
            table.run("per_answer.keep")
    if n_blank := sum(blanks.values()):
        where = listed((header for header, n in blanks.items() if n), most=3)
        log.info("%s: %s left blank, in %s.", table.name, counted(n_blank, role), where)


def _require_numbers(table: Table, column: Column) -> None:
    try:
        table.check_numbers([column], NUMBER_REMEDY)
    except BadCellError as error:  # another layout would not help, so none is suggested
        raise DxduckError(str(error)) from None


def _check(table: Table, column: Column, most: float | None) -> None:
    header = quoted(column.header)
    for row, cell, is_negative in table.run("per_answer.out_of_range", is_bounded=most is not None):
        problem = (
            f"is over {most:g}. Say what full confidence is with --confidence-out-of, such as 100."
            if most and not is_negative
            else "is under 0 or infinite. If it means missing, name it with --na."
        )
        raise DxduckError(f"{table.place(row)}, column {header}: {quoted(cell)} {problem}")
    for case, row, other_row in table.run("per_answer.disagreeing"):
        raise DxduckError(
            f"{table.place(row)} and {table.place(other_row)} give case {quoted(case)} different "
            f"values of {header}. Give an answer one; --query can add up a case's rows."
        )
