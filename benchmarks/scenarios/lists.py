"""Two sources that list diagnoses, most of them rare."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy import special

from dxduck.metrics import forms, registry
from dxduck.stats.arrays import Flags, Floats, Ints
from dxduck.stats.measures.answers import Answers, gains, of_usual
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design
from scenarios.scenario import Clusters, Scenario

_EVERY_TENTH = 10  # of the diagnoses is flagged as cannot-miss


@dataclass(frozen=True)
class Source:
    skill: float = 0.3  # the log odds of listing a reference diagnosis
    n_wrong: float = 8
    share_answered: float = 1


@dataclass(frozen=True)
class Lists:
    a: Source = Source()
    b: Source = Source()
    n_diagnoses: int = 186
    share_ill: float = 1
    cluster_size: int = 1

    def __call__(self, random: np.random.Generator, n: int) -> tuple[Answers, Answers]:
        clusters = Clusters(random, n, self.cluster_size)
        is_ill = random.random(n) < self.share_ill
        truth = self._cells(random, np.where(is_ill, 1 + random.poisson(2.5, n), 0))
        difficulty = clusters.effect()

        def answers(source: Source) -> Answers:
            recall = special.expit(source.skill + difficulty + 0.7 * clusters.effect())
            is_answered = random.random(n) < source.share_answered
            wrong = self._cells(random, np.where(is_answered, random.poisson(source.n_wrong, n), 0))
            case, diagnosis = np.nonzero(truth | wrong)
            is_reference = truth[case, diagnosis]
            is_found = is_answered[case] & (random.random(len(case)) < recall[case])
            is_listed = ~is_reference | is_found
            level = np.where(is_listed, np.round(random.normal(is_reference * 1.0), 1), np.nan)
            entries = Entries(n, self.n_diagnoses, case, diagnosis, level, is_listed, is_reference)
            flagged = np.arange(1, self.n_diagnoses + 1) % _EVERY_TENTH == 0
            return replace(with_ranks(entries, clusters.design), cannot_miss=lambda: flagged)

        return answers(self.a), answers(self.b)

    def _cells(self, random: np.random.Generator, lengths: Ints) -> Flags:
        frequency = 1 / np.arange(2, self.n_diagnoses + 2)
        case = np.repeat(np.arange(len(lengths)), lengths)
        cells = np.zeros((len(lengths), self.n_diagnoses), bool)
        cells[case, random.choice(self.n_diagnoses, len(case), p=frequency / frequency.sum())] = (
            True
        )
        return cells


def with_ranks(entries: Entries, design: Design) -> Answers:
    """Return answers that have every mean over cases, as a study's own do."""
    values = cache(partial(_case_values, entries, _ranks(entries)))
    return replace(Answers.of(entries, design), case_values=values)


def _ranks(entries: Entries) -> Floats:
    order = np.lexsort((-entries.level, entries.case))
    ranks = np.empty(len(order))
    ranks[order] = np.arange(1, len(order) + 1) - np.searchsorted(entries.case, entries.case)
    return np.where(np.isnan(entries.level), np.nan, ranks)


def _case_values(entries: Entries, ranks: Floats, form: forms.PerCase) -> Floats:
    """Stand in for the view case_scores."""
    case, rank = entries.case[entries.is_reference], ranks[entries.is_reference]
    first = np.full(entries.n_cases, np.nan)
    np.fmin.at(first, case, np.nan_to_num(rank, nan=np.inf))
    match form:
        case forms.GainWithin(k):
            return gains(case, rank, entries.n_cases, k)
        case forms.HitWithin(k):
            return np.where(np.isnan(first), np.nan, first <= k)
        case forms.CaseMean("reciprocal_rank"):
            return np.asarray(1 / first)
        case forms.CaseMean("best_grade"):  # a near miss is as good as a hit far down
            return np.where(np.isnan(first), np.nan, np.select([first == 1, first < 4], [5, 3]))
        case forms.CaseMean("relevance_with_empty"):
            relevance = of_usual(entries, forms.CaseMean("relevance"))
            return np.where(np.isnan(relevance) & ~np.isnan(first), 0, relevance)
    return of_usual(entries, form)


# These lists have no grades, and causes of death have scenarios of their own.
_METRICS = [
    each
    for each in registry.PER_SOURCE
    if each.name != "best_grade" and not isinstance(each.form, forms.OfCauses)
]


def _scenario(
    title: str, n_cases: int, *populations: Lists, equal: tuple[str, ...] | None = None
) -> Scenario:
    return Scenario(title, n_cases, populations, _METRICS, equal, n_for_truth=100_000)


_SHORTER = Source(skill=-0.6, n_wrong=1.5)
_short = partial(Lists, a=_SHORTER, b=_SHORTER, n_diagnoses=12)

FILLED = [
    *(_scenario(f"{n:,}", n, Lists()) for n in (50, 111)),
    _scenario("111 unlike", 111, Lists(b=_SHORTER), equal=()),
    _scenario("111 clustered", 111, Lists(cluster_size=3)),
]
SPARSE = [
    _scenario(
        "1–5 answers",
        50,
        *(_short(a=Source(-0.6, 1.5, n / 50)) for n in (1, 3, 5)),
        equal=("ppv", "relevance"),
    ),
    _scenario(
        "6–15 answers",
        50,
        *(_short(a=Source(-0.6, 1.5, n / 50)) for n in (6, 10, 15)),
        equal=("ppv", "relevance"),
    ),
    _scenario("1–5 positive", 50, *(_short(share_ill=n / 50) for n in (1, 3, 5))),
    _scenario("perfect", 50, *(_short(a=Source(skill, 0.03)) for skill in (4, 5, 6)), equal=()),
]


ABOUT = """
Two sources list diagnoses out of 186, most of them rare. A column's number is the number of cases.
The sources are equally good, except that *unlike* ones differ in list length and skill.
*Clustered* cases come in groups averaging 3, which share half their variance.

The true value of a `macro_` mean is its mean over studies of the same size. That of `macro_auc`
is its value in a very large study. `best_grade` is simulated with [the designs](#designs).
"""

ABOUT_SPARSE = """
There are 50 cases and 12 diagnoses. *Answers* is how many cases source A is expected to answer,
with the same PPV as B. *Positive* is how many are expected to have a diagnosis. A *perfect* source
is so good that it often makes no error.
"""
