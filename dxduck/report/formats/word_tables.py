"""Set a block as Word tables that fit the page's width."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from docx.document import Document
from docx.shared import Emu, Pt

from dxduck.present.cells import Block
from dxduck.present.formats import one_line
from dxduck.report.formats import word_styles as styles

# Widths in ems, as Arial has them near enough. Any other letter is as wide as a digit.
_EMS = dict.fromkeys(" .,:;'!()/-fijlrtI", 0.31) | dict.fromkeys("%mwMW", 0.89)
_DIGIT, _CAPITAL, _BOLD = 0.57, 0.72, 1.1
_NARROWEST_TEXT, _WIDEST_TEXT = 7, 38  # ems
# From roomy to tight: the size in points, and the widest word that stays unbroken, in ems.
_SETTINGS = ((8, 16), (7, 16), (7, 11))
_SLACK = 1.15  # so that a number stays whole in a wider font, on a machine without Arial
_MOST_UNBROKEN = 12  # rows of a table that stays on one page


class _Column(NamedTuple):
    place: int
    least: float  # width, with its text wrapped and each interval under its value
    most: float


def add_table(document: Document, block: Block) -> None:
    """A table too wide for the page gets smaller print, then goes on below with its keys."""
    for points, widest_word in _SETTINGS:
        places = range(len(block.headers))
        columns = [_measured(block, place, points, widest_word) for place in places]
        if _fits(columns):
            break
    for place, part in enumerate(_parts(columns[: block.n_keys], columns[block.n_keys :])):
        if place:
            document.add_paragraph("Continued", styles.NOTE).paragraph_format.keep_with_next = True
        _add(document, block, part, points)


def _measured(block: Block, place: int, points: int, widest_word: float) -> _Column:
    cells = {row[place] for row in block.rows} | {""}
    widest = max(map(_ems, cells))
    if block.is_number[place]:
        least = max(_ems(line) for cell in cells for line in _stacked(cell).split("\n"))
    else:
        least = max(min(max(map(_widest_word, cells)), widest_word), min(widest, _NARROWEST_TEXT))
    least = max(least, _BOLD * min(_widest_word(block.headers[place]), widest_word))
    most = max(least, min(widest, _WIDEST_TEXT))
    return _Column(place, *(Pt(each * points) + 2 * styles.CELL_MARGIN for each in (least, most)))


def _ems(text: str) -> float:
    def width(letter: str) -> float:
        if east_asian_width(letter) in "WF":
            return 1
        return _EMS.get(letter, _CAPITAL if letter.isupper() else _DIGIT)

    return sum(map(width, text))


def _widest_word(text: str) -> float:
    return max(map(_ems, text.split()), default=0)


def _fits(columns: Sequence[_Column]) -> bool:
    return _SLACK * sum(each.least for each in columns) <= styles.WIDTH


def _stacked(cell: str) -> str:
    return cell.replace(" (", "\n(", 1)


def _parts(keys: list[_Column], others: list[_Column]) -> Iterator[list[_Column]]:
    """Yield the fewest tables that fit, of about as many columns each."""
    for n_parts in range(1, len(others) + 1):
        size = math.ceil(len(others) / n_parts)
        parts = [keys + others[start : start + size] for start in range(0, len(others), size)]
        if size == 1 or all(map(_fits, parts)):
            yield from parts
            return
    yield keys


def _widths(columns: Sequence[_Column]) -> list[Emu]:
    """Spare room gives each column some slack, then unwraps its text, then is shared alike."""
    widths = np.array([each.least for each in columns], float)
    for wanted in (_SLACK * widths, _SLACK * np.array([each.most for each in columns])):
        lacking = wanted - widths
        if lacking.any():
            widths += lacking * np.clip((styles.WIDTH - widths.sum()) / lacking.sum(), 0, 1)
    spare = styles.WIDTH - widths.sum()
    widths += spare / len(widths) if spare > 0 else spare * widths / widths.sum()
    return [Emu(int(each)) for each in widths]


def _add(document: Document, block: Block, columns: Sequence[_Column], points: int) -> None:
    is_tight = _SLACK * sum(each.most for each in columns) > styles.WIDTH
    if is_tight:  # intervals go under their values, which leaves the room to text
        columns = [
            each._replace(most=each.least) if block.is_number[each.place] else each
            for each in columns
        ]
    table = document.add_table(0, len(columns), styles.TABLE)
    table.autofit = False
    for column, width in zip(table.columns, _widths(columns), strict=True):
        column.width = width
    # By id, since python-docx takes a millisecond to look up a style.
    text_id, number_id = (document.styles[name].style_id for name in styles.CELLS[points])
    for number, texts in enumerate([block.headers, *block.rows]):
        row = table.add_row()
        properties = row._tr.get_or_add_trPr()
        styles.element(properties, "cantSplit")
        if number == 0:
            styles.element(properties, "tblHeader")
        for cell, (place, *_) in zip(row.cells, columns, strict=True):
            text = one_line(texts[place])
            [paragraph] = cell.paragraphs
            is_number = block.is_number[place] and place >= block.n_keys
            paragraph._p.style = number_id if is_number else text_id
            if _stays_with_next(block, number):
                paragraph.paragraph_format.keep_with_next = True
            if number == 0:
                paragraph.add_run(text).bold = True
            else:
                paragraph.add_run(_stacked(text) if is_number and is_tight else text)


def _stays_with_next(block: Block, number: int) -> bool:
    """No page gets a heading, a first or last row or a note alone. The heading is row 0."""
    n_rows = len(block.rows)
    if number == n_rows:
        return bool(block.note)
    return n_rows <= _MOST_UNBROKEN or number in (0, 1, n_rows - 1)
