"""What a report says is true, is in the reader's words, and leaves no source out."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import classifier, load, refused

from dxduck.metrics import registry
from dxduck.present.cells import Block, difference
from dxduck.report.document import Contents, Glossary, Paragraph, Section, Table
from dxduck.report.figures.charts import Axis
from dxduck.report.terms import all_terms

BINARY = {"layout": "binary", "label": "ill", "score": "rating", "threshold": 0.5}


@pytest.fixture
def report(tmp_path):
    def write(study, **options):
        path = study.report(tmp_path / "r.html", resamples=100, **options)
        return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")

    return write


def findings(soup):
    return " ".join(soup.select_one(".findings").text.split())


def prose(soup):
    for each in soup.select("pre, code, style, script"):
        each.decompose()
    return soup.get_text(" ")


def test_the_opening_says_what_its_p_was_corrected_for(study, shared, report):
    scores = ["wfns", "s100b", "ndka"]
    study.load(
        shared / "asah/asah.csv", layout="binary", label="outcome", score=scores, positive="Poor"
    )
    soup = report(study)
    assert findings(soup).startswith("“wfns” is ahead: it has an AUC of 0.824")
    assert (
        "may be chance: p = 0.027 alone, and p = 0.054 after Holm's correction for 3"
        in findings(soup)
    )
    assert not any("cut-off" in each.text for each in soup.select("figcaption"))
    assert "unlikely to be chance: p = 0.027." in findings(report(study, source=scores[:2]))


def test_no_raw_name_is_shown_and_each_measure_is_explained(demo_report):
    soup = BeautifulSoup(demo_report.read_text(encoding="utf-8"), "html.parser")
    explained = {each.text.lower() for each in soup.select("dt")}
    headings = {each.text.lower() for each in soup.select("thead th")}
    labels = {each.label.lower() for each in registry.METRICS if not each.name.startswith("top")}
    assert len(headings & labels) > 10 and headings & labels <= explained
    text = prose(soup).replace("final_diagnoses", "")
    assert (
        set(re.findall(r"\b(?:[a-z0-9]+_\w+|mcnemar|auc|ppv|mrr|top1)\b(?!\.csv)", text)) == set()
    )


@pytest.mark.quick
def test_a_term_is_explained_once_where_it_first_stands():
    def table(*headers, **keywords):
        return Table("t", Block(list(headers), [], [True] * len(headers)), **keywords)

    contents, terms = Contents(), all_terms(0.9, has_lists=False)
    contents.add(
        Section("A", [table("npv", is_folded=True), Paragraph("“kappa” has a PPV.")]), "x", terms
    )
    contents.add(Section("B", [table("ppv", "npv")]), "y", terms)
    [folded, _, first], [_, second] = (section.parts for section in contents.sections)
    names = [[term.name for term in each.terms] for each in (folded, first, second)]
    assert isinstance(first, Glossary) and names == [["NPV"], ["PPV"], ["NPV"]]
    assert (contents.find("t", "y"), contents.showing("npv", "x")) == (["Table 2"], ["Table 1"])


@pytest.mark.parametrize(
    ("metric", "values", "text"),
    [
        ("sensitivity", (0.158, 0.105, 0.212), "+15.8 points (10.5 to 21.2)"),
        ("auc", (0.0438, -0.00036, 0.088), "+0.0438 (-0.0004 to 0.0880)"),
        ("ppv", (0.0, np.nan, np.nan), "0.0 points"),
        ("top1", (-0.0002, -0.0003, -0.0001), "-0.02 points (-0.03 to -0.01)"),
    ],
)
def test_a_difference_has_its_metrics_units_and_keeps_its_signs(metric, values, text):
    assert difference(metric, *values) == text


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([0.9865, 1], ["98.5%", "99%", "99.5%", "100%"]),
        ([-0.33, 0.35, np.nan, np.inf], ["−40%", "−20%", "0%", "20%", "40%"]),
        ([1, 1], ["0%", "20%", "40%", "60%", "80%", "100%"]),
        ([], ["0%", "20%", "40%", "60%", "80%", "100%"]),
    ],
)
def test_an_axis_fits_its_values(values, ticks):
    assert list(Axis.of_rates("", values).ticks.values()) == ticks


def test_with_no_positive_case_the_opening_says_so(study, report):
    study.load(
        pd.DataFrame({"case_id": range(4), "diagnosis": None}), source="truth", role="reference"
    )
    for name, n_called in (("x", 1), ("y", 2)):
        calls = pd.DataFrame({"case_id": range(n_called), "diagnosis": "flu"})
        study.load(calls, source=name)
    text = findings(report(study))
    assert text.startswith("No case is positive")
    assert "it has a specificity of 75.0%" in text


def test_equal_sources_are_level_and_a_panel_counts_its_own_sources_cases(study, report):
    truth = {n: "AB"[n % 2] for n in range(48)}
    lists = {n: [("A", n % 5), ("B", 2.5)] for n in range(24)}
    load(study, truth, a=lists, b=lists)
    for name in "ab":
        study.set(name, absent="skip")
    soup = report(study)
    assert findings(soup).startswith("“a” and “b” are level")
    assert {each.text for each in soup.select("figure h3")} >= {"A (12 cases)", "B (12 cases)"}


def test_every_figure_names_each_of_many_classifiers(study, report):
    random = np.random.default_rng(0)
    ill = np.arange(40) % 2
    names = [f"model {n:02}" for n in range(14)]
    classifier(study, ill, **{name: (random.random(40) + 0.5 * ill) / 1.5 for name in names})
    study.cases(pd.DataFrame({"sex": list("ffmm") * 10}), case_by_order=True)
    figures = [each for each in report(study).select("figure") if not each.img]
    assert len(figures) >= 10
    for figure in figures:
        assert set(re.findall(r"model \d\d", figure.text)) == set(names), figure.figcaption.text


def test_a_figure_names_the_sources_that_it_cannot_show(study, report):
    load(
        study,
        {1: "A", 2: "B"},
        ranked={1: [("A", 2), ("B", 1)], 2: [("A", 2), ("B", 1)]},
        plain={1: "A B"},
    )
    captions = [each.text for each in report(study).select("figcaption")]
    assert any(text.endswith("Not shown, for want of ranks: “plain”.") for text in captions)


def test_a_mean_of_readers_is_drawn_and_counted_over_all_their_cases(study, report):
    # Each reader has four cases of their own. Above 0.5, a finds both ill cases and b one.
    ratings = {"a": [0.9, 0.1, 0.7, 0.2], "b": [0.8, 0.6, 0.3, 0.2]}
    rows = pd.DataFrame(
        [
            (f"{reader}{case}", 1 - case % 2, reader, rating)
            for reader, own in ratings.items()
            for case, rating in enumerate(own)
        ],
        columns=["case_id", "ill", "reader", "rating"],
    )
    study.load(rows, source="eye", reader="reader", absent="skip", **BINARY)
    assert "on 8 cases, 4 (50.0%) of them positive" in findings(report(study))
    [matrix] = study.plot("confusion").axes
    assert [text.get_text() for text in matrix.texts] == ["1.5", "0.5", "0.5", "1.5"]
    thresholds, sensitivity = (
        each[::2] for each in study.plot("threshold").axes[0].lines[0].get_data()
    )
    assert dict(zip(thresholds, sensitivity, strict=True)) == {
        0.9: 0.25,
        0.8: 0.5,
        0.7: 0.75,
        0.6: 0.75,
        0.3: 1,
        0.2: 1,
        0.1: 1,
    }


def test_each_reference_has_its_own_sections_and_numbers_go_on(study, report):
    load(study, {1: "A", 2: "B"}, a={1: "A", 2: "A"})
    study.load(
        pd.DataFrame({"case": [1, 2], "dx": ["A", "C"]}),
        source="other",
        role="reference",
        diagnosis="dx",
    )
    soup = report(study)
    titles = [each.text for each in soup.select("h2")]
    assert {"Findings: other", "Findings: truth", "Methods: truth"} < set(titles)
    assert titles.count("The study") == 1
    anchors = [each["id"] for each in soup.select(".table")]
    assert anchors == [f"table-{n + 1}" for n in range(len(anchors))]


def test_source_limits_only_a_comparison_of_all(screening):
    [row] = screening.compare(
        all=True, source=["risk_score", "ecg_model"], metric="auc"
    ).itertuples()
    assert row.source_a == "risk_score"
    with refused("--source limits --all"):
        screening.compare("risk_score", "ecg_model", source="risk_score")


def test_an_answer_with_no_list_names_no_case_and_the_rules_floor_is_named_first(study, report):
    cases = ["secret1", "secret2"]
    study.load(
        pd.DataFrame({"case": cases, "diagnosis": "Crohn's disease"}),
        source="truth",
        role="reference",
    )
    answers = pd.DataFrame({"case": cases, "diagnosis": ["1. Crohn disease\n2. Gout", "ERROR"]})
    study.load(answers, source="llm", layout="prose")
    study.judge(rules=True)
    study.validate()
    soup = report(study)
    assert "1 unread" in soup.text and "secret" not in str(soup)
    assert "They are lower bounds" in soup.select_one("section .caution").text
