"""Folders, records in JSON, starred columns and queries: general means to reach the rows."""

import json
import re
import shlex
from fnmatch import fnmatchcase

import duckdb
import pandas as pd
import pytest
from helpers import refused
from hypothesis import given
from hypothesis import strategies as st

from dxduck.common.option_checks import settled
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.files.gathering import gather
from dxduck.read.files.header import starred
from dxduck.read.staging.entries import stage_files


def loaded(files, query, /, **options):
    """Stage files with no study, which is quick, and query the staged tables."""
    with duckdb.connect() as connection:
        files = files if isinstance(files, list) else [files]
        stage_files(Database(connection), *gather(files, settled(LoadOptions, options)))
        return connection.execute(query).fetchall()


def lists(files, **options):
    found = {}
    query = "select source, case_id, diagnosis from staged order by file_row, rank"
    for source, case, name in loaded(files, query, **options):
        found.setdefault(source, {}).setdefault(case, []).extend([name] if name else [])
    return found


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


def advised_records(error):
    return shlex.split(re.search(r"With --records ('.*?'),", str(error.value))[1])[0]


ROWS = [{"case_id": "1", "diagnosis": "flu"}, {"case_id": "2", "diagnosis": "gout"}]
TWO = {"f": {"1": ["flu"], "2": ["gout"]}}


@pytest.mark.quick
@pytest.mark.parametrize(
    "document",
    [
        {"metadata": {"model": "m"}, "predictions": ROWS},
        {"predictions": ROWS},
        {"id": "run 7", "model": "m", "results": ROWS, "errors": []},
        {"1": {"diagnosis": "flu", "why": "x"}, "2": {"diagnosis": "gout"}},
        {"case_id": [1, 2], "diagnosis": ["flu", "gout"]},
        *(
            json.loads(pd.DataFrame(ROWS).to_json(orient=orient))
            for orient in ("columns", "index", "split", "table", "records")
        ),
    ],
)
def test_the_usual_shapes_of_json_need_no_flag(write, document):
    assert lists(write("f.json", document)) == TWO


def test_json_by_column_is_known_by_its_index_or_its_flags(write):
    frame = pd.DataFrame({"pt": [1, 2], "guess": ["flu", "gout"]})
    with refused("has no case column; its columns are 'key', 'pt', 'guess'"):
        lists(write("f.json", frame.to_json()))
    file = write("f.json", frame.to_dict("list"))
    with refused("Its keys, 'pt', 'guess', are taken for cases"):
        lists(file)
    assert lists(file, case="pt", diagnosis="guess") == TWO
    indexed = write("f.json", frame.set_index("pt").assign(score=1).to_json())
    assert lists(indexed, case="key", diagnosis="guess") == TWO


def test_split_json_loses_no_column_and_no_row(write, tmp_path):
    split = {"columns": ["case_id", "diagnosis"], "data": [[1, "flu"], [2, "gout"]]}
    assert lists(write("f.json", split)) == TWO
    for row in split["data"]:
        write(f"f/{row[0]}.json", split | {"data": [row]})
    assert lists(tmp_path / "f") == TWO
    twice = pd.DataFrame([[1, "flu", "gout"]], columns=["case_id", "diagnosis", "diagnosis"])
    with refused("'diagnosis', 'diagnosis' could each be the diagnosis column"):
        lists(write("f.json", twice.to_json(orient="split")))
    with refused("a header and no rows"):
        lists(write("f.json", split | {"data": [], "index": []}))
    for index in ([0], True):
        with refused("'index' needs a label for each row"):
            lists(write("f.json", split | {"index": index}))


