"""Do the intervals of agreement cover, and do the tests of ordered classes hold their level?"""

from concurrent.futures import Executor
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, product

import numpy as np

from dxduck.analysis.ratings import Votes
from dxduck.metrics import forms, registry
from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.arrays import Ints
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design
from scenarios import designs
from scenarios.designs_table import LEAST_COVERED, MOST_FALSE

_KAPPA = registry.OF_ORDER[0]
# The cuts of a normal between the classes, and each rater's noise.
SCALES = {
    "four even classes": ((-0.67, 0, 0.67), 0.6),
    "close agreement": ((-0.67, 0, 0.67), 0.15),
    "a rare class": ((1.3,), 0.4),
}
SIZES = (30, 100)
DESIGNS = [(), ("clusters",), ("weights",), ("readers",), ("clusters", "readers")]


def _coefficients(ratings: Ints, n_classes: int) -> dict[str, Estimator | PanelEstimator]:
    """Take a row per rater and a column per case."""
    n_raters, n = ratings.shape
    design = Design.of(n)

    def kappa(one: Ints, other: Ints, power: int) -> Estimator:
        is_usual, is_reference = (np.eye(n_classes, dtype=bool)[each] for each in (one, other))
        case, diagnosis = np.nonzero(is_usual | is_reference)
        usual, truth = is_usual[case, diagnosis], is_reference[case, diagnosis]
        entries = Entries(n, n_classes, case, diagnosis, np.where(usual, -1, np.nan), usual, truth)
        answers = replace(
            Answers.of(entries, design), class_places=lambda: np.arange(n_classes) + 1.0
        )
        return estimator(replace(_KAPPA, form=forms.WeightedKappa(power)), answers)  # type: ignore[arg-type]

    flags = np.ones(ratings.size, bool)
    entries = Entries(
        n, n_classes, np.tile(np.arange(n), n_raters), ratings.ravel(), flags * -1.0, flags, flags
    )
    votes = Votes(entries, np.full(n, n_raters), design, has_lists=False).on_all()
    pairs = [kappa(*two, 0) for two in combinations(ratings, 2)]
    return {
        "Cohen": pairs[0],
        "linear": kappa(ratings[0], ratings[1], 1),
        "quadratic": kappa(ratings[0], ratings[1], 2),
        "Light": PanelEstimator(
            pairs[0].metric, [each for each in pairs if not np.isnan(each.value)], True
        ),
        "Fleiss": estimator(replace(_KAPPA, form=forms.ManyRaters("fleiss")), votes),
        "AC1": estimator(replace(_KAPPA, form=forms.ManyRaters("gwet")), votes),
    }


def _drawn(scale: str, n_cases: int, seed: int) -> dict[str, Estimator | PanelEstimator]:
    (cuts, noise), random = SCALES[scale], np.random.default_rng([n_cases, seed])
    seen = random.normal(size=n_cases) + noise * random.normal(size=(4, n_cases))
    return _coefficients(np.searchsorted(cuts, seen), len(cuts) + 1)


@cache
def _truths(scale: str) -> dict[str, float]:
    return {name: each.value for name, each in _drawn(scale, 300_000, 0).items()}


def coverage(n_studies: int, column: tuple[str, int]) -> dict[str, float]:
    """Return the percentage of the intervals that cover, for four raters or two of them."""
    covers: dict[str, list[bool]] = {}
    for seed in range(n_studies):
        for name, each in _drawn(*column, seed).items():
            low, high = each.interval(Inference())
            if not np.isnan(low):
                covers.setdefault(name, []).append(low <= _truths(column[0])[name] <= high)
    return {name: 100 * float(np.mean(each)) for name, each in covers.items()}


def of_grades(n_studies: int, column: tuple[tuple[str, ...], int]) -> dict[str, str]:
    metrics = designs.POPULATIONS["grades"].metrics
    found = np.array(
        [
            [rates for _, *rates in designs.outcomes("grades", *column, number, metrics)]
            for number in range(n_studies)
        ],
        float,
    )
    false, covered = (
        100 * np.nansum(found[..., 0], 0) / n_studies,
        100 * np.nanmean(found[..., 1], 0),
    )
    return {
        metric.name: f"{one:.1f}{'!' * int(one > MOST_FALSE)} / {_covered(other)}"
        for metric, one, other in zip(metrics, false, covered, strict=True)
    }


def tables(pool: Executor, n_studies: int) -> list[Block]:
    scales, drawings = list(product(SCALES, SIZES)), list(product(DESIGNS, (50, 200)))
    covered = list(pool.map(partial(coverage, n_studies), scales))
    tested = list(pool.map(partial(of_grades, n_studies), drawings))
    of_raters = [
        [scale, str(size), *map(_covered, own.values())]
        for (scale, size), own in zip(scales, covered, strict=True)
    ]
    of_sources = [
        [" and ".join(features) or "simple", str(size), *own.values()]
        for (features, size), own in zip(drawings, tested, strict=True)
    ]
    return [
        Block(headers, rows, [False, *(True for _ in headers[1:])], title)
        for headers, rows, title in (
            (["scale", "cases", *covered[0]], of_raters, "Agreement"),
            (["design", "cases", *tested[0]], of_sources, "Ordered classes"),
        )
    ]


def _covered(rate: float) -> str:
    return f"{rate:.1f}{'!' if rate < LEAST_COVERED else ''}"


ABOUT = """
The first table is the coverage of the intervals of [agreement](counts.md#agreement). Light's and
Fleiss's kappa and AC1 are of four raters, and the others of two. The second table compares two
equal sources on five [ordered classes](counts.md#ordered-classes), and its cells read as usual.
"""
