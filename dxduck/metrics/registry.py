"""One entry for each metric. Tables, intervals, tests and gates all follow from it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from dxduck.common.messages import DxduckError, quoted
from dxduck.metrics import forms
from dxduck.metrics.metric import UNAUDITED, Level, Metric, Need, Table

_USUAL, _RANKED_LISTS = (Need.LISTS, Need.USUAL), (Need.LISTS, Need.RANKS)
_of_table = partial(Metric, view="diagnosis_metrics", needs=_USUAL, table=Table.FURTHER)
_of_scores = partial(Metric, view="diagnosis_auc", needs=_RANKED_LISTS)
_of_usual = partial(Metric, view="summary", needs=_USUAL, is_percent=True)
_of_ranks = partial(Metric, view="summary", needs=(Need.CHOICE, Need.POSITIONS), table=Table.RANKS)
_of_causes = partial(
    Metric,
    view="summary",
    needs=(Need.CHOICE, Need.LISTS, Need.POSITIONS),
    table=Table.CAUSES,
    range=(-1, 1),
)
_of_curve = partial(Metric, view="auc", needs=_RANKED_LISTS, table=Table.AREAS)
_of_logits = partial(
    Metric,
    view=None,
    needs=(Need.LISTS, Need.PROBABILITIES),
    table=Table.CALIBRATION,
    range=(-inf, inf),
    decimals=2,
)
_of_region = partial(Metric, needs=_RANKED_LISTS, table=Table.REGIONS)

PER_DIAGNOSIS = (
    _of_table(
        "sensitivity",
        "sensitivity",
        "The share of cases with the diagnosis in which it is listed.",
        forms.Rate(("tp",), ("fn",)),
        table=Table.DIAGNOSES,
        is_percent=True,
        is_default=True,
    ),
    _of_table(
        "specificity",
        "specificity",
        "The share of cases without the diagnosis in which it is not listed.",
        forms.Rate(("tn",), ("fp",)),
        table=Table.DIAGNOSES,
        is_percent=True,
        is_default=True,
    ),
    _of_table(
        "ppv",
        "PPV",
        "The share of cases that have the diagnosis, where it is listed.",
        forms.Rate(("tp",), ("fp",)),
        table=Table.DIAGNOSES,
        is_percent=True,
    ),
    _of_table(
        "npv",
        "NPV",
        "The share of cases that lack the diagnosis, where it is not listed.",
        forms.Rate(("tn",), ("fn",)),
        is_percent=True,
    ),
    _of_table(
        "accuracy",
        "accuracy",
        "The share of cases in which the diagnosis is rightly listed or left out.",
        forms.Rate(("tp", "tn"), ("fp", "fn")),
        is_percent=True,
    ),
    _of_table(
        "f1",
        "F1",
        "The harmonic mean of sensitivity and PPV.",
        forms.Rate(("tp",), ("fp", "fn"), weight=2),
        table=Table.DIAGNOSES,
    ),
    _of_table(
        "lr_positive",
        "LR+",
        "The factor by which listing the diagnosis changes its odds.",
        forms.LikelihoodRatio(
            lambda tp, fp, fn, tn: tp * (fp + tn) / (fp * (tp + fn)), ("tp", "fp")
        ),
        range=(0, inf),
    ),
    _of_table(
        "lr_negative",
        "LR−",
        "The factor by which leaving the diagnosis out changes its odds.",
        forms.LikelihoodRatio(
            lambda tp, fp, fn, tn: fn * (fp + tn) / (tn * (tp + fn)), ("fn", "tn")
        ),
        range=(0, inf),
        is_lower_better=True,
    ),
    _of_table(
        "kappa",
        "kappa",
        "Cohen's agreement with the reference, beyond chance.",
        forms.OfTable(
            lambda tp, fp, fn, tn: (
                2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
            )
        ),
        range=(-1, 1),
    ),
    _of_table(
        "mcc",
        "Matthews correlation",
        "The correlation between listing the diagnosis and having it.",
        forms.OfTable(
            lambda tp, fp, fn, tn: (
                (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5
            )
        ),
        range=(-1, 1),
    ),
    _of_scores(
        "auc",
        "AUC",
        "The chance that a case with the diagnosis scores above one without.",
        forms.RocArea(),
        table=Table.DIAGNOSES,
        is_default=True,
    ),
    _of_scores(
        "average_precision",
        "average precision",
        "The mean PPV at the scores of the cases with the diagnosis.",
        forms.AveragePrecision(),
        table=Table.FURTHER,
    ),
    Metric(
        "brier",
        "Brier score",
        "The mean squared error of the probabilities.",
        forms.SquaredError(),
        view="brier",
        needs=(Need.LISTS, Need.PROBABILITIES),
        table=Table.CALIBRATION,
        is_lower_better=True,
    ),
    _of_logits(
        "calibration_slope",
        "calibration slope",
        "How the true log odds rise with the stated ones; under 1, these are too extreme.",
        forms.Calibration(fits_slope=True),
        ideal=1,
    ),
    _of_logits(
        "calibration_intercept",
        "calibration intercept",
        "The shift in log odds that makes the mean probability right; above 0, it is too low.",
        forms.Calibration(fits_slope=False),
        ideal=0,
    ),
)

# These belong to one diagnosis too, and exist once their option gives them a floor.
ON_REQUEST = (
    _of_region(
        "partial_auc",
        "partial AUC",
        "The area under the ROC curve where specificity is above a stated floor.",
        forms.PartialArea(is_standardised=False),
        "partial_auc",
        decimals=4,
        is_default=True,
        option="specificity_from",
    ),
    _of_region(
        "partial_auc_standardised",
        "standardised partial AUC",
        "The partial AUC on McClish's scale, where chance is 0.5 and a perfect test 1.",
        forms.PartialArea(is_standardised=True),
        "partial_auc",
        option="specificity_from",
    ),
    _of_region(
        "sensitivity_at_specificity",
        "sensitivity at fixed specificity",
        "The sensitivity that the ROC curve has at a stated specificity.",
        forms.OperatingPoint("specificity"),
        None,
        is_percent=True,
        is_default=True,
        option="at_specificity",
    ),
    _of_region(
        "specificity_at_sensitivity",
        "specificity at fixed sensitivity",
        "The specificity that the ROC curve has at a stated sensitivity.",
        forms.OperatingPoint("sensitivity"),
        None,
        is_percent=True,
        is_default=True,
        option="at_sensitivity",
    ),
)


def _macro(name: str, view: str = "summary", table: Table | None = None) -> Metric:
    [each] = (metric for metric in PER_DIAGNOSIS if metric.name == name)
    assert isinstance(each.form, forms.Averaged)
    return replace(
        each,
        name=f"macro_{name}",
        label=f"macro {each.label}",
        meaning=f"The mean {each.label} of the diagnoses that have one, each counting alike.",
        form=forms.MacroMean(each.form),
        view=view,
        table=table,
        is_default=False,
        is_fallback=isinstance(each.form, forms.RocArea),
    )


def top(k: int) -> Metric:
    is_summarised = k in (1, 3, 5, 10)
    return _of_ranks(
        f"top{k}",
        f"top-{k} accuracy",
        f"The share of cases with a reference diagnosis at rank {k} or better.",
        forms.HitWithin(k),
        view="summary" if is_summarised else "rank_sweep",
        needs=(Need.CHOICE, Need.POSITIONS if is_summarised else Need.RANKS),
        table=Table.RANKS if is_summarised else None,
        is_percent=True,
        is_default=k == 1,
        swept_as="hit_rate",
    )


def primary_top(k: int) -> Metric:
    return _of_ranks(
        f"primary_top{k}",
        f"primary top-{k} accuracy",
        f"The share of cases with the primary diagnosis at rank {k} or better.",
        forms.HitWithin(k, is_primary=True),
        view="rank_sweep",
        needs=(Need.CHOICE, Need.RANKS),
        table=None,
        is_percent=True,
        swept_as="primary_hit_rate",
    )


def ndcg(k: int) -> Metric:
    return _of_ranks(
        f"ndcg{k}",
        f"NDCG at {k}",
        f"The NDCG of the lists cut at rank {k}.",
        forms.GainWithin(k),
        view="rank_sweep",
        needs=(Need.CHOICE, Need.RANKS),
        table=None,
        swept_as="ndcg",
    )


FAMILIES = {"top": top, "primary_top": primary_top, "ndcg": ndcg}

PER_SOURCE = (
    _of_usual(
        "sensitivity",
        "sensitivity",
        "The share of all reference diagnoses that are listed.",
        forms.PooledRate("reference"),
        table=Table.USUAL,
        is_default=True,
        swept_as="sensitivity",
    ),
    _of_usual(
        "specificity",
        "specificity",
        "The diagnoses' specificities, weighted by how often each is listed.",
        forms.WeightedSpecificity(),
        table=Table.USUAL,
        is_default=True,
        swept_as="specificity",
    ),
    _of_usual(
        "ppv",
        "PPV",
        "The share of all listed diagnoses that are in the reference.",
        forms.PooledRate("usual"),
        table=Table.USUAL,
        is_default=True,
        swept_as="ppv",
    ),
    _of_usual(
        "comprehensiveness",
        "comprehensiveness",
        "The mean share of a case's reference diagnoses that are listed.",
        forms.CaseMean("comprehensiveness"),
        table=Table.USUAL,
        is_default=True,
        swept_as="comprehensiveness",
    ),
    _of_usual(
        "relevance",
        "relevance",
        "The mean share of a case's listed diagnoses that are in the reference.",
        forms.CaseMean("relevance"),
        table=Table.USUAL,
        is_default=True,
        swept_as="relevance",
    ),
    _of_usual(
        "relevance_with_empty",
        "relevance with empty",
        "Relevance, an empty list counting 0 where the reference has a diagnosis.",
        forms.CaseMean("relevance_with_empty"),
        table=Table.USUAL,
    ),
    _of_usual(
        "mean_list_length",
        "mean list length",
        "The mean number of diagnoses in the usual output.",
        forms.CaseMean("n_test"),
        table=Table.LISTS,
        range=(0, inf),
        is_lower_better=True,
        is_percent=False,
        decimals=1,
        swept_as="mean_list_length",
    ),
    *map(_macro, ("sensitivity", "specificity", "ppv", "npv", "accuracy")),
    _macro("f1", table=Table.LISTS),
    _of_usual(
        "cannot_miss_sensitivity",
        "cannot-miss sensitivity",
        "The share of the reference's cannot-miss diagnoses that are listed.",
        forms.PooledRate("reference", only_cannot_miss=True),
        table=Table.LISTS,
    ),
    Metric(
        "best_grade",
        "best grade",
        "The mean of each case's highest grade, from 0 (nothing close) to 5 (the diagnosis).",
        forms.CaseMean("best_grade"),
        view="summary",
        needs=(*_USUAL, Need.GRADES),
        table=Table.USUAL,
        range=(0, 5),
        decimals=2,
    ),
    _of_ranks(
        "mrr",
        "MRR",
        "The mean of 1 / the rank of the first right diagnosis, a miss counting 0.",
        forms.CaseMean("reciprocal_rank"),
        is_default=True,
    ),
    *map(top, (1, 3, 5, 10)),
    _of_ranks(
        "ndcg",
        "NDCG",
        "The mean gain of the right diagnoses, discounted by rank, over the best possible.",
        forms.GainWithin(),
    ),
    _of_causes(
        "pccc",
        "PCCC",
        "Top-1 accuracy, corrected for a guess among the reference's diagnoses.",
        forms.ChanceCorrected(),
    ),
    _of_causes(
        "csmf_accuracy",
        "CSMF accuracy",
        "How near the first diagnoses' shares of the cases are to the reference's.",
        forms.FractionAccuracy(),
    ),
    _of_curve(
        "auc",
        "AUC",
        "The area under the weighted ROC curve.",
        forms.WeightedArea(),
        is_fallback=True,
    ),
    _macro("auc", "auc", Table.AREAS),
    _of_curve(
        "listed_average_precision",
        "listed average precision",
        "The average precision of all listed entries, pooled; an unlisted diagnosis adds nothing.",
        forms.PooledPrecision(),
    ),
    _macro("average_precision", "auc"),
)

_of_confidence = partial(
    Metric,
    view="confidence_metrics",
    needs=(Need.CONFIDENCE, Need.CHOICE, Need.POSITIONS),
    table=Table.CONFIDENCE,
)
# These belong to a source too, but a summary has them only if some source states a confidence.
OF_CONFIDENCE = (
    _of_confidence(
        "confidence_auc",
        "confidence AUC",
        "The chance that a right first answer has a higher stated confidence than a wrong one.",
        forms.ConfidenceArea(),
    ),
    _of_confidence(
        "confidence_brier",
        "confidence Brier score",
        "The mean squared error of the stated confidence that the first answer is right.",
        forms.ConfidenceError(),
        is_lower_better=True,
    ),
)

_of_order = partial(
    Metric,
    view="ordinal_metrics",
    needs=(Need.ORDER, Need.LISTS, Need.CHOICE, Need.POSITIONS),
    table=Table.ORDERED,
)
# And these only if a vocabulary orders the reference's classes.
OF_ORDER = (
    _of_order(
        "kappa_linear",
        "linear weighted kappa",
        "Agreement beyond chance, where an error costs the steps between the two classes.",
        forms.WeightedKappa(1),
        range=(-1, 1),
    ),
    _of_order(
        "kappa_quadratic",
        "quadratic weighted kappa",
        "Agreement beyond chance, where an error costs the square of those steps.",
        forms.WeightedKappa(2),
        range=(-1, 1),
    ),
    _of_order(
        "graded_higher",
        "graded higher",
        "The share of cases whose first answer comes later in the order than the true class.",
        forms.Misgraded(is_higher=True),
        is_lower_better=True,
        is_percent=True,
    ),
    _of_order(
        "graded_lower",
        "graded lower",
        "The share of cases whose first answer comes earlier in the order than the true class.",
        forms.Misgraded(is_higher=False),
        is_lower_better=True,
        is_percent=True,
    ),
)

METRICS = (*PER_SOURCE, *OF_CONFIDENCE, *OF_ORDER, *PER_DIAGNOSIS, *ON_REQUEST)
_BY_NAME = {(metric.name, metric.level): metric for metric in METRICS}
_MEAN = "mean_"
_ADDED_TO_A_METRIC = ("_low", "_high", "_se", "_min", "_max", "_gap", "_gap_p", UNAUDITED)
_NO_MEASURES = ("score", "confidence", "order")  # mean_score and their n_without_ are taken


def mean_of(measure: str) -> Metric:
    words = measure.replace("_", " ")
    return Metric(
        _MEAN + measure,
        f"mean {words}",
        f"The mean {words} of the answers, right or wrong, as loaded with --measure.",
        forms.MeasureMean(measure),
        view="measure_means",
        needs=(),
        table=Table.MEASURES,
        range=(0, inf),
        is_lower_better=True,
    )


def can_name_measure(name: str) -> bool:
    """Whether `mean_NAME` is free: no other metric or column, such as `mean_cost_low`, has it."""
    is_taken = (_MEAN + name, Level.SOURCE) in _BY_NAME or name in _NO_MEASURES
    is_plain = re.fullmatch("[a-z][a-z0-9_]*", name) and not name.endswith(_ADDED_TO_A_METRIC)
    return bool(is_plain) and not is_taken


def at(level: Level) -> tuple[Metric, ...]:
    return PER_SOURCE if level is Level.SOURCE else PER_DIAGNOSIS


def requested(options: Mapping[Any, Any]) -> list[Metric]:
    """Return the metrics that some options, or a row of results, give a floor."""
    return [each.settled(options) for each in ON_REQUEST if options.get(each.option) is not None]


def shown_in(table: Table) -> list[Metric]:
    return [metric for metric in METRICS if metric.table is table]


def find(name: str, level: Level | None = None) -> Metric | None:
    """Return a metric, such as `ppv`, `top7` or `mean_cost`; with no level, a source's first."""
    if level is None:
        return find(name, Level.SOURCE) or find(name, Level.DIAGNOSIS)
    if name.startswith(_MEAN) and can_name_measure(measure := name.removeprefix(_MEAN)):
        return mean_of(measure) if level is Level.SOURCE else None
    member = re.fullmatch(r"(\D+)([1-9][0-9]{0,6})", name)
    if member and member[1] in FAMILIES and level is Level.SOURCE:
        return FAMILIES[member[1]](int(member[2]))
    return _BY_NAME.get((name, level))


