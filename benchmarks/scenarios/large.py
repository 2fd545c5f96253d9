"""Moderate studies that are made to take the methods of large ones."""

from functools import partial

from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from scenarios.classifiers import Classifiers
from scenarios.lists import Lists, Source
from scenarios.scenario import Scenario

_AREAS = ["auc", "listed_average_precision", "macro_auc", "macro_average_precision"]
_SHORT = Source(n_wrong=2)
_lists = partial(Lists, a=_SHORT, b=_SHORT, n_diagnoses=12)
_scenario = partial(Scenario, n_for_truth=1_000_000, tests_on_curve=False, is_large=True)
_of_lists = partial(_scenario, metrics=[registry.require(name, Level.SOURCE) for name in _AREAS])
_of_one = partial(_scenario, metrics=[registry.require("average_precision", Level.DIAGNOSIS)])

LISTS = [
    _of_lists("2,500", 2500, [_lists()]),
    _of_lists("2,500 unlike", 2500, [_lists(b=Source(-0.6, 1))], equal=()),
    _of_lists("7,000 clustered", 7000, [_lists(cluster_size=3)]),
    _of_lists("rare", 2500, [_lists(n_diagnoses=186)]),
    _of_lists("65 of the rarest", 2500, [_lists(share_ill=0.22)]),
    _of_lists("65 positive", 2500, [_lists(share_ill=0.026)]),
    _of_lists("65 answers", 2500, [_lists(a=Source(0.3, 2, 0.026))], equal=()),
    _of_lists("few missed", 2500, [_lists(a=Source(7, 0.03))], equal=()),
    _of_lists("none missed", 2500, [_lists(a=Source(30, 0.3), n_diagnoses=60)], equal=()),
]
CLASSIFIERS = [
    _of_one("2,500", 2500, [Classifiers()]),
    _of_one("7,000 clustered", 7000, [Classifiers(cluster_size=3)]),
    _of_one("65 positive", 2500, [Classifiers(prevalence=0.026)]),
]


ABOUT_LISTS = """
Studies of 2,500 cases, or 7,000 in clusters, are made to use the
[methods of large studies](statistics.md#large-studies). Lists draw on 12 diagnoses, or on 186 in
the column *rare*. A column of 65 has about 65 cases of its kind, just above the 50 that the
methods need.
"""

ABOUT_CLASSIFIERS = """
This is the same as [large lists](#large-lists), for a classifier.
"""
