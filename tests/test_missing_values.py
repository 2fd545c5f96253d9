"""What tools write for a missing value, and for yes and no."""

import pandas as pd
import pytest
from helpers import has, one, refused
from test_reading import staged

from dxduck.read.cells.missing import means_missing


def positives(labels, **options):
    rows = pd.DataFrame({"case": range(len(labels)), "ill": labels, "score": 0.5})
    columns = "count(diagnosis) filter (source = 'ill')"
    return staged(rows, columns, layout="binary", label="ill", **options)[0][0]


def test_statas_missing_labels_are_not_healthy(study):
    rows = pd.DataFrame(
        {
            "case_id": range(8),
            "ill": ["yes", "yes", "yes", "no", "no", "no", ".a", ".b"],
            "model": [0.9, 0.8, 0.6, 0.3, 0.2, 0.1, 0.95, 0.7],
        }
    )
    options = {"layout": "binary", "label": "ill", "score": "model", "positive": "yes"}
    with refused("row 7.*'.a', '.b' would count as negative.*--na '.a' --na '.b'"):
        study.load(rows, **options)
    study.load(rows, na=[".a", ".b"], **options)
    has(one(study, "auc"), auc=1)


def test_the_words_for_missing():
    words = "nan NaT <NA> NA NA_real_ . .z ._ .A #NULL! #N/A #DIV/0! #VALUE! UNK NASK ASKU \\N --"
    assert all(map(means_missing, [*words.split(), "Not done", "Unknown (UNK)", "Don't know"]))
    assert not any(map(means_missing, ["Fair", "none", "-", ".5", "Nausea", "NASH", "#3", "No"]))


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ("yes NA", "yes"),
        ("yes no maybe", "yes"),
        ("yes no Y", "yes"),
        ("malignant benign UNK", "malignant"),
        ("1 0 9", "1"),
        ("1.0 0.0 -1.0", "1"),
        ("1 2 99", "1"),
        ("2 1 -9", "2"),
    ],
)
def test_an_unknown_label_is_refused_until_it_is_named(labels, positive):
    *_, unknown = labels = labels.split()
    with refused(f"'{unknown}' would count as negative.*--na"):
        positives(labels, positive=positive)
    assert positives(labels, positive=positive, na=unknown.removesuffix(".0")) == 1


@pytest.mark.parametrize(
    ("labels", "positive"),
    [("Poor Good Fair", "Poor"), ("1 0 2 3", "1"), ("1 -1", "1"), ("+ -", "+"), ("2 1", "2")],
)
def test_ordinal_and_other_known_labels_load(labels, positive):
    assert positives(labels.split(), positive=positive) == 1


def test_a_number_within_a_scale_is_no_code_for_missing():
    assert positives(["6", "7", "8", "9"], positive=["8", "9"]) == 2
    with refused("'99' would count as negative"):
        positives(["6", "7", "8", "99"], positive="8")


def test_negative_names_every_other_label():
    labels = ["Severe", "Mild", "None"]
    assert positives(labels, positive="severe", negative=["none", "mild"]) == 1
    with refused("'Mild' would count as negative"):
        positives(labels, positive="severe", negative="none")
    with refused("cannot be both"):
        positives(labels, positive="severe", negative="Severe")


def test_the_words_for_yes_and_no():
    yes = ["Checked", "TRUE", "T", "1.00", "WAHR", "Present", "positive", "Correct"]
    no = ["Unchecked", "False", "F", ".00", "FALSCH", "Absent", "NEG", "Incorrect"]
    rows = pd.DataFrame({"case": range(len(yes)), "A": yes, "B": no})
    assert staged(rows, "count(diagnosis), max(diagnosis)", layout="matrix") == [(len(yes), "A")]
    assert positives(yes + no) == len(yes)


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("A", {"layout": "matrix", "ignore": "dx"}),
        ("A", {"layout": "scores", "ignore": "dx"}),
        ("rank", {"layout": "hit-rank"}),
        ("rank", {}),
        ("score", {}),
        ("right", {"verdict": "right"}),
    ],
)
def test_a_refused_cell_names_all_the_missing_values_of_its_column(column, options):
    rows = pd.DataFrame({"case": [1, 2, 3], "dx": "flu", column: ["1", ".a", "UNK"]})
    with refused("row 2.*--na '.a' --na 'UNK'"):
        staged(rows, **options)


def test_what_looks_missing_and_is_read_anyway_is_counted(study, said):
    staged(pd.DataFrame({"case": [1, 2], "dx1": "flu", "dx2": "NA"}), layout="wide")
    assert "'NA' read as a diagnosis, in 2 cells" in said()
    staged(pd.DataFrame({"case": [1, 2], "A": [42.5, -99]}), layout="scores", lower_is_better=True)
    assert "-99 is read as a score, in 1 cell" in said()
    staged(pd.DataFrame({"case": [1, 2, 3], "rank": [1, 7, 999]}), layout="hit-rank")
    assert "999 is read as a rank" in said()
    assert "7 is read" not in said()
    study.cases(pd.DataFrame({"case": [1, 2], "sex": ["F", "UNK"]}))
    assert "column 'sex': 'UNK' read as a group, in 1 cell" in said()


def test_a_remark_among_ones_and_zeros_is_no_diagnosis():
    rows = pd.DataFrame({"case": [1], "A": 1, "remark": "checked"})
    with refused("column 'remark': 'checked' is not how other columns write"):
        staged(rows, layout="matrix")
    assert staged(rows, "count(diagnosis)", layout="matrix", diagnosis=["A", "remark"]) == [(2,)]


@pytest.mark.parametrize("cell", ["99", "99,0", "99,00", "99.0", "99.000000", f"{99:.18e}"])
def test_a_missing_code_is_blank_however_its_decimals_are_written(cell):
    rows = pd.DataFrame({"case": [1, 2], "dx": "flu", "score": ["99,5", cell]})
    assert staged(rows, "score", na="99") == [(99.5,), (None,)]
