"""Verbal autopsy: one true cause and one answer per death, with the true values known exactly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from dxduck.metrics import registry
from dxduck.metrics.metric import Metric, Table
from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.arrays import Floats, Ints
from dxduck.stats.classical import methods
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design
from scenarios.scenario import Clusters

METRICS = registry.shown_in(Table.CAUSES)
SIZES = [(50, 5, 1), (50, 30, 1), (200, 5, 1), (200, 30, 1), (200, 15, 5), (2000, 15, 1)]


class Coder(NamedTuple):
    """Knows the cause of a share of the deaths, and draws its other answers from `guesses`."""

    knows: float
    guesses: Floats

    def values(self, shares: Floats) -> dict[str, float]:
        top1, chance = self.knows + (1 - self.knows) * shares @ self.guesses, 1 / len(shares)
        error = (1 - self.knows) * np.abs(shares - self.guesses).sum()
        return {
            "pccc": (top1 - chance) / (1 - chance),
            "csmf_accuracy": 1 - error / (2 * (1 - shares.min())),
        }


def rivals(shares: Floats) -> list[tuple[Coder, Coder]]:
    """Pairs with the same CSMF accuracy. In the last two, the sample biases it unequally."""
    even, commonest = np.full(len(shares), 1 / len(shares)), np.eye(len(shares))[0]
    guessing = Coder(0.5, even)
    as_wrong = 1 - 0.5 * np.abs(shares - even).sum() / np.abs(shares - commonest).sum()
    return [
        (guessing, guessing),
        (Coder(0.9, even), Coder(0.9, even)),
        (Coder(0.3, shares), Coder(0.8, shares)),
        (guessing, Coder(as_wrong, commonest)),
    ]


def answers(truth: Ints, answer: Ints, n_causes: int, units: Ints | None) -> Answers:
    n, wrong = len(truth), np.flatnonzero(truth != answer)
    is_listed = np.append(truth == answer, np.ones(len(wrong), bool))
    case, cause = np.append(np.arange(n), wrong), np.append(truth, answer[wrong])
    level, is_reference = np.where(is_listed, -1, np.nan), np.arange(len(case)) < n
    return Answers.of(
        Entries(n, n_causes, case, cause, level, is_listed, is_reference), Design.of(n, units)
    )


def _outcomes(
    n: int, shares: Floats, cluster_size: int, coders: tuple[Coder, Coder], n_studies: int
) -> Iterator[list[tuple[bool, bool]]]:
    """Yield, for each metric, whether the test is wrong and whether A's interval covers."""
    random, inference = np.random.default_rng([n, len(shares)]), Inference()

    def judged(metric: Metric, sides: list[Answers]) -> tuple[bool, bool]:
        a, b = (estimator(metric, side) for side in sides)
        true_a, true_b = (coder.values(shares)[metric.name] for coder in coders)
        test = a.test(b, methods.choose_method(metric, None, a.design), inference)
        low, high = a.interval(inference)
        lead = true_a - true_b
        is_false = lead < test.ci_low or lead > test.ci_high
        return test.p_value < 0.05 if abs(lead) < 1e-9 else is_false, low <= true_a <= high + 1e-9

    for _ in range(n_studies):
        clusters = Clusters(random, n, cluster_size)
        truth = np.searchsorted(np.cumsum(shares), ndtr(clusters.effect()))
        sides = []
        for coder in coders:
            guess = random.choice(len(shares), n, p=coder.guesses)
            answer = np.where(ndtr(clusters.effect()) < coder.knows, truth, guess)
            sides.append(answers(truth, answer, len(shares), clusters.units))
        yield [judged(metric, sides) for metric in METRICS]


def rates(n: int, n_causes: int, cluster_size: int, n_studies: int) -> Floats:
    """Return percentages by pair of rivals and metric: false positives, then coverage."""
    shares = 1 / np.arange(1, n_causes + 1)
    shares /= shares.sum()
    found = [list(_outcomes(n, shares, cluster_size, two, n_studies)) for two in rivals(shares)]
    percentages: Floats = 100 * np.mean(found, axis=1)
    return percentages


def table(n_studies: int) -> Block:
    rows = []
    for size in SIZES:
        found = rates(*size, n_studies).mean(axis=0)
        rows.append([*map(str, size), *(f"{false:.1f} / {covers:.1f}" for false, covers in found)])
    headers = ["deaths", "causes", "cluster size", *(metric.name for metric in METRICS)]
    return Block(headers, rows, [True] * len(headers))


ABOUT = """
The [causes](metrics.md#one-diagnosis-per-case) have shares proportional to 1, 1/2, 1/3 and so on.
A cell is the mean over four pairs of sources with equal CSMF accuracy, which share their seed. In
two of the pairs, the sample biases one source more than the other.
"""
