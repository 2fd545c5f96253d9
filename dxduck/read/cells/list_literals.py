"""A list as a program writes it: JSON, Python with numpy and pandas, R, or a PostgreSQL array.

A set has no ranks, and a mapping gives scores. A null, None, nan or NA leaves a gap in the ranks. R
prints a list of one as a bare name, so in a column with `c(...)` a bare name is never split.
"""

import ast
import csv
import re
import warnings
from typing import Any, NamedTuple

from dxduck.read.files.header import fold, usual_names
from dxduck.read.files.json_values import parse_json, unique

_TEXT = r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
_NUMPY_ARRAY = re.compile(rf"\[\s*{_TEXT}(?:\s+{_TEXT})+\s*\]|\[\s*[\d.]+(?:\s+[\d.]+)+\s*\]")
# PostgreSQL quotes every element with a space, so OMIM's "{Asthma, susceptibility to}" is none.
_ELEMENT = r"""(?:"(?:\\.|[^"\\])*"|[^\s"'{},=][^\s"{},=]*)"""
_POSTGRESQL_ARRAY = re.compile(rf"\{{{_ELEMENT}(?:,{_ELEMENT})*\}}")
_COLLECTIONS = {"array", "list", "tuple", "Index", "tensor", "dict_keys", "frozenset", "set"}
_SCALARS = re.compile(r"str_|(?:float|u?int)\d+")
_MISSING = ("nan", "NA", "NA_character_", "NULL")
CUT_SHORT = "it is cut short with '...', so save the whole list"


class Item(NamedTuple):
    rank: int | None
    name: str
    score: str | None = None


class _Unordered(list[Any]):
    """A set's members. Python prints them in a chance order, which is no ranking."""


def literal_items(cell: str) -> list[Item]:
    """Raises ValueError for a form that is not understood."""
    value: Any
    if _NUMPY_ARRAY.fullmatch(cell):
        value = literal(f"[{', '.join(re.findall(_TEXT, cell))}]") or cell[1:-1].split()
    elif _POSTGRESQL_ARRAY.fullmatch(cell):
        [elements] = csv.reader([cell[1:-1]], escapechar="\\", doublequote=False)
        value = [None if element == "NULL" else element for element in elements]
    else:
        value = literal(cell)
    if isinstance(value, dict):  # {name: score} has no order but its scores'
        if any(fold(key) in usual_names("diagnosis") for key in value):
            raise ValueError("it is an object around a list")
        return [item_of(None, [name, score]) for name, score in value.items()]
    if isinstance(value, str):
        return [Item(1, value)]
    if not isinstance(value, list):
        raise ValueError("it is not a list")
    is_ranked = not isinstance(value, _Unordered)
    return [item_of(rank if is_ranked else None, item) for rank, item in enumerate(value, 1)]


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
        raise ValueError(
            CUT_SHORT if "..." in cell else "it is no whole list of JSON, Python, R or PostgreSQL"
        ) from None
    return _value(tree.body, cell.encode().split(b"\n"))


def _value(node: ast.expr | None, lines: list[bytes]) -> Any:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item, lines) for item in items]
        case ast.Set(elts=items):
            return _Unordered(_value(item, lines) for item in items)
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return unique([(str(_value(key, lines)), _value(value, lines)) for key, value in pairs])
        case ast.Call(func=ast.Name(id=function) | ast.Attribute(attr=function)):
            return _called(function, node, lines)
        case ast.Name(id=name) if name in _MISSING:
            return None
        case ast.Constant(value=str() | None as value):
            # Python would join 'a' 'b' into one name.
            if value and re.match(rf"""{_TEXT}\s*(["']|$(?<=\s))""", _as_written(node, lines)):
                raise ValueError("some of its names have no comma between them")
            return value
        case ast.Constant(value=int() | float()) | ast.UnaryOp() | ast.Name(id="inf"):
            return _as_written(node, lines)
        case ast.Constant(value=value) if value is Ellipsis:
            raise ValueError(CUT_SHORT)
    raise ValueError("it holds something other than names and scores")


def _as_written(node: ast.expr, lines: list[bytes]) -> str:
    """Take a value from the text, so that 250.10 keeps its zero."""
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    return lines[node.lineno - 1][node.col_offset : end].decode()


def _called(function: str, call: ast.Call, lines: list[bytes]) -> Any:
    """Read a constructor's arguments. Nothing is ever run."""
    values = [_value(argument, lines) for argument in call.args]
    is_r = function in ("c", "list")
    if is_r and call.keywords:
        if values:
            raise ValueError("only some of its items are named")
        return unique([(str(each.arg), _value(each.value, lines)) for each in call.keywords])
    match values:
        case ["0"] if function == "character":
            return []
        case [] if function in _COLLECTIONS:
            return []
        case [list() as members] if function in _COLLECTIONS:
            return members
        case [str() as scalar] if _SCALARS.fullmatch(function):
            return scalar
    if is_r:
        return values
    raise ValueError(f"{function}(...) is no list that is understood")


def item_of(rank: int | None, value: Any) -> Item:
    if isinstance(value, dict):
        fields = {fold(key): field for key, field in value.items()}
        names = [key for key in [*usual_names("diagnosis"), "name", "label"] if key in fields]
        scores = [fields[key] for key in usual_names("score") if key in fields]
        if not names:
            raise ValueError("an object in it has no key 'diagnosis' or 'name'")
        ranks = [fields[key] for key in usual_names("rank") if fields.get(key) is not None]
        for given in ranks:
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
