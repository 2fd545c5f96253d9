"""Loading whole answers, and what a study says of free text."""

import duckdb
import pandas as pd
import pytest
import synthetic
from helpers import has, load, long, refused, view

from dxduck.common.option_checks import settled
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Table

ANSWERS = pd.DataFrame(
    {
        "case": ["c1", "c2", "c3", "c4", "c1"],
        "Response": [
            "<think>\n1. wheeze\n</think>\n1. **Asthma**: night cough\n2. COPD",
            '```json\n["Cellulitis", "Gout"]\n```',
            "ERROR",
            None,
            "<think>\n1. wheeze\n</think>\n1. **Asthma**: night cough\n2. COPD",
        ],
    }
)
TRUTH = {"c1": "asthma", "c2": "gout", "c3": "flu", "c4": "flu"}


@pytest.mark.quick
def test_answers_are_kept_read_and_counted(study, said):
    load(study, TRUTH).load(ANSWERS, source="llm", layout="prose")
    assert "2 of 5 answers, the first in row 3, held no list" in said()
    has(study.summary().iloc[0], n_cases=4, n_empty=2, top1=1 / 4, top3=2 / 4)
    assert "'llm' has 2 unread and 0 unsure of 4" in said()
    rows = view(study, "answers")
    assert [(row["n_read"], row["diagnoses"]) for row in rows] == [
        (2, "Asthma; COPD"),
        (2, "Cellulitis; Gout"),
        (0, None),
        (0, None),
    ]
    assert [row["reading"] for row in rows] == ["sure", "sure", "none", "none"]
    assert [row["answer"] for row in rows[:3]] == list(ANSWERS["Response"][:3])


def test_answers_follow_their_source_and_are_a_finding(study):
    load(study, TRUTH).load(ANSWERS, source="llm", layout="prose")
    found = study.validate().query("check_name == 'no_list'")
    assert found[["severity", "value", "file_row"]].values.tolist() == [
        ["warning", "c3", 3],
        ["warning", "c4", 4],
    ]
    assert list(study.where("case_id = 'c2'").sql("from answers")["case_id"]) == ["c2"]
    study.load(long({"c1": "asthma"}), source="llm", replace=True)
    assert view(study, "answers") == []


def test_two_answers_to_one_case_are_refused_and_lists_point_to_prose(study):
    twice = pd.DataFrame({"case": [1, 1], "answer": ["1. A\n2. B", "1. B\n2. A"]})
    with refused("disagree about case '1'"):
        study.load(twice, source="llm", layout="prose")
    with refused("--layout prose"):
        study.load(ANSWERS, source="llm", layout="list", diagnosis="Response")


def test_a_judges_positions_load_as_a_model_writes_them(study):
    ranks = ["P1", '"P3"', "p2", "#1", "P0", "'P0'", None, "4"]
    study.load(pd.DataFrame({"case": range(8), "rank": ranks}), source="a", layout="hit-rank")
    has(study.summary().iloc[0], top1=2 / 8, top3=4 / 8, top5=5 / 8)
    with refused("'Perhaps' where a rank"):
        study.load(pd.DataFrame({"case": [1], "rank": ["Perhaps"]}), source="b", layout="hit-rank")


@pytest.mark.parametrize(("written", "is_pointed_out"), [("{}'s disease", True), ("X{}", False)])
def test_free_text_that_barely_matches_points_to_a_judge(study, said, written, is_pointed_out):
    truth = {n: [f"ailment {n}"] for n in range(30)}
    load(study, truth, a={n: truth[n] if n < 5 else [written.format(n)] for n in truth})
    study.summary()
    assert ("It needs a judge: `judge(rules=" in said()) == is_pointed_out
    failed = study.validate().query("status == 'failed'")["check_name"]
    assert ("unjudged_text" in set(failed)) == is_pointed_out


def test_a_large_file_of_answers_is_read_whole(tmp_path):
    """Past 8 MB DuckDB splits a file among threads, and these cells hold lines like rows."""
    rows = synthetic.answers(12_000)[["case_id", "answer"]]
    rows.to_csv(tmp_path / "a.csv", index=False)
    with duckdb.connect() as connection:
        options = settled(LoadOptions, {"layout": "prose"})
        Table(Database(connection), tmp_path / "a.csv", options, {"answer"})
        assert list(connection.execute("select c1 from typed").df()["c1"]) == list(rows["answer"])
