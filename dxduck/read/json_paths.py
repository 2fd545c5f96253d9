"""Dotted paths into the JSON that a cell holds, such as `output.choices.0.text`."""

import re
from collections.abc import Iterator


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield each way to part a path into a name and the rest, the longest name first."""
    dotted = re.sub(r"\[(-?\d+)\]", r".\1", path)
    for dot in reversed(list(re.finditer(r"\.", dotted))):
        yield dotted[: dot.start()], dotted[dot.end() :]


def follow(value: object, path: str) -> object:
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
