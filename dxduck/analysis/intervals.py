"""Add `<metric>_low` and `<metric>_high` to the rows of one pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair
from dxduck.common.messages import counted, log, quoted
from dxduck.common.progress import tracked
from dxduck.db.engine import Engine
from dxduck.stats import methods, roc
from dxduck.stats.arrays import NO_INTERVAL, Interval
from dxduck.stats.proportions import mean_interval, wilson
from dxduck.stats.results import Inference

_CASE_MEANS = (
    *("comprehensiveness", "relevance", "relevance_with_empty"),
    *("mrr", "top1", "top3", "top5", "top10"),
)
_RATES = ("sensitivity", "specificity", "ppv")
_CURVE_BUDGET = 50_000_000  # points times entries


@dataclass(frozen=True)
class Intervals:
    inference: Inference
    cluster: str | None = None

    def of_summary(self, engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
        sample, row = Sample(engine, [pair], self.cluster), rows.iloc[0]
        units, inference = sample.units, self.inference
        is_single = row["n_diagnoses"] == 1
        bounds: dict[str, Interval] = {}
        for metric in dict.fromkeys([*_CASE_MEANS, *methods.WEIGHTED, *methods.PER_DIAGNOSIS]):
            if metric not in row:
                continue
            if pd.isna(row[metric]):
                bounds[metric] = NO_INTERVAL
            elif metric in _CASE_MEANS:
                bounds[metric] = mean_interval(sample.case_values(pair, metric), units, inference)
            elif is_single:
                name = metric.removeprefix("macro_")
                bounds[metric] = methods.diagnosis_interval(
                    name, sample.entries(pair), units, inference
                )
            else:
                entries = sample.entries(pair)
                bounds[metric] = methods.weighted_interval(metric, entries, units, inference)
        bounds["cannot_miss_sensitivity"] = NO_INTERVAL
        if pd.notna(row["cannot_miss_sensitivity"]):
            flagged = np.isin(list(sample.diagnoses), engine.query("sample.cannot_miss"))
            entries = sample.entries(pair)
            bounds["cannot_miss_sensitivity"] = methods.weighted_interval(
                "sensitivity", entries.where(flagged[entries.diagnosis]), units, inference
            )
        if note := _caveats(sample, pair, row, bounds):
            log.warning("Intervals of %s: %s.", quoted(pair.source), note)
        return _with_bounds(rows, [bounds]).assign(note=note)

    def of_diagnoses(self, engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
        sample = self._sample(engine, pair)
        ids = {name: key for key, name in sample.diagnoses.items()}
        is_plain = sample.units is None
        if is_plain:
            rows = self._with_wilson(rows)
        metrics = [m for m in methods.PER_DIAGNOSIS if m in methods.AREAS or not is_plain]
        # Below this, a resample often has no positive case, and the interval means little.
        has_enough = rows["n_reference"] >= 5

        def interval(row: Any, metric: str) -> Interval:
            if pd.isna(row[metric]) or (metric == "average_precision" and not has_enough[row.name]):
                return NO_INTERVAL
            if metric == "auc" and is_plain:
                n_positive, se = row["n_reference"], row["se_delong"]
                n_negative = row["n_cases"] - n_positive
                return roc.area_interval(row["auc"], se, n_positive, n_negative, self.inference)
            entries = sample.of_diagnosis(pair, ids[row["diagnosis"]])
            return methods.diagnosis_interval(metric, entries, sample.units, self.inference)

        each = tracked([row for _, row in rows.iterrows()], "Intervals")
        bounds = [{metric: interval(row, metric) for metric in metrics} for row in each]
        if n_few := int((rows["auc"].notna() & (rows["n_reference"] < roc.FEW)).sum()):
            log.warning(
                "%s: the intervals of the areas are approximate for %s with under %d cases.",
                quoted(pair.source),
                counted(n_few, "diagnosis", "diagnoses"),
                roc.FEW,
            )
        return _with_bounds(rows, bounds)

    def of_curve(self, engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
        if "diagnosis" in rows and self.cluster is None:
            return self._with_wilson(rows)
        sample, by_rank = self._sample(engine, pair), "k" in rows
        entries = sample.entries(pair, by_rank)
        if "diagnosis" in rows:
            ids = {name: key for key, name in sample.diagnoses.items()}
            entries = sample.of_diagnosis(pair, ids[rows["diagnosis"].iloc[0]])
        most = max(20, _CURVE_BUDGET // max(len(entries.case), sample.n_cases, 1))
        if len(rows) > most:
            log.warning("%s: intervals at %d points along the curve.", quoted(pair.source), most)
        chosen = set(np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int))
        of = methods.diagnosis_interval if entries.n_diagnoses == 1 else methods.weighted_interval
        levels = -rows["k"] if by_rank else rows["threshold"]
        bounds = []
        for place, level in enumerate(tracked(list(levels), "Intervals")):
            point = dict.fromkeys(_RATES, NO_INTERVAL)
            if place in chosen and pair.has_lists:
                cut = entries.cut_at(level)
                point = {rate: of(rate, cut, sample.units, self.inference) for rate in _RATES}
            if by_rank:
                hits = sample.case_values(pair, f"top{-level}")
                point["hit_rate"] = mean_interval(hits, sample.units, self.inference)
            bounds.append(point)
        return _with_bounds(rows, bounds)

    def _sample(self, engine: Engine, pair: Pair) -> Sample:
        sample = Sample(engine, [pair], self.cluster)
        if note := methods.few_clusters_note(sample.units):
            log.warning("Intervals of %s: %s.", quoted(pair.source), note)
        return sample

    def _with_wilson(self, rows: pd.DataFrame) -> pd.DataFrame:
        tp, fp, fn, tn = (
            rows[c].to_numpy(float, na_value=np.nan) for c in ("tp", "fp", "fn", "tn")
        )
        for metric, (right, wrong) in {
            "sensitivity": (tp, fn),
            "specificity": (tn, fp),
            "ppv": (tp, fp),
            "npv": (tn, fn),
            "accuracy": (tp + tn, fp + fn),
            "f1": (tp, fp + fn),
        }.items():
            bounds = wilson(right, right + wrong, self.inference)
            low, high = map(methods.f1_of, bounds) if metric == "f1" else bounds
            rows = rows.assign(**{f"{metric}_low": low, f"{metric}_high": high})
        return rows


def _caveats(sample: Sample, pair: Pair, row: Any, bounds: Mapping[str, Interval]) -> str:
    notes, n_positive = [methods.few_clusters_note(sample.units)], int(row["n_with_reference"])
    if row["n_diagnoses"] == 1:
        notes.append(roc.few_cases_note(n_positive, sample.n_cases - n_positive))
    else:
        if not sample.engine.is_group:  # a subgroup has its own flag for this
            notes.append(roc.few_cases_note(n_positive, roc.FEW))
        if pd.notna(row.get("macro_auc")):
            notes.append(methods.rare_diagnoses_note(sample.entries(pair)))
        for metric in ("specificity", "auc"):
            low, high = bounds.get(metric, NO_INTERVAL)
            if not np.isnan(low) and not low <= row[metric] <= high:
                notes.append(f"weighted {metric} is biased here, so it lies outside its interval")
    return "; ".join(filter(None, notes))


def _with_bounds(rows: pd.DataFrame, bounds: Sequence[Mapping[str, Interval]]) -> pd.DataFrame:
    columns = {
        f"{metric}_{end}": [row[metric][side] for row in bounds]
        for metric in bounds[0]
        for side, end in enumerate(("low", "high"))
    }
    return rows.assign(**columns)
