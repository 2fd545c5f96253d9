"""A report before it has a format: sections of paragraphs, tables and figures."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import pandas as pd

from dxduck.present.cells import Block
from dxduck.report.words import heading, metric_name


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: str
    is_caution: bool = False


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    block: Block
    sql: str = ""
    is_long: bool = False  # scrolls, and can be searched
    is_folded: bool = False

    @property
    def shown(self) -> Block:
        """The block with headings in words, and metrics named likewise."""
        headers = self.block.headers
        rows = [
            [
                metric_name(cell) if name == "metric" else cell
                for name, cell in zip(headers, row, strict=True)
            ]
            for row in self.block.rows
        ]
        return replace(self.block, headers=list(map(heading, headers)), rows=rows)


@dataclass(frozen=True)
class Picture:
    kind: ClassVar[str] = "picture"
    name: str
    svg: bytes
    width: float  # inches
    caption: str
    aside: str = ""


Part = Paragraph | Table | Picture


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]
    data: dict[str, pd.DataFrame] = field(default_factory=dict)  # unrounded, for the workbook


@dataclass(frozen=True)
class Document:
    title: str
    findings: list[str]
    warnings: list[str]
    level: float
    sections: list[Section]
