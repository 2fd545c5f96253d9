"""Create a study's tables and views, or migrate those of an older format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from dxduck.common.messages import DxduckError, log
from dxduck.common.resources import SQL, statement
from dxduck.db.database import Database

# A change to any view or derived table needs a migration, even an empty one: that is what
# brings stored studies up to date.
MIGRATIONS = sorted(SQL.glob("migrations/*.sql"))
MARK = "dxduck: "


def stored_version(database: Database, path: Path) -> int:
    """Return the study's format version; 0 for a database with nothing in it."""
    n_objects, is_study, is_snapshot = database.run("store.contents")[0]
    if is_snapshot:
        raise DxduckError(f"{path} is a published snapshot, for SQL only. Name the study itself.")
    if n_objects and not is_study:
        raise DxduckError(f"{path} is a DuckDB file but not a dxduck study. Name another file.")
    version: int = database.value("store.format_version") if is_study else 0
    if version > len(MIGRATIONS):
        raise DxduckError(
            f"{path} has format {version}, from a newer dxduck; this one reads up to format "
            f"{len(MIGRATIONS)}. Upgrade dxduck."
        )
    return version


def upgrade(database: Database, version: int) -> None:
    """Bring a study from `version` to the newest format, inside the caller's transaction."""
    if version == len(MIGRATIONS):
        return
    for migration in MIGRATIONS[version:]:
        database.connection.execute(migration.read_text(encoding="utf-8"))
    _create_views(database)
    database.run("store.set_format_version", version=len(MIGRATIONS))
    database.run("store.touch_all")
    if version:
        log.info("Migrating the study from format %d to %d.", version, len(MIGRATIONS))


@contextmanager
def empty_study() -> Iterator[Database]:
    """Yield the newest schema in memory, with no rows."""
    with duckdb.connect() as connection:
        database = Database(connection)
        upgrade(database, 0)
        yield database


def _create_views(database: Database) -> None:
    from dxduck.store.views import comment_statements, public_views, views  # sqlglot is slow

    script = []
    for view in views().values():
        script += [statement("store.drop_view", view=view.full_name), view.text]
        script += comment_statements(view, view.full_name)

    analysts_own = {name for (name,) in database.run("store.analysts_objects", mark=MARK)}
    for view in public_views():
        if view.name in analysts_own:
            log.warning("main.%s is yours and stays; read %s instead.", view.name, view.full_name)
            continue
        columns = ", ".join(f'"{column}" as "{column}"' for column in view.column_comments)
        script.append(
            statement("store.alias_view", name=view.name, columns=columns, view=view.full_name)
        )
        script += comment_statements(view, f"main.{view.name}", prefix=MARK)
    database.connection.execute(";\n".join(script))