def test_an_object_of_cases_stays_one(write):
    named = {"1": [{"id": "J11", "name": "flu"}], "2": [{"id": "M10", "name": "gout"}]}
    assert lists(write("f.json", named), layout="list") == TWO
    scored = {"a": {"0": 0.9, "1": 0.1}, "b": {"0": 0.2, "1": 0.8}}
    assert lists(write("f.json", scored), layout="list") == {"f": {"a": [*"01"], "b": [*"01"]}}
    repeating = {row["case_id"]: [row] for row in ROWS}
    assert lists(write("f.json", repeating), layout="list") == TWO
    inner = {"1": {"answer": "flu", "confidence": 0.9}, "2": {"answer": "gout"}}
    assert lists(write("f.json", inner), layout="prose", diagnosis="diagnosis.answer") == TWO


def test_an_envelope_of_unknown_fields_is_no_object_of_cases(write):
    states = [{"item": {"id": "1"}, "out": [{"text": "Flu"}]}]
    file = write("f.json", {"spec": {"model": "m"}, "states": states})
    with refused("no case column; its columns are 'key', 'spec', 'item', 'out'"):
        lists(file, layout="prose")
    assert lists(file, case="item.id", diagnosis="out.0.text") == {"f": {"1": ["Flu"]}}


def test_a_folder_holds_objects_of_cases_or_each_cases_record(write, tmp_path):
    write("f/a.json", {"1": ["flu"], "2": ["gout"]})
    assert lists(tmp_path / "f", layout="list") == TWO
    write("h/1.json", {"diagnosis": ["flu", "x"], "why": ["a", "b"]})
    assert lists(tmp_path / "h", case="file", layout="list") == {"h": {"1": ["flu", "x"]}}
    write("g/1.json", {"model": "m", "out": [{"text": "flu"}, {"text": "thanks"}]})
    assert lists(tmp_path / "g", case="file", diagnosis="out.0.text") == {"g": {"1": ["flu"]}}


def test_several_lists_of_rows_need_records(write):
    file = write("f.json", {"a": ROWS, "b": ROWS[:1]})
    with refused("rows under each of 'a', 'b'.*--records '\\*' and --source-column key"):
        lists(file)
    assert lists(file, records="*", source_column="key") == {"a": TWO["f"], "b": {"1": ["flu"]}}


@pytest.mark.parametrize("path", ["run.out", "$.run.out[*]", "run.out.*", "*.out"])
def test_records_are_found_by_a_path(write, path):
    assert lists(write("f.json", {"run": {"n": 2, "out": ROWS}}), records=path) == TWO


def test_an_error_names_the_records_that_would_load(write):
    file = write("f.json", {"run": {"n": 2, "out": ROWS}})
    with refused("nothing at --records 'out'. Its keys are 'run'") as error:
        lists(file, records="out")
    assert lists(file, records=advised_records(error)) == TWO


TRIALS = [
    {
        "case_id": 1,
        "truth": "flu",
        "trial_count": 2,
        "trial_0": {"dx": "flu"},
        "trial_1": {"dx": "a"},
    },
    {"case_id": 2, "truth": "gout", "trial_0": {"dx": "b"}, "trial_1": {"dx": None}},
]


def test_a_record_inherits_its_surroundings_and_is_named_by_its_key(write):
    file = write("f.jsonl", "\n".join(map(json.dumps, TRIALS)))
    with refused("no diagnosis column") as error:
        lists(file)
    with refused("case '1' has rows under several values of 'key'. Name that column with --run"):
        lists(file, records=advised_records(error))
    assert lists(file, records="trial_*", run="key", label="truth") == {
        "f/trial_0": {"1": ["flu"], "2": ["b"]},
        "f/trial_1": {"1": ["a"], "2": []},
        "truth": {"1": ["flu"], "2": ["gout"]},
    }


def test_a_case_with_no_record_keeps_its_truth(write, said):
    cases = [{"id": 1, "out": [{"id": "J11", "dx": "flu"}]}, {"id": 2, "out": []}, {"id": 3}]
    file = write("f.json", cases)
    assert lists(file, records="out", case="outer_id") == {"f": {"1": ["flu"], "2": [], "3": []}}
    assert "finds nothing in 1 place, such as" in said()
    with refused("row 2, at 'out', column 'id': a blank where a case id"):
        lists(file, records="out")
    assert "The one around the row is 'outer_id'" in said()


