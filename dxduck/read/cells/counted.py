"""Rows that each stand for several cases, as in a table typed from a paper."""

from collections.abc import Sequence
from functools import cached_property

from dxduck.common import limits
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.common.notes import Decisive
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import BadCellError, Column, Table, sql_list


def has_unshared_cases(options: LoadOptions, has_case_column: bool) -> bool:
    """Counts in different rows do not say which cases two sources share, so they share none."""
    is_paired = has_case_column or options["case_by_order"]
    return options["layout"] == "counts" or (options["count"] is not None and not is_paired)


class CountedCases:
    """Gives ids to the counted cases of one load.

    Two files hold the same cases only if they have the same counts in the same rows. A study's
    first such cases are 1, 2, 3..., and the ids of any others start with a digest of those counts.
    """

    def __init__(self, database: Database, is_first_load: bool) -> None:
        self._database, self._is_first_load = database, is_first_load

    def repeat_rows(
        self, table: Table, count: Column, case: Column | None, options: LoadOptions
    ) -> None:
        """Make `case_rows` hold each row as often as its count says."""
        check_counts(table, [count], "--count repeats a row that many times; it is not a weight.")
        slots = {"count": str(count)}
        if case:
            if not (fault := self._uneven_case(table, slots, options["replace"])):
                write_out(table, "of_column", slots, "case_id || '#' || copy")
                return
            _set_aside_ids(table, case, options, fault)
        if options["case_by_order"]:
            write_out(table, "of_column", slots, "cast(n_before + copy as text)")
            return
        [(digest, n_cases)] = table.run("counted.digest", slots)
        if self._is_empty and not self._numbered:
            self._numbered.add(digest)
        if digest in self._numbered:
            table.origin.n_by_order = n_cases
        prefix = "" if digest in self._numbered else f"{digest}#"
        is_added = prefix and not (self._is_empty or options["replace"])
        if is_added and not self._database.value("counted.has_case", case_id=f"{prefix}1"):
            log.warning(
                "%s: no earlier file has these counts in these rows, so its cases are new ones. "
                "--case-by-order would pair them with the study's by position.",
                table.name,
            )
        write_out(table, "of_column", slots, f"'{prefix}' || (n_in_file + copy)")
        if options["reader"] or options["run"]:
            log.warning(
                "%s: counts do not say which cases two readers or runs share, so each is taken to "
                "have cases of their own. If they saw the same, their mean's interval and tests "
                "are unreliable.",
                table.name,
            )

    @cached_property
    def _is_empty(self) -> bool:
        return self._is_first_load or not self._database.value("counted.has_sources")

    @cached_property
    def _numbered(self) -> set[str]:
        """The digests of the counts whose cases are 1, 2, 3..."""
        stored = [] if self._is_empty else self._database.run("counted.numbered")
        return {digest for (digest,) in stored}

    def _uneven_case(self, table: Table, slots: dict[str, str], is_replacing: bool) -> str | None:
        """Say where a case has two counts, whose copies would pair only in part."""
        for name, first, last in table.run("counted.uneven", slots):
            return (
                f"{table.place(first)} and {table.row_name(last)} give case {quoted(name)} "
                "different counts."
            )
        if not (self._is_empty or is_replacing):
            for name, row in table.run("counted.unlike_stored", slots):
                return f"{table.place(row)}: the study has another count for case {quoted(name)}."
        return None


def _set_aside_ids(table: Table, case: Column, options: LoadOptions, fault: str) -> None:
    """Ids such as tp and fn name cells, and a row that has its own truth needs no id."""
    has_truth = options["layout"] in ("binary", "hit-rank") or options["label"]
    if not has_truth or table.run("counted.case_with_several_rows"):
        raise DxduckError(
            f"{fault} Give all its rows the same. If they are different patients, "
            f"--ignore {quoted(case.header)}."
        )
    table.used[case] = "ignored"
    note = f"{fault} So {quoted(case.header)} names no patient, and pairs no results."
    log.warning("%s", Decisive(note))


def write_out(table: Table, block: str, slots: dict[str, str], case_id: str) -> None:
    """Repeat each row of a block of counted.sql `n` times, with ids by this SQL."""
    table.run("counted.repeated", {"rows": statement(f"counted.{block}", **slots), "case": case_id})


def check_counts(table: Table, columns: Sequence[Column], remedy: str) -> None:
    try:
        table.check(columns, "is_count", "a whole number from 0", remedy)
    except BadCellError as error:  # another layout would not help, so none is suggested
        raise DxduckError(str(error)) from None
    [(total,)] = table.run("counted.total", {"counts": sql_list(columns)})
    if not 0 < total <= limits.COUNTED_CASES:
        raise DxduckError(
            f"{table.name}: the counts add up to {total:,.0f}; they must be from 1 to the "
            f"limit of {limits.COUNTED_CASES:,}."
        )
    slots = {"count": str(columns[0]), "cells": sql_list(table.all_columns)}
    for row, is_sum in table.run("counted.rows_of_totals", slots):
        doubt = (
            f"{table.place(row)} looks like a row of totals, whose cases would count twice. "
            "Delete it, or leave it out with --where."
        )
        if is_sum:
            raise DxduckError(doubt)
        log.warning("%s", doubt)
