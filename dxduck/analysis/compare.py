"""Test whether one source beats another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from dxduck.analysis import notices
from dxduck.analysis.audit import Audit, beside_tests, require_auditable
from dxduck.analysis.doubts import comparison_notes
from dxduck.analysis.fitted import with_floors
from dxduck.analysis.kind import kind_of
from dxduck.analysis.optimism import optimism_note
from dxduck.analysis.panels import PanelSample, sample_of
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, Selection, find_diagnosis
from dxduck.analysis.subgroups import within_groups
from dxduck.analysis.unpaired import DIFFERENT_PATIENTS, unpaired_sample
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.notes import Decisive
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level, Metric, Need
from dxduck.options.analysing import Grouping
from dxduck.stats import holm
from dxduck.stats.classical.columns import result_frame
from dxduck.stats.decisions.unpaired import UNPAIRED
from dxduck.stats.results import Inference, Result

_LABELS = ["source_a", "source_b", "reference", "metric", "diagnosis"]
_ON_CURVE = replace(
    registry.require("sensitivity", Level.SOURCE), name="sensitivity_at_specificity"
)


class Row(NamedTuple):
    pairs: Sequence[Pair]
    metric: Metric
    diagnosis: str | None
    result: Result
    # False of a metric's default test that the study's kind has no use for. Programs still find it.
    is_main: bool = True
    is_added: bool = False  # by the study's kind


@dataclass(frozen=True)
class Question:
    inference: Inference
    metrics: Sequence[str] = ()
    diagnoses: Sequence[str] = ()
    each_diagnosis: bool = False
    method: str | None = None
    cluster: str | None = None
    audit: Audit | None = None
    floors: Mapping[str, object] = field(default_factory=dict)  # the options of `Regions`
    follows_kind: bool = False  # whether the study's kind chooses the metrics, if none is named

    def sample(self, engine: Engine, pairs: Sequence[Pair]) -> Sample:
        return sample_of(engine, pairs, self.cluster, self.audit)


def compare(engine: Engine, pairs: Sequence[Pair], question: Question) -> pd.DataFrame:
    """Test every two of the pairs, with Holm's correction over all the rows."""
    return as_frame(run_tests(engine, pairs, question))


def compare_by_group(
    selection: Selection, pairs: Sequence[Pair], question: Question, grouping: Grouping
) -> pd.DataFrame:
    """Test the pairs within each subgroup, with Holm's correction over all the groups' rows."""
    work = partial(run_tests, pairs=pairs, question=question)
    found = within_groups(selection, grouping, work, NotComparableError)
    tests = [(group, row) for group, rows in found for row in rows]
    tests.sort(key=lambda test: test[1].is_added)
    labels = [{"attribute": group.attribute, "group": group.label} for group, _ in tests]
    return pd.concat([pd.DataFrame(labels), as_frame([row for _, row in tests])], axis=1)


def run_tests(engine: Engine, pairs: Sequence[Pair], question: Question) -> list[Row]:
    if len(pairs) < 2:
        raise DxduckError("A comparison needs two different test sources.")
    rows: list[Row] = []
    refusals = []
    for two in combinations(pairs, 2):
        try:
            rows += _tests(compared_sample(engine, two, question), question)
        except NotComparableError as refusal:
            refusals.append(refusal)
    if not rows:
        raise refusals[0]
    for reason in dict.fromkeys(map(str, refusals)):
        log.warning("Left out: %s", reason)
    return sorted(rows, key=lambda row: row.is_added)  # the default rows keep their places


def on_curve(engine: Engine, pairs: Sequence[Pair], question: Question) -> pd.DataFrame:
    """Is the second source on the first one's curve? Weighted, then for each diagnosis asked."""
    if len(pairs) < 2:
        raise DxduckError("Name two different test sources.")
    program, point = pairs
    _require(program, registry.require("auc", Level.SOURCE))
    _require(point, registry.require("sensitivity", Level.SOURCE))
    sample = compared_sample(engine, pairs, question)
    if sample.is_unpaired:
        raise NotComparableError(
            f"{listed(pair.source for pair in pairs)} share no scored case, and a point must come "
            "from the cases of its curve. `dxduck compare` has an unpaired test."
        )
    chosen = _chosen_diagnoses(sample, question)
    if not chosen:
        require_one_scope(engine, pairs)
    is_whole = not question.diagnoses and not notices.scopes_differ(engine, pairs)
    if is_whole and len(sample.diagnoses) > 1:
        chosen = [None, *chosen]
    rows, specificities = [], []
    for diagnosis in chosen or list(sample.diagnoses):
        result, specificity = sample.on_curve(_ON_CURVE, diagnosis, question.inference)
        rows.append(row_of(sample, _ON_CURVE, diagnosis, result))
        specificities.append(specificity)
    frame = as_frame(rows).drop(columns="p_wilcoxon")
    frame.insert(len(_LABELS), "specificity", specificities)
    return frame


