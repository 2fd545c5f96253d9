"""Do the default tests hold their level, and the intervals their coverage?

    python benchmarks/simulation.py [--studies 1000] [--resamples 200] [--only '1,000 clustered']

Studies are synthetic and seeded. They run through the functions that `compare` and `--ci` call.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import typer
from scipy import special

from dxduck.present.cells import Block
from dxduck.present.formats import to_markdown
from dxduck.stats import Inference, Result, methods
from dxduck.stats.arrays import Flags, Floats, Interval, Ints, ratio
from dxduck.stats.columns import on_columns
from dxduck.stats.curves import Areas, Curve, UsualOutput
from dxduck.stats.entries import Entries
from dxduck.stats.proportions import mean_interval

N_DIAGNOSES = 186
POPULATION = 400_000
FREQUENCY = 1 / np.arange(2, N_DIAGNOSES + 2)
FREQUENCY /= FREQUENCY.sum()
CASE_METRICS = ("comprehensiveness", "relevance", "mrr", "top1")


@dataclass(frozen=True)
class Scenario:
    n_cases: int
    cluster_size: int = 1  # the mean; sizes are geometric
    lists_differ: bool = False

    @property
    def title(self) -> str:
        kind = " clustered" * (self.cluster_size > 1) + " unlike" * self.lists_differ
        return f"{self.n_cases:,}{kind}"


SCENARIOS = [
    *(Scenario(n) for n in (50, 111, 1000)),
    *(Scenario(n, lists_differ=True) for n in (50, 111, 1000)),
    *(Scenario(n, cluster_size=size) for n, size in ((50, 2), (111, 3), (1000, 7))),
]


@dataclass(frozen=True)
class Study:
    lists: list[Entries]  # sources A and B on 186 diagnoses
    classifiers: list[Entries]  # and on one diagnosis that a quarter of cases have
    units: Ints | None


def draw_study(random: np.random.Generator, scenario: Scenario) -> Study:
    n = scenario.n_cases
    units = np.repeat(np.arange(n), random.geometric(1 / scenario.cluster_size, n))[:n]
    shared = np.sqrt(0.5 * (scenario.cluster_size > 1))

    def effect() -> Any:
        """A standard normal per case; half its variance is the cluster's, if there are any."""
        return shared * random.normal(size=n)[units] + np.sqrt(1 - shared**2) * random.normal(
            size=n
        )

    truth = _cells(random, 1 + random.poisson(2.5, n))
    difficulty = effect()
    lists = [
        _lists(random, truth, special.expit(skill + difficulty + 0.7 * effect()), n_wrong)
        for skill, n_wrong in ((0.3, 8), (-0.6, 1.5) if scenario.lists_differ else (0.3, 8))
    ]
    is_ill = effect() > special.ndtri(0.75)
    classifiers = [
        Entries.of_classifier(is_ill, shift * is_ill + 0.7 * (difficulty + effect())).cut_at(cut)
        for shift, cut in ((1.4, 0.6), (1.1, 0.9) if scenario.lists_differ else (1.4, 0.6))
    ]
    return Study(lists, classifiers, units if scenario.cluster_size > 1 else None)


def _cells(random: np.random.Generator, lengths: Ints) -> Flags:
    case = np.repeat(np.arange(len(lengths)), lengths)
    cells = np.zeros((len(lengths), N_DIAGNOSES), bool)
    cells[case, random.choice(N_DIAGNOSES, len(case), p=FREQUENCY)] = True
    return cells


def _lists(random: np.random.Generator, truth: Flags, recall: Floats, n_wrong: float) -> Entries:
    wrong = _cells(random, random.poisson(n_wrong, len(truth)))
    case, diagnosis = np.nonzero(truth | wrong)
    is_reference = truth[case, diagnosis]
    is_listed = ~is_reference | (random.random(len(case)) < recall[case])
    level = np.where(is_listed, np.round(random.normal(is_reference * 1.0), 1), np.nan)
    return Entries(len(truth), N_DIAGNOSES, case, diagnosis, level, is_listed, is_reference)


def case_values(entries: Entries) -> dict[str, Floats]:
    is_match: Flags = entries.is_usual & entries.is_reference
    best = np.full(entries.n_cases, -np.inf)
    np.maximum.at(best, entries.case[is_match], entries.level[is_match])
    rank = np.where(best > -np.inf, entries.per_case(entries.level >= best[entries.case]), np.inf)
    matches = entries.per_case(is_match)
    return {
        "comprehensiveness": ratio(matches, entries.per_case(entries.is_reference)),
        "relevance": ratio(matches, entries.per_case(entries.is_usual)),
        "mrr": 1 / rank,
        "top1": (rank == 1) * 1.0,
    }


