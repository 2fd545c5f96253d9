"""Vocabulary, aliases, hierarchy and verdicts."""

from itertools import pairwise

import pandas as pd
import pytest
from helpers import has, load, long, one, refused, view


def table(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split())


def matched(study):
    rows = view(study, "matches", "outcome = 'TP'")
    return [(row["case_id"], row["diagnosis"], row["rank"], row["matched_by"]) for row in rows]


@pytest.fixture
def family(study):
    load(
        study,
        {1: "child", 2: "root", 3: "child"},
        a={
            1: [("parent", 9), ("x", 8), ("child", 7), ("y", 6)],
            2: [("child", 1)],
            3: [("sibling", 1)],
        },
    )
    edges = [("child", "parent"), ("sibling", "parent"), ("parent", "root"), ("root", None)]
    study.codes(table("code parent", *edges), kind="parents")
    return study


def test_aliases_recode_with_no_reload_and_can_be_removed(study):
    load(study, {1: ["Heart failure"]}, a={1: "CHF HF"})
    study.codes(table("alias code", ("chf", "HF"), ("HF", "heart failure")), kind="aliases")
    assert matched(study) == [("1", "Heart failure", None, "alias")]
    has(one(study, "summary"), ppv=1)
    assert list(study.diagnoses(diagnosis="chf")["diagnosis"]) == ["Heart failure"]
    assert study.codes(kind="aliases", remove=True).empty
    has(one(study, "summary"), tp=0, fp=2)


def test_coding_adds_up_unless_the_same_columns_of_a_file_are_read_again(study, tmp_path):
    load(study, {1: "A B C D"}, a={1: "w x y z"})
    for row in [("w", "A"), ("x", "B"), ("x", "B")]:
        study.codes(table("alias code", row), kind="aliases")
    file = tmp_path / "names.csv"
    file.write_text("code,short,long\nC,y,why\n")
    for header in ("short", "long"):
        study.codes(file, kind="aliases", column=f"alias={header}")
    has(one(study, "summary"), tp=3)
    file.write_text("code,short\nC,y\nD,z\n")
    assert len(study.codes(file, kind="aliases", column="alias=short")) == 4
    has(one(study, "summary"), tp=4)


def test_sssom_gives_exact_matches_from_object_to_subject(study, tmp_path):
    load(study, {1: "OMIM:1", 2: "OMIM:2"}, a={1: "MONDO:1", 2: "MONDO:2"})
    (tmp_path / "m.sssom.tsv").write_text(
        "# curie_map:\n#   OMIM: x\nsubject_id\tpredicate_id\tobject_id\n"
        "MONDO:1\tskos:exactMatch\tOMIM:1\nMONDO:2\tskos:broadMatch\tOMIM:2\n"
    )
    study.codes(tmp_path / "m.sssom.tsv", kind="aliases")
    assert matched(study) == [("1", "MONDO:1", 1, "alias")]


@pytest.mark.parametrize(
    ("kind", "columns", "rows", "message"),
    [
        ("aliases", "alias code", ["AB", "BC", "CA"], "cycle, 'A' -> 'B' -> 'C' -> 'A'"),
        ("parents", "code parent", ["AB", "Ba"], "row .: the parents form a cycle"),
        ("parents", "code parent", ["AA"], "cycle, 'A' -> 'A'"),
        ("aliases", "alias code", ["AB", "aC"], "row 2 gives 'a' as 'C', but DataFrame, row 1"),
        ("parents", "code parent", list(pairwise(range(70))), "more than 64 steps"),
    ],
)
def test_bad_codes_are_refused(study, kind, columns, rows, message):
    load(study, {1: "A"})
    with refused(message):
        study.codes(table(columns, *map(tuple, rows)), kind=kind)
    assert study.codes().empty


