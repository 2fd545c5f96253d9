"""Notice long files that hold several lists for one case and source.

The lists repeat, and the file is refused, if an unread column separates a case's rows and:
- the ranks start again in each part, in nine tenths of such cases;
- there are no ranks, two parts share a diagnosis in most cases, and the rows are scored or ordered,
  or the column is named like a run or reader; or
- with --label and no ranks, nine cases in ten have one diagnosis for each of the column's values,
  and some have the same one twice.
"""

import re
from collections.abc import Sequence

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Column, Origin, Table
from dxduck.read.files.header import fold, usual_names
from dxduck.read.layouts.plan import Plan

_NUMBERED = r"(id|no|nr|num|number|index|idx|name)?"
_READER = re.compile(rf"(reader|rater|annotator|observer){_NUMBERED}")
_RUN = re.compile(
    rf"(run|epoch|seed|repeat|rep|repetition|replicate|attempt|iteration|rollout){_NUMBERED}"
)
_RUN_OR_CLINICAL = re.compile(rf"(sample|trial){_NUMBERED}")


def check_repeated_lists(table: Table, options: LoadOptions, plan: Plan) -> None:
    """Notice an unread column that parts a case's staged rows into lists that differ.

    A note on each entry parts them too, so the file is refused only if the lists themselves show
    that they repeat. The column's name alone earns a warning.
    """
    for column in _varying(table):
        [(case, ranks_restart, are_no_ties, diagnoses_recur, is_crossed, any_recurs)] = table.run(
            "repeats.signs",
            {"cell": str(column)},
            has_ranks=not options["rank_by_order"],
            reference=plan.implied_reference,
        )
        name = fold(column.header)
        header = quoted(column.header)
        is_member = bool(_READER.fullmatch(name) or _RUN.fullmatch(name))
        is_named = is_member or bool(_RUN_OR_CLINICAL.fullmatch(name))
        # With no ranks or scores, the union of a case's visits or specimens is a sound list.
        lists_repeat = (ranks_restart and (are_no_ties or is_named)) or (
            diagnoses_recur and (plan.has_ranks or plan.has_scores or is_member)
        )
        # One answer for each value in every case, beside one truth, compares those values.
        is_comparison = is_crossed and any_recurs
        lists_repeat |= is_comparison and plan.implied_reference is not None
        if case is not None and lists_repeat:
            raise DxduckError(
                f"{table.name}: case {quoted(case)} has several lists, told apart by {header}. "
                f"Name that column with {_flag(name, options)}; "
                "or, if they are one list, with --ignore."
            )
        if case is not None and (is_named or diagnoses_recur or is_comparison):
            log.warning(
                "%s: case %s has rows with different %s, and they are read as one list. If that "
                "is right, --ignore %s says so. Only if each is a whole answer of its own, name "
                "that column with %s.",
                table.name,
                quoted(case),
                header,
                header,
                _flag(name, options),
            )
        elif name in usual_names("source"):
            log.warning(
                "%s: a case has rows with different %s, and they merge into one list. "
                "--source-column keeps them apart.",
                table.name,
                header,
            )


def refuse_merged_origins(table: Table, options: LoadOptions) -> None:
    """The files of a folder, and the keys of --records, do not merge unless the user says so."""
    for column in table.columns:
        is_unread = column.header in table.origin_headers and column not in table.used
        if is_unread and (merged := table.run("repeats.unparted", {"cell": str(column)})):
            case = merged[0][0]
            raise DxduckError(
                f"{table.name}: case {quoted(case)} has rows under several values of "
                f"{quoted(column.header)}. Name that column with {_flag('', options)}; or, if "
                "they are one list, with --ignore."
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
    [results] = table.run("repeats.varying", {"tests": tests})
    return [column for column, varies in zip(unused, results, strict=True) if varies]


def _flag(name: str, options: LoadOptions) -> str:
    if options["role"] == "reference":
        return "--source-column, then `dxduck combine --rule vote --role reference`"
    if _READER.fullmatch(name):
        return "--reader"
    is_run = _RUN.fullmatch(name) or _RUN_OR_CLINICAL.fullmatch(name)
    return "--run" if is_run else "--run, --reader or --source-column"