@cache
def true_values(lists_differ: bool) -> dict[str, tuple[float, float]]:
    """Return each measure's value for A, and A's lead over B, in a very large study."""
    study = draw_study(np.random.default_rng(0), Scenario(POPULATION, lists_differ=lists_differ))
    whole = np.ones((POPULATION, 1))
    sides = []
    for lists, single in zip(study.lists, study.classifiers, strict=True):
        rates, own = UsualOutput(lists).rates(whole), UsualOutput(single).rates(whole)
        own |= {"auc": Areas(single).auc(whole), "accuracy": np.equal(*single.calls()) * 1.0}
        own["average_precision"] = Areas(single).average_precision(whole)
        rates |= {"auc": Curve(lists).area(whole), "macro_auc": Areas(lists).macro_auc(whole)}
        values = {f"one {name}": value for name, value in own.items()} | rates | case_values(lists)
        sides.append(values)
    truth = {
        name: (float(np.nanmean(a)), float(np.nanmean(a - sides[1][name])) * lists_differ)
        for name, a in sides[0].items()
    }
    for prefix, (program, other) in (("", study.lists), ("one ", study.classifiers)):
        rates = UsualOutput(other).rates(whole)
        lead = Curve(program).sensitivity_at(whole, rates["specificity"]) - rates["sensitivity"]
        truth[f"{prefix}on-curve"] = (np.nan, lead.item())
    return truth


def outcomes(study: Study, inference: Inference) -> Iterator[tuple[str, Interval | None, Result]]:
    """Yield each measure's name, A's interval, and the default test of A against B."""
    units, is_clustered = study.units, study.units is not None
    a, b = map(case_values, study.lists)
    for metric in CASE_METRICS:
        method = methods.choose_method(metric, False, None, is_clustered)
        test = on_columns(method, [a[metric], b[metric]], inference, units)
        yield metric, mean_interval(a[metric], units, inference), test
    for prefix, table, (first, second), interval, run_test in (
        ("", methods.WEIGHTED, study.lists, methods.weighted_interval, methods.weighted_test),
        (
            "one ",
            methods.PER_DIAGNOSIS,
            study.classifiers,
            methods.diagnosis_interval,
            methods.diagnosis_test,
        ),
    ):
        for metric in table:
            method = methods.choose_method(metric, bool(prefix), None, is_clustered)
            test = run_test(metric, method, first, second, units, inference)
            yield prefix + metric, interval(metric, first, units, inference), test
        yield f"{prefix}on-curve", None, methods.on_curve_test(first, second, units, inference)


def run_study(scenario: Scenario, resamples: int, number: int) -> dict[tuple[str, str], bool]:
    random = np.random.default_rng([SCENARIOS.index(scenario), number])
    study, truth = draw_study(random, scenario), true_values(scenario.lists_differ)
    found = {}
    for name, interval, test in outcomes(study, Inference(seed=number, resamples=resamples)):
        value, lead = truth[name]
        if interval and not np.isnan(interval[0]) and not scenario.lists_differ:
            found["coverage", name] = interval[0] <= value <= interval[1]
        if lead == 0 and not np.isnan(test.p_value):
            found["false", name] = test.p_value < 0.05
        elif not np.isnan(test.ci_low):  # the test of the true difference
            found["false", name] = not test.ci_low <= lead <= test.ci_high
    if scenario.lists_differ:
        found |= _equal_relevance(random, scenario.n_cases)
    return found


def _equal_relevance(random: np.random.Generator, n: int) -> dict[tuple[str, str], bool]:
    """One right answer, found 30% of the time by lists of 2 and 75% by lists of 5."""
    a, b = ((random.random(n) < 0.15 * length) / length for length in (2, 5))
    test = on_columns("t", [a, b], Inference(), None)
    return {
        ("false", "relevance, 2 against 5"): test.p_value < 0.05,
        ("false", "the same by Wilcoxon (not a default)"): test.p_wilcoxon < 0.05,
    }


def main(studies: int = 1000, resamples: int = 200, only: list[str] | None = None) -> None:
    rates: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for scenario in SCENARIOS:
            if only and scenario.title not in only:
                continue
            results = list(
                pool.map(partial(run_study, scenario, resamples), range(studies), chunksize=20)
            )
            for kind, name in dict.fromkeys(key for each in results for key in each):
                rate = 100 * np.mean([each[kind, name] for each in results if (kind, name) in each])
                is_miss = rate > 6.5 if kind == "false" else rate < 93
                rates[kind][name][scenario.title] = f"{rate:.1f}" + " !" * bool(is_miss)
            typer.echo(f"{scenario.title}: done", err=True)

    tables = []
    for kind, title in (
        ("false", "False positives at the 5% level, %"),
        ("coverage", "Coverage of 95% intervals, %"),
    ):
        columns = list(dict.fromkeys(column for row in rates[kind].values() for column in row))
        rows = [
            [name.replace("one ", "one diagnosis: "), *(row.get(column, "") for column in columns)]
            for name, row in rates[kind].items()
        ]
        tables.append(
            to_markdown(Block(["cases:", *columns], rows, [False] + [True] * len(columns), title))
        )
    typer.echo("\n\n".join(tables))


if __name__ == "__main__":
    typer.run(main)
