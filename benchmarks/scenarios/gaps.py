"""Do Newcombe's gaps between two subgroups of a plain study hold their level and coverage?"""

from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from dxduck.analysis.gaps import at_levels, with_gaps
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric
from dxduck.stats import Inference
from dxduck.stats.classical import roc
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from scenarios.classifiers import JOURNAL_METRICS, WEAKER, Classifiers
from scenarios.lists import Lists, Source
from scenarios.scenario import Population, Rates


class Family(NamedTuple):
    metrics: list[Metric]
    alike: Population
    unlike: Population


_OF_ONE = ("sensitivity", "specificity", "ppv", "auc")
_OF_LISTS = (*_OF_ONE, "relevance", "top1", "mrr", "ndcg", "listed_average_precision")
FAMILIES = {
    "gaps": Family(
        [
            *(m for m in registry.PER_DIAGNOSIS if m.name in _OF_ONE),
            *(m for m in JOURNAL_METRICS if not isinstance(m.form, forms.OperatingPoint)),
        ],
        Classifiers(),
        Classifiers(WEAKER, prevalence=0.4),
    ),
    "gaps of lists": Family(
        [m for m in registry.PER_SOURCE if m.name in _OF_LISTS],
        Lists(),
        Lists(Source(skill=-0.6, n_wrong=3)),
    ),
}
COLUMNS = {"50": 50, "200": 200, "200 unlike": 200}  # cases of both groups
_LARGER_SHARE, _N_FOR_TRUTH = 0.6, 200_000


def simulate(title: str, n_studies: int, resamples: int, family: str = "gaps") -> dict[str, Rates]:
    metrics, alike, unlike = FAMILIES[family]
    n_cases, is_alike = COLUMNS[title], "unlike" not in title
    populations = [alike, alike if is_alike else unlike]
    random = np.random.default_rng(crc32(title.encode()))
    sizes = round(n_cases * _LARGER_SHARE), n_cases - round(n_cases * _LARGER_SHARE)
    rows = pd.DataFrame(
        {"source": study, "group": group}
        | _row(metrics, population(random, size)[0], Inference(seed=study, resamples=resamples))
        for study in range(n_studies)
        for group, (population, size) in enumerate(zip(populations, sizes, strict=True))
    )
    gaps = with_gaps(rows).query("group == 1")
    larger, smaller = (each(random, _N_FOR_TRUTH)[0] for each in populations)
    rates = {}
    for metric in metrics:
        low, high, p_value = (gaps[f"{metric.name}_gap_{end}"] for end in ("low", "high", "p"))
        truth = estimator(metric, smaller).value - estimator(metric, larger).value
        misses = (low > (0 if is_alike else truth)) | (high < (0 if is_alike else truth))
        is_false = p_value < 0.05 if is_alike else misses
        shares = is_false.mean(), p_value.isna().mean(), 1 - misses[low.notna()].mean()
        rates[metric.name] = Rates(*100 * np.array(shares))
    return rates


def _row(metrics: list[Metric], answers: Answers, inference: Inference) -> dict[str, float]:
    """What `summary --ci` gives one group."""
    entries = answers.entries
    row: dict[str, float] = {"n_cases": entries.n_cases, "n_diagnoses": entries.n_diagnoses}
    if entries.n_diagnoses == 1:
        truth = answers.calls.truth
        row |= {"n_reference": truth.sum(), "se_delong": np.nan}
        if truth.any() and not truth.all():
            row["se_delong"] = roc.standard_error(entries)
    for metric in metrics:
        own = estimator(metric, answers)
        low, high = (np.nan, np.nan) if np.isnan(own.value) else own.interval(inference)
        row |= {metric.name: own.value, f"{metric.name}_low": low, f"{metric.name}_high": high}
        if not np.isnan(own.value):
            row |= at_levels(metric.name, own.interval, inference)
    return row


ABOUT = """
These are Newcombe's [gaps](decisions.md#subgroups) between two groups with 60% and 40% of the
cases. Where the groups are *unlike*, the smaller has more disease and a weaker source. Gaps in an
operating point, and gaps under any other design, are simulated with [the designs](#designs).
"""

ABOUT_LISTS = """
The groups are as [above](#gaps-between-subgroups), and the source gives lists. Where they are
*unlike*, the smaller has a weaker source.
"""
