"""What `agreement` works out beyond its view: intervals, weighted kappas and many raters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb, isnan, nan, sqrt

import numpy as np
import pandas as pd

from dxduck.analysis.listing import class_places
from dxduck.analysis.ratings import Ratings
from dxduck.common.messages import counted, log
from dxduck.common.progress import tracked
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level, Metric
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.results import Inference

_KAPPA = registry.require("kappa", Level.DIAGNOSIS)
_AGREEMENT = replace(registry.require("accuracy", Level.DIAGNOSIS), name="agreement")
_KAPPA_OF_PAIRS = replace(_KAPPA, form=forms.WeightedKappa(0))  # whose mean allows for a rare class
_POOLED = replace(_KAPPA, name="pooled_kappa", form=forms.WeightedKappa(0))
_WEIGHTED = [each for each in registry.OF_ORDER if isinstance(each.form, forms.WeightedKappa)]
_FLEISS = replace(_KAPPA, name="fleiss_kappa", form=forms.ManyRaters("fleiss"))
_AC1 = replace(_KAPPA, name="ac1", form=forms.ManyRaters("gwet"))


@dataclass(frozen=True)
class Coefficients:
    engine: Engine
    rater_pairs: Sequence[tuple[str, str]]  # the pairs of raters that the rows are the mean of
    inference: Inference | None  # None asks for no intervals
    cluster: str | None

    def added_to(self, rows: pd.DataFrame) -> pd.DataFrame:
        named = {row.diagnosis: row.diagnosis_id for row in self.engine.records("tables.names")}
        ids = [named[name] for name in rows["diagnosis"]]
        names = list(dict.fromkeys(name for two in self.rater_pairs for name in two))
        ratings = Ratings(self.engine, names, ids, self.cluster)
        is_ordered = not np.isnan(class_places(self.engine, ids)).all()
        pairs = (
            [ratings.of_two(*two) for two in self.rater_pairs]
            if self.inference or is_ordered
            else []
        )
        pairs = [each for each in pairs if each.design.n_cases]

        overall = self._columns(_POOLED, pairs) if self.inference else {}
        if is_ordered:
            _tell_of_unordered(pairs)
            for metric in _WEIGHTED:
                overall |= self._columns(metric, pairs)
        each_row: list[dict[str, float]] = [{} for _ in ids]
        if self.inference:
            for place, row in enumerate(tracked(each_row, "Intervals")):
                on_diagnosis = [Answers.of(each.entries.only(place), each.design) for each in pairs]
                for metric in (_AGREEMENT, _KAPPA if len(pairs) == 1 else _KAPPA_OF_PAIRS):
                    row |= self._columns(
                        metric, [each for each in on_diagnosis if len(each.entries.case)]
                    )
        if len(self.rater_pairs) == comb(len(names), 2):  # each rater meets every other
            metrics = [_FLEISS, _AC1] if len(names) > 2 else [_AC1]
            votes = ratings.of_all()
            for place, row in enumerate(each_row):
                answers = votes.on(place)
                for metric in metrics:
                    row |= self._columns(metric, [answers] if answers else [])
            for metric in metrics:
                pooled = replace(metric, name=f"pooled_{metric.name}")
                overall |= self._columns(pooled, [] if votes.has_lists else [votes.on_all()])
        added = pd.DataFrame(each_row, rows.index).assign(**overall)
        return rows.join(added.drop(columns=rows.columns, errors="ignore"))

    def _columns(self, metric: Metric, answers: Sequence[Answers]) -> dict[str, float]:
        """Return a coefficient's mean over some pairs of raters, who are taken as fixed."""
        members = [estimator(metric, each) for each in answers]
        members = [each for each in members if not isnan(each.value)]
        mean = members[0] if len(members) == 1 else PanelEstimator(metric, members, are_folds=True)
        columns = {metric.name: mean.value}
        if self.inference:
            low, high = mean.interval(self.inference)
            se = _standard_error(mean, self.inference) if members else nan
            columns |= {
                f"{metric.name}_{end}": v for end, v in (("low", low), ("high", high), ("se", se))
            }
        return columns


def _standard_error(coefficient: Estimator | PanelEstimator, inference: Inference) -> float:
    """Of two raters on independent cases, Fleiss, Cohen and Everitt's, which divides by n."""
    se = coefficient.spread(inference).se
    is_cohens = isinstance(coefficient.metric.form, forms.WeightedKappa)
    if is_cohens and isinstance(coefficient, Estimator) and coefficient.design.is_plain:
        return se * sqrt(1 - 1 / coefficient.design.n_cases)
    return se


def _tell_of_unordered(pairs: Sequence[Answers]) -> None:
    if n := max((int(np.isnan(each.ordered[0]).sum()) for each in pairs), default=0):
        log.warning(
            "The weighted kappas leave out %s in which a rater gives no single ordered class.",
            counted(n, "case"),
        )
