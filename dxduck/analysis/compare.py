"""Test whether one source beats another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from dxduck.analysis import notices
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, find_diagnosis
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.db.engine import Engine
from dxduck.stats import methods
from dxduck.stats.columns import on_columns, result_frame
from dxduck.stats.results import Inference, Result

_DEFAULT_WHOLE = (
    "sensitivity",
    "specificity",
    "ppv",
    "comprehensiveness",
    "relevance",
    "mrr",
    "top1",
)
_DEFAULT_SINGLE = ("sensitivity", "specificity", "auc")
_LABELS = ["source_a", "source_b", "reference", "metric", "diagnosis"]
Row = tuple[tuple[str | None, ...], Result]


@dataclass(frozen=True)
class Question:
    inference: Inference
    metrics: Sequence[str] = ()
    diagnoses: Sequence[str] = ()
    each_diagnosis: bool = False
    method: str | None = None
    cluster: str | None = None


def compare(engine: Engine, pairs: Sequence[Pair], question: Question) -> pd.DataFrame:
    """Test every two of the pairs, with Holm's correction over all the rows."""
    if len(pairs) < 2:
        raise DxduckError("A comparison needs two different test sources.")
    rows: list[Row] = []
    refusals = []
    for two in combinations(pairs, 2):
        try:
            rows += _tests(shared_sample(engine, two, question.cluster), question)
        except NotComparableError as refusal:
            refusals.append(refusal)
    if not rows:
        raise refusals[0]
    for reason in dict.fromkeys(map(str, refusals)):
        log.warning("Left out: %s", reason)
    return _frame(rows)


def on_curve(engine: Engine, pairs: Sequence[Pair], question: Question) -> pd.DataFrame:
    """Is the second source on the first one's curve? Weighted, then for each diagnosis asked."""
    if len(pairs) < 2:
        raise DxduckError("Name two different test sources.")
    program, point = pairs
    _require(program, "auc")
    _require(point, "sensitivity")
    sample = shared_sample(engine, pairs, question.cluster)
    chosen = _chosen_diagnoses(sample, question)
    if not chosen:
        _require_one_scope(sample)
    is_whole = not question.diagnoses and not notices.scopes_differ(engine, pairs)
    if is_whole and len(sample.diagnoses) > 1:
        chosen = [None, *chosen]
    rows, specificities = [], []
    for diagnosis in chosen or list(sample.diagnoses):
        a, b = (
            sample.entries(pair) if diagnosis is None else sample.of_diagnosis(pair, diagnosis)
            for pair in pairs
        )
        result = methods.on_curve_test(a, b, sample.units, question.inference)
        rows.append(_row(sample, "sensitivity_at_specificity", diagnosis, result))
        specificities.append(methods.usual_specificity(b))
    frame = _frame(rows).drop(columns="p_wilcoxon")
    frame.insert(len(_LABELS), "specificity", specificities)
    return frame


class NotComparableError(DxduckError):
    """These two sources cannot be compared so, though others may."""


def shared_sample(engine: Engine, pairs: Sequence[Pair], cluster: str | None) -> Sample:
    sample = Sample(engine, pairs, cluster)
    names = listed(pair.source for pair in pairs)
    if not sample.n_cases:
        raise NotComparableError(f"{names} share no scored case. Run `dxduck validate`.")
    if sample.n_left_out:
        log.warning(
            "%s: %s that only one covers left out.", names, counted(sample.n_left_out, "case")
        )
    return sample


def _tests(sample: Sample, question: Question) -> list[Row]:
    chosen = _chosen_diagnoses(sample, question)
    is_single = not chosen and len(sample.diagnoses) == 1
    is_single = is_single and not notices.scopes_differ(sample.engine, sample.pairs)
    rows = []
    for metric in _metrics(sample, question, per_diagnosis=bool(chosen) or is_single):
        is_implied = is_single and metric in methods.PER_DIAGNOSIS
        for diagnosis in chosen or (list(sample.diagnoses) if is_implied else [None]):
            rows.append(_row(sample, metric, diagnosis, _test(sample, metric, diagnosis, question)))
    return rows


