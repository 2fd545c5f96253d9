"""Do the tests and intervals of readers and of runs hold their level?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import integrate, special

from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level, Metric
from dxduck.stats.arrays import Flags, Floats, mean_of_defined
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import DEFAULT
from dxduck.stats.variance.design import Design
from scenarios.classifiers import FLOORS
from scenarios.scenario import Rates

SIZES = list(product((3, 5, 10), (50, 200)))  # members, cases


class Study(NamedTuple):
    """Two sources with the same true value."""

    a: PanelEstimator
    b: PanelEstimator
    is_crossed: bool
    truth: float


Panels = Callable[[np.random.Generator, int, int], Study]


@dataclass(frozen=True)
class Readers:
    """Roe and Metz's model (Acad Radiol 4:298, 1997), drawn from their twelve settings."""

    metric: str
    prevalence: float = 0.5
    skipped: float = 0  # the share of the cases that each reader leaves out
    has_ai: bool = False  # B is one program, as good as the mean reader

    def __call__(self, random: np.random.Generator, n_members: int, n_cases: int) -> Study:
        separation, high = [(0.75, 0.011), (1.5, 0.030), (2.5, 0.056)][random.integers(3)]
        of_reader = random.choice([0.0055, high])
        of_case, noise = [(0.3, 0.2), (0.1, 0.6)][random.integers(2)]
        is_ill = np.arange(n_cases) < self.prevalence * n_cases

        def effect(variance: float, *shape: int) -> Floats:
            return random.normal(0, np.sqrt(variance), shape)

        skill = effect(of_reader, 1, n_members, 2) + effect(of_reader, 2, n_members, 2)
        cases = effect(of_case, 1, 1, n_cases) + effect(of_case, 2, 1, n_cases)
        own = effect(0.2, 1, n_members, n_cases) + effect(noise, 2, n_members, n_cases)
        scores = separation * (is_ill - 0.5) + skill[..., is_ill * 1] + cases + own
        reach = separation / np.sqrt(1 + 2 * of_reader)  # over all readers
        if self.has_ai:
            scores[1] = reach * (is_ill - 0.5) + cases[1] + own[1, 0]
        metric = registry.require(self.metric, Level.DIAGNOSIS).settled(FLOORS)
        is_read = random.random((n_members, n_cases)) >= self.skipped

        def panel(side: Floats) -> PanelEstimator:
            members = zip(side, is_read, strict=True)
            return PanelEstimator(metric, [_reading(metric, is_ill, *each) for each in members])

        truth = _mean_over_readers(metric, separation, 2 * of_reader)
        return Study(panel(scores[0]), panel(scores[1]), True, truth)


@cache
def _mean_over_readers(metric: Metric, separation: float, variance: float) -> float:
    """Each class of a reader's scores is a unit normal, whose mean varies between readers."""
    reach, spread = separation / np.sqrt(1 + variance), np.sqrt(1 + 2 * variance)

    def sensitivity(false_positive_rate: float) -> float:
        return float(special.ndtr((separation + special.ndtri(false_positive_rate)) / spread))

    match metric.form:
        case forms.RocArea():
            return float(special.ndtr(reach / np.sqrt(2)))
        case forms.PartialArea() as form:
            return integrate.quad(sensitivity, 0, form.width)[0]
        case forms.OperatingPoint() as form:
            return sensitivity(1 - form.floor)
        case forms.Calibration() as form:  # at a prevalence of a half, by symmetry
            return separation if form.fits_slope else 0
    rate = float(special.ndtr(reach / 2))  # both sensitivity and specificity
    match metric.name:
        case "lr_positive":
            return rate * _mean_inverse_rate(-separation / 2, variance)
        case "lr_negative":
            return (1 - rate) * _mean_inverse_rate(separation / 2, variance)
    return rate


def _mean_inverse_rate(probit: float, variance: float) -> float:
    """A reader's skill with the ill is independent of that with the healthy."""
    shifts, weights = special.roots_hermitenorm(20)
    return float(np.average(1 / special.ndtr(probit + np.sqrt(variance) * shifts), weights=weights))


@dataclass(frozen=True)
class Runs:
    """Two models find much the same cases hard. Their runs differ hardly, somewhat or widely."""

    accuracy: float
    drift: float = 0  # the variance of a whole run's skill

    def __call__(self, random: np.random.Generator, n_members: int, n_cases: int) -> Study:
        chance = random.choice([0.02, 0.2, 0.6])
        steady = random.normal(size=n_cases) + random.normal(size=(2, 1, n_cases))
        hardness = (
            np.sqrt((1 - chance - self.drift) / 2) * steady
            + np.sqrt(chance) * random.normal(size=(2, n_members, n_cases))
            + np.sqrt(self.drift) * random.normal(size=(2, n_members, 1))
        )
        metric, everyone = registry.require("sensitivity", Level.DIAGNOSIS), np.ones(n_cases, bool)
        a, b = (
            PanelEstimator(metric, [_reading(metric, everyone, run, everyone) for run in runs])
            for runs in special.ndtri(self.accuracy) - hardness
        )
        return Study(a, b, False, self.accuracy)


def _reading(metric: Metric, is_ill: Flags, scores: Floats, is_read: Flags) -> Estimator:
    entries = Entries.of_classifier(is_ill[is_read], special.expit(scores[is_read])).cut_at(0.5)
    return estimator(metric, Answers.of(entries, Design.of(len(is_read)).among(is_read)))


CORE: dict[str, Panels] = {
    "readers, auc": Readers("auc"),
    "readers, sensitivity": Readers("sensitivity"),
    "readers, auc, 15% ill": Readers("auc", prevalence=0.15),
    "readers, sensitivity, 15% ill": Readers("sensitivity", prevalence=0.15),
    "readers who skip 20%, auc": Readers("auc", skipped=0.2),
    "readers against a program, auc": Readers("auc", has_ai=True),
    "runs, 60% right": Runs(0.6),
    "runs, 95% right": Runs(0.95),
    "runs that drift, 60% right": Runs(0.6, drift=0.03),
}
JOURNAL: dict[str, Panels] = {
    f"readers, {name}": Readers(name)
    for name in (
        "lr_positive",
        "lr_negative",
        "partial_auc",
        "sensitivity_at_specificity",
        "calibration_slope",
        "calibration_intercept",
    )
}
DESIGNS = CORE | JOURNAL


def simulate(design: str, n_members: int, n_cases: int, n_studies: int) -> Rates:
    random = np.random.default_rng([crc32(design.encode()), n_members, n_cases])

    def outcome() -> tuple[bool, bool, float]:
        a, b, is_crossed, truth = DESIGNS[design](random, n_members, n_cases)
        p_value = a.test(b, is_crossed, DEFAULT).p_value
        low, high = a.interval(DEFAULT)
        return p_value < 0.05, np.isnan(p_value), np.nan if np.isnan(low) else low <= truth <= high

    outcomes = np.array([outcome() for _ in range(n_studies)], float)
    return Rates(*100 * mean_of_defined(outcomes))


ABOUT = """
A column gives the number of [readers or runs](readers.md), and then of cases. Readers are drawn
from the twelve settings of Roe and Metz (1997). Half the cases are ill unless the row says
otherwise. Runs differ by chance in 2%, 20% or 60% of their variance. Fixed readers, clusters, gaps,
split plots and lists are simulated with [the designs](#designs).
"""

ABOUT_JOURNAL = """
Five readers are drawn as [above](#readers-and-runs).
"""
