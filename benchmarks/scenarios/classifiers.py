"""Two sources that give the probability of one diagnosis."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dxduck.metrics import forms, registry
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from scenarios.scenario import Clusters, Scenario

FLOORS = {"specificity_from": 0.85, "at_specificity": 0.9, "at_sensitivity": 0.9}
JOURNAL_METRICS = [
    *(
        m
        for m in registry.PER_DIAGNOSIS
        if isinstance(m.form, forms.LikelihoodRatio | forms.Calibration)
    ),
    # The standardised area is the same test and interval on another scale.
    *(m for m in registry.requested(FLOORS) if m.name != "partial_auc_standardised"),
]
_CORE_METRICS = [metric for metric in registry.PER_DIAGNOSIS if metric not in JOURNAL_METRICS]


@dataclass(frozen=True)
class Source:
    shift: float = 1.4  # of the ill cases' scores, in standard deviations
    cut: float = 0.6
    share_called: float = 1  # of the cases past the cut, at random: this leaves PPV as it is


@dataclass(frozen=True)
class Classifiers:
    a: Source = Source()
    b: Source = Source()
    prevalence: float = 0.25
    cluster_size: int = 1
    is_rated: bool = False  # on a scale of five, so that most scores tie

    def __call__(self, random: np.random.Generator, n: int) -> tuple[Answers, Answers]:
        clusters = Clusters(random, n, self.cluster_size)
        is_ill, difficulty = special.ndtr(clusters.effect()) < self.prevalence, clusters.effect()

        def answers(source: Source) -> Answers:
            score = source.shift * is_ill + 0.7 * (difficulty + clusters.effect()) - source.cut
            given = score.round().clip(-2, 2) if self.is_rated else score
            entries = Entries.of_classifier(is_ill, special.expit(2 * given))
            is_called = (score >= 0) & (random.random(n) < source.share_called)
            return Answers.of(replace(entries, is_usual=is_called), clusters.design)

        return answers(self.a), answers(self.b)


def _scenario(
    title: str, n_cases: int, *populations: Classifiers, equal: tuple[str, ...] | None = None
) -> Scenario:
    return Scenario(title, n_cases, populations, _CORE_METRICS, equal)


def _few_calls(title: str, *expected: int) -> Scenario:
    """A makes about so many of the 40 calls that B makes in 100 cases, with the same PPV."""
    populations = (Classifiers(Source(share_called=n / 40)) for n in expected)
    equal = "ppv", "auc", "average_precision", "brier"
    return _scenario(title, 100, *populations, equal=equal)


def _few_cases(title: str, *expected: int) -> Scenario:
    populations = (Classifiers(b=WEAKER, prevalence=n / 100) for n in expected)
    return _scenario(title, 100, *populations, equal=())


WEAKER = Source(shift=1.1, cut=0.9)
_NEARLY_PERFECT = [Source(shift, shift / 2) for shift in (3, 3.5, 4, 4.5, 5)]

FILLED = [
    *(_scenario(f"{n:,}", n, Classifiers()) for n in (50, 111, 1000)),
    _scenario("111 unlike", 111, Classifiers(b=WEAKER), equal=()),
    _scenario("333 clustered", 333, Classifiers(cluster_size=3)),
]
SPARSE = [
    _few_calls("1–5 calls", 1, 2, 3, 4, 5),
    _few_calls("6–15 calls", 6, 8, 10, 12, 15),
    _few_cases("1–5 positive", 1, 2, 3, 4, 5),
    _few_cases("6–15 positive", 6, 8, 10, 12, 15),
    _scenario("perfect", 60, *(Classifiers(source) for source in _NEARLY_PERFECT), equal=()),
]
JOURNAL = [
    replace(scenario, metrics=JOURNAL_METRICS, tests_on_curve=False)
    for scenario in (
        *(_scenario(f"{n}", n, Classifiers()) for n in (50, 200)),
        _scenario("200 unlike", 200, Classifiers(b=WEAKER), equal=()),
        _scenario("200 rated", 200, Classifiers(b=WEAKER, is_rated=True), equal=()),
        FILLED[-1],
        *SPARSE[2:],
    )
]


ABOUT = """
Two classifiers give the probability of a diagnosis with a prevalence of 25%. The columns are as for
[lists](#lists).
"""

ABOUT_SPARSE = """
*Calls* is how many of 100 cases source A is expected to call positive, with the same PPV as B.
*Positive* is how many are expected to have the diagnosis. A *perfect* source often makes no error
in its 60 cases.
"""

ABOUT_JOURNAL = """
The partial AUC is from a specificity of 85%, and the operating points are at 90%. *Rated* sources
are unlike, and score on a scale of five. The other columns are as for
[one diagnosis](#one-diagnosis) and [a sparse diagnosis](#sparse-diagnosis).
"""
