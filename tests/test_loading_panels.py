"""Loading readers, runs and a column for each source."""

import io
import json
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from helpers import long, one, records, refused, view

from dxduck.common.option_checks import settled
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.staging.entries import stage_files


def table(text):
    """Rows are parted by spaces."""
    return pd.read_csv(io.StringIO("\n".join(text.split())), dtype=str)


def column(study, name):
    return {row["source"]: row[name] for row in records(study.sources())}


@pytest.fixture
def staged():
    """Read a file with no study, which is quick, and return {source: {case: [(name, rank)]}}."""

    def stage(data, **options):
        with duckdb.connect() as connection:
            database = Database(connection)
            stage_files(database, [data], settled(LoadOptions, options))
            rows = database.execute(
                "select source, case_id, diagnosis, rank from staged order by file_row, rank"
            )
        lists = {}
        for source, case, name, rank in rows:
            entries = lists.setdefault(source, {}).setdefault(case, [])
            entries.extend([(name, rank)] if name else [])
        return lists

    return stage


READINGS = table("""
    case,who,ill,p
    1,ann,1,0.9  2,ann,0,0.2  3,ann,0,0.6
    1,bob,1,0.4  2,bob,0,0.1
""")
BINARY = {"layout": "binary", "label": "ill", "score": "p", "reader": "who"}


def test_readers_are_members_with_one_message_and_one_cutoff(study, said):
    study.load(READINGS, **BINARY)
    assert view(study, "members") == [
        {"source": "p/ann", "member_of": "p", "member": "ann", "kind": "reader"},
        {"source": "p/bob", "member_of": "p", "member": "bob", "kind": "reader"},
    ]
    assert column(study, "member_of") == {"ill": None, "p/ann": "p", "p/bob": "p"}
    assert column(study, "cutoff")["p/bob"] == "score >= 0.5"
    assert said().count("test source") == said().count("cut off at 0.5") == 1
    assert "'ill': reference, 1 positive case." in said()

    study.load(READINGS.replace("0.4", "4"), **BINARY, replace=True)
    assert set(column(study, "cutoff").values()) == {None}


def test_a_panel_gains_members_or_is_replaced_whole(study, said):
    study.load(READINGS, **BINARY, threshold=0.3)
    cyd = table("case,who,ill,p 1,cyd,1,0.7 2,cyd,0,0.1")
    study.load(cyd, **BINARY)
    assert column(study, "cutoff")["p/cyd"] == "score >= 0.3"
    assert "the mean of 3 readers (1 new)" in said()

    with refused("has a source 'p/cyd'. Add --replace to load over all of 'p'"):
        study.load(cyd, **BINARY)
    dan = cyd.replace("cyd", "dan")
    with refused("has a source 'p'"):
        study.load(dan, **BINARY | {"reader": None, "run": "who"})
    with refused("has a source 'p'"):
        study.load(dan, **BINARY | {"reader": None})
    with refused("has a source 'p'"):
        study.cohort("p", "true")
    with refused("lower-is-better scores and 'p/ann' scores"):
        study.load(dan, **BINARY, lower_is_better=True)
    with refused("'p/cyd' gives lower-is-better scores"):
        study.load(
            cyd, **BINARY | {"reader": None}, source="p/cyd", lower_is_better=True, replace=True
        )
    study.load(cyd.replace("cyd", "Cyd"), **BINARY)
    assert "'p/Cyd' and 'p/cyd' count as two readers" in said()
    study.remove("p/Cyd")

    study.load(cyd, **BINARY, replace=True)
    assert list(column(study, "role")) == ["ill", "p/cyd"]
    assert "removes 'p/ann', 'p/bob'" in said()
    study.load(cyd, **BINARY | {"reader": None}, replace=True)
    assert column(study, "member_of") == {"ill": None, "p": None}


