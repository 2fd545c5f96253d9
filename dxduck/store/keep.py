"""Carry the analyst's own tables, views and macros into a rebuilt study."""

from pathlib import Path

from sqlglot import exp

from dxduck.common.resources import statement
from dxduck.db.database import Database, connect
from dxduck.store.design import declared
from dxduck.store.folding import unfold
from dxduck.store.holding import copy_with_log
from dxduck.store.schema import MARK, describe_views


def keep_analysts_objects(old: Database, draft: Path) -> None:
    """Copy the old file whole, and fill the copy's store from the draft.

    That keeps whatever the analyst made, with its types, constraints, indexes and comments.
    `old` is up to date, or an up-to-date copy, so both files have the same tables.
    """
    if not old.value("keep.has_analysts_objects", mark=MARK):
        return
    rebuilt = draft.rename(draft.with_name(f"rebuilt-{draft.name}"))
    copy_with_log(Path(old.value("store.database_path")), draft)
    for path in (rebuilt, draft):
        with connect(path, read_only=False) as database:
            unfold(database)
    with connect(draft, read_only=False) as database:
        file = exp.Literal.string(str(rebuilt.absolute())).sql("duckdb")
        database.connection.execute(statement("keep.attach", file=file))
        for (table,) in database.run("keep.store_tables"):
            database.execute(statement("keep.refill", table=table))
        if declared(database).is_empty != declared(old).is_empty:
            describe_views(database)  # those in `main` follow the design
        database.run("keep.finish")