def _chosen_diagnoses(sample: Sample, question: Question) -> list[int | None]:
    if question.each_diagnosis:
        return list(sample.diagnoses)
    return [find_diagnosis(sample.engine, name, sample.diagnoses) for name in question.diagnoses]


def _metrics(sample: Sample, question: Question, per_diagnosis: bool) -> Iterator[str]:
    if question.metrics:
        yield from question.metrics
        return
    defaults: Sequence[str] = _DEFAULT_SINGLE if per_diagnosis else _DEFAULT_WHOLE
    if question.method:
        others = methods.PER_DIAGNOSIS if per_diagnosis else methods.WEIGHTED
        choices = [
            [m for m in table if question.method in methods.methods_of(m, per_diagnosis)]
            for table in (defaults, others)
        ]
        defaults = tuple(choices[0] or choices[1] or defaults)
    usable = [m for m in defaults if not any(_lack(pair, m) for pair in sample.pairs)]
    yield from usable or defaults


def _test(sample: Sample, metric: str, diagnosis: int | None, question: Question) -> Result:
    units, inference = sample.units, question.inference
    method = methods.choose_method(
        metric, diagnosis is not None, question.method, units is not None
    )
    for pair in sample.pairs:
        _require(pair, metric)
    if diagnosis is not None:
        a, b = (sample.of_diagnosis(pair, diagnosis) for pair in sample.pairs)
        return methods.diagnosis_test(metric, method, a, b, units, inference)
    _require_one_scope(sample)
    if metric in methods.WEIGHTED:
        a, b = map(sample.entries, sample.pairs)
        if metric == "auc":
            log.warning("%s", notices.WEIGHTED_AREA_CAUTION)
        return methods.weighted_test(metric, method, a, b, units, inference)
    values = [sample.case_values(pair, metric) for pair in sample.pairs]
    return on_columns(method, values, inference, units)


def _lack(pair: Pair, metric: str) -> str | None:
    needs_ranks = metric in (*methods.AREAS, "mrr") or "top" in metric
    if not pair.has_lists and (metric in methods.AREAS or not needs_ranks):
        return "holds only a judge's ranks"
    if needs_ranks:
        return None if pair.has_ranks else "has no ranks or scores"
    return None if pair.has_usual else "has no cut-off yet (`dxduck cutoff` sets one)"


def _require(pair: Pair, metric: str) -> None:
    if lack := _lack(pair, metric):
        raise NotComparableError(f"{quoted(pair.source)} {lack}, so it has no {metric}.")


def _require_one_scope(sample: Sample) -> None:
    if notices.scopes_differ(sample.engine, sample.pairs):
        raise NotComparableError(
            f"{listed(pair.source for pair in sample.pairs)} assess different diagnoses, so their "
            "whole lists do not compare. Give both the same `dxduck set --only`, or name a "
            "--diagnosis."
        )


def _row(sample: Sample, metric: str, diagnosis: int | None, result: Result) -> Row:
    a, b = sample.pairs
    name = None if diagnosis is None else sample.diagnoses[diagnosis]
    unshared = f"{counted(sample.n_left_out, 'unshared case')} left out" * bool(sample.n_left_out)
    result = result.noting(methods.few_clusters_note(sample.units), unshared)
    return (a.source, b.source, a.reference, metric, name), result


def _frame(rows: Sequence[Row]) -> pd.DataFrame:
    labels = pd.DataFrame([labels for labels, _ in rows], columns=_LABELS)
    results = result_frame(result for _, result in rows)
    results[["ci_low", "ci_high"]] = results[["ci_low", "ci_high"]].clip(-1, 1)
    return pd.concat([labels, results], axis=1)