@pytest.mark.parametrize(
    ("settings", "given", "expected"),
    [
        ({"threshold": 0.3}, {}, "score >= 0.3"),
        ({"clear": True}, {}, None),
        ({"threshold": 0.3}, {"top": 1}, "top 1"),
    ],
)
def test_a_member_that_is_replaced_keeps_its_cutoff(study, settings, given, expected):
    study.load(READINGS, **BINARY)
    study.cutoff("p", **settings)
    ann = READINGS[READINGS["who"] == "ann"]
    study.load(ann, **BINARY | {"reader": None}, source="p/ann", replace=True, **given)
    assert column(study, "cutoff")["p/ann"] == expected


def test_a_run_replaced_by_itself_leaves_the_mean_as_it_was(study):
    study.load(long({"1": "flu", "2": "gout"}), source="truth", role="reference")
    runs = table("case,epoch,rank,dx 1,1,1,cold 1,1,2,flu 2,1,1,gout 1,2,1,flu 2,2,1,mumps")
    study.load(runs, source="llm", run="epoch", top=1, only=["flu", "cold"])
    before = study.summary(members=True)
    study.load(runs[runs["epoch"] == "1"].drop(columns="epoch"), source="llm/1", replace=True)
    pd.testing.assert_frame_equal(study.summary(members=True), before)


def test_a_panels_name_stands_for_its_members(study, cli):
    calls = table("case,reader,dx 1,a,flu 1,b,flu 1,c,cold 2,a,gout 2,b,cold 2,c,cold")
    with refused("cannot be a mean of readers.*--rule vote --role reference"):
        study.load(calls, source="docs", reader="reader", role="reference")
    study.load(calls, source="docs", reader="reader", rank_by_order=True)
    assert set(column(study, "absent").values()) == {"skip"}
    with refused("cannot be a mean of readers"):
        study.set("docs/a", role="reference")

    assert "'docs' is now: top 1." in cli.run(f"cutoff {study.path} docs --top 1").stderr
    study.set("docs", absent="empty")
    assert set(column(study, "absent").values()) == {"empty"}
    study.combine("truth", "docs", rule="vote", role="reference")
    assert [row["sensitivity"] for row in view(study, "summary")] == [0.5, 1, 0.5]

    with refused("'docs/a' is a member of 'truth'"):
        study.remove("docs")
    study.remove("truth")
    assert study.remove("docs").empty


def test_runs_keep_the_layouts_absent_and_are_scored_apart(study):
    study.load(long({"1": "flu", "2": "gout"}), source="truth", role="reference")
    runs = table("case,epoch,rank,dx 1,1,1,flu 1,2,1,flu 2,1,1,gout")
    study.load(runs, source="llm", run="epoch")
    assert one(study, "summary", "source = 'llm/1'")["top1"] == 1
    assert one(study, "summary", "source = 'llm/2'")["top1"] == 0.5


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("long", "who,dx a,x b,x a,y b,z"),
        ("list", "who,dx a,x b,x a,y b,z"),
        ("prose", "who,answer a,1.x b,1.x a,1.y b,1.z"),
        ("wide", "who,dx1,dx2 a,x, b,x, a,y, b,z,"),
        ("matrix", "who,x,y,z a,1,0,0 b,1,0,0 a,0,1,0 b,0,0,1"),
        ("scores", "who,x,y,z a,1,, b,1,, a,,1, b,,,1"),
    ],
)
def test_cases_are_numbered_within_each_member(staged, layout, text):
    blank = "no" if layout == "scores" else None
    lists = staged(
        table(text), layout=layout, source="s", run="who", case_by_order=True, blank=blank
    )
    firsts = {source: [its[0][0] for its in cases.values()] for source, cases in lists.items()}
    assert firsts == {"s/a": ["x", "y"], "s/b": ["x", "z"]}


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("case,epoch,rank,dx 1,1,1,a 1,2,1,a 2,1,1,b 2,2,1,c", "with --run;"),
        ("case,Reader_ID,dx 1,x,a 1,y,a 1,y,b", "with --reader;"),
        ("case,stamp,rank,dx 1,t1,1,a 1,t1,2,b 1,t2,1,c 1,t2,2,d", "--source-column;"),
        ("case,temp,rank,dx 1,0,1,a 1,1,1,a 2,0,1,b 2,1,1,c", "--source-column;"),
        ("case,temp,dx,score 1,0,a,0.5 1,1,a,0.6", "--source-column;"),
    ],
)
def test_repeated_lists_are_refused_unless_the_column_is_ignored(staged, text, flag):
    with refused(f"has several lists, told apart by .*{flag}"):
        staged(table(text), source="s")
    assert list(staged(table(text), source="s", ignore=table(text).columns[1])) == ["s"]


