"""Carry the analyst's own tables, views and macros from an old study into its rebuilt file."""

import shutil
from pathlib import Path

from sqlglot import exp

from dxduck.common.resources import statement
from dxduck.db.database import Database, connect
from dxduck.store.schema import MARK


def keep_analysts_objects(old: Database, old_path: Path, draft: Path) -> None:
    """Copy the old file whole, and fill the copy's store from the draft.

    That keeps whatever the analyst made, with its types, constraints, indexes and comments.
    Opening the old study has migrated it, so both files have the same tables.
    """
    if not old.value("keep.has_own_objects", mark=MARK):
        return
    rebuilt = draft.rename(draft.with_name(f"rebuilt-{draft.name}"))
    for suffix in ("", ".wal"):
        if Path(f"{old_path}{suffix}").exists():
            shutil.copyfile(f"{old_path}{suffix}", f"{draft}{suffix}")
    with connect(draft, read_only=False) as database:
        file = exp.Literal.string(str(rebuilt.absolute())).sql("duckdb")
        database.connection.execute(statement("keep.attach", file=file))
        for (table,) in database.run("keep.store_tables"):
            database.execute(statement("keep.refill", table=table))
        database.run("keep.finish")
