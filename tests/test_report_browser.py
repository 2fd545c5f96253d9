"""The report in a real browser: on a desktop, on a phone and on paper."""

import base64
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from browsers import PHONE, start_chromium
from helpers import load
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from dxduck.present.cells import Block
from dxduck.report.document import (
    MOST_PRINTED_WHOLE,
    PRINTED_START,
    Document,
    Figure,
    Section,
    Table,
)
from dxduck.report.figures.charts import Axis, Chart, Estimate, Forest
from dxduck.report.formats import pages

BOX = "const box = (each) => each.getBoundingClientRect();"


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as browser:
        yield browser


@pytest.fixture
def opened(chromium):
    def open_(path, width=1100):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width == PHONE}
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        chromium.get(path.as_uri())
        return chromium

    return open_


def titled(browser, title):
    return browser.find_element(By.XPATH, f"//*[@class='table'][*[1][contains(., '{title}')]]")


def column(table, heading):
    """The cells that a reader sees under a heading."""
    script = """
        const place = [...arguments[0].querySelector("tr").cells].findIndex(
            (cell) => cell.textContent === arguments[1]);
        return [...arguments[0].querySelectorAll("tbody tr")]
            .filter((row) => row.checkVisibility()).map((row) => row.cells[place].textContent);
    """
    return table.parent.execute_script(script, table, heading)


def search(table, text):
    field = table.find_element(By.TAG_NAME, "input")
    field.clear()
    field.send_keys(text)
    return table.find_element(By.TAG_NAME, "output").text


def printed(browser):
    a4 = {"paperWidth": 8.27, "paperHeight": 11.69}
    return base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", a4)["data"])


def page_of(tmp_path, *parts):
    document = Document("A study", [], [Section("Results", parts)], {})
    (tmp_path / "r.html").write_text(pages.html(document), encoding="utf-8")
    return tmp_path / "r.html"


def table_of(groups, n_columns=1, **settings):
    headers = ["group", *(f"count{n}" for n in range(n_columns))]
    rows = [[group, *["1,000"] * n_columns] for group in groups]
    block = Block(headers, rows, [False, *[True] * n_columns], "Groups")
    return Table("groups", block, label="Table 1", **settings)


def test_it_sorts_by_misses_from_the_top_and_stays_offline(demo_report, opened):
    browser = opened(demo_report)
    table = titled(browser, "Each diagnosis")
    scroller = table.find_element(By.CLASS_NAME, "scroll")
    for is_descending in (True, False):
        browser.execute_script("arguments[0].scrollTop = 900", scroller)
        table.find_element(By.XPATH, ".//th[.='Missed']").click()
        counts = list(map(int, column(table, "Missed")))
        assert counts == sorted(counts, reverse=is_descending)
        assert scroller.get_property("scrollTop") == 0

    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    ]
    assert {url.split(":")[0] for url in requests} <= {"file", "data"}


def test_the_first_screen_holds_the_answer_and_a_figure(demo_report, opened):
    script = f"{BOX} return box(document.querySelector('.forest')).bottom"
    assert opened(demo_report).execute_script(script) < 800


def test_a_search_finds_a_name_a_code_or_an_alias(study, tmp_path, opened):
    load(study, {1: "J45", 2: "M10"}, a={1: "J45", 2: "J45"}, b={1: "M10", 2: "M10"})
    study.codes(
        pd.DataFrame({"code": ["J45", "M10"], "label": ["Asthma", "Gout"]}), kind="vocabulary"
    )
    study.codes(pd.DataFrame({"alias": ["podagra"], "code": ["M10"]}), kind="aliases")
    browser = opened(study.report(tmp_path / "r.html", resamples=100))
    table = titled(browser, "Each diagnosis")
    for text in ("GOUT", "m10", "podagra"):
        assert search(table, text) == "2 of 4 rows"
        assert column(table, "Diagnosis") == ["Gout M10"] * 2
    assert search(table, "m10 podagra b") == "1 of 4 rows"
    assert search(table, "lupus") == "No row matches."
    figures = " ".join(each.text for each in browser.find_elements(By.TAG_NAME, "figure"))
    assert "Gout" in figures and "M10" not in figures


