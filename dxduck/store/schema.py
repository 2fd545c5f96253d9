"""Create a study's tables and views, or bring those of another version up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path

import duckdb

from dxduck.common.messages import DxduckError, log
from dxduck.common.resources import SQL, statement
from dxduck.db.database import Database
from dxduck.db.engine import Engine
from dxduck.store import folding
from dxduck.store.design import declared
from dxduck.store.refresh import refresh, step_sql
from dxduck.store.views import comment_statements, main_views, views

# A format is what is stored. Views and derived rows follow their digests instead.
MIGRATIONS = sorted(SQL.glob("migrations/*.sql"))
MARK = "dxduck: "
VIEWS, ROWS = "views", "derived rows"
_READ_BY_DERIVE = (
    "pending_*",
    "used_spellings",
    "all_rulings",
    "coded_rulings",
    "filed_rulings",
    "ordered_judges",
    "alternative_codes",
)
_PARTS = {
    VIEWS: ["views/*/*.sql", "views/columns.toml", "views/weighted_rows.sql"],
    ROWS: [
        "derive/*.sql",
        "statements/shortcuts.sql",
        "statements/folding.sql",
        *(f"views/dx_store/{name}.sql" for name in _READ_BY_DERIVE),
    ],
}


class SnapshotError(DxduckError):
    """The file is a snapshot, which only `sql` reads."""


def stored_version(database: Database, path: Path) -> int:
    """Return the study's format version; 0 for a database with nothing in it."""
    n_objects, is_study, is_snapshot = database.run("store.contents")[0]
    if is_snapshot:
        raise SnapshotError(f"{path} is a published snapshot, for `dxduck sql`. Name the study.")
    if n_objects and not is_study:
        raise DxduckError(f"{path} is a DuckDB file but not a dxduck study. Name another file.")
    version: int = database.value("store.format_version") if is_study else 0
    if version > len(MIGRATIONS):
        raise DxduckError(
            f"{path} has format {version}, from a newer dxduck; this one reads up to format "
            f"{len(MIGRATIONS)}. Upgrade dxduck."
        )
    return version


@cache
def digests() -> dict[str, str]:
    """Return a checksum of the SQL behind each part of a study that can be made again."""
    files = {
        part: sorted(file.relative_to(SQL).as_posix() for each in globs for file in SQL.glob(each))
        for part, globs in _PARTS.items()
    }
    return {
        part: sha256(
            "".join((SQL / name).read_text(encoding="utf-8") for name in names).encode()
        ).hexdigest()
        for part, names in files.items()
    }


def stale_parts(engine: Engine) -> set[str]:
    """Return the parts that other SQL than today's made, in a study of the newest format."""
    stored = {row.part: row.digest for row in engine.records("store.digests")}
    return {part for part, digest in digests().items() if stored.get(part) != digest}


def is_current(database: Database, version: int) -> bool:
    return version == len(MIGRATIONS) and not stale_parts(database)


def upgrade(database: Database, version: int, is_scratch: bool = False) -> None:
    """Migrate a study from `version` and renew what is stale, inside the caller's transaction."""
    if version and (version < len(MIGRATIONS) or ROWS in stale_parts(database)):
        folding.unfold(database)
    for number, migration in enumerate(MIGRATIONS[version:], version + 1):
        database.connection.execute(migration.read_text(encoding="utf-8"))
        database.run("store.set_format_version", version=number)
    stale = stale_parts(database)
    if ROWS in stale:
        database.connection.execute(step_sql("tables"))
    if stale:  # DuckDB holds a view to the column types that its tables had
        create_views(database, is_scratch)
        if not is_scratch:
            describe_views(database)
    if ROWS in stale and version:
        database.run("store.touch_all")
        refresh(database)
    for part in stale:
        database.run("store.set_digest", part=part, digest=digests()[part])


@contextmanager
def empty_study() -> Iterator[Database]:
    """Yield the newest schema in memory, with no rows."""
    with duckdb.connect() as connection:
        database = Database(connection)
        upgrade(database, 0)
        yield database


def create_views(database: Database, is_scratch: bool) -> None:
    # Checking a view only when it is read saves half a second, but DuckDB 1 cannot read such a one.
    is_deferred = is_scratch and not duckdb.__version__.startswith("1.")
    script = [
        statement("store.drop_view", view=name) for (name,) in database.run("store.private_views")
    ]
    for view in views().values():
        script += [statement("store.drop_view", view=view.full_name)]
        script += [view.deferred_definition if is_deferred else view.definition]
    database.connection.execute(";\n".join(script))


def describe_views(database: Database) -> None:
    """Comment every view, and give the public ones their names in `main`."""
    columns = dict(database.run("store.public_columns"))
    analysts_objects = {name for (name,) in database.run("store.analysts_objects", mark=MARK)}
    in_main = {each.full_name for each in main_views(not declared(database).is_empty).values()}
    script = []
    for view in views().values():
        described = view.described(columns.get(view.full_name, []))
        script += comment_statements(described, view.full_name)
        if view.full_name in in_main and view.name in analysts_objects:
            log.warning("main.%s is yours and stays; read %s instead.", view.name, view.full_name)
        elif view.full_name in in_main:
            names = ", ".join(f'"{column}" as "{column}"' for column in described.column_comments)
            script.append(
                statement("store.alias_view", name=view.name, columns=names, view=view.full_name)
            )
            script += comment_statements(described, f"main.{view.name}", prefix=MARK)
    database.connection.execute(";\n".join(script))
