"""Each shortcut of a refresh gives the rows that the steps of sql/derive give."""

import random
import shutil

import pandas as pd
import pytest

import dxduck
from dxduck.read.staging import entries
from dxduck.store import refresh, shortcuts

# Keys are arbitrary, so a case is compared by its id.
BY_CASE = ["coverage", "entries", "pair_cases", "caveats", "judged", "case_grades", "meanings"]
WHOLE = ["pairs", "assessed", "relatives", "diagnoses", "source_states"]


def lists(rng, cases, most, *columns):
    """Return rows with ties, duplicates, two spellings of a diagnosis, and empty lists."""
    rows = [
        (case, name, rng.randint(1, 4), rng.randint(0, 5) / 5, rng.choice(["yes", "no"]))
        for case in cases
        for name in rng.choices("ABCDa", k=rng.randint(case < 3, most)) or [None]
    ]
    rows = pd.DataFrame(rows, columns=["case", "dx", "rank", "score", "verdict"])
    return rows[["case", "dx", *columns]]


def labelled(rng, cases):
    rows = [(case, case % 2, rng.randint(0, 5) / 5, rng.random()) for case in cases]
    return pd.DataFrame(rows, columns=["case", "label", "one", "other"])


def scored_lists(study, rng):
    yield study.load(lists(rng, range(20), 1), source="truth", role="reference")
    yield study.load(lists(rng, range(20), 5, "score"), source="a", threshold=0.4, top=3)
    yield study.cutoff("a", threshold=0.8, diagnosis="A")
    yield study.load(lists(rng, range(5, 25), 5, "score"), source="b", lower_is_better=True)


def single_answers(study, rng):
    yield study.load(lists(rng, range(20), 1, "rank", "score"), source="a", top=2, threshold=0.3)
    yield study.load(lists(rng, range(20), 3, "rank"), source="truth", role="reference")
    yield study.load(lists(rng, range(3, 22), 1, "score", "verdict"), source="b", verdict="verdict")
    yield study.load(lists(rng, range(20), 1), source="c", only=["A", "B"])


def distinct_lists(study, rng):
    """No list names a diagnosis twice, until an alias makes it so."""

    def rows(*columns, unique=("dx",)):
        drawn = lists(rng, range(20), 5, "rank", "score", "verdict").replace({"dx": {"a": "E"}})
        for column in unique:
            drawn = drawn.drop_duplicates(["case", column])
        return drawn[["case", "dx", *columns]]

    yield study.load(rows(), source="truth", role="reference")
    yield study.load(rows("score"), source="scored", threshold=0.4, top=2)
    yield study.load(rows("rank", "score", unique=["dx", "rank"]), source="gaps", top=3)
    yield study.load(rows("rank"), source="ties", top=3)
    yield study.load(rows("rank", "verdict", unique=["dx", "rank"]), source="v", verdict="verdict")
    yield study.codes(pd.DataFrame({"alias": ["E"], "code": ["A"]}), kind="aliases")


def spelled_twice(study, rng):
    rows = pd.DataFrame({"case": 1, "dx": ["A", "B", "a "], "rank": [1, 2, 3], "score": [3, 2, 1]})
    yield study.load(rows.drop(columns="score"), source="ranked")
    yield study.load(rows.drop(columns="rank"), source="scored")


def sources_in_turn(study, rng):
    """Each row is another case, but neither source has them all."""
    rows = lists(rng, range(20), 1).assign(by=list("ab") * 10)
    yield study.load(rows, source_column="by")


def blank_rows_as_cases(study, rng):
    rows = pd.DataFrame({"dx": ["A", None, "B", None, "A"]})
    yield study.load(rows, source="truth", role="reference", case_by_order=True)


def answers_beside_truths(study, rng):
    rows = pd.DataFrame({name: rng.choices(["A", "B", None], k=20) for name in ("x", "y", "truth")})
    yield study.load(rows.assign(case=range(20)), diagnosis=["x", "y"], label="truth")


def judged_ranks(study, rng):
    rows = pd.DataFrame({"case": range(20), "rank": rng.choices([0, 1, 3], k=20)})
    yield study.load(rows, source="a", layout="hit-rank")


def classifiers(study, rng):
    options = {"layout": "binary", "score": ["one", "other"]}
    yield study.load(labelled(rng, range(20)), **options)
    rows = labelled(rng, range(20))
    yield study.load(rows.assign(one=rows["one"].mask(rows["case"] < 3)), **options, replace=True)


def blank_labels(study, rng):
    rows = labelled(rng, range(20))
    rows["label"] = rows["label"].mask(rows["case"] > 16)
    yield study.load(rows, layout="binary", score="one")


def counted_rows(study, rng):
    rows = labelled(rng, range(8)).assign(n=[rng.randint(1, 3) for _ in range(8)])
    yield study.load(rows, layout="binary", score="one", count="n")


def several_files(study, rng):
    """Their row numbers clash."""
    parts = [lists(rng, cases, 1) for cases in (range(10), range(10, 20))]
    yield study.load(*parts, source="truth", role="reference")


def lists_in_cells(study, rng):
    rows = pd.DataFrame({"case": range(9), "dx": [";".join(rng.choices("ABC", k=3))] * 9})
    yield study.load(rows, source="a", layout="list")


def derived(study):
    queries = [
        f"select case_id, rows.* exclude (case_key) from dx_store.{table} as rows "
        "left join dx_store.cases using (case_key) order by all"
        for table in BY_CASE
    ]
    queries += [f"from dx_store.{table} order by all" for table in WHOLE]
    with study.reading() as database:
        return {query: database.execute(query) for query in queries}


@pytest.mark.parametrize(
    ("history", "quick_forms"),
    [
        (scored_lists, {"given_entries", "merged_entries"}),
        (single_answers, {"given_entries"}),
        (distinct_lists, {"given_entries", "merged_entries"}),
        (spelled_twice, {"merged_entries"}),
        (sources_in_turn, {"given_entries"}),
        (blank_rows_as_cases, {"given_entries"}),
        (answers_beside_truths, {"given_entries"}),
        (judged_ranks, {"given_entries"}),
        (classifiers, {"given_entries"}),
        (blank_labels, {"given_entries"}),
        (counted_rows, {"given_entries"}),
        (several_files, {"given_entries"}),
        (lists_in_cells, set()),
    ],
)
def test_shortcuts_and_parts_change_no_derived_row(
    study, tmp_path, monkeypatch, history, quick_forms
):
    monkeypatch.setattr(
        entries, "_suits_folding", lambda options: False
    )  # test_folding.py has that
    general = dxduck.open(shutil.copy(study.path, tmp_path / "general.duckdb"))
    with monkeypatch.context() as patch:
        patch.setattr(shortcuts, "SHORTCUTS", {})
        expected = [derived(general) for _ in history(general, random.Random(1))]

    ran, statement = set(), shortcuts.statement

    def noting(name):
        ran.add(name.removeprefix("shortcuts."))
        return statement(name)

    monkeypatch.setattr(shortcuts, "statement", noting)
    monkeypatch.setattr(refresh, "_ENTRIES_IN_A_PART", 40)
    assert [derived(study) for _ in history(study, random.Random(1))] == expected
    assert {name for name in ran if "entries" in name} == quick_forms
