"""What the analyses need from a database: the rows of a named query."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import pandas as pd

from dxduck.common.resources import statement

ONE_SELECT = "Give one SELECT query; the study is opened read-only."


class Engine(ABC):
    @abstractmethod
    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        """Run a query written in DuckDB's dialect, with `$name` parameters."""

    @abstractmethod
    def ask(self, query: str) -> pd.DataFrame:
        """Run a user's query, refusing anything but one SELECT."""

    def query(self, name: str, /, **parameters: object) -> pd.DataFrame:
        sql = statement(name)
        return self.fetch(sql, used_parameters(sql, parameters))

    def records(self, name: str, /, **parameters: object) -> list[Any]:
        """Return a small result as named tuples, with None for null."""
        rows = self.query(name, **parameters).astype(object)
        return list(rows.where(rows.notna(), None).itertuples(index=False))


def used_parameters(sql: str, parameters: Mapping[str, object]) -> dict[str, object]:
    return {name: parameters[name] for name in re.findall(r"\$([a-z_]+)", sql)}
