"""--records: the objects that a path leads to, each with the fields around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dxduck.common.messages import listed, quoted
from dxduck.read.files.header import starred
from dxduck.read.files.json_values import dotted, splits

KEY = "key"
OUTER = "outer_"
_HINTED_PATHS, _HINT_DEPTH, _HINT_KEYS = 3, 4, 50


@dataclass(frozen=True)
class Found:
    """A row, and the steps that led to it."""

    layers: tuple[dict[str, Any], ...] = ()  # its fields and those around it, the outermost first
    steps: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # those steps that a star or a list left open
    is_keyed: bool = False  # whether a star chose among an object's keys
    is_reached: bool = True

    def into(self, step: str, is_open: bool, is_key: bool = False) -> "Found":
        keys = (*self.keys, step) if is_open else self.keys
        return Found(self.layers, (*self.steps, step), keys, self.is_keyed or is_key)

    def adding(self, fields: dict[str, Any], is_reached: bool = True) -> "Found":
        return Found((*self.layers, fields), self.steps, self.keys, self.is_keyed, is_reached)

    @property
    def names(self) -> dict[str, str]:
        """The columns that say where the row is."""
        names = {KEY: "/".join(self.keys) or ".".join(self.steps)} if self.is_reached else {}
        if len(self.keys) > 1:
            names |= {f"{KEY}_{number}": key for number, key in enumerate(self.keys, 1)}
        return names


def flattened(rows: Sequence[Found]) -> list[dict[str, Any]]:
    """Join each row's layers. A name that two layers share is the inner one's, in every row."""
    stacks = [(row.names, *row.layers) for row in rows]
    innermost: dict[str, int] = {}  # the depth of each shared name
    for stack in stacks:
        seen: set[str] = set()
        for depth, layer in enumerate(stack):
            for name in seen.intersection(layer):
                innermost[name] = max(depth, innermost.get(name, 0))
            seen.update(layer)
    return [
        {
            (OUTER + name if depth < innermost.get(name, 0) else name): value
            for depth, layer in enumerate(stack)
            for name, value in layer.items()
        }
        for stack in stacks
    ]


def records_at(value: Any, path: str, around: Found | None = None) -> Iterator[Found]:
    """Yield the rows. Where the path ends early, what is around it still gives one."""
    around = around or Found()
    path = dotted(path)
    if not path:
        yield from _rows_of(value, around)
        return
    if isinstance(value, dict):
        for step, rest in [(path, ""), *splits(path)]:
            is_open = step not in value and "*" in step and "." not in step
            if children := _children(value, step, is_open):
                beside = {key: field for key, field in value.items() if key not in children}
                around = around.adding(beside)
                for name, child in children.items():
                    yield from records_at(child, rest, around.into(name, is_open, is_key=is_open))
                return
    elif isinstance(value, list) and value:
        step, _, rest = path.partition(".")
        if step.removeprefix("-").isdecimal():
            if -len(value) <= int(step) < len(value):
                yield from records_at(value[int(step)], rest, around.into(step, is_open=False))
                return
        else:  # every item, whether or not a star says so
            below = rest if step == "*" else path
            for index, item in enumerate(value):
                yield from records_at(item, below, around.into(str(index), is_open=True))
            return
    yield around.adding(value if isinstance(value, dict) else {}, is_reached=value == [])


def _children(value: dict[str, Any], step: str, has_star: bool) -> dict[str, Any]:
    if not has_star:
        return {step: value[step]} if step in value else {}
    fitting = {key: child for key, child in value.items() if starred(step, key) is not None}
    if not any(isinstance(child, dict) or is_table(child) for child in fitting.values()):
        return fitting
    # A star passes over the plain fields beside the objects that it fits.
    return {key: child for key, child in fitting.items() if isinstance(child, dict | list | None)}


def _rows_of(value: Any, around: Found) -> Iterator[Found]:
    if is_table(value):
        for index, item in enumerate(value):
            # Under a star, the key is what the star matched.
            yield around.into(str(index), is_open=not around.keys).adding(item)
    elif isinstance(value, dict):
        yield around.adding(value)
    else:
        yield around.adding({} if value in (None, []) else {"value": value})


def is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(type(item) is dict for item in value)


def records_hint(document: Any) -> str:
    """Name the --records that would reach objects in a document, with the keys of those."""
    paths = islice(_object_paths(document, (), _HINT_DEPTH), _HINTED_PATHS)
    return "".join(
        f" With --records {quoted('.'.join(steps))}, rows have the keys {listed(row, most=8)}."
        for steps, row in paths
    )


def _object_paths(
    value: Any, steps: tuple[str, ...], depth: int
) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    if not depth or not isinstance(value, dict):
        return
    nested = {k: v for k, v in value.items() if v and (isinstance(v, dict) or is_table(v))}
    alike: dict[str, list[str]] = {}  # keys that differ only in a number, as trial_0 and trial_1
    for key in nested:
        alike.setdefault(key.rstrip("0123456789"), []).append(key)
    shapes = {frozenset(_first_object(child)) for child in islice(nested.values(), _HINT_KEYS)}
    if len(nested) > 1 and len(alike) > 1 and len(shapes) == 1:
        alike = {"": list(nested)}  # one star fits them all
    for stem, keys in islice(alike.items(), _HINT_KEYS):
        step = f"{stem}*" if len(keys) > 1 else keys[0]
        child = nested[keys[0]]
        if len(keys) > 1 or isinstance(child, list):
            yield (*steps, step), _first_object(child)
        yield from _object_paths(_first_object(child), (*steps, step), depth - 1)


def _first_object(nested: Any) -> dict[str, Any]:
    first: dict[str, Any] = nested[0] if isinstance(nested, list) else nested
    return first