def test_on_a_phone_panels_stack_and_text_is_legible(demo_report, opened):
    browser = opened(demo_report, PHONE)
    browser.execute_script(
        "for (const each of document.querySelectorAll('details')) each.open = true"
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE
    lefts = f"{BOX} return [...document.querySelectorAll('.panel')].map((each) => box(each).left)"
    assert len(set(browser.execute_script(lefts))) == 1
    smallest = """
        const hasText = (each) => [...each.childNodes].some((node) => node.data?.trim());
        const shown = [...document.body.querySelectorAll("*")].filter(hasText);
        return Math.min(...shown.map((each) => parseFloat(getComputedStyle(each).fontSize)));
    """
    assert browser.execute_script(smallest) >= 11

    scrolled = f"""{BOX}
        const scroller = arguments[0].querySelector(".scroll");
        const cell = scroller.querySelector("tbody th");
        scroller.scrollLeft = 1000;
        const keys = getComputedStyle(cell, "::after").content;
        return [scroller.scrollLeft, box(cell).left - box(scroller).left, cell.textContent, keys];
    """
    moved, offset, source, group = browser.execute_script(scrolled, titled(browser, "by sex"))
    assert moved > 0 and offset == pytest.approx(0, abs=1)
    assert (source, group.strip('"').lower()[0]) == ("program and physicians", "f")


def test_side_by_side_the_rows_of_forest_plots_line_up(demo_report, opened):
    script = f"""{BOX}
        return [...document.querySelectorAll(".alike")].map((chart) =>
            [...chart.querySelectorAll(".panel")].slice(0, 2).map((panel) =>
                [...panel.querySelectorAll(".track")].map((track) => Math.round(box(track).top))));
    """
    charts = opened(demo_report).execute_script(script)
    assert charts and all(first == second for first, second in charts)


def test_paper_ignores_a_search_and_has_every_row(demo_report, opened):
    browser = opened(demo_report)
    table = titled(browser, "Each diagnosis")
    n_rows = len(column(table, "Diagnosis"))
    assert search(table, "lupus erythematosus of the elbow") == "No row matches."
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert len(column(table, "Diagnosis")) == n_rows > 100

    # Chromium repeats a heading on each page if it is plain text, and does not stick.
    assert not browser.find_elements(By.CSS_SELECTOR, "thead th *")
    heading = table.find_element(By.TAG_NAME, "th")
    assert heading.value_of_css_property("position") == "static"
    assert 5 < len(re.findall(rb"/Type /Page\b", printed(browser))) < 30


def test_errors_are_filtered_and_searched_together(study, tmp_path, opened):
    truth = {n: "Gout" if n % 2 else "Flu" for n in range(300)}
    load(study, truth, a=dict.fromkeys(truth, "Flu"), b=dict.fromkeys(truth, "<i>Lupus"))
    browser = opened(study.report(tmp_path / "r.html", resamples=100, case_ids=True))
    assert len(column(titled(browser, "Wrong for every source"), "Case")) == 150
    table = titled(browser, "Each error")
    assert search(table, "gout") == "300 of 450 rows"
    Select(table.find_element(By.TAG_NAME, "select")).select_by_value("b")
    assert column(table, "Said") == ["<i>Lupus"] * 150
    assert search(table, "299") == "1 of 450 rows"


def test_paper_says_that_it_has_only_the_start_of_a_vast_table(tmp_path, opened):
    groups = map(str, range(MOST_PRINTED_WHOLE + 1))
    browser = opened(page_of(tmp_path, table_of(groups, is_long=True)))
    table = titled(browser, "Groups")
    note = table.find_element(By.CLASS_NAME, "note")
    assert len(column(table, "Group")) == MOST_PRINTED_WHOLE + 1 and not note.text
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert len(column(table, "Group")) == PRINTED_START
    assert note.text.startswith("Only the first 100 of these 1,001 rows")


def test_a_search_in_a_cut_table_does_not_deny_a_match(tmp_path, opened):
    browser = opened(page_of(tmp_path, table_of("ab", is_long=True, n_left_out=7)))
    found = search(titled(browser, "Groups"), "gout")
    assert found == "0 of the 2 rows shown. The xlsx report has 7 more, which may match."


def test_a_heading_shows_that_it_sorts_and_sorts_ages_by_number(tmp_path, opened):
    ages = ["< 5", "5 to < 10", "10 to < 65", "≥ 65"]
    browser = opened(page_of(tmp_path, table_of(sorted(ages))))
    table = titled(browser, "Groups")
    heading = table.find_element(By.TAG_NAME, "th")
    sign = "return getComputedStyle(arguments[0], '::before').content"
    assert "↕" in browser.execute_script(sign, heading)
    heading.click()
    assert "↑" in browser.execute_script(sign, heading)
    assert column(table, "Group") == ages


@pytest.mark.parametrize("width", [PHONE, 1100])
def test_a_table_says_when_it_has_more_columns_than_fit(tmp_path, opened, width):
    browser = opened(page_of(tmp_path, table_of("ab", n_columns=9)), width)
    browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    assert ("more columns" in titled(browser, "Groups").text) == (width == PHONE)


def test_each_page_of_a_tall_figure_has_its_axis(tmp_path, opened):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    rows = [Estimate(f"model{n}", "50%", 0.5, group=f"site {n // 7}") for n in range(140)]
    chart = Chart("Tall.", [Forest("", Axis("Sensitivity"), rows)])
    browser = opened(page_of(tmp_path, Figure("tall", chart, "Figure 1")))
    text = subprocess.check_output(["pdftotext", "-", "-"], input=printed(browser)).decode()
    assert re.findall(r"model\d+", text) == [row.label for row in rows]
    with_rows = [page for page in text.split("\f") if "model" in page]
    assert len(with_rows) > 1
    assert all("Figure 1" in page and "100%" in page for page in with_rows)


@pytest.mark.parametrize("name", ["diagnoses_RAMEDIS_geminipro15/" * 4, "<x>" * 40])
def test_a_long_name_does_not_make_its_table_wider_than_paper(tmp_path, opened, name):
    browser = opened(page_of(tmp_path, table_of([name], n_columns=6)), width=688)  # A4's text
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    table = titled(browser, "Groups")
    assert column(table, "Group") == [name]
    assert table.find_element(By.TAG_NAME, "table").size["width"] <= 688
