"""Write a study's tables and views, or the empty schema, for PostgreSQL or Spark."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import sqlglot
from sqlglot import exp

from dxduck.common import limits
from dxduck.common.messages import DxduckError, quoted, require_choice
from dxduck.common.output import replacing_folder
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.share.catalog import column_types
from dxduck.share.dialects import DIALECTS, translate
from dxduck.store import refresh
from dxduck.store.schema import MIGRATIONS, digests
from dxduck.store.views import View, comment_statements, views

_SCRIPTS = ("1_tables.sql", "2_views.sql", "3_load.sql", "3_derive.sql")
_SPARK_WILDCARD = r"[][{}*?\\]"


def export(study: Database, folder: Path, dialect: str, schema_only: bool) -> pd.DataFrame:
    require_choice("--dialect", dialect, DIALECTS)
    expected = {
        *_SCRIPTS,
        "data",
        *(_data_file(table, each) for table in _tables() for each in DIALECTS),
    }
    found = {
        each.relative_to(folder).as_posix()
        for each in chain(folder.glob("*"), folder.glob("data/*"))
    }
    if folder.is_file() or found - expected or (found and _SCRIPTS[0] not in found):
        raise DxduckError(f"{folder} is a file or holds other files. Name an empty or new folder.")
    with replacing_folder(folder) as draft:
        tables = list(_create_tables(dialect))
        if schema_only:
            first_row = statement("share.first_study_row", version=str(len(MIGRATIONS)))
            tables.append(translate(first_row, dialect))
            for part, digest in digests().items():
                tables.append(
                    translate(_filled(statement("share.digest"), part=part, digest=digest), dialect)
                )
            _write(draft / "3_derive.sql", _derive(dialect, study.value("share.greatest_depth")))
        else:
            _write(draft / "3_load.sql", _load(study, draft, folder.absolute(), dialect))
        _write(draft / "1_tables.sql", tables)
        _write(
            draft / "2_views.sql",
            (sql for view in views().values() for sql in _create_view(view, dialect)),
        )
        files = sorted(each.relative_to(draft) for each in draft.rglob("*.*"))
        sizes = [(draft / each).stat().st_size for each in files]
    return pd.DataFrame({"file": [each.as_posix() for each in files], "bytes": sizes})


def _write(path: Path, statements: Iterable[str]) -> None:
    # psql's own commands end at the line, with no semicolon.
    ended = (sql if sql.startswith("\\") else f"{sql};" for sql in statements)
    path.write_text("\n\n".join(ended) + "\n", encoding="utf-8")


def _filled(sql: str, **values: str | int) -> exp.Expr:
    return exp.replace_placeholders(sqlglot.parse_one(sql, "duckdb"), **values)


def _tables() -> dict[str, dict[str, str]]:
    found = column_types()["dx_store"].items()
    return {
        f"dx_store.{name}": columns for name, columns in found if f"dx_store.{name}" not in views()
    }


def _create_tables(dialect: str) -> Iterator[str]:
    yield from (f"CREATE SCHEMA {schema}" for schema in ("dx_store", "metrics_v1", "metrics_v2"))
    for table, columns in _tables().items():
        lines = []
        for column, kind in columns.items():
            name = exp.to_identifier(column, quoted=True).sql(dialect)
            # By code point, as DuckDB orders text.
            collation = ' COLLATE "C"' if kind == "VARCHAR" and dialect == "postgres" else ""
            lines.append(f"  {name} {exp.DataType.build(kind, 'duckdb').sql(dialect)}{collation}")
        storage = " USING parquet" if dialect == "spark" else ""
        yield f"CREATE TABLE {table} (\n" + ",\n".join(lines) + f"\n){storage}"


def _create_view(view: View, dialect: str) -> Iterator[str]:
    query = translate(view.query, dialect, pretty=True)
    if dialect == "postgres":
        yield f"CREATE VIEW {view.full_name} AS\n{query}"
        yield from comment_statements(view, view.full_name)
        return

    def literal(text: str) -> str:
        return exp.Literal.string(text).sql(dialect)

    columns = ",\n".join(
        f"  `{name}` COMMENT {literal(text)}" for name, text in view.column_comments.items()
    )
    columns = columns and f" (\n{columns}\n)"
    yield f"CREATE VIEW {view.full_name}{columns}\nCOMMENT {literal(view.comment)} AS\n{query}"


def _data_file(table: str, dialect: str) -> str:
    return f"data/{table.removeprefix('dx_store.')}.{'parquet' if dialect == 'spark' else 'csv'}"


def _load(study: Database, draft: Path, folder: Path, dialect: str) -> Iterator[str]:
    (draft / "data").mkdir()
    for table in _tables():
        file = _data_file(table, dialect)
        if dialect == "spark":
            study.execute(statement("share.write", rows=table), path=str(draft / file))
            path = re.sub(_SPARK_WILDCARD, r"\\\g<0>", (folder / file).as_posix())
            location = exp.to_identifier(path, quoted=True).sql(dialect)
            yield f"INSERT INTO {table} SELECT * FROM parquet.{location}"
        else:
            _refuse_nul(study, table)
            study.execute(statement("share.write_text", rows=table), path=str(draft / file))
            yield f"\\copy {table} FROM '{file}' WITH (FORMAT csv, ESCAPE E'\\\\', ENCODING 'UTF8')"
            yield f"ANALYZE {table}"


def _refuse_nul(study: Database, table: str) -> None:
    texts = [f'"{column}"' for column, kind in _tables()[table].items() if kind == "VARCHAR"]
    sql = statement("share.with_nul", table=table, texts=", ".join(texts))
    if texts and (found := study.execute(sql)):
        raise DxduckError(
            f"PostgreSQL cannot hold the NUL character in {quoted(found[0][0])}, a text of "
            f"{table}. Remove it from the file that it came from, and load that again."
        )


def _derive(dialect: str, depth: int) -> Iterator[str]:
    """Yield the refresh's own steps, for every source at once."""
    steps = [
        (statement("share.touch_all"), 0),
        (refresh.step_sql("cases"), 0),
        (refresh.step_sql("source_spellings"), 0),
        (statement("share.spellings"), 0),
        *((refresh.step_sql(name), stage) for name, stage in refresh.steps(max(depth, 1))),
    ]
    inserts = [
        _filled(sql, stage=stage, part=0, n_parts=1, most_sources=limits.SOURCES)
        for sql, stage in steps
    ]
    targets = [f"dx_store.{insert.this.name}" for insert in inserts]
    yield from (f"TRUNCATE TABLE {table}" for table in dict.fromkeys(targets))
    if dialect == "postgres":
        yield "ANALYZE " + ", ".join(_tables())
    for insert, target in zip(inserts, targets, strict=True):
        yield translate(insert, dialect, pretty=True)
        if dialect == "postgres":  # or it plans the next step for empty tables
            yield f"ANALYZE {target}"
    yield from (f"TRUNCATE TABLE dx_store.{table}" for table in ("pending", "due_pairs"))
