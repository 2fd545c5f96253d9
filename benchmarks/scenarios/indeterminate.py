"""Two tests whose unclear scores are indeterminate, and by intention to diagnose wrong."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from dxduck.analysis.indeterminate import RATES
from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from scenarios.scenario import Clusters, Scenario

_PREVALENCE, _SHIFT = 0.35, 2.2
_GREY_ZONE = 0.3  # on each side of the cut, in standard deviations: about 13% of the results


@dataclass(frozen=True)
class Inconclusive:
    cluster_size: int = 1

    def __call__(self, random: np.random.Generator, n: int) -> tuple[Answers, Answers]:
        clusters = Clusters(random, n, self.cluster_size)
        is_ill, difficulty = special.ndtr(clusters.effect()) < _PREVALENCE, clusters.effect()
        noise = 0.7 * (difficulty + np.array([clusters.effect(), clusters.effect()]))
        scores = _SHIFT * (is_ill - 0.5) + noise
        is_unclear = np.abs(scores) < _GREY_ZONE
        calls = np.where(is_unclear, ~is_ill, scores > 0)

        def answers(side: int) -> Answers:
            entries = Entries.of_classifier(is_ill, scores[side])
            return Answers.of(replace(entries, is_usual=calls[side]), clusters.design)

        return answers(0), answers(1)


_RATES = [registry.require(name, Level.DIAGNOSIS) for name in RATES]
_scenario = partial(Scenario, metrics=_RATES, tests_on_curve=False)
SCENARIOS = [
    *(_scenario(f"{n} by intention", n, [Inconclusive()]) for n in (50, 200)),
    _scenario("200 by intention, clustered", 200, [Inconclusive(3)]),
]


ABOUT = """
Two equal tests have about 13% of their results indeterminate, and are analysed by
[intention to diagnose](flow.md#the-two-analyses). Clusters average 3 cases.
"""
