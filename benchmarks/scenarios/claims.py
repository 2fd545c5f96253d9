"""How often a claim is wrongly shown when the truth lies exactly at its limit."""

from concurrent.futures import Executor
from functools import partial
from itertools import product
from zlib import crc32

import numpy as np

from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.classical.methods import choose_method
from dxduck.stats.decisions.claims import Limit, Side, Test, against_goal, against_margin
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from scenarios import designs

MOST_SHOWN = 3.5  # percent
SKILLS = (0.2, 0.5)  # a sensitivity of about .84 against .90, and a specificity of .92 against .95
METRICS = {"one diagnosis": ("sensitivity", "specificity", "auc"), "lists": ("top1",)}
DESIGNS = [(), ("clusters",), ("readers",), ("clusters", "readers"), ("weights",)]
SIZES = (50, 200)


def outcomes(name: str, features: tuple[str, ...], n_cases: int, number: int) -> dict[str, bool]:
    """Return whether one study shows each goal and each margin."""
    random = np.random.default_rng([crc32(" ".join([name, *features]).encode()), n_cases, number])
    population, kind = designs.POPULATIONS[name], designs.kind_of(features)
    sides, _ = designs.study(population, features, n_cases, random, SKILLS)
    truths = [designs.truths(name, kind, skill) for skill in SKILLS]
    inference, shown = Inference(seed=number), {}
    for metric in (each for each in population.metrics if each.name in METRICS[name]):
        first, second = ([estimator(metric, each) for each in side] for side in sides)
        if np.isnan(first[0].value):
            continue
        own, other, test = compared(first, second, kind)
        goal, better = (each[metric.name] for each in truths)
        at_goal = against_goal(own, Limit(goal, is_floor=True), inference)
        at_margin = against_margin(own, other, test, Limit(goal - better, is_floor=True), inference)
        shown[f"{metric.name}, goal"] = at_goal.is_shown
        shown[f"{metric.name}, margin"] = at_margin.is_shown
    return shown


def compared(a: list[Estimator], b: list[Estimator], kind: str | None) -> tuple[Side, Side, Test]:
    if kind is None:
        return a[0], b[0], partial(a[0].test, b[0], choose_method(a[0].metric, None, a[0].design))
    first, second = (PanelEstimator(side[0].metric, side) for side in (a, b))
    return first, second, partial(first.test, second, kind != "runs")


def simulate(n_studies: int, column: tuple[tuple[str, ...], int]) -> dict[str, float]:
    """Return the percentage of studies that show each claim."""
    shown: dict[str, list[bool]] = {}
    for name, number in product(METRICS, range(n_studies)):
        for claim, is_shown in outcomes(name, *column, number).items():
            shown.setdefault(claim, []).append(is_shown)
    return {claim: 100 * float(np.mean(each)) for claim, each in shown.items()}


def table(pool: Executor, n_studies: int) -> Block:
    columns = list(product(DESIGNS, SIZES))
    found = list(pool.map(partial(simulate, n_studies), columns))
    rows = [
        [" and ".join(features) or "simple", str(size), *map(_cell, rates.values())]
        for (features, size), rates in zip(columns, found, strict=True)
    ]
    headers = ["design", "cases", *found[0]]
    return Block(headers, rows, [False, *(True for _ in headers[1:])])


def _cell(rate: float) -> str:
    return f"{rate:.1f}{'!' if rate > MOST_SHOWN else ''}"


ABOUT = """
A cell is the percentage of studies that wrongly show a [claim](claims.md) whose truth lies exactly
at its limit. The aim is 2.5, and `!` marks over 3.5. A quarter of the cases are positive. Clusters
average three cases, and a panel has five readers. The new test has a sensitivity of about 0.84
against the old one's 0.90, and an AUC of 0.95 against 0.98.
"""
