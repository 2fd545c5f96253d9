"""What a scenario is, and how its studies are judged."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from unittest.mock import patch
from zlib import crc32

import numpy as np

from dxduck.metrics import forms
from dxduck.metrics.metric import Metric
from dxduck.stats import Inference, Result
from dxduck.stats.arrays import Floats, Ints, mean_of_defined
from dxduck.stats.classical import methods
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.on_curve import OnCurve
from dxduck.stats.measures.answers import Answers
from dxduck.stats.variance import resampling
from dxduck.stats.variance.design import Design

ON_CURVE = "on-curve"
Population = Callable[[np.random.Generator, int], tuple[Answers, Answers]]


@dataclass(frozen=True)
class Scenario:
    """Studies take turns among the populations. Each draws sources A and B on so many cases."""

    title: str
    n_cases: int
    populations: Sequence[Population]
    metrics: Sequence[Metric]
    equal: Sequence[str] | None = None  # the metrics in which A and B are equal; None for all
    n_for_truth: int = 200_000
    tests_on_curve: bool = True
    is_large: bool = False  # whether to treat it as if it had over 500,000 entries


class Rates(NamedTuple):
    """In percent. False positives are of all studies, and coverage is of the intervals given."""

    false_positives: float
    withheld: float
    coverage: float


class Clusters:
    """Clusters of geometric size, whose cases share half their variance."""

    def __init__(self, random: np.random.Generator, n: int, mean_size: int) -> None:
        self._random, self._n = random, n
        sizes = random.geometric(1 / mean_size, n)
        self.units: Ints | None = np.repeat(np.arange(n), sizes)[:n] if mean_size > 1 else None
        self.design = Design.of(n, self.units)

    def effect(self) -> Floats:
        """Draw a standard normal for each case."""
        own, shared = self._random.normal(size=(2, self._n))
        effect: Floats = own if self.units is None else (own + shared[self.units]) / np.sqrt(2)
        return effect


def run(scenario: Scenario, n_studies: int, resamples: int) -> dict[str, Rates]:
    """Put every metric's default test and interval to the same seeded studies."""
    found = defaultdict(list)
    for number in range(n_studies):
        population = scenario.populations[number % len(scenario.populations)]
        random = np.random.default_rng([crc32(scenario.title.encode()), number])
        inference = Inference(seed=number, resamples=resamples)
        truth = _truth(
            population,
            tuple(scenario.metrics),
            scenario.n_cases,
            scenario.n_for_truth,
            scenario.tests_on_curve,
        )
        sides = population(random, scenario.n_cases)
        with patch.object(resampling, "_LARGE_SIZE", 0) if scenario.is_large else nullcontext():
            for name, outcome in _outcomes(scenario, *sides, truth, inference):
                found[name].append(outcome)
    return {
        name: Rates(*100 * mean_of_defined(np.array(rows, float))) for name, rows in found.items()
    }


def _outcomes(
    scenario: Scenario, a: Answers, b: Answers, truth: dict[str, Floats], inference: Inference
) -> Iterator[tuple[str, tuple[bool, bool, float]]]:
    def judged(name: str, test: Result) -> tuple[bool, bool]:
        """Where the sources differ, a false positive is an interval that misses the lead."""
        lead = truth[name][0] - truth[name][1]
        is_equal = (scenario.equal is None and name != ON_CURVE) or name in (scenario.equal or ())
        is_false = test.p_value < 0.05 if is_equal else lead < test.ci_low or lead > test.ci_high
        return is_false, np.isnan(test.p_value)

    for metric in scenario.metrics:
        first, second = estimator(metric, a), estimator(metric, b)
        method = methods.choose_method(metric, None, a.design)
        low, high = first.interval(inference)
        covers = np.nan if np.isnan(low) else low <= truth[metric.name][0] <= high
        yield metric.name, (*judged(metric.name, first.test(second, method, inference)), covers)
    if scenario.tests_on_curve:
        curve, point = (OnCurve(scenario.metrics[0], side, b) for side in (a, b))
        yield ON_CURVE, (*judged(ON_CURVE, curve.test(point, "bootstrap", inference)), np.nan)


@cache
def _truth(
    population: Population, metrics: tuple[Metric, ...], n_cases: int, n_large: int, has_curve: bool
) -> dict[str, Floats]:
    """Return A's and B's values in a very large study.

    A macro mean depends on which diagnoses a study happens to hold, so its true value is its mean
    over studies of the scenario's size. Only macro_auc is held to the large study's.
    """
    random = np.random.default_rng(0)
    sides = population(random, n_large)
    truth = {m.name: np.array([estimator(m, side).value for side in sides]) for m in metrics}
    if has_curve:
        whole = np.ones((n_large, 1))
        point = sides[1].usual.rates(whole)
        on_curve = sides[0].curve.sensitivity_at(whole, point["specificity"])
        truth[ON_CURVE] = np.append(on_curve, point["sensitivity"])
    if by_size := [
        m for m in metrics if isinstance(m.form, forms.MacroMean) and m.form.of != forms.RocArea()
    ]:
        studies = (population(random, n_cases) for _ in range(n_large // 4 // n_cases))
        values = [[[estimator(m, s).value for s in study] for m in by_size] for study in studies]
        truth |= zip((m.name for m in by_size), mean_of_defined(np.array(values)), strict=True)
    return truth
