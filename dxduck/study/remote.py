"""Run the analyses on an exported study, through a PostgreSQL connection or a Spark session."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, ClassVar

import pandas as pd
import sqlglot
from sqlglot import exp

from dxduck.common.messages import DxduckError
from dxduck.common.resources import statements
from dxduck.db.engine import Engine
from dxduck.db.user_sql import parse_select
from dxduck.share.dialects import translate
from dxduck.store.inlining import inlined
from dxduck.store.schema import MIGRATIONS, VIEWS, stale_parts
from dxduck.study.analysis import Analysis


@lru_cache(maxsize=256)
def _translated(sql: str, dialect: str, inlined_for: int | None) -> str:
    tree = sqlglot.parse_one(sql, "duckdb")
    return translate(
        tree if inlined_for is None else inlined(tree, _stand_ins(inlined_for)), dialect
    )


@cache
def _stand_ins(version: int) -> dict[str, exp.Expr]:
    """Return a query for each table that an export of this format lacks, or has in another form."""
    found: dict[str, exp.Expr] = {}
    for lacking in range(version, len(MIGRATIONS)):
        for table, sql in statements(f"format_{lacking}").items():
            found[table] = inlined(sqlglot.parse_one(sql, "duckdb"), found)
    return found


class Remote(Engine):
    dialect: ClassVar[str]

    def __init__(self, handle: Any) -> None:
        self.handle = handle
        # The export's format, if its own views are not today's.
        self.inlined_for: int | None = None

    def ask(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        try:
            # Left to itself, sqlglot drops a clause that the engine lacks.
            parse_select(query).sql(self.dialect, unsupported_level=sqlglot.ErrorLevel.RAISE)
        except sqlglot.UnsupportedError as error:
            raise DxduckError(f"The query cannot be put in {self.dialect}'s SQL: {error}") from None
        return self.fetch(query, parameters or {})

    def _in_dialect(self, sql: str) -> str:
        return _translated(sql, self.dialect, self.inlined_for)


class Postgres(Remote):
    dialect = "postgres"
    # By type id: boolean, the three integers, the two floats and numeric, and text.
    _KINDS: ClassVar[dict[int, str]] = {
        16: "boolean",
        **dict.fromkeys((20, 21, 23), "Int64"),
        **dict.fromkeys((700, 701, 1700), "float64"),
        **dict.fromkeys((25, 1043), "str"),
    }

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        sql = self._in_dialect(sql)
        if parameters:  # psycopg then takes any other % for the start of one
            sql = re.sub(r"%(?!\(\w+\)s)", "%%", sql)
        from psycopg.errors import InsufficientPrivilege

        # Leaves the connection as it was, with its settings: idle, or in the user's transaction.
        with self.handle.transaction(force_rollback=True), self.handle.cursor() as cursor:
            cursor.execute("set local jit = off")  # compiling these plans takes longer than running
            try:
                cursor.execute(sql, dict(parameters) or None)
            except InsufficientPrivilege as error:
                raise DxduckError(
                    f"PostgreSQL says: {error.diag.message_primary}. The role needs USAGE on the "
                    "schemas dx_store, metrics_v1 and metrics_v2, and SELECT on all their tables."
                ) from None
            columns = [(each.name, self._KINDS.get(each.type_code)) for each in cursor.description]
            return _frame(cursor.fetchall(), columns)


class Spark(Remote):
    dialect = "spark"
    _KINDS: ClassVar[dict[str, str]] = {
        "boolean": "boolean",
        **dict.fromkeys(("long", "integer", "short"), "Int64"),
        **dict.fromkeys(("double", "float", "decimal"), "float64"),
        "string": "str",
    }

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        result = self.handle.sql(self._in_dialect(sql), args=dict(parameters))
        columns = [(each.name, self._KINDS.get(each.dataType.typeName())) for each in result.schema]
        return _frame([tuple(row) for row in result.collect()], columns)


def _frame(rows: list[Any], columns: list[tuple[str, str | None]]) -> pd.DataFrame:
    """Give each column the type that DuckDB's results have: nullable only where it holds a null."""
    frame = pd.DataFrame(rows, columns=[name for name, _ in columns], dtype=object)
    for position, (_, kind) in enumerate(columns):
        values = frame.iloc[:, position]
        if kind in ("Int64", "boolean") and values.notna().all():
            kind = {"Int64": "int64", "boolean": "bool"}[kind]
        typed = values.astype(pd.api.types.pandas_dtype(kind)) if kind else values.infer_objects()
        frame.isetitem(position, typed.array)
    return frame


class RemoteStudy(Analysis):
    def __init__(self, engine: Remote) -> None:
        self._engine = engine

    @contextmanager
    def reading(self) -> Iterator[Engine]:
        yield self._engine


def connect(handle: Any) -> Analysis:
    """Return the study that `dxduck export` put behind a psycopg connection or a SparkSession."""
    if not (hasattr(handle, "transaction") or hasattr(handle, "createDataFrame")):
        raise DxduckError(
            "connect takes a psycopg connection or a SparkSession; a file needs open."
        )
    engine = Postgres(handle) if hasattr(handle, "transaction") else Spark(handle)
    try:
        [settings] = engine.records("analysis.settings")
    except DxduckError:
        raise
    except Exception as error:  # each driver has its own errors
        raise DxduckError("No study is there. Run the scripts of `dxduck export` first.") from error
    if settings.format_version > len(MIGRATIONS):
        raise DxduckError("A newer dxduck exported this study. Upgrade dxduck.")
    if settings.format_version < len(MIGRATIONS) or VIEWS in stale_parts(engine):
        engine.inlined_for = settings.format_version
    return RemoteStudy(engine)
