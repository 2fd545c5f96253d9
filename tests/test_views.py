"""The views against Fraser's rows, a naive implementation and scikit-learn."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_rows, classifier, has, load, long, one, view
from naive import Naive, random_rows
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.preprocessing import MultiLabelBinarizer
from statsmodels.stats.proportion import proportion_confint

import dxduck
from dxduck.store.views import public_views

NINE = "matches case_metrics diagnosis_metrics summary threshold_sweep rank_sweep diagnosis_sweep auc diagnosis_auc"  # noqa: E501
CUTOFFS = [{}, {"threshold": 0.5}, {"top": 2}, {"threshold": 0.3, "top": 3}, {"threshold": 2}]


def build(path, truth, listed, **cutoff):
    study = dxduck.open(path)
    study.load(truth, source="truth", role="reference")
    study.load(listed, source="a", **cutoff)
    return study


@pytest.mark.parametrize("seed", range(12))
def test_every_view_equals_the_naive_one(tmp_path, seed):
    rows, cutoff = random_rows(seed), CUTOFFS[seed % 5]
    study, naive = build(tmp_path / "s.duckdb", *rows, **cutoff), Naive(*rows, **cutoff)
    for name in NINE.split():
        expected = pd.DataFrame(getattr(naive, name)())
        actual = study.sql(f"select {', '.join(expected.columns)} from metrics_v1.{name}")
        assert_same_rows(actual, expected, atol=1e-7 if name == "diagnosis_auc" else 1e-9)


def test_shuffling_rows_changes_nothing(tmp_path):
    rows = random_rows(3)
    first = build(tmp_path / "a.duckdb", *rows)
    second = build(tmp_path / "b.duckdb", *(each.sample(frac=1, random_state=1) for each in rows))
    for each in public_views():
        assert_same_rows(*(s.sql(f"from {each.name}") for s in (first, second)), atol=1e-14)
    assert_same_rows(first.summary(ci=True), second.summary(ci=True), atol=1e-14)


def test_weighted_means_kappa_and_bounds_equal_the_libraries(tmp_path):
    rows = random_rows(4)
    study, naive = build(tmp_path / "s.duckdb", *rows), Naive(*rows)
    binarizer = MultiLabelBinarizer(classes=naive.names)
    truth, said = (binarizer.fit_transform(each.values()) for each in (naive.truth, naive.usual))
    ppv, recall, *_ = metrics.precision_recall_fscore_support(truth, said, average="micro")
    macro_f1 = metrics.f1_score(truth, said, average="macro")
    has(one(study, "summary"), sensitivity=recall, ppv=ppv, macro_f1=macro_f1)

    row, place = one(study, "diagnosis_metrics", "diagnosis = 'C'"), naive.names.index("C")
    ratios = metrics.class_likelihood_ratios(truth[:, place], said[:, place])
    kappa = metrics.cohen_kappa_score(truth[:, place], said[:, place])
    has(row, kappa=kappa, lr_positive=ratios[0], lr_negative=ratios[1])
    has(one(study, "agreement", "source = 'a' and diagnosis = 'C'"), kappa=kappa)
    for rate, right, wrong in [
        ("sensitivity", "tp", "fn"),
        ("npv", "tn", "fn"),
        ("ppv", "tp", "fp"),
    ]:
        low, high = proportion_confint(row[right], row[right] + row[wrong], method="wilson")
        has(row, **{f"{rate}_low": low, f"{rate}_high": high})


@pytest.mark.quick
def test_frasers_figure_1(study):
    wrong = [f"x{n}" for n in range(15)]
    load(study, {1: "A B C", 2: "A B C"}, a={1: ["A", "B", "C", *wrong], 2: ["A", *wrong[:4]]})
    rows = view(study, "case_metrics")
    assert [(r["n_matches"], r["n_test"], r["n_reference"]) for r in rows] == [
        (3, 18, 3),
        (1, 5, 3),
    ]
    shown = [(round(100 * r["comprehensiveness"]), round(100 * r["relevance"])) for r in rows]
    assert shown == [(100, 17), (33, 20)]


@pytest.mark.quick
def test_frasers_figure_3(study):
    figure = {  # n_test, n_reference, tp; then tn, sensitivity, PPV, specificity
        "congestive-failure": (22, 35, 17, 74, 49, 77, 94),
        "constrictive-pericarditis": (3, 1, 1, 111, 100, 33, 98),
        "COPD": (39, 9, 6, 72, 67, 15, 69),
        "cor-pulmonale": (1, 0, 0, 113, 0, 0, 99),
    }
    truth = {c: [d for d, row in figure.items() if c < row[1]] for c in range(114)}
    said = {
        c: [d for d, (n, r, tp, *_) in figure.items() if 0 <= c - r + tp < n] for c in range(114)
    }
    load(study, truth, a=said)
    for row in study.diagnoses(zero_division=0).itertuples():
        rates = (round(100 * rate) for rate in (row.sensitivity, row.ppv, row.specificity))
        assert (row.n_test, row.n_reference, row.tp, row.tn, *rates) == figure[row.diagnosis]
    assert one(study, "diagnosis_metrics", "diagnosis = 'cor-pulmonale'")["sensitivity"] is None


def test_the_weighted_roc_steps_left_and_keeps_threshold_order(study):
    # Listing B rightly halves the weight of A's false alarm.
    load(study, {1: "A", 2: "B", 3: "B"}, a={2: [("A", 0.9)], 3: [("B", 0.5)]})
    assert list(1 - study.curve()["specificity"]) == [0.5, 0.25]
    has(one(study, "auc"), auc=-0.25 / 6 + 0.75 * 2 / 3, observed_share=0.5)


def test_a_ranked_source_walks_down_its_ranks(study):
    load(study, {1: "A", 2: "B", 3: "A"})
    rows = pd.DataFrame({"case": [1, 1, 2, 3], "dx": list("ABAA"), "rank": [1, 25, 1, 2]})
    study.load(rows, source="a")
    has(one(study, "diagnosis_auc", "diagnosis = 'A'"), auc=0.25)
    assert one(study, "auc")["basis"] == "rank"
    assert [row["k"] for row in view(study, "rank_sweep")] == [*range(1, 21), 25]
    assert view(study, "threshold_sweep") == []


def test_calibration_brier_and_net_benefit(screening):
    data = pd.read_csv(dxduck.common.resources.DATA / "demo/screening.csv")
    ill, risk, own = data["heart_failure"], data["ecg_model"], "source = 'ecg_model'"
    has(one(screening, "brier", own), brier=metrics.brier_score_loss(ill, risk))
    observed, predicted = calibration_curve(ill, risk + 1e-12, n_bins=10)
    bins = pd.DataFrame(view(screening, "calibration", own))
    assert np.allclose([bins["observed_rate"], bins["mean_score"]], [observed, predicted])
    for row in view(screening, "net_benefit", own):
        treated, odds = risk >= row["threshold"], row["threshold"] / (1 - row["threshold"])
        benefit = (ill[treated].sum() - (1 - ill[treated]).sum() * odds) / len(ill)
        has(row, net_benefit=benefit, treat_all=ill.mean() - (1 - ill.mean()) * odds)


def test_net_benefit_counts_a_score_on_its_threshold_and_needs_probabilities(study):
    classifier(study, [1, 0], risk=[0.29, 0.1], points=[7, 2])
    assert [r["tp"] for r in view(study, "net_benefit", "threshold in (0.29, 0.3)")] == [1, 0]
    assert {row["source"] for row in view(study, "brier")} == {"risk"}


def test_confusions_say_what_was_said_instead(study):
    load(study, {1: "A", 2: "A", 3: "A", 4: "A"}, a={1: "B C", 2: "B", 3: "", 4: "A B"})
    rows = view(study, "confusions")
    assert [(r["said_instead"], r["n_cases"], r["n_missed"]) for r in rows] == [
        ("B", 2, 3),
        ("C", 1, 3),
        (None, 1, 3),
    ]


def test_pooled_kappa_is_cohens_for_many_classes(study):
    first, second = list("AABBCCAB"), list("ABBBCAAC")
    load(study, dict(enumerate(first)), a=dict(enumerate(second)))
    study.set("truth", role="test")
    pooled = study.agreement("a", "truth")["pooled_kappa"]
    assert np.allclose(pooled, metrics.cohen_kappa_score(first, second))


def test_no_view_holds_nan_when_nothing_is_defined(study):
    load(study, {1: "", 2: ""}, silent={1: ""})
    study.load(long({1: [("A", np.inf)], 2: [("A", -np.inf)]}), source="wrong")
    study.load(long({9: "A"}), source="elsewhere", absent="skip")
    for each in public_views():
        text = study.sql(f"select cast(v as text) as row from {each.name} as v")["row"]
        assert not any("nan" in row for row in text), each.name
    has(one(study, "summary", "source = 'silent'"), specificity=1, sensitivity=None, ppv=None)
    has(one(study, "summary", "source = 'elsewhere'"), n_cases=0, n_unscored=3, specificity=None)
    has(one(study, "auc"), auc=None, macro_auc=None)
    assert len(study.summary(ci=True)) == 3


def test_a_query_for_one_source_does_not_sort_the_others(study, tmp_path):
    n = 20_000
    cases = np.arange(n)
    study.load(pd.DataFrame({"case": cases, "dx": cases % 7}), source="truth", role="reference")
    rows = pd.DataFrame({"case": cases, "dx": cases % 5, "score": cases / n})
    study.load(rows, source="large")
    study.load(rows.head(50), source="small", absent="skip")

    def sorted_rows(node):
        own = [node["intermediate_rows"]] if node.get("type") == "WINDOW" else []
        return own + [n for child in node.get("children", []) for n in sorted_rows(child)]

    def most_sorted(connection, name, source):
        connection.execute(f"select * from {name} where source = ?", [source]).fetchall()
        [plan] = json.loads((tmp_path / "profile.json").read_text())["operator"]
        return max(sorted_rows(plan), default=0)

    with duckdb.connect(study.path, read_only=True) as connection:
        connection.execute("set enable_profiling = 'json'")
        connection.execute(f"set profiling_output = '{tmp_path}/profile.json'")
        assert most_sorted(connection, "auc", "large") >= n
        for each in public_views():
            if "source" in each.column_comments:
                assert most_sorted(connection, each.name, "small") < n / 10, each.name
