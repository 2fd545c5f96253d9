"""Layouts, formats, and files as people save them."""

import csv
import io
import json
import zipfile
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import has, load, one, records, refused

from dxduck.common import limits
from dxduck.common.option_checks import settled
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.staging.entries import stage_files

LISTS = [("1", "Flu", 1), ("1", "Ménière", 2), ("2", "Cold", 1), ("3", None, None)]
SCORED = [("1", "Flu", 0.75), ("1", "Ménière", 0.07), ("2", "Flu", 0.5), ("2", "Ménière", 1.0)]
CLEAN = {
    "long": ([["case_id", "diagnosis", "score"], *SCORED], {}),
    "wide": ([["case_id", "dx1", "dx2"], [1, "Flu", "Ménière"], [2, "Cold", ""], [3, "", ""]], {}),
    "list": ([["case_id", "diagnosis"], [1, "Flu; Ménière"], [2, "Cold"], [3, ""]], {}),
    "matrix": ([["case_id", "Flu", "Ménière"], [1, 1, 0], [2, "no", "Yes"], [3, 0, 0]], {}),
    "scores": ([["case_id", "Flu", "Ménière"], [1, 0.75, 0.07], [2, 0.5, 1.0]], {}),
    "binary": ([["case_id", "label", "score"], [1, "é", 0.75], [2, "b", 0.07]], {"positive": "é"}),
    "hit-rank": ([["case_id", "rank"], ["é", 2], [2, ""], [3, -1], [4, 0]], {}),
}


def staged(data, columns="case_id, diagnosis, rank, score", **options):
    """Read a file as a load would, with no study to write."""
    with duckdb.connect() as connection:
        stage_files(Database(connection), [data], settled(LoadOptions, {"source": "s"} | options))
        return connection.execute(f"select {columns} from staged order by all").fetchall()


