"""Stata, SPSS, SAS and gzipped files, pandas's own types, and messages that name their cause."""

import errno
import gzip
import hashlib
import io
from datetime import date
from unittest import mock

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from helpers import refused
from hypothesis import given
from hypothesis import strategies as st
from test_reading import staged

from dxduck.common import limits
from dxduck.read.files import plain_text

PAIRS = "case_id, diagnosis"
BINARY = {"layout": "binary", "label": "ill"}


def labels_of(file, **options):
    rows = staged(file, "source, case_id, diagnosis, is_covered", **BINARY | options)
    return [(case, bool(ill)) for source, case, ill, known in rows if source == "ill" and known]


def test_stata_labels_and_extended_missing_values(tmp_path, said):
    rows = pd.DataFrame({"id": [1, 2, 3, 4], "ill": [2, 1, "a", "b"], "score": 0.5})
    pyreadstat.write_dta(
        rows,
        tmp_path / "f.dta",
        variable_value_labels={"ill": {1: "No", 2: "Yes", "a": "Lost"}},
        missing_user_values={"ill": ["a", "b"]},
    )
    assert labels_of(tmp_path / "f.dta") == [("1", True), ("2", False)]
    assert "'ill' has 2 declared missing values" in said()


def test_statas_single_precision_keeps_codes_and_scores(tmp_path):
    rows = pd.DataFrame({"id": [1], "dx": np.float32([250.1]), "score": np.float32([0.7])})
    rows.to_stata(tmp_path / "f.dta", write_index=False)
    assert staged(tmp_path / "f.dta") == [("1", "250.1", None, 0.7)]


@pytest.mark.parametrize("name", ["f.sav", "f.zsav"])
def test_spss_labels_and_missing_ranges(tmp_path, name):
    rows = pd.DataFrame({"id": [1, 2, 3], "ill": [1, 0, 98], "score": [5, 1, 3], "dx": [*"ABX"]})
    pyreadstat.write_sav(
        rows,
        file := tmp_path / name,
        compress=name == "f.zsav",
        variable_value_labels={"ill": {1: "Ill", 0: "Well", 98: "Lost"}, "score": {5: "Sure"}},
        missing_ranges={"ill": [{"lo": 90, "hi": 99}], "dx": ["X"]},
    )
    with refused("'Sure' where a number belongs.*--stored 'score'"):
        labels_of(file, positive="Ill")
    assert labels_of(file, positive="Ill", stored="score") == [("1", True), ("2", False)]
    assert staged(file, PAIRS, score="none") == [("1", "A"), ("2", "B"), ("3", None)]


@pytest.mark.parametrize(
    ("write", "name", "formats", "code"),
    [
        (pyreadstat.write_dta, "f.dta", {"id": "%03.0f", "dx": "%06.2f"}, "038.90"),
        (pyreadstat.write_sav, "f.sav", {"id": "N3", "dx": "F6.2"}, "38.90"),
        (pyreadstat.write_xport, "f.xpt", {"id": "Z3.", "dx": "Z5.1"}, "038.9"),
    ],
)
def test_display_formats_keep_their_zeros(tmp_path, write, name, formats, code):
    write(pd.DataFrame({"id": [7.0], "dx": [38.9]}), tmp_path / name, variable_format=formats)
    assert staged(tmp_path / name, PAIRS) == [("007", code)]


def test_cases_and_codes_read_these_files_too(study, tmp_path):
    cases = pd.DataFrame({"id": [1, 2], "sex": [1, 2], "seen": [date(2024, 3, 4), None]})
    pyreadstat.write_sav(cases, tmp_path / "c.sav", variable_value_labels={"sex": {1: "F", 2: "M"}})
    kinds = study.cases(tmp_path / "c.sav").set_index("attribute")["kind"]
    assert dict(kinds) == {"sex": "text", "seen": "date"}
    pyreadstat.write_xport(pd.DataFrame({"alias": ["flu"], "code": ["J11"]}), tmp_path / "a.xpt")
    assert "a.xpt" in study.codes(tmp_path / "a.xpt", kind="aliases").to_csv()


@pytest.mark.parametrize("name", ["f.dta", "f.sav", "f.sas7bdat", "f.xpt", "f.csv.gz"])
def test_a_damaged_file_is_refused(tmp_path, name):
    (tmp_path / name).write_text("case,dx\n1,A\n")
    with refused(f"{name} is not a sound"):
        staged(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"), [("m.csv.gz", "case,dx\n1,A\n"), ("m.jsonl.GZ", '{"case": 1, "dx": "A"}\n')]
)
def test_a_gzipped_file_is_its_content(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    assert staged(tmp_path / name, f"source, {PAIRS}", source=None) == [("m", "1", "A")]


def test_small_files_that_unpack_hugely_are_refused(tmp_path, monkeypatch):
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(b"case,dx\n" + b"\n" * 11_000_000))
    with refused("unpacks to more than 10,000,000 bytes"):
        staged(tmp_path / "f.csv.gz")
    pyreadstat.write_sav(pd.DataFrame({"id": [1, 2], "dx": 1}), tmp_path / "f.zsav", compress=True)
    monkeypatch.setattr(limits, "WORKBOOK_CELLS", 3)
    with refused("more than 3 cells"):
        staged(tmp_path / "f.zsav")


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (pd.cut([5, np.nan], [0, 10]), "(0, 10]"),
        (pd.PeriodIndex(["2024-03", None], freq="M"), "2024-03"),
        (pd.arrays.SparseArray([3.0, np.nan]), "3"),
        (pd.Categorical([3, None]), "3"),
        (pd.Categorical([True, None]), "true"),
        (pd.Categorical(["a", None]), "a"),
        (pd.arrays.IntervalArray.from_tuples([(0.5, 1), None]), "(0.5, 1.0]"),
        (np.array([pd.Period("2024Q1"), None]), "2024Q1"),
        (np.float16([0.1, np.nan]), "0.1"),
    ],
)
def test_pandas_own_types_are_read_as_they_print(column, text):
    rows = pd.DataFrame({"case": [1, 2], "dx": column}, index=[5, 5])
    assert staged(rows, PAIRS) == [("1", text), ("2", None)]


