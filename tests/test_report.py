"""The report and its figures, in each format."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import assert_same_rows, classifier, load, one, refused

import dxduck
from dxduck.present.cells import with_interval

HOSTILE = ["</script><b>", "=1+1", "50%_a|b", "$x^$"]


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def titles(soup):
    return [each.text for each in soup.select("h2")]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("hostile") / "h.duckdb")
    truth = {f"secret{n}": HOSTILE[n % 2 :: 2] for n in range(24)}
    lists = {case: [(name, n % 5) for name in HOSTILE[n % 3 :]] for n, case in enumerate(truth)}
    load(study, truth, **{"<i>$a_$": lists | {"secret99": [("x", 1)]}, "=b": truth})
    study.validate()
    return study


def test_the_reports_numbers_are_the_views(demo, demo_report):
    soup = page(demo_report)
    table = soup.find("h3", string=re.compile("Usual output$")).find_next("table")
    for row in table.select("tbody tr"):
        source, _, *cells = (cell.find(string=True).strip() for cell in row.select("th, td"))
        values = one(demo, "summary", f"source = '{source}'")
        rates = ("sensitivity", "comprehensiveness", "specificity", "ppv", "relevance")
        assert cells == [f"{values[rate]:.1%}" for rate in rates]
        assert f"{values['sensitivity']:.1%}" in soup.select_one(".findings").text
    sections = titles(soup)
    assert sections[:3] == ["Findings", "Differences", "Results"]
    assert {"Curves", "Diagnoses", "Misses", "Subgroups", "Matching", "Methods"} < {*sections}
    assert demo.sources()["sha256"][0] in soup.text


def test_the_report_says_which_intervals_are_approximate(demo_report):
    cautions = page(demo_report).select(".caution")
    [caution] = [each for each in cautions if "macro AUC is approximate" in each.text]
    assert "“program”" in caution.text
    assert "Macro AUC" in caution.find_previous("table").thead.text


def test_a_caution_stands_under_the_table_that_it_is_about(study, tmp_path):
    truth = [1] * 3 + [0] * 37
    soup = page(
        classifier(study, truth, a=[0.9, 0.2, 0.6, 0.7] + [0.1] * 36).report(tmp_path / "r.html")
    )
    above = {each.text: each.find_previous("table") for each in soup.select("#section-2 .caution")}
    [of_accuracy] = [table for text, table in above.items() if "Accuracy misleads" in text]
    [of_intervals] = [table for text, table in above.items() if "3 positive cases" in text]
    assert "Accuracy" in of_accuracy.thead.text
    assert (
        of_intervals
        is soup.select_one("#section-2 table")
        is not soup.select("#section-2 table")[-1]
    )


def test_list_lengths_count_the_cases_that_a_source_does_not_name(study, tmp_path):
    load(study, dict.fromkeys(range(4), "A"), a={0: "A B", 1: "A B"})
    heading = page(study.report(tmp_path / "r.html")).find("h3", string=re.compile("list lengths"))
    cells = [cell.text for cell in heading.find_next("table").select("tr")[-1].select("th, td")]
    assert cells == ["a", "2", "50.0%", "2", "0", "1.0", "2"]


def test_a_reference_with_no_diagnosis_has_no_roc(study, tmp_path):
    load(study, {1: "", 2: ""}, a={1: [("A", 0.2)], 2: [("B", 0.3)]})
    assert "Curves" not in titles(page(study.report(tmp_path / "r.html")))
    with refused("sensitivity and a specificity"):
        study.plot("roc")


def test_the_findings_follow_the_test_and_name_no_record_number(study, tmp_path):
    random = np.random.default_rng(0)
    truth = {n: f"d{n % 30}" for n in range(60)}
    padded = {n: [dx, *map(str, random.choice(3000, 6))] for n, dx in truth.items()}
    load(study, truth, A=padded, B={n: dx + f" w{n % 18}" * (n < 36) for n, dx in truth.items()})
    study.cases(pd.DataFrame({"case": range(60), "record": range(7001000, 7001060)}))
    [test] = study.compare("A", "B", metric="specificity").itertuples()
    assert test.difference < 0 < test.ci_low
    text = page(study.report(tmp_path / "r.html")).text
    assert "“A” is clearly ahead in weighted specificity (once corrected for bias)" in text
    assert "lies outside its interval" in text
    assert "70010" not in text


def test_top_k_is_stated_of_the_cases_with_a_diagnosis(study, tmp_path):
    load(study, {1: "A", 2: "B", 3: ""}, a={1: [("A", 1)], 2: [("A", 1)], 3: [("A", 1)]})
    assert "of the 2 cases with a reference" in page(study.report(tmp_path / "r.html")).text


def test_a_workbook_replaces_only_an_earlier_report(screening, tmp_path):
    pd.DataFrame({"case": [1]}).to_excel(tmp_path / "data.xlsx")
    with refused("is no report"):
        screening.report(tmp_path / "data.xlsx")
    first = screening.report(tmp_path / "r.xlsx").read_bytes()
    assert screening.report(tmp_path / "r.xlsx").read_bytes() == first


@pytest.mark.quick
def test_a_command_in_a_caution_is_set_as_code(study, tmp_path):
    soup = page(classifier(study, [1, 0], model=[7, 3]).report(tmp_path / "r.html"))
    assert soup.select_one(".caution code").text == "dxduck cutoff"
    assert "<code>" not in soup.text


def test_a_small_difference_keeps_its_digits():
    assert with_interval("difference", 4e-5, 1.2e-5, 6.8e-5) == "0.000040 (0.000012 to 0.000068)"
    assert with_interval("difference", 0.02, -0.0001, 0.04) == "0.020 (-0.0001 to 0.040)"


def test_a_classifiers_report_has_its_own_sections(screening, tmp_path):
    soup = page(screening.report(tmp_path / "r.html"))
    assert {"Curves", "Probabilities"} == {*titles(soup)} & {"Curves", "Probabilities", "Diagnoses"}
    assert len(soup.select("figure")) >= 9
    assert "unchecked" not in soup.header.text  # it has no codes


def test_case_ids_appear_only_when_asked_for(hostile, tmp_path):
    options = {"diff": ("=b", "<i>$a_$")}
    assert "secret" not in hostile.report(tmp_path / "a.html", **options).read_text()
    assert "secret1" in hostile.report(tmp_path / "b.html", case_ids=True, **options).read_text()


def test_a_users_text_stays_text(hostile, tmp_path):
    soup = page(hostile.report(tmp_path / "r.html", title="</title><b>"))
    assert (len(soup.select("script")), soup.select("b, i")) == (1, [])
    assert set(HOSTILE) <= {
        cell.find(string=True).strip() for cell in soup.select("th, td") if cell.text
    }

    markdown = hostile.report(tmp_path / "r.md").read_text()
    assert r"| 50%\_a\|b |" in markdown
    assert "<b>" not in markdown
    assert "r-figures/1-estimates.svg" in markdown
    assert (tmp_path / "r-figures/1-estimates.svg").exists()

    book = openpyxl.load_workbook(hostile.report(tmp_path / "r.xlsx"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert "=1+1" in [cell.value for cell in cells]
    assert "f" not in {cell.data_type for cell in cells}
    assert not any("secret" in str(cell.value) for cell in cells)
    assert list(
        pd.read_excel(tmp_path / "r.xlsx", "summary", engine="openpyxl")["ppv"]
    ) == pytest.approx(list(hostile.summary()["ppv"]))


def test_the_drawn_curve_is_thinned_and_the_area_is_not(study):
    rng = np.random.default_rng(0)
    labels = rng.random(30_000) < 0.05
    classifier(study, labels, a=rng.normal(labels))
    x, y = study.plot("roc").axes[0].lines[0].get_data()
    assert len(x) < 4100
    assert np.trapezoid(y, x) == pytest.approx(one(study, "auc")["auc"], abs=1e-3)


def test_plot_writes_each_format_and_shows_in_a_notebook(demo, cli):
    for name, start in [("f.svg", b"<?xml"), ("f.png", b"\x89PNG"), ("f.pdf", b"%PDF")]:
        cli.run(f"plot {demo.path} roc -o {name}")
        assert Path(name).read_bytes().startswith(start)
    assert "<svg" in demo.plot("pr", diagnosis="hypertension")._repr_svg_()
    with refused("--diagnosis"):
        demo.plot("calibration")
    assert "Choose from" in cli.error(f"plot {demo.path} pie -o f.svg")
    assert "Choose from" in cli.error(f"report {demo.path} -o {demo.path}")


def test_the_workbooks_top_k_is_the_views(study, tmp_path):
    lists = {
        1: [("B", 3), ("C", 2), ("A", 1)],
        2: [("A", 1), ("B", 1)],
        3: [("A", 1)],
        4: [("A", 1)],
    }
    load(
        study,
        {1: "A", 2: "B", 3: "", 4: "A C"},
        long=lists,
        short={1: [("A", 1)]},
        plain={1: "A B"},
    )
    sheet = pd.read_excel(
        study.report(tmp_path / "r.xlsx", resamples=100), "top-k", engine="openpyxl"
    )
    assert_same_rows(sheet, study.sql(f"select {', '.join(sheet)} from rank_sweep where k <= 3"))


def test_each_diagnosis_is_drawn_with_its_own_area(study):
    random = np.random.default_rng(0)
    truth = {n: "ABC"[n % 3] for n in range(45)}
    scores = {n: [(each, random.normal(each == dx)) for each in "ABC"] for n, dx in truth.items()}
    for axes in load(study, truth, a=scores).plot("diagnosis-rocs").axes:
        x, y = axes.lines[0].get_data()
        area = one(study, "diagnosis_auc", f"diagnosis = '{axes.get_title()[0]}'")["auc"]
        assert np.trapezoid(y, x) == pytest.approx(area)
