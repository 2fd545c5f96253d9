"""How the time of prose, rules, audits, readers and leaderboards grows with the cases."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import synthetic
from sklearn.metrics import roc_auc_score
from timing import Bench, Row, timed, within

import dxduck

Times = Iterator[tuple[str, float]]


def judging(bench: Bench) -> Iterator[Row]:
    return _grown(bench, _judging, bench.size(5_000, 200))


def readers(bench: Bench) -> Iterator[Row]:
    return _grown(bench, _readers, bench.size(5_000, 100))


def leaderboard(bench: Bench) -> Iterator[Row]:
    return _grown(bench, _leaderboard, bench.size(2_000, 50))


def _grown(bench: Bench, work: Callable[[Path, int], Times], n_cases: int) -> Iterator[Row]:
    def times(name: str, size: int) -> list[tuple[str, float]]:
        (folder := bench.folder / name).mkdir()
        return list(work(folder, size))

    if bench.scale >= 1:  # or the small run would pay for the imports
        times("first", n_cases // 10)
    small, large = times("small", n_cases), times("large", 10 * n_cases)
    for (_, tenth), (name, seconds) in zip(small, large, strict=True):
        yield within(name, seconds, "a tenth of the cases", tenth)


def _judging(folder: Path, n_cases: int) -> Times:
    rows, study = synthetic.answers(n_cases), dxduck.open(folder / "study.duckdb")
    file = synthetic.write(rows.drop(columns="truth"), folder / "answers.csv")
    study.load(rows[["case_id", "truth"]], source="truth", role="reference", diagnosis="truth")
    yield f"Load {n_cases:,} answers in prose", timed(lambda: study.load(file, layout="prose"))[0]
    yield "Judge them by the rules", timed(lambda: study.judge(rules=True))[0]

    top5 = study.summary()["top5"][0]

    def audit() -> pd.DataFrame:
        asked = study.review(folder / "review.csv", judge="auditor", sample=max(n_cases // 50, 10))
        filled = asked.assign(verdict=synthetic.as_truths(asked["listed"]) == asked["reference"])
        study.codes(filled, kind="verdicts", judge="auditor")
        return study.summary(audit="auditor")

    seconds, audited = timed(audit)
    assert audited["top5_low"][0] <= top5 <= audited["top5_high"][0]
    yield "Audit 2% of them: `review`, `codes` and `summary --audit`", seconds

    study.cases(rows[["case_id"]].assign(weight=1 + rows["case_id"] % 4))
    study.design(weight="weight")
    seconds, weighted = timed(lambda: study.summary(audit="auditor"))
    assert weighted["top5_low"][0] <= study.summary()["top5"][0] <= weighted["top5_high"][0]
    yield "The same `summary --audit` under weights", seconds


def _readers(folder: Path, n_cases: int) -> Times:
    rows, study = synthetic.readings(n_cases), dxduck.open(folder / "study.duckdb")
    file = synthetic.write(rows, folder / "readings.csv")

    def compare() -> pd.DataFrame:
        study.load(file, layout="binary", source_column="reading", reader="reader")
        return study.compare("aided", "alone", metric="auc")

    seconds, found = timed(compare)
    aided = rows[rows["reading"] == "aided"].groupby("reader")
    areas = [roc_auc_score(own["label"], own["score"]) for _, own in aided]
    np.testing.assert_allclose(found["estimate_a"], np.mean(areas))
    yield f"Five readers, two ways, {n_cases:,} cases: `load` and `compare`", seconds


def _leaderboard(folder: Path, n_cases: int) -> Times:
    reference, listed = synthetic.sources(10, n_cases)
    study, file = dxduck.open(folder / "study.duckdb"), synthetic.write(listed, folder / "all.csv")
    study.load(reference, source="truth", role="reference")

    def rank() -> pd.DataFrame:
        study.load(file, source_column="model")
        return study.leaderboard(metric="top1")

    seconds, found = timed(rank)
    firsts = listed.loc[listed.groupby(["model", "case_id"])["score"].idxmax()]
    n_right = firsts.merge(reference)["model"].value_counts().reindex(found["source"], fill_value=0)
    np.testing.assert_allclose(found["estimate"], n_right / n_cases)
    yield f"Ten sources, {n_cases:,} cases: `load` and `leaderboard`", seconds
