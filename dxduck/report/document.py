"""A report before it has a format: sections of paragraphs, tables and figures.

A section lists its parts. `Contents` then numbers the tables and figures, and explains each of
`terms.py`'s terms under the part that first uses it.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import pandas as pd

from dxduck.present.cells import Block
from dxduck.report import words
from dxduck.report.figures.charts import Chart
from dxduck.report.figures.diagram import Diagram, to_svg
from dxduck.report.formats import overlaps
from dxduck.report.terms import Term

# Past some twenty pages a table is for looking things up, and paper gets only its start.
MOST_PRINTED_WHOLE, PRINTED_START = 1000, 100


@dataclass(frozen=True)
class Paragraph:
    """On the page, a mention such as `Table 3` is a link, and a `dxduck` command is code."""

    kind: ClassVar[str] = "paragraph"
    text: str
    is_caution: bool = False

    @property
    def words(self) -> list[str]:
        return [self.text]


@dataclass(frozen=True)
class Findings:
    """The answer, then what a reader needs to weigh it."""

    kind: ClassVar[str] = "findings"
    answer: str
    details: Sequence[str]

    @property
    def words(self) -> list[str]:
        return [self.answer, *self.details]


@dataclass(frozen=True)
class Table:
    """`command` prints its numbers, in columns named as the block's are; a test compares them.

    `Evidence.command` and `Evidence.asked` make commands. A table of text alone needs none.
    """

    kind: ClassVar[str] = "table"
    name: str
    block: Block
    command: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # for columns and metrics, by name
    names: Mapping[str, str] = field(default_factory=dict)  # for diagnoses
    is_long: bool = False  # scrolls, and can be searched
    is_folded: bool = False
    filters: Sequence[str] = ()  # if long, the columns whose values a reader can choose among
    label: str = ""  # such as Table 3
    terms: Sequence[Term] = ()  # if folded, it explains its own, as a reader may not open it
    n_left_out: int = 0  # rows beyond the block's, which a search cannot find

    @cached_property
    def shown(self) -> Block:
        """The block in the reader's words."""
        block = words.in_words(self.block, self.labels, self.names)
        return replace(block, title=f"{self.label}. {block.title}")

    @property
    def n_printed(self) -> int:
        n_rows = len(self.block.rows)
        return n_rows if n_rows <= MOST_PRINTED_WHOLE else PRINTED_START

    @property
    def printed_note(self) -> str:
        """What paper and Word say of the rows that they leave out."""
        n_rows = len(self.block.rows)
        if self.n_printed == n_rows:
            return ""
        return (
            f"Only the first {self.n_printed} of these {n_rows:,} rows are printed. "
            "The html and xlsx reports have the rest."
        )

    @property
    def with_codes(self) -> Block:
        """As `shown`, with each diagnosis's code after its name."""
        rows = [
            [
                f"{text} ({raw})" if column == "diagnosis" and raw not in text else text
                for column, text, raw in zip(self.block.headers, row, raw_row, strict=True)
            ]
            for row, raw_row in zip(self.shown.rows, self.block.rows, strict=True)
        ]
        return replace(self.shown, rows=rows)

    @property
    def words(self) -> list[str]:
        block = self.shown
        named = [place for place, name in enumerate(self.block.headers) if name in words.NAMED]
        cells = {row[place]: None for row in block.rows for place in named}
        return [block.title, *block.headers, *cells, block.note]


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    name: str
    chart: Chart
    label: str = ""  # such as Figure 2

    @cached_property
    def caption(self) -> str:
        return self.chart.caption + overlaps.explanation(self.chart)

    @property
    def words(self) -> list[str]:
        return self.chart.words


@dataclass(frozen=True)
class Picture:
    """A figure that is no chart."""

    kind: ClassVar[str] = "picture"
    name: str
    diagram: Diagram
    caption: str
    label: str = ""

    @property
    def svg(self) -> bytes:
        return to_svg(self.diagram)

    @property
    def words(self) -> list[str]:
        return [self.caption]


@dataclass(frozen=True)
class Glossary:
    kind: ClassVar[str] = "glossary"
    words: ClassVar[tuple[str, ...]] = ()
    terms: Sequence[Term]


Numbered = Table | Figure | Picture
Part = Paragraph | Findings | Glossary | Numbered
Sheet = pd.DataFrame | Callable[[], pd.DataFrame]  # a function is called only for a workbook


@dataclass(frozen=True)
class Section:
    """One with no parts is left out."""

    title: str
    parts: Sequence[Part]
    data: Mapping[str, Sheet] = field(default_factory=dict)  # unrounded, by the sheet's name


@dataclass(frozen=True)
class Document:
    title: str
    warnings: Sequence[str]
    sections: Sequence[Section]
    aliases: Mapping[str, str]  # by which a search finds a diagnosis


def anchor(label: str) -> str:
    return label.lower().replace(" ", "-")


class Contents:
    """The sections so far. A later one asks it where an earlier table or figure stands."""

    def __init__(self) -> None:
        self.sections: list[Section] = []
        self._explained: set[str] = set()
        self._counts = Counter[str]()
        self._numbered: list[tuple[str | None, Numbered]] = []

    def add(self, section: Section, reference: str | None, terms: Sequence[Term]) -> None:
        """With no reference, the section is about the whole study."""
        parts: list[Part] = []
        said: list[str] = []
        is_due = False  # terms follow a table or figure, and the cautions under it
        for part in section.parts:
            is_folded = isinstance(part, Table) and part.is_folded
            if is_folded or (is_due and not (isinstance(part, Paragraph) and part.is_caution)):
                parts += self._glossary(said, terms)
                said, is_due = [], False
            if isinstance(part, Numbered):
                part = self._number(part, reference)
                is_due = True
            if isinstance(part, Table) and is_folded:
                part = replace(part, terms=self._new(part.words, terms))
            else:
                said += part.words
            parts.append(part)
        parts += self._glossary(said, terms)
        if parts:
            self.sections.append(replace(section, parts=parts))

    def find(self, name: str, reference: str) -> list[str]:
        """Return the labels, such as `Table 3`, of the tables and figures with this name."""
        return [part.label for part in self._of(reference) if part.name == name]

    def showing(self, column: str, reference: str) -> list[str]:
        """Return the labels of the tables that have this column."""
        tables = (part for part in self._of(reference) if isinstance(part, Table))
        return [table.label for table in tables if column in table.block.headers]

    def _number(self, part: Numbered, reference: str | None) -> Numbered:
        noun = "Table" if isinstance(part, Table) else "Figure"
        self._counts[noun] += 1
        numbered = replace(part, label=f"{noun} {self._counts[noun]}")
        self._numbered.append((reference, numbered))
        return numbered

    def _of(self, reference: str) -> list[Numbered]:
        return [part for about, part in self._numbered if about in (None, reference)]

    def _glossary(self, said: Sequence[str], terms: Sequence[Term]) -> list[Glossary]:
        new = self._new(said, terms)
        self._explained.update(each.name for each in new)
        return [Glossary(new)] if new else []

    def _new(self, said: Sequence[str], terms: Sequence[Term]) -> list[Term]:
        """Return the new terms in the order of their use, then those that explaining them uses."""
        text, new = re.sub("“.*?”", "", "\n".join(said)), list[Term]()  # a name is no term
        while text:
            terms = [each for each in terms if each.name not in self._explained and each not in new]
            uses = {each: use.start() for each in terms if (use := each.use(text))}
            new += sorted(uses, key=uses.__getitem__)
            text = "\n".join(each.meaning for each in uses)
        return new