def test_several_stars_give_a_key_each(write):
    models = {"a": {"r1": {"dx": "flu"}, "r2": {"dx": "x"}}, "b": {"r1": {"dx": "y"}}}
    file = write("f.json", [{"case_id": 1, "models": models}])
    found = lists(file, records="models.*.*", source_column="key_1", run="key_2")
    assert found == {"a/r1": {"1": ["flu"]}, "a/r2": {"1": ["x"]}, "b/r1": {"1": ["y"]}}


def test_a_plain_value_under_a_key_is_the_column_value(write):
    file = write("f.json", [{"case_id": 1, "try_a": ["flu", "x"], "try_b": ["y"]}])
    found = lists(file, records="try_*", layout="list", diagnosis="value", run="key")
    assert found == {"f/try_a": {"1": ["flu", "x"]}, "f/try_b": {"1": ["y"]}}


def test_a_huge_field_matters_only_if_it_is_read(write):
    file = write("f.json", [row | {"log": "x" * 200_000} for row in ROWS])
    assert lists(file) == TWO
    with refused("row 1 has a cell of more than 100,000"):
        lists(file, where="log is not null")


@pytest.mark.quick
def test_a_folder_is_one_table_whatever_its_formats(write, tmp_path, said):
    write("f/a.csv", "Title\n\nCase ID;Diagnosis\n1;flu\n;\nCase ID;Diagnosis\n```\n")
    write("f/b.json", {"diagnosis": "gout", "case_id": 2})
    duckdb.execute(f"copy (select 3 as case_id, null as diagnosis) to '{tmp_path}/f/c.parquet'")
    for other in ("f/README.md", "f/.hidden.csv", "f/plot.png"):
        write(other, "x")
    assert lists(tmp_path / "f") == {"f": TWO["f"] | {"3": []}}
    assert "1 file not read: 'plot.png'" in said()


def test_a_folders_files_and_folders_are_columns(write, tmp_path):
    for model, case, text in [("a", "c10", "Flu"), ("a", "c9", "1. Gout\n2. X"), ("b", "c9", "")]:
        write(f"f/{model}/{case}.txt", text)
    found = lists(tmp_path / "f", layout="prose", case="file", source_column="folder")
    assert found == {"a": {"c9": ["Gout", "X"], "c10": ["Flu"]}, "b": {"c9": []}}
    assert list(found["a"]) == ["c9", "c10"]


def test_many_files_of_one_case_each_are_one_table(write):
    files = [write(f"{row['case_id']}.json", row) for row in ROWS]
    assert lists(files, source="f") == TWO
    assert loaded(files, "select max(file_number) from staged", source="f") == [(1,)]
    tables = [write("a.csv", "id,dx\n1,flu\n"), write("b.csv", "case,diagnosis\n2,gout\n")]
    assert lists(tables, source="f") == TWO


def test_a_folders_files_do_not_merge_unasked(write, tmp_path):
    write("f/a.csv", "id,dx\n1,flu\n")
    write("f/b.csv", "id,dx\n1,gout\n")
    with refused("case '1' has rows under several values of 'file'"):
        lists(tmp_path / "f")
    assert lists(tmp_path / "f", source_column="file") == {
        "a": {"1": ["flu"]},
        "b": {"1": ["gout"]},
    }
    assert lists(tmp_path / "f", ignore="file") == {"f": {"1": ["flu", "gout"]}}
    assert list(lists(tmp_path / "f", source="m", each_file="run")) == ["m/a", "m/b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.json", '{"id": 2, "dx', "b.json is not usable JSON"),
        ("b.json", '{"dx": "x", "rank": 1}', "b.json, column 'id': a blank where a case id"),
        ("b.csv", "id,dx,rank\n2,x,1\n3,y,first\n", "b.csv, row 3, column 'rank': 'first'"),
        ("b.csv", "id,term,rank\n2,x,1\n", "'dx', 'term' could each be"),
        ("b.csv", "id,guess,rank\n2,x,1\n", "b.csv has no 'dx'. Give every file"),
        ("b.csv", "", "b.csv is empty"),
    ],
)
def test_one_bad_file_in_a_folder_is_named(write, tmp_path, name, content, message):
    write("f/a.csv", "id,dx,rank\n1,flu,1\n")
    write(f"f/{name}", content)
    with refused(message):
        lists(tmp_path / "f")


