"""The cases that some pairs share, and their data as arrays for the statistics."""

from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd

from dxduck.analysis.audit import Audit
from dxduck.analysis.frames import cluster_of, design_of, study_frame
from dxduck.analysis.listing import Listing, class_places, firsts, listing, places_of
from dxduck.analysis.selection import Pair, members_of, pair_diagnoses
from dxduck.common.messages import DxduckError, quoted
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import Flags, Floats, Ints
from dxduck.stats.classical import methods
from dxduck.stats.classical.columns import cluster_note
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.on_curve import OnCurve
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.measures.answers import Answers, gains
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance import audit as audits
from dxduck.stats.variance.design import Design

_AVERAGED = [m.form.column for m in registry.PER_SOURCE if isinstance(m.form, forms.CaseMean)]
_CASE_SCORES = statement("sample.case_scores", columns=", ".join(_AVERAGED))
UNPAIRED_NOTE = "unpaired, on"  # so many cases


class Sample:
    """Cases are in the order of their ids, so the order of rows cannot change a seed's draws."""

    def __init__(
        self,
        engine: Engine,
        pairs: Sequence[Pair],
        cluster: str | None = None,
        audit: Audit | None = None,
        among: Ints | None = None,
        is_in_frame: bool = False,
        is_unpaired: bool = False,
    ) -> None:
        """`is_in_frame`: its estimates meet those of other cases, even under a plain design.

        `is_unpaired`: each pair is scored on its own cases, so it holds the cases of them all.
        """
        self.engine, self.pairs, self.audit, self.is_unpaired = engine, pairs, audit, is_unpaired
        of_each = [self._case_keys(pair) for pair in pairs]
        self.sizes = list(map(len, of_each))
        sets = [pd.unique(np.concatenate(of_each))] if is_unpaired else of_each
        self.keys = reduce(
            lambda kept, keys: kept[np.isin(kept, keys)], sets if among is None else [*sets, among]
        )
        self.n_cases = len(self.keys)
        self.n_left_out = int(np.count_nonzero(np.bincount(np.concatenate(of_each)))) - self.n_cases
        self._index = np.full(engine.records("sample.last_key")[0].case_key + 1, -1, np.int32)
        self._index[self.keys] = np.arange(self.n_cases)
        self.cluster = cluster_of(engine, cluster)
        self.design = self._audits_design = Design.of(self.n_cases)
        if is_in_frame or audit or self.cluster is not None or design_of(engine).has_cases:
            frame = study_frame(engine, pairs[0].reference_id, self.cluster)
            phases = audit.phases(frame) if audit else (frame, frame)
            self.design, self._audits_design = (each.design(self.keys) for each in phases)
        self.audited = audit.among(self.keys, pairs) if audit else None
        self._fetched: dict[tuple[object, ...], Entries] = {}
        self._answers: dict[Pair, Answers] = {}
        self._columns: dict[tuple[object, ...], dict[str, Floats]] = {}

    @property
    def is_independent(self) -> bool:
        """Whether its estimates are independent of those on any other cases."""
        return self.design.is_plain

    @property
    def is_plain(self) -> bool:
        """Whether they rest on independent cases that count alike, and on nothing else."""
        return self.is_independent and not self.audit

    @property
    def n_shared(self) -> int:
        """Count the cases that both of two pairs have."""
        return sum(self.sizes) - self.n_cases if self.is_unpaired else self.n_cases

    @property
    def n_audited(self) -> int:
        return int(self.audited.flags.sum()) if self.audited else 0

    @property
    def note(self) -> str:
        """What a reader of any result from these cases must know."""
        notes = [cluster_note(self.cluster), methods.few_clusters_note(self.design)]
        if self.is_unpaired:
            sizes = " and ".join(f"{n:,}" for n in self.sizes)
            cases = (
                f"cases, {self.n_shared:,} of them shared" if self.n_shared else "different cases"
            )
            notes.insert(0, f"{UNPAIRED_NOTE} {sizes} {cases}")
        return "; ".join(filter(None, [*notes, self.audited.note if self.audited else ""]))

    @property
    def design_note(self) -> str:
        """For a result's rows, which travel without the command's own notice of the design."""
        return "under the study's design" if design_of(self.engine).has_cases else ""

    @cached_property
    def diagnoses(self) -> dict[int, str]:
        return pair_diagnoses(self.engine, self.pairs)

    @property
    def lack_of_causes(self) -> str | None:
        """Say why the reference allows no measure of causes on these cases, if it allows none."""
        return self.answers(members_of(self.pairs[0])[0]).causes.lack

    def methods(self, metric: Metric) -> tuple[str, ...]:
        return metric.methods

    def method(self, metric: Metric, asked: str | None) -> str:
        if self.audit and not metric.measure:
            return audits.METHOD
        return methods.choose_method(metric, asked, self.design)

    def estimator(
        self, metric: Metric, diagnosis: int | None, method: str | None = None
    ) -> Estimator | PanelEstimator:
        """Return that of a sample's only pair. Only a panel's interval has a choice of method."""
        return estimator(metric, self.answers(self.pairs[0], diagnosis))

    def estimators(
        self, metric: Metric, diagnosis: int | None
    ) -> Sequence[Estimator | PanelEstimator]:
        return [estimator(metric, self.answers(pair, diagnosis)) for pair in self.pairs]

    def test(
        self, metric: Metric, diagnosis: int | None, method: str, inference: Inference
    ) -> Result:
        """Test the first pair against the second."""
        a, b = (estimator(metric, self.answers(pair, diagnosis)) for pair in self.pairs)
        return a.test(b, method, inference)

    def on_curve(
        self, metric: Metric, diagnosis: int | None, inference: Inference
    ) -> tuple[Result, float]:
        """Test the first pair's curve against the second's point, and give its specificity."""
        curve, point = self.curve_and_point(metric, diagnosis)
        return curve.test(point, "bootstrap", inference), point.specificity

    def curve_and_point(self, metric: Metric, diagnosis: int | None) -> tuple[OnCurve, OnCurve]:
        curve, point = (self.answers(pair, diagnosis) for pair in self.pairs)
        return OnCurve(metric, curve, point), OnCurve(metric, point, point)

    def entries(self, pair: Pair, by_rank: bool = False) -> Entries:
        """Return the pair's entries; a diagnosis's number is its place in `diagnoses`."""
        key = (pair.pair_id, by_rank)
        if key not in self._fetched:
            self._fetched[key] = self._within(listing(self.engine, pair, by_rank))
        return self._fetched[key]

    def of_diagnosis(self, pair: Pair, diagnosis_id: int, by_rank: bool = False) -> Entries:
        return self.entries(pair, by_rank).only(self._numbers.get(diagnosis_id, -1))

    def pooled(self, diagnosis_id: int | None, by_rank: bool) -> tuple[Entries, Design]:
        """Return the entries of a sample's only pair, for which one cut-off is to be chosen."""
        [pair] = self.pairs
        if diagnosis_id is None:
            return self.entries(pair, by_rank), self.design
        return self.of_diagnosis(pair, diagnosis_id, by_rank), self.design

    def answers(self, pair: Pair, diagnosis_id: int | None = None) -> Answers:
        """Return what the pair's metrics are estimated from: its whole lists, or one diagnosis."""
        if diagnosis_id is not None:
            answers = Answers.of_fetched(
                partial(self.of_diagnosis, pair, diagnosis_id), self.design
            )
            return self._with_audit(answers, pair, diagnosis_id)
        if pair not in self._answers:
            answers = Answers(
                self.design,
                partial(self.entries, pair),
                partial(self._case_values, pair),
                self._cannot_miss,
                fetch_firsts=lambda: self._within(firsts(self.engine, pair)),
                class_places=lambda: class_places(self.engine, list(self.diagnoses)),
            )
            self._answers[pair] = self._with_audit(answers, pair, None)
        return self._answers[pair]

    def _with_audit(self, answers: Answers, pair: Pair, diagnosis_id: int | None) -> Answers:
        if not (self.audit and self.audited):
            return answers
        by_auditor = self.audit.as_audited(pair)
        flags = self.audited.flags
        if by_auditor not in self.audit.truths:
            self.audit.truths[by_auditor] = Sample(
                self.audit.engine, [by_auditor], among=self.audit.keys.to_numpy()
            )
        truth = self.audit.truths[by_auditor]
        true = truth.answers(by_auditor, diagnosis_id)
        kept = np.isin(truth.keys, self.keys[flags])
        return answers.audited(flags, true.among(kept, self._audits_design.among(flags)))

    def _within(self, listed: Listing) -> Entries:
        """Keep the entries of the sample's cases and diagnoses, and number them as it does."""
        case = self._index[listed.case_key]
        diagnosis = listed.diagnosis
        ids = list(self.diagnoses)
        if listed.ids != ids:
            diagnosis = places_of(np.array(listed.ids, int), ids)[diagnosis]
        entries = Entries(
            self.n_cases,
            len(ids),
            case,
            diagnosis,
            listed.level,
            listed.is_usual,
            listed.is_reference,
        )
        # Hand on a sort that is already done. `where` drops it if any entry goes.
        if listed.ids == ids and "sweep" in vars(listed):
            vars(entries)["sweep"] = listed.sweep
        return entries.where((case >= 0) & (diagnosis >= 0))

    def _case_values(self, pair: Pair, form: forms.PerCase) -> Floats:
        def column(name: str, sql: str = _CASE_SCORES, **parameters: object) -> Floats:
            scores = self._of_pair(pair, sql, **parameters)
            values = np.full(self.n_cases, np.nan)
            case = self._index[scores["case_key"].astype(np.int32)]
            values[case[case >= 0]] = scores[name][case >= 0]
            return values

        if isinstance(form, forms.MeasureMean):
            return column("value", statement("sample.measure"), measure=form.name)
        if form == forms.CONFIDENCE:
            return column("confidence", statement("sample.confidences"))
        if isinstance(form, forms.CaseMean):
            return column(form.column)
        if isinstance(form, forms.GainWithin):
            return gains(*self._reference_ranks(pair), self.n_cases, form.k)
        has_reference = column("has_reference") == 1
        if form.is_primary and (has_reference & (column("has_primary") == 0)).any():
            raise DxduckError(
                f"{registry.primary_top(form.k).name} needs a primary diagnosis, but "
                f"{quoted(pair.reference)} gives some cases several and ranks none. "
                "Load it with ranks."
            )
        ranks = column("primary_match_rank" if form.is_primary else "first_match_rank")
        return np.where(has_reference, ranks <= form.k, np.nan)

    def _of_pair(self, pair: Pair, sql: str, **parameters: object) -> dict[str, Floats]:
        """Return a query's columns for all of the pair's cases, which other samples may share."""

        def fetch() -> dict[str, Floats]:
            rows = self.engine.of_pair(sql, pair.pair_id, **parameters)
            return {str(name): each.to_numpy(float, na_value=np.nan) for name, each in rows.items()}

        if (key := (pair.pair_id, sql, *parameters.values())) not in self._columns:
            self._columns[key] = self.engine.kept(key, fetch)
        return self._columns[key]

    def _reference_ranks(self, pair: Pair) -> tuple[Ints, Floats]:
        """Return each reference diagnosis's case, and its rank in the source's list."""
        columns = self._of_pair(pair, statement("sample.reference_ranks"))
        case = self._index[columns["case_key"].astype(np.int32)]
        return case[case >= 0], columns["rank"][case >= 0]

    def _cannot_miss(self) -> Flags:
        return np.isin(list(self.diagnoses), self.engine.query("sample.cannot_miss"))

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {key: number for number, key in enumerate(self.diagnoses)}

    def _case_keys(self, pair: Pair) -> Ints:
        def fetch() -> Ints:
            rows = self.engine.of_pair(statement("sample.cases"), pair.pair_id)
            return rows["case_key"].to_numpy(np.int32)

        return self.engine.kept(("cases", pair.pair_id), fetch)
