"""The cases that each source got wrong, and those that all of them did."""

import pandas as pd

from dxduck.analysis.kind import kind_of
from dxduck.analysis.selection import Pair, Selection, find_diagnosis, pair_diagnoses, sql_ids
from dxduck.common.messages import DxduckError, listed, log
from dxduck.common.resources import statement
from dxduck.db.engine import Engine

_CASE = ["reference", "case_id"]
_PARTLY_RIGHT = ["partly missed", "ranked lower"]


class NoErrorsDefinedError(DxduckError):
    """No source has an output that could be called wrong."""


class Errors:
    """A reader or a run has rows of its own, as SOURCE/MEMBER."""

    def __init__(self, selection: Selection, top: int | None, diagnosis: str | None) -> None:
        if top is not None and top < 1:
            raise DxduckError("--top is at least 1.")
        if top is not None and diagnosis is not None:
            raise DxduckError("Give --top or --diagnosis, not both.")
        engine = selection.engine
        pairs = _asked_for(selection)
        diagnosis_id = 0
        if diagnosis is not None:
            scored = {pair: pair_diagnoses(engine, [pair]) for pair in pairs if pair.has_lists}
            names = {key: name for each in scored.values() for key, name in each.items()}
            diagnosis_id = find_diagnosis(engine, diagnosis, names)
            # An open list that never names a diagnosis has still said no to it.
            pairs = [pair for pair in scored if diagnosis_id in scored[pair] or not pair.is_scoped]
        self._pairs, self.left_out = _that_can_err(pairs, top, diagnosis is not None)
        self._top = top
        self.sources = sorted({pair.source for pair in self._pairs})
        is_plain = top is None and diagnosis is None
        by_first = _answering_by_score(engine, self._pairs) if is_plain else []
        rows = engine.fetch(
            statement("errors.cases", pair_ids=sql_ids(self._pairs), by_first=sql_ids(by_first)),
            {"top": top or 0, "diagnosis_id": diagnosis_id},
        )
        self._rows = rows.astype({"rank": "Int64", "score": "float64"})

    def of_each_source(self) -> pd.DataFrame:
        return self._rows.drop(columns="n_sources")

    def missed_by_all(self) -> pd.DataFrame:
        """Return the cases that every source scored on them got wrong, with the commonest answer.

        Where there are several sources, a case that only one was scored on does not count.
        """
        rows = self._rows if self._top else self._rows[~self._rows["error"].isin(_PARTLY_RIGHT)]
        fewest = min(len(self.sources), 2)
        n_wrong = rows.groupby(_CASE)["source"].transform("size")
        rows = rows[(n_wrong == rows["n_sources"]) & (n_wrong >= fewest)]
        n_alike = rows.groupby([*_CASE, "said"], dropna=False)["source"].transform("size")
        rows = rows.assign(n_said=n_alike).sort_values("n_said", ascending=False, kind="stable")
        shown = [*_CASE, "truth", "n_sources", "said", "n_said", "answer"]
        return rows.drop_duplicates(_CASE)[shown].reset_index(drop=True)


def _asked_for(selection: Selection) -> list[Pair]:
    """A stored cohort would repeat its reference's cases, so it has to be named."""
    return [pair for pair in selection.pairs if selection.reference or not pair.is_cohort]


def _answering_by_score(engine: Engine, pairs: list[Pair]) -> list[Pair]:
    """Return those whose one answer per case is the diagnosis with the best score."""
    found = []
    for reference in {pair.reference for pair in pairs}:
        rivals = [pair for pair in pairs if pair.reference == reference]
        scored = [pair for pair in rivals if pair.has_scores and pair.has_choice]
        if scored and kind_of(engine, rivals, has_one_diagnosis=False).has_one_answer:
            found += scored
    return found


def _that_can_err(
    pairs: list[Pair], top: int | None, is_of_one_diagnosis: bool
) -> tuple[list[Pair], list[str]]:
    """Return those pairs, and the sources of the others."""

    def can_err(pair: Pair) -> bool:
        is_ranked = pair.has_positions and pair.has_choice and not is_of_one_diagnosis
        return is_ranked or (pair.has_usual and top is None)

    kept = [pair for pair in pairs if can_err(pair)]
    if left_out := sorted({pair.source for pair in pairs if not can_err(pair)}):
        why = (
            f"--top needs ranked diagnoses, and there are none in {listed(left_out)}."
            if top
            else f"A score is neither right nor wrong, so `dxduck cutoff` has to give a threshold "
            f"to {listed(left_out)}."
        )
        if not kept:
            raise NoErrorsDefinedError(why)
        log.warning("Not every source is listed. %s", why)
    return kept, left_out
