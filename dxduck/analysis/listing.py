"""A pair's judged entries as arrays, fetched and sorted once for its estimates and intervals."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dxduck.analysis.selection import Pair, pair_diagnoses
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics.places import Ints
from dxduck.metrics.sweep import Sweep


class Listing:
    """A diagnosis's number is its place in `ids`, the pair's diagnoses in the order of names."""

    def __init__(self, rows: pd.DataFrame, ids: Sequence[int]) -> None:
        self.ids = list(ids)
        self.case_key = rows["case_key"].to_numpy(np.int32)
        self.diagnosis = places_of(rows["diagnosis_id"].to_numpy(np.int32), ids)
        self.level = rows["level"].to_numpy(float, na_value=np.nan)
        self.is_usual = rows["is_usual"].to_numpy(bool)
        self.is_reference = rows["is_reference"].to_numpy(bool)

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep(self.diagnosis, self.level, self.is_reference, len(self.ids))


def listing(engine: Engine, pair: Pair, by_rank: bool = False) -> Listing:
    """Return every entry. Its level is its negated rank, if that is asked or it has no score."""

    def fetch() -> Listing:
        rows = engine.of_pair(statement("sample.entries"), pair.pair_id, by_rank=by_rank)
        return Listing(rows, list(pair_diagnoses(engine, [pair])))

    return fetch() if by_rank else engine.latest(("listing", pair.pair_id), fetch)


def firsts(engine: Engine, pair: Pair) -> Listing:
    """Return only the reference's entries and those ranked first, by rank."""
    rows = engine.of_pair(statement("sample.firsts"), pair.pair_id)
    return Listing(rows, list(pair_diagnoses(engine, [pair])))


def places_of(ids: Ints, among: Sequence[int]) -> Ints:
    """Return where each id stands among others, or -1. A ruled-out code's id is negative."""
    known = np.array(among, np.int32)
    reach = max(np.abs(each).max(initial=0) for each in (ids, known))
    places = np.full(2 * reach + 1, -1, np.int32)  # negative ids count from its end
    places[known] = np.arange(len(known))
    return places[ids]


def class_places(engine: Engine, diagnosis_ids: Sequence[int]) -> NDArray[np.float64]:
    """Return where each diagnosis stands among the ordered classes; NaN if it has no order."""
    rows = engine.once("class places", lambda: engine.query("analysis.class_places"))
    return rows.set_index("diagnosis_id")["place"].reindex(list(diagnosis_ids)).to_numpy(float)
