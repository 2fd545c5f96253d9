"""Time dxduck and its peers on synthetic files, check that they agree, and print a table."""

import json
import logging
import os
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import duckdb
import files
import growth
import numpy as np
import pandas as pd
import rapidstats
import synthetic
import typer
from ontologies import ontology
from scipy import sparse, stats
from sklearn import metrics
from timing import Bench, Row, Run, faster, timed, within

import dxduck
from dxduck.stats import Inference
from dxduck.stats.measures.curves import Areas
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design
from dxduck.stats.variance.resampling import Plan, resample

STUDY = "study.duckdb"
PEER = "pandas and scikit-learn"


def write_lists(bench: Bench, n_cases: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    reference, listed = synthetic.lists(n_cases)
    synthetic.write(reference, bench.folder / "truth.csv")
    synthetic.write(listed, bench.folder / "model.csv")
    return reference, listed


def load_lists(bench: Bench, *flags: str, checkout: Path | None = None) -> dict[str, Run]:
    (bench.folder / STUDY).unlink(missing_ok=True)
    loads = {"reference": ["truth.csv", "--role", "reference"], "load": ["model.csv"]}
    return {
        step: bench.dxduck("load", STUDY, *arguments, *flags, checkout=checkout)
        for step, arguments in loads.items()
    }


def race(bench: Bench, name: str) -> tuple[float, float]:
    """Return dxduck's best time and scikit-learn's, from the same files to the same numbers."""
    theirs, ours = (
        min(bench.side(f"{name}_by_{side}") for _ in bench.repeats(2))
        for side in ("scikit_learn", "dxduck")
    )
    np.testing.assert_allclose(json.loads(ours.output), json.loads(theirs.output), 0, 1e-9)
    return ours.seconds, theirs.seconds


def resamples(bench: Bench) -> list[str]:
    """At full size the study is large, and a jackknife takes the place of these."""
    return ["--resamples", str(bench.size(1_000, 100))] if bench.scale < 1 else []


def itemised(runs: dict[str, Run]) -> str:
    return ", ".join(
        f"{step} {run.seconds:.0f} s {run.gigabytes:.1f} GB" for step, run in runs.items()
    )


def lists(bench: Bench) -> Iterator[Row]:
    n_cases = bench.size(200_000, 6_000)  # so that every diagnosis has a case
    reference, listed = write_lists(bench, n_cases)
    ours, theirs = race(bench, "lists")
    yield faster(f"**Lists**, {n_cases:,} cases: two loads and `diagnoses`", ours, PEER, theirs)
    commands = [*load_lists(bench).values(), bench.dxduck("diagnoses", STUDY)]
    yield faster("The same as three commands", sum(run.seconds for run in commands), PEER, theirs)

    plain, bounded = (
        min(bench.dxduck("summary", STUDY, *flags) for _ in bench.repeats(2))
        for flags in ([], ["--ci", *resamples(bench)])
    )
    yield within("`summary --ci` on them", bounded.seconds, "`summary`", plain.seconds)

    shape = n_cases, synthetic.N_DIAGNOSES
    truth, scores = (
        sparse.csr_array((cells, (rows["case_id"], rows["diagnosis"])), shape=shape)
        for cells, rows in ((np.ones(n_cases, bool), reference), (listed["score"], listed))
    )
    thresholds = np.quantile(listed["score"], np.linspace(0, 0.99, 100), method="lower")

    def grid() -> list[float]:
        points = []
        for threshold in thresholds:
            cells = metrics.multilabel_confusion_matrix(truth, scores >= threshold)
            tn, fp, _, tp = cells.reshape(-1, 4).T
            points.append(np.average(tn / (tn + fp), weights=tp + fp))
        return points

    ours, curve = timed(dxduck.open(bench.folder / STUDY).curve, bench.repeats(3))
    theirs, expected = timed(grid, bench.repeats(3))
    found = curve.set_index("threshold").loc[thresholds, "specificity"]
    np.testing.assert_allclose(found, expected, 0, 1e-9)
    yield faster("Their exact weighted ROC, loaded", ours, "scikit-learn at 100 thresholds", theirs)


def scores(bench: Bench) -> Iterator[Row]:
    n_cases = bench.size(5_000_000, 1_000)
    synthetic.write(synthetic.binary(n_cases), bench.folder / "scores.csv")
    ours, theirs = race(bench, "scores")
    yield within(f"**Scores**, {n_cases:,} cases: `load` and `summary`", ours, PEER, theirs)
    size, as_text = ((bench.folder / name).stat().st_size / 1e6 for name in (STUDY, "scores.csv"))
    yield Row("That study's file", f"{size:.0f} MB", f"the CSV file: {as_text:.0f} MB")
    second = bench.dxduck("load", STUDY, "scores.csv", "--layout", "binary", "--source", "second")
    size = (bench.folder / STUDY).stat().st_size / 1e6
    yield Row(
        "Load a second file of scores into it", f"{second.seconds:.2f} s", "", f"{size:.0f} MB"
    )


def pipeline(bench: Bench) -> Iterator[Row]:
    def to_report(checkout: Path | None = None) -> dict[str, Run]:
        commands = {
            "validate": [],
            "summary": ["--ci", *resamples(bench)],
            "report": ["-o", "report.html", *resamples(bench)],
        }
        return load_lists(bench, checkout=checkout) | {
            step: bench.dxduck(step, STUDY, *flags, checkout=checkout)
            for step, flags in commands.items()
        }

    def total(runs: dict[str, Run]) -> float:
        return sum(run.seconds for run in runs.values())

    _, listed = write_lists(bench, bench.size(1_000_000, 1_000))
    bare = min(bench.side("bare_import") for _ in bench.repeats(3))
    runs = to_report()
    load = runs["load"].seconds
    yield within(f"Load {len(listed):,} rows", load, "a bare DuckDB import", bare.seconds)
    synthetic.write(listed.head(1_000), bench.folder / "small.csv")
    yield within(
        "Add 1,000 rows", bench.dxduck("load", STUDY, "small.csv").seconds, "that load", load
    )
    size = (bench.folder / "report.html").stat().st_size / 1e6
    yield Row(
        "From those files to a report",
        itemised(runs),
        "",
        f"{total(runs):.0f} s, a report of {size:.1f} MB",
    )
    if bench.released:
        before = to_report(bench.released)
        row = within("The same", total(runs), "", total(before))
        yield row._replace(other=f"the release: {itemised(before)}")


def small(bench: Bench) -> Iterator[Row]:
    def writes(checkout: Path | None = None) -> list[float]:
        runs = [bench.side("small_writes", checkout) for _ in bench.repeats(5)]
        return list(np.min([json.loads(run.output) for run in runs], axis=0))

    write_lists(bench, 20)
    works = ["Create a study of 20 cases", "Load 200 rows into it"]
    before = writes(bench.released) if bench.released else [None, None]
    for work, ours, theirs in zip(works, writes(), before, strict=True):
        name = f"{work} (processor time)"
        yield (within(name, ours, "the release", theirs) if theirs else Row(name, f"{ours:.2f} s"))
    ours, theirs = (
        min(bench.python(*arguments) for _ in bench.repeats(7)).seconds
        for arguments in (["-m", "dxduck", "summary", STUDY], ["-c", "import duckdb, pandas"])
    )
    yield within("Its `summary`", ours, "importing duckdb and pandas", theirs)
    rows = synthetic.binary(113).assign(other=lambda rows: rows["score"].round())
    synthetic.write(rows, bench.folder / "markers.csv")
    flags = "--label", "label", "--score", "score", "--score", "other"
    ours = min(bench.dxduck("evaluate", "markers.csv", *flags) for _ in bench.repeats(5)).seconds
    yield within("`evaluate` of two scores on 113 cases", ours, "the same imports", theirs)


def reports(bench: Bench) -> Iterator[Row]:
    def report(n_sources: int) -> Run:
        study = dxduck.open(bench.folder / f"{n_sources}.duckdb")
        reference, listed = synthetic.sources(n_sources, 200)
        study.load(reference, source="truth", role="reference")
        study.load(listed, source_column="model")
        study.validate()
        return bench.dxduck("report", study.path, "-o", "report.html")

    imports = "import duckdb, pandas, scipy.stats, matplotlib.pyplot"
    theirs = min(bench.python("-c", imports).processor_seconds for _ in bench.repeats(3))
    n_sources = bench.size(30, 4)
    work = f"A report of {n_sources} sources and 200 cases (processor time)"
    yield within(work, report(n_sources).processor_seconds, f"`{imports}`", theirs)
    if (n_more := bench.size(100, n_sources)) > n_sources:
        seconds = report(n_more).processor_seconds
        size = (bench.folder / "report.html").stat().st_size / 1e6
        yield Row(f"The same of {n_more}", f"{seconds:.2f} s", "", f"{size:.1f} MB")


def prose(bench: Bench) -> Iterator[Row]:
    rows, study = synthetic.answers(bench.size(20_000, 200)), dxduck.open(bench.folder / STUDY)
    file = synthetic.write(rows.drop(columns="truth"), bench.folder / "answers.csv")
    study.load(rows[["case_id", "truth"]], source="truth", role="reference", diagnosis="truth")

    def split() -> "pd.Series[str]":
        lines = pd.read_csv(file)["answer"].str.split("\n").explode()
        return lines.str.extract(r"^\d+\. \*\*(.*?)\*\*")[0].dropna()

    theirs, names = timed(split)
    ours, _ = timed(lambda: (study.load(file, layout="prose"), study.judge(rules=True)))
    is_hit = synthetic.as_truths(names) == rows["truth"][names.index]
    np.testing.assert_allclose(study.summary()["top5"], is_hit.sum() / len(rows))
    work = f"Read {len(rows):,} answers in prose, and judge them by the rules"
    yield within(work, ours, "a pandas read and split", theirs)


def bootstrap(bench: Bench) -> Iterator[Row]:
    rows = synthetic.binary(bench.size(10_000, 500))
    y, score = rows["label"].to_numpy(bool), rows["score"].to_numpy()

    def by_dxduck() -> float:
        statistic = Areas(Entries.of_classifier(y, score)).auc
        return resample(statistic, Plan(Design.of(len(y)), len(y)), Inference(resamples=1000))[0].se

    def by_scipy() -> float:
        options: Any = {"paired": True, "n_resamples": 1000, "method": "percentile", "rng": 0}
        found = stats.bootstrap((y, score), metrics.roc_auc_score, vectorized=False, **options)
        return float(found.standard_error)

    def by_rapidstats() -> float:
        low, _, high = rapidstats.Bootstrap(1000, method="percentile", seed=0).roc_auc(y, score)
        return float(high - low) / (2 * stats.norm.ppf(0.975))

    ours, se = timed(by_dxduck, bench.repeats(5))
    for peer, work in (("SciPy", by_scipy), ("rapidstats", by_rapidstats)):
        theirs, expected = timed(work, bench.repeats(2))
        np.testing.assert_allclose(se, expected, rtol=0.15)
        yield faster(
            f"1,000 resamples of an AUC of {len(y):,} cases, on arrays", ours, peer, theirs
        )


def spilling(bench: Bench) -> Iterator[Row]:
    limit = "--memory-limit", "1GB"
    _, listed = write_lists(bench, bench.size(1_000_000, 1_000))
    runs = list(load_lists(bench, *limit).values())
    for view in dxduck.dictionary()["view"].unique():
        query = f"select bit_xor(hash(rows)) from {view} as rows"  # reads every column
        runs.append(bench.dxduck("sql", STUDY, query, *limit))
    used = f"{sum(run.seconds for run in runs):.0f} s {max(run.gigabytes for run in runs):.1f} GB"
    yield Row(f"Load {len(listed):,} rows and read every view, `{' '.join(limit)}`", used)


def huge(bench: Bench) -> Iterator[Row]:
    limit, n_cases = ("--memory-limit", "4GB"), bench.size(10_000_000, 1_000)
    reference, listed = write_lists(bench, n_cases)
    truths = reference["diagnosis"].to_numpy()[listed["case_id"]]
    sensitivity, n_rows = (listed["diagnosis"] == truths).sum() / n_cases, len(listed)
    del reference, listed, truths

    def to_summary(checkout: Path | None = None) -> dict[str, Run]:
        runs = load_lists(bench, *limit, checkout=checkout)
        summary = bench.dxduck("summary", STUDY, "--format", "csv", *limit, checkout=checkout)
        found = pd.read_csv(StringIO(summary.output))
        np.testing.assert_allclose(found["sensitivity"], sensitivity)
        return runs | {"summary": summary}

    runs = to_summary()
    size = (bench.folder / STUDY).stat().st_size / 1e9
    yield Row(
        f"{n_rows:,} rows, `{' '.join(limit)}`", itemised(runs), "", f"a study of {size:.1f} GB"
    )
    if bench.released:
        before = to_summary(bench.released)
        ours, theirs = runs["summary"], before["summary"]
        auc, expected = (pd.read_csv(StringIO(run.output))["auc"] for run in (ours, theirs))
        np.testing.assert_allclose(auc, expected, 0, 1e-9)
        row = within("Their `summary`", ours.seconds, "", theirs.seconds)
        yield row._replace(other=f"the release: {itemised(before)}")


USUAL = [
    lists,
    scores,
    pipeline,
    small,
    reports,
    prose,
    ontology,
    files.files,
    growth.judging,
    growth.readers,
    growth.leaderboard,
    bootstrap,
]
BY_NAME = {benchmark.__name__: benchmark for benchmark in (*USUAL, spilling, huge)}


def main(
    scale: Annotated[float, typer.Option(help="Multiplies the sizes.")] = 1,
    only: Annotated[
        list[str] | None,
        typer.Option(help=f"Among {', '.join(BY_NAME)}. The last two run only if named."),
    ] = None,
    released: Annotated[
        Path | None,
        typer.Option(help="A checkout to compare with.", exists=True, resolve_path=True),
    ] = None,
) -> None:
    if unknown := set(only or ()) - BY_NAME.keys():
        raise typer.BadParameter(f"{min(unknown)} is none of {', '.join(BY_NAME)}.")
    logging.getLogger("dxduck").setLevel(logging.ERROR)
    typer.echo(f"{os.cpu_count()} cores, DuckDB {duckdb.__version__}, pandas {pd.__version__}\n")
    typer.echo("| Work | dxduck | Against | Result |\n| --- | ---: | --- | --- |")
    for benchmark in [BY_NAME[name] for name in only] if only else USUAL:
        with TemporaryDirectory() as folder:
            for row in benchmark(Bench(Path(folder), scale, released)):
                typer.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    typer.run(main)
