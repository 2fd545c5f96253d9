"""Does a study of the size that `plan` gives reach its goal, by the methods that analyse it?

These studies are drawn apart from `plan`'s own sums and simulations, and go through the estimators
that `--ci` and `compare` use. Clusters are beta-binomial here, which `plan`'s are not.
"""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np
from scipy import special

from dxduck.analysis.plan import plan
from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.arrays import Flags, Floats, Ints
from dxduck.stats.classical import methods
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design

GOALS: list[dict[str, Any]] = [
    {"sensitivity": 0.9, "prevalence": 0.2, "margin": 0.05},
    {"sensitivity": 0.98, "prevalence": 0.1, "margin": 0.05},
    {"specificity": 0.8, "prevalence": 0.2, "margin": 0.05},
    {"proportion": 0.5, "margin": 0.1},
    {"auc": 0.8, "prevalence": 0.3, "margin": 0.05},
    {"auc": 0.9, "prevalence": 0.1, "margin": 0.02},
    {"proportion": 0.7, "margin": 0.08, "cluster_size": 4, "icc": 0.3},
    {"proportion": 0.7, "difference": 0.1, "discordant": 0.25},
    {"sensitivity": 0.9, "prevalence": 0.3, "difference": 0.15},
    {"auc": 0.85, "prevalence": 0.3, "difference": 0.07, "correlation": 0.5},
    {"proportion": 0.7, "difference": 0.1, "discordant": 0.25, "cluster_size": 4, "icc": 0.3},
]


@dataclass(frozen=True)
class Planned:
    """A row of `plan`, with the options that made it."""

    options: dict[str, Any]
    row: dict[Any, Any]

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Planned":
        [row] = plan(**options).to_dict("records")
        return cls(options, row)

    def reached(self, n_cases: int, n_studies: int) -> float:
        """Return the share of seeded studies of this size that reach the goal."""
        random, inference = np.random.default_rng(1), Inference()
        name = self.row["metric"].replace("proportion", "accuracy")
        metric, n_reached = registry.require(name, Level.DIAGNOSIS), 0
        for _ in range(n_studies):
            a, b = (estimator(metric, each) for each in self._study(random, n_cases))
            if "margin" in self.row:
                low, high = a.interval(inference)
                n_reached += (high - low) / 2 <= self.row["margin"]
            else:
                method = methods.choose_method(metric, None, a.design)
                test = a.test(b, method, inference)
                n_reached += test.p_value < 1 - inference.level and test.difference > 0
        return n_reached / n_studies

    def _study(self, random: np.random.Generator, n: int) -> list[Answers]:
        is_ill = random.random(n) < self.row.get("prevalence", 0.5)
        units = np.arange(n) // self.options["cluster_size"] if "icc" in self.options else None
        if self.row["metric"] == "auc":
            sides = [Entries.of_classifier(is_ill, each) for each in self._scores(random, is_ill)]
        else:
            unscored = Entries.of_classifier(is_ill, np.zeros(n))
            sides = [
                replace(unscored, is_usual=is_right == is_ill)
                for is_right in self._outcomes(random, n, units)
            ]
        return [Answers.of(entries, Design.of(n, units)) for entries in sides]

    def _scores(self, random: np.random.Generator, is_ill: Flags) -> Floats:
        areas = self.row["expected"] - np.array([[0], [self.row.get("difference", 0)]])
        r = self.row.get("correlation", 0)
        noise = random.multivariate_normal([0, 0], [[1, r], [r, 1]], len(is_ill)).T
        scores: Floats = noise + sqrt(2) * special.ndtri(areas) * is_ill
        return scores

    def _outcomes(self, random: np.random.Generator, n: int, units: Ints | None) -> list[Flags]:
        """Whether A is right in each case, and whether B is."""
        rate, lead = self.row["expected"], self.row.get("difference", 0)
        only_a, only_b = ((self.row.get("discordant", 0) + sign * lead) / 2 for sign in (1, -1))
        chances = np.array([only_a, rate - only_a, only_b, 1 - rate - only_b])
        if units is not None:
            concentration = 1 / self.options["icc"] - 1
            chances = random.dirichlet(chances * concentration, units.max() + 1)[units]
        cell = (random.random((n, 1)) > chances.cumsum(axis=-1)).sum(axis=1)
        return [np.isin(cell, (0, 1)), np.isin(cell, (1, 2))]


def table(n_studies: int) -> Block:
    rows = []
    for planned in map(Planned.of, GOALS):
        stated = (f"{name.replace('_', ' ')} {value}" for name, value in planned.options.items())
        rows.append([", ".join(stated)])
        for n_cases in (planned.row["n_by_formula"], planned.row["n_cases"]):
            rows[-1] += [f"{n_cases:,}", f"{planned.reached(n_cases, n_studies):.0%}"]
    headers = ["plan", "formula's cases", "reach the goal", "plan's cases", "reach the goal"]
    return Block(headers, rows, [False, True, True, True, True])


ABOUT = """
Studies of the size that [`plan`](planning.md) gives are drawn by separate code, and analysed as
`--ci` and `compare` do. The aim is that 80% reach the goal.
"""
