"""`combine --rule mean`, and what fusion cannot do."""

import numpy as np
import pandas as pd
from helpers import classifier, has, load, long, one, refused, view
from pytest import approx


def scores(study, source="mean"):
    rows = view(study, "matches", f"source = '{source}' and score is not null")
    return {(row["case_id"], row["diagnosis"]): row["score"] for row in rows}


def test_the_mean_of_classifiers_is_a_classifier(study):
    classifier(study, [1, 1, 0, 0, 1], a=[0.9, 0.3, 0.5, 0.1, 0.9], b=[0.7, 0.5, 0.1, 0.9, None])
    with refused("always first: 'a', 'b'. Use --rule mean"):
        study.combine("mean", "a", "b", rule="fusion")
    study.combine("mean", "a", "b", rule="mean")
    brier = (0.2**2 + 0.6**2 + 0.3**2 + 0.5**2) / 4
    has(study.summary(source="mean").iloc[0], n_cases=4, auc=3 / 4, tp=1, fp=1, brier=brier)


def test_an_unlisted_diagnosis_has_probability_0(study):
    load(study, {1: "A"}, a={1: [("A", 0.6), ("B", 0.4)]}, b={1: [("A", 0.1), ("C", 0.9)]})
    study.combine("mean", "a", "b", rule="mean")
    assert scores(study) == approx({("1", "A"): 0.35, ("1", "B"): 0.2, ("1", "C"): 0.45})
    has(one(study, "summary", "source = 'mean'"), mrr=1 / 2, mean_list_length=3)
    with refused("need scores that run the same way, and 'b' has ranked lists"):
        study.load(long({1: "A"}), source="b", rank_by_order=True, replace=True)


def test_on_another_scale_every_member_must_score_it(study, said):
    a, b = [("A", -2), ("B", 4), ("D", np.inf)], [("A", 8), ("C", 9), ("D", -np.inf)]
    load(study, {1: "A"}, a={1: a}, b={1: b})
    study.combine("mean", "a", "b", rule="mean")
    assert scores(study) == {("1", "A"): 3, ("1", "D"): -np.inf}
    assert "'a', 'b' are not probabilities" in said()


def test_lower_is_better_carries_over_and_cannot_be_mixed(study):
    frame = pd.DataFrame({"ill": [1, 0], "a": [2, 8], "b": [4, 6], "c": [5, 1]})
    common = {"layout": "binary", "label": "ill", "case_by_order": True}
    study.load(frame, score=["a", "b"], lower_is_better=True, **common)
    study.load(frame, score="c", **common)
    with refused("'c' has scores"):
        study.combine("mean", "a", "c", rule="mean")
    study.combine("mean", "a", "b", rule="mean")
    has(one(study, "summary", "source = 'mean'"), tp=None)
    study.cutoff("mean", threshold=3)
    has(study.summary(source="mean").iloc[0], auc=1, tp=1, fp=0)
