"""Notice long files that hold several lists for one case and source."""

import re
from collections.abc import Sequence

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.header import fold, usual_names
from dxduck.read.layouts.plan import Plan
from dxduck.read.table import Column, Origin, Table

_NUMBERED = r"(id|no|nr|num|number|index|idx|name)?"
_READER = re.compile(rf"(reader|rater|annotator|observer){_NUMBERED}")
_RUN = re.compile(
    r"(run|epoch|sample|seed|trial|repeat|rep|repetition|replicate|attempt|iteration|rollout)"
    + _NUMBERED
)


def refuse_repeated_lists(table: Table, options: LoadOptions, plan: Plan) -> None:
    """Refuse if an unread column parts a case's staged rows into lists that differ.

    A note on each entry parts them too, so its name or the lists must show that they repeat.
    """
    for column in _varying(table):
        [(case, look_repeated)] = table.run(
            "repeats.signs",
            {"cell": str(column)},
            has_ranks=not options["rank_by_order"],
            reference=plan.implied_reference,
        )
        name = fold(column.header)
        if case is not None and (look_repeated or _READER.fullmatch(name) or _RUN.fullmatch(name)):
            raise DxduckError(
                f"{table.name}: case {quoted(case)} has several lists, told apart by "
                f"{quoted(column.header)}. Name that column with {_flag(name, options)}; "
                "or, if they are one list, with --ignore."
            )
        if name in usual_names("source"):
            log.warning(
                "%s: a case has rows with different %s, and they merge into one list. "
                "--source-column keeps them apart.",
                table.name,
                quoted(column.header),
            )


def check_lists_across_files(
    database: Database, files: Sequence[Origin], options: LoadOptions
) -> None:
    """Several files may hold parts of one case's list, but not one list each."""
    for case, first, last, is_restart, n_cases in database.run("repeats.across_files"):
        both = f"{files[first - 1].name} and {files[last - 1].name} both list case {quoted(case)}"
        remedy = "If each file is a run or a reader, say so with --each-file."
        if is_restart and not options["rank_by_order"]:
            raise DxduckError(f"{both}, from the same rank. {remedy}")
        log.warning("%s. The lists of %s merge. %s", both, counted(n_cases, "such case"), remedy)


def _varying(table: Table) -> list[Column]:
    if not (unused := table.unused()):
        return []
    tests = ", ".join(f"min({column}) <> max({column}) as {column}" for column in unused)
    [varies] = table.run("repeats.varying", {"tests": tests})
    return [column for column, does in zip(unused, varies, strict=True) if does]


def _flag(name: str, options: LoadOptions) -> str:
    if options["role"] == "reference":
        return "--source-column, then `dxduck combine --rule vote --role reference`"
    if _READER.fullmatch(name):
        return "--reader"
    return "--run" if _RUN.fullmatch(name) else "--run, --reader or --source-column"
