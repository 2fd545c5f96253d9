"""Do audited intervals and tests hold their level, whatever the judge, and what do they gain?"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import special

from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.present.cells import Block
from dxduck.stats import mcnemar, paired_t
from dxduck.stats.arrays import Floats
from dxduck.stats.classical.proportions import mean_interval
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import DEFAULT
from dxduck.stats.variance.design import Design

N_CASES, AUDITS, RATES, METRICS = 200, (20, 40, 80), (0.5, 0.9), ("top5", "mrr")
_PLACES = np.array([0.7, 0.15, 0.08, 0.04, 0.03])  # where a right diagnosis stands in its list
_RECIPROCALS = 1 / np.arange(1, len(_PLACES) + 1)


class Judge(NamedTuple):
    """How often it accepts a list that holds a right diagnosis, and one that holds none."""

    right: float
    wrong: float


# How each judge treats source A, and source B.
JUDGES = {
    "strict": (Judge(0.6, 0),) * 2,
    "lenient": (Judge(1, 0.4),) * 2,
    "good": (Judge(0.95, 0.05),) * 2,
    "favours A": (Judge(1, 0.3), Judge(0.85, 0)),
    "coin": (Judge(0.5, 0.5),) * 2,
}


class Outcome(NamedTuple):
    """Rates are in percent, and widths are shares of the width from the audited cases alone."""

    coverage: float
    width: float
    false_positives: float
    difference_width: float


def corrected(judged: Floats, true: Floats, design: Design | None = None) -> Estimator:
    """Return a mean of these values, of which the first have true ones too."""
    design = design or Design.of(len(judged))
    is_audited = np.arange(len(judged)) < len(true)

    def answers(values: Floats, own: Design) -> Answers:
        entries = Entries.of_classifier(values > 0, values)
        return replace(Answers.of(entries, own), case_values=lambda _: values)

    both = answers(judged, design).audited(is_audited, answers(true, design.among(is_audited)))
    return estimator(registry.require("mrr", Level.SOURCE), both)


def simulate(
    judge: str, metric: str, rate: float, n_studies: int, n_for_width: int = 400
) -> dict[int, Outcome]:
    """Audit the same studies at each size. A and B are equal, and find the same cases hard.

    Widths come from the first studies.
    """
    random = np.random.default_rng(crc32(f"{judge} {metric} {rate}".encode()))
    shape = n_studies, N_CASES
    hardness = random.normal(size=shape)
    worth = _RECIPROCALS if metric == "mrr" else np.ones(len(_PLACES))
    sides = []
    for habit in JUDGES[judge]:
        is_hit = (hardness + random.normal(size=shape)) / np.sqrt(2) < special.ndtri(rate)
        is_accepted = random.random(shape) < np.where(is_hit, habit.right, habit.wrong)
        value = random.choice(worth, shape, p=_PLACES)
        sides.append((value * is_accepted, value * is_hit))
    (_, true_a), (_, true_b), design = *sides, Design.of(N_CASES)
    target = rate * worth @ _PLACES

    def outcome(n: int) -> Outcome:
        def bounds(study: int) -> tuple[float, ...]:
            a, b = (corrected(judged[study], true[study, :n], design) for judged, true in sides)
            test = a.test(b, "ppi", DEFAULT)
            return *a.interval(DEFAULT), test.ci_low, test.ci_high

        low, high, least, most = np.transpose([bounds(study) for study in range(n_studies)])
        alone = _widths_alone(true_a[:n_for_width, :n], true_b[:n_for_width, :n], metric)
        return Outcome(
            100 * np.mean((low <= target) & (target <= high)),
            np.mean((high - low)[:n_for_width]) / alone[0],
            100 * np.mean((least > 0) | (most < 0)),
            np.mean((most - least)[:n_for_width]) / alone[1],
        )

    return {n: outcome(n) for n in AUDITS}


def table(n_studies: int) -> Block:
    rows = []
    for metric, rate, judge in product(METRICS, RATES, JUDGES):
        outcomes = simulate(judge, metric, rate, n_studies).values()
        cells = [
            f"{each.false_positives:.1f} / {each.coverage:.1f}, "
            f"{each.width:.2f} / {each.difference_width:.2f}"
            for each in outcomes
        ]
        rows.append([metric, f"{rate:.0%}", judge, *cells])
    headers = ["metric", "hits", "judge", *(f"{n} audited" for n in AUDITS)]
    return Block(headers, rows, [False, True, False, *(True for _ in AUDITS)], n_keys=3)


def _widths_alone(true_a: Floats, true_b: Floats, metric: str) -> tuple[float, float]:
    """Return the mean widths that `--ci` and `compare` give on the audited cases."""
    test = paired_t if metric == "mrr" else mcnemar
    results = [test(a, b) for a, b in zip(true_a, true_b, strict=True)]
    return (
        float(np.mean([np.diff(mean_interval(a, None, DEFAULT)) for a in true_a])),
        float(np.nanmean([each.ci_high - each.ci_low for each in results])),
    )


ABOUT = """
A person [audits](judges.md#the-audit) some of 200 cases. Two equally good sources have a right
diagnosis in 50% or 90% of their lists. A cell reads **false positives / coverage, width of the
mean's interval / width of the difference's**. A width is a share of the width from the audited
cases alone, over the first 400 studies.

| Judge | Accepts right lists | Accepts wrong lists |
| --- | ---: | ---: |
| strict | 60% | 0% |
| lenient | 100% | 40% |
| good | 95% | 5% |
| favours A | A 100%, B 85% | A 30%, B 0% |
| coin | 50% | 50% |
"""
