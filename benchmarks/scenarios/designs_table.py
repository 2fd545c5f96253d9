"""Run the studies of `designs`, and count their misses by design and by metric."""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from dxduck.present.cells import Block
from scenarios.designs import DESIGNS, POPULATIONS, fits, kind_of, outcomes

MOST_FALSE, LEAST_COVERED, MOST_COVERED = 6.5, 93, 98.5
N_CASES = 200
_PANELS_TURNS = (
    4  # a panel costs ten sources, so each of its studies takes a quarter of the metrics
)
_CHANCE = 0.001


def of_design(population: str, features: tuple[str, ...], numbers: range) -> pd.DataFrame:
    """Return a row per metric and study: whether the test rejects, and the interval covers."""
    metrics, turns = POPULATIONS[population].metrics, _PANELS_TURNS if kind_of(features) else 1
    rows = pd.DataFrame(
        [
            outcome
            for number in numbers
            if (own := metrics[number % turns :: turns])
            for outcome in outcomes(population, features, N_CASES, number, own)
        ],
        columns=["metric", "rejects", "covers"],
    ).astype({"rejects": float, "covers": float})
    return rows.assign(population=population, design=" + ".join(features) or "plain")


def simulate(pool: Executor, n_studies: int) -> pd.DataFrame:
    cells = [each for each in product(POPULATIONS, DESIGNS) if fits(*each)]
    jobs = [pool.submit(of_design, *each, range(n_studies)) for each in cells]
    return pd.concat(job.result() for job in jobs)


def tables(rows: pd.DataFrame) -> Iterator[Block]:
    yield _table(rows, "design", "population", "Each design, over its metrics")
    kinds = {" + ".join(each) or "plain": _kind(each) for each in DESIGNS}
    rows = rows.assign(kind=rows["design"].map(kinds))
    for population, own in rows.groupby("population", sort=False):
        yield _table(own, "metric", "kind", f"Each metric of {population}, over the designs")
    yield _misses(rows)


def _kind(features: tuple[str, ...]) -> str:
    if "subgroups" in features:
        return "gaps"
    return "audits" if "audit" in features else "panels" if kind_of(features) else "others"


def _cell(rows: pd.DataFrame) -> str:
    false, covered = 100 * rows["rejects"].sum() / len(rows), 100 * rows["covers"].mean()
    mark = "!" if covered < LEAST_COVERED else "+" if covered > MOST_COVERED else ""
    return f"{false:.1f}{'!' if false > MOST_FALSE else ''} / {covered:.1f}{mark}"


def _table(rows: pd.DataFrame, down: str, across: str, title: str) -> Block:
    cells = {key: _cell(own) for key, own in rows.groupby([down, across])}
    columns = list(rows[across].unique())
    body = [[name, *(cells.get((name, c), "") for c in columns)] for name in rows[down].unique()]
    return Block([down, *columns], body, [False, *(True for _ in columns)], title)


def _misses(rows: pd.DataFrame) -> Block:
    """List the single cells that miss their aim by more than chance allows."""
    body = []
    for keys, own in rows.groupby(["population", "design", "metric"], sort=False):
        counts = own["rejects"].sum(), (own["covers"] == 0).sum()
        limits = stats.binom.isf(
            _CHANCE, len(own), np.array([MOST_FALSE, 100 - LEAST_COVERED]) / 100
        )
        if (np.array(counts) > limits).any():
            body.append([*map(str, keys), str(len(own)), _cell(own)])
    headers = ["population", "design", "metric", "studies", "result"]
    return Block(headers, body, [False, False, False, True, True], "Clear misses", 3)


ABOUT = """
Every metric runs under each feature of a [design](design.md), alone and with each other feature.
A study has 200 cases and two equal sources. A panel has five readers or runs a side, and each of
its studies takes a quarter of the metrics. The population *answers* has costs (σ = 1) and stated
confidences. `+` marks coverage above 98.5.

One metric under one design has too few studies to judge. So the tables pool each design over its
metrics, and each metric over the designs. The metrics share their studies, so pooling them may not
reduce a design's standard error, which is twice as large for a panel. The last table lists the
single combinations that miss by more than chance allows (p < 0.001).
"""
