"""Write a query with today's views in it, over stand-ins for some of the stored tables."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import count

import sqlglot
from sqlglot import exp

from dxduck.store.views import views

StandIns = tuple[tuple[str, str], ...]  # each table's name, and the query in its place
_copy_numbers = count()


@lru_cache(maxsize=256)
def inlined_sql(sql: str, stand_ins: StandIns = ()) -> str:
    tree = inlined(sqlglot.parse_one(sql, "duckdb"), _parsed(stand_ins))
    return tree.sql("duckdb", comments=False, copy=False)


@lru_cache(maxsize=8)
def _parsed(stand_ins: StandIns) -> dict[str, exp.Expr]:
    return {table: sqlglot.parse_one(sql, "duckdb") for table, sql in stand_ins}


def inlined(query: exp.Expr, stand_ins: Mapping[str, exp.Expr]) -> exp.Expr:
    """Return a copy that reads only tables. A stand-in itself reads the tables as they are."""
    query = query.copy()
    for column in query.find_all(exp.Column):
        if column.db.lower() in ("dx_store", "metrics_v1", "metrics_v2"):
            column.set("db", None)
    for table in list(query.find_all(exp.Table)):
        schema, name = table.db.lower(), table.name.lower()
        if view := views().get(f"{schema}.{name}"):
            _put(inlined(_with_numbered_ctes(view.query), stand_ins), table)
        elif schema == "dx_store" and name in stand_ins:
            _put(_with_numbered_ctes(stand_ins[name]), table)
    return query


def rename(table: exp.Table, name: str, schema: str | None = None) -> None:
    """Make a query read another table where it read this one, under the same alias."""
    table.set("alias", _alias(table))
    table.set("this", exp.to_identifier(name))
    table.set("db", schema and exp.to_identifier(schema))


def _put(query: exp.Expr, table: exp.Table) -> None:
    clauses = {key: value for key, value in table.args.items() if key in exp.Subquery.arg_types}
    table.replace(exp.Subquery(**clauses | {"this": query, "alias": _alias(table)}))


def _alias(table: exp.Table) -> exp.Expr:
    alias: exp.Expr = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
    return alias


def _with_numbered_ctes(query: exp.Expr) -> exp.Expr:
    """Number a copy's CTEs: for Spark, sqlglot lifts them all into one WITH."""
    query = query.copy()
    number = next(_copy_numbers)
    for table in query.find_all(exp.Table):
        if not table.db:
            rename(table, f"{table.name}_{number}")
    for cte in query.find_all(exp.CTE):
        cte.args["alias"].set("this", exp.to_identifier(f"{cte.alias}_{number}"))
    return query
