"""Each form of metric as an estimator, with its value under case weights, interval and tests."""

from collections.abc import Callable
from math import isnan
from typing import Any

from dxduck.metrics import forms
from dxduck.metrics.metric import Metric
from dxduck.stats.estimators import (
    agreement,
    areas,
    audited,
    calibration,
    causes,
    confidence,
    means,
    measures,
    pooled,
    regions,
    tables,
)
from dxduck.stats.estimators.base import Estimator, OfWeights
from dxduck.stats.measures.answers import Answers

_BY_FORM: dict[type, Callable[[Metric, Answers], OfWeights[Any]]] = {
    forms.CaseMean: means.CaseMean,
    forms.HitWithin: means.CaseMean,
    forms.GainWithin: means.CaseMean,
    forms.SquaredError: means.SquaredError,
    forms.MeasureMean: measures.MeasureMean,
    forms.ConfidenceArea: confidence.ConfidenceArea,
    forms.ConfidenceError: confidence.ConfidenceError,
    forms.PooledRate: pooled.PooledRate,
    forms.WeightedSpecificity: pooled.WeightedSpecificity,
    forms.ChanceCorrected: causes.ChanceCorrected,
    forms.FractionAccuracy: causes.FractionAccuracy,
    forms.WeightedKappa: agreement.WeightedKappa,
    forms.ManyRaters: agreement.ManyRaters,
    forms.Misgraded: agreement.Misgraded,
    forms.Rate: tables.Rate,
    forms.OfTable: tables.OfTable,
    forms.LikelihoodRatio: tables.OfTable,
    forms.Calibration: calibration.Calibration,
    forms.PartialArea: regions.PartialArea,
    forms.OperatingPoint: regions.OperatingPoint,
    forms.RocArea: areas.RocArea,
    forms.AveragePrecision: areas.AveragePrecision,
    forms.WeightedArea: areas.WeightedArea,
    forms.PooledPrecision: areas.PooledPrecision,
}


def estimator(metric: Metric, answers: Answers) -> Estimator:
    """A per-diagnosis metric takes the answers on that diagnosis alone."""
    if answers.audit and not metric.measure:
        return audited.Corrected(metric, answers, unaudited)
    return unaudited(metric, answers)


def unaudited(metric: Metric, answers: Answers) -> OfWeights[Any]:
    assert not (isinstance(metric.form, forms.OfRegion) and isnan(metric.form.floor))
    if isinstance(metric.form, forms.MacroMean):
        is_rate = isinstance(metric.form.of, forms.Rate)
        return pooled.MacroRate(metric, answers) if is_rate else areas.MacroArea(metric, answers)
    return _BY_FORM[type(metric.form)](metric, answers)
