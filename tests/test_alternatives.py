"""One diagnosis of several codes, and one diagnosis per case."""

import pandas as pd
from helpers import has, load, long, one, refused, view


def hits(study, source):
    rows = view(study, "matches", f"source = '{source}' and outcome = 'TP'")
    return {row["case_id"]: (row["diagnosis"], row["rank"], row["matched_by"]) for row in rows}


def links(**columns):
    return pd.DataFrame({name: text.split() for name, text in columns.items()})


def test_any_code_is_right_and_the_diagnosis_counts_once(study):
    truth = long({"1": "B", "2": "C;D", "3": "E;F", "4": "G;H", "5": "A B"})
    study.load(truth, source="truth", role="reference", alternatives=";")
    lists = pd.DataFrame({"case": [*"12345"], "dx": ["X|A;B", "D|C", "F; Y", "X;Y|Z", "A;B"]})
    study.load(lists, source="llm", layout="list", alternatives=";")
    assert hits(study, "llm") == {
        "1": ("B", 2, "alternative"),
        "2": ("C;D", 1, "alternative"),
        "3": ("E;F", 1, "alternative"),
        "5": ("A", 1, "alternative"),  # one answer finds one diagnosis
    }
    has(one(study, "summary"), tp=4, fp=3, fn=2, top1=3 / 5, mrr=3.5 / 5)

    study.remove("llm")
    study.load(long({"2": "C;D", "4": "G H"}), source="truth", replace=True)
    study.load(long({"2": "D"}), source="plain")
    assert hits(study, "plain") == {}


def test_codes_take_aliases_credit_verdicts_and_the_vocabulary(study):
    truth = long({"1": "A;B", "2": "C;D", "3": "A;B", "4": "A;B"})
    study.load(truth, source="truth", role="reference", alternatives=";")
    study.load(long({"1": "bee", "2": "X;P", "3": "A", "4": "Z"}), source="s", alternatives=";")
    study.codes(links(alias="bee", code="B"), kind="aliases")
    study.codes(links(code="D", parent="P"), kind="parents", credit="ancestor")
    study.codes(links(case="3 4", listed="A Z", verdict="no yes"), kind="verdicts")
    study.codes(links(code="A B C", cannot_miss="0 1 0"), kind="vocabulary")
    assert {case: how for case, (_, _, how) in hits(study, "s").items()} == {
        "1": "alternative",
        "2": "ancestor",
        "4": "verdict",
    }
    has(one(study, "summary"), n_cannot_miss=3, cannot_miss_sensitivity=2 / 3)


def test_scopes_and_cutoffs_go_by_the_codes(study, said):
    study.load(links(case="1 2 3", A="1 0 0"), source="truth", role="reference", layout="matrix")
    lists = long({"1": [("A;B", 0.4)], "2": [("A;B", 0.9)], "3": [("B", 0.9)]})
    study.load(lists, source="s", alternatives=";")
    has(one(study, "diagnosis_metrics"), tp=1, fp=1, tn=1)
    study.cutoff("s", diagnosis="A", threshold=0.5)
    has(one(study, "diagnosis_metrics"), tp=0, fp=1, fn=1)

    study.set("s", role="reference")
    study.set("truth", role="test")
    has(one(study, "summary"), tp=0, fp=1, fn=1, n_out_of_scope=1)
    assert "is none of the columns of 'truth'" in said()
    study.cutoff("s", clear=True)
    has(one(study, "summary"), tp=1, fp=0, fn=1)


def test_a_vote_needs_answers_that_are_the_same_or_apart(study):
    calls = links(case="1 2", a="A;B C;D", b="A;B E", c="A E")
    study.load(calls, diagnosis=["a", "b", "c"], alternatives=";")
    with refused("members of 'truth' give 'A' and 'A;B', which share a code"):
        study.combine("truth", "a", "b", "c", rule="vote", role="reference")
    study.combine("truth", "a", "b", rule="vote", role="reference")
    study.combine("either", "a", "c")
    assert hits(study, "c") == {"1": ("A;B", 1, "alternative")}
    has(one(study, "summary", "source = 'either'"), tp=1, fp=2, fn=0)


def test_one_diagnosis_per_case_has_rank_one_and_no_curve(study):
    truth = {"1": "A", "2": "B", "3": "C", "4": "A"}
    load(study, truth, a={"1": "A", "2": "B", "3": "A"}, b={"1": "A"}, several={"1": "A B"})
    has(one(study, "summary", "source = 'a'"), top1=0.5, mrr=0.5)
    assert one(study, "summary", "source = 'several'")["top1"] is None
    for name in ("auc", "diagnosis_auc", "rank_sweep", "diagnosis_sweep", "threshold_sweep"):
        assert view(study, name) == []
    has(study.compare("a", "b", metric="top1").iloc[0], estimate_a=0.5, estimate_b=0.25)
    assert list(study.compare("a", "b").query("is_main")["metric"]) == ["top1"]


def test_a_classifier_of_one_diagnosis_has_no_ranks(study):
    load(study, {"1": "A", "2": ""}, lists={"1": "A", "2": "A"})
    study.load(links(case="1 2", A="1 0"), source="flags", layout="matrix")
    assert [row["top1"] for row in view(study, "summary")] == [None, None]
