"""A list of diagnoses written in one cell: separated, numbered, or as a program prints it.

A fence around the cell, emphasis or quotes around a whole name, and `and` before the last name are
no part of a name. Nor is a final full stop, except in `spp.`, `C. diff.` or a Read code. A
separator inside brackets is part of the name. A list that was cut short, a printed Series, a table
or a sentence is refused.
"""

import re
from collections.abc import Iterable

from dxduck.read.cells.list_literals import CUT_SHORT, Item, literal_items

_BULLETS = "-*•"
# A marker needs a space or letter after it, so that the code 250.1 is not item 250.
_MARKER = re.compile(r"(?:\(?\d{1,3}[.):](?:\s+|(?=[^\W\d]))|[-*•]\s+)")
# How only a program's list starts. DuckDB runs this pattern too.
LITERAL_START = (
    r"""\s*(?:[\[({][\s\[({]*["']|\[\s*\]|\{\}|\{[^\s,{}]+,[^\s]|```|\[np\.|[\w.]+\((?:\[|\{|["'])"""
    r"|(?:c|list|character|set|structure|\w*Array\w*)\(|ARRAY\[)"
)
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(\)|[\[({]\s*[\[({].*|" + LITERAL_START + ".*", re.DOTALL)
# With no quotes; but not pairs, nor numpy's numbers, which only spaces part.
_BARE_LIST = re.compile(r"""\[(?!\s*[(\]]|\s*[\d.]+(?:\s+[\d.]+)+\s*\])[^\[\]{}"']*\]""")
_QUOTED_NAMES = re.compile(r"""(?:(?:"[^"]*"|'[^']*')(?:,\s*|$)){2,}""")
_FENCED = re.compile(r"```(?:\w*\n|json|python)?(?P<inside>(?:(?!```).)*)```", re.DOTALL)
_WRAPPED = re.compile(r"""(\*{1,3}|_{1,2}|`|"|')((?:(?!\1).)+)\1|[“‘]([^“‘]+)[”’]""")
# Not the stop of an explanation, an abbreviation (C. diff., Candida spp.) or a Read code (H333.).
_FULL_STOP = re.compile(
    r"(?!.*(?::| -) )(?!.*\b[^\W\d]\.\s?\w)(?!.*\b(?:spp?|unspec|dis|synd)\.$)"
    r"(?:.*\s\w+|(?!\w{0,3}\d\w{0,3}\.$)[\w'’-]+|.*[)*_`\"”])\."
)
# What shows that plain text is more than names and separators.
_NO_PLAIN_LIST = {
    "it holds tags": re.compile(r"</\w+>|<(?:think|br ?/?)>"),
    "it holds a terminal's colour codes": re.compile(r"\x1b\["),
    "it holds a fence, heading or table": re.compile(r"```|^#+ |\| ?:?---", re.MULTILINE),
    "it opens with a sentence or a label": re.compile(
        r"\A(?:I'm|I am|I can\w*|Sorry|As an AI|Based on)\b"
        r"|\A[^\n:;|(]{0,200}\b(?:diagnos[ei]s|differentials?|answer)\b[^\n:;|(]{0,200}:",
        re.IGNORECASE,
    ),
    "its items are not marked 1., 2. or with bullets": re.compile(
        r"\A(?:\(?[ai][.)] .*\s\(?(?:b|ii)[.)] |[#+]1\b.*[#+]2\b|1 [-–] .*\b2 [-–] )", re.DOTALL
    ),
    "it is a program's display of a list": re.compile(
        r"\bdtype: |\A\[1\] |\A<\w+ \[\d+\]>|\A\[[^\]]*\Z|\A\([^()]*[,;][^()]*\)\Z"
    ),
    "it is REDCap's list of choices": re.compile(r"\A\d+, [^\W\d][^|]*\| ?\d+, "),
}
_ELLIPSIS = re.compile(r"(?!\w{1,2}\.{3,4}$).*(?:\.\.\.|…)")  # but H3... is a Read code
_PROBABILITY = re.compile(r"0\.\d+")


def is_bracketed(cell: str) -> bool:
    return _BRACKETED.fullmatch(cell.strip()) is not None


def without_alternatives(alternatives: str | None, cells: list[str]) -> list[str]:
    """Hide the separator of --alternatives from the search for a list's own."""
    return [cell.replace(alternatives, "_") for cell in cells] if alternatives else cells


def separators_in(cells: Iterable[str]) -> list[str]:
    """Return the separators that plain cells use. Commas count only if no other occurs."""
    texts = [_unfenced(cell) for cell in cells]
    if any(text.startswith('c("') for text in texts):
        return []  # R writes a vector of one as the bare name
    plain = [text for text in texts if not is_bracketed(text)]
    unmarked = "\0".join(cell for cell in plain if not _MARKER.match(cell))
    if found := [mark for mark in ";|" if mark in unmarked]:
        return found
    if "\n" in unmarked:
        return ["\n"]
    return [","] if "," in unmarked else []


def parse_list(cell: str, separator: str | None, has_stops: bool = False) -> list[Item]:
    """Return a cell's items, a blank one leaving a gap in the ranks. Raises ValueError.

    `has_stops` says that the column's separated lists end in a full stop, as sentences do.
    """
    cell = _unfenced(cell)
    if _BARE_LIST.fullmatch(cell):
        items = _ranked(_bare_names(cell[1:-1]))
    elif is_bracketed(cell) or _QUOTED_NAMES.fullmatch(cell):
        items = literal_items(cell)
    else:
        items = _ranked(_plain_names(cell, separator, has_stops))
    items = [item._replace(name=item.name.strip()) for item in items if item.name.strip()]
    if len(items) > 1 and any(_PROBABILITY.fullmatch(item.name) for item in items):
        raise ValueError("it holds scores that are not in (name, score) pairs")
    return items


def _unfenced(cell: str) -> str:
    fenced = _FENCED.fullmatch(cell.strip())
    return (fenced["inside"] if fenced else cell).strip()


def _ranked(names: list[str]) -> list[Item]:
    if any(name.strip() in ("...", "…") for name in names) or _ELLIPSIS.fullmatch(names[-1]):
        raise ValueError(CUT_SHORT)
    return [Item(rank, name) for rank, name in enumerate(names, 1)]


def _bare_names(text: str) -> list[str]:
    """Read what pandas and Spark show between brackets, with no quotes."""
    if text == "object Object" or re.match(r"np\.\w+\(|Row\(", text):
        raise ValueError("it is a program's display of a list")
    names = map(_undecorated, _separated(text, ";" if ";" in text else ","))
    return ["" if name in ("null", "NULL", "None", "nan", "<NA>") else name for name in names]


def _plain_names(cell: str, separator: str | None, has_stops: bool) -> list[str]:
    # A workbook's carriage return, and a line break that was escaped once too often.
    cell = cell.replace("_x000D_", "").replace("\\n", "\n").strip()
    marked = _marked(cell)
    for fault, sign in _NO_PLAIN_LIST.items():
        if sign.search("\n".join(marked) if marked else cell):
            raise ValueError(fault)
    names = marked or _separated(cell, separator)
    if not marked and len(names) > 1:
        names[-1] = re.sub(r"^\s*(?:and|or) ", "", names[-1])
    if marked or has_stops:
        names = [
            name.strip()[:-1] if _FULL_STOP.fullmatch(name.strip()) else name for name in names
        ]
    return [_undecorated(name) for name in names]


def _undecorated(name: str) -> str:
    """Take off the emphasis or the quotes around a whole name."""
    name = name.strip()
    if wrapped := _WRAPPED.fullmatch(name):
        return wrapped[2] or wrapped[3]
    if re.search(r"\*\*\w", name):
        raise ValueError("only part of an item is emphasised")
    if name.startswith(('"', "“")) and not re.search('["”]', name[1:]):
        raise ValueError("a quoted name holds the separator")
    return name


def _marked(cell: str) -> list[str] | None:
    """Return the names of a numbered or bulleted list, or None if the cell is neither."""
    indented = [line.rstrip() for line in cell.split("\n") if line.strip()]
    lines = [re.sub(r"^\*\*(\d+[.)] )", r"\1**", line.strip()) for line in indented]
    if len(lines) > 1 and lines[0].rstrip("*").endswith(":") and _MARKER.match(lines[1]):
        del lines[0], indented[0]  # "The likely diagnoses are:"
    if not any(map(_MARKER.match, lines)):
        return None
    # The first line has lost its indent with the cell's outer space.
    bulleted = [line for line in indented[1:] if line.lstrip()[0] in _BULLETS]
    indents = {len(line) - len(line.lstrip()) for line in bulleted}
    if len(indents) > 1:
        raise ValueError("it has a list within a list")
    if len(lines) == 1:
        lines = _split_at_numbers(lines[0])
    names = []
    for place, line in enumerate(lines, 1):
        marker = _MARKER.match(line)
        if not marker or (line[0] in _BULLETS) != (lines[0][0] in _BULLETS):
            raise ValueError("it mixes numbered and unnumbered lines")
        number = re.sub(r"\D", "", marker[0])
        if number and int(number) != place:
            raise ValueError(f"item {place} is numbered {number}")
        names.append(line[marker.end() :].rstrip(",;| "))
    return names


def _split_at_numbers(line: str) -> list[str]:
    """Split `1. A 2. B` at each number that is due, and is written as the first is."""
    first = re.match(r"(\(?)1([.):])", line)
    if not first:
        return [line]
    opening, closing = first.groups()
    style = rf"(?<=[\s,;|]){re.escape(opening)}(\d{{1,3}}){re.escape(closing)}(?=\s|[^\W\d])"
    items: list[str] = []
    start = 0
    depth = 0  # of brackets, as far as `counted_to`
    counted_to = first.end()
    for marker in re.finditer(style, line):
        between = line[counted_to : marker.start()]
        depth += between.count("(") - between.count(")")
        counted_to = marker.start()
        number, due = int(marker[1]), len(items) + 2
        # In "(type 2) " and in "type 2. 2. B", the first number ends a name.
        following = line[marker.end() : marker.end() + 10].lstrip(" ,;|")
        if depth > 0 or following.startswith(f"{opening}{due}{closing} "):
            continue
        if number == due + 1 and following:
            raise ValueError(f"item {due} is numbered {number}")
        if number == due:
            items.append(line[start : marker.start()])
            start = marker.start()
            counted_to = marker.end()
    return [*items, line[start:]]


def _separated(cell: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell]
    cell = re.sub(r"\s*\n\s*", "\n", cell)
    pieces = re.split(f"({re.escape(separator)}\n?|\n)", cell)
    names = [""]
    depth = 0
    are_paired = cell.count("(") == cell.count(")")
    for index, piece in enumerate(pieces):
        is_inside = depth > 0 and (separator == "," or (are_paired and "\n" not in piece))
        is_separator = index % 2 == 1
        if is_separator and not is_inside:
            names.append("")
            depth = 0
        else:  # a separator inside brackets belongs to the name
            names[-1] += piece
            depth += piece.count("(") - piece.count(")")
    if depth > 0 and separator == "," and "," in names[-1]:
        raise ValueError("a bracket is never closed")
    return names
