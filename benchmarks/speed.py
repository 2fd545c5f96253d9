"""Time dxduck and its peers side by side on synthetic data, and check that they agree.

    python benchmarks/speed.py [--scale 0.1] [--only areas]

Each side starts from data it has already loaded. Peak memory is that of a process of its own.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import rapidstats
import synthetic
import typer
from scipy import sparse, stats
from sklearn import metrics

import dxduck
from dxduck.stats import Inference
from dxduck.stats.curves import Areas
from dxduck.stats.entries import Entries
from dxduck.stats.resampling import Plan, resample

Row = tuple[str, str, str, str, bool | None]  # work, measured, result, target, met
AREAS = "select auc, average_precision from diagnosis_auc order by cast(diagnosis as integer)"


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Return the best time, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


# A child inherits its parent's peak memory, so a small process stands between.
_MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(*arguments: object) -> tuple[float, float]:
    """Run Python with these arguments, and return its seconds and peak gigabytes."""
    command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    if done.returncode:
        raise RuntimeError(done.stderr)
    return seconds, int(done.stdout) / (1e9 if sys.platform == "darwin" else 1e6)


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None) -> Row:
    ratio = theirs / ours
    met = None if target is None else ratio >= target
    return (
        work,
        f"{ours:.2f} s; {peer} {theirs:.2f} s",
        f"{ratio:.1f}x",
        f"{target}x" if target else "",
        met,
    )


def within(work: str, ours: float, base: str, theirs: float, most: float) -> Row:
    ratio = ours / theirs
    return (
        work,
        f"{ours:.2f} s; {base} {theirs:.2f} s",
        f"{ratio:.2f}x",
        f"at most {most}x",
        ratio <= most,
    )


def areas(folder: Path, scale: float) -> Iterator[Row]:
    n_cases = max(int(200_000 * scale), 20_000)  # so that every diagnosis has a case
    reference, listed = synthetic.lists(n_cases)
    study = dxduck.open(folder / "areas.duckdb")
    study.load(reference, source="truth", role="reference")
    load, _ = timed(lambda: study.load(listed, source="model"))
    truth = np.zeros((synthetic.N_DIAGNOSES, n_cases), bool)
    truth[reference["diagnosis"], reference["case_id"]] = True
    scores = np.zeros(truth.shape)
    scores[listed["diagnosis"], listed["case_id"]] = listed["score"]

    def loop() -> list[tuple[float, float]]:
        both = zip(truth, scores, strict=True)
        return [
            (metrics.roc_auc_score(y, s), metrics.average_precision_score(y, s)) for y, s in both
        ]

    ours, found = timed(lambda: study.sql(AREAS), 3)
    theirs, expected = timed(loop)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    yield faster(f"Per-diagnosis AUC and AP (load {load:.1f} s)", ours, "scikit-learn", theirs, 20)

    sparse_truth, sparse_scores = sparse.csr_array(truth.T), sparse.csr_array(scores.T)
    thresholds = np.quantile(listed["score"], np.linspace(0, 0.99, 100), method="lower")

    def grid() -> list[float]:
        points = []
        for threshold in thresholds:
            cells = metrics.multilabel_confusion_matrix(sparse_truth, sparse_scores >= threshold)
            tn, fp, _, tp = cells.reshape(-1, 4).T
            points.append(np.average(tn / (tn + fp), weights=tp + fp))
        return points

    query = "select threshold, sensitivity, specificity from threshold_sweep"
    ours, curve = timed(lambda: study.sql(query), 3)
    theirs, expected = timed(grid)
    np.testing.assert_allclose(
        curve.set_index("threshold").loc[thresholds, "specificity"], expected, atol=1e-9
    )
    yield faster("The exact weighted ROC of that study", ours, "scikit-learn at 100", theirs, 5)

    alone, _ = timed(lambda: study.sql("from summary, auc"), 3)
    study.load(listed.head(1000), source="small", absent="skip")
    small, _ = timed(
        lambda: study.sql(
            "from (from summary where source = 'small'), (from auc where source = 'small')"
        ),
        3,
    )
    yield (
        "Summary of a small source beside it",
        f"{small:.2f} s; the large one {alone:.2f} s",
        f"{small / alone:.2f}x",
        "",
        None,
    )


def binary(folder: Path, scale: float) -> Iterator[Row]:
    rows = synthetic.binary(int(10_000_000 * scale))
    y, score = rows["label"].to_numpy(bool), rows["score"].to_numpy()
    study = dxduck.open(folder / "binary.duckdb")
    load, _ = timed(lambda: study.load(rows, layout="binary"))
    ours, found = timed(lambda: study.sql("select auc, average_precision from diagnosis_auc"), 2)
    for peer, target, auc, precision in (
        ("scikit-learn", 2, metrics.roc_auc_score, metrics.average_precision_score),
        ("rapidstats", None, rapidstats.metrics.roc_auc, rapidstats.metrics.average_precision),
    ):
        theirs, expected = timed(lambda a=auc, p=precision: [a(y, score), p(y, score)])  # type: ignore[misc]
        np.testing.assert_allclose(found.iloc[0], expected, atol=1e-6)
        yield faster(
            f"AUC and AP of {len(rows):,} scores (load {load:.0f} s)", ours, peer, theirs, target
        )


def bootstrap(folder: Path, scale: float) -> Iterator[Row]:
    rows = synthetic.binary(10_000)
    y, score = rows["label"].to_numpy(bool), rows["score"].to_numpy()

    def by_dxduck() -> float:
        statistic = Areas(Entries.of_classifier(y, score)).auc
        return resample(statistic, Plan(len(y), None, len(y)), Inference(resamples=1000))[0].se

    def by_scipy() -> float:
        options: Any = {"paired": True, "n_resamples": 1000, "method": "percentile", "rng": 0}
        return float(
            stats.bootstrap(
                (y, score), metrics.roc_auc_score, vectorized=False, **options
            ).standard_error
        )

    def by_rapidstats() -> float:
        low, _, high = rapidstats.Bootstrap(1000, method="percentile", seed=0).roc_auc(y, score)
        return float(high - low) / 3.92

    ours, se = timed(by_dxduck, 5)
    for peer, target, work in (("scipy", 30, by_scipy), ("rapidstats", 2, by_rapidstats)):
        theirs, expected = timed(work, 2)
        np.testing.assert_allclose(se, expected, rtol=0.15)
        yield faster("1,000 resamples of an AUC, 10,000 cases", ours, peer, theirs, target)


def pipeline(folder: Path, scale: float) -> Iterator[Row]:
    totals, dxduck_command = [], ("-m", "dxduck")
    for n_rows in (int(1_000_000 * scale), int(10_000_000 * scale)):
        reference, listed = synthetic.lists(n_rows // synthetic.LIST_LENGTH)
        truth, model = (
            synthetic.write(reference, folder / "truth.csv"),
            synthetic.write(listed, folder / "model.csv"),
        )
        study = folder / f"{n_rows}.duckdb"
        steps = {
            "reference": run(*dxduck_command, "load", study, truth, "--role", "reference"),
            "load": run(*dxduck_command, "load", study, model),
            "validate": run(*dxduck_command, "validate", study),
            "summary": run(*dxduck_command, "summary", study, "--ci"),
            "report": run(*dxduck_command, "report", study, "-o", folder / "report.html"),
        }
        totals.append(sum(seconds for seconds, _ in steps.values()))
    peak = max(memory for _, memory in steps.values())
    each = ", ".join(
        f"{name} {seconds:.0f} s {memory:.1f} GB" for name, (seconds, memory) in steps.items()
    )
    yield f"Load to report, {n_rows:,} rows: memory", each, f"{peak:.1f} GB", "under 4 GB", peak < 4
    yield within("The same: time", totals[1], "a tenth of the rows", totals[0], 13)
    size = (folder / "report.html").stat().st_size / 1e6
    yield "Its report", "", f"{size:.1f} MB", "under 5 MB", size < 5

    code = "import duckdb, sys; duckdb.connect(sys.argv[1]).read_csv(sys.argv[2]).create('t')"
    bare, _ = run("-c", code, folder / "bare.duckdb", model)
    yield within("Loading that CSV", steps["load"][0], "a bare import", bare, 5)
    small = synthetic.write(listed.head(1000), folder / "small.csv")
    added, _ = run(*dxduck_command, "load", study, small)
    yield within("Adding a small source", added, "the load", steps["load"][0], 0.1)

    limited, limit = folder / "limited.duckdb", ("--memory-limit", "1GB")
    spilled = [
        run(*dxduck_command, "load", limited, truth, "--role", "reference", *limit),
        run(*dxduck_command, "load", limited, model, *limit),
    ]
    for view in dxduck.dictionary()["view"].unique():
        query = f"select bit_xor(hash(rows)) from {view} as rows"  # reads every column
        spilled.append(run(*dxduck_command, "sql", limited, query, *limit))
    seconds, memory = np.transpose(spilled)
    yield (
        "Load and every view, --memory-limit 1GB",
        f"{seconds.sum():.0f} s, {memory.max():.1f} GB",
        "runs",
        "runs",
        True,
    )


def prose(folder: Path, scale: float) -> Iterator[Row]:
    rows = synthetic.answers(max(int(100_000 * scale), 1_000))
    file = synthetic.write(rows.drop(columns="truth"), folder / "answers.csv")
    study = dxduck.open(folder / "prose.duckdb")
    study.load(rows[["case_id", "truth"]], source="truth", role="reference", diagnosis="truth")

    def split() -> "pd.Series[str]":
        lines = pd.read_csv(file)["answer"].str.split("\n").explode()
        return lines.str.extract(r"^\d+\. \*\*(.*?)\*\*")[0].dropna()

    plain, names = timed(split)
    loading, _ = timed(lambda: study.load(file, layout="prose"))
    judging, _ = timed(lambda: study.judge(rules=True))
    is_hit = names.str.replace("'s D", " d") == rows["truth"][names.index]
    assert np.isclose(study.summary()["top5"][0], is_hit.sum() / len(rows))
    work = f"{len(rows):,} answers read ({loading:.1f} s) and judged by rules ({judging:.1f} s)"
    yield within(work, loading + judging, "a pandas read and split", plain, 10)


def startup(folder: Path, scale: float) -> Iterator[Row]:
    dxduck.demo(folder / "demo")
    ours, theirs = (
        min(run(*arguments)[0] for _ in range(7))
        for arguments in (
            ("-m", "dxduck", "summary", folder / "demo/demo.duckdb"),
            ("-c", "import duckdb, pandas"),
        )
    )
    yield within("`summary` on the demo, whole process", ours, "the imports", theirs, 1.5)


def main(scale: float = 1, only: list[str] | None = None) -> None:
    typer.echo(f"{os.cpu_count()} cores, DuckDB {duckdb.__version__}, pandas {pd.__version__}\n")
    typer.echo("| Work | Measured | Result | Target |\n| --- | --- | ---: | --- |")
    for benchmark in (areas, binary, bootstrap, pipeline, prose, startup):
        if only and benchmark.__name__ not in only:
            continue
        with TemporaryDirectory() as folder:
            for *cells, met in benchmark(Path(folder), scale):
                verdict = "" if met is None else ": met" if met else ": **missed**"
                typer.echo(f"| {' | '.join(map(str, cells))}{verdict} |")


if __name__ == "__main__":
    typer.run(main)
