"""The review's page in Chromium and Firefox, from the first key to the audit. All is synthetic."""

import json
import os
import re
import shutil
import signal
from contextlib import suppress

import pandas as pd
import pytest
from browsers import PHONE, set_width, start_chromium, start_firefox
from helpers import has, load, records
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import dxduck

STARTERS = {"chromium": start_chromium, "firefox": start_firefox}
MARKUP = '</script><img src=x onerror="document.title=1"><!-- {{ 7*7 }} &amp;\n  **Lupus** شلل'
# By what it says, the rank at which an answer gives gout.
RANKS = {"Gout": 1, "Podagra": 1, "1. Cellulitis\n2. Podagra": 2, "Cellulitis": 0, MARKUP: 0}
ANSWERS = {
    "alphamodel": ["Gout", "Podagra", "Podagra", "Cellulitis"] * 4,
    "betamodel": ["Gout", "1. Cellulitis\n2. Podagra", MARKUP, "Podagra"] * 4,
}


class Reviewer:
    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads

    def open(self, page, width=1100):
        self.browser.get(page.as_uri())
        set_width(self.browser, width, 700)
        return self.start()

    def start(self):
        self.wait(lambda: self.text("count"))
        if self.find("#guide").get_property("open"):
            self.press(Keys.ENTER)
        return self

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, name):
        return self.browser.execute_script(f"return document.getElementById('{name}').textContent")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def save(self, folder):
        self.press("s")
        [file] = self.wait(lambda: [f for f in self.downloads.glob("*.csv") if f.stat().st_size])
        self.wait(lambda: len(list(self.downloads.iterdir())) == 1)
        return file.rename(folder / file.name)


@pytest.fixture(scope="module", params=STARTERS)
def reviewer(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with STARTERS[request.param](downloads) as browser:
        yield Reviewer(browser, downloads)


@pytest.fixture(scope="module")
def loaded(empty_file, tmp_path_factory):
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("loaded")))
    rows = pd.DataFrame(ANSWERS).assign(case_id=[f"{n:03}" for n in range(16)], truth="Gout")
    rows = rows.melt(["case_id", "truth"], var_name="model", value_name="answer")
    study.load(rows, layout="prose", label="truth", source_column="model")
    cases = rows[["case_id"]].drop_duplicates()
    study.cases(cases.assign(story=cases["case_id"] + MARKUP + " toe" * 300, ward="secretward"))
    study.judge(rules=True)
    return study.path


@pytest.fixture
def answers(loaded, tmp_path):
    return dxduck.open(shutil.copy(loaded, tmp_path))


def test_from_the_keyboard_to_an_audit(answers, reviewer, cli, tmp_path):
    cli.run("review s.duckdb -o ann.html --judge ann --answers --sample 16 --show story")
    source = (tmp_path / "ann.html").read_text(encoding="utf-8")
    assert not re.search("alphamodel|betamodel|secretward|s\\.duckdb", source)
    reviewer.open(tmp_path / "ann.html")
    for _ in range(28):  # the two models' "Gout" is one item
        assert MARKUP in reviewer.text("attributes")
        reviewer.press(str(RANKS[reviewer.text("answer")]))
    assert reviewer.text("count") == "28 of 28 judged"
    assert reviewer.find("#end-title").text.startswith("All judged")
    assert reviewer.browser.title == "Review by ann"
    assert not reviewer.browser.find_elements(By.TAG_NAME, "img")
    assert reviewer.save(tmp_path).name == "ann-verdicts.csv"
    assert reviewer.find("#end-title").text.startswith("Saved")

    cli.run("verdicts s.duckdb ann-verdicts.csv --judge ann")
    alpha, beta = records(answers.summary(audit="ann"))
    has(alpha, top1=3 / 4, top1_unaudited=1 / 4, n_audited=16)
    has(beta, top1=2 / 4, mrr=2.5 / 4)


def test_entries_keep_their_texts_grades_and_notes(study, reviewer, tmp_path):
    odd = ["=1+1", "-itis", "0250.10", 'a "b", é', "NA", "<b>'tis"]
    load(study, {"007": ["@truth"]}, a={"007": odd})
    study.review(tmp_path / "p.html", judge="p", sample=1)
    reviewer.open(tmp_path / "p.html")
    seen = []
    note = '=say "yes", 1'
    # A grade before its verdict and after it; a change of mind; then no grades, and a blank.
    steps = [["t", note, Keys.ENTER, "by"], ["ne"], ["ya", Keys.LEFT, "xdn"], ["gN"]]
    for keys in [*steps, ["y", Keys.BACKSPACE, "x", Keys.RIGHT], ["a", Keys.RIGHT]]:
        seen.append(reviewer.text("answer"))
        reviewer.press(*keys)
    assert reviewer.find("#end-title").text == "2 items have no verdict yet"
    study.verdicts(reviewer.save(tmp_path), judge="p")
    stored = study.sql("select listed, is_match, grade, note from dx_store.rulings")
    expected = [(True, 4, note), (False, 0, None), (False, 2, None), (False, None, None)]
    assert {listed: tuple(rest) for listed, *rest in map(dict.values, records(stored))} == dict(
        zip(seen, [*expected, *[(None, None, None)] * 2], strict=True)
    )
    reviewer.press("u")
    assert reviewer.text("answer") == seen[4]


