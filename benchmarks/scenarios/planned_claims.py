"""Does a study of the size that `plan --claim` gives show all of its claims as often as it should?

These studies are drawn apart from `plan`'s sums and simulations, and go through the tests that
`claims` runs. Clusters are Dirichlet-multinomial here, or share a normal effect on the scores.
"""

from dataclasses import replace
from functools import partial
from math import sqrt
from typing import Any

import numpy as np
from scipy import special

from dxduck.analysis.claim_syntax import Claim, parse_claim
from dxduck.analysis.plan import plan
from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.present.cells import Block
from dxduck.stats import Inference
from dxduck.stats.arrays import Flags, Floats, Ints
from dxduck.stats.classical.methods import choose_method
from dxduck.stats.decisions.claims import against_goal, against_margin
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design

Stated = dict[str, Any]
RATES = {"sensitivity": 0.9, "specificity": 0.85, "prevalence": 0.3}
CLUSTERS = {"cluster_size": 4, "icc": 0.3}
PLANS: list[tuple[list[str], Stated]] = [
    (["sensitivity(a) > 0.8"], {"sensitivity": 0.9, "prevalence": 0.3}),
    (["sensitivity(a) > 0.8"], {"sensitivity": 0.99, "prevalence": 0.03}),
    (["accuracy(a) < 0.3"], {"proportion": 0.2}),
    (["accuracy(a) > accuracy(b)"], {"proportion": 0.7, "difference": 0.1, "discordant": 0.25}),
    (["accuracy(a) > accuracy(b) - 0.05"], {"proportion": 0.98, "discordant": 0.01}),
    (["sensitivity(a) > 0.8", "specificity(a) > 0.78"], RATES),
    (
        ["sensitivity(a) > 0.8", "specificity(a) > specificity(b) - 0.05"],
        {**RATES, "discordant": 0.1},
    ),
    (
        ["accuracy(a) > accuracy(b) - 0.1", "accuracy(a) < accuracy(b) + 0.1"],
        {"proportion": 0.8, "discordant": 0.2},
    ),
    (["auc(a) > 0.8"], {"auc": 0.88, "prevalence": 0.3}),
    (["auc(a) > 0.75"], {"auc": 0.8, "prevalence": 0.3}),
    (["auc(a) > auc(b) - 0.05"], {"auc": 0.85, "prevalence": 0.3, "correlation": 0.5}),
    (["accuracy(a) > 0.7"], {"proportion": 0.8, **CLUSTERS}),
    (["accuracy(a) > accuracy(b) - 0.1"], {"proportion": 0.8, "discordant": 0.2, **CLUSTERS}),
    (["sensitivity(a) > 0.8", "specificity(a) > 0.78"], {**RATES, **CLUSTERS}),
    (["auc(a) > 0.8"], {"auc": 0.88, "prevalence": 0.3, **CLUSTERS}),
    (
        ["auc(a) > 0.8", "sensitivity(a) > 0.75"],
        {"auc": 0.88, "sensitivity": 0.87, "prevalence": 0.3},
    ),
]


def reached(texts: list[str], stated: Stated, n_cases: int, n_studies: int) -> float:
    """Return the share of seeded studies of this size that show every claim."""
    random, claims = np.random.default_rng(1), [parse_claim(text) for text in texts]
    draw = _scored if "auc" in stated else _called
    units = np.arange(n_cases) // stated["cluster_size"] if "icc" in stated else None
    n_reached = 0
    for _ in range(n_studies):
        design = Design.of(n_cases, units)
        sides = [Answers.of(each, design) for each in draw(random, stated, n_cases, units)]
        n_reached += all(_is_shown(claim, sides) for claim in claims)
    return n_reached / n_studies


def _is_shown(claim: Claim, sides: list[Answers]) -> bool:
    metric = registry.require(claim.metric, Level.DIAGNOSIS)
    a, b = (estimator(metric, each) for each in sides)
    if len(claim.sources) == 1:
        return against_goal(a, claim.limit, Inference()).is_shown
    usual = partial(a.test, b, choose_method(metric, None, a.design))
    return against_margin(a, b, usual, claim.limit, Inference()).is_shown


def _cells(
    random: np.random.Generator, chances: Floats, stated: Stated, n: int, units: Ints | None
) -> Ints:
    if units is not None:
        chances = random.dirichlet(chances * (1 / stated["icc"] - 1), units.max() + 1)[units]
    return np.asarray((random.random((n, 1)) > chances.cumsum(axis=-1)).sum(axis=1))


def _called(
    random: np.random.Generator, stated: Stated, n: int, units: Ints | None
) -> list[Entries]:
    """A case is ill or not, and is got right by A alone, by both, by B alone or by neither."""
    prevalence, lead = stated.get("prevalence", 0.5), stated.get("difference", 0)
    only_a, only_b = ((stated.get("discordant", 0.01) + sign * lead) / 2 for sign in (1, -1))
    chances = []
    for name, share in (("sensitivity", prevalence), ("specificity", 1 - prevalence)):
        rate = stated.get(name) or stated.get("proportion", 0.5)
        chances += [share * each for each in (only_a, rate - only_a, only_b, 1 - rate - only_b)]
    cell = _cells(random, np.array(chances), stated, n, units)
    is_ill = cell < 4
    unscored = Entries.of_classifier(is_ill, np.zeros(n))
    return [
        replace(unscored, is_usual=np.isin(cell % 4, own) == is_ill) for own in ((0, 1), (1, 2))
    ]


def _scored(
    random: np.random.Generator, stated: Stated, n: int, units: Ints | None
) -> list[Entries]:
    prevalence, r = stated["prevalence"], stated.get("correlation", 0)
    is_ill: Flags = _cells(random, np.array([prevalence, 1 - prevalence]), stated, n, units) == 0
    noise, shared = random.multivariate_normal([0, 0], [[1, r], [r, 1]], (2, n))
    if units is not None:  # a cluster moves the two classes' scores apart, or together
        effect = shared[units] * np.where(is_ill, 1, -1)[:, None]
        noise = sqrt(1 - stated["icc"]) * noise + sqrt(stated["icc"]) * effect
    shift = sqrt(2) * special.ndtri(stated["auc"])
    cut = shift - special.ndtri(stated.get("sensitivity", 0.5))
    return [
        replace(Entries.of_classifier(is_ill, scores), is_usual=scores > cut)
        for scores in noise.T + shift * is_ill
    ]


def row(texts: list[str], stated: Stated, n_studies: int) -> list[str]:
    rows = plan(claim=texts, **stated)
    first, n_cases = rows.iloc[0], int(rows["n_cases"].iloc[0])
    return [
        " and ".join(texts),
        ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in stated.items()),
        f"{rows['n_by_formula'].max():,}",
        f"{n_cases:,}",
        f"{'≥ ' if first['is_lower_bound'] else ''}{first['chance_of_all']:.1%}",
        f"{reached(texts, stated, n_cases, n_studies):.1%}",
    ]


def table(n_studies: int) -> Block:
    headers = [
        "claims",
        "expected",
        "formula's cases",
        "plan's cases",
        "plan's chance",
        "all shown",
    ]
    rows = [row(*each, n_studies) for each in PLANS]
    return Block(headers, rows, [False, False, True, True, True, True])


ABOUT = """
Studies of the size that [`plan --claim`](planning.md#for-a-protocols-claims) gives go through the
tests of `claims`. The aim is that 80% show all their claims. An AUC in clusters has power to spare,
because `plan` takes `--icc` as the correlation of two cases' parts in the area, and these studies'
scores give less than that.
"""
