"""The report as a Word file."""

import shutil
import subprocess

import docx
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from docx.enum.text import WD_ALIGN_PARAGRAPH
from helpers import load, refused

from dxduck.present.cells import Block
from dxduck.report.document import Document, Paragraph, Section, Table
from dxduck.report.formats import word_styles
from dxduck.report.formats.word import write_word


def words(text):
    return " ".join(text.split())


def cells(table):
    return [[words(cell.text) for cell in row.cells] for row in table.rows]


def styled(file, style):
    return [each.text for each in file.paragraphs if each.style.name == style]


def written(tmp_path, *parts, title="A study"):
    write_word(Document(title, [], [Section("Results", parts)], {}), tmp_path / "r.docx")
    return docx.Document(tmp_path / "r.docx")


@pytest.fixture(scope="module")
def reports(screening, tmp_path_factory):
    folder = tmp_path_factory.mktemp("word")
    for name in ("r.html", "r.docx"):
        screening.report(folder / name, resamples=100)
    return folder


@pytest.fixture(scope="module")
def file(reports):
    return docx.Document(reports / "r.docx")


@pytest.fixture(scope="module")
def page(reports):
    return BeautifulSoup((reports / "r.html").read_text(encoding="utf-8"), "html.parser")


def test_it_has_the_pages_headings_and_sentences(file, page):
    assert styled(file, "Title") == [page.h1.text]
    assert styled(file, "Heading 1") == [each.text for each in page.select("h2")]
    sentences = page.select("section > p, .findings p, .findings li, .note")
    assert len(sentences) > 10
    assert {words(each.text) for each in sentences} <= {words(p.text) for p in file.paragraphs}


def test_each_column_has_the_pages_values(file, page):
    in_word = {column for table in file.tables for column in zip(*cells(table), strict=True)}
    on_page = set()
    for table in page.select("table"):
        rows = [[words(cell.text) for cell in row.select("th, td")] for row in table.select("tr")]
        on_page.update(zip(*rows, strict=True))
    assert len(on_page) > 20 and in_word == on_page


def test_each_figure_has_a_caption_and_alt_text(file, page):
    captions = [each.text for each in page.select("figcaption")]
    assert len(captions) > 5 and set(captions) <= set(styled(file, "Caption"))
    described = {shape._inline.docPr.get("descr") for shape in file.inline_shapes}
    assert described == {each.split(". ", 1)[1] for each in captions}
    assert max(shape.width for shape in file.inline_shapes) <= word_styles.WIDTH + 1000


def test_libreoffice_opens_it_and_keeps_the_numbers_of_its_captions(file, reports):
    if not (shutil.which("libreoffice") and shutil.which("pdftotext")):
        pytest.skip("libreoffice and pdftotext are not installed")
    profile = f"-env:UserInstallation={(reports / 'profile').as_uri()}"
    convert = ["libreoffice", profile, "--headless", "--convert-to", "pdf", "r.docx"]
    subprocess.run(convert, cwd=reports, check=True, capture_output=True)
    text = words(subprocess.check_output(["pdftotext", reports / "r.pdf", "-"], encoding="utf-8"))
    assert [each for each in styled(file, "Caption") if each[:20] not in text] == []


@pytest.mark.quick
def test_a_wide_table_goes_on_with_its_keys_and_repeats_its_heading(tmp_path):
    headers = ["source", *(f"m{n}" for n in range(20))]
    rows = [[name, *(f"{n}.5% (10.0–99.9)" for n in range(20))] for name in "ab"]
    block = Block(headers, rows, [False, *[True] * 20], "Wide")
    tables = written(tmp_path, Table("wide", block, label="Table 1")).tables
    assert len(tables) > 1
    assert [cell for table in tables for cell in cells(table)[2][1:]] == rows[1][1:]
    for table in tables:
        assert [row[0] for row in cells(table)[1:]] == ["a", "b"]
        assert sum(column.width for column in table.columns) <= word_styles.WIDTH + 10_000
        assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in table.rows] == [1, 0, 0]
        key, number = (table.cell(1, n).paragraphs[0].style.paragraph_format for n in (0, 1))
        assert (key.alignment, number.alignment) == (None, WD_ALIGN_PARAGRAPH.RIGHT)


@pytest.mark.quick
def test_a_mention_follows_its_table_but_a_name_does_not(tmp_path):
    table = Table("t", Block(["source"], [["a"]], [False], "One"), label="Table 1")
    text = "“Table 1” is a source in Table 1, and there is no Table 2."
    file = written(tmp_path, Paragraph(text), table)
    [paragraph] = [each for each in file.paragraphs if each.text == text]
    [field] = paragraph._p.xpath(".//w:instrText/text()")
    assert [field.split()[1]] == file.element.xpath("//w:bookmarkStart/@w:name")


def test_a_users_text_stays_text(study, tmp_path):
    names = ["</w:t><w:br/>", "a&b\x0b\x1bc", "$x^$", "痛风"]
    truth = {n: [names[n % 4]] for n in range(24)}
    load(study, truth, **{"<w:p>\x07$_$": truth})
    file = docx.Document(study.report(tmp_path / "r.docx", title="{ DDE }\x00&", resamples=100))
    assert styled(file, "Title") == ["{ DDE } &"]
    shown = {cell for table in file.tables for row in cells(table) for cell in row}
    assert {"</w:t><w:br/>", "a&b c", "$x^$", "痛风", "<w:p> $_$"} <= shown
    assert {code.split()[0] for code in file.element.xpath("//w:instrText/text()")} <= {
        "SEQ",
        "REF",
    }


def test_evaluate_and_a_manifest_write_it_but_spare_an_edited_one(cli, tmp_path):
    pd.DataFrame({"case": range(8), "ill": [0, 1] * 4, "test": [0, 1, 1, 1] * 2}).to_csv(
        "t.csv", index=False
    )
    cli.run("evaluate t.csv --label ill --score test -o r.docx")
    assert styled(docx.Document("r.docx"), "Title") == ["Diagnostic performance: study"]
    (tmp_path / "m.toml").write_text(MANIFEST)
    cli.run("build m.toml")
    edited = docx.Document("r.docx")
    assert styled(edited, "Title") == ["Built"]

    edited.core_properties.last_modified_by = "An author"
    edited.save("r.docx")
    assert "may hold edits" in cli.error("build m.toml")
    assert docx.Document("r.docx").core_properties.last_modified_by == "An author"


MANIFEST = """
[[load]]
file = "t.csv"
layout = "binary"
label = "ill"
score = "test"

[report]
output = "r.docx"
title = "Built"
"""


@pytest.mark.quick
def test_a_file_that_is_no_report_stays(study, tmp_path):
    (tmp_path / "paper.docx").write_text("my paper")
    with refused("so it stays"):
        study.report(tmp_path / "paper.docx")
    assert (tmp_path / "paper.docx").read_text() == "my paper"


@pytest.mark.quick
def test_a_vast_table_gives_its_start_and_says_so(tmp_path):
    block = Block(["case_id"], [[str(n)] for n in range(1001)], [False], "Vast")
    file = written(tmp_path, Table("vast", block, label="Table 1"))
    assert cells(file.tables[0])[1:] == block.rows[:100]
    assert styled(file, "Note")[0].startswith("Only the first 100 of these 1,001 rows")