def test_credit_follows_the_settings(family):
    assert matched(family) == [("1", "child", 3, "exact")]
    family.codes(credit="ancestor")
    assert matched(family) == [("1", "child", 1, "ancestor")]
    has(one(family, "matches", "diagnosis = 'y'"), rank=3)
    has(one(family, "case_metrics", "case_id = '1'"), n_test=3, n_matches=1)
    family.codes(credit="descendant")
    assert matched(family) == [("1", "child", 3, "exact"), ("2", "root", 1, "descendant")]
    has(family.codes(credit="both", max_steps=1).iloc[0], credit="both", max_steps=1)
    assert matched(family) == [("1", "child", 1, "ancestor")]
    family.codes(kind="parents", remove=True)
    assert matched(family) == [("1", "child", 3, "exact")]
    with refused("needs a hierarchy"):
        family.codes(credit="both")


def test_an_entry_earns_one_diagnosis_the_nearest(family):
    family.load(long({1: "child parent"}), source="truth", replace=True)
    family.load(long({1: "root"}), source="a", replace=True)
    family.codes(credit="ancestor")
    assert matched(family) == [("1", "parent", 1, "ancestor")]
    has(one(family, "summary"), tp=1, fn=1, fp=0)


@pytest.mark.parametrize("exact", ["child", "sibling"])
def test_of_equally_near_diagnoses_an_entry_earns_an_unmatched_one(family, exact):
    family.load(long({1: "child sibling"}), source="truth", replace=True)
    family.load(long({1: f"parent {exact}"}), source="a", replace=True)
    family.codes(credit="ancestor")
    has(one(family, "summary"), tp=2, fn=0, fp=0)


def test_a_relative_from_outside_the_scope_is_charged_when_wrong(family):
    family.load(long({1: "parent", 2: ""}), source="truth", replace=True, only="parent")
    family.codes(credit="descendant")
    has(one(family, "summary"), tp=1, fp=1)


def test_verdicts_override_the_rest(study):
    load(study, {1: "A B", 2: "A", 3: "A"}, a={1: "bee", 2: "A", 3: "bee"})
    verdicts = [(1, "BEE", "B", "yes"), (2, "A", None, "no")]
    study.codes(table("case_id listed reference verdict", *verdicts), kind="verdicts")
    assert matched(study) == [("1", "B", 1, "verdict")]
    has(one(study, "case_metrics", "case_id = '2'"), n_test=1, n_matches=0)
    has(one(study, "summary"), tp=1, fp=2, fn=3)
    study.codes(kind="verdicts", remove=True)
    assert matched(study) == [("2", "A", 1, "exact")]


def test_a_verdict_column_rules_on_its_own_source_and_its_unions(study):
    load(study, {1: "A"}, b={1: "x"})
    rows = table("case dx rank right", (1, "x", 1, True), (1, "A", 2, False))
    study.load(rows, source="a", verdict="right")
    study.combine("union", "a", "b")
    assert list(study.summary()["tp"]) == [1, 0, 1]
    has(one(study, "matches", "source = 'a' and outcome = 'FP'"), diagnosis="A (ruled out)")


@pytest.mark.parametrize("judged", ["aa", "zz"])
def test_a_union_keeps_a_verdict_on_any_text_that_its_member_merged(study, judged):
    load(study, {1: "MI"}, a={1: "aa zz"}, b={1: "other"})
    study.codes(table("alias code", ("aa", "ACS"), ("zz", "ACS")), kind="aliases")
    study.codes(table("case_id listed verdict", (1, judged, "yes")), kind="verdicts")
    study.combine("union", "a", "b")
    study.combine("wider", "union", "b")
    assert list(study.summary()["tp"]) == [1, 0, 1, 1]


def test_the_vocabulary_gives_spelling_groups_and_cannot_miss(study):
    load(study, {1: "mi flu", 2: "mi"}, a={1: "mi flu", 2: "flu"})
    rows = [("MI", "Infarct", "heart", "yes"), ("Flu", None, "lung", None)]
    rows.append(("Angina", None, "Heart", None))
    study.codes(table("code label group cannot_miss", *rows), kind="vocabulary")
    has(one(study, "summary"), cannot_miss_sensitivity=0.5, n_cannot_miss=2)
    has(
        one(study, "diagnosis_metrics", "diagnosis = 'MI'"),
        label="Infarct",
        diagnosis_group="Heart",
    )
    has(
        one(study, "group_metrics", "diagnosis_group = 'lung'"),
        sensitivity=1,
        ppv=0.5,
        specificity=0,
    )
