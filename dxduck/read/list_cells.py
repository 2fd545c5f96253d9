"""A list of diagnoses written in one cell: separated, numbered, or in JSON or Python."""

import ast
import re
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

from dxduck.read.header import fold, usual_names
from dxduck.read.json_rows import parse_json

# A marker needs a space or letter after it, so that the code 250.1 is not item 250.
_MARKER = re.compile(r"(?:\(?\d{1,3}[.):](?:\s+|(?=[^\W\d]))|[-*•]\s+)")
_BRACKETED = re.compile(r"""\[.*\]|\{.*\}|[\[({]\s*["'\[({].*|\(\)""", re.DOTALL)


class Item(NamedTuple):
    rank: int | None
    name: str
    score: str | None = None


def is_bracketed(cell: str) -> bool:
    return _BRACKETED.fullmatch(cell.strip()) is not None


def without(alternatives: str | None, cells: list[str]) -> list[str]:
    """Hide the separator of --alternatives from the search for a list's own."""
    return [cell.replace(alternatives, "_") for cell in cells] if alternatives else cells


def separators_in(cells: Iterable[str]) -> list[str]:
    """Return the separators that plain cells use. Commas count only if no other occurs."""
    plain = [cell.strip() for cell in cells if not is_bracketed(cell)]
    unmarked = "\0".join(cell for cell in plain if not _MARKER.match(cell))
    if "\n" in unmarked and not any(mark in unmarked for mark in ";|"):
        return ["\n"]
    found = [mark for mark in ";|" if mark in unmarked]
    return [","] if not found and "," in unmarked else found


def parse_list(cell: str, separator: str | None) -> list[Item]:
    """Return a cell's items, a blank one leaving a gap in the ranks. Raises ValueError."""
    cell = cell.strip()
    if is_bracketed(cell):
        items = _structured(cell)
    else:
        names = _marked(cell) or _separated(cell, separator)
        items = [Item(rank, name) for rank, name in enumerate(names, 1)]
    return [item._replace(name=item.name.strip()) for item in items if item.name.strip()]


def _marked(cell: str) -> list[str] | None:
    lines = [line.strip() for line in cell.split("\n") if line.strip()]
    if len(lines) > 1 and lines[0].endswith(":") and _MARKER.match(lines[1]):
        del lines[0]  # "The likely diagnoses are:"
    if not any(map(_MARKER.match, lines)):
        return None
    if len(lines) == 1:
        lines = _split_at_numbers(lines[0])
    names = []
    for place, line in enumerate(lines, 1):
        if not (marker := _MARKER.match(line)):
            raise ValueError("it mixes numbered and unnumbered lines")
        number = re.sub(r"\D", "", marker[0])
        if number and int(number) != place:
            raise ValueError(f"item {place} is numbered {number}")
        names.append(line[marker.end() :].rstrip(",;| "))
    return names


def _split_at_numbers(line: str) -> list[str]:
    first = re.match(r"(\(?)1([.):])", line)
    items: list[str] = []
    start = 0
    if first:
        style = rf"(?<=[\s,;|]){re.escape(first[1])}(\d{{1,3}}){re.escape(first[2])}(?=\s|[^\W\d])"
        depth, seen = 0, first.end()
        for marker in re.finditer(style, line):
            between = line[seen : marker.start()]
            depth += between.count("(") - between.count(")")
            seen = marker.start()
            due = len(items) + 2
            # In "(type 2) " and in "type 2. 2. B", the first number ends a name.
            following = line[marker.end() : marker.end() + 10].lstrip(" ,;|")
            if depth > 0 or following.startswith(f"{first[1]}{due}{first[2]} "):
                continue
            if int(marker[1]) == due + 1 and following:
                raise ValueError(f"item {due} is numbered {due + 1}")
            if int(marker[1]) == due:
                items.append(line[start : marker.start()])
                start, seen = marker.start(), marker.end()
    return [*items, line[start:]]


def _separated(cell: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell]
    cell = re.sub(r"\s*\n\s*", "\n", cell)
    pieces = re.split(f"({re.escape(separator)}\n?|\n)", cell)
    names, depth = [""], 0
    for index, piece in enumerate(pieces):
        if index % 2 and (depth <= 0 or separator != ","):
            names.append("")
            depth = 0
        else:  # a comma inside brackets belongs to the name
            names[-1] += piece
            depth += piece.count("(") - piece.count(")")
    if depth > 0 and separator == "," and "," in names[-1]:
        raise ValueError("a bracket is never closed")
    return names


def _structured(cell: str) -> list[Item]:
    if re.fullmatch(r"""\[[^\[\]{}"']*\]""", cell) and not re.match(r"\[\s*[(\]]", cell):
        names = _separated(cell[1:-1], ";" if ";" in cell else ",")
        value: Any = [None if name.strip() in ("null", "None") else name for name in names]
    else:
        value = literal(cell)
    if isinstance(value, dict):  # {name: score} has no order but its scores'
        return [item_of(None, [name, score]) for name, score in value.items()]
    if not isinstance(value, list):
        raise ValueError("it is not a list")
    return [item_of(rank, item) for rank, item in enumerate(value, 1)]


def literal(cell: str) -> Any:
    try:
        return parse_json(cell)
    except ValueError as error:
        if type(error) is ValueError:  # sound JSON, but too deep or with a key twice
            raise
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(cell, mode="eval")
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("it is neither a JSON nor a Python list") from None
    return _python_value(tree.body, cell.encode().split(b"\n"))


def _python_value(node: ast.expr | None, lines: list[bytes]) -> Any:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_python_value(item, lines) for item in items]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_python_value(key, lines)): _python_value(v, lines) for key, v in pairs}
        case ast.Constant(value=str() | None as value):
            # Python joins 'a' 'b' into one name; numpy prints its arrays so.
            typed = lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
            if value and re.match(
                r"""('(\\.|[^'\\])+'|"(\\.|[^"\\])+")\s*(["']|$(?<=\s))""", typed
            ):
                raise ValueError("its names have no commas between them")
            return value
        case ast.Constant(value=int() | float()) | ast.UnaryOp() | ast.Name(id="inf"):
            return lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
    raise ValueError("it holds something other than names and scores")


def item_of(rank: int | None, value: Any) -> Item:
    if isinstance(value, dict):
        fields = {fold(key): field for key, field in value.items()}
        names = [key for key in [*usual_names("diagnosis"), "name", "label"] if key in fields]
        scores = [fields[key] for key in usual_names("score") if key in fields]
        if not names:
            raise ValueError("an object in it has no key 'diagnosis' or 'name'")
        for given in (fields[key] for key in usual_names("rank") if fields.get(key) is not None):
            if not re.fullmatch(r"[1-9]\d{0,5}(\.0*)?", str(given)):
                raise ValueError("a rank in it is no whole number from 1")
            rank = int(float(given))
        value = [fields[names[0]], scores[0] if scores else None]
    match value:
        case None:
            return Item(rank, "")
        case str():
            return Item(rank, value)
        case [str() as name, str() | None as score]:
            return Item(rank, name, score)
    raise ValueError("an item is neither a name nor a (name, score) pair")
