"""The cases that some pairs share, and their data as arrays for the statistics."""

import re
from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from dxduck.analysis.selection import Pair, pair_diagnoses
from dxduck.common.messages import DxduckError, counted, quoted
from dxduck.db.engine import Engine
from dxduck.stats.arrays import Floats, Ints, renumbered
from dxduck.stats.entries import Entries
from dxduck.store.attributes import find_attribute


class Sample:
    """Cases are in the order of their ids, so the order of rows cannot change a seed's draws."""

    def __init__(self, engine: Engine, pairs: Sequence[Pair], cluster: str | None = None) -> None:
        self.engine, self.pairs = engine, pairs
        own = [self._case_keys(pair) for pair in pairs]
        self._keys = reduce(lambda kept, keys: kept[np.isin(kept, keys)], own)
        self.n_cases = len(self._keys)
        self.n_left_out = int(np.count_nonzero(np.bincount(np.concatenate(own)))) - self.n_cases
        self._index = np.full(engine.records("sample.last_key")[0].case_key + 1, -1, np.int32)
        self._index[self._keys] = np.arange(self.n_cases)
        self.units = None if cluster is None else self._units(cluster)
        self._fetched: dict[tuple[object, ...], Entries] = {}
        self._case_scores: dict[int, pd.DataFrame] = {}

    @cached_property
    def diagnoses(self) -> dict[int, str]:
        return pair_diagnoses(self.engine, self.pairs)

    def entries(self, pair: Pair, by_rank: bool = False) -> Entries:
        """Return the pair's entries; a diagnosis's number is its place in `diagnoses`."""
        key = (pair.pair_id, by_rank)
        if key not in self._fetched:
            rows = self.engine.query("sample.entries", pair_id=pair.pair_id, by_rank=by_rank)
            case = self._index[rows["case_key"].to_numpy(np.int32)]
            ids = pd.Index(list(self.diagnoses), dtype=np.int32)
            diagnosis = ids.get_indexer(pd.Index(rows["diagnosis_id"])).astype(np.int32)
            self._fetched[key] = Entries(
                self.n_cases,
                len(ids),
                case,
                diagnosis,
                rows["level"].to_numpy(float, na_value=np.nan),
                rows["is_usual"].to_numpy(bool),
                rows["is_reference"].to_numpy(bool),
            ).where((case >= 0) & (diagnosis >= 0))
        return self._fetched[key]

    def of_diagnosis(self, pair: Pair, diagnosis_id: int, by_rank: bool = False) -> Entries:
        return self.entries(pair, by_rank).only(self._numbers[diagnosis_id])

    def case_values(self, pair: Pair, metric: str) -> Floats:
        """Return a per-case metric, NaN where a case has none."""
        if pair.pair_id not in self._case_scores:
            rows = self.engine.query("sample.case_scores", pair_id=pair.pair_id)
            self._case_scores[pair.pair_id] = rows.set_index("case_key").loc[self._keys]
        rows = self._case_scores[pair.pair_id]

        def column(name: str) -> Floats:
            return rows[name].to_numpy(float, na_value=np.nan)

        if not (top := re.fullmatch(r"(primary_)?top(\d+)", metric)):
            return column("reciprocal_rank" if metric == "mrr" else metric)
        if top[1] and (rows["has_reference"] & ~rows["has_primary"]).any():
            raise DxduckError(
                f"{metric} needs a primary diagnosis, but {quoted(pair.reference)} gives some "
                "cases several and ranks none. Load it with ranks."
            )
        ranks = column("primary_match_rank" if top[1] else "first_match_rank")
        return np.where(np.isnan(column("reciprocal_rank")), np.nan, ranks <= int(top[2]))

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {key: number for number, key in enumerate(self.diagnoses)}

    def _case_keys(self, pair: Pair) -> Ints:
        rows = self.engine.query("sample.cases", pair_id=pair.pair_id)
        return rows["case_key"].to_numpy(np.int32)

    def _units(self, cluster: str) -> Ints:
        name = find_attribute(self.engine, cluster).attribute
        rows = self.engine.query("sample.clusters", attribute=name).set_index("case_key")
        units = rows["cluster"].reindex(self._keys)
        if n_missing := int(units.isna().sum()):
            raise DxduckError(
                f"--cluster: {quoted(name)} is missing for {counted(n_missing, 'scored case')}. "
                "Give every case one with `dxduck cases`."
            )
        return renumbered(units.to_numpy(np.int64))
