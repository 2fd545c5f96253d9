"""Does a study of the size that `plan --claim` scales from a pilot show its claim often enough?"""

from concurrent.futures import Executor
from dataclasses import astuple, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.decisions.claims import Limit, Side, Test, against_goal, against_margin
from dxduck.stats.decisions.unpaired import UNPAIRED, unpaired_test
from dxduck.stats.estimators import estimator
from dxduck.stats.planning.projection import Components, PilotVariance, Projected
from scenarios import designs
from scenarios.claims import compared

_PILOT_CASES = 2000
_STUDIES_PER_PILOT, _FEWEST_PILOTS = 5, 30


class Scenario(NamedTuple):
    population: str
    metric: str
    features: tuple[str, ...]
    room: float  # between the truth and the limit
    is_margin: bool = False


SCENARIOS = [
    Scenario("one diagnosis", "auc", ("readers",), 0.16),
    Scenario("one diagnosis", "auc", ("readers",), 0.12, is_margin=True),
    Scenario("one diagnosis", "sensitivity", ("readers",), 0.16),
    Scenario("one diagnosis", "sensitivity", ("readers",), 0.15, is_margin=True),
    Scenario("one diagnosis", "specificity", ("clusters", "readers"), 0.08, is_margin=True),
    Scenario("lists", "top1", ("runs",), 0.07, is_margin=True),
    Scenario("one diagnosis", "sensitivity", ("weights",), 0.1),
    Scenario("one diagnosis", "auc", ("weights",), 0.04, is_margin=True),
    Scenario("one diagnosis", "specificity", ("verification",), 0.05),
    Scenario("one diagnosis", "ppv", (), 0.08, is_margin=True),
    Scenario("one diagnosis", "lr_positive", (), 2),
    Scenario("lists", "mrr", ("clusters",), 0.08, is_margin=True),
    Scenario("grades", "kappa_quadratic", (), 0.1),
    Scenario("one diagnosis", "sensitivity", ("subgroups",), 0.12, is_margin=True),
    Scenario("one diagnosis", "auc", ("subgroups",), 0.05, is_margin=True),
]


def _study(
    scenario: Scenario, n_cases: int, random: np.random.Generator
) -> tuple[Side, Side, Test]:
    population = designs.POPULATIONS[scenario.population]
    [metric] = (each for each in population.metrics if each.name == scenario.metric)
    sides, group = designs.study(population, scenario.features, n_cases, random)
    if group is not None:  # each source is tried on one of the two groups
        a, b = (
            estimator(metric, only.among(group[only.design.places] == arm))
            for arm, [only] in enumerate(sides)
        )
        return a, b, partial(unpaired_test, a, b, UNPAIRED)
    first, second = ([estimator(metric, each) for each in side] for side in sides)
    return compared(first, second, designs.kind_of(scenario.features))


def _mean_pilot(scenario: Scenario, n_pilots: int, random: np.random.Generator) -> PilotVariance:
    """One pilot's few readers say little of how readers vary, so many pilots are averaged."""
    is_crossed, pilots = "runs" not in scenario.features, []
    for _ in range(n_pilots):
        a, b, _ = _study(scenario, _PILOT_CASES, random)
        sides = [a, b] if scenario.is_margin else [a]
        pilots.append(PilotVariance.of(sides, is_crossed, _PILOT_CASES, Inference()))

    def mean(parts: list[Components]) -> Components:
        return Components(*np.mean([astuple(each) for each in parts], axis=0))

    return replace(
        pilots[0],
        values=np.mean([each.values for each in pilots], axis=0).tolist(),
        sides=[mean(list(parts)) for parts in zip(*(each.sides for each in pilots), strict=True)],
        claimed=mean([each.claimed for each in pilots]),
    )


def row(n_studies: int, scenario: Scenario) -> list[str]:
    random, inference = np.random.default_rng(1), Inference()
    pilot = _mean_pilot(scenario, max(n_studies // _STUDIES_PER_PILOT, _FEWEST_PILOTS), random)
    truth = 0 if scenario.is_margin else pilot.values[0]
    limit = Limit(truth - scenario.room, is_floor=True)
    planned = Projected(
        pilot=pilot,
        truth=truth,
        limit=limit,
        n_readers=pilot.n_readers,
        inference=inference,
        power=0.8,
    )
    n_cases, n_shown = planned.least_cases(), 0
    for _ in range(n_studies):
        a, b, test = _study(scenario, n_cases, random)
        if scenario.is_margin:
            n_shown += against_margin(a, b, test, limit, inference).is_shown
        else:
            n_shown += against_goal(a, limit, inference).is_shown
    name = scenario.metric
    return [
        f"{name}(a) - {name}(b) > {limit.value:g}"
        if scenario.is_margin
        else f"{name}(a) > {limit.value:.2f}, at {truth:.2f}",
        " and ".join(scenario.features).replace("subgroups", "unpaired") or "simple",
        f"{planned.textbook_cases:,}",
        f"{n_cases:,}",
        f"{n_shown / n_studies:.1%}",
    ]


def table(pool: Executor, n_studies: int) -> Block:
    headers = ["claim", "design", "formula's cases", "plan's cases", "shown"]
    rows = list(pool.map(partial(row, n_studies), SCENARIOS))
    return Block(headers, rows, [False, False, True, True, True])


ABOUT = """
Studies of the size that `plan --claim` [scales from a pilot](planning.md#any-metric-or-design) go
through the tests of `claims`. The aim is that 80% show the claim. A panel has five readers or runs.
The pilot's variances are the mean of many large pilots, which leaves out one pilot's own error.
"""