def among(columns: Iterable[str]) -> list[Metric]:
    """Return the metrics that these columns are named for."""
    return list(filter(None, map(find, columns)))


def require_of_classifier(name: str) -> Metric:
    """In a study of one diagnosis that diagnosis is implied, and only its metrics are offered."""
    if metric := find(name, Level.DIAGNOSIS) or find(name, Level.SOURCE):
        return metric
    names = ", ".join(metric.name for metric in (*PER_DIAGNOSIS, *ON_REQUEST))
    raise DxduckError(f"There is no metric {quoted(name)}. Choose from {names}.")


def require(name: str, level: Level) -> Metric:
    if metric := find(name, level):
        return metric
    if find(name, Level.DIAGNOSIS):
        overall = " The accuracy over all classes is top1." if name == "accuracy" else ""
        raise DxduckError(f"{name} belongs to one diagnosis. Name it with --diagnosis.{overall}")
    names = ", ".join(metric.name for metric in METRICS if metric.level is level)
    if level is Level.DIAGNOSIS:
        raise DxduckError(
            f"There is no metric {quoted(name)} with --diagnosis. Choose from {names}."
        )
    families = ", ".join(f"{family}K" for family in FAMILIES)
    raise DxduckError(
        f"There is no metric {quoted(name)}. Choose from {names}, or with any rank K {families}, "
        "or with a measure's name mean_NAME."
    )


def swept(k: int) -> dict[str, Metric]:
    """Return the metrics in the row of rank_sweep for k, by their columns there."""
    members = [family(k) for family in FAMILIES.values()]
    whole = [metric for metric in PER_SOURCE if metric.swept_as == metric.name]
    return {metric.swept_as: metric for metric in (*whole, *members) if metric.swept_as}


def of_one_diagnosis(metric: Metric) -> Metric:
    """Return what a source's metric comes to in a study of one diagnosis."""
    if metric.level is Level.DIAGNOSIS:
        return metric
    if isinstance(metric.form, forms.MacroMean):
        return next(each for each in PER_DIAGNOSIS if each.form == metric.form.of)
    return find(metric.name, Level.DIAGNOSIS) or metric
