"""The rows of the views that are slow in SQL for large pairs: their sorts, and groups by case."""

import numpy as np
import pandas as pd

from dxduck.analysis.frames import design_of
from dxduck.analysis.listing import listing
from dxduck.analysis.selection import Pair, Selection
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import streaming
from dxduck.metrics.places import Flags, Floats, Ints, Places, divided
from dxduck.metrics.sweep import Sweep

_FEWEST_CASES = 50_000
_MOST_ENTRIES = 30_000_000  # about 3 GB of arrays
_ENTRIES_IN_A_PART = 250_000


def is_large(selection: Selection) -> bool:
    """Whether the views' sorts are slow, and the rows can be walked here instead."""
    has_many = any(pair.n_cases >= _FEWEST_CASES for pair in _ranked(selection))
    return has_many and selection.engine.is_local and not design_of(selection.engine).has_cases


def suits_arrays(selection: Selection) -> bool:
    """Whether a large pair's entries also fit in memory at once."""
    if not (is_large(selection) and selection.engine.has_room):
        return False
    return bool(selection.engine.records("tables.most_entries")[0].n <= _MOST_ENTRIES)


def summary(selection: Selection) -> pd.DataFrame:
    if not any(pair.has_choice or pair.has_grades for pair in selection.pairs):
        rows = selection.rows("tables.classifiers_summary")
        if len(rows) == len(selection.pairs):
            return rows
    return selection.rows("tables.summary")


def auc(selection: Selection) -> pd.DataFrame:
    names = ["auc", "observed_share", "macro_auc", "listed_average_precision"]
    areas = _areas if suits_arrays(selection) else _streamed_areas
    rows = [
        (
            pair.source,
            pair.reference,
            "score" if pair.has_scores else "rank",
            *areas(selection.engine, pair),
        )
        for pair in _ranked(selection)
    ]
    return pd.DataFrame(
        rows, columns=["source", "reference", "basis", *names, "macro_average_precision"]
    )


def diagnosis_auc(selection: Selection) -> pd.DataFrame:
    """Return the areas and standard errors that `diagnoses` shows."""
    names = selection.engine.query("tables.names").set_index("diagnosis_id")["diagnosis"]

    def of_pair(pair: Pair) -> pd.DataFrame:
        ids, diagnosis, level, is_reference = _entries(selection.engine, pair)
        places = Places.of(diagnosis, level, is_reference, len(ids))
        values = *places.areas(pair.n_cases), *places.standard_errors(pair.n_cases)
        columns = ["auc", "average_precision", "se_hanley_mcneil", "se_delong"]
        rows = pd.DataFrame(dict(zip(columns, values, strict=True))).head(len(ids))
        return rows.assign(source=pair.source, reference=pair.reference, diagnosis=names[ids].array)

    return pd.concat(map(of_pair, _ranked(selection)), ignore_index=True)


def threshold_sweep(selection: Selection, resolution: float | None) -> pd.DataFrame:
    """Return each pair's points from its highest score down, thinned as `tables.thinned` does."""
    pairs = [pair for pair in selection.pairs if pair.has_scores]
    parts = [_points(listing(selection.engine, pair).sweep, pair, resolution) for pair in pairs]
    return pd.concat(parts, ignore_index=True)


def _ranked(selection: Selection) -> list[Pair]:
    return [pair for pair in selection.pairs if pair.has_ranks and pair.has_lists]


def _entries(engine: Engine, pair: Pair) -> tuple[Ints, Ints, Floats, Flags]:
    """Return the diagnoses' ids, then each entry's place among them, its level and its truth."""
    rows = engine.query("tables.levels", pair_id=pair.pair_id)
    diagnosis, ids = pd.factorize(rows["diagnosis_id"].to_numpy(), sort=True)
    level = rows["level"].to_numpy(float, na_value=np.nan)
    return ids, diagnosis, level, rows["is_reference"].to_numpy(bool)


def _areas(engine: Engine, pair: Pair) -> tuple[float, ...]:
    if not pair.has_choice:
        ids, diagnosis, level, is_reference = _entries(engine, pair)
        if len(ids) == 1 and not (is_reference.all() or np.isnan(level).all()):
            return _ordinary_areas(Places.of(diagnosis, level, is_reference, 1), pair.n_cases)
    return _weighted_areas(listing(engine, pair).sweep, pair.n_cases)


def _streamed_areas(engine: Engine, pair: Pair) -> tuple[float, ...]:
    counts = engine.query("tables.positives", pair_id=pair.pair_id)
    ids = counts["diagnosis_id"].to_numpy()

    def steps(rows: pd.DataFrame) -> streaming.Steps:
        found = rows["is_reference"].to_numpy(float)
        diagnosis = ids.searchsorted(rows["diagnosis_id"].to_numpy())
        return streaming.Steps(rows["level"].to_numpy(float), diagnosis, found, 1 - found)

    sql = statement("tables.falling_levels")
    parts = engine.in_parts(sql, {"pair_id": pair.pair_id}, _ENTRIES_IN_A_PART)
    return streaming.areas(map(steps, parts), counts["n_positive"].to_numpy(int), pair.n_cases)


def _ordinary_areas(places: Places, n_cases: int) -> tuple[float, ...]:
    """The weighted curve of one diagnosis is its own, if it has a point and a negative case."""
    [area], [precision] = places.areas(n_cases)
    [share] = (places.listed - places.total()) / (n_cases - places.positives)
    [of_listed] = divided(places.total(places.tp / (places.tp + places.fp)), places.positives)
    return area, share, area, of_listed, precision


def _weighted_areas(sweep: Sweep, n_cases: int) -> tuple[float, ...]:
    macro_auc, macro_precision = (pd.Series(each).mean() for each in sweep.places.areas(n_cases))
    totals = sweep.totals(n_cases)
    n_reference = sweep.positives.sum()
    is_defined = ~np.isnan(totals.x)
    x = totals.x[is_defined]
    y = divided(totals.tp[is_defined], n_reference)
    area = np.trapezoid(np.r_[0, y, 1], np.r_[0, x, 1]).clip(0, 1) if len(x) else np.nan
    precision = divided(np.diff(totals.tp, prepend=0) @ (totals.tp / totals.listed), n_reference)
    share = min(x.max(), 1) if len(x) else np.nan
    return float(area), share, macro_auc, float(precision), macro_precision


def _points(sweep: Sweep, pair: Pair, resolution: float | None) -> pd.DataFrame:
    totals = sweep.totals(pair.n_cases)
    n_reference = sweep.positives.sum()
    sensitivity = divided(totals.tp, n_reference)
    specificity = np.maximum(1 - totals.x, 0)
    kept = _last_in_squares(sensitivity, specificity, resolution) if resolution else slice(None)
    tp, listed = totals.tp[kept].astype(np.int64), totals.listed[kept].astype(np.int64)
    columns = {
        "source": pair.source,
        "reference": pair.reference,
        "threshold": sweep.levels[kept],
        "sensitivity": sensitivity[kept],
        "specificity": specificity[kept],
        "ppv": tp / listed,
        "tp": tp,
        "fp": listed - tp,
        "fn": n_reference - tp,
        "mean_list_length": listed / pair.n_cases,
    }
    return pd.DataFrame(columns, copy=False)


def _last_in_squares(y: Floats, x: Floats, side: float) -> Flags:
    squares = pd.DataFrame({"y": np.floor(y / side), "x": np.floor(x / side)})
    return ~squares.duplicated(keep="last").to_numpy()
