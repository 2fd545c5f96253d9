"""Translate dxduck's SQL for another engine."""

import sqlglot
from sqlglot import exp

DIALECTS = ("postgres", "spark")
# DuckDB's compensated sums, which keep its results the same from run to run.
_PLAIN_AGGREGATES = {"fsum": exp.Sum, "favg": exp.Avg}


def translate(sql: str | exp.Expr, dialect: str, pretty: bool = False) -> str:
    tree = sqlglot.parse_one(sql, "duckdb") if isinstance(sql, str) else sql
    tree = tree.transform(_portable)
    if dialect == "postgres":
        for node in list(tree.find_all(exp.Lower, exp.Upper)):
            _fold_any_letter(node)
    return tree.sql(dialect, pretty=pretty, identify=True, comments=pretty)


def _portable(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Anonymous) and node.name.lower() in _PLAIN_AGGREGATES:
        return _PLAIN_AGGREGATES[node.name.lower()](this=node.expressions[0])
    return node


def _fold_any_letter(node: exp.Expr) -> None:
    """The tables sort by code point, and under that collation PostgreSQL folds only ASCII."""

    def collated(text: exp.Expr, name: str) -> exp.Expr:
        return exp.Collate(
            this=exp.Paren(this=text), expression=exp.to_identifier(name, quoted=True)
        )

    node.set("this", collated(node.this, "default"))
    place = node.replace(exp.Paren())
    place.set("this", collated(node, "C"))
