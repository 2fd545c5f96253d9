"""An answer's Markdown, HTML or plain text as lines, each with what marked it."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby

from dxduck.read.prose.topics import Topic, is_title, topic_of
from dxduck.read.prose.words import Words

_HAN_NUMERALS = "一二三四五六七八九十"
_MARGIN = re.compile(
    r"(?P<heading>\#{1,6}\ )? (?P<bullet>[-*+]\ |[•·▪◦‣–—●○・➤→]\ ?)? (?P<emphasis>\*{1,3}|__)?",
    re.VERBOSE,
)
# "1.", "1)", "(1)", "#1", "+1", "'+1'", "Diagnosis 1:". A name such as "3-M syndrome" is none.
_NUMBER = re.compile(
    rf"""(?: \+? (?P<subnumber>\d{{1,2}}\.\d{{1,2}}) \.? (?=\ [^\W\d])
          | ['"]?[+\#] (?P<signed>\d{{1,3}}) (?![\w-]) ['"]? [.):]? ['"]?
          | [(\[（【] (?P<bracketed>\d{{1,3}}|[{_HAN_NUMERALS}]) [)\]）】] \.?
          | (?P<han>[{_HAN_NUMERALS}]) [、．.]
          | (?P<circled>[①-⑳❶-❿])
          | (?:(?P<word>[^\W\d]{{2,15}}\.?)\ ?\#?)? (?P<plain>\d{{1,3}}) (?:st|nd|rd|th)?
            (?: [.):\]．、）：](?!\d) | \ [-–—](?=\ ) | \ufe0f?\u20e3 | (?(word)(?=\**$)|(?!)) )
        ) \ ? (?:[-–—+]\ ?)?""",
    re.VERBOSE,
)
_NUMERAL = re.compile(rf"[\d{_HAN_NUMERALS}①-⑳❶-❿]")
_LETTER = re.compile(r"\(?(?:[a-hA-H]|[ivx]{1,4}|[IVX]{1,4})[.)] ")
# One letter alone is a name's, as in "C. difficile".
_SECOND_LETTER = re.compile(r"\n[ #*(]{0,12}(?:[bB]|ii|II)[.)] ")
_FIRST_LETTER = re.compile(r"(?mi)^[ #*(]{0,12}[ai][.)] ")
_INLINE_NUMBER = re.compile(
    r"(?:^|(?<=[\s:;,：；，。]))[*(+（]{0,3}(\d{1,2})[.)）、](?=\s|[^\W\da-z]|\*)"
)
_NUMBERED_KIND = re.compile(r"(?i)\b(?:type|stage|grade|class|factor|group|complex|trisomy) $")
_RULE = re.compile(r"[-=*_|:+ ]{3,}|```.*")
_BOLD = re.compile(r"\W{0,3}?(\*{1,3}|_{1,2})(?=\S)(.{1,300}?)\1")
_INLINE = [
    ("](", re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)"), r"\1"),
    ("**", re.compile(r"\*\*+"), ""),
    ("*", re.compile(r"(?<!\w)\*(?=\S)([^*]*)\*"), r"\1"),
    ("_", re.compile(r"(?<!\w)_{1,2}(?=[^\s_])([^_]*)_{1,2}(?!\w)"), r"\1"),
    ("`", re.compile("`"), ""),
    ("\\", re.compile(r"\\([^\w\s])"), r"\1"),
]
_RULED_OUT = r"\1 (ruled out) "
# Each pattern follows a sign of it, which is quicker to seek.
_WRAPPINGS: list[tuple[str, re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    ("\\", re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}"), r"\1"),
    (
        "\\",
        re.compile(r"(?:\${1,2} ?|\\[(\[] ?)?\\boxed\{([^{}]*)\}(?: ?\$+| ?\\[)\]])?"),
        r"**\1**",
    ),
    ("\\", re.compile(r"(?:\\r)?\\n"), "\n"),
    ("\\", re.compile(r"\\t"), "\t"),
    ('"', re.compile(r'\A"([^"]*)"\Z'), r"\1"),
    (">", re.compile(r"(?m)^(?:> ?)+"), ""),
    ("<", re.compile(r"</?(?:b|strong)>"), "**"),
    ("<", re.compile(r"</?del>"), "~~"),
    ("~~", re.compile(r"~~([^~\n]*)~~"), _RULED_OUT),
    ("[x] ", re.compile(r"\[ \] ([^\n|:(]*)"), _RULED_OUT),
    *((cross, re.compile(rf"{cross}\ufe0f? ?([^\n|:(]*)"), _RULED_OUT) for cross in "❌✗✘✖🚫"),
    ("<", re.compile(r"</?(?:i|em|u|sub|sup|span)(?: [^<>]*)?>|</li>"), ""),
    ("<", re.compile(r"<li(?: [^<>]*)?>"), "\n- "),
    ("<", re.compile(r"<h([1-6])>"), "\n\n## "),
    ("<", re.compile(r"(?m)<br ?/?>(?=[^\n<]{0,300}\|)"), " "),
    ("<", re.compile(r"<br ?/?>"), "\n"),
    ("<", re.compile(r"<(?:ol|ul|p|div)(?: [^<>]*)?>|</\w+>|</\w*\Z"), "\n\n"),
    ("<", re.compile(r"<(\w+)>"), lambda tag: f"\n\n{tag[1].replace('_', ' ')}:\n\n"),
]
_WRAP_WIDTH = 55  # a shorter line was not broken for want of room


class Mark(Enum):
    NONE = auto()
    BOLD = auto()  # it opens with an emphasised name, and has no other mark
    HEADING = auto()
    BULLET = auto()
    LETTER = auto()
    NUMBER = auto()
    ROW = auto()


@dataclass(slots=True)
class Line:
    source: str  # less its mark
    indent: int = 0
    mark: Mark = Mark.NONE
    number: int = 0
    numeral: str = ""  # how its number is written
    heading: int = 0  # its level
    follows_blank: bool = False
    children: list["Line"] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Worked out only when asked for: most lines just explain an item."""
        return plain(self.source)

    @property
    def bold(self) -> str:
        """The emphasised words that it opens with."""
        return _bold(self.source)