@pytest.mark.parametrize(
    "text",
    [
        "case,note,rank,dx 1,x,1,a 1,y,2,b 1,z,3,a",  # a diagnosis twice
        "case,note,rank,dx 1,x,1,a 1,y,1,b 2,x,1,a 2,y,1,c",  # tied first ranks
        "case,is_right,rank,dx 1,y,1,a 1,n,1,b 1,n,2,c",
        "case,note,dx 1,x,a 1,y,b 2,x,a 2,y,a 3,x,c 3,y,d",
        "case,epoch,dx 1,1,a 1,2,a 2,1,b 2,2,b",  # the truth, repeated beside each run
        "case,seed,dx 1,1,a 1,1,b 2,2,b",
    ],
)
def test_a_column_that_varies_within_one_list_is_no_run(staged, text):
    assert list(staged(table(text), source="s")) == ["s"]


def test_the_published_lists_with_a_label_on_each_entry_are_one_list(staged, shared):
    for language in ("en", "de"):
        assert list(staged(shared / f"rare-disease-llm/{language}.tsv", case="label")) == [language]


@pytest.mark.parametrize("layout", ["long", "list", "prose"])
def test_each_diagnosis_column_is_a_source_or_a_member(staged, layout):
    rows = table("case,a,b 1,flu,cold 2,gout,")
    if layout == "prose":
        rows[["a", "b"]] = "1. " + rows[["a", "b"]]
    rank = None if layout == "long" else 1
    a, b = {"1": [("flu", rank)], "2": [("gout", rank)]}, {"1": [("cold", rank)], "2": []}
    options = {"layout": layout, "diagnosis": ["a", "b"]}
    assert staged(rows, **options) == {"a": a, "b": b}
    assert staged(rows, **options, columns="runs", source="s") == {"s/a": a, "s/b": b}
    assert set(staged(rows.assign(who="x"), **options, reader="who")) == {"a/x", "b/x"}
    with refused("--source names one source"):
        staged(rows, **options, source="s")


def test_rank_columns_share_a_diagnosis_column_or_pair_with_several(staged):
    rows = table("case,dx,other,r1,r2 1,flu,cold,1,2 1,gout,,2,")
    assert staged(rows, rank=["r1", "r2"]) == {
        "r1": {"1": [("flu", 1), ("gout", 2)]},
        "r2": {"1": [("flu", 2)]},
    }
    assert staged(rows, diagnosis=["dx", "other"], rank=["r1", "r2"]) == {
        "dx": {"1": [("flu", 1), ("gout", 2)]},
        "other": {"1": [("cold", 2)]},
    }
    with refused("One --score cannot serve several"):
        staged(rows, diagnosis=["dx", "other"], score="r1")


def test_five_runs_of_the_symptom_checker_load_in_one_command(study, shared):
    study.load(
        shared / "symptom-checker/new_article_all_results.csv",
        layout="hit-rank",
        rank=[f"run{n}_diagnosis_position" for n in range(1, 6)],
        columns="runs",
        case_by_order=True,
    )
    runs = one(study, "run_agreement")
    assert (runs["n_runs"], runs["n_right_in_every_run"], runs["n_right_in_any_run"]) == (
        5,
        213,
        331,
    )


