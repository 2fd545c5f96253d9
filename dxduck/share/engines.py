"""Run the analyses on an exported study, through a PostgreSQL connection or a Spark session."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar

import pandas as pd
import sqlglot
from sqlglot import exp

from dxduck.common.messages import DxduckError
from dxduck.db.engine import ONE_SELECT, Engine
from dxduck.share.dialects import translate
from dxduck.store.schema import MIGRATIONS
from dxduck.study.analysis import Analysis

_translated = cache(translate)


class Remote(Engine):
    dialect: ClassVar[str]

    def __init__(self, handle: Any) -> None:
        self.handle = handle

    def ask(self, query: str) -> pd.DataFrame:
        try:
            trees = [tree for tree in sqlglot.parse(query, "duckdb") if tree]
        except sqlglot.errors.SqlglotError as error:
            raise DxduckError(f"The query fails. {error}") from None
        if (
            len(trees) != 1
            or not isinstance(trees[0], exp.Query)
            or trees[0].find(exp.DML, exp.Into)
        ):
            raise DxduckError(ONE_SELECT)
        return self.fetch(query, {})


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
        # Leaves the connection as it was: idle, or inside the user's own transaction.
        with self.handle.transaction(), self.handle.cursor() as cursor:
            cursor.execute("set local jit = off")  # compiling these plans takes longer than running
            cursor.execute(_translated(sql, self.dialect), dict(parameters) or None)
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
        result = self.handle.sql(_translated(sql, self.dialect), args=dict(parameters))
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
    except Exception as error:  # each driver has its own errors
        raise DxduckError("No study is there. Run the scripts of `dxduck export` first.") from error
    if settings.format_version != len(MIGRATIONS):
        raise DxduckError("Another version of dxduck exported this study. Export it again.")
    return RemoteStudy(engine)
