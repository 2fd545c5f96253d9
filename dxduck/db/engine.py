"""What the analyses need from a database: the rows of a named query."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import pandas as pd

from dxduck.common.resources import statement

ONE_SELECT = "Give one SELECT query; the study is opened read-only."
DATES = "dates"  # in the `attrs` of a query's rows: the positions of the columns that have no time


Record = TypeVar("Record")
Kept = TypeVar("Kept")


@dataclass(frozen=True)
class CaseSet:
    """Some of a study's cases: a query that gives each one's case_key, and its parameters."""

    sql: str
    parameters: Mapping[str, object]

    def within(self, other: "CaseSet") -> "CaseSet":
        sql = statement("restrict.both", one=self.sql, other=other.sql).rstrip(";")
        return CaseSet(sql, {**self.parameters, **other.parameters})


class Engine(ABC):
    is_group = False  # whether it sees only a subgroup of --by
    is_local = False  # whether the rows are on this machine
    has_room = False  # whether they are, and no memory limit was set
    cohort: str | None = None  # under --where, a sentence that says which cases it sees
    judges: Sequence[str] = ()  # those that --judge names
    is_audited = False  # whether --audit corrects what it gives
    _latest: tuple[Hashable, object] | None = None

    @abstractmethod
    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        """Run a query written in DuckDB's dialect, with `$name` parameters."""

    @abstractmethod
    def ask(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        """Run a user's query, refusing anything but one SELECT."""

    def in_parts(
        self, sql: str, parameters: Mapping[str, object], n_rows: int
    ) -> Iterator[pd.DataFrame]:
        """Yield a query's rows, about so many at a time if it can. Run no other query meanwhile."""
        if len(rows := self.fetch(sql, parameters)):
            yield rows

    @property
    def unrestricted(self) -> "Engine":
        """The engine that sees every case of the study."""
        return self

    def rewritten(
        self, sql: str, parameters: Mapping[str, object]
    ) -> tuple[str, dict[str, object]]:
        """Return the query that gives `fetch`'s rows on the study's own connection."""
        return sql, dict(parameters)

    def settled(self, cases: CaseSet, name: str) -> CaseSet:
        """Return the same cases, in the form that is quickest to read many times."""
        return cases

    def query(self, name: str, /, **parameters: object) -> pd.DataFrame:
        sql = statement(name)
        return self.fetch(sql, used_parameters(sql, parameters))

    def of_pair(self, sql: str, pair_id: int, /, **parameters: object) -> pd.DataFrame:
        """Run a query of the pairs from `$first_pair` to `$last_pair`, for one of them."""
        return self.fetch(sql, {**parameters, "first_pair": pair_id, "last_pair": pair_id})

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Return what `make` works out from the study, which an engine may remember by its key."""
        return make()

    def once(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Like `kept`, for the few facts that every part of a command needs."""
        facts = vars(self).setdefault("_facts", {})
        if key not in facts:
            facts[key] = make()
        return cast(Kept, facts[key])

    def latest(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Like `kept`, for what is so large that only the last one asked for is remembered."""
        if not self.has_room:
            return make()
        if self._latest is None or self._latest[0] != key:
            self._latest = None  # to free it first
            self._latest = key, make()
        return cast(Kept, self._latest[1])

    def records(self, name: str, /, **parameters: object) -> list[Any]:
        """Return a small result as named tuples, with None for null."""
        rows = self.query(name, **parameters).astype(object)
        return list(rows.where(rows.notna(), None).itertuples(index=False))

    def typed(self, record: Callable[..., Record], name: str, /) -> list[Record]:
        """Return a small result as instances of a dataclass that has its columns."""
        return [record(**row._asdict()) for row in self.records(name)]


def used_parameters(sql: str, parameters: Mapping[str, object]) -> dict[str, object]:
    return {name: parameters[name] for name in re.findall(r"\$([a-z_]\w*)", sql)}
