"""A DuckDB connection that stays offline, writes files old readers open, and fails clearly."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from dxduck.common.messages import DxduckError, quoted
from dxduck.common.resources import statement
from dxduck.db.engine import ONE_SELECT, CaseSet, Engine, used_parameters

# DuckDB names a database after its file, and then cannot tell it from a schema of that name.
_SCHEMA_NAMES = {"dx_store", "metrics_v1"}


class Database(Engine):
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._set_ids = count()

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        return self.connection.execute(sql, dict(parameters)).df()

    def ask(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        try:
            kinds = [each.type for each in self.connection.extract_statements(query)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise DxduckError(ONE_SELECT)
            return self.connection.execute(query, parameters).df()
        except duckdb.Error as error:
            raise DxduckError(f"The query fails. {error}") from None

    def settled(self, cases: CaseSet, name: str) -> CaseSet:
        """Keep the cases in a temporary table, which the parameter `name` finds them in."""
        set_id = next(self._set_ids)
        self.execute(
            statement("restrict.keep", members=cases.sql), set_id=set_id, **cases.parameters
        )
        return CaseSet(statement("restrict.kept", name=name).rstrip(";"), {name: set_id})

    def execute(self, sql: str, /, **parameters: object) -> list[tuple[Any, ...]]:
        """Run one or more statements, and return the rows of the last."""
        for part in sql.split(";\n"):
            if part.strip():
                self.connection.execute(part, used_parameters(part, parameters))
        return self.connection.fetchall()

    def run(self, name: str, /, **parameters: object) -> list[tuple[Any, ...]]:
        return self.execute(statement(name), **parameters)

    def value(self, name: str, /, **parameters: object) -> Any:
        rows = self.run(name, **parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def given(self, rows: pd.DataFrame) -> Iterator[None]:
        """Let statements read a DataFrame as the table `given`."""
        self.connection.register("given", rows)
        yield
        self.connection.unregister("given")


@contextmanager
def connect(path: Path, *, read_only: bool, memory_limit: str | None = None) -> Iterator[Database]:
    if path.name.split(".")[0].lower() in _SCHEMA_NAMES:
        raise DxduckError(f"{path}: a study cannot be named like one of its schemas. Rename it.")
    settings: dict[str, Any] = {
        "storage_compatibility_version": "v1.0.0",
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    try:
        # An absolute path cannot be read as `:memory:` or as a server's address.
        connection = duckdb.connect(str(path.absolute()), read_only=read_only, config=settings)
    except duckdb.Error as error:
        raise DxduckError(_why_not_opened(path, str(error))) from None
    try:
        database = Database(connection)
        if not database.value("store.database_path"):  # DuckDB opens a CSV file as a view
            raise DxduckError(_not_a_database(path))
        database.run("store.configure")
        if memory_limit:
            _limit_memory(database, memory_limit)
        yield database
    except duckdb.OutOfMemoryException as error:
        raise DxduckError(
            f"{path}: out of memory ({first_line(error)}). Raise --memory-limit, or free some."
        ) from None
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise DxduckError(
            f"{path}: {first_line(error)}. Check that the disk has room and the file is intact."
        ) from None
    finally:
        connection.close()


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def _limit_memory(database: Database, limit: str) -> None:
    try:
        database.run("store.limit_memory", limit=limit)
    except duckdb.Error:
        raise DxduckError(f"{quoted(limit)} is no memory limit. Write it like 2GB.") from None


def _not_a_database(path: Path) -> str:
    return f"{path} is not a dxduck study. Name the study's .duckdb file first."


def _why_not_opened(path: Path, reason: str) -> str:
    if any(sign in reason for sign in ("set lock", "different configuration", "being used")):
        return (
            f"{path} is locked by another program. Close it there and try again; "
            "a dashboard can read a copy made by `dxduck publish`."
        )
    if any(sign in reason for sign in ("not a valid DuckDB", "xtension", "in-memory")):
        return _not_a_database(path)
    return f"{path} cannot be opened: {reason.splitlines()[0]}"