WIDE = "id,truth,a_dx,b_dx,b_sure,a_sure,a_usd\n1,flu,flu,gout,7,90%,0.5\n2,gout,x,,,100%,0\n"


@pytest.mark.quick
def test_a_star_names_the_sources_and_finds_their_numbers(write, said):
    flags = {"label": "truth", "diagnosis": "*_dx", "confidence": "*_sure", "measure": "Cost=*_usd"}
    file = write("f.csv", WIDE)
    assert loaded(file, "from staged_numbers order by all", confidence_out_of=10, **flags) == [
        ("a", "1", "cost", 0.5),
        ("a", "1", None, 0.9),
        ("a", "2", "cost", 0),
        ("a", "2", None, 1),
        ("b", "1", None, 0.7),
    ]
    assert "finds no column for 'b'" in said()
    with refused("row 2, column 'b_sure': '7' is over 1. Say what full confidence is"):
        lists(file, **flags)


def test_a_column_goes_to_the_flag_that_names_it_most_closely(write):
    file = write("f.csv", "id,truth,a,b,note_a\n1,flu,x,y,z\n")
    found = lists(file, label="truth", diagnosis="*", ignore="note_*")
    assert found == {"a": {"1": ["x"]}, "b": {"1": ["y"]}, "truth": {"1": ["flu"]}}
    assert list(lists(write("f.csv", "id,Model A Dx\n1,x\n"), diagnosis="*_dx")) == ["Model A"]
    assert list(lists(write("f.csv", "id,dx*\n1,x\n"), diagnosis="dx*")) == ["f"]


def test_starred_flags_pair_up_by_name(write):
    file = write("f.csv", "id,a_dx,b_dx,b_p,a_p,c_q\n1,x,y,0.2,0.1,0\n")
    query = "select source, score from staged order by all"
    assert loaded(file, query, diagnosis="*_dx", score="*_p") == [("a", 0.1), ("b", 0.2)]
    with refused("'\\*_q' stands for 'c', and an earlier flag for 'a', 'b'"):
        lists(file, diagnosis="*_dx", score="*_q")
    with refused("no column like 'z\\*'"):
        lists(file, diagnosis="z*")


@given(st.text("ab*", max_size=5), st.text("ab", max_size=6))
def test_a_star_fits_what_a_shells_does(pattern, name):
    assert (starred(pattern, name) is not None) == fnmatchcase(name, pattern)


def test_a_lists_confidence_is_that_of_its_first_diagnosis(write):
    file = write("f.csv", "id,dx,rank,confidence,s\n1,b,2,0.3,4\n1,a,1,0.6,\n")
    found = loaded(file, "from staged_numbers order by all", confidence="confidence", measure="s")
    assert found == [("f", "1", "s", 4), ("f", "1", None, 0.6)]
    with refused("row 2 and .*row 3 give case '1' different values of 'confidence'"):
        lists(file, measure="x=confidence")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"measure": "c=n"}, "'-1' is under 0 or infinite. If it means missing"),
        ({"measure": "c=big"}, "'inf' is under 0 or infinite"),
        ({"measure": "c=a"}, "'x' where a number belongs"),
        ({"measure": "2 x=n"}, "write NAME=COLUMN"),
        ({"measure": "n", "diagnosis": ["a", "b"]}, "names 1 of .* its sources have 2"),
        ({"confidence_out_of": 10}, "needs --confidence"),
    ],
)
def test_bad_numbers_are_refused(write, flags, message):
    with refused(message):
        lists(write("f.csv", "id,a,b,n,big\n1,x,y,-1,inf\n"), **{"diagnosis": "b"} | flags)


