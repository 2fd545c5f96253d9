"""Add to the views' rows what Python works out: calibration, and parts of a diagnosis's curve."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dxduck.analysis.frames import design_of, study_frame
from dxduck.analysis.selection import Pair
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric

OBSTACLE = "_obstacle"  # ends the name of a column that has the caveat of a value
_UNLISTED = "a case that does not list it has probability 0, which has no logit"
_BETWEEN = "scores tie, so this lies on the line between two thresholds and neither reaches it"
_FITS = {
    metric.name: metric.form.fits_slope
    for metric in registry.PER_DIAGNOSIS
    if isinstance(metric.form, forms.Calibration)
}


def with_calibration(engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
    fits = dict(_fits(engine, pair, int(rows["n_cases"].max()))) if pair.has_probabilities else {}
    columns: dict[str, Sequence[object]] = {}
    for name in _FITS:
        found = [fits.get((each, name), (np.nan, _UNLISTED)) for each in rows["diagnosis"]]
        columns[name], columns[name + OBSTACLE] = map(list, zip(*found, strict=True))
    return rows.assign(**columns)  # type: ignore[arg-type]


def _fits(
    engine: Engine, pair: Pair, n_cases: int
) -> Iterator[tuple[tuple[str, str], tuple[float, str]]]:
    """Yield each value and obstacle by diagnosis and metric, where every case has a probability."""
    scored = engine.records("sample.fully_scored", pair_id=pair.pair_id, n_cases=n_cases)
    if not scored:
        return
    from dxduck.stats.measures.calibration import Predictions  # scipy is slow to import

    names = {row.diagnosis_id: row.diagnosis for row in scored}
    sql = statement("sample.probabilities", diagnosis_ids=", ".join(map(str, names)))
    cases = engine.fetch(sql, {"pair_id": pair.pair_id})
    if design_of(engine).is_weighted:
        study = study_frame(engine, pair.reference_id, None)
        cases = cases.assign(weight=study.design(cases["case_key"].to_numpy(np.int32)).weights)
    parts = cases.groupby("diagnosis_id") if len(names) > 1 else [(*names, cases)]
    for key, part in parts:
        data = Predictions.of(part["is_reference"].to_numpy(bool), part["score"].to_numpy(float))
        for name, fits_slope in _FITS.items():
            value = data.value(fits_slope, part["weight"].to_numpy() if "weight" in part else None)
            yield (names[key], name), (value, data.obstacle(fits_slope) if np.isnan(value) else "")


def with_regions(
    metrics: Sequence[Metric], engine: Engine, pair: Pair, rows: pd.DataFrame
) -> pd.DataFrame:
    from dxduck.analysis.sample import Sample
    from dxduck.stats.estimators import estimator
    from dxduck.stats.estimators.regions import OperatingPoint

    sample = Sample(engine, [pair])
    ids = {name: key for key, name in sample.diagnoses.items()}

    def values(diagnosis: str) -> dict[str, object]:
        answers = sample.answers(pair, ids[diagnosis])
        found = dict[str, object]()
        for metric in metrics:
            region = None if metric.lack(pair) else estimator(metric, answers)
            is_between = isinstance(region, OperatingPoint) and region.is_between_thresholds
            found[metric.name] = region.value if region else np.nan
            found[metric.name + OBSTACLE] = _BETWEEN if is_between else ""
        return found

    return rows.join(pd.DataFrame(map(values, rows["diagnosis"]), rows.index))


def with_floors(rows: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Keep beside each such metric the floor without which it means nothing."""
    floors = {str(m.option): m.form.floor for m in metrics if isinstance(m.form, forms.OfRegion)}
    return rows.assign(**floors)
