"""Matthews correlation, which is no more than a column and a registry entry, works everywhere."""

import duckdb
import pandas as pd
import pytest
from helpers import has, load, one
from sklearn.metrics import matthews_corrcoef

from dxduck.common.resources import DATA


def test_it_equals_scikit_learns_and_has_an_interval_a_test_and_a_gate(screening):
    data = pd.read_csv(DATA / "demo/screening.csv")
    ecg, risk = (
        matthews_corrcoef(data["heart_failure"], data[name] >= 0.5)
        for name in ("ecg_model", "risk_score")
    )
    row = screening.diagnoses(source="ecg_model", ci=True, resamples=100).iloc[0]
    assert row["mcc_low"] < row["mcc"] == pytest.approx(ecg) and ecg < row["mcc_high"] < 1
    test = screening.compare("ecg_model", "risk_score", metric="mcc").iloc[0]
    has(test, estimate_a=ecg, estimate_b=risk)
    assert test["ci_low"] < ecg - risk < test["ci_high"]
    gate = screening.diff("ecg_model", "risk_score", fail_on="mcc", margin=0.01)["gate"]
    assert list(gate.dropna()) == ["failed"]


def test_it_is_in_the_report_and_the_snapshot(study, tmp_path):
    truth = {1: "A", 2: "A", 3: "A", 4: "B", 5: "B", 6: "C"}
    load(study, truth, a={1: "A", 2: "A", 3: "B", 4: "A", 5: "B", 6: "B"})
    has(one(study, "diagnosis_metrics", "diagnosis = 'A'"), mcc=(2 * 2 - 1 * 1) / 9)
    has(one(study, "diagnosis_metrics", "diagnosis = 'C'"), mcc=None)
    page = study.report(tmp_path / "report.md", resamples=100).read_text(encoding="utf-8")
    assert "Matthews correlation" in page
    study.publish(tmp_path / "snapshot.duckdb", resamples=100)
    with duckdb.connect(tmp_path / "snapshot.duckdb") as snapshot:
        query = "select ci_low, estimate, ci_high from diagnosis_intervals where metric = 'mcc'"
        [(low, estimate, high)] = snapshot.sql(f"{query} and diagnosis = 'A'").fetchall()
    assert low < 0 < estimate == pytest.approx(1 / 3) and high > 1 / 3
