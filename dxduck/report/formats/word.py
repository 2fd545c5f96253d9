"""Write a document as a Word file, with real headings, tables, captions and cross-references."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from docx.shared import Inches
from docx.text.paragraph import Paragraph as WordParagraph

from dxduck.present.formats import one_line
from dxduck.report.document import (
    Document,
    Figure,
    Findings,
    Glossary,
    Numbered,
    Paragraph,
    Part,
    Picture,
    Table,
)
from dxduck.report.formats import canvas, word_styles
from dxduck.report.formats.word_styles import CAUTION, CODE, FIGURE, FINDING, NOTE, element
from dxduck.report.formats.word_tables import add_table
from dxduck.report.terms import Term

_MARKED = re.compile(r"(“[^”]*”|`dxduck [a-z -]+`|\b(?:Table|Figure) \d+\b)")


def write_word(document: Document, path: Path) -> None:
    writer = _Writer(document)
    writer.prose(document.title, "Title", is_plain=True)
    for warning in document.warnings:
        writer.prose(warning, CAUTION)
    for section in document.sections:
        writer.prose(section.title, "Heading 1", is_plain=True)
        for part in section.parts:
            writer.part(part)
    writer.prose("A dash means that a value is undefined.", NOTE)
    _field(writer.file.sections[0].footer.paragraphs[0], "PAGE", "1")
    writer.file.save(str(path))


class _Writer:
    def __init__(self, document: Document) -> None:
        self.file = word_styles.new_document(one_line(document.title))
        parts = (part for section in document.sections for part in section.parts)
        labels = (part.label for part in parts if isinstance(part, Numbered))
        self._bookmarks = {label: place for place, label in enumerate(labels)}

    def part(self, part: Part) -> None:
        match part:
            case Paragraph():
                self.prose(part.text, CAUTION if part.is_caution else "Normal")
            case Findings():
                self.prose(part.answer, FINDING)
                for detail in part.details:
                    self.prose(detail, "List Bullet")
            case Glossary():
                self._terms(part.terms)
            case Table():
                self._caption(part.label, part.block.title)
                block = part.with_codes
                add_table(self.file, replace(block, rows=block.rows[: part.n_printed]))
                for note in [*block.note.splitlines(), *part.printed_note.splitlines()]:
                    self.prose(note, NOTE)
                self._terms(part.terms)
            case Figure() | Picture():
                self._caption(part.label, part.caption)
                self._figure(part)

    def prose(self, text: str, style: str, *, is_plain: bool = False) -> None:
        """Set a command as code, and make a mention of a table or figure follow its number."""
        follows_small_print = style == "Normal" and self._ends_in_small_print()
        paragraph = self.file.add_paragraph(style=style)
        if follows_small_print:
            paragraph.paragraph_format.space_before = word_styles.GAP
        for place, piece in enumerate(_MARKED.split(one_line(text))):
            is_marked = place % 2 and not is_plain
            if is_marked and piece in self._bookmarks:
                _field(paragraph, rf"REF {self._bookmark(piece)} \h \* MERGEFORMAT", piece)
            elif is_marked and piece.startswith("`"):
                paragraph.add_run(piece.strip("`"), CODE)
            elif piece:
                paragraph.add_run(piece)

    def _ends_in_small_print(self) -> bool:
        *_, last = self.file.iter_inner_content()
        return not isinstance(last, WordParagraph) or last.style == self.file.styles[NOTE]

    def _terms(self, terms: Sequence[Term]) -> None:
        for term in terms:
            paragraph = self.file.add_paragraph(style=NOTE)
            paragraph.add_run(f"{one_line(term.name)}. ", "Strong")
            paragraph.add_run(one_line(term.meaning))

    def _bookmark(self, label: str) -> str:
        return f"_Ref{self._bookmarks[label]:09}"

    def _caption(self, label: str, text: str) -> None:
        noun, number = label.split()
        paragraph = self.file.add_paragraph(style="Caption")
        bookmark = self._bookmarks[label]
        element(paragraph._p, "bookmarkStart", id=bookmark, name=self._bookmark(label))
        paragraph.add_run(f"{noun} ", "Strong")
        _field(paragraph, rf"SEQ {noun} \* ARABIC", number, "Strong")
        element(paragraph._p, "bookmarkEnd", id=bookmark)
        paragraph.add_run(". ", "Strong")
        paragraph.add_run(one_line(text))

    def _figure(self, part: Figure | Picture) -> None:
        if isinstance(part, Picture):
            drawings = [canvas.drawn_diagram(part.diagram)]
        else:
            drawings = canvas.drawn_for_pages(part.chart, word_styles.WIDTH.inches)
        for place, drawing in enumerate(drawings):
            if place:
                self.prose(f"{part.label}, continued", "Caption")
            image = io.BytesIO(canvas.to_bytes(drawing, "png"))
            run = self.file.add_paragraph(style=FIGURE).add_run()
            picture = run.add_picture(image, Inches(drawing.get_figwidth()))
            picture._inline.docPr.set("descr", one_line(part.caption))  # for a screen reader
            picture._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice indents it


def _field(paragraph: WordParagraph, code: str, text: str, style: str | None = None) -> None:
    """Add text that Word keeps up to date, such as a page's number."""
    element(paragraph.add_run(style=style)._r, "fldChar", fldCharType="begin")
    element(paragraph.add_run(style=style)._r, "instrText").text = code
    element(paragraph.add_run(style=style)._r, "fldChar", fldCharType="separate")
    paragraph.add_run(text, style)
    element(paragraph.add_run(style=style)._r, "fldChar", fldCharType="end")
