"""Skewed costs on few cases, and coarse confidences with few wrong answers. The design is plain."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from dxduck.metrics import forms, registry
from dxduck.stats.arrays import Floats
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design
from scenarios.scenario import Scenario

COST = registry.mean_of("cost")
_DOLLARS = 0.002  # a small unit, which no guard may take for a count
Source = Callable[[np.random.Generator, Floats], dict[forms.PerCase, Floats]]


def costs(spread: float, length: Floats) -> Floats:
    """Turn standard normals into lognormal costs, whose mean does not depend on their spread."""
    return np.asarray(_DOLLARS * np.exp(spread * length - spread**2 / 2))


def confidences(insight: Floats, noise: Floats) -> Floats:
    """Return whole tenths, heaped on 8 and 9 as a language model's are."""
    return np.asarray(np.clip(np.rint(8.3 + 0.5 * insight + 0.8 * noise), 0, 10) / 10)


def _spender(
    spread: float, random: np.random.Generator, shared: Floats
) -> dict[forms.PerCase, Floats]:
    length = (shared + random.normal(size=len(shared))) / np.sqrt(2)
    return {forms.MeasureMean("cost"): costs(spread, length)}


def _answerer(
    accuracy: float, random: np.random.Generator, shared: Floats
) -> dict[forms.PerCase, Floats]:
    ease, noise = (shared + random.normal(size=(2, len(shared)))) / np.sqrt(2)
    is_right = (special.ndtr(-ease) < accuracy) * 1.0
    stated = np.where(random.random(len(shared)) < 0.05, np.nan, confidences(is_right, noise))
    return {forms.HitWithin(1): is_right, forms.CONFIDENCE: stated}


def _two(a: Source, b: Source, random: np.random.Generator, n: int) -> tuple[Answers, Answers]:
    shared = random.normal(size=n)
    blank = Answers.of(Entries.of_classifier(shared > 0, shared), Design.of(n))  # never read
    first, second = (
        replace(blank, case_values=each(random, shared).__getitem__) for each in (a, b)
    )
    return first, second


def _of_costs(n_cases: int, spread: float, other: float | None = None) -> Scenario:
    title = f"{n_cases}, σ {spread:g}" + (f" and {other:g}" if other else "")
    population = partial(_two, partial(_spender, spread), partial(_spender, other or spread))
    return Scenario(title, n_cases, [population], [COST], None, 2_000_000, tests_on_curve=False)


def _of_confidences(n_cases: int, accuracy: float, other: float | None = None) -> Scenario:
    title = f"{n_cases}, {accuracy:.0%}" + (f" and {other:.0%}" if other else "")
    population = partial(_two, partial(_answerer, accuracy), partial(_answerer, other or accuracy))
    equal = () if other else None
    return Scenario(
        title, n_cases, [population], registry.OF_CONFIDENCE, equal, tests_on_curve=False
    )


COSTS = [
    *(_of_costs(n, spread) for spread in (0.5, 1, 1.5) for n in (10, 30, 100)),
    *(_of_costs(n, 1, 0.2) for n in (10, 30, 100)),
]
CONFIDENCES = [
    *(_of_confidences(n, accuracy) for accuracy in (0.6, 0.9) for n in (30, 100, 300)),
    _of_confidences(100, 0.97),
    *(_of_confidences(n, 0.9, 0.6) for n in (100, 300)),
]


ABOUT_COSTS = """
Two sources have lognormal [costs](cost.md) with equal means. A row gives the number of cases and
the σ of the logarithm, for both sources or for each.
"""

ABOUT_CONFIDENCES = """
Two sources state their [confidence](cost.md) in whole tenths, mostly 8 and 9. A row gives the
number of cases and the share of right answers, for both sources or for each.
"""
