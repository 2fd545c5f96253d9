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
_TABLES = pyromark.Options.ENABLE_TABLES
_BLOCKS = {"Paragraph", "Heading", "Item", "TableHead", "TableRow"}
_EMPHASES = ("Strong", "Emphasis")
_DIGITS = re.compile(rb"\s*(\d+)")
_MARGIN = 40  # bytes enough for an indent, or a marker
_TAGS = [
    (re.compile(r"</?(?:b|strong)>"), "**"),
    (re.compile(r"</?(?:i|em|u|sub|sup)>|</li>"), ""),
    (re.compile(r"[ \t]*<li>"), "\n- "),
    (re.compile(r"<br ?/?>"), " "),
    (re.compile(r"</?(?:ol|ul|p)>|</\w+>"), "\n\n"),
    (re.compile(r"<(\w+)>"), r"\n\n\1:\n\n"),
]


@dataclass(slots=True)
class Line:
    indent: int
    text: str = ""
    bold: str = ""  # the emphasised words that it opens with
    number: int | None = None
    is_bullet: bool = False
    heading: int = 0  # its level
    cells: list[str] = field(default_factory=list)  # of a table's row


def lines_of(text: str) -> list[Line]:
    if "<" in text:
        for tag, markdown in _TAGS:
            text = tag.sub(markdown, text)
    # A fence around a list does not make it code.
    if "```" in text:
        text = re.sub(r"(?m)^[ \t]*```.*$", "", text)
    return [_with_written_marker(line) for line in _parsed(text) if line.text.strip() or line.cells]


def on_own_lines(text: str) -> str:
    """Break "1. A 2. B" before each number that is due."""
    pieces, start, due = [], 0, 1
    for marker in _INLINE_NUMBER.finditer(text):
        before = text[max(0, marker.start() - 12) : marker.start()]
        if int(marker[1]) == due and not _NUMBERED_KIND.search(before):
            pieces.append(text[start : marker.start()])
            start, due = marker.start(), due + 1
    return "\n\n".join([*pieces, text[start:]]) if due > 2 else text


def _parsed(text: str) -> list[Line]:
    """Follow the parser's events. A line is open until its block, or its line of source, ends."""
    source = text.encode("utf-8", "replace")
    lines: list[Line] = []
    line: Line | None = None
    is_bold = False
    for event, span in pyromark.events_with_range(source.decode(), options=_TABLES):
        if isinstance(event, str):  # a break
            line = None
            continue
        [(kind, detail)] = event.items()
        tag = next(iter(detail)) if isinstance(detail, dict) else detail
        if kind == "End":
            is_bold = is_bold and tag not in _EMPHASES
            line = None if tag in _BLOCKS else line
            continue
        is_block = kind == "Start" and tag in _BLOCKS
        if line is None or (is_block and line.text):  # a block may open inside an empty item
            lines.append(line := Line(_indent(source, span["start"])))
        if kind != "Start":
            _add(line, str(detail), is_bold)
            line = None if str(detail).endswith("\n") else line
        elif tag in _EMPHASES:
            is_bold = not any(map(str.isalpha, line.text))
        else:
            _mark(line, str(tag), source[span["start"] : span["start"] + _MARGIN])
    return lines


def _indent(source: bytes, offset: int) -> int:
    start = source.rfind(b"\n", 0, offset + 1) + 1
    margin = source[start : start + _MARGIN].expandtabs(4)
    return len(margin) - len(margin.lstrip(b" "))


def _add(line: Line, text: str, is_bold: bool) -> None:
    if line.cells:
        line.cells[-1] += text
    else:
        line.text += text
        line.bold += text if is_bold else ""


def _mark(line: Line, tag: str, opening: bytes) -> None:
    if tag == "TableCell":
        line.cells.append("")
    elif tag == "Heading":
        line.heading = max(1, opening[:6].count(b"#"))
    elif tag == "Item":
        digits = _DIGITS.match(opening)
        line.number = int(digits[1]) if digits else line.number
        line.is_bullet = line.number is None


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
