"""A workbook is read as it looks, or its cells are named."""

import re
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter
from helpers import refused
from test_reading import staged

from dxduck.read.files.number_formats import shown

PAIRS = "case_id, diagnosis"
HEAD = ["case_id", "diagnosis"]


@pytest.fixture
def book(tmp_path):
    def book(*rows, merge=(), formats=None, hide=()):
        workbook = openpyxl.Workbook()
        sheet = workbook.active
        for row in rows:
            sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
        for cell, code in (formats or {}).items():
            sheet[cell].number_format = code
        for key in hide:
            (sheet.row_dimensions if isinstance(key, int) else sheet.column_dimensions)[
                key
            ].hidden = True
        workbook.save(tmp_path / "f.xlsx")
        return tmp_path / "f.xlsx"

    return book


def test_a_merged_cell_belongs_to_every_row_it_covers(book):
    file = book(HEAD, ["c1", "asthma"], ["c2"], merge=["B2:B3"])
    assert staged(file, PAIRS) == [("c1", "asthma"), ("c2", "asthma")]
    file = book(HEAD, [7, "A"], [None, "B"], merge=["A2:A3"], formats={"A2": "000"})
    assert staged(file, PAIRS) == [("007", "A"), ("007", "B")]


def test_a_merged_cell_belongs_to_every_named_column_it_covers(book):
    file = book(["case", "a", "b"], [1, "flu"], merge=["B2:C2"])
    rows = staged(file, "source, diagnosis", diagnosis=["a", "b"], source=None)
    assert rows == [("a", "flu"), ("b", "flu")]
    file = book(HEAD, ["c1", "flu"], merge=["B1:C1", "B2:C2"])
    assert staged(file, PAIRS) == [("c1", "flu")]


def test_merged_titles_headers_and_headings_are_no_cases(book, said):
    file = book(
        ["Results"],
        ["Case", "Diagnoses"],
        [None, "dx1", "dx2"],
        ["Lungs"],
        ["c1", "A", "B"],
        merge=["A1:C1", "A2:A3", "B2:C2", "A4:C4"],
    )
    assert staged(file, PAIRS, layout="wide") == [("c1", "A"), ("c1", "B")]
    assert "1 row merged across the table" in said()


def test_codes_keep_the_zeros_of_their_format(book):
    file = book(HEAD, ["c1", 250.1], ["c2", 38.9], formats={"B2": "0.00", "B3": "000.0"})
    assert staged(file, PAIRS) == [("c1", "250.10"), ("c2", "038.9")]
    assert staged(file, PAIRS, stored="Diagnosis") == [("c1", "250.1"), ("c2", "38.9")]


def test_a_format_rounds_no_score_and_hides_no_missing_code(book):
    rows = [["case", "A", "B", "C", "D"], [date(2024, 3, 4), 0.4996, 0.075, 0.00001, -99]]
    formats = {"A2": "dd/mm/yyyy", "B2": "0.00", "C2": "0%", "D2": "0.00E+00", "E2": "0.000"}
    options = {"layout": "scores", "na": "-99", "blank": "no"}
    assert staged(book(*rows, formats=formats), "case_id, score", **options) == [
        ("2024-03-04", score) for score in (0.00001, 0.075, 0.4996)
    ]


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (123, "00000", "00123"),
        (7, '"P"000', "P007"),
        (10.3, r"\V00.00", "V10.30"),
        (12345, "000-000", "012-345"),
        (250.01, "0.0", "250.01"),
        (0.5, "#.00", "0.50"),
        (0.07, "0.0%", "7.0%"),
        (1234.5, "#,##0.00", "1234.5"),
        (-2, "0.0_);[Red](0.0)", "-2.0"),
        (12.5, '0.0 "mg"', "12.5"),
        (3, '"$"0.00', "3"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "0"),
        (0, "0;-0;;@", "0"),
        (0, '"Yes";"Yes";"No"', "No"),
        (2, '[=1]"Yes";[=2]"No";General', "No"),
        (3, '[=1]"Yes";[=2]"No";General', "3"),
        (0.5, "# ?/?", "0.5"),
        (38.9, "@", "38.9"),
        ("inf", "0.00", "inf"),
    ],
)
def test_number_formats(number, code, text):
    assert shown(float(number), code) == text


