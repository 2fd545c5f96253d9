"""Two equal sources, tried on different cases: how often the unpaired test tells them apart."""

from concurrent.futures import Executor
from functools import partial
from itertools import product
from zlib import crc32

import numpy as np

from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.decisions.unpaired import UNPAIRED, overlapping_test, unpaired_test
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.panels import PanelEstimator
from scenarios import designs
from scenarios.designs_table import MOST_FALSE

METRICS = {
    "one diagnosis": ("sensitivity", "specificity", "ppv", "lr_positive", "auc"),
    "lists": ("top1", "mrr"),
    "grades": ("kappa_quadratic",),
}
DESIGNS = [(), ("clusters",), ("weights",), ("readers",), ("clusters", "readers"), ("overlap",)]
SIZES = (100, 400)  # of both sources together, split two to three


def rejections(n_studies: int, column: tuple[tuple[str, ...], int]) -> dict[str, float]:
    features, n_cases = column
    rejects: dict[str, int] = {}
    for name, number in product(METRICS, range(n_studies)):
        random = np.random.default_rng(
            [crc32(" ".join([name, *features]).encode()), n_cases, number]
        )
        population, inference = designs.POPULATIONS[name], Inference(seed=number)
        sides, group = designs.study(population, (*features, "subgroups"), n_cases, random)
        assert group is not None
        is_shared = random.random(len(group)) < 1 / 3 if "overlap" in features else False
        arms = [
            [each.among(((group == g) | is_shared)[each.design.places]) for each in sides[g]]
            for g in (0, 1)
        ]
        for metric in (each for each in population.metrics if each.name in METRICS[name]):
            a, b = ([estimator(metric, each) for each in arm] for arm in arms)
            if "overlap" in features:
                result = overlapping_test(a[0], b[0], n_cases, inference)
            elif len(a) == 1:
                result = unpaired_test(a[0], b[0], UNPAIRED, inference)
            else:
                both = [
                    two
                    for two in zip(a, b, strict=True)
                    if not np.isnan(two[0].value + two[1].value)
                ]
                first, second = (PanelEstimator(metric, [two[i] for two in both]) for i in (0, 1))
                result = first.test(second, True, inference)
            rejects[metric.name] = rejects.get(metric.name, 0) + (result.p_value < 0.05)
    return {name: 100 * n / n_studies for name, n in rejects.items()}


def table(pool: Executor, n_studies: int) -> Block:
    columns = list(product(DESIGNS, SIZES))
    found = list(pool.map(partial(rejections, n_studies), columns))
    rows = [
        [
            " and ".join(features) or "simple",
            str(size),
            *(f"{rate:.1f}{'!' if rate > MOST_FALSE else ''}" for rate in rates.values()),
        ]
        for (features, size), rates in zip(columns, found, strict=True)
    ]
    headers = ["design", "cases", *found[0]]
    return Block(headers, rows, [False, *(True for _ in headers[1:])])


ABOUT = """
Two equal sources are tried on [different patients](counts.md#tests-on-different-patients), who are
split between them two to three. With `overlap`, both also get a third of the other's. A cell is the
percentage of false positives.
"""
