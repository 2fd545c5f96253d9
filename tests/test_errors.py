"""The cases that a source got wrong, worked out by hand and held to the metrics' counts."""

import pandas as pd
import pytest
from helpers import classifier, load, long, records, refused

TRUTH = {"c1": "A", "c2": "A", "c3": "A B", "c4": "A", "c5": "", "c6": "B"}
RANKED = {"c1": "A X", "c2": "X Y A", "c3": "B X", "c4": "X Y", "c5": "X"}


def cells(rows, *columns):
    return [tuple(row.values()) for row in records(rows[list(columns)])]


@pytest.fixture
def lists(study):
    load(
        study, TRUTH, plain={"c1": "A X", "c2": "A", "c3": "A B", "c4": "X Y", "c5": "", "c6": "A"}
    )
    study.load(long(RANKED), source="ranked", rank_by_order=True)
    return study


@pytest.mark.quick
def test_a_differential_errs_by_what_it_lacks_and_a_set_by_what_it_adds(lists):
    assert cells(lists.errors(), "source", "case_id", "error", "truth", "said", "rank") == [
        ("plain", "c1", "false positive", "A", "A; X", None),
        ("plain", "c4", "missed", "A", "X; Y", None),
        ("plain", "c6", "missed", "B", "A", None),
        ("ranked", "c2", "ranked lower", "A", "X; Y; A", 3),
        ("ranked", "c3", "partly missed", "A; B", "B; X", 1),
        ("ranked", "c4", "missed", "A", "X; Y", None),
        ("ranked", "c5", "false positive", None, "X", None),
        ("ranked", "c6", "missed", "B", None, None),
    ]
    shared = lists.errors(missed_by_all=True)
    assert cells(shared, "case_id", "n_sources", "said", "n_said") == [
        ("c4", 2, "X; Y", 2),
        ("c6", 2, "A", 1),
    ]


def test_top_a_cutoff_a_diagnosis_and_a_condition(lists, said):
    assert list(lists.errors(top=2)["case_id"]) == ["c2", "c4", "c6"]
    assert "ranked diagnoses, and there are none in 'plain'" in said()
    assert list(lists.errors(top=3, source="ranked")["case_id"]) == ["c4", "c6"]
    assert cells(lists.errors(diagnosis="a", source="plain"), "case_id", "error") == [
        ("c4", "false negative"),
        ("c6", "false positive"),
    ]
    lists.cutoff("ranked", top=2)
    lists.cases(pd.DataFrame({"case_id": list(TRUTH), "age": range(1, 7)}))
    lists.cohort("young", "age < 5")
    rows = lists.errors(source="ranked", where="age <= 2")
    assert cells(rows, "case_id", "error", "said", "rank") == [("c2", "missed", "X; Y", 3)]
    assert list(lists.errors(source="plain", reference="young")["case_id"]) == ["c1", "c4"]


def test_a_classifier_errs_at_its_threshold(study, cli):
    classifier(study, [1, 1, 0, 0], risk=[3.0, 1.0, 2.5, 0.0])
    assert "`dxduck cutoff` has to give a threshold to 'risk'" in cli.error("errors s.duckdb")
    study.cutoff("risk", threshold=2)
    assert cells(study.errors(), "case_id", "error", "score", "rank") == [
        ("2", "false negative", 1.0, None),
        ("3", "false positive", 2.5, None),
    ]
    assert "1 false negative, 1 false positive" in cli.run("errors s.duckdb").stdout
    with refused("--top needs ranked"):
        study.errors(top=1)