def test_a_full_disk_names_the_file_and_the_folder(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "f.csv").write_text("case,dx\n1,A\n")
    monkeypatch.setattr("dxduck.read.files.inputs.copy_plain", full)
    with refused("f.csv cannot be copied to the temporary folder .*No space left.*TMPDIR"):
        staged(tmp_path / "f.csv")


@pytest.mark.parametrize("above", ["a note\n", "a note,\n", "\n"])
def test_a_header_too_far_down_is_the_cause(tmp_path, above):
    (tmp_path / "f.csv").write_text(above * 250 + "case,dx\n1,A\n")
    with refused("header must be in the first 200 rows"):
        staged(tmp_path / "f.csv")


def test_a_count_is_no_weight():
    with refused("'2.5' where a whole number.*it is not a weight.$"):
        staged(pd.DataFrame({"ill": [1], "score": [1], "n": [2.5]}), count="n", **BINARY)


@pytest.mark.parametrize("option", [{"hidden": "skip"}, {"stored": "dx"}, {"sheet": "one"}])
def test_an_option_of_another_format_is_refused(option):
    with refused("needs an xlsx"):
        staged(pd.DataFrame({"case": [1], "dx": ["A"]}), **option)


def test_the_limit_on_sources_counts_those_of_the_study(study, monkeypatch):
    rows = pd.DataFrame({"case": 1, "dx": "A", "model": ["a", "b"]})
    study.load(rows, source_column="model")
    monkeypatch.setattr(limits, "SOURCES", 3)
    with refused("gives the study 4 sources; the limit is 3"):
        study.load(rows.assign(model=["c", "d"]), source_column="model")


def test_a_stray_nul_is_found(tmp_path):
    (tmp_path / "f.csv").write_text("case,dx\n1,A\n2,B\0\n")
    with refused("line 3 holds a NUL"):
        staged(tmp_path / "f.csv")


def test_what_pandas_adds_to_a_file_is_no_diagnosis_and_is_mentioned(tmp_path, said):
    pd.DataFrame({"id": ["1.0", "2.0"], "A": [0.5, 0.25]}).to_stata(tmp_path / "f.dta")
    assert staged(tmp_path / "f.dta", PAIRS, layout="scores") == [("1.0", "A"), ("2.0", "A")]
    assert "ignored 'index'" in said()
    assert "'1.0' is not the '1' of another file" in said()


@given(st.lists(st.sampled_from([*"a,é\r\n\0", "\r\n", "\ufeff", "b,1\n"])), st.integers(1, 9))
def test_a_file_copied_in_pieces_is_the_text_that_decoding_it_whole_gives(parts, size):
    content, copy = "".join(parts).encode(), io.BytesIO()
    text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    with mock.patch.object(plain_text, "_PIECE_BYTES", size):
        digest = plain_text.copy_plain(io.BytesIO(content), copy)
        assert plain_text.copy_plain(io.BytesIO(content + b"\xe9"), io.BytesIO()) is None
    if "\n\n" in f"\n{text}" or "\0" in text:
        assert digest is None
    else:
        assert (digest, copy.getvalue()) == (hashlib.sha256(content).hexdigest(), text.encode())


@pytest.mark.parametrize(
    ("name", "content", "row"),
    [
        ("f.csv", "case,dx\n1,a\n2,LONG\n", 3),
        ("f.csv", "case,dx\n1,a\n2,LONG", 3),
        ("f.csv", 'case,dx\n1,"LONG"\n2,a\n', 2),
        ("f.tsv", "case\tdx\n1\té\n2\tLONG\n", 3),
        ("f.jsonl", '{"case": 1, "dx": "a"}\n{"case": 2, "dx": "LONG"}', 2),
    ],
)
def test_a_row_longer_than_duckdbs_buffer_is_refused_and_never_dropped(
    tmp_path, name, content, row
):
    content = content.replace("LONG", "x" * 33_000_000)
    (tmp_path / name).write_text(content, encoding="windows-1252")
    with refused(f"{name}, row {row}\\b.*(too long|under 100,000|more than 100,000)"):
        staged(tmp_path / name)


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_late_cell_of_several_lines_is_no_lost_row(tmp_path, end):
    rows = [f"{case},a" for case in range(limits.HEADER_ROWS)]
    (file := tmp_path / "f.csv").write_text("\n".join(["case,dx", *rows, 'last,"b\nc"']) + end)
    with mock.patch(
        "dxduck.read.files.inputs.delimited_rows", side_effect=AssertionError("held whole")
    ):
        assert staged(file, PAIRS)[-1] == ("last", "b\nc")