@lru_cache(maxsize=1_000)
def _bold(markdown: str) -> str:
    return plain(found[2]) if (found := _BOLD.match(markdown)) else ""


@lru_cache(maxsize=1_000)
def plain(markdown: str) -> str:
    for sign, pattern, replacement in _INLINE:
        if sign in markdown:
            markdown = pattern.sub(replacement, markdown)
    return html.unescape(markdown).strip()


def unwrapped(text: str) -> str:
    """Turn HTML, LaTeX, quotation and escaped line breaks into plain Markdown."""
    for sign, pattern, replacement in _WRAPPINGS:
        if sign in text:
            text = pattern.sub(replacement, text)
    return text


def lines_of(text: str, words: Words) -> list[Line]:
    has_letters = bool(_SECOND_LETTER.search(text) and _FIRST_LETTER.search(text))
    lines: list[Line] = []
    pieces: list[list[str]] = []  # of each line, which may have been wrapped
    previous = ""
    for typed in text.expandtabs(4).splitlines():
        source = typed.strip()
        if "  " in source or not source.isascii():
            source = " ".join(source.split())
        if not source or _RULE.fullmatch(source):
            previous = previous if "|" in source else ""
            continue
        line = _marked(source, words, has_letters)
        line.indent = len(typed) - len(typed.lstrip())
        line.follows_blank = not previous
        if lines and not line.number and not pieces[-1][0]:  # after a bare "Diagnosis 1:"
            pieces[-1] = [line.source]
        elif (line.mark is Mark.NONE and _is_wrapped(previous, source)) or (
            line.number > 1 and lines and _is_unfinished(pieces[-1][-1], words)
        ):
            pieces[-1].append(source)
        else:
            lines.append(line)
            pieces.append([line.source])
        previous = source
    for line, parts in zip(lines, pieces, strict=True):
        line.source = " ".join(parts)
    return list(_with_rows(lines, words)) if "|" in text else lines