@pytest.mark.quick
def test_a_query_reshapes_the_file_as_text(write):
    file = write("f.csv", "Title\n\nid,a,b,age\n1,038.90,,70\n\n2,x,y,3\n")
    query = "unpivot (select id, a, b from input) on a, b into name model value dx; -- all"
    found = lists(file, query=query, source_column="model")
    assert found == {"a": {"1": ["038.90"], "2": ["x"]}, "b": {"2": ["y"]}}
    query = "select id, if(age::int < 18, ['child ' || a], [a]) as dx from input"
    assert lists(file, query=query, layout="list") == {"f": {"1": ["038.90"], "2": ["child x"]}}


def test_a_query_reaches_into_json(write):
    file = write("f.json", [{"id": 1, "out": {"names": ["flu", 250.10]}}])
    query = "select id, unnest(out ->> '$.names[*]') as dx from input"
    assert lists(file, query=query) == {"f": {"1": ["flu", "250.1"]}}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select nope from input", "--query fails on .*f.csv: .*has the columns 'id', 'dx'"),
        ("select id, dx::int from input", "--query fails on .*Conversion Error"),
        ("selec", "--query fails"),
        ("from input where false", "gives no rows"),
        ("from 'OTHER'", "no other file"),
        ("from read_text('OTHER')", "no other file"),
        ("from dx_store.sources", "--query fails"),
        ("from rows", "--query fails"),
        ("copy input to 'OTHER'", "is not one SELECT"),
        ("from input; from input", "is not one SELECT"),
    ],
)
def test_a_bad_query_is_refused(write, query, message):
    other = write("other.csv", "id,dx\n9,secret\n")
    with refused(message):
        lists(write("f.csv", "id,dx\n1,flu\n"), query=query.replace("OTHER", str(other)))
    assert other.read_text() == "id,dx\n9,secret\n"


def test_a_query_is_stored_and_a_failed_one_changes_nothing(study, write):
    file, query = write("f.csv", "pt,dx\n1,flu\n"), "select pt as id, dx from input"
    study.load(file, query=query)
    with refused("gives no rows"):
        study.load(file, query=f"{query} limit 0", replace=True)
    [(name, options)] = study.sql("select file, options from dx_store.files").to_numpy()
    assert (name, json.loads(options)) == (str(file), {"query": query})


def test_right_and_wrong_are_ranks(write):
    words = ["true", "Correct", "YES", "right", "false", "Incorrect.", "no", "wrong", "P2", "0"]
    file = write("f.csv", "id,correct\n" + "".join(f"{n},{w}\n" for n, w in enumerate(words)))
    query = "select rank from staged where source = 'f' order by file_row"
    assert loaded(file, query, layout="hit-rank") == [(1,)] * 4 + [(None,)] * 4 + [(2,), (None,)]
    with refused("The file looks like --layout hit-rank"):
        lists(file)
    with refused("'positive' where a rank"):
        lists(write("f.csv", "id,correct\n1,positive\n"), layout="hit-rank")


def test_conversations_load_with_their_trials_as_runs(study, shared):
    flags = {"records": "trial_*", "rank": "evaluation_*_frq", "source_column": "folder"}
    study.load(shared / "conversations", layout="hit-rank", run="key", **flags)
    rows = study.summary().set_index("source")["top1"] * 1255
    names = [f"{m}/{s}" for m in ("gpt4_1106", "mistral-v1") for s in ("vignette", "multiturn")]
    assert list(rows[names]) == pytest.approx([658, 317, 215, 98])


