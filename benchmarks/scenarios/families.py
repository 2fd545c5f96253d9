"""Every family of scenarios, in the order of docs/simulations.md, and how to run it."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import NamedTuple

import scenarios
from dxduck.present.cells import Block
from scenarios import (
    agreement,
    answers,
    audit,
    causes,
    claims,
    classifiers,
    designs_table,
    gaps,
    indeterminate,
    large,
    leaderboard,
    lists,
    panels,
    planned_claims,
    planned_pilots,
    planning,
    rates_table,
    unpaired,
    wilcoxon,
)

RESAMPLES = 100


class Run(NamedTuple):
    pool: Executor
    family: str
    n_studies: int
    resamples: int
    titles: list[str]  # the scenarios to run, in a family that has titled ones


class Family(NamedTuple):
    heading: str
    about: str  # Markdown on the scenarios, with no result in it
    tables: Callable[[Run], Iterable[Block]]
    multiple: int = 1  # of --studies, for a family whose studies are cheap


def titles(family: str) -> list[str]:
    return [each.title for each in scenarios.FAMILIES.get(family, [])]


def _by_metric(run: Run) -> list[Block]:
    return [
        rates_table.of_scenarios(run.pool, run.family, run.titles, run.n_studies, run.resamples)
    ]


def _by_scenario(run: Run) -> list[Block]:
    return [rates_table.transposed(each) for each in _by_metric(run)]


def _gaps(run: Run) -> list[Block]:
    return [rates_table.of_gaps(run.pool, run.family, run.n_studies, run.resamples)]


def _panels(run: Run) -> list[Block]:
    return [rates_table.of_panels(run.pool, list(panels.CORE), panels.SIZES, run.n_studies)]


def _journal_panels(run: Run) -> list[Block]:
    sizes = [(5, 50), (5, 200)]
    return [rates_table.of_panels(run.pool, list(panels.JOURNAL), sizes, run.n_studies)]


def _designs(run: Run) -> Iterable[Block]:
    return designs_table.tables(designs_table.simulate(run.pool, run.n_studies))


def _pooled(table: Callable[[Executor, int], Block]) -> Callable[[Run], list[Block]]:
    return lambda run: [table(run.pool, run.n_studies)]


def _serial(table: Callable[[int], Block]) -> Callable[[Run], list[Block]]:
    return lambda run: [table(run.n_studies)]


def _agreement(run: Run) -> list[Block]:
    return agreement.tables(run.pool, run.n_studies)


FAMILIES = {
    "lists": Family("Lists", lists.ABOUT, _by_metric),
    "sparse lists": Family("Sparse lists", lists.ABOUT_SPARSE, _by_metric),
    "one diagnosis": Family("One diagnosis", classifiers.ABOUT, _by_metric),
    "sparse diagnosis": Family("Sparse diagnosis", classifiers.ABOUT_SPARSE, _by_metric),
    "wilcoxon": Family("Wilcoxon's test of means", wilcoxon.ABOUT, _serial(wilcoxon.table)),
    "large lists": Family("Large lists", large.ABOUT_LISTS, _by_metric),
    "large diagnosis": Family(
        "Large studies of one diagnosis", large.ABOUT_CLASSIFIERS, _by_metric
    ),
    "journal": Family("Measures for a journal", classifiers.ABOUT_JOURNAL, _by_metric),
    "indeterminate results": Family("Indeterminate results", indeterminate.ABOUT, _by_metric),
    "causes": Family("Causes of death", causes.ABOUT, _serial(causes.table)),
    "costs": Family("Costs", answers.ABOUT_COSTS, _by_scenario),
    "confidences": Family("Confidences", answers.ABOUT_CONFIDENCES, _by_scenario),
    "gaps": Family("Gaps between subgroups", gaps.ABOUT, _gaps),
    "gaps of lists": Family("Gaps of lists", gaps.ABOUT_LISTS, _gaps),
    "panels": Family("Readers and runs", panels.ABOUT, _panels, 5),
    "journal panels": Family("Readers' other measures", panels.ABOUT_JOURNAL, _journal_panels),
    "designs": Family("Designs", designs_table.ABOUT, _designs),
    "audits": Family("Audits", audit.ABOUT, _serial(audit.table), 5),
    "leaderboards": Family("Leaderboards", leaderboard.ABOUT, _serial(leaderboard.table), 5),
    "agreement": Family("Agreement and grades", agreement.ABOUT, _agreement, 3),
    "unpaired": Family("Unpaired tests", unpaired.ABOUT, _pooled(unpaired.table), 3),
    "claims": Family("Claims", claims.ABOUT, _pooled(claims.table), 5),
    "plans": Family("Planned studies", planning.ABOUT, _serial(planning.table), 5),
    "planned claims": Family(
        "Planned claims", planned_claims.ABOUT, _serial(planned_claims.table), 5
    ),
    "scaled pilots": Family(
        "Plans scaled from a pilot", planned_pilots.ABOUT, _pooled(planned_pilots.table), 5
    ),
}
