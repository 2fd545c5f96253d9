"""Run scenarios side by side, and set their false positives and coverage in a table."""

from concurrent.futures import Executor
from functools import partial
from math import isnan

from dxduck.present.cells import Block
from scenarios import FAMILIES, gaps, panels
from scenarios.designs_table import LEAST_COVERED, MOST_FALSE
from scenarios.scenario import Rates, run


def of_scenarios(
    pool: Executor, family: str, titles: list[str], n_studies: int, resamples: int
) -> Block:
    found = pool.map(partial(_run_titled, family, n_studies, resamples), titles)
    return _table("metric", dict(zip(titles, found, strict=True)))


def of_gaps(pool: Executor, family: str, n_studies: int, resamples: int) -> Block:
    simulate = partial(gaps.simulate, n_studies=n_studies, resamples=resamples, family=family)
    return _table("metric", dict(zip(gaps.COLUMNS, pool.map(simulate, gaps.COLUMNS), strict=True)))


def of_panels(
    pool: Executor, designs: list[str], sizes: list[tuple[int, int]], n_studies: int
) -> Block:
    titles = (f"{members} by {cases}" for members, cases in sizes)
    found = pool.map(partial(_run_panels, designs, n_studies), sizes)
    return _table("design", dict(zip(titles, found, strict=True)))


def transposed(table: Block) -> Block:
    """Give each scenario a row, where there are many scenarios and few metrics."""
    headers, *rows = map(list, zip(table.headers, *table.rows, strict=True))
    return _block(["scenario", *headers[1:]], rows)


def _run_titled(family: str, n_studies: int, resamples: int, title: str) -> dict[str, Rates]:
    """Find the scenario in the worker, as a metric's formula cannot be pickled."""
    [scenario] = (each for each in FAMILIES[family] if each.title == title)
    return run(scenario, n_studies, resamples)


def _run_panels(designs: list[str], n_studies: int, size: tuple[int, int]) -> dict[str, Rates]:
    return {design: panels.simulate(design, *size, n_studies) for design in designs}


def _table(corner: str, columns: dict[str, dict[str, Rates]]) -> Block:
    names = dict.fromkeys(name for rates in columns.values() for name in rates)
    rows = [[name, *(_cell(rates[name]) for rates in columns.values())] for name in names]
    return _block([corner, *columns], rows)


def _block(headers: list[str], rows: list[list[str]]) -> Block:
    return Block(headers, rows, [False, *(True for _ in headers[1:])])


def _cell(rates: Rates) -> str:
    false_positives = f"{rates.false_positives:.1f}"
    if rates.false_positives > MOST_FALSE:
        false_positives += "!"
    if rates.withheld >= 0.5:
        false_positives += f" ({rates.withheld:.0f})"
    if isnan(rates.coverage):
        return false_positives
    mark = "!" if rates.coverage < LEAST_COVERED else ""
    return f"{false_positives} / {rates.coverage:.1f}{mark}"