class NotComparableError(DxduckError):
    """These two sources cannot be compared so, though others may."""


def compared_sample(engine: Engine, pairs: Sequence[Pair], question: Question) -> Sample:
    """Return the cases that the pairs share or, if they share none, each one's own."""
    sample = question.sample(engine, pairs)
    names = listed(pair.source for pair in pairs)
    if not all(sample.sizes):
        raise NotComparableError(f"{names} share no scored case. Run `dxduck validate`.")
    if not sample.n_cases:
        caution = f"{names} share no case, so the test is unpaired. {DIFFERENT_PATIENTS}"
        log.warning("%s", Decisive(caution))
        return unpaired_sample(engine, pairs, question.cluster, question.audit)
    has_members = isinstance(sample, PanelSample)
    if question.method == UNPAIRED and not has_members:
        return unpaired_sample(engine, pairs, question.cluster, question.audit)
    if sample.n_left_out:
        note = f"{names}: {counted(sample.n_left_out, 'case')} that only one covers left out."
        if 2 * sample.n_cases < min(sample.sizes):
            remedy = "" if has_members else " `dxduck compare --method unpaired` uses them all."
            note = Decisive(f"{note} The test rests on the {sample.n_cases:,} they share.{remedy}")
        log.warning("%s", note)
    return sample


def _tests(sample: Sample, question: Question) -> list[Row]:
    rows = _asked_tests(sample, question)
    if not (leading := _metrics_of_kind(sample, question)):
        return rows
    tested = {row.metric.name for row in rows}
    rows = [row._replace(is_main=row.metric.name in leading) for row in rows]
    if lacking := [name for name in leading if name not in tested]:
        added = _asked_tests(sample, replace(question, metrics=lacking))
        rows += [row._replace(is_added=True) for row in added]
    return rows


def _metrics_of_kind(sample: Sample, question: Question) -> list[str]:
    asked = question.metrics, question.diagnoses, question.each_diagnosis, question.method
    if any(asked) or registry.requested(question.floors) or not question.follows_kind:
        return []
    kind = kind_of(sample.engine, sample.pairs, len(sample.diagnoses) == 1, causes="no")
    return kind.leading_metrics(sample.pairs, question.audit is not None)


def _asked_tests(sample: Sample, question: Question) -> list[Row]:
    return [
        row_of(sample, metric, diagnosis, sample.test(metric, diagnosis, way, question.inference))
        for metric, diagnosis, way in subjects(sample, question)
    ]


def subjects(sample: Sample, question: Question) -> Iterator[tuple[Metric, int | None, str]]:
    """Yield the metric, the diagnosis and the method of each test that a question asks for."""
    chosen = _chosen_diagnoses(sample, question)
    is_single = not chosen and len(sample.diagnoses) == 1
    is_single = is_single and not notices.scopes_differ(sample.engine, sample.pairs)

    check_scope = cache(partial(require_one_scope, sample.engine, sample.pairs))
    for metric in _metrics(sample, question, bool(chosen), is_single):
        method = sample.method(metric, question.method)
        for pair in sample.pairs:
            _require(pair, metric)
        if question.audit:
            require_auditable(metric)
        if isinstance(metric.form, forms.OfCauses):
            _require_causes(sample, metric)
        for diagnosis in [None] if metric.level is Level.SOURCE else chosen or sample.diagnoses:
            if diagnosis is None and not metric.measure:
                check_scope()
            if isinstance(metric.form, forms.WeightedArea):
                log.warning("%s", notices.WEIGHTED_AREA_CAUTION)
            yield metric, diagnosis, method


def _chosen_diagnoses(sample: Sample, question: Question) -> list[int | None]:
    if question.each_diagnosis:
        return list(sample.diagnoses)
    return [find_diagnosis(sample.engine, name, sample.diagnoses) for name in question.diagnoses]


