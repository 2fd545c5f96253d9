"""Sentences and tables that must stay true where sources, readers or runs have different cases."""

import numpy as np
import pandas as pd
import pytest
from helpers import classifier

QUICK = {"resamples": 100}


def report(study, tmp_path, **options):
    return study.report(tmp_path / "r.md", **QUICK, **options).read_text()


def test_a_case_is_not_wrong_for_a_source_that_lacks_it(study, tmp_path):
    ill = [1, 0] * 15
    classifier(study, ill, a=[0, *ill[1:]], b=[0, *ill[1:]], best=[None, *ill[1:]])
    assert "every source that has a result there: 1 case" in report(study, tmp_path, case_ids=True)


def test_the_commoner_answers_score_is_each_tables_own(study, said):
    tables = pd.DataFrame({"test": [*"abc"], "tp": [1, 9, 45], "fn": [1, 1, 5], "fp": 5})
    study.load(tables.assign(tn=[93, 85, 45]), layout="counts", source_column="test")
    study.summary()
    assert "for 'a', 'b': always giving the commoner answer scores 90.0% to 98.0%" in said()


@pytest.fixture
def graded(study):
    """Three readers name one of three classes, and the last stops halfway. A model scores each."""
    random = np.random.default_rng(0)
    classes = np.array(["mole", "melanoma", "wart"])
    truth = np.arange(60) % 3
    study.load(
        pd.DataFrame({"case": range(60), "dx": classes[truth]}), source="t", role="reference"
    )
    chances = random.dirichlet([1, 1, 1], 60) * 0.7 + 0.3 * np.eye(3)[truth]
    scores = pd.DataFrame(chances, columns=classes).reset_index(names="case")
    study.load(scores, layout="scores", source="model")
    rows = pd.concat(
        pd.DataFrame({"case": range(n), "by": by, "dx": classes[(truth[:n] + is_wrong[:n]) % 3]})
        for by, n, is_wrong in [
            ("ann", 60, truth < 0),
            ("bob", 60, np.arange(60) % 4 == 0),
            ("eve", 30, np.arange(60) % 5 == 0),
        ]
    )
    study.load(rows, source="doctors", reader="by", absent="skip")
    return study


def test_a_panel_with_a_reader_who_stopped_beside_a_model(graded, tmp_path):
    text = report(graded, tmp_path)
    at_cutoff = text.split("At the cut-off**")[1].split("dxduck summary")[0]
    assert "| doctors |" in at_cutoff
    assert "share out" not in text and "shared out" not in text
    assert "both are averaged over the cases of each of its members" in text
    assert "lowered for under 5 readers" in text
    # Ann has no false positive, and so no likelihood ratio.
    further = text.split("Further measures of each diagnosis**")[1].split("dxduck diagnoses")[0]
    assert "The mean leaves such members out" in further


def test_blank_labels_that_were_read_as_absent_are_stated(study, tmp_path):
    labels = pd.DataFrame({"case": range(4), "edema": [1, None, 0, 1], "nodule": [0, 1, 1, 0]})
    labels.to_csv("labels.csv", index=False)
    study.load("labels.csv", layout="matrix", role="reference", blank="no")
    study.load(labels.fillna(1), layout="matrix", source="net")
    assert "was read as a diagnosis that is absent" in report(study, tmp_path)


def test_indeterminate_results_with_no_reference_are_not_in_the_count(study, said):
    rows = pd.DataFrame({"case": range(6), "ill": [1, 0, 1, 0, 1, None], "t": [*"1010??"]})
    study.load(rows, layout="binary", label="ill", score="t", indeterminate="?")
    study.summary()
    assert "1 indeterminate result of 't' in cases with a reference result" in said()


def test_subgroups_of_grades_say_that_refusals_are_left_out(study, tmp_path):
    grades = np.array(["low", "mid", "high"])
    rows = pd.DataFrame(
        {"case": range(60), "truth": grades[np.arange(60) % 3], "site": [*"ab"] * 30}
    )
    rows["said"] = ["refused"] * 6 + list(grades[np.arange(54) % 4 % 3])
    study.load(rows, diagnosis="said", label="truth", source="tool", attribute="site")
    study.codes(pd.DataFrame({"code": grades, "order": [1, 2, 3]}), kind="vocabulary")
    assert "leaves out the cases with no grade" in report(study, tmp_path)