def test_judged_answers_of_runs_say_who_decided(study, cli):
    rows = pd.DataFrame(
        [
            ("1", "r1", "Podagra", "no"),
            ("1", "r2", "Gout", "no"),
            ("2", "r1", "I cannot tell without more tests.", "no"),
            ("2", "r2", "Lupus", None),
        ],
        columns=["case_id", "run", "answer", "ok"],
    )
    flags = {"layout": "prose", "label": "truth", "run": "run", "verdict": "ok", "source": "m"}
    study.load(rows.assign(truth="Gout"), judge="gpt", judge_kind="model", **flags)
    verdict = {"case_id": ["1"], "listed": ["Podagra"], "verdict": ["yes"]}
    study.verdicts(pd.DataFrame(verdict), judge="ann")
    assert cells(study.errors(), "source", "case_id", "said", "decided_by") == [
        ("m/r1", "2", None, "gpt"),
        ("m/r2", "1", "Gout (ruled out)", "gpt"),
        ("m/r2", "2", "Lupus", "no judge"),
    ]
    assert list(study.errors(judge="ann")["case_id"]) == ["2", "2"]
    assert list(study.errors(judge="gpt", source="m/r1")["case_id"]) == ["1", "2"]
    assert "(no name read) I cannot tell" in cli.run("errors s.duckdb --source m").stdout
    assert "1 case that every source" in cli.run("errors s.duckdb --missed-by-all").stdout


def test_a_judges_ranks_name_no_diagnosis(study, cli):
    ranks = pd.DataFrame({"case_id": [1, 2, 3], "rank": [1, 4, 0]})
    study.load(ranks, layout="hit-rank", source="m")
    assert cells(study.errors(), "case_id", "error", "truth", "said", "rank") == [
        ("2", "ranked lower", None, None, 4),
        ("3", "missed", None, None, None),
    ]
    assert "(nothing)" not in cli.run("errors s.duckdb").stdout


def test_with_no_error_it_says_so(study, cli):
    load(study, {1: "A", 2: "B"}, a={1: "A", 2: "B"})
    for flags in ("", "--missed-by-all"):
        assert "no such case" in cli.run(f"errors s.duckdb {flags}").stderr


def test_the_errors_of_the_demo_are_its_misses_at_each_rank(demo):
    [summary] = records(demo.summary(source="program"))
    for k in (1, 3):
        n_missed = round(summary["n_with_reference"] * (1 - summary[f"top{k}"]))
        assert len(demo.errors(source="program", top=k)) == n_missed


def test_the_errors_of_ecgs_are_each_diagnosis_false_calls(ecg):
    for row in records(ecg.diagnoses(source="medical_students")):
        kinds = list(ecg.errors(source="medical_students", diagnosis=row["diagnosis"])["error"])
        counts = kinds.count("false positive"), kinds.count("false negative")
        assert counts == (row["fp"], row["fn"])
    wrong = "select case_id from matches where source = 'dnn' and outcome <> 'TP'"
    assert set(ecg.errors(source="dnn")["case_id"]) == set(ecg.sql(wrong)["case_id"])


def test_a_report_names_cases_only_when_asked(lists, tmp_path):
    for case_ids in (False, True):
        text = lists.report(tmp_path / "r.md", resamples=100, case_ids=case_ids).read_text("utf-8")
        assert ("c4" in text.split()) == ("Wrong for every source: 2 cases" in text) == case_ids


def test_class_scores_err_as_their_accuracy_does_whatever_the_cutoff(study):
    load(study, {1: "a", 2: "b", 3: "c", 4: "c"})
    scores = [(1, 0.4, 0.3, 0.3), (2, 0.5, 0.4, 0.1), (3, 0.4, 0.2, 0.4), (4, 0.1, 0.1, 0.8)]
    rows = pd.DataFrame(scores, columns=["case_id", "a", "b", "c"])
    study.load(rows, source="model", layout="scores")
    assert study.summary()["top1"].item() == 0.5
    assert cells(study.errors(), "case_id", "error", "said", "rank") == [
        ("2", "missed", "a", 2),
        ("3", "missed", "a; c", 2),
    ]
    assert list(study.errors(diagnosis="a")["case_id"]) == ["1", "2"]  # at the cut-off of 0.5
