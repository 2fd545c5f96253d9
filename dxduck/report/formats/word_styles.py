"""An empty Word document with the report's page and styles, which a reader can change in Word."""

from datetime import datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from dxduck.report.formats.overwriting import AUTHOR

WIDTH = Mm(170)  # of the text, on A4
GAP = Pt(10)  # between a table or its notes and the text that follows
CELL_MARGIN = Pt(3)
TABLE, CODE = "Report Table", "Code"
# The styles of text and of numbers in a table, by their size in points.
CELLS = {8: ("Table Text", "Table Number"), 7: ("Small Table Text", "Small Table Number")}
FINDING, CAUTION, NOTE, FIGURE = "Finding", "Caution", "Note", "Figure"
_FONT, _INK, _SOFT = "Arial", "1C2128", "59636E"
# Each paragraph style's size, and the space before and after it, in points.
_SIZES = {
    "Normal": (10, 0, 6),
    "Title": (18, 0, 10),
    "Heading 1": (13, 18, 6),
    "Caption": (9, 12, 4),
    "List Bullet": (10, 0, 3),
    "Footer": (8, 0, 0),
    FINDING: (11, 0, 6),
    CAUTION: (9, 6, 6),
    NOTE: (8, 4, 0),
    FIGURE: (10, 0, 4),
    **{name: (points, 2, 1) for points, names in CELLS.items() for name in names},
}


def element(parent: Any, tag: str, **attributes: object) -> Any:
    """Append what python-docx has no method for."""
    child = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(each) for key, each in attributes.items()})
    parent.append(child)
    return child


def new_document(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.comments = title[:255], ""  # the most that Word takes
    about.author = about.last_modified_by = AUTHOR
    about.created = about.modified = datetime(2000, 1, 1)  # the same study gives the same content
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    _paragraph_styles(document.styles)
    _table_style(document.styles)
    document.styles.add_style(CODE, WD_STYLE_TYPE.CHARACTER).font.name = "Courier New"
    return document


def _paragraph_styles(styles: Any) -> None:
    for name, (size, before, after) in _SIZES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        style.element.remove_all("w:rPr")  # the template's fonts and colours
        style.font.name = _FONT
        style.font.size = Pt(size)
        style.font.bold = name in ("Title", "Heading 1")
        style.font.color.rgb = RGBColor.from_string(_SOFT if name in (NOTE, "Footer") else _INK)
        if name == CAUTION:  # before the spacing, as Word wants its elements in order
            properties = style.element.get_or_add_pPr()
            element(
                element(properties, "pBdr"), "left", val="single", sz=18, space=6, color="E69F00"
            )
            style.paragraph_format.left_indent = Pt(8)
        layout = style.paragraph_format
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.1 if size > max(CELLS) else 1
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Caption"].paragraph_format.keep_together = True
    for _, of_numbers in CELLS.values():
        styles[of_numbers].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Footer"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _table_style(styles: Any) -> None:
    """Horizontal rules alone, as journals set tables."""
    style = styles.add_style(TABLE, WD_STYLE_TYPE.TABLE).element
    properties = element(style, "tblPr")
    borders = element(properties, "tblBorders")
    for side, size, colour in (("top", 8, _INK), ("bottom", 8, _INK), ("insideH", 2, "DFE3E8")):
        element(borders, side, val="single", sz=size, color=colour)
    margins = element(properties, "tblCellMar")
    for side in ("left", "right"):
        element(margins, side, w=CELL_MARGIN.twips, type="dxa")
    heading = element(element(style, "tblStylePr", type="firstRow"), "tcPr")
    element(element(heading, "tcBorders"), "bottom", val="single", sz=4, color=_INK)
    element(heading, "vAlign", val="bottom")
