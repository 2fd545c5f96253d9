"""One manifest takes a diagnostic accuracy study to a report that answers STARD's items."""

import re
import shutil

import numpy as np
import pandas as pd
from helpers import classifier, load, refused

import dxduck

ITEMS = ["15", "16", "17", "18", "19", "20", "21a", "21b", "22", "23", "24", "25"]


def built(tmp_path, manifest):
    (tmp_path / "paper.toml").write_text(f'{manifest}\noutput = "paper.md"\nresamples = 100\n')
    return dxduck.build(tmp_path / "paper.toml").report.read_text("utf-8")


def answers(text):
    """Return, for each item, the titles of the tables and the figures that it points to."""
    titles = dict(re.findall(r"^\*\*((?:Table|Figure) \d+)\.(.*)", text, re.M))
    items = dict(re.findall(r"^Item (\w+), [^.]+\. (.+)", text.rpartition("\n## ")[2], re.M))
    assert list(items) == ITEMS
    return {
        number: " ".join(titles[label] for label in re.findall(r"(?:Table|Figure) \d+", answer))
        or answer
        for number, answer in items.items()
    }


def test_asah(shared, tmp_path):
    shutil.copy(shared / "asah/asah.csv", tmp_path)
    text = built(
        tmp_path,
        """
        cases = [{file = "asah.csv"}]
        cutoff = [{source = "s100b", threshold = 0.22}]
        [[load]]
        file = "asah.csv"
        layout = "binary"
        label = "outcome"
        positive = "Poor"
        score = ["s100b", "wfns"]
        [report]
        by = ["gender"]
        specificity-from = 0.9
        at-specificity = 0.9
        """,
    )
    assert re.search(r"\| s100b \| 0\.0328 \(.*\| 0\.646 \(.*\| 39\.0% \(", text)
    assert re.search(r"\| s100b \| Male \|.*0\.053 \(.*\| 0\.616 \|", text)
    assert "3.261 (1.930–5.510)" in text
    assert "calibration" not in text
    found = answers(text)
    assert "Subgroups by gender" in found["17"]
    assert "Cases analysed" in found["19"]
    assert "characteristics" in found["20"]
    assert "Parts of the ROC curve" in found["24"]
    assert found["22"] == "You must supply this."


def test_indeterminate_results(tmp_path):
    counts = {"positive": (8, 2), "negative": (2, 18), "invalid": (5, 3)}
    rows = [(ill, word) for word, n in counts.items() for ill in [1] * n[0] + [0] * n[1]]
    pd.DataFrame(rows, columns=["ill", "rapid"]).to_csv(tmp_path / "r.csv", index_label="case_id")
    text = built(
        tmp_path,
        """
        [[load]]
        file = "r.csv"
        layout = "binary"
        label = "ill"
        score = "rapid"
        indeterminate = ["invalid"]
        [report]
        """,
    )
    assert "80.0% (" in text
    assert "53.3% (" in text
    found = answers(text)
    assert "indeterminate results" in found["15"]
    assert "Their counts" in found["23"]
    assert found["20"].startswith("You must supply their characteristics")


def test_the_participants_are_counted_once_whatever_the_sources(study, tmp_path):
    ill = np.arange(40) < 10
    classifier(study, ill * 1, a=np.linspace(0.9, 0.1, 40), b=np.linspace(0.2, 0.8, 40))
    attributes = {
        "sex": ["F"] * 4 + ["M"] * 33 + [None] * 3,
        "age": [*range(1, 40), None],
        "surname": [f"name{n}" for n in range(40)],
    }
    study.cases(pd.DataFrame(attributes), case_by_order=True)
    text = study.report(tmp_path / "r.md", by="sex", resamples=100).read_text("utf-8")
    for row in [
        "| sex | F | 4 (10%) | 4 (40%) | none |",
        "| sex | M | 33 (82%) | 6 (60%) | 27 (90%) |",
        "| sex | (missing) | 3 (8%) | none | 3 (10%) |",
        "| age | median | 20 (10.5 to 29.5) | 5.5 (3.25 to 7.75) | 25 (18 to 32) |",
        "| age | (missing) | 1 (2%) | none | 1 (3%) |",
    ]:
        assert row in text
    assert "name1" not in text


def test_a_report_on_lists_has_no_part_of_a_curve(study, tmp_path):
    load(study, {1: "flu", 2: "gout"}, a={1: "flu gout", 2: "flu"})
    with refused("partial_auc belongs to one diagnosis"):
        study.report(tmp_path / "r.md", specificity_from=0.9)
    found = answers(study.report(tmp_path / "r.md", resamples=100).read_text("utf-8"))
    assert "Each diagnosis" in found["23"]
