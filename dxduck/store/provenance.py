"""Record each file that a study takes in."""

import json
from collections.abc import Mapping, Sequence

from dxduck.common.messages import DxduckError, counted, log
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.read.cells.table import Origin


def add_file(database: Database, origin: Origin, kind: str, options: Mapping[str, object]) -> int:
    file_id: int = database.value(
        "store.add_file",
        kind=kind,
        file=origin.name,
        digest=origin.sha256,
        n_rows=origin.n_rows,
        n_filtered=origin.n_filtered,
        n_by_order=origin.n_by_order,
        options=json.dumps(options, ensure_ascii=False),
    )
    return file_id


def add_judges_file(database: Database, origin: Origin, judge: str) -> int:
    """Record a person's file with the checksums of their earlier ones, which it may correct.

    A file's own record goes with the last of its rulings, and a build may read that file again.
    """
    earlier: set[str] = set()
    for row in database.records("store.files", kind="verdicts", file=None):
        if (options := json.loads(row.options)).get("judge") == judge:
            earlier |= {row.sha256, *options.get("after", ())}
    return add_file(database, origin, "verdicts", {"judge": judge, "after": sorted(earlier)})


def add_or_replace(
    database: Database, origin: Origin, kind: str, columns: Sequence[str], replace_all: bool
) -> int:
    """Record a file of cases or codes, in place of an earlier read of the same columns.

    DataFrames share one name, so one replaces another only if their contents are equal.
    """
    if replace_all:
        remove_files(database, kind)
    elif earlier := [
        row.file_id
        for row in database.records("store.files", kind=kind, file=origin.name)
        if json.loads(row.options).get("columns") == list(columns)
        and (row.sha256 == origin.sha256 or not origin.is_frame)
    ]:
        log.info("%s replaces what was read from it before.", origin.name)
        _delete(database, kind, earlier)
    return add_file(database, origin, kind, {"columns": columns})


def remove_files(
    database: Database, kind: str, file: str | None = None, judge: str | None = None
) -> int:
    """Remove one file of cases or codes with its rows, or all of a kind; return how many.

    A named judge's files go only where that judge is named.
    """
    file_ids = [
        row.file_id
        for row in database.records("store.files", kind=kind, file=file)
        if json.loads(row.options).get("judge") == judge
    ]
    _delete(database, "rulings" if judge else kind, file_ids)
    return len(file_ids)


def _delete(database: Database, kind: str, file_ids: list[int]) -> None:
    tables = {"cases": ["attributes"], "rulings": ["rulings", "answer_rulings"]}.get(kind, [kind])
    n_rows = 0
    for table in tables:
        counting = statement("store.count_rows", table=table)
        n_rows += database.execute(counting, file_ids=file_ids)[0][0]
        database.execute(statement("store.delete_files", table=table), file_ids=file_ids)
    if file_ids:
        rows, files = counted(n_rows, "row"), counted(len(file_ids), "earlier file")
        log.info("Dropped %s of %s, from %s.", rows, kind, files)


def check_case_order(database: Database, origin: Origin) -> None:
    """Files that number their cases by row line up only if they are equally long."""
    for file, n_by_order in database.run("store.case_files"):
        if n_by_order is None and origin.n_by_order is None:
            continue
        if n_by_order is None or origin.n_by_order is None:
            numbered, named = (file, origin.name) if n_by_order else (origin.name, file)
            log.warning(
                "%s numbers its cases by row, but %s has case ids. "
                "They line up only if those ids are 1, 2, 3... in the same order.",
                numbered,
                named,
            )
        elif n_by_order != origin.n_by_order:
            raise DxduckError(
                f"{origin.name} has {origin.n_by_order:,} cases and {file} has {n_by_order:,}. "
                "--case-by-order needs equally long files; give them a case column."
            )