def test_med_agents_misnumbered_file_is_caught_and_mended(study, shared, said):
    flags = {"source_column": "file", "label": "answer_idx", "diagnosis": "predicted_answer"}
    with refused("medagents.json, row 6 disagree.*number their cases differently"):
        study.load(shared / "med-agents", case="realidx", **flags)
    query = "select regexp_replace(question, ' Options: .*|\\W', '', 'gs') as case_id, * from input"
    study.load(shared / "med-agents", query=query, measure="seconds=time_elapsed", **flags)
    assert "not every source names" not in said()
    hits = study.sql("select source, round(top1 * 100) from summary where n_cases = 100")
    expected = {"zero_shot": 35, "cot": 39, "aflow": 48, "mdagents": 36, "medagents": 43}
    assert dict(hits.to_numpy()) == expected


def test_a_column_that_dxduck_adds_is_read_only_by_name(write, tmp_path):
    scores = [{"case_id": "a", "flu": 0.9}, {"case_id": "b", "flu": 0.2}]
    write("g/1.json", scores[0])
    write("g/2.json", scores[1])
    for file in [
        write("f.json", {"predictions": scores}),
        write("by_column.json", pd.DataFrame(scores).to_json()),
        tmp_path / "g",
    ]:
        assert lists(file, source="m", layout="scores") == {"m": {"a": ["flu"], "b": ["flu"]}}
    images = [write(f"{n}.csv", f"file,flu\nx{n}.png,1\n") for n in (0, 1)]
    found = lists(images, source="m", case="file", layout="scores")
    assert found == {"m": {"x0.png": ["flu"], "x1.png": ["flu"]}}


def test_the_truth_around_a_folders_records_is_never_their_answer(write, tmp_path, said):
    write("f/1.json", {"case_id": 1, "diagnosis": "flu", "out": [{"diagnosis": "cold"}]})
    write("f/2.json", {"case_id": 2, "diagnosis": "gout", "out": []})
    write("f/3.json", {"case_id": 3, "diagnosis": "acne"})
    write("f/4.json", {"case_id": 4, "diagnosis": "acne", "out": [{"name": "x"}]})
    assert lists(tmp_path / "f", records="out") == {"f": {"1": ["cold"], "2": [], "3": [], "4": []}}
    assert "No row has 'diagnosis' in 1 file" in said()
    with refused("has no diagnosis column"):
        lists(tmp_path / "f/4.json", records="out")


def test_stars_that_match_alike_or_match_nothing_name_sources_by_their_headers(write):
    file = write("f.csv", "id,zero_a,cot_a,answer,answer2\n1,w,x,y,z\n")
    assert list(lists(file, diagnosis=["zero_*", "cot_*"])) == ["zero_a", "cot_a"]
    assert list(lists(file, diagnosis="answer*")) == ["answer", "2"]
    with refused("one name with a star, or else each column by its whole name"):
        lists(file, diagnosis=["zero_a", "cot_a"], score="answer*")


def test_a_query_keeps_a_folders_guards(write, tmp_path, said):
    write("f/a.csv", "id,dx\n1,flu\n")
    write("f/b.csv", "id,guess\n1,gout\n")
    with refused("has rows under several values of 'file'"):
        lists(tmp_path / "f", query="select file, id, dx from input")
    assert "b.csv has no 'dx'" in said()


def test_a_plain_answer_beside_lists_is_a_record_too(write):
    file = write("f.json", [{"case_id": 1, "m_a": ["flu", "x"], "m_b": "flu"}])
    found = lists(file, records="m_*", layout="list", diagnosis="value", source_column="key")
    assert found == {"m_a": {"1": ["flu", "x"]}, "m_b": {"1": ["flu"]}}


def test_a_linked_folder_is_read_once(write, tmp_path):
    write("f/a.csv", "id,dx\n1,flu\n")
    write("elsewhere/b.csv", "id,dx\n2,gout\n")
    (tmp_path / "f/b").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "f/loop").symlink_to(tmp_path / "f")
    assert loaded(tmp_path / "f", "select diagnosis from staged order by 1") == [
        ("flu",),
        ("gout",),
    ]
