"""The rules of counting, on rows small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest
from helpers import classifier, has, load, long, one, refused, view


def ranked(*rows):
    return pd.DataFrame(rows, columns=["case_id", "diagnosis", "rank"])


def listed(study, source):
    rows = view(study, "matches", f"source = '{source}' and outcome <> 'FN'")
    return [row["case_id"] + row["diagnosis"] for row in rows]


def test_a_threshold_keeps_misses_in_the_denominator(study):
    load(
        study,
        {1: "A", 2: "A", 3: "A"},
        a={1: [("A", 0.9)], 2: [("A", 0.6)], 3: [("A", 0.2), ("B", 0.1)]},
    )
    study.cutoff("a", threshold=0.5)
    has(one(study, "summary"), sensitivity=2 / 3, mrr=1, relevance=1, relevance_with_empty=2 / 3)


def test_unanswered_cases_are_misses_unless_skipped(study, said):
    load(study, dict.fromkeys(range(4), "A"))
    study.load(ranked((0, "A", 1), (1, "B", 1), (1, "A", 2)), source="a")
    has(one(study, "summary"), top3=0.5, mrr=0.375, n_empty=2, n_unscored=0)
    study.set("a", absent="skip")
    has(study.summary().iloc[0], n_cases=2, n_unscored=2, mrr=0.75)
    assert "2 cases left unscored" in said()


def test_a_reference_that_takes_absent_as_empty_follows_new_cases(study):
    study.load(long({1: "A"}), source="truth", role="reference", absent="empty")
    study.load(long({1: "A"}), source="a")
    study.load(long({2: "A"}), source="b")
    study.cases(pd.DataFrame({"case_id": [3]}))
    has(one(study, "summary", "source = 'a'"), n_cases=3, n_unscored=0)
    study.remove("b")
    has(one(study, "summary"), n_cases=2)


def test_duplicates_count_once(study):
    load(study, {1: "A B"}, a={1: "A a C"})
    has(one(study, "summary"), comprehensiveness=0.5, relevance=0.5, mrr=None)


def test_tied_scores_take_the_worst_rank(study):
    load(study, {1: "A", 2: "D"}, a={case: [(name, 0.5) for name in "ABCD"] for case in (1, 2)})
    assert [row["first_match_rank"] for row in view(study, "case_metrics")] == [4, 4]


def test_given_ranks_stand_and_ties_never_flatter(study):
    given = [[1, 1, 3], [1, 1, 2], [1, 5, 9], [2, 2, 3], [1, 4, 4], [1, 2, 2]]
    load(study, dict.fromkeys(range(len(given)), "A"))
    rows = [
        (c, name, r) for c, ranks in enumerate(given) for name, r in zip("ABC", ranks, strict=True)
    ]
    study.load(ranked(*rows), source="a")
    read = np.reshape([row["rank"] for row in view(study, "matches")], (-1, 3)).tolist()
    assert read == [[2, 2, 3], [2, 2, 3], [1, 5, 9], [2, 2, 3], [1, 5, 5], [1, 3, 3]]


def test_codes_stay_text(study):
    load(study, {"01": "0389 250.1", "1": "389"}, a={"01": "389 250.10"})
    has(one(study, "summary"), tp=0, n_diagnoses=4, n_cases=2)


def test_spellings_match_and_are_shown_as_the_reference_has_them(study):
    truth = {1: ["Ménière  Disease", "Straße"]}
    load(study, truth, a={" 1 ": ["ME\u0301NIÈRE\xa0disease ", "STRASSE", "flu", "Flu"]})
    shown = [(row["diagnosis"], row["outcome"]) for row in view(study, "matches")]
    assert shown == [("Flu", "FP"), ("Ménière Disease", "TP"), ("Straße", "TP")]


@pytest.mark.parametrize(
    ("labels", "scores", "expected"),
    [
        ([1, 1, 0, 0], [0.1, 0.4, 0.3, 0.8], {"auc": 0.25}),
        ([1, 1, 1], [0.1, 0.4, 0.3], {"auc": None, "average_precision": 1}),
        ([1, 0, 0, 0, 0], [0.5] * 5, {"auc": 0.5, "average_precision": 0.2}),
        ([1, 0, 0, 0], [0.6, 0.2, 0.4, 0.8], {"auc": 2 / 3, "se_delong": None}),
    ],
)
def test_areas(study, labels, scores, expected):
    has(one(classifier(study, labels, a=scores), "diagnosis_auc"), **expected)
    has(one(study, "auc"), auc=expected["auc"])


def test_f1_is_0_without_a_true_positive(study):
    has(one(classifier(study, [1, 1, 0, 0], a=[0, 0, 1, 0]), "diagnosis_metrics"), f1=0)


def test_zero_counts_add_no_threshold(study):
    rows = pd.DataFrame({"label": [0, 1, 0, 1], "score": [0.9, 0.7, 0.4, 0.2], "n": [0, 2, 1, 1]})
    study.load(rows, layout="binary", count="n")
    has(one(study, "diagnosis_auc"), average_precision=11 / 12)
    assert list(study.curve()["threshold"]) == [0.7, 0.4, 0.2]


def test_8_of_8_has_an_interval(study):
    row = one(classifier(study, [1] * 8, a=[1] * 8), "diagnosis_metrics")
    assert (round(row["sensitivity_low"], 6), row["sensitivity_high"]) == (0.675592, 1)


def test_lower_is_better_keeps_the_users_scale(study):
    rows = pd.DataFrame({"label": [1, 1, 0], "score": [1, 3, 7]})
    study.load(rows, layout="binary", case_by_order=True, lower_is_better=True, threshold=3)
    has(study.summary().iloc[0], auc=1, tp=2, fp=0)
    assert list(study.curve()["threshold"]) == [1, 3, 7]
    assert list(study.threshold("score")["threshold"]) == [3]
    assert [row["score"] for row in view(study, "matches")] == [-1, -3]


def test_scores_beyond_1_wait_for_a_cutoff(study, said):
    classifier(study, [1, 0, 1], a=[7, 2, 4])
    has(one(study, "summary"), sensitivity=None, specificity=None, n_empty=None)
    assert view(study, "matches") == []
    assert "no cut-off" in said()
    study.cutoff("a", threshold=5)
    has(one(study, "summary"), sensitivity=0.5, specificity=1)


def test_a_cutoff_for_one_diagnosis_overrides_the_sources(study):
    load(study, {1: "A"}, a={1: [("A", 0.3), ("B", 0.4), ("C", 0.6)]})
    study.cutoff("a", threshold=0.5)
    study.cutoff("a", threshold=0.1, diagnosis="A")
    study.cutoff("a", threshold=0.3, diagnosis="a")
    assert listed(study, "a") == ["1A", "1C"]
    assert study.sources().set_index("source").loc["a", "cutoff"] == "score >= 0.5; a: score >= 0.3"
    study.cutoff("a", clear=True)
    assert listed(study, "a") == ["1A", "1B", "1C"]
    with refused("never lists 'Z'"):
        study.cutoff("a", threshold=0.1, diagnosis="Z")
    with refused("has no scores"):
        study.cutoff("truth", threshold=0.1)


def test_a_blank_score_leaves_its_case_unscored(study, said):
    classifier(study, [1, 0, None, 1], a=[0.9, 0.1, 0.5, None])
    has(one(study, "summary"), n_cases=2, n_unscored=2, sensitivity=1)
    assert "blank score in 1 case" in said()


def test_a_pair_is_scored_on_the_diagnoses_both_assess(study, said):
    load(study, {1: "A B", 2: "B"}, everything={1: "A B", 2: "A"})
    study.load(pd.DataFrame({"case": [1, 2], "A": [1, 0]}), source="narrow", layout="matrix")
    has(one(study, "summary", "source = 'narrow'"), sensitivity=1, n_out_of_scope=2)
    study.summary()
    assert "scored on different diagnoses" in said()
    with refused("--only"):
        study.compare("everything", "narrow")
    assert len(study.compare("everything", "narrow", diagnosis="A")) == 2
    study.set("everything", only="a")
    has(study.compare("everything", "narrow", metric="relevance").iloc[0], n_cases=1)
    study.set("everything", only=[])
    has(one(study, "summary", "source = 'everything'"), sensitivity=2 / 3)


def test_combined_sources_follow_their_members(study):
    load(study, {1: "A", 2: "A"}, a={1: "A B", 2: "A"}, b={1: "B C"}, c={1: "B C D"})
    study.combine("any", "a", "b")
    study.combine("both", "a", "b", rule="intersection")
    study.combine("most", ["a", "b", "c"], rule="vote")
    study.combine("nested", "both", "most")
    assert listed(study, "any") == ["1A", "1B", "1C", "2A"]
    assert listed(study, "both") == ["1B"]
    assert listed(study, "most") == listed(study, "nested") == ["1B", "1C"]
    study.load(long({1: "D"}), source="b", replace=True, absent="skip")
    assert listed(study, "any") == ["1A", "1B", "1D"]
    assert listed(study, "nested") == ["1B", "1D"]
    has(one(study, "summary", "source = 'any'"), n_cases=1, n_unscored=1, mrr=None)
    with refused("is a member of 'any', 'both', 'most'"):
        study.remove("b")


def test_a_panels_majority_can_be_the_reference(study):
    for name, lists in {"x": "A B", "y": "A", "z": "A C"}.items():
        study.load(long({1: lists}), source=name)
    study.combine("panel", "x", "y", "z", rule="vote", at_least=2, role="reference")
    assert list(study.summary()["ppv"]) == [0.5, 1, 0.5]


def test_fusion_adds_reciprocal_ranks(study):
    load(study, {1: "A"}, a={1: [("A", 9), ("B", 5)]}, b={1: [("C", 9), ("A", 5)]})
    study.combine("fused", "a", "b", rule="fusion")
    rows = view(study, "matches", "source = 'fused'")
    assert [row["rank"] for row in rows] == [1, 3, 2]
    assert [row["score"] for row in rows] == pytest.approx([1 / 61 + 1 / 62, 1 / 62, 1 / 61])
    with refused("'truth' has no ranks or scores"):
        study.combine("bad", "a", "truth", rule="fusion")


def test_a_second_cohort_is_no_miss_of_the_first_classifier(study):
    for name, cases in (("first", [1, 2]), ("second", [3, 4])):
        rows = pd.DataFrame({"case": cases, "label": [1, 0], name: [0.9, 0.1]})
        study.load(rows, layout="binary", score=name)
    has(study.summary(source="first").iloc[0], n_cases=2, n_unscored=2, sensitivity=1, auc=1)


def test_cases_that_count_as_misses_are_mentioned(study, said):
    load(study, {1: "A", 2: "A", 3: "A", 4: "A"}, a={1: "A", 2: ""}).summary()
    assert "2 cases that it does not name scored as empty lists" in said()


def test_a_classifier_has_no_specificity_without_a_negative_case(study):
    assert classifier(study, [1, 1], model=[0.1, 0.2]).summary()["specificity"].isna().all()
