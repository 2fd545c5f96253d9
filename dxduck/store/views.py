"""The view files in sql/views, parsed, in the order that their dependencies need."""

import tomllib
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from dxduck.common.resources import SQL


@dataclass(frozen=True)
class Relation:
    schema: str
    name: str
    comment: str
    column_comments: dict[str, str]

    @property
    def full_name(self) -> str:
        return f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class View(Relation):
    text: str
    query: exp.Query

    @property
    def is_public(self) -> bool:
        return self.schema != "dx_store"


@cache
def views() -> dict[str, View]:
    """Return every view by its full name, each after the views it reads."""
    found = {view.full_name: view for view in map(_parse, sorted(SQL.glob("views/*/*.sql")))}
    reads = {name: sorted(tables_read(view.query) & found.keys()) for name, view in found.items()}
    return {name: found[name] for name in TopologicalSorter(reads).static_order()}


def public_views() -> list[View]:
    return [view for _, view in sorted(views().items()) if view.is_public]


def tables_read(query: exp.Expr) -> set[str]:
    return {
        f"{table.db}.{table.name}"
        for scope in traverse_scope(query)
        for table in scope.tables
        if table.db
    }


def comment_statements(
    view: Relation, target: str, kind: str = "view", prefix: str = ""
) -> list[str]:
    """Return the statements that put a view's comments on `target`, a view or a table."""

    def literal(text: str) -> str:
        return exp.Literal.string(text).sql("duckdb")

    return [f"comment on {kind} {target} is {literal(prefix + view.comment)}"] + [
        f'comment on column {target}."{column}" is {literal(comment)}'
        for column, comment in view.column_comments.items()
    ]


def _parse(path: Path) -> View:
    text = path.read_text(encoding="utf-8")
    create, *comments = (node for node in sqlglot.parse(text, "duckdb") if node)
    query = create.expression
    own = {comment.this.name: comment.expression.name for comment in comments}
    glossary = _glossary()
    columns = query.named_selects if path.parent.name != "dx_store" else []
    shared = glossary["any"] | glossary["per_diagnosis" if "diagnosis" in columns else "pooled"]
    return View(
        schema=path.parent.name,
        name=path.stem,
        text=text,
        query=query,
        comment=comments[0].expression.name,
        column_comments={column: (shared | own)[column] for column in columns},
    )


@cache
def _glossary() -> dict[str, dict[str, str]]:
    return tomllib.loads((SQL / "views" / "columns.toml").read_text(encoding="utf-8"))
