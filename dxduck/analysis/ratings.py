"""What some raters said of each case, whatever their roles, as the statistics take it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from dxduck.analysis.frames import design_of, study_frame
from dxduck.analysis.listing import class_places
from dxduck.db.engine import Engine
from dxduck.stats.arrays import Ints
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design
from dxduck.store.sources import find

_VOTE = ["case_key", "diagnosis_id"]


@dataclass(frozen=True)
class _Rater:
    source_id: int
    cases: Ints
    votes: pd.DataFrame
    assessed: frozenset[int] | None  # None stands for every diagnosis


@dataclass(frozen=True)
class Votes:
    """An entry for each diagnosis that a rater names, and how many raters saw each case."""

    entries: Entries
    n_raters: Ints
    design: Design
    has_lists: bool  # whether a rater names several diagnoses in one case

    def on(self, diagnosis: int) -> Answers | None:
        """None of a diagnosis that only some of the raters assess."""
        votes = self.entries.only(diagnosis)
        return self._as_classes(votes, n_classes=2) if len(votes.case) else None

    def on_all(self) -> Answers:
        """Naming no diagnosis is a class too."""
        has_silence = len(self.entries.case) < self.n_raters.sum()
        named, classes = np.unique(self.entries.diagnosis, return_inverse=True)
        votes = replace(self.entries, diagnosis=classes)
        return self._as_classes(votes, len(named) + int(has_silence))

    def _as_classes(self, votes: Entries, n_classes: int) -> Answers:
        n_silent = self.n_raters - np.bincount(votes.case, minlength=votes.n_cases)
        case = np.concatenate([votes.case, np.repeat(np.arange(votes.n_cases), n_silent)])
        classes = np.concatenate([votes.diagnosis, np.full(n_silent.sum(), n_classes - 1)])
        flags = np.ones(len(case), bool)
        entries = Entries(votes.n_cases, n_classes, case, classes, flags * -1.0, flags, flags)
        return Answers.of(entries, self.design)


class Ratings:
    """Diagnoses are numbered as in `diagnosis_ids`, which must hold all that the raters list."""

    def __init__(
        self,
        engine: Engine,
        names: Sequence[str],
        diagnosis_ids: Sequence[int],
        cluster: str | None,
    ) -> None:
        self._engine = engine
        self._ids = pd.Index(diagnosis_ids)
        source_ids = {name: find(engine, name).source_id for name in names}
        self._frame = study_frame(engine, self._weighing(list(source_ids.values())), cluster)
        self._weighted = self._frame.keys[self._frame.frame.weights > 0]
        self._raters = {name: self._rater(source_id) for name, source_id in source_ids.items()}

    def of_two(self, one: str, other: str) -> Answers:
        """The first rater's diagnoses are the usual output, and the second's the reference."""
        raters = [self._raters[name] for name in (one, other)]
        keys = reduce(np.intersect1d, (each.cases for each in raters))
        first, second = (self._votes(each, raters, keys) for each in raters)
        both = first.merge(second, "outer", _VOTE, indicator="side")
        is_usual, is_reference = (
            (both["side"] != side).to_numpy() for side in ("right_only", "left_only")
        )
        entries = self._entries(keys, both, is_usual, is_reference)
        answers = Answers.of(entries, self._frame.design(keys))
        return replace(answers, class_places=lambda: class_places(self._engine, list(self._ids)))

    def of_all(self) -> Votes:
        raters = list(self._raters.values())
        keys, n_raters = np.unique(np.concatenate([r.cases for r in raters]), return_counts=True)
        if len(raters) == 2:  # their AC1 rests on the same cases as their kappa
            keys, n_raters = keys[n_raters == 2], n_raters[n_raters == 2]
        parts = [self._votes(each, raters, keys) for each in raters]
        flags = np.ones(sum(map(len, parts)), bool)
        entries = self._entries(keys, pd.concat(parts), flags, flags)
        has_lists = any(each["case_key"].duplicated().any() for each in parts)
        return Votes(entries, n_raters, self._frame.design(keys), has_lists)

    def _entries(
        self, keys: Ints, votes: pd.DataFrame, is_usual: np.ndarray, is_reference: np.ndarray
    ) -> Entries:
        case = np.searchsorted(keys, votes["case_key"].to_numpy())
        diagnosis = self._ids.get_indexer(pd.Index(votes["diagnosis_id"]))
        level = np.where(is_usual, -1.0, np.nan)  # every vote has the first rank
        entries = Entries(len(keys), len(self._ids), case, diagnosis, level, is_usual, is_reference)
        return entries.where(diagnosis >= 0)

    @staticmethod
    def _votes(rater: _Rater, beside: Sequence[_Rater], keys: Ints) -> pd.DataFrame:
        """Keep those on these cases, and on the diagnoses that all the raters assess."""
        is_kept = rater.votes["case_key"].isin(keys)
        for each in beside:
            if each.assessed is not None:
                is_kept &= rater.votes["listed_id"].isin(each.assessed)
        return rater.votes.loc[is_kept, _VOTE].drop_duplicates()

    def _rater(self, source_id: int) -> _Rater:
        cases, votes, scope = (
            self._engine.query(f"agreement.{part}", id=source_id)
            for part in ("covered", "votes", "assessed")
        )
        keys = np.intersect1d(cases["case_key"].to_numpy(np.int32), self._weighted)
        assessed = frozenset(scope["diagnosis_id"].dropna()) if len(scope) else None
        return _Rater(source_id, keys, votes, assessed)

    def _weighing(self, source_ids: Sequence[int]) -> int:
        """Return the reference whose weights count: a rater that is one, or else the largest."""
        if not design_of(self._engine).has_cases:
            return 0
        references = self._engine.unrestricted.records("agreement.references")
        if among := [each for each in references if each.source_id in source_ids]:
            return int(min(among, key=lambda each: (each.n_cases, each.reference_id)).reference_id)
        return int(
            min(references, key=lambda each: (-each.n_cases, each.reference_id)).reference_id
        )
