"""The notes beside a result: their order, their merging, and those that are not worth saying."""

import pandas as pd
import pytest
from helpers import classifier, load, long

from dxduck.common.messages import DxduckError, gathering_notes, log, say_held_notes
from dxduck.common.notes import Decisive, Reminder, arranged

pytestmark = pytest.mark.quick


def test_what_may_change_a_conclusion_comes_first_and_nothing_twice():
    notes = [Reminder("Check."), "One.", "Two.", Decisive("Biased."), "One."]
    assert arranged(notes) == ["Biased.", "One.", "Two.", "Check."]


@pytest.mark.parametrize(
    ("notes", "merged"),
    [
        (["'a' is cut.", "'b' is cut.", "'c' is cut."], "'a' is cut. The same goes for 'b', 'c'."),
        (
            ["'a' on 'x': 1 case lost.", "'b' on 'x': 1,200 cases lost."],
            "'b' on 'x': 1,200 cases lost. The same goes for 'a' (1 case).",
        ),
        (
            ["'a', 'b' differ.", "'a', 'c' differ.", "'b', 'c' differ."],
            "'a', 'b' differ. The same goes for 'a', 'c'; 'b', 'c'.",
        ),
        (["a.csv: 1 is yes.", "b.csv: 1 is yes."], "a.csv: 1 is yes. The same goes for b.csv."),
        (
            ['"o\'b 2 cases" is cut.', "'a' is cut."],
            "\"o'b 2 cases\" is cut. The same goes for 'a'.",
        ),
    ],
)
def test_like_notes_are_merged(notes, merged):
    assert arranged(notes) == [merged]


@pytest.mark.parametrize(
    "notes",
    [
        ["'a' on 'x' is cut.", "'b' on 'y' is cut."],
        ["'a' scores 61.5%.", "'b' scores 70.5%."],
        ["'a': 2 cases in 3 rows.", "'b': 4 cases in 5 rows."],
        ["'a': 2 cases lost.", "'a': 3 cases lost."],
        ["'a': 2 cases lost.", "'b': 2 rows lost."],
    ],
)
def test_notes_that_would_lose_a_fact_stay_apart(notes):
    assert arranged(notes) == notes


def test_forty_like_notes_lead_with_the_largest_count():
    [note] = arranged(f"'m{n}': {n} cases lost." for n in range(2, 42))
    assert note.startswith("'m41': 41 cases lost. The same goes for 'm40' (40 cases), ")
    assert note.endswith(" and 27 more.")


def test_held_notes_are_said_on_request_and_in_spite_of_an_error(caplog):
    with pytest.raises(DxduckError), gathering_notes():
        with gathering_notes():
            log.warning("Give --ci.")
        assert caplog.messages == []
        say_held_notes()
        log.warning("Then %s.", "this")
        raise DxduckError("No.")
    log.warning("At once.")
    assert caplog.messages == ["Give `ci=True`.", "Then this.", "At once."]


def test_python_and_the_terminal_get_the_same_notes_in_order(study, cli, caplog):
    load(study, dict.fromkeys(range(6), "A"), d={0: "A", 1: "A", 2: "B", 3: "A", 4: "A"})
    for name in "abc":
        study.load(long(dict.fromkeys(range(4), "A")), source=name, absent="skip")
    caplog.clear()
    study.diagnoses()
    misses, unscored, unchecked = caplog.messages
    assert misses.startswith("'d' against 'truth': 1 case that it does not name")
    assert "2 cases left unscored" in unscored and unscored.endswith("goes for 'b', 'c'.")
    assert "unchecked" in unchecked
    lines = cli.run(f"diagnoses {study.path}").stderr.splitlines()
    assert [line[6:30] for line in lines] == [each[:24] for each in (misses, unscored, unchecked)]


def test_separate_two_by_two_tables_need_no_note(study, caplog):
    tables = pd.DataFrame({"test": ["new", "old"], "tp": 9, "fp": 3, "fn": 2, "tn": [8, 12]})
    study.load(tables, layout="counts", source_column="test", label="gout")
    study.summary()
    assert [each.message for each in caplog.records if each.levelname == "WARNING"] == []


def test_a_case_that_no_other_arm_has_is_still_missing(study, caplog):
    load(study, dict.fromkeys(range(7), "A"))
    for name, cases in {"a": [0, 1, 2], "b": [3, 4, 5]}.items():
        study.load(long(dict.fromkeys(cases, "A")), source=name, absent="skip")
    study.summary()
    assert "'a' against 'truth': 1 case left unscored" in caplog.text


def test_only_a_score_is_said_to_be_cut_off(study, caplog):
    classifier(study, [1, 0], calls=[1, 0], scores=[1, 0.2])
    [note] = [each for each in caplog.messages if "cut off" in each]
    assert note == "'scores' is cut off at 0.5; `cutoff()` changes that."
