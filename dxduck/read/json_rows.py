"""JSON and JSON Lines as rows of text. A row's number is its line, or its place in the file."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from dxduck.common import limits
from dxduck.common.messages import DxduckError, quoted

_TOO_DEEP = f"it is nested more than {limits.JSON_DEPTH} deep, which is the limit"


def parse_json(text: str) -> Any:
    """Parse with numbers kept as typed, so that 250.10 stays a code. Raises ValueError."""
    try:
        value = json.loads(
            text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_unique
        )
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return value
        level = [c for item in level for c in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(_TOO_DEEP)


def json_rows(
    name: str, text: str, is_lines: bool
) -> tuple[list[str], Iterable[list[str]], str | None]:
    """Return the headers, the rows, and the header that names sources, if the shape has one."""
    records: Any
    if is_lines:
        lines = enumerate(text.split("\n"), 1)
        records = [_parsed(f"{name}, row {n}", line) if line.strip() else {} for n, line in lines]
    else:
        records = _parsed(name, text)
        if isinstance(records, dict) and records:
            return _mapping_rows(name, records)
    if not isinstance(records, list) or not any(records):
        raise DxduckError(f"{name} holds no rows. Give a list of objects, or {{case: [names]}}.")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise DxduckError(f"{name}, row {number} is not an object. Give each row its keys.")
    headers = list(dict.fromkeys(key for record in records for key in record))
    return headers, ([cell_text(record.get(key)) for key in headers] for record in records), None


def _mapping_rows(
    name: str, cases: dict[str, Any]
) -> tuple[list[str], Iterable[list[str]], str | None]:
    inner = [lists for case in cases.values() if isinstance(case, dict) for lists in case.values()]
    if not any(isinstance(lists, list) for lists in inner):
        return ["case_id", "diagnosis"], ([case, _list(v)] for case, v in cases.items()), None
    for case, sources in cases.items():
        if not isinstance(sources, dict):
            raise DxduckError(f"{name}: case {quoted(case)} lacks the sources that others have.")
    rows = (
        [case, source, _list(names)]
        for case, sources in cases.items()
        for source, names in sources.items()
    )
    return ["case_id", "source", "diagnosis"], rows, "source"


def _parsed(place: str, text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError as error:
        raise DxduckError(
            f"{place} is not usable JSON: {error}. Correct it; JSON Lines needs the name .jsonl."
        ) from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} occurs twice in one object")
    return mapping


def _list(value: Any) -> str:
    return cell_text([] if value is None else value)


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
