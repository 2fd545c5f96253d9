"""Translate dxduck's SQL for another engine."""

import sqlglot
from sqlglot import exp

DIALECTS = ("postgres", "spark")
# DuckDB's compensated sums, which keep its results the same from run to run.
_PLAIN_AGGREGATES = {"fsum": exp.Sum, "favg": exp.Avg}


def translate(sql: str | exp.Expr, dialect: str, pretty: bool = False) -> str:
    tree = sqlglot.parse_one(sql, "duckdb") if isinstance(sql, str) else sql
    return tree.transform(_portable).sql(dialect, pretty=pretty, identify=True, comments=pretty)


def _portable(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Anonymous) and node.name.lower() in _PLAIN_AGGREGATES:
        return _PLAIN_AGGREGATES[node.name.lower()](this=node.expressions[0])
    return node
