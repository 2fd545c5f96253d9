"""JSON as Python values, and dotted paths into them, such as `output.choices.0.text`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dxduck.common import limits
from dxduck.common.messages import DxduckError, quoted

_TOO_DEEP = f"it is nested more than {limits.JSON_DEPTH} deep, which is the limit"


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in pairs:
            if value != mapping[key]:
                raise ValueError(f"the key {quoted(key)} occurs twice in one object")
    return mapping


_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=unique
)


def parse_json(text: str) -> Any:
    """Parse with numbers kept as typed, so that 250.10 stays a code. Raises ValueError."""
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.JSON_DEPTH + 1):
        if not level:
            return value
        level = [
            child
            for item in level
            for child in (item.values() if type(item) is dict else item)
            if type(child) is dict or type(child) is list
        ]
    raise ValueError(_TOO_DEEP)


def parse_documents(name: str, text: str, is_lines: bool) -> Any:
    """Parse a file. JSON Lines gives a list, with an empty object for a blank line."""
    if not is_lines:
        return _parsed(name, text, "JSON Lines needs the name .jsonl")
    lines = enumerate(text.split("\n"), 1)
    hint = "one list over several lines needs the name .json"
    return [_parsed(f"{name}, row {n}", line, hint) if line.strip() else {} for n, line in lines]


def _parsed(place: str, text: str, hint: str) -> Any:
    try:
        return parse_json(text)
    except ValueError as error:
        raise DxduckError(f"{place} is not usable JSON: {error}. Correct it; {hint}.") from None


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which no database takes.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def dotted(path: str) -> str:
    """Write `messages[-1]` as `messages.-1`, and `$.rows[*]` as `rows.*`."""
    return re.sub(r"\[(-?\d+|\*)\]", r".\1", path).removeprefix("$.").removeprefix(".")


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield each way to part a path into a name and the rest, the longest name first."""
    path = dotted(path)
    for dot in reversed(list(re.finditer(r"\.", path))):
        yield path[: dot.start()], path[dot.end() :]


def follow(value: object, path: str) -> Any:
    """Return what the path leads to, or None. A key may itself hold dots."""
    if (found := _child(value, path)) is not None:
        return found
    for key, rest in splits(path):
        if (child := _child(value, key)) is not None:
            return follow(child, rest)
    return None


def _child(value: object, key: str) -> object:
    if isinstance(value, dict):
        return value.get(key)
    if isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", key):
        return value[int(key)] if -len(value) <= int(key) < len(value) else None
    return None
