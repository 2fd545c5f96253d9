"""A DuckDB connection that stays offline, writes files old readers open, and fails clearly."""

import math
import re
from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from dxduck.common.messages import DxduckError, quoted
from dxduck.common.resources import statement
from dxduck.db.engine import DATES, ONE_SELECT, CaseSet, Engine, used_parameters
from dxduck.db.macros import Macros

# DuckDB names a database after its file, and then cannot tell it from a schema of that name.
_SCHEMA_NAMES = {"dx_store", "metrics_v1", "metrics_v2"}
_EXPLAIN = re.compile(r"\s*explain\s+(analy[sz]e\b)?", re.IGNORECASE)
_EXACT_IN_A_DOUBLE = 2**53
_ROWS_IN_A_VECTOR = 2048


class Database(Engine):
    is_local = True

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._set_ids = count()
        self._macros = Macros()

    def send(
        self, sql: str, parameters: Mapping[str, object] | None = None
    ) -> duckdb.DuckDBPyConnection:
        """Run one statement, and return the connection that holds its result."""
        for each in self._macros.due(sql):
            self.connection.execute(each, parameters if each is sql else None)
        return self.connection

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        return self.send(sql, dict(parameters)).df()

    def in_parts(
        self, sql: str, parameters: Mapping[str, object], n_rows: int
    ) -> Iterator[pd.DataFrame]:
        result = self.send(sql, dict(parameters))
        while len(rows := result.fetch_df_chunk(math.ceil(n_rows / _ROWS_IN_A_VECTOR))):
            yield rows

    def records(self, name: str, /, **parameters: object) -> list[Any]:
        rows = self.run(name, **parameters)  # a DataFrame takes longer to make than such a query
        record = _record(tuple(column for column, *_ in self.connection.description))
        return [record(*map(_as_in_a_frame, row)) for row in rows]

    def ask(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        try:
            self.require_query(query)
            result = self.connection.execute(query, parameters)
            kinds = [str(kind) for _, kind, *_ in result.description]
            return _as_typed(result.df(), kinds)
        except duckdb.Error as error:
            raise DxduckError(f"The query fails. {error}") from None

    def require_query(self, query: str) -> None:
        kinds = [each.type for each in self.connection.extract_statements(query)]
        if kinds == [duckdb.StatementType.EXPLAIN] and (explain := _EXPLAIN.match(query)):
            self.require_query(query[explain.end() :])  # EXPLAIN ANALYZE runs it
        elif kinds != [duckdb.StatementType.SELECT]:
            from dxduck.db.user_sql import is_pivot  # sqlglot is slow

            if not is_pivot(query):  # which DuckDB runs as several statements
                raise DxduckError(ONE_SELECT)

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
                self.send(part, used_parameters(part, parameters))
        return self.connection.fetchall() if self.connection.description else []

    def run(self, name: str, /, **parameters: object) -> list[tuple[Any, ...]]:
        return self.execute(statement(name), **parameters)

    def value(self, name: str, /, **parameters: object) -> Any:
        rows = self.run(name, **parameters)
        return rows[0][0] if rows else None

    def may_repeat(self, name: str, /, **parameters: object) -> bool:
        """Return whether a query of hashes gives one twice. If not, what was hashed is distinct."""
        sql = statement(name).rstrip(";")
        if not self.has_room:
            return bool(self.execute(statement("store.repeats", hashes=sql), **parameters)[0][0])
        [hashes] = self.send(sql, parameters).fetchnumpy().values()
        hashes = np.sort(hashes)  # a quarter of the time of count(distinct)
        return bool((hashes[1:] == hashes[:-1]).any())

    @contextmanager
    def given(self, rows: pd.DataFrame) -> Iterator[None]:
        """Let statements read a DataFrame as the table `given`."""
        self.connection.register("given", rows)
        yield
        self.connection.unregister("given")


@cache
def _record(columns: tuple[str, ...]) -> Any:
    return namedtuple("Record", columns, rename=True)


def _as_in_a_frame(value: object) -> object:
    """Give what the other engines' records have: no decimal, and None for NaN."""
    if isinstance(value, Decimal):
        return float(value)
    return None if value != value else value


def _as_typed(rows: pd.DataFrame, kinds: Sequence[str]) -> pd.DataFrame:
    """pandas gets a sum of integers as a double, and a date as a time."""
    for position, kind in enumerate(kinds):
        values = rows.iloc[:, position]
        if kind == "HUGEINT" and not (values.abs() >= _EXACT_IN_A_DOUBLE).any():
            rows.isetitem(position, values.astype("Int64" if values.hasnans else "int64").array)
    rows.attrs[DATES] = [position for position, kind in enumerate(kinds) if kind == "DATE"]
    return rows


@contextmanager
def connect(path: Path, *, read_only: bool, memory_limit: str | None = None) -> Iterator[Database]:
    check_name(path)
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
        database.has_room = not memory_limit
        if memory_limit:
            _limit_memory(database, memory_limit)
        yield database
    except duckdb.OutOfMemoryException as error:
        raise DxduckError(
            f"{path}: out of memory ({first_line(error)}). Raise --memory-limit, or free some."
        ) from None
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        if ".wal?" in str(error):  # it takes what follows a ? for an address's parameters
            raise DxduckError(
                f"{path.name}: DuckDB cannot write a database in a folder with a ? in its name. "
                "Use another folder."
            ) from None
        raise DxduckError(
            f"{path}: {first_line(error)}. Check that the disk has room and the file is intact."
        ) from None
    finally:
        connection.close()


def check_name(path: Path) -> None:
    if path.name.split(".")[0].lower() in _SCHEMA_NAMES:
        raise DxduckError(f"{path}: a study cannot be named like one of its schemas. Rename it.")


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
    if "different configuration" in reason:
        return (
            f"{path} is open in another connection of this Python process. "
            "Close that connection, and try again."
        )
    if any(sign in reason for sign in ("set lock", "being used")):
        return (
            f"{path} is locked by another program. Close it there and try again; "
            "a dashboard can read a copy made by `dxduck publish`."
        )
    if any(sign in reason for sign in ("not a valid DuckDB", "xtension", "in-memory")):
        return _not_a_database(path)
    return f"{path} cannot be opened: {reason.splitlines()[0]}"