def test_a_label_beside_lists_is_the_reference(study):
    deaths = table("id,doctor,a,b 1,flu,flu,cold 2,gout,gout,gout 3,,flu,flu")
    study.load(deaths, label="doctor", diagnosis=["a", "b"])
    assert [(row["n_cases"], row["sensitivity"]) for row in view(study, "summary")] == [
        (2, 1),
        (2, 0.5),
    ]
    study.load(deaths, label="doctor", diagnosis="a", source="again")
    assert column(study, "n_entries")["doctor"] == 2
    with refused("row 2: the label of case '2' differs from the stored reference"):
        study.load(deaths.replace("gout", "flu"), label="doctor", diagnosis="a", source="c")
    with refused("row 1 and row 2 disagree about case '1'. Give it one label"):
        study.load(table("id,t,dx 1,a,a 1,b,b"), label="t", source="c")


def test_a_column_may_be_a_path_into_json(staged, tmp_path):
    rows = [
        {"meta": {"id": "1", "v1.0": {"n": 1}}, "out": [{"dx": "x"}, {"dx": ["flu", "cold"]}]},
        {"meta": {"id": "2", "v1.0": {"n": 2}}, "out": [{"dx": ["gout"]}]},
    ]
    path = Path(tmp_path, "s.jsonl")
    path.write_text("\n".join(map(json.dumps, rows)))
    first, options = [("flu", 1), ("cold", 2)], {"layout": "list", "case": "meta.id"}
    assert staged(path, **options, diagnosis="out[-1].dx")["s"] == {"1": first, "2": [("gout", 1)]}
    assert staged(path, **options, diagnosis="out.1.dx")["s"] == {"1": first, "2": []}
    assert list(staged(path, **options, diagnosis="out.0.dx", run="meta.v1.0.n")) == ["s/1", "s/2"]
    assert list(staged(path, **options, diagnosis="out.0.dx", where="meta.id = 2")["s"]) == ["2"]
    with refused(r"has no column 'out\.2\.dx'"):
        staged(path, **options, diagnosis="out.2.dx")

    cells = pd.DataFrame({"case": ["1"], "text": ['{"icd": 250.10}'], "struct": [{"dx": "flu"}]})
    assert staged(cells, diagnosis=["text.icd", "struct.dx"]) == {
        "text.icd": {"1": [("250.10", None)]},
        "struct.dx": {"1": [("flu", None)]},
    }


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("load s.duckdb f.csv --case a --case b", "--case"),
        ("summary s.duckdb --where 'age > 1' --where 'age < 9'", "--where"),
        ("cutoff s.duckdb a --top 1 --diagnosis a --diagnosis=b", "--diagnosis"),
    ],
)
def test_an_option_of_one_value_is_refused_twice(cli, command, flag):
    assert f"{flag} takes one value" in cli.error(command)


def test_a_file_for_each_run_is_refused_until_it_is_named(study, tmp_path, said):
    files = [tmp_path / "first.csv", tmp_path / "second.csv"]
    files[0].write_text("case,rank,dx\n1,1,gout\n2,1,flu\n")
    files[1].write_text("case,rank,dx\n1,1,gout\n2,1,asthma\n2,2,flu\n")
    with refused("both list case '2', from the same rank.*--each-file"):
        study.load(files, source="llm")
    with refused("--each-file needs .* --source"):
        study.load(files, each_file="run")
    study.load(long({"1": "gout", "2": "flu"}), source="truth", role="reference")
    study.load(files, source="llm", each_file="run")
    assert [row["source"] for row in view(study, "members")] == ["llm/first", "llm/second"]
    assert list(study.summary()["top1"]) == [0.75]
    study.load(files, source="merged", rank="none")
    assert "The lists of 1 such case merge" in said()