def test_formulas_with_no_value_and_errors_are_named(book):
    file = book(HEAD, ["c1", '="asthma"'], ["c2", "#N/A"])
    with refused("row 2, cell 'B2': a formula with no stored value"):
        staged(file)
    with refused("cell 'B3': the error #N/A.*--na '#N/A'"):
        staged(file, where="case_id = 'c2'")
    assert staged(file, PAIRS, where="case_id = 'c2'", na="#N/A") == [("c2", None)]
    with refused("header of column 2 is #REF!"):
        staged(book(["case", "#REF!"], [1, 1]), layout="matrix")


def test_an_error_is_blank_where_a_blank_means_unknown(book, study, said):
    file = book(["case", "ill", "score", "bmi"], [1, 1, 0.9, 25], [2, 0, "#N/A", "#DIV/0!"])
    study.load(file, layout="binary", label="ill")
    study.cases(file, attribute="bmi")
    assert study.summary()[["n_cases", "n_unscored"]].to_numpy().tolist() == [[1, 1]]
    assert list(study.sql("from case_attributes")["number"].dropna()) == [25]
    assert "column 'bmi': '#DIV/0!' read as blank, in 1 cell" in said()
    with refused("cell 'C2': a formula with no stored value"):
        staged(book(["case", "ill", "score"], [1, 1, "=1/2"]), layout="binary", label="ill")


def test_an_error_matters_only_in_a_column_that_is_read(book):
    file = book([*HEAD, "ratio"], ["c1", "A", "#DIV/0!"], ["c2", "B", "=1/2"])
    assert staged(file, PAIRS) == [("c1", "A"), ("c2", "B")]
    with refused("cell 'C2'"):
        staged(file, where="ratio <> 'x'")


@pytest.mark.parametrize("value", [0, 0.25])
def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_no_value(tmp_path, value):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["case", "A"])
        sheet.write(1, 0, "c1")
        sheet.write_formula(1, 1, "=1/4", None, value)
    if value:
        assert staged(tmp_path / "f.xlsx", "score", layout="scores") == [(0.25,)]
    else:
        with refused("cell 'B2': a formula"):
            staged(tmp_path / "f.xlsx", layout="scores")


def test_hidden_rows_are_read_with_a_warning_unless_skipped(book, said):
    file = book(["rank"], [1], [2], [3], hide=[3])
    options = {"layout": "hit-rank", "case_by_order": True, "columns": "max(case_id), sum(rank)"}
    assert staged(file, **options) == [("3", 6)]
    assert "1 hidden or filtered row read like any other; the first is row 3" in said()
    assert staged(file, hidden="read", **options) == [("3", 6)]
    assert staged(file, hidden="skip", **options) == [("2", 4)]
    assert "1 hidden row and 0 hidden columns left out" in said()


def test_a_hidden_last_row_is_skipped_too(book):
    file = book(HEAD, ["c1", "A"], ["c2", "B"], hide=[3])
    assert staged(file, PAIRS, hidden="skip") == [("c1", "A")]


def test_a_hidden_column_is_read_with_a_warning_unless_left_out(book, said):
    file = book(["case", "A", "B"], [1, 0.5, 0.25], hide=["C"])
    assert staged(file, "diagnosis", layout="scores") == [("A",), ("B",)]
    assert "the column 'B' is hidden, and is read" in said()
    assert staged(file, "diagnosis", layout="scores", hidden="skip") == [("A",)]
    assert staged(file, "diagnosis", layout="scores", ignore="B") == [("A",)]
    assert staged(file, "diagnosis", layout="scores", diagnosis="B") == [("B",)]


def test_a_hidden_sheet_is_read_only_by_name(book, said):
    file = book(HEAD, ["c1", "A"])
    workbook = openpyxl.load_workbook(file)
    old = workbook.copy_worksheet(workbook.active)
    old.title, old.sheet_state, old["B2"] = "old", "hidden", "B"
    workbook.save(file)
    assert staged(file, "diagnosis") == [("A",)]
    assert "1 hidden sheet not read: 'old'" in said()
    assert staged(file, "diagnosis", sheet="old") == [("B",)]


def test_cells_need_no_address_and_tags_may_have_a_prefix(book, tmp_path):
    file = book(HEAD, ["c1", 38.9], formats={"B2": "000.0"})
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(tmp_path / "g.xlsx", "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            if "worksheets/" in name:
                text = re.sub(r"<(/?)(?=\w)", r"<\1x:", re.sub(r' r="\w+"', "", text))
                text = text.replace("xmlns=", "xmlns:x=")
            new.writestr(name, text)
    assert staged(tmp_path / "g.xlsx", "diagnosis") == [("038.9",)]