def test_on_a_phone_the_answer_and_every_button_are_in_view(answers, reviewer, tmp_path):
    answers.review(tmp_path / "p.html", judge="phone", answers=True, show="story")
    reviewer.open(tmp_path / "p.html", PHONE)
    reviewer.find("#grading").click()
    script = """
        const box = (each) => each.getBoundingClientRect();
        const buttons = [...document.querySelectorAll("header button, footer button")].map(box);
        return [
            document.documentElement.scrollWidth,
            Math.max(...buttons.map((each) => each.bottom)),
            Math.min(...buttons.flatMap((each) => [each.width, each.height])),
            box(document.querySelector("footer")).top - box(document.querySelector("#answer")).top,
        ];
    """
    width, bottom, smallest, room = reviewer.browser.execute_script(script)
    assert width <= PHONE and bottom <= 700 and smallest >= 32 and room > 150
    reviewer.find("[data-field=verdict][data-value='2']").click()
    reviewer.find("[data-field=grade][data-value='4']").click()
    reviewer.find("#later").send_keys("12")
    reviewer.find("[data-field=grade][data-value='5']").click()
    saved = pd.read_csv(reviewer.save(tmp_path)).dropna(subset="rank")
    assert saved[["rank", "grade"]].to_numpy().tolist() == [[2, 4], [12, 5]]


def test_a_reload_keeps_verdicts_and_a_file_carries_them_to_another_browser(
    answers, reviewer, tmp_path
):
    for name in ("reload", "other"):
        answers.review(tmp_path / f"{name}.html", judge=name, answers=True)
    reviewer.open(tmp_path / "reload.html").press("102t", 'half, "a" note')
    reviewer.browser.refresh()
    assert reviewer.start().text("count") == "3 of 28 judged"
    assert reviewer.find("#note").get_property("value") == 'half, "a" note'
    reviewer.browser.execute_script(
        "document.body.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))",
        {"key": "1", "repeat": True, "bubbles": True},
    )
    assert reviewer.text("count") == "3 of 28 judged"
    saved = reviewer.save(tmp_path)

    def resume(page):
        assert reviewer.open(page).text("count") == "0 of 28 judged"
        reviewer.find("#file").send_keys(str(saved))
        return reviewer.wait(lambda: reviewer.text("status"))

    assert "not saved from this page" in resume(tmp_path / "other.html")
    # Under another key the browser has nothing of the page.
    text = (tmp_path / "reload.html").read_text(encoding="utf-8").replace('"page": "', '"page": "x')
    (tmp_path / "moved.html").write_text(text, encoding="utf-8")
    assert resume(tmp_path / "moved.html") == "Verdicts taken from the file: 3."
    first = saved.read_bytes()
    assert reviewer.save(tmp_path).read_bytes() == first


@pytest.mark.parametrize("name", STARTERS)
def test_a_crash_loses_no_verdict(answers, tmp_path, name):
    answers.review(tmp_path / "p.html", judge="p", answers=True)
    (profile := tmp_path / "profile").mkdir()
    browser = STARTERS[name](tmp_path, profile)
    try:
        Reviewer(browser, tmp_path).open(tmp_path / "p.html").press("10211")
        # A reading transaction waits for the writes before it.
        browser.execute_async_script("""
            const { page } = JSON.parse(document.getElementById("review").textContent);
            indexedDB.open(`dxduck-review/${page}/`).onsuccess = ({ target }) => {
                const counting = target.result.transaction("kept").objectStore("kept").count();
                counting.onsuccess = () => arguments[0]();
            };
        """)
        key = "moz:processID" if name == "firefox" else "goog:processID"
        os.kill(browser.capabilities[key], signal.SIGKILL)
    finally:
        with suppress(WebDriverException):
            browser.quit()
    with STARTERS[name](tmp_path, profile) as again:
        reopened = Reviewer(again, tmp_path).open(tmp_path / "p.html")
        assert reopened.text("count") == "5 of 28 judged"


def test_a_long_review_shows_one_item_and_stores_one_for_each_key(study, reviewer, tmp_path):
    rows = pd.DataFrame({"case_id": range(2000), "truth": "Gout", "answer": "Podagra"})
    study.load(rows, layout="prose", label="truth", source="a")
    study.review(tmp_path / "p.html", judge="long", answers=True)
    reviewer.open(tmp_path / "p.html").find("#place").send_keys(Keys.BACKSPACE, "1999", Keys.ENTER)
    reviewer.press("11")
    assert reviewer.find("#end-title").text == "1,998 items have no verdict yet"
    assert len(reviewer.browser.find_elements(By.CSS_SELECTOR, "*")) < 200
    prefix = f"dxduck-review/{json.loads(reviewer.text('review'))['page']}/"
    keys = reviewer.browser.execute_script("return Object.keys(localStorage)")
    assert {key for key in keys if key.startswith(prefix)} == {prefix + "1998", prefix + "1999"}
