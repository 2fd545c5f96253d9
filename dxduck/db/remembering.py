"""An engine for work that asks the same of each source many times."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

import pandas as pd

from dxduck.db.engine import Engine, Kept

_MOST_ROWS = 5_000_000  # about 150 MB; a result that does not fit is fetched again


class Remembering(Engine):
    """Runs each query once. Its callers share the rows, and must not change them."""

    def __init__(self, engine: Engine, together: Sequence[int] = ()) -> None:
        """`together` are the ids of pairs so small that one query for all beats one for each."""
        self._engine = engine
        self._together = frozenset(together)
        self.is_group, self.cohort, self.judges = engine.is_group, engine.cohort, engine.judges
        self.is_local, self.has_room = engine.is_local, engine.has_room
        self._kept: dict[Hashable, object] = {}
        self._rows: dict[Hashable, pd.DataFrame] = {}
        self._room = _MOST_ROWS

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = make()
        return cast(Kept, self._kept[key])

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        if (key := (sql, *parameters.items())) in self._rows:
            return self._rows[key]
        if len(rows := self._engine.fetch(sql, parameters)) <= self._room:
            self._rows[key], self._room = rows, self._room - len(rows)
        return rows

    def of_pair(self, sql: str, pair_id: int, /, **parameters: object) -> pd.DataFrame:
        if pair_id not in self._together:
            return super().of_pair(sql, pair_id, **parameters)
        ends = {"first_pair": min(self._together), "last_pair": max(self._together)}
        key = (sql, *parameters.items())
        rows = self.kept(key, partial(self._engine.fetch, sql, parameters | ends))
        return self.kept((pair_id, *key), lambda: rows[rows["pair_id"] == pair_id])

    def records(self, name: str, /, **parameters: object) -> list[Any]:
        make = partial(super().records, name, **parameters)
        return self.kept((name, *parameters.items()), make)

    def in_parts(
        self, sql: str, parameters: Mapping[str, object], n_rows: int
    ) -> Iterator[pd.DataFrame]:
        return self._engine.in_parts(sql, parameters, n_rows)

    def ask(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        return self._engine.ask(query, parameters)

    @property
    def unrestricted(self) -> Engine:
        return self._engine.unrestricted
