"""Does a leaderboard's omnibus test hold its level, and do its ranks' intervals cover?"""

from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import special

from dxduck.present.cells import Block
from dxduck.stats import holm
from dxduck.stats.arrays import Floats, ratio
from dxduck.stats.decisions import ranking

SOURCES, CASES, RATES, METRICS = (3, 5, 10, 20), (50, 200), (0.5, 0.05), ("top1", "mrr")
ALPHA = 0.05
_PLACES = np.array([0.7, 0.15, 0.08, 0.04, 0.03])  # where a right diagnosis stands in its list
_RECIPROCALS = 1 / np.arange(1, len(_PLACES) + 1)
_COPY_NOISE = 0.3  # how far a near copy strays from its original


class Field(NamedTuple):
    """The sources' true standing."""

    reach: float = 0  # from the worst to the best, in probits
    has_copies: bool = False  # two thirds of the sources are near copies of one
    has_styles: bool = False  # every other source is right first or not at all, for an equal mean


FIELDS = {
    "equal": Field(),
    "near copies": Field(has_copies=True),
    "near": Field(0.2),
    "spread": Field(1.5),
    "unlike lists": Field(has_styles=True),
}


class Outcome(NamedTuple):
    """In percent of the studies."""

    rejected: float
    rejected_uncorrected: float
    rejected_by_holm: float
    covered: float  # every source's true rank at once; of tied sources, all the places they share


def draw(
    field: str, metric: str, rate: float, shape: tuple[int, int, int]
) -> tuple[Floats, Floats]:
    """Return values by study, case and source, and the true merits. Some cases are hard for all."""
    random = np.random.default_rng(crc32(f"{field} {metric} {rate} {shape}".encode()))
    (reach, has_copies, has_styles), n_sources = FIELDS[field], shape[-1]
    own = random.standard_normal(shape, np.float32)
    if has_copies:
        copies = own[..., 1 : max(2, 2 * n_sources // 3)]
        copies[:] = (own[..., :1] + _COPY_NOISE * copies) / np.hypot(1, _COPY_NOISE)
    hardness = (random.standard_normal((*shape[:2], 1), np.float32) + own) / np.sqrt(2)
    merits = special.ndtr(special.ndtri(rate) + reach * np.linspace(0.5, -0.5, n_sources))
    if metric == "top1":
        return (hardness < special.ndtri(merits)) * 1.0, merits
    is_terse = has_styles & (np.arange(n_sources) % 2 == 1)
    found = np.where(is_terse, merits * (_PLACES @ _RECIPROCALS), merits)
    worth = np.where(is_terse, 1, random.choice(_RECIPROCALS, shape, p=_PLACES))
    return worth * (hardness < special.ndtri(found)), merits


def p_values(values: Floats, metric: str) -> Floats:
    """McNemar's exact test or the t test of every two sources, for all studies at once.

    A test holds these equal to the product's, before it widens those of a source with no hit.
    """
    n_cases, (a, b) = values.shape[1], np.triu_indices(values.shape[-1], 1)
    products, sums = values.transpose(0, 2, 1) @ values, values.sum(axis=1)
    lead = sums[:, a] - sums[:, b]
    squares = products[:, a, a] + products[:, b, b] - 2 * products[:, a, b]
    if metric == "top1":
        fewer = (squares - np.abs(lead)) / 2
        exact: Floats = np.minimum(2 * special.bdtr(fewer, squares.astype(int), 0.5), 1)
        return exact
    variance = np.maximum(squares - lead**2 / n_cases, 0) * n_cases / (n_cases - 1)
    t = np.nan_to_num(ratio(np.abs(lead), np.sqrt(variance)))
    found: Floats = 2 * special.stdtr(n_cases - 1, -t)
    return found


def simulate(
    field: str, metric: str, rate: float, n_cases: int, n_sources: int, n_studies: int
) -> Outcome:
    values, merits = draw(field, metric, rate, (n_studies, n_cases, n_sources))
    best, worst = ranking.rank_bounds(merits[:, None] > merits)
    (a, b), outcomes = np.triu_indices(n_sources, 1), []
    for study, raw in zip(values, p_values(values, metric), strict=True):
        is_clear = np.zeros((n_sources, n_sources), bool)
        is_clear[a, b] = is_clear[b, a] = holm(raw) < ALPHA
        means = study.mean(axis=0)
        low, high = ranking.rank_bounds(is_clear & (means[:, None] > means))
        test = ranking.Omnibus(ranking.HOLM) if FIELDS[field].reach else ranking.within_cases(study)
        is_covered = np.all((low <= best) & (worst <= high))
        outcomes.append((test.p_adjusted < ALPHA, test.p_value < ALPHA, is_clear.any(), is_covered))
    return Outcome(*100 * np.array(outcomes).mean(axis=0))


def table(n_studies: int) -> Block:
    """Each cell is the worst of its numbers of sources and cases."""
    rows = []
    for metric, rate, field in product(METRICS, RATES, FIELDS):
        if FIELDS[field].has_styles and metric == "top1":
            continue
        sizes = product(CASES, SOURCES)
        outcomes = np.array([simulate(field, metric, rate, *size, n_studies) for size in sizes])
        rejected = [
            "" if FIELDS[field].reach else f"{most:.1f}" for most in outcomes.max(axis=0)[:-1]
        ]
        rows.append([metric, f"{rate:.0%}", field, *rejected, f"{outcomes[:, -1].min():.1f}"])
    headers = [
        "metric",
        "hits",
        "sources",
        "Q or Friedman",
        "uncorrected",
        "least Holm p",
        "ranks covered",
    ]
    return Block(headers, rows, [False, True, False, True, True, True, True], n_keys=3)


ABOUT = """
A [leaderboard](leaderboard.md) ranks 3, 5, 10 or 20 sources on 50 or 200 cases, some of which are
hard for all. A cell is the worst of those eight sizes. Three columns give the false positives of an
omnibus test. The last gives the studies in which every source's interval holds its true rank, or
for tied sources all the places that they share. The paired tests are McNemar's for top-1 and t for
MRR.

| Sources | Are |
| --- | --- |
| near | spread over 0.2 probits (46% to 54% hits) |
| spread | spread over 1.5 probits (23% to 77% hits) |
| near copies | equally good, and two thirds of them are near copies of one |
| unlike lists | equally good. Half have all their hits at rank 1, and half have 70% there |
"""
