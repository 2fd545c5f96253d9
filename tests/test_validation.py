"""Each check finds a planted fault, and its row."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, load, long, refused

import dxduck
from dxduck.analysis.notices import has_errors
from dxduck.validation import built_in, tables
from dxduck.validation.run import all_checks
from dxduck.validation.spelling import with_forms

TRUTH = """case,dx
c1,I50.9
c2,Orphanet:99
c3,0389
c4,pneumonia
c5,NA
c6,asthma
007,asthma
"""
MODEL = """case,dx,rank,score
c1,I509,1,0.5
c2,ORPHA:99,1,0.5
c3,389,1,0.5
c4,pnuemonia,1,0.5
c4,asthma,2,0.7
c5,NA,1,0.5
c5,3-Mar,2,0.4
c5,1.23E+11,3,0.3
c5,250.1,4,0.2
c5,250.10,5,0.1
c1,i509,2,0.1
7,asthma,1,0.5
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    files = {
        "truth": TRUTH,
        "model": MODEL,
        "flat": "case,dx,score\nx1,A,1\nx2,A,1\n",
        "foreign": "case,dx\nc1,Z1\nc2,Z2\n",
        "columns": "case,A\nc1,1\n",
        "vocabulary": "code\npneumonia\nasthma\n",
        "verdicts": "case,listed,verdict\nc4,pnuemonia,no\nc4,typo,yes\n",
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    study = dxduck.open(folder / "s.duckdb")
    study.load(folder / "truth", role="reference")
    study.load(folder / "model", folder / "flat", folder / "foreign")
    for kind in ("vocabulary", "verdicts"):
        study.codes(folder / kind, kind=kind)
    study.validate()
    return study


PLANTED = [
    ("no_shared_cases", "flat", None, None),
    ("near_case_ids", "model", 13, "7"),
    ("unscored_cases", "model", 13, "7"),
    ("unanswered_cases", "truth", 7, "c6"),
    ("few_shared_codes", "foreign", None, None),
    ("outside_vocabulary", "model", 5, "pnuemonia"),
    ("code_forms", "model", 2, "I509"),
    ("code_forms", "model", 3, "ORPHA:99"),
    ("code_forms", "truth", 4, "0389"),
    ("similar_codes", "model", 11, "250.10"),
    ("codes_as_dates", "model", 8, "3-Mar"),
    ("codes_as_floats", "model", 9, "1.23E+11"),
    ("blank_as_diagnosis", "truth", 6, "NA"),
    ("never_listed", "truth", 5, "pneumonia"),
    ("unused_verdicts", "verdicts", 3, "typo"),
    ("duplicates", "model", 12, "I509"),
    ("ranks_against_scores", "model", 6, "asthma"),
    ("constant_scores", "flat", None, None),
    ("imbalance", None, None, None),
    ("rare_diagnoses", None, None, "asthma"),
]


@pytest.mark.parametrize(("check", "file", "row", "value"), PLANTED)
def test_a_planted_fault_is_found(faulty, check, file, row, value):
    rows = faulty.sql(f"from validation where check_name = '{check}' and status = 'failed'")
    rows = rows.astype(object).where(rows.notna(), None)
    assert (file, row, value) in [
        (r.file and Path(r.file).name, r.file_row, r.value) for r in rows.itertuples()
    ]


def test_every_check_is_planted_here():
    elsewhere = {"no_shared_diagnoses", "ambiguous_credit", "list_lengths", "prevalence"}
    elsewhere |= {"no_list", "unjudged_text"}  # test_answers.py
    assert {check.name for check in all_checks([])} == {each[0] for each in PLANTED} | elsewhere


def test_credit_that_fits_several_diagnoses_is_found(study, said):
    load(study, {1: "MI PE", 2: "MI"})
    rows = pd.DataFrame({"case": [2, 1, 1], "dx": ["infarct", "MI", "clot"], "right": True})
    study.load(rows, source="a", verdict="right")
    found = study.validate().query("check_name == 'ambiguous_credit'")
    assert found[["status", "file_row", "value"]].to_numpy().tolist() == [["failed", 3, "clot"]]
    study.summary()
    assert "1 credited entry could match more than one" in said()


def test_sides_with_no_diagnosis_in_common_are_an_error(study):
    study.load(
        pd.DataFrame({"case": [1], "AF": [1]}), layout="matrix", source="t", role="reference"
    )
    study.load(pd.DataFrame({"case": [1], "afib": [1]}), layout="matrix", source="a")
    rows = study.validate()
    assert set(rows.query("severity == 'error' and status == 'failed'")["check_name"]) == {
        "no_shared_diagnoses"
    }
    with refused("no diagnosis in common"):
        study.summary()


def test_remedies_and_suggestions(faulty, cli):
    shown = cli.run(f"validate {faulty.path} --draft-aliases draft.csv", status=1).stdout
    assert "--na" in shown
    assert "profile: list_lengths" in shown
    assert pd.read_csv("draft.csv").dropna(subset="code")[["alias", "code"]].values.tolist() == [
        ["pnuemonia", "pneumonia"]
    ]
    assert "may hold edits" in cli.error(f"validate {faulty.path} --draft-aliases draft.csv")
    assert "last validation failed" in cli.run(f"summary {faulty.path}").stderr
    assert faulty.sql("from matches where diagnosis = 'pneumonia' and outcome = 'TP'").empty


def test_unrelated_codes_are_no_forms_of_each_other():
    codes = ["OMIM:100100", "MONDO:0100100", "ER+", "ER-", "I50.9", "J50.9", "type 1", "type 2"]
    rows = pd.DataFrame({"source": codes, "diagnosis": codes, "in_vocabulary": None})
    assert not with_forms(rows.assign(role="reference", is_judged=False))["other_forms"].any()


@pytest.mark.parametrize(("role", "n_rival"), [("reference", 1), ("test", 0)])
def test_two_forms_are_an_error_only_where_they_cost_a_match(role, n_rival):
    rows = pd.DataFrame({"source": ["a", "b"], "diagnosis": ["I50.9", "I509"]})
    found = with_forms(rows.assign(role=["test", role], in_vocabulary=None, is_judged=False))
    assert list(found["n_rival_forms"]) == [n_rival] * 2
    assert list(found["n_other_forms"]) == [1 - n_rival] * 2


def test_the_demo_raises_no_error_and_a_change_outdates_that(own_demo, cli):
    assert not has_errors(own_demo.sql("from validation"))
    assert "validation" not in cli.run("summary demo.duckdb").stderr
    own_demo.cutoff("program", top=3)
    assert "out of date" in cli.run("compare demo.duckdb program physicians").stderr


def edited(folder, suite, check, **kwargs):
    """A copy of a built-in suite, with other arguments for one check."""
    path = folder / f"{suite}.json"
    content = json.loads(path.read_bytes())
    [entry] = [each for each in content["expectations"] if each["meta"]["name"] == check]
    entry["kwargs"] |= kwargs
    path.write_text(json.dumps(content))
    return path


def test_faults_are_counted_beyond_those_stored(study, tmp_path):
    study.load(long({0: "A", "y": "A", "z": "A"}), source="truth", role="reference")
    study.load(long(dict.fromkeys(range(1501), "A A")), source="a", absent="skip")
    found = study.validate(draft_suites=tmp_path).groupby("check_name")["n_faults"]
    assert found.size()[["unscored_cases", "duplicates"]].tolist() == [1000, 1000]
    assert found.max()[["unscored_cases", "duplicates"]].tolist() == [1502, 1501]
    # The two cases that only the reference covers come after the first 1,000.
    lenient = edited(tmp_path, "cases", "unscored_cases", value_set=["both", "source"])
    rows = study.validate(suite=lenient).query("check_name == 'unscored_cases'")
    assert rows[["n_faults", "value"]].to_numpy().tolist() == [[2, "y"]]


def test_an_edited_copy_takes_the_place_of_a_built_in_suite(faulty, study, tmp_path, said):
    shutil.copy(faulty.path, study.path)
    built_in.copy_to(tmp_path)
    profile = edited(tmp_path, "profile", "rare_diagnoses", min_value=1)
    lists = json.loads((tmp_path / "lists.json").read_bytes())
    del lists["expectations"][0]
    (tmp_path / "short.json").write_text(json.dumps(lists))

    def statuses(rows):
        return set(zip(rows["check_name"], rows["status"], strict=True))

    before = statuses(faulty.sql("from validation"))
    after = statuses(study.validate(suite=[profile, tmp_path / "short.json"]))
    assert before - after == {("rare_diagnoses", "failed"), ("duplicates", "failed")}
    assert after - before == {("rare_diagnoses", "passed")}
    assert "'lists' replaces the built-in one, and lacks 'duplicates'" in said()
    with refused("two checks"):
        study.validate(suite=[profile, profile])
    with refused("may hold edits"):
        study.validate(draft_suites=tmp_path)


def test_a_suite_that_shares_only_a_name_is_added_and_names_no_case_in_the_report(study, tmp_path):
    entry = {"type": "expect_column_values_to_be_null", "kwargs": {"column": "case_id"}}
    (tmp_path / "coding.json").write_text(json.dumps({"expectations": [entry]}))
    load(study, {"patient7": "A"}, a={"patient7": "A"})
    rows = study.validate(suite=tmp_path / "coding.json").query("suite == 'coding'")
    assert set(rows["check_name"]) > set(built_in.check_names("coding"))
    assert "patient7" in set(rows["value"])
    assert "patient7" not in study.report(tmp_path / "r.md").read_text(encoding="utf-8")


def test_the_parameters(faulty, tmp_path):
    with faulty.reading() as database:
        found = {name: set(tables.read_parameter(database, name)) for name in tables.PARAMETERS}
    assert found == {
        "vocabulary": {"asthma", "pneumonia"},
        "scored_sources": {"truth", "model", "flat", "foreign"},
        "reference_cases": {"c1", "c2", "c3", "c4", "c5", "c6", "007"},
        "reference_diagnoses": {"I50.9", "Orphanet:99", "0389", "pneumonia", "NA", "asthma"},
    }
    built_in.copy_to(tmp_path)
    with refused("Unknown parameter 'words'"):
        all_checks([edited(tmp_path, "cases", "unscored_cases", value_set={"$PARAMETER": "words"})])


def test_the_documented_tables_have_their_columns(faulty):
    manual = (ROOT / "docs/coding.md").read_text(encoding="utf-8").partition("| `meta.table`")[2]
    documented = dict(re.findall(r"^\| `(\w+)`.*\| (.*) \|$", manual, re.M))
    assert {check.table for check in all_checks([])} <= documented.keys()
    with faulty.reading() as database:
        for table, columns in documented.items():
            names = set(re.findall(r"`(\w+)`", columns)) - {"neither"}
            assert names <= set(tables.read_table(database, table)), table


def test_a_users_own_suite(study, tmp_path):
    def validate(kind, **kwargs):
        suite = {"name": "mine", "expectations": [{"type": kind, "kwargs": kwargs}]}
        (tmp_path / "mine.json").write_text(json.dumps(suite))
        return study.validate(suite=tmp_path / "mine.json").query("suite == 'mine'")

    study.load(long({1: [("A", 0.5), ("B", 7)]}), source="a")
    [fault] = validate(
        "expect_column_values_to_be_between", column="score", max_value=1
    ).itertuples()
    assert (fault.severity, fault.status, fault.file_row, fault.value) == (
        "error",
        "failed",
        2,
        "7.0",
    )
    assert list(
        validate("expect_column_max_to_be_between", column="score", max_value=1)["value"]
    ) == ["observed 7.0"]
    with refused("no type 'expect_colum_to_exist'"):
        validate("expect_colum_to_exist", column="score")
    with refused("is not valid"):
        validate("expect_column_to_exist", colum="score")
    with refused("cannot run"):
        validate("expect_column_values_to_not_be_null", column="scor")
