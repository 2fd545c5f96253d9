"""The view files in sql/views, in the order that their dependencies need.

Creating them needs only their text. sqlglot is slow, so it parses one when that is asked for.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from dxduck.common.resources import SQL
from dxduck.store import twins

if TYPE_CHECKING:
    from sqlglot import exp

_COMMENT = re.compile(r"^comment on (view|column) \S+\.(\w+) is\s+'((?:[^']|'')*)';", re.MULTILINE)
_READ = re.compile(r"\b(?:from|join)\s+(\w+\.\w+)")


@dataclass
class Relation:
    schema: str
    name: str
    comment: str
    column_comments: dict[str, str]

    @property
    def full_name(self) -> str:
        return f"{self.schema}.{self.name}"


class View(Relation):
    def __init__(self, full_name: str, text: str) -> None:
        self.schema, self.name = full_name.split(".")
        self.is_public = self.schema != "dx_store"
        self.text = text
        self.definition = _COMMENT.sub("", self.text).rstrip().removesuffix(";")
        self._comments = {
            name if kind == "column" else None: text.replace("''", "'")
            for kind, name, text in _COMMENT.findall(self.text)
        }
        self.comment = self._comments[None]
        self.reads = sorted(set(_READ.findall(re.sub("--.*", "", self.definition))))

    @property
    def deferred_definition(self) -> str:
        opening = f"create view {self.full_name}"
        return self.definition.replace(opening, f"{opening} with (defer_binding)", 1)

    @cached_property
    def query(self) -> "exp.Query":
        import sqlglot

        query: exp.Query = sqlglot.parse_one(self.definition, "duckdb").expression
        return query

    @cached_property
    def column_comments(self) -> dict[str, str]:  # type: ignore[override]
        return self.described(self.query.named_selects if self.is_public else []).column_comments

    def described(self, columns: Sequence[str]) -> Relation:
        """Return the view's comments, given its columns."""
        kind = "per_diagnosis" if "diagnosis" in columns else "pooled"
        known = _glossary()["any"] | _glossary()[kind] | self._comments
        return Relation(self.schema, self.name, self.comment, {c: known[c] for c in columns})


@cache
def views() -> dict[str, View]:
    """Return every view by its full name, each after the views it reads."""
    files = {f"{path.parent.name}.{path.stem}": path for path in sorted(SQL.glob("views/*/*.sql"))}
    found = {name: View(name, path.read_text(encoding="utf-8")) for name, path in files.items()}
    twinned = {name for name in found if twins.twin_name(name) in found}
    by_hand = {*twinned, *map(twins.twin_name, twinned)}
    for name, view in _in_order(found).items():
        if name not in by_hand and (twins.counts_cases(view.text) or twinned & {*view.reads}):
            twinned.add(name)
            twin = View(twins.twin_name(name), twins.weighted(view.text, twinned))
            found[twin.full_name] = twin
            for each in (view, twin) if view.is_public else ():
                each.comment += " " + _glossary()["twins"][each.schema].format(twin=twin.full_name)
    return _in_order(found)


def _in_order(found: dict[str, View]) -> dict[str, View]:
    reads = {name: [each for each in view.reads if each in found] for name, view in found.items()}
    return {name: found[name] for name in TopologicalSorter(reads).static_order()}


def public_views(schema: str = twins.UNWEIGHTED) -> list[View]:
    return [view for _, view in sorted(views().items()) if view.schema == schema]


def main_views(has_design: bool) -> dict[str, View]:
    """Return the view that each name in `main` stands for: under a design its twin, if any."""
    named = {view.name: view for view in public_views()}
    weighted = public_views(twins.WEIGHTED) if has_design else []
    return named | {view.name: view for view in weighted if view.name in named}


def under_design(sql: str) -> str:
    """Return a statement that reads the twin of each view that has one, public or private.

    As in a view, `(select *, 1 as weight from TABLE)` then gives each row its case's weight.
    """
    return twins.renamed(twins.with_weights(sql), _twinned())


@cache
def _twinned() -> frozenset[str]:
    return frozenset(name for name in views() if twins.twin_name(name) in views())


def comment_statements(
    view: Relation, target: str, kind: str = "view", prefix: str = ""
) -> list[str]:
    """Return the statements that put a view's comments on `target`, a view or a table."""

    def literal(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    return [f"comment on {kind} {target} is {literal(prefix + view.comment)}"] + [
        f'comment on column {target}."{column}" is {literal(comment)}'
        for column, comment in view.column_comments.items()
    ]


@cache
def _glossary() -> dict[str, dict[str, str]]:
    return tomllib.loads((SQL / "views" / "columns.toml").read_text(encoding="utf-8"))
