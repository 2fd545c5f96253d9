"""Files that were once misread, each a case of its kind."""

import io
import zipfile
from datetime import date

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from helpers import refused
from test_shapes import lists, loaded

from dxduck.read.files import labelled

PAIRS = "select case_id, diagnosis from staged order by file_row"


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_inside_a_cell_does_not_give_the_separator(tmp_path, separator):
    answer = (
        "My list:\n\n| Rank | Diagnosis | Score |\n|---|---|---|\n| 1 | Gout | 9 |\n| 2 | Flu | 1 |"
    )
    rows = pd.DataFrame({"case_id": range(50), "answer": answer})
    rows.to_csv(tmp_path / "f.csv", index=False, sep=separator)
    found = lists(tmp_path / "f.csv", layout="prose")
    assert found == {"f": {str(case): ["Gout", "Flu"] for case in range(50)}}


@pytest.mark.parametrize("n_above", [0, 300])
@pytest.mark.parametrize(
    ("separator", "rows"),
    [
        ("\t", ['1,a,"', "2,b,seen", '3,c,"']),
        ("\t", ['1,",x', '2,",y']),
        ("\t", ['1,a,"5 cm', '2,b,about 2"']),
        (",", ['1,a,"', '2,b,"']),
    ],
)
def test_ditto_marks_swallow_no_rows(tmp_path, separator, rows, n_above):
    lines = ["id,dx,note", *(f"x{n},z," for n in range(n_above)), *rows]
    (tmp_path / "f.txt").write_text("\n".join(lines).replace(",", separator) + "\n")
    with refused(f'row {n_above + 2}: a " opens a cell.*ditto marks'):
        lists(tmp_path / "f.txt")


def test_a_quoted_cell_may_still_hold_lines_and_separators(tmp_path):
    (tmp_path / "f.csv").write_text('id,dx\n1,"a\nb, c"\n')
    assert lists(tmp_path / "f.csv", query="select id, dx[1] as dx from input") == {
        "f": {"1": ["a"]}
    }


def test_one_answer_for_each_filter_is_not_one_list(said):
    rows = pd.DataFrame(
        {"id": [*"123123"], "how": [*"aaabbb"], "truth": [*"xyzxyz"], "dx": [*"xqq", *"xyz"]}
    )
    rows.loc[1, "dx"] = "[invalid]"
    with refused("several lists, told apart by 'how'"):
        lists(rows, source="m", label="truth")
    assert lists(rows, source_column="how")["a"]["2"] == ["[invalid]"]
    assert lists(rows, source="m")["m"]["3"] == ["q", "z"]
    assert "rows with different 'how'" in said()


def test_rows_that_agree_merge_aloud(study, said):
    lesions = pd.DataFrame({"patient": [1, 1, 1, 2], "ill": [1, 1, 1, 0], "ai": [1, 1, 1, 0]})
    study.load(lesions, layout="binary", label="ill", score="ai")
    assert "3 rows that agree count as 1 case, such as '1'" in said()


def test_sources_that_spell_a_case_differently_are_noticed(study, said):
    rows = pd.DataFrame({"id": ["Q1", "Q1?"], "model": [*"ab"], "truth": "x", "dx": "x"})
    study.load(rows, source_column="model", label="truth")
    assert "count as misses: 1 for 'a', 1 for 'b'" in said()


@pytest.mark.parametrize(
    ("names", "options", "told"),
    [
        (["new", "NEW"], {"source_column": "who"}, "'NEW' and 'new' differ only"),
        (["Zo\u00eb", "Zoe\u0308"], {"source_column": "who"}, "count as two sources"),
        (["Dr A", "dr  a"], {"source": "panel", "reader": "who"}, "count as two sources"),
        (["Model", "other"], {"source_column": "who"}, "'model' and 'Model' differ only"),
    ],
)
def test_names_that_differ_only_in_form_are_noticed(study, said, names, options, told):
    rows = pd.DataFrame({"id": [1, 2], "dx": "flu"})
    study.load(rows, source="model")
    assert "differ only" not in said()
    study.load(rows.assign(who=names), **options)
    assert told in said()


def test_positive_and_negative_name_numbers_too():
    rows = pd.DataFrame({"id": [1, 2], "ill": [1, 0], "recall": [1, 2]})
    flags = {"layout": "binary", "label": "ill", "score": "recall", "positive": 1, "negative": 2}
    query = "select score from staged where source = 'recall' order by case_id"
    assert loaded(rows, query, **flags) == [(1,), (0,)]
    assert loaded(rows, query, lower_is_better=True, **flags) == [(-1,), (-2,)]
    assert loaded(rows.assign(recall=2), query, **flags) == [(0,), (0,)]
    assert loaded(rows.assign(recall=[1, 3]), query, **flags) == [(1,), (3,)]


def test_codes_that_share_a_label_are_noticed(tmp_path, said):
    labels = {1: "Flu", 19: "Other", 29: "other"}
    rows = pd.DataFrame({"id": [1, 2], "dx": [19, 29], "unread": [19, 29]})
    pyreadstat.write_dta(
        rows, tmp_path / "f.dta", variable_value_labels={"dx": labels, "unread": labels}
    )
    lists(tmp_path / "f.dta")
    assert said().count("the codes '19', '29' share the label") == 1
    assert lists(tmp_path / "f.dta", stored="dx") == {"f": {"1": ["19"], "2": ["29"]}}


DAYS = (date(2024, 3, 1) - date(1960, 1, 1)).days
SECONDS = (date(2024, 3, 1) - date(1582, 10, 14)).days * 86400


