"""Split a study's cases by an attribute, and run the same views on each part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise
from math import inf, isfinite
from typing import Any

import numpy as np
import pandas as pd
import sqlglot
from sqlglot import exp

from dxduck.common import limits
from dxduck.common.messages import DxduckError, listed, log, quoted, require_choice
from dxduck.common.resources import statement
from dxduck.db.engine import Engine, used_parameters
from dxduck.store.views import views

PERIODS = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "day": "D"}
MISSING = "(missing)"
SMALL = 30  # as in the view subgroup_metrics
_MOST_UNBINNED = 8
_RESTRICTED = ("pairs", "pair_cases", "judged")


@dataclass(frozen=True)
class Group:
    attribute: str
    label: str
    kind: str  # missing, text or range
    start: float = 0
    end: float = 0


class GroupEngine(Engine):
    """An engine whose views see only one group's cases, with no second definition of any."""

    def __init__(self, whole: Engine, group: Group) -> None:
        self.whole = whole
        self.parameters = {f"group_{name}": value for name, value in vars(group).items()}

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        sql = _restricted(sql)
        return self.whole.fetch(sql, used_parameters(sql, {**parameters, **self.parameters}))

    def ask(self, query: str) -> pd.DataFrame:
        return self.fetch(query, {})


@cache
def _restricted(sql: str) -> str:
    """Inline the views that a query reads, down to the tables that hold cases."""
    copies = count()

    def inline(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Table):
            return node
        if view := views().get(f"{node.db}.{node.name}"):
            query = _with_own_names(view.query, next(copies)).transform(inline, copy=False)
        elif node.db == "dx_store" and node.name in _RESTRICTED:
            query = _restricted_table(node.name).copy()
        else:
            return node
        return exp.Subquery(
            this=query, alias=exp.TableAlias(this=exp.to_identifier(node.alias_or_name))
        )

    return sqlglot.parse_one(sql, "duckdb").transform(inline).sql("duckdb", comments=False)


def _with_own_names(query: exp.Query, number: int) -> exp.Query:
    """Number a copy's CTEs: for Spark, sqlglot lifts them all into one WITH."""
    query = query.copy()
    for table in query.find_all(exp.Table):
        if not table.db:
            table.set("alias", exp.TableAlias(this=exp.to_identifier(table.alias_or_name)))
            table.set("this", exp.to_identifier(f"{table.name}_{number}"))
    for cte in query.ctes:
        cte.args["alias"].set("this", exp.to_identifier(f"{cte.alias}_{number}"))
    return query


@cache
def _restricted_table(name: str) -> exp.Expr:
    return sqlglot.parse_one(statement(f"subgroups.{name}"), "duckdb")


def find_attribute(engine: Engine, name: str) -> Any:
    known = engine.records("subgroups.attributes")
    for row in known:
        if row.attribute.casefold() == name.strip().casefold():
            return row
    raise DxduckError(
        f"The cases have no attribute {quoted(name)}; they have "
        f"{listed(row.attribute for row in known)}. `dxduck cases` loads attributes."
    )


def groups_of(engine: Engine, name: str, bins: Sequence[float], period: str | None) -> list[Group]:
    attribute = find_attribute(engine, name)
    name, kind = attribute.attribute, attribute.kind
    if kind == "unclear date":
        raise DxduckError(
            f"The dates of {quoted(name)} could put the day or the month first. "
            "Load them again with --dates day-first or --dates month-first."
        )
    for flag, is_given, needed in (("--bins", bins, "number"), ("--period", period, "date")):
        if is_given and kind != needed:
            raise DxduckError(
                f"{flag} needs {needed}s, and {quoted(name)} holds other values. "
                "If some of them mean blank, load it again with --na."
            )
    values = engine.query("subgroups.values", attribute=name)
    if kind == "date":
        groups = _periods(name, values["number"], period)
    elif kind == "number" and (bins or values["number"].nunique() > _MOST_UNBINNED):
        groups = _ranges(name, bins or _quartiles(name, values))
    else:  # a few numbers are labels too, so 1.1 and 1.10 stay apart
        labels = values.sort_values(["number", "value"] if kind == "number" else "value")["value"]
        groups = [Group(name, label, "text") for label in labels.unique()]
    if len(groups) > limits.GROUPS:
        raise DxduckError(
            f"{quoted(name)} gives {len(groups):,} groups; the limit is {limits.GROUPS}. "
            "Use a coarser attribute or period, or the view subgroup_metrics."
        )
    return [*groups, Group(name, MISSING, "missing")]


def _quartiles(name: str, values: pd.DataFrame) -> list[float]:
    numbers = values["number"].to_numpy(float)
    weights = values["n_cases"].to_numpy(float)
    edges = np.quantile(numbers, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
    log.info("%s is cut at its quartiles; --bins sets other edges.", quoted(name))
    return [edge for edge in edges if numbers.min() < edge < inf] or [
        numbers[numbers > numbers.min()].min()
    ]


def _ranges(name: str, edges: Sequence[float]) -> list[Group]:
    if not all(map(isfinite, edges)):
        raise DxduckError("--bins takes the numbers at which groups start, such as 40,65.")

    def label(start: float, end: float) -> str:
        if start == -inf:
            return f"< {_shown(end)}"
        return f"≥ {_shown(start)}" if end == inf else f"{_shown(start)} to < {_shown(end)}"

    spans = pairwise([-inf, *sorted(set(edges)), inf])
    return [Group(name, label(start, end), "range", start, end) for start, end in spans]


def _periods(name: str, days: "pd.Series[float]", period: str | None) -> list[Group]:
    dates = pd.DatetimeIndex(days.to_numpy(np.int64).astype("datetime64[D]"))
    if period is None:
        period = next(
            (p for p in ("year", "quarter") if dates.to_period(PERIODS[p]).nunique() > 1), "month"
        )
    require_choice("--period", period, PERIODS)
    return [
        Group(
            name,
            str(span),
            "range",
            span.asfreq("D", "start").ordinal,
            span.asfreq("D").ordinal + 1,
        )
        for span in sorted(set(dates.to_period(PERIODS[period])))
    ]


def _shown(number: float) -> str:
    return f"{number:.12g}"
