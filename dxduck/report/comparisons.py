"""The tests that a report makes between its sources."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dxduck.analysis.compare import NotComparableError, Question, compare, main_tests
from dxduck.analysis.selection import Pair
from dxduck.db.engine import Engine
from dxduck.stats import holm

MOST_FOR_ALL_PAIRS = 5


@dataclass(frozen=True)
class Comparisons:
    """A row per test, the higher-ranked source as A, and the command and flags that print them."""

    rows: pd.DataFrame
    command: str
    flags: Mapping[str, object]

    @property
    def n_tests(self) -> int:
        return int(self.rows["p_value"].count()) if len(self.rows) else 0

    def between(self, a: str, b: str) -> pd.DataFrame:
        """Return the two's tests, with `lead` above 0 where the test favours A."""
        rows = self.rows[(self.rows["source_a"] == a) & (self.rows["source_b"] == b)]
        # A test that corrects a bias can point the other way than the plain estimates.
        centre = rows["ci_low"] + rows["ci_high"]
        return rows.assign(lead=np.sign(centre.fillna(rows["difference"]))).set_index("metric")

    def of(self, a: str, b: str, metric: str) -> Mapping[Hashable, Any] | None:
        return self.between(a, b).to_dict("index").get(metric) if len(self.rows) else None


def compared(
    engine: Engine, ranked: Sequence[Pair], question: Question, headline: str
) -> Comparisons:
    """Test every two of the leading sources on `compare`'s own metrics, and on the headline."""
    pairs = ranked[:MOST_FOR_ALL_PAIRS]
    metrics = None
    rows = _tests(engine, pairs, question)
    if len(rows) and headline not in set(rows["metric"]):
        n_tests = rows.groupby("metric", sort=False).size()
        wider = [headline, *n_tests.index[n_tests == n_tests.max()]]
        if len(more := _tests(engine, pairs, replace(question, metrics=wider))):
            rows, metrics = more, wider
    flags = {"all": True, "source": [pair.source for pair in pairs], "metric": metrics}
    return Comparisons(rows, "compare", flags)


def on_every_metric(engine: Engine, ranked: Sequence[Pair], question: Question) -> pd.DataFrame:
    """Test every two sources or, of many, the first against each; Holm's correction over all."""
    twos = list(combinations(ranked, 2))
    if len(ranked) > MOST_FOR_ALL_PAIRS:
        twos = twos[: len(ranked) - 1]
    parts = [rows for two in twos if len(rows := _tests(engine, two, question))]
    if not parts:
        return pd.DataFrame()
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(p_adjusted=holm(rows["p_value"]))


def _tests(engine: Engine, pairs: Sequence[Pair], question: Question) -> pd.DataFrame:
    try:
        return main_tests(compare(engine, pairs, question)) if len(pairs) > 1 else pd.DataFrame()
    except NotComparableError:
        return pd.DataFrame()