def on_separate_lines(text: str) -> str:
    """Break "1. A 2. B" before each number that is due."""
    pieces, start, due = [], 0, 1
    for marker in _INLINE_NUMBER.finditer(text):
        before = text[max(0, marker.start() - 12) : marker.start()]
        if int(marker[1]) == due and not _NUMBERED_KIND.search(before):
            pieces.append(text[start : marker.start()])
            start = marker.start()
            due += 1
    return "\n\n".join([*pieces, text[start:]]) if due > 2 else text


def _is_wrapped(previous: str, source: str) -> bool:
    return len(previous) >= _WRAP_WIDTH and previous[-1] not in ".:!?*|" and source[0].islower()


def _is_unfinished(source: str, words: Words) -> bool:
    last_word = source[-12:].rstrip(",").rpartition(" ")[2]
    return last_word.islower() and words["dangling"].fullmatch(last_word)


def _marked(source: str, words: Words, has_letters: bool) -> Line:
    margin = _MARGIN.match(source)
    assert margin  # every part of it is optional
    line = Line("")
    start = margin.end()
    if margin["heading"]:
        line.mark = Mark.HEADING
        line.heading = len(margin["heading"]) - 1
    if margin["bullet"]:
        line.mark = Mark.BULLET
    number = _NUMERAL.search(source, start, start + 20) and _NUMBER.match(source, start)
    if number and (not number["word"] or words["numbered"].fullmatch(number["word"])):
        start = number.end()
        line.numeral = str(number.lastgroup)
        if line.numeral == "subnumber":
            line.mark = Mark.BULLET
        else:
            line.mark, line.number = Mark.NUMBER, _value(number[line.numeral])
    elif has_letters and (letter := _LETTER.match(source, start)):
        start = letter.end()
        line.mark = Mark.LETTER
    emphasis = margin["emphasis"] or ""
    rest = source[start:]
    # The emphasis may have held the number alone: "**1.** Asthma".
    is_closed = emphasis and start > margin.end() and rest.startswith(emphasis)
    line.source = rest.removeprefix(emphasis).lstrip(" :") if is_closed else emphasis + rest
    return line


def _value(numeral: str) -> int:
    return int(numeral) if numeral.isdecimal() else int(unicodedata.numeric(numeral))


def _with_rows(lines: list[Line], words: Words) -> Iterator[Line]:
    """Make each row of a table of diagnoses an item, with its other cells as the remark."""
    for has_cells, alike in groupby(
        lines, lambda line: line.mark is Mark.NONE and "|" in line.source
    ):
        block = list(alike)
        if not has_cells or len(block) == 1:
            yield from block
            continue
        head, *rows = (
            [plain(cell) for cell in each.source.strip("|").split("|")] for each in block
        )
        column = next((n for n, cell in enumerate(head) if _heads_names(cell, words)), None)
        if column is None:
            continue
        rows = [row for row in rows if len(row) > column]
        if column and all(row[0].isdecimal() and len(row[0]) < 4 for row in rows):
            rows = [row[1:] for row in sorted(rows, key=lambda row: int(row[0]))]
            column -= 1
        for row in rows:
            name = re.sub(r"^\d{1,2}[.)] ", "", row.pop(column))
            yield Line(" | ".join([name, *row]), block[0].indent, Mark.ROW)


def _heads_names(cell: str, words: Words) -> bool:
    is_named = words["fields differentials diagnoses"].search(cell)
    return bool(is_named) and (
        topic_of(cell, words) is not Topic.OTHER or not is_title(cell, words)
    )