def _metrics(sample: Sample, question: Question, is_chosen: bool, is_single: bool) -> list[Metric]:
    """Return the metrics asked for. In a study of one diagnosis, that diagnosis is implied."""
    level = Level.DIAGNOSIS if is_chosen else Level.SOURCE
    if question.metrics:
        named = (
            registry.require_of_classifier(name) if is_single else registry.require(name, level)
            for name in question.metrics
        )
        return [metric.settled(question.floors) for metric in named]
    regions = registry.requested(question.floors)
    if regions and not (is_single or is_chosen):
        raise DxduckError(f"{regions[0].name} belongs to one diagnosis. Name it with --diagnosis.")
    known = [*registry.at(Level.DIAGNOSIS if is_single else level), *regions]
    defaults = [metric for metric in known if metric.is_default]
    if question.audit and not (is_single or is_chosen):  # a small audit corrects these best
        defaults = [metric for metric in defaults if isinstance(metric.form, forms.PerCase)]
    served = [metric for metric in known if question.method in sample.methods(metric)]
    served = [m for m in served if m.is_default] or [m for m in served if m.is_fallback] or served
    return _possible(sample, served or defaults)


def _possible(sample: Sample, wanted: list[Metric]) -> list[Metric]:
    possible = [m for m in wanted if not any(map(m.lack, sample.pairs))]
    # With one diagnosis per case, top1 and mrr would repeat other tests, at a cost under Holm.
    if not all(pair.has_ranks for pair in sample.pairs):
        possible = [m for m in possible if Need.POSITIONS not in m.needs] or possible
    return possible or wanted


def _require(pair: Pair, metric: Metric) -> None:
    if lack := metric.lack(pair):
        raise NotComparableError(f"{quoted(pair.source)} {lack}, so it has no {metric.name}.")


def _require_causes(sample: Sample, metric: Metric) -> None:
    if lack := sample.lack_of_causes:
        reference = quoted(sample.pairs[0].reference)
        raise NotComparableError(f"{reference} {lack}, so there is no {metric.name}.")


def require_one_scope(engine: Engine, pairs: Sequence[Pair]) -> None:
    if notices.scopes_differ(engine, pairs):
        raise NotComparableError(
            f"{listed(pair.source for pair in pairs)} assess different diagnoses, so their "
            "whole lists do not compare. Give them the same `dxduck set --only`, or name a "
            "--diagnosis."
        )


def row_of(sample: Sample, metric: Metric, diagnosis: int | None, result: Result) -> Row:
    doubts = comparison_notes(sample, metric, result.difference)
    doubts.append(optimism_note(sample.engine, sample.pairs, metric))
    result = result.noting(*doubts, sample.design_note, sample.note)
    if sample.n_left_out:
        result = result.noting(f"{counted(sample.n_left_out, 'unshared case')} left out")
    name = None if diagnosis is None else sample.diagnoses[diagnosis]
    return Row(sample.pairs, metric, name, result)


def as_frame(rows: Sequence[Row]) -> pd.DataFrame:
    labels = [
        (a.source, b.source, a.reference, metric.name, diagnosis)
        for (a, b), metric, diagnosis, *_ in rows
    ]
    results = result_frame(row.result for row in rows)
    spans = np.array([row.metric.span for row in rows])
    for end in ("ci_low", "ci_high"):
        results[end] = np.clip(results[end].to_numpy(float), -spans, spans)
    audited = beside_tests(row.result for row in rows)
    frame = pd.concat([pd.DataFrame(labels, columns=_LABELS), results, audited], axis=1)
    if not all(row.is_main for row in rows):
        frame = _with_main_family(frame, rows)
    return with_floors(frame, [row.metric for row in rows])


def _with_main_family(frame: pd.DataFrame, rows: Sequence[Row]) -> pd.DataFrame:
    """The main tests are corrected among themselves, and the rest among all the default tests."""
    is_main = np.array([row.is_main for row in rows])
    is_default = np.array([not row.is_added for row in rows])
    for family in (is_default, is_main):
        frame.loc[family, "p_adjusted"] = holm(frame.loc[family, "p_value"])
    return frame.assign(is_main=is_main)


def main_tests(rows: pd.DataFrame) -> pd.DataFrame:
    """Return those that a person is shown."""
    if "is_main" not in rows:
        return rows
    return rows[rows["is_main"]].drop(columns="is_main").reset_index(drop=True)
