"""An answer's Markdown as plain lines, each with what marked it."""

import re
from dataclasses import dataclass, field

import pyromark

# "1.", "1)", "(1)", "#1", "+1", "'+1'", "Diagnosis 1:". A name such as "3-M syndrome" is none.
_NUMBER = re.compile(
    r"""(?: ['"]?[+#] (?P<signed>\d{1,3}) (?![\w-]) ['"]? [.):]? ['"]?
          | (?:(?:diagnosis|disease|rank|option|no\.?)\s*\#?|\(|\[)? (?P<plain>\d{1,3})
            (?:st|nd|rd|th)? (?:[.):\]](?!\d)|\s[-–—](?=\s)|\ufe0f?\u20e3)
        ) \s* (?:[-–—+]\s*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_BULLET = re.compile(r"[•·▪◦‣–—●○]\s*")
_INLINE_NUMBER = re.compile(r"(?:^|(?<=[\s:;,]))[*(+]{0,3}(\d{1,2})[.)](?=\s|[A-Z*])")
_NUMBERED_KIND = re.compile(r"(?i)\b(?:type|stage|grade|class|factor|group|complex|trisomy) $")
_TAGS = [
    (re.compile(r"</?(?:b|strong)>"), "**"),
    (re.compile(r"</?(?:i|em|u|sub|sup)>|</li>"), ""),
    (re.compile(r"[ \t]*<li>"), "\n- "),
    (re.compile(r"<br ?/?>"), " "),
    (re.compile(r"</?(?:ol|ul|p)>|</\w+>"), "\n\n"),
    (re.compile(r"<(\w+)>"), r"\n\n\1:\n\n"),
]


@dataclass
class Line:
    indent: int
    text: str = ""
    bold: str = ""  # the emphasised words that it opens with
    number: int | None = None
    is_bullet: bool = False
    heading: int = 0  # its level
    cells: list[str] = field(default_factory=list)  # of a table's row
    is_table_head: bool = False


def lines_of(text: str) -> list[Line]:
    if "<" in text:
        for tag, markdown in _TAGS:
            text = tag.sub(markdown, text)
    # A fence, or a deep indent, around a list does not make it code.
    text = re.sub(r"(?m)^[ \t]*(?:```|~~~).*$", "", text)
    reader = _Reader(text.encode("utf-8", "replace"))
    for event, span in pyromark.events_with_range(
        reader.source.decode(), options=pyromark.Options.ENABLE_TABLES
    ):
        kind, detail = (event, None) if isinstance(event, str) else next(iter(event.items()))
        reader.take(kind, detail, span["start"])
    return [_with_written_marker(line) for line in reader.lines if line.text.strip() or line.cells]


def on_own_lines(text: str) -> str:
    """Break "1. A 2. B" before each number that is due."""
    pieces, start, due = [], 0, 1
    for marker in _INLINE_NUMBER.finditer(text):
        before = text[max(0, marker.start() - 12) : marker.start()]
        if int(marker[1]) == due and not _NUMBERED_KIND.search(before):
            pieces.append(text[start : marker.start()])
            start, due = marker.start(), due + 1
    return "\n\n".join([*pieces, text[start:]]) if due > 2 else text


class _Reader:
    """Follows the parser's events. `line` is open until a block or a line of the source ends."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.lines: list[Line] = []
        self.line: Line | None = None
        self.is_bold = False

    def take(self, kind: str, detail: object, offset: int) -> None:
        if kind in ("Text", "Code", "InlineHtml", "Html"):
            self._add(str(detail), offset)
        elif kind in ("SoftBreak", "HardBreak"):
            self.line = None
        elif detail in ("Strong", "Emphasis"):
            self.is_bold = kind == "Start" and not any(map(str.isalpha, self._open(offset).text))
        elif kind == "Start":
            self._start(detail, offset)
        elif detail == "TableRow" or detail == "TableHead" or _block(detail) in _TEXT_BLOCKS:
            self.line = None

    def _start(self, tag: object, offset: int) -> None:
        block = _block(tag)
        if block == "TableCell":
            self._open(offset).cells.append("")
        elif block in _BLOCKS:
            if self.line and self.line.text:  # else this block opens inside an item
                self.line = None
            line = self._open(offset)
            line.is_table_head = block == "TableHead"
            if block == "Heading":
                line.heading = max(1, len(re.findall(rb"#", self.source[offset : offset + 6])))
            elif block == "Item":
                if digits := re.match(rb"\s*(\d+)", self.source[offset : offset + 20]):
                    line.number = int(digits[1])
                line.is_bullet = line.number is None

    def _add(self, text: str, offset: int) -> None:
        line = self._open(offset)
        if line.cells:
            line.cells[-1] += text
            return
        line.text += text
        if self.is_bold:
            line.bold += text
        if text.endswith("\n"):
            self.line = None

    def _open(self, offset: int) -> Line:
        if self.line is None:
            start = self.source.rfind(b"\n", 0, offset + 1) + 1
            margin = self.source[start : start + 40].expandtabs(4)
            self.line = Line(indent=len(margin) - len(margin.lstrip(b" ")))
            self.lines.append(self.line)
        return self.line


_TEXT_BLOCKS = {"Paragraph", "Heading", "Item"}
_BLOCKS = {*_TEXT_BLOCKS, "TableHead", "TableRow"}


def _block(tag: object) -> object:
    return next(iter(tag)) if isinstance(tag, dict) else tag


def _with_written_marker(line: Line) -> Line:
    """Take a number or bullet that Markdown left in the text."""
    line.text, line.bold = line.text.strip(), line.bold.strip()
    if bullet := _BULLET.match(line.text):
        line.text, line.is_bullet = line.text[bullet.end() :], True
    if marker := _NUMBER.match(line.text):
        line.text = line.text[marker.end() :]
        line.number, line.is_bullet = int(marker["signed"] or marker["plain"]), False
        if in_bold := _NUMBER.match(line.bold):
            line.bold = line.bold[in_bold.end() :]
    return line
