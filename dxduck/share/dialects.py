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
        for rounding in list(tree.find_all(exp.Round)):  # it rounds only decimals as DuckDB does
            rounding.set("this", exp.Cast(this=rounding.this, to=exp.DataType.build("decimal")))
        for select in list(tree.find_all(exp.Select)):
            _spell_out_all(select)
    return tree.sql(dialect, pretty=pretty, identify=True, comments=pretty)


def _portable(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Anonymous) and node.name.lower() in _PLAIN_AGGREGATES:
        return _PLAIN_AGGREGATES[node.name.lower()](this=node.expressions[0])
    return node


def _spell_out_all(select: exp.Select) -> None:
    """Replace the ALL of GROUP BY and ORDER BY with the positions of the columns."""
    if select.is_star:
        return
    columns = {exp.Literal.number(place): each for place, each in enumerate(select.selects, 1)}
    if (group := select.args.get("group")) and group.args.get("all"):
        keys = [place for place, each in columns.items() if _is_key(each)]
        select.set("group", exp.Group(expressions=keys) if keys else None)
    match select.args.get("order"):
        case exp.Order(expressions=[exp.Ordered(this=exp.Var(name="ALL")) as way]) as order:
            ways = [exp.Ordered(**way.args | {"this": place.copy()}) for place in columns]
            order.set("expressions", ways)


def _is_key(column: exp.Expr) -> bool:
    return bool(column.find(exp.Column)) and not column.find(exp.AggFunc, exp.Window)


def _fold_any_letter(node: exp.Expr) -> None:
    """The tables sort by code point, and under that collation PostgreSQL folds only ASCII."""

    def collated(text: exp.Expr, name: str) -> exp.Expr:
        return exp.Collate(
            this=exp.Paren(this=text), expression=exp.to_identifier(name, quoted=True)
        )

    node.set("this", collated(node.this, "default"))
    place = node.replace(exp.Paren())
    place.set("this", collated(node, "C"))