@pytest.mark.parametrize(
    ("kind", "display", "number", "text"),
    [
        ("dta", "%tdnn/dd/CCYY", DAYS, "2024-03-01"),
        ("dta", "%tdDD/NN/CCYY", DAYS, "2024-03-01"),
        ("dta", "%tm", 64 * 12 + 2, "2024-03-01"),
        ("dta", "%tq", 64 * 4 + 1, "2024-04-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", (DAYS * 86400 + 60) * 1000, "2024-03-01 00:01:00"),
        ("dta", "%tcHH:MM", 3_600_000, "01:00:00"),
        ("xport", "WORDDATE18.", DAYS, "2024-03-01"),
        ("xport", "MONYY7.", DAYS, "2024-03-01"),
        ("xport", "DATETIME20.", DAYS * 86400 + 1, "2024-03-01 00:00:01"),
        ("sav", "MOYR8", SECONDS, "2024-03-01"),
        ("sav", "QYR8", SECONDS, "2024-03-01"),
        ("por", "ADATE10", SECONDS, "2024-03-01"),
    ],
)
def test_dates_are_known_by_the_family_of_their_format(tmp_path, kind, display, number, text):
    file = tmp_path / f"f.{kind.replace('xport', 'xpt')}"
    write = getattr(pyreadstat, f"write_{kind}")
    write(pd.DataFrame({"ID": [1.0], "DX": [float(number)]}), file, variable_format={"DX": display})
    assert loaded(file, PAIRS) == [("1", text)]


def test_a_date_out_of_range_spoils_only_its_cell(tmp_path, said):
    rows = pd.DataFrame({"id": [1, 2], "dx": "a", "seen": [DAYS, 9e9]})
    pyreadstat.write_dta(rows, tmp_path / "f.dta", variable_format={"seen": "%td"})
    assert loaded(tmp_path / "f.dta", PAIRS) == [("1", "a"), ("2", "a")]
    assert "out of range" not in said()
    assert loaded(tmp_path / "f.dta", PAIRS, diagnosis="seen")[0] == ("1", "2024-03-01")
    assert "column 'seen': '9000000000' is out of range" in said()


def test_a_sas_format_finds_its_labels_whatever_its_width(tmp_path, monkeypatch):
    rows = pd.DataFrame({"id": [1.0], "dx": [2.0]})
    pyreadstat.write_xport(rows, tmp_path / "f.xpt", variable_format={"dx": "CAUSE8."})
    monkeypatch.setattr(labelled, "_catalog", lambda *_: {"CAUSE": {2.0: "Stroke"}})
    assert loaded(tmp_path / "f.xpt", PAIRS) == [("1", "Stroke")]


def test_parquets_bytes_are_text(tmp_path):
    cells = "1 as id, encode('Ménière') as dx, [encode('é')] as names, '\\xFF'::blob as image"
    duckdb.execute(f"copy (select {cells}) to '{tmp_path}/f.parquet'")
    assert loaded(tmp_path / "f.parquet", PAIRS) == [("1", "Ménière")]
    assert loaded(tmp_path / "f.parquet", PAIRS, layout="list", diagnosis="names") == [("1", "é")]


def packed(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_an_opendocument_sheet_is_read_by_its_values(tmp_path, said):
    def row(*texts):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, texts))}</table:table-row>"

    sheet = f'<table:table table:name="a">{row("id", "dx")}{row(1, "flu")}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:spreadsheet>{sheet}</office:spreadsheet>",
    }
    assert loaded(packed(tmp_path / "f.ods", parts), PAIRS) == [("1", "flu")]
    assert "read by its values alone" in said()


def test_text_under_an_old_workbooks_name_is_text(tmp_path):
    (tmp_path / "f.xls").write_text("id\tdx\n1\tflu\n")
    assert loaded(tmp_path / "f.xls", PAIRS) == [("1", "flu")]


def test_a_workbooks_parts_may_lie_anywhere(tmp_path):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "dx"])
    book.active.append([1, 38.9])
    book.active["B2"].number_format = "000.0"
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        parts = {
            name.replace("xl/", "").replace("workbook", "book"): archive.read(name)
            .replace(b"xl/workbook", b"book")
            .replace(b"xl/", b"")
            for name in archive.namelist()
        }
    assert loaded(packed(tmp_path / "f.xlsx", parts), PAIRS) == [("1", "038.9")]


def test_a_wide_matrix_keeps_each_cell_in_its_column(tmp_path):
    cells = np.random.default_rng(1).random((5, 600)) < 0.02
    rows = pd.DataFrame(cells.astype(int)).add_prefix("D").astype(object)
    rows.to_csv(tmp_path / "f.csv", index_label="id")
    found = lists(tmp_path / "f.csv", layout="matrix")["f"]
    assert {case: set(names) for case, names in found.items()} == {
        str(case): {f"D{n}" for n in np.flatnonzero(row)} for case, row in enumerate(cells)
    }
    rows.loc[3, "D577"] = "NA"
    rows.to_csv(tmp_path / "f.csv", index_label="id")
    with refused("row 5, column 'D577': 'NA' where yes or no.*--na 'NA'"):
        lists(tmp_path / "f.csv", layout="matrix")


def test_vipers_recalls_are_read_by_their_codes_or_remarked_on(study, shared, said):
    flags = {"case": "caseID", "label": "cancerStatus455", "score": "recall", "reader": "readerID"}
    flags |= {
        "layout": "binary",
        "where": "subStudyLabel = 'screeningLowP' and modalityID = 'FFDM'",
    }
    study.load(shared / "viper/viper.csv", **flags)
    backwards = study.summary()["auc"].item()
    assert "The AUC of 'recall' is clearly under 0.5" in said()
    study.load(shared / "viper/viper.csv", positive=1, negative=2, replace=True, **flags)
    assert study.summary()["auc"].item() == pytest.approx(1 - backwards)