@pytest.fixture
def write(tmp_path):
    def write(content, name="f.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(buffer)
    return buffer.getvalue()


def floats_as(rows, spell):
    return [[spell(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


FORMS = {
    "bom.csv": lambda rows: text(rows).encode("utf-8-sig"),
    "utf16.txt": lambda rows: text(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16-be.csv": lambda rows: ("\ufeff" + text(rows)).encode("utf-16-be"),
    "utf32.csv": lambda rows: text(rows).encode("utf-32"),
    "windows.csv": lambda rows: text(rows).encode("cp1252"),
    "mixed-ends.csv": lambda rows: text(rows).replace("\n", "\r\n", 1).replace("\n2", "\r2"),
    "german.csv": lambda rows: text(
        floats_as(rows, lambda x: str(x).replace(".", ",")), delimiter=";"
    ),
    "percent.csv": lambda rows: text(floats_as(rows, lambda x: f"{x:.0%}")),
    "title.csv": lambda rows: text([["Results, 2024"], [], *rows]),
    "padded-title.csv": lambda rows: text([["Results", *[""] * (len(rows[0]) - 1)], *rows]),
    "blank-rows.csv": lambda rows: text([*rows[:2], [], [""] * len(rows[0]), *rows[2:], []]),
    "headers.csv": lambda rows: text([[" Case ID ", *rows[0][1:]], *rows[1:]]),
    "index.csv": lambda rows: text([[n - 1 if n else "", *row] for n, row in enumerate(rows)]),
    "joined.csv": lambda rows: text([*rows[:2], rows[0], *rows[2:]], quoting=csv.QUOTE_ALL),
    "chat.csv": lambda rows: f"```csv\n{text(rows)}```\n",
    "source=x/a[1].csv": text,
    "book.xlsx": lambda rows: workbook(data=[["Title"], [], *rows]),
    "rows.json": lambda rows: json.dumps(objects(rows)),
    "rows.jsonl": lambda rows: "\n".join(map(json.dumps, objects(rows))) + "\n\n",
}


@pytest.mark.quick
def test_only_windows_1252_is_assumed_and_that_is_said(write, said):
    assert staged(write("case,dx\n1,Sjögren’s".encode("cp1252")), "diagnosis") == [("Sjögren’s",)]
    assert "not UTF-8; read as windows-1252" in said()
    japanese = write("case,dx\n1,肺炎、喘息".encode("shift_jis"))
    with refused("give --encoding"):
        staged(japanese)
    assert staged(japanese, "diagnosis", encoding="shift_jis") == [("肺炎、喘息",)]


@pytest.mark.parametrize("layout", CLEAN)
def test_ordinary_forms_give_the_clean_result(write, layout):
    rows, options = CLEAN[layout]
    clean = staged(write(text(rows)), layout=layout, **options)
    for name, form in FORMS.items():
        assert staged(write(form(rows), name), layout=layout, **options) == clean, name


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("f.csv", text([["patient", "code", "position"], *LISTS]), {}),
        ("f.csv", "case,dx\n1,Flu\n2,Cold\n1,Ménière\n3\n", {"rank_by_order": True}),
        ("f.csv", text(CLEAN["wide"][0]), {"layout": "wide"}),
        ("f.csv", "id,dx10,dx2\n1,Ménière,Flu\n2,NA,Cold\n3,,\n", {"layout": "wide", "na": "na"}),
        (
            "f.csv",
            "id,b,a\n1,Ménière,Flu\n2,,Cold\n3,,",
            {"layout": "wide", "diagnosis": ["a", "b"]},
        ),
        ("f.csv", "id,dx,dx_2\n1,Flu,Ménière\n2,Cold,\n3,,\n", {"layout": "wide"}),
        ("f.csv", text(CLEAN["list"][0]), {"layout": "list"}),
        ("f.json", '{"1": ["Flu", "Ménière"], "2": ["Cold"], "3": []}', {"layout": "list"}),
    ],
)
def test_layouts_of_one_set_of_lists_agree(write, name, content, options):
    assert staged(write(content, name), "case_id, diagnosis, rank", **options) == LISTS


def test_parquet_and_dataframes_keep_ids_and_lists(tmp_path):
    frame = pd.DataFrame({"case": [1.0, 2.0, 3.0], "dx": [["Flu", "Ménière"], ["Cold"], []]})
    arrays = frame.assign(dx=frame["dx"].map(np.array))
    duckdb.from_df(frame).write_parquet(str(tmp_path / "f.parquet"))
    for data in (frame, arrays, frame.set_index("case"), tmp_path / "f.parquet"):
        assert staged(data, "case_id, diagnosis, rank", layout="list") == LISTS


def test_json_keeps_codes_as_typed_and_names_sources(write):
    file = write('{"c": {"a": [250.10], "b": [["x", 0.5]]}}', "f.json")
    rows = staged(file, "source, diagnosis, score", layout="list", source=None)
    assert rows == [("a", "250.10", None), ("b", "x", 0.5)]


def test_whole_numbers_may_be_written_as_numpy_saves_them(write):
    file = write("case,A,B\n1,1.000000000000000000e+00,0.000000000000000000e+00\n")
    assert staged(file, "string_agg(diagnosis)", layout="matrix") == [("A",)]
    assert staged(write("case,dx,rank\n1,A,1.2E+01\n"), "rank") == [(12,)]
    with refused("row 2"):
        staged(write("case,dx,rank\n1,A,1.25E+01\n"))


@pytest.mark.parametrize("headers", ["dx1,dx3,dx5", "dx,dx.1,dx.2"])
def test_rank_columns_that_do_not_count_up_are_mentioned(write, said, headers):
    staged(write(f"case,{headers}\n1,A,B,C\n"), layout="wide")
    assert "are read as ranks 1 to" in said()


def test_a_row_of_totals_is_no_case(write):
    with refused("row 4.*row of totals"):
        staged(write("case,A\nx,0.5\ny,0.25\nTOTAL,0.75\n"), layout="scores")


def test_a_stray_word_among_numbers_is_named(write, study, said):
    assert list(study.cases(write("case,age\n1,61\n2,n/a\n3,45\n"))["kind"]) == ["text"]
    assert "row 3, column 'age': 'n/a' where a number belongs. `na`" in said()


def test_rows_are_numbered_as_a_spreadsheet_shows_them(write):
    file = write('Title\n\ncase,dx,note\n#1,A,"two\nlines"\n\n2,B,\n')
    assert staged(file, "case_id, file_row") == [("#1", 4), ("2", 6)]


def test_where_and_source_columns(write, said):
    file = write("model,run,case,dx,age\nm,1,a,A,9\nm,2,a,B,10\nm,2,b,C,100\n")
    options = {"source": None, "source_column": ["model", "run"], "where": "Age < 20"}
    assert staged(file, "source, diagnosis", **options) == [("m/1", "A"), ("m/2", "B")]
    assert "`where` leaves out 1 row" in said()
    staged(write("source,case,dx\nbiopsy,a,A\nscan,a,B\n"))
    assert "`source_column` keeps them apart" in said()


@pytest.mark.parametrize("condition", ["n >= least", "n > least", "least <= n", "least < n"])
def test_where_orders_two_columns_as_numbers(condition):
    rows = pd.DataFrame({"case": [1, 2], "dx": "A", "n": [10, 2], "least": [9, 10]})
    assert staged(rows, "case_id", where=condition) == [("1",)]


@pytest.mark.parametrize(
    "condition",
    [
        "(n) > 9",
        "coalesce(n, m) > coalesce(m, n)",
        "coalesce(n, 0) >= 10",
        "cast(greatest(n, m) as int) > 10",
        "greatest(seen, left_on) > least(left_on, '2020-12-01')",
        "coalesce(seen, left_on) > coalesce(left_on, seen)",
        "coalesce(is_new, false) = (n > 0)",
        "(is_new)",
        "round(n) > floor(m)",
        "-n < -10",
    ],
)
def test_where_reads_a_cell_through_brackets_and_functions(condition):
    rows = pd.DataFrame(
        {"case": [1, 2], "dx": "A", "n": [30, 9], "m": [4, 10], "is_new": [1, None]}
    )
    rows = rows.assign(seen=["2020-10-01", "2020-01-01"], left_on="2020-02-01")
    assert staged(rows, "case_id", where=condition) == [("1",)]


COMPARED = pd.DataFrame(
    {
        "case": [1, 2, 3],
        "dx": "A",
        "n": ["10", "9", "1"],
        "m": ["9", "10", "1.0"],
        "dose": ["10", "2", "none"],
        "seen": ["02/01/2025", "30/06/2023", "25/12/2023"],
        "left_on": ["2025-01-02", "2023-06-30", "2023-12-25"],
    }
)


@pytest.mark.parametrize(
    ("condition", "told"),
    [
        ("n > '5'", "row 1: `where` compares '10' with '5' as text"),
        ("n <> m", "row 3: `where` compares '1' with '1.0' as text"),
        ("n not in ('7', m)", "row 3: `where` compares '1' with '1.0' as text"),
        ("seen >= '2024-01-01'", "compares '02/01/2025' with '2024-01-01' as text"),
        ("seen between '01/01/2024' and '31/12/2024'", "'02/01/2025' with '01/01/2024' as text"),
        ("nullif(dose, 'none') > nullif(m, 'none')", "'10' with '9' as text"),
        ("if(dx = 'A', n, m) > if(dx = 'A', m, n)", "'10' with '9' as text"),
        ("trim(n) > trim(m)", "'10' with '9' as text"),
    ],
)
def test_where_says_when_it_compares_numbers_or_dates_as_text(condition, told, said):
    staged(COMPARED, "case_id", where=condition)
    assert told in said()


@pytest.mark.parametrize(
    "condition",
    [
        "n::double > m::double",
        "strptime(seen, '%d/%m/%Y') >= '2024-01-01'",
        "left_on >= '2024-01-01'",
        "n = '10'",
        "n = dose",
        "case when dose <> 'none' then dose::double > 5 end",
        "n > 9 + random() / 2",
        "len(list_filter([9.5], limit_ -> limit_ < n::double)) = 1",
    ],
)
def test_where_is_silent_on_a_sure_comparison(condition, said):
    assert staged(COMPARED, "case_id", where=condition) == [("1",)]
    assert "as text" not in said()


def test_a_frame_whose_lists_mix_numbers_and_dates_is_refused():
    rows = pd.DataFrame({"case": [1], "dx": "A", "seen": [[1, date(2024, 1, 31)]]})
    with refused("lists mix kinds of value"):
        staged(rows)


@pytest.mark.parametrize("cell", ["{'flu': 0.9, 'flu': 0.1}", "c(flu = 0.9, flu = 0.1)"])
def test_a_mapping_with_a_name_twice_is_refused_as_in_json(cell):
    with refused("'flu' occurs twice"):
        staged(pd.DataFrame({"case": [1], "dx": [cell]}), layout="list")


def test_cases_are_numbered_within_each_source():
    rows = pd.DataFrame({"model": [*"abab"], "dx": [*"ABCD"]})
    options = {"source": None, "source_column": "model", "case_by_order": True}
    numbered = staged(rows, "diagnosis, case_id", **options)
    assert numbered == [("A", "1"), ("B", "1"), ("C", "2"), ("D", "2")]


def test_a_blank_row_is_a_case_only_where_it_can_be(write):
    options = {"case_by_order": True, "columns": "max(case_id)"}
    assert staged(write("rank\n1\n\n2\n\n"), layout="hit-rank", **options) == [("3",)]
    assert staged(write("A,B\n1,0\n\n0,1\n"), layout="matrix", **options) == [("2",)]


def test_blank_no_and_decimal_settle_what_is_unclear(write):
    file = write("case;A;B\n1;1,234;\n")
    assert staged(file, layout="scores", blank="no", decimal=",") == [("1", "A", None, 1.234)]
    assert staged(file, layout="scores", blank="no", decimal=".") == [("1", "A", None, 1234)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("case,dx\n", {}, "a header and no rows"),
        ("case,dx\n```,\n", {}, "only blank rows"),
        ("case,dx\n\u00a0,\n", {}, "only blank rows"),
        (b"\x00\x01\x02\xff", {}, "not text"),
        ("case,what\n1,A\n", {}, "no diagnosis column; its columns are 'case', 'what'"),
        ("dx\nA\n", {}, "no case column.*--case-by-order"),
        ("id,patient,dx\n1,2,A\n", {}, "could each be the case column"),
        ("case,dx\n1,A\n,B\n", {}, "row 3, column 'case': a blank"),
        ("case,dx\n1,A\n2,B,C\n", {}, "row 3 has 3 cells"),
        ('case,dx\n1,A\n2,"B\n3,C\n', {}, "row 3: unexpected end"),
        ("case,dx,score\n1,A,1\n1,B,high\n", {}, "row 3, column 'score': 'high' where a number"),
        ("case,dx,score\n1,A,NaN\n", {}, "row 2.*'NaN'"),
        ("case;dx;score\n1;A;1,234\n", {}, "row 2: '1,234' may hold a decimal comma"),
        ("case,dx,score\n1,A,80%\n1,B,20\n", {}, "row 3: '20' has no % sign"),
        ("case,dx,rank\n1,A,1.5\n", {}, "row 2.*a whole number from 1"),
        ("case,dx,rank\n1,A,0\n", {}, "row 2.*a whole number from 1"),
        ("case,dx\n1,A\n", {"where": "site = A"}, "no column 'site'"),
        ("case,dx\n1,A\n", {"where": "dx = 'B'"}, "keeps no row"),
        ("case,dx\n1,A\n", {"where": "dx in (select 1)"}, "is no condition"),
        ("case,dx\n1,A\n", {"positive": "dx"}, "--positive belongs to --layout binary"),
        ("case,dx\n1,A\n", {"colour": "red"}, "no option 'colour'"),
        ("case,A,B\n1,1,\n", {"layout": "matrix"}, "column 'B': a blank.*--blank no"),
        ("case,A,a\n1,1,0\n", {"layout": "matrix"}, "several columns"),
        ("case,label\n1,Good\n2,Poor\n", {"layout": "binary"}, "'Good', 'Poor'.*--positive"),
        ("case,label\n1,a\n2,b\n3,NA\n", {"layout": "binary", "positive": "a"}, "'NA' would count"),
        ("label,n\n1,1e99\n", {"layout": "binary", "count": "n"}, "a whole number from 0"),
        ("label,n\n1,99999999999\n", {"layout": "binary", "count": "n"}, "limit of 20,000,000"),
        ("case,dx\n1,\"['A', 'B\"\n", {"layout": "list"}, "row 2: the list"),
        ("case,dx\n1,A;B\n2,A|B\n", {"layout": "list"}, "--separator"),
        ("case,dx\n1,A; B\n", {}, "--layout list"),
        ("case,dx1,dx2\n1,A,B\n", {}, "--layout wide"),
        ("case,A,B\n1,1,0\n", {}, "--layout matrix"),
        ("case,A,B\n1,0.3,0\n", {"layout": "matrix"}, "--layout scores"),
        ("case,label,score\n1,1,0.3\n", {}, "--layout binary"),
        ("case,rank\n1,3\n", {}, "--layout hit-rank"),
        ("case,dx,score\n1,A,1\n", {"layout": "scores"}, "--layout long"),
        pytest.param("case,dx\n1," + "x" * 100_001, {}, "row 2 has a cell of more", id="long cell"),
        pytest.param("case" + ",x" * 20_000 + "\n1\n", {}, "20,001 columns", id="columns"),
    ],
)
def test_bad_text_is_refused_with_its_cause(write, content, options, message):
    with refused(message):
        staged(write(content), **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.json", "[" * 30 + "]" * 30, "nested more than 20"),
        ("f.json", '{"1": ["A"], "1": ["B"]}', "'1' occurs twice"),
        ("f.jsonl", '{"case": 1}\n{', "row 2 is not usable JSON"),
        ("f.json", "[1]", "row 1 is not an object"),
        ("f.xlsx", "text", "not a sound xlsx"),
        ("f.parquet", "text", "not a sound Parquet"),
    ],
)
def test_other_bad_files_are_refused(write, name, content, message):
    with refused(message):
        staged(write(content, name))


def test_workbooks_need_a_sheet_and_a_sane_size(write, monkeypatch):
    file = write(workbook(one=[["case", "dx"], [1, 389]], two=[["x"]]), "f.xlsx")
    assert staged(file, sheet="ONE") == [("1", "389", None, None)]
    with refused("several sheets.*'one', 'two'"):
        staged(file)
    book = openpyxl.Workbook()
    book.active["XFD1000000"] = 1
    book.save(file)
    with refused("spans more than"):
        staged(file)
    unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", unpacked - 1)
    with refused("unpacks to more than"):
        staged(file)


def test_rules_that_span_rows_and_files(study, write):
    study.load(
        write("A,B\n1,0\n0,1\n", "truth.csv"), layout="matrix", case_by_order=True, role="reference"
    )
    with refused("has 1 cases and .*truth.csv has 2"):
        study.load(write("A,B\n1,0\n"), layout="matrix", case_by_order=True)
    with refused("row 3: no score"):
        study.load(write("case,dx,score\n1,A,1\n1,B,\n"))
    with refused("row 2 and row 3 disagree about case '1'"):
        study.load(write("case,A,B\n1,1,0\n1,0,1\n"), layout="matrix")
    study.load(
        write("case,A,B\n1,1,0\n1,yes,no\n"),
        write("case,B,A\n2,1,0\n", "g.csv"),
        layout="matrix",
        source="a",
    )
    has(one(study, "summary"), tp=2, fp=0)
    with refused("--replace"):
        study.load(write("case,dx\n1,A\n"), source="a")


def test_a_later_binary_file_reuses_the_reference(study, write):
    study.load(write("id,ill,a\n1,1,.9\n2,0,.1\n"), layout="binary", label="ill", score="a")
    study.load(write("id,ill,b\n2,no,.7\n3,yes,.8\n"), layout="binary", label="ill", score="b")
    assert list(study.sources()["n_cases"]) == [3, 2, 2]
    with refused("row 2: the label of case '1' differs"):
        study.load(write("id,ill,c\n1,0,.9\n"), layout="binary", label="ill", score="c")


def test_hit_ranks_give_rank_metrics_only(study, write):
    load(study, {1: "A"}, lists={1: "A"})
    file = write("case,x,y\n1,1,2\n2,3,0\n3,,-1\n")
    for name in "xy":
        study.load(file, layout="hit-rank", rank=name, source=name)
    row = one(study, "summary", "source = 'x'")
    has(
        row,
        reference="judge",
        mrr=4 / 9,
        top1=1 / 3,
        sensitivity=None,
        relevance=None,
        n_empty=None,
    )
    has(one(study, "rank_sweep", "source = 'x' and k = 3"), hit_rate=2 / 3, ndcg=0.5, ppv=None)
    assert list(study.compare("x", "y")["metric"]) == ["mrr", "top1"]
    assert list(study.diff("x", "y", show="cases")["change"]) == ["lost", "lost"]
    study.remove("x")
    assert list(study.remove("y")["source"]) == ["truth", "lists"]


@pytest.mark.parametrize(
    "dates",
    ["2024-03-04 2024-12-31", "4.3.2024 31.12.2024", "3/4/24 12/31/24", "04-Mar-2024 31-Dec-2024"],
)
def test_dates_in_any_spelling_give_the_same_periods(study, dates):
    load(study, {1: "A", 2: "A"}, a={1: "A"})
    study.cases(pd.DataFrame({"case": [1, 2], "seen": dates.split()}))
    assert list(study.summary(by="seen", period="month")["group"]) == ["2024-03", "2024-12"]


def test_unclear_dates_and_contradicting_attributes_are_named(study):
    load(study, {1: "A"}, a={1: "A"})
    rows = pd.DataFrame({"case": [1], "seen": ["03/04/2024"]})
    study.cases(rows)
    with refused("--dates day-first"):
        study.summary(by="seen")
    study.cases(rows, dates="day-first")
    assert records(study.summary(by="seen"))[0]["group"] == "2024-04"
    with refused("row 2: case '1' has two values of 'sex'"):
        study.cases(pd.DataFrame({"case": [1, 1], "sex": ["F", "M"]}))


def test_a_missing_file_is_named():
    with refused("nowhere.csv cannot be read"):
        staged(Path("nowhere.csv"))
