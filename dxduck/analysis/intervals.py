"""Add `<metric>_low` and `<metric>_high` to the rows of one pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from dxduck.analysis import gaps
from dxduck.analysis.audit import Audit
from dxduck.analysis.doubts import floor_note
from dxduck.analysis.frames import design_of
from dxduck.analysis.optimism import optimism_note
from dxduck.analysis.panels import PanelSample, sample_of
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, members_of
from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.progress import tracked
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import UNAUDITED, Level, Metric, Need
from dxduck.stats.arrays import NO_INTERVAL, Interval
from dxduck.stats.classical import roc, two_by_two
from dxduck.stats.classical.proportions import clopper_pearson
from dxduck.stats.estimators import binomial, estimator, panels
from dxduck.stats.estimators.areas import rare_diagnoses_note
from dxduck.stats.estimators.audited import Corrected
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.means import squared_error_intervals
from dxduck.stats.measures.answers import Answers
from dxduck.stats.results import Inference
from dxduck.stats.variance.audit import too_few
from dxduck.stats.variance.support import FEW, THIN

Record = Mapping[Any, Any]
_FEWEST_RESAMPLED = 5  # below this, a resample often has no positive case
_CURVE_BUDGET = 50_000_000  # points times entries
_OF_MATCHES = [*forms.CELLS, "observed_share", "se_hanley_mcneil", "se_delong"]  # no metrics


@dataclass(frozen=True)
class Intervals:
    """Adds intervals to the views' rows. With an audit, it corrects their values too."""

    inference: Inference
    cluster: str | None = None
    method: str | None = None  # for a panel
    for_gaps: bool = False  # whether to add what the test of a gap needs
    audit: Audit | None = None
    exact: bool = False

    def sample(self, engine: Engine, pair: Pair) -> Sample:
        sample = sample_of(engine, [pair], self.cluster, self.audit)
        if self.exact and not sample.is_plain:
            raise DxduckError(
                f"--exact needs independent cases that count alike, and {quoted(pair.source)} has "
                "clusters, a design, readers, runs or an audit. Drop it: --ci allows for those."
            )
        return sample

    def of_summary(self, engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
        sample = self.sample(engine, pair)
        [row] = rows.to_dict("records")
        metrics = {each.name: each.settled(row) for each in registry.among(rows.columns)}
        is_single = row["n_diagnoses"] == 1
        if is_single:
            metrics = {name: _of_classifier(metric, row) for name, metric in metrics.items()}
            if pd.notna(row.get("auc")) and sample.is_plain:
                rows = rows.assign(se_delong=roc.standard_error(sample.answers(pair).entries))
        columns, notes = self.of_row(sample, row, metrics, None)
        notes = [*_caveats(sample, pair, {**row, **columns}, self.inference), *notes]
        note = "; ".join(dict.fromkeys(filter(None, notes)))
        self._say(pair, note)
        doubts = floor_note(sample), optimism_note(engine, [pair]), sample.design_note
        note = "; ".join(filter(None, [*doubts, note]))
        return self._joined(sample, rows, [columns]).assign(note=note)

    def of_row(
        self, sample: Sample, row: Record, metrics: Mapping[str, Metric], diagnosis: int | None
    ) -> tuple[dict[str, object], list[str]]:
        """Return the columns that these metrics add to a row, and what to say of them."""

        @cache
        def interval(metric: Metric, inference: Inference) -> Interval:
            if self.exact and (tally := binomial.tally(estimator_of(metric))):
                low, high = clopper_pearson(*tally, inference)
                return float(low), float(high)
            return estimator_of(metric).interval(inference)

        estimator_of = cache(lambda metric: sample.estimator(metric, diagnosis, self.method))
        columns: dict[str, object] = {}
        short: dict[str, list[str]] = {}
        notes = []
        for name, metric in metrics.items():
            has_value = pd.notna(row[name])
            if self.audit:
                columns[name] = estimator_of(metric).value if has_value else np.nan
                columns[name + UNAUDITED] = row[name]
                if has_value and sample.n_audited >= THIN:
                    short.setdefault(estimator_of(metric).shortage, []).append(name)
                    notes.append(_unlikely(estimator_of(metric)))
            ends: Interval = interval(metric, self.inference) if has_value else NO_INTERVAL
            columns[f"{name}_low"], columns[f"{name}_high"] = ends
            if design_of(sample.engine).has_cases:
                of_metric = estimator_of(metric)
                if isinstance(of_metric, Estimator):  # and so no panel's
                    se = np.nan if isnan(ends[0]) else of_metric.estimate(self.inference).se
                    columns[f"{name}_se"] = se
            if self.for_gaps and has_value and sample.is_independent:
                columns |= gaps.at_levels(name, partial(interval, metric), self.inference)
        if self.for_gaps:
            columns[gaps.GROUP] = gaps.Group(
                sample, diagnosis, metrics, self.inference, self.method
            )
        if self.audit and sample.n_audited < min(THIN, sample.n_cases):
            notes.append(too_few(sample.n_audited))
        if self.exact:
            known = dict.fromkeys(each for name, each in metrics.items() if pd.notna(row[name]))
            exact = ", ".join(each.name for each in known if binomial.tally(estimator_of(each)))
            notes.append(f"exact for {exact or 'no metric, as none is a proportion of cases'}")
        for shortage, names in short.items():
            if shortage:
                verb = "has" if len(names) == 1 else "have"
                notes.append(f"{', '.join(names)} {verb} {shortage}")
        return columns, notes

    def of_diagnoses(self, engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
        sample = self._noted_sample(engine, pair)
        n_few = int((rows["auc"].notna() & (rows["n_reference"] < FEW)).sum())
        if n_few and not isinstance(sample, PanelSample):
            log.warning(
                "%s: the intervals of the areas are approximate for %s with under %d cases.",
                quoted(pair.source),
                counted(n_few, "diagnosis", "diagnoses"),
                FEW,
            )
        metrics = [metric for metric in registry.PER_DIAGNOSIS if metric.name in rows]
        metrics += registry.requested(rows.iloc[0].to_dict())
        if not sample.is_plain:
            return self._of_each_diagnosis(sample, rows, metrics)
        parts = [self._of_plain_diagnoses(sample, rows, metrics)]
        quick = rows.assign(average_precision=np.nan)  # it would be resampled at each level
        for level in gaps.LEVELS if self.for_gaps else ():
            other = replace(self, inference=replace(self.inference, level=level))
            bounds = other._of_plain_diagnoses(sample, quick, metrics).drop(columns=quick.columns)
            names = (str(column).rpartition("_") for column in bounds)
            parts.append(
                bounds.set_axis([f"{gaps.at_level(n, level)}_{end}" for n, _, end in names], axis=1)
            )
        if self.for_gaps:
            ids = _ids(sample)
            named = {metric.name: metric for metric in metrics}
            groups = [
                gaps.Group(sample, ids[name], named, self.inference) for name in rows["diagnosis"]
            ]
            parts.append(pd.DataFrame({gaps.GROUP: groups}, rows.index))
        return pd.concat(parts, axis=1)

    def _of_each_diagnosis(
        self, sample: Sample, rows: pd.DataFrame, metrics: Sequence[Metric]
    ) -> pd.DataFrame:
        ids = _ids(sample)
        named = {metric.name: metric for metric in metrics}
        added = []
        for row in tracked(rows.to_dict("records"), "Intervals"):
            # What only the source lists is mostly free text, which the auditor may read otherwise.
            skipped = list(named) if self.audit and not row["n_reference"] > 0 else []
            if (
                row["n_reference"] < _FEWEST_RESAMPLED
                and sample.design.is_simple
                and _is_alone(sample)
            ):
                skipped += named.keys() & ["average_precision"]
            wanted: Record = dict(row) | dict.fromkeys(skipped)
            columns, notes = self.of_row(sample, wanted, named, ids[row["diagnosis"]])
            if self.audit:
                columns |= {name + UNAUDITED: row[name] for name in skipped}
                columns["note"] = "; ".join(filter(None, notes))
            added.append(columns)
        if n_short := sum(bool(each.get("note")) for each in added):
            few = counted(n_short, "diagnosis", "diagnoses")
            reason = f"under {THIN} audited cases lie behind some values of {few}"
            self._say(sample.pairs[0], f"{reason}, which are rough and have no interval")
        return self._joined(sample, rows, added)

    def _of_plain_diagnoses(
        self, sample: Sample, rows: pd.DataFrame, metrics: Sequence[Metric]
    ) -> pd.DataFrame:
        """Most of these intervals follow from the rows alone, for all diagnoses at once."""
        [pair] = sample.pairs
        ids = _ids(sample)
        of_tables = [m for m in metrics if isinstance(m.form, forms.Rate | forms.OfTable)]
        rows = self._with_table_bounds(rows, of_tables)

        @cache
        def squared_errors() -> dict[int, Interval]:
            found = squared_error_intervals(sample.entries(pair), self.inference)
            return dict(zip(sample.diagnoses, found, strict=True))

        def bounds_of(row: Record) -> dict[str, Interval]:
            key, n_positive = ids[row["diagnosis"]], row["n_reference"]
            answers = sample.answers(pair, key)

            def interval(metric: Metric) -> Interval:
                match metric.form:
                    case _ if pd.isna(row[metric.name]):
                        return NO_INTERVAL
                    case forms.AveragePrecision() if n_positive < _FEWEST_RESAMPLED:
                        return NO_INTERVAL
                    case forms.RocArea():
                        sizes = n_positive, row["n_cases"] - n_positive
                        se = row["se_delong"]
                        return roc.area_interval(row[metric.name], se, *sizes, self.inference)
                    case forms.SquaredError():
                        return squared_errors()[key]
                return estimator(metric, answers).interval(self.inference)

            return {metric.name: interval(metric) for metric in metrics if metric not in of_tables}

        bounds = [bounds_of(row) for row in tracked(rows.to_dict("records"), "Intervals")]
        return _with_bounds(rows, bounds)

    def _joined(
        self, sample: Sample, rows: pd.DataFrame, columns: Sequence[Mapping[str, object]]
    ) -> pd.DataFrame:
        """Under an audit, what only the other judges give moves to columns named for that."""
        added = pd.DataFrame(columns, rows.index)
        if self.audit:
            ranges = [name for name in rows if str(name).endswith(("_min", "_max"))]
            moved = rows[[*rows.columns.intersection(_OF_MATCHES), *ranges]]
            parts = [added, moved.astype(float) * np.nan, moved.add_suffix(UNAUDITED)]
            added = pd.concat(parts, axis=1).copy().assign(n_audited=sample.n_audited)
        order = rows.columns.union(added.columns, sort=False)
        joined = pd.concat([rows.drop(columns=added.columns, errors="ignore"), added], axis=1)
        return joined[order].copy()  # in one piece, or pandas warns

    def of_curve(self, engine: Engine, pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
        sample = self._noted_sample(engine, pair)
        by_rank = "k" in rows
        if "diagnosis" in rows and sample.is_plain:
            rates = [m for m in registry.PER_DIAGNOSIS if isinstance(m.form, forms.Rate)]
            return self._with_table_bounds(rows, rates)
        entries = sample.entries(pair, by_rank)
        if "diagnosis" in rows:
            entries = sample.of_diagnosis(pair, _ids(sample)[rows["diagnosis"].iloc[0]])
        most = max(20, _CURVE_BUDGET // max(len(entries.case), sample.n_cases, 1))
        if len(rows) > most:
            log.warning("%s: intervals at %d points along the curve.", quoted(pair.source), most)
        chosen = set(np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int))
        whole = sample.answers(pair)
        bounds = []
        for place, row in enumerate(tracked(rows.to_dict("records"), "Intervals")):
            level = -row["k"] if by_rank else row["threshold"]
            cut = Answers.of(entries.cut_at(level), sample.design) if place in chosen else None
            point = {}
            for column, metric in registry.swept(row.get("k", 1)).items():
                if column not in row:
                    continue
                answers = cut if Need.USUAL in metric.needs else whole
                if answers is None or pd.isna(row[column]):
                    point[column] = NO_INTERVAL
                    continue
                at_point = registry.of_one_diagnosis(metric) if entries.n_diagnoses == 1 else metric
                point[column] = estimator(at_point, answers).interval(self.inference)
            bounds.append(point)
        return _with_bounds(rows, bounds)

    def _noted_sample(self, engine: Engine, pair: Pair) -> Sample:
        sample = self.sample(engine, pair)
        self._say(pair, sample.note)
        return sample

    def _say(self, pair: Pair, note: str) -> None:
        if note:
            subject = "The audit" if self.audit else "Intervals"
            log.warning("%s of %s: %s.", subject, quoted(pair.source), note)

    def _with_table_bounds(self, rows: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
        """Bound all the rows' two-by-two tables at once."""
        tables = rows[list(forms.CELLS)].to_numpy(float, na_value=np.nan).T
        for metric in metrics:
            assert isinstance(metric.form, forms.Rate | forms.OfTable)
            low, high = two_by_two.bounds(metric.form, tables, self.inference).clip(*metric.range)
            if self.exact and isinstance(metric.form, forms.Rate) and metric.form.weight == 1:
                right, wrong = (
                    two_by_two.total(tables, cells)
                    for cells in (metric.form.right, metric.form.wrong)
                )
                ends = clopper_pearson(right, right + wrong, self.inference)
                low, high = np.where(right + wrong > 0, ends, np.nan)
            rows = rows.assign(**{f"{metric.name}_low": low, f"{metric.name}_high": high})
        return rows


def _ids(sample: Sample) -> dict[str, int]:
    return {name: key for key, name in sample.diagnoses.items()}


def _is_alone(sample: Sample) -> bool:
    return not (sample.audit or isinstance(sample, PanelSample))


def _unlikely(corrected: object) -> str:
    if isinstance(corrected, Corrected) and corrected.is_unlikely:
        return (
            "the judges score the audited cases too unlike the rest for a random sample, so the "
            "correction is probably wrong; draw again if cases were added since"
        )
    return ""


def _of_classifier(metric: Metric, row: Record) -> Metric:
    """Return the plain measure that a metric comes to, where there is one diagnosis."""
    if isinstance(metric.form, forms.PooledPrecision):
        plain = registry.require("average_precision", Level.DIAGNOSIS)
        is_all_listed = np.isclose(row[metric.name], row.get(plain.name, np.nan), 0, 1e-12)
        return plain if is_all_listed else metric
    return registry.of_one_diagnosis(metric)


def _caveats(sample: Sample, pair: Pair, row: Record, inference: Inference) -> list[str]:
    notes = [sample.note]
    n_positive = int(row["n_with_reference"])
    if row.get("n_members") == 1 and not inference.fixed_readers:
        notes.append(f"no interval: {panels.ONE_MEMBER}")
    if row["n_diagnoses"] == 1:
        notes.append(roc.few_cases_note(n_positive, sample.n_cases - n_positive))
    else:
        if not sample.engine.is_group:  # a subgroup has its own flag for this
            notes.append(roc.few_cases_note(n_positive, FEW))
        if pd.notna(row.get("macro_auc")):
            notes.append(rare_diagnoses_note(sample.entries(members_of(pair)[0]), "macro_auc"))
        for metric in (each.name for each in registry.PER_SOURCE if each.is_weighted):
            low, high = (row.get(f"{metric}_{end}", np.nan) for end in ("low", "high"))
            if not np.isnan(low) and not low <= row[metric] <= high:
                notes.append(f"weighted {metric} is biased here, so it lies outside its interval")
    return notes


def _with_bounds(rows: pd.DataFrame, bounds: Sequence[Mapping[str, Interval]]) -> pd.DataFrame:
    columns = {
        f"{metric}_{end}": [row[metric][side] for row in bounds]
        for metric in bounds[0]
        for side, end in enumerate(("low", "high"))
    }
    return pd.concat([rows, pd.DataFrame(columns, index=rows.index)], axis=1)
