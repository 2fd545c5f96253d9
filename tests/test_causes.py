"""One diagnosis per case: verbal autopsy's measures, and which rank metrics a study has."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import classifier, has, load, one, refused, view
from pytest import approx
from scenarios import causes

from dxduck.metrics import registry
from dxduck.stats import Inference
from dxduck.stats.estimators import estimator

DEATHS = """\
id,site,age_group,physician,gpt,tariff
1,Bo,adult,Malaria,Malaria,Malaria
2,Bo,adult,Malaria,Malaria,Malaria
3,,adult,Malaria,Stroke,Malaria
4,Bo,adult,Stroke,stroke,Malaria
5,Bo,adult,Stroke,Malaria,Malaria
6,Bo,adult,"Injury, road",Stroke,"Injury, road"
7,Bo,child,Malaria,Malaria,Pneumonia
8,Bo,child,Malaria,Malaria,Undetermined
9,Bo,child,Malaria,,Malaria
10,Bo,child,Pneumonia,Pneumonia,Malaria
11,Bo,child,,Malaria,Malaria
12,Bo,neonate,Stillbirth,Stillbirth,Sepsis
"""


def ranked(study, truth, **sources):
    """Lists are best first."""
    load(study, truth)
    for name, lists in sources.items():
        rows = [(case, "; ".join(each.split())) for case, each in lists.items()]
        study.load(pd.DataFrame(rows, columns=["case", "diagnosis"]), source=name, layout="list")
    return study


def test_a_table_of_deaths_gives_the_measures_by_age_group_in_three_commands(cli):
    Path("deaths.csv").write_text(DEATHS)
    cli.run(
        "load va.duckdb deaths.csv --case id --label physician --diagnosis gpt --diagnosis tariff"
    )
    cli.run("cases va.duckdb deaths.csv --case id --attribute age_group")
    rows = cli.rows("summary va.duckdb --by age_group")
    rows = {(row["source"], row["group"]): row for row in rows}
    # Adults are 3, 2 and 1 of three causes; gpt says 3, 3 and 0, and tariff 5, 0 and 1.
    has(rows["gpt", "adult"], top1=3 / 6, pccc=1 / 4, csmf_accuracy=1 - 2 / 10, n_causes=3)
    has(rows["tariff", "adult"], top1=4 / 6, pccc=1 / 2, csmf_accuracy=1 - 4 / 10)
    # Children are 3 and 1. A cause that the reference lacks is a third share; no answer is none.
    has(rows["gpt", "child"], top1=3 / 4, pccc=1 / 2, csmf_accuracy=1 - 1 / 6, n_causes=2)
    has(rows["tariff", "child"], top1=1 / 4, pccc=-1 / 2, csmf_accuracy=1 - 2 / 6)
    has(rows["gpt", "neonate"], top1=1, pccc=None, csmf_accuracy=None, n_causes=1)

    shown = cli.run("summary va.duckdb --by age_group").stdout
    assert shown.splitlines()[1].split()[-4:] == ["(top1)", "n_causes", "pccc", "csmf_accuracy"]
    assert "two or more" in shown and "top3" not in shown and "mrr" not in shown
    for row in cli.rows("sql va.duckdb 'from subgroup_metrics'"):
        same = rows[row["source"], row["value"]]
        has(row, pccc=same["pccc"], csmf_accuracy=same["csmf_accuracy"])

    asked = "compare va.duckdb gpt tariff --metric pccc --metric csmf_accuracy --where"
    pccc, csmf = cli.rows(f"{asked} \"age_group = 'adult'\"")
    has(pccc, estimate_a=1 / 4, estimate_b=1 / 2, p_value=1)
    has(csmf, estimate_a=0.8, estimate_b=0.6)
    assert "fewer than two diagnoses" in cli.error(f"{asked} \"age_group = 'neonate'\"")

    board = cli.rows("leaderboard va.duckdb --metric csmf_accuracy")
    # Of 11 deaths, gpt's shares are out by 3 and tariff's by 6; the rarest cause has 1.
    assert [row["estimate"] for row in board] == approx([1 - 3 / 20, 1 - 6 / 20])

    cli.run("report va.duckdb -o va.md --resamples 100")
    page = Path("va.md").read_text(encoding="utf-8")
    assert "CSMF accuracy" in page and "first three" not in page and "Top-k" not in page


def test_the_answer_is_the_first_diagnosis_as_it_is_credited(study):
    lists = {
        1: [("heart attack", 9), ("B", 1)],
        2: [("A", 5), ("B", 5)],  # a tie is no answer
        3: [("near B", 2)],
        4: [("A", 3), ("B", 2)],
        5: [("A", 1)],
    }
    load(study, {1: "A", 2: "A", 3: "B", 4: "B", 5: ""}, a=lists)
    study.codes(pd.DataFrame({"alias": ["heart attack"], "code": ["A"]}), kind="aliases")
    study.codes(
        pd.DataFrame({"case_id": [3], "listed": ["near B"], "verdict": ["yes"]}), kind="verdicts"
    )
    shares = {row["diagnosis"]: row["predicted_share"] for row in view(study, "cause_fractions")}
    assert shares == {"A": 0.5, "B": 0.25, None: 0.25}
    has(one(study, "summary"), top1=0.5, pccc=0, csmf_accuracy=0.75)


def test_a_reference_with_several_diagnoses_in_a_case_has_neither(study):
    ranked(study, {1: "A B", 2: "B"}, a={1: "A", 2: "B"}, b={1: "B", 2: "A"})
    assert study.summary(ci=True)[["pccc", "csmf_accuracy_low"]].isna().all(axis=None)
    with refused("'truth' gives some cases several diagnoses, so there is no pccc"):
        study.compare("a", "b", metric="pccc")


def test_runs_have_the_mean_of_the_views_and_an_interval_that_allows_for_bias(study):
    random = np.random.default_rng(0)
    truth = random.choice(list("ABCDEF"), 120)
    load(study, dict(enumerate(truth)))
    rows = [
        (source, run, case, cause if random.random() < 0.6 else random.choice(list("ABCZ")))
        for source in "ab"
        for run in range(3)
        for case, cause in enumerate(truth)
    ]
    frame = pd.DataFrame(rows, columns=["model", "run", "case", "diagnosis"])
    study.load(frame, layout="list", source_column="model", run="run")
    own = study.sql("from summary where source like 'a/%'")
    mean = study.summary(source="a", ci=True, resamples=100).iloc[0]
    tests = study.compare("a", "b", metric=["pccc", "csmf_accuracy"])
    for name, estimate in zip(tests["metric"], tests["estimate_a"], strict=True):
        assert mean[f"{name}_low"] < own[name].mean() == approx(estimate) == mean[name]
    below, above = np.diff(mean[["csmf_accuracy_low", "csmf_accuracy", "csmf_accuracy_high"]])
    assert above > below + 0.03
    assert (tests["p_value"] > 0.05).all()


def test_pccc_has_the_interval_and_test_of_top1_on_its_own_scale():
    truth = np.arange(40) % 5
    a, b = (
        estimator(
            registry.find("pccc"),
            causes.answers(truth, np.where(np.arange(40) < n, truth, (truth + 1) % 5), 5, None),
        )
        for n in (30, 24)
    )
    wilson = np.array([0.598060, 0.858129])  # of 30 in 40
    assert a.interval(Inference()) == approx((wilson - 0.2) / 0.8, abs=1e-6)
    test = a.test(b, "mcnemar", Inference())
    assert (test.difference, test.p_value) == approx((6 / 40 / 0.8, 2 / 2**6))


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.quick
def test_the_closed_form_equals_leaving_each_out(size):
    random, units = np.random.default_rng(size), np.arange(40) // size
    truth, answer = random.integers(9, size=40), random.integers(11, size=40)
    answers = causes.answers(truth, answer, 11, units if size > 1 else None)
    found = estimator(registry.find("pccc"), answers)
    assert found.left_out() == approx(found.at((units[:, None] != np.unique(units)) * 1.0))


@pytest.mark.quick
def test_where_every_error_is_clear_the_slopes_of_csmf_accuracy_are_its_derivatives():
    truth, answer = (
        np.repeat([0, 1, 2, 0, 1], [90, 60, 20, 70, 50]),
        np.repeat([0, 1, 2], [90, 60, 140]),
    )
    found = estimator(registry.find("csmf_accuracy"), causes.answers(truth, answer, 3, None))
    step = 1e-5 * np.eye(len(truth))
    assert found.slopes() == approx((found.at(1 + step) - found.at(1 - step)) / 2e-5, abs=1e-8)


def test_sparse_studies_hold_the_level():
    false_positives, coverage = causes.rates(50, 30, 1, n_studies=40).mean(axis=0).T
    assert (false_positives <= 6.5).all() and (coverage >= 90).all()


def test_a_classifier_has_no_rank_metrics(study):
    classifier(study, [1, 1, 0, 0], a=[0.9, 0.4, 0.5, 0.1], b=[0.8, 0.7, 0.2, 0.3])
    study.combine("both", "a", "b", rule="mean")
    study.load(pd.DataFrame({"case": [1, 2], "other": [0.1, 0.9]}), source="c", layout="scores")
    assert study.summary()[["mrr", "ndcg", "top1", "top10", "pccc"]].isna().all(axis=None)
    assert study.sql("select reciprocal_rank, ndcg from case_metrics").isna().all(axis=None)
    assert view(study, "rank_sweep") == []
    with refused("'a' is a classifier of one diagnosis, so it has no top1"):
        study.compare("a", "b", metric="top1")
    with refused("Choose from sensitivity") as raised:
        study.compare("a", "b", metric="area")
    assert "top" not in str(raised.value) and "mrr" not in str(raised.value)


def test_a_source_that_always_says_the_same_keeps_its_top1(study):
    ranked(study, {1: "A", 2: "B"}, a={1: "A", 2: "A"})
    has(one(study, "summary"), top1=0.5, pccc=0, csmf_accuracy=0)


def test_no_top_k_is_printed_past_the_longest_list(study, cli):
    ranked(study, {1: "A", 2: "B"}, a={1: "C B D A", 2: "B"})
    shown = cli.run(f"summary {study.path}").stdout
    assert "top3" in shown and "top5" not in shown and "pccc" not in shown
    assert cli.rows(f"summary {study.path}")[0]["top10"] == 1
    assert cli.run(f"curve {study.path}").stdout.splitlines()[-1].split()[0] == "4"
    study.load(pd.DataFrame({"case": [1, 2], "rank": [5, 0]}), source="hits", layout="hit-rank")
    shown = cli.run(f"summary {study.path} --source hits").stdout
    assert "top5" in shown and "top10" not in shown
