"""Where the rows of a JSON file are. A row's number is its line, or its place in the file."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.read.files.header import fold, usual_names
from dxduck.read.files.json_records import (
    KEY,
    OUTER,
    Found,
    flattened,
    is_table,
    records_at,
    records_hint,
)
from dxduck.read.files.typed import Columns, Part, Typed, check_width

_DIAGNOSIS_NAMES = {*usual_names("diagnosis"), "name", "label"}
_CASE_NAMES = set(usual_names("case"))


class JsonFile(NamedTuple):
    name: str
    document: Any
    origin: dict[str, str]  # in a folder, the columns that name the file


def json_columns(
    name: str, document: Any, path: str | None, wanted: Collection[str], is_in_folder: bool = False
) -> Columns:
    """`wanted` holds the folded names that tell an object of columns from one of cases."""
    if path is not None:
        return _at_path(name, document, path)
    if isinstance(document, dict) and document:
        return _of_object(name, document, wanted, is_in_folder)
    if not isinstance(document, list) or not any(document):
        raise DxduckError(f"{name} holds no rows. Give a list of objects, or {{case: [names]}}.")
    for number, record in enumerate(document, 1):
        if not isinstance(record, dict):
            raise DxduckError(f"{name}, row {number} is not an object. Give each row its keys.")
    return Columns.of(name, document, document=next(filter(None, document)))


def _at_path(name: str, document: Any, path: str) -> Columns:
    return records_table(name, [JsonFile(name, document, {})], path)


def records_table(name: str, files: Sequence[JsonFile], path: str) -> Columns:
    """Return the rows at a path in one file or in many, which share their columns' names."""
    rows: list[Found] = []
    parts, keys_by_file = [], {}
    for file in files:
        is_list = isinstance(file.document, list)
        n_before = len(rows)
        for number, each in enumerate(file.document if is_list else [file.document], 1):
            if not each:
                continue
            where = f"{file.name}, row {number}" if is_list else file.name
            for found in records_at(each, path, Found(layers=(file.origin,))):
                rows.append(found)
                place = f"{where}, at {quoted('.'.join(found.steps))}" if found.steps else where
                parts.append(Part(len(rows), place))
        keys_by_file[file.name] = {
            key for row in rows[n_before:] if row.is_reached for key in row.layers[-1]
        }
    first = files[0].document
    first = next(filter(None, first), {}) if isinstance(first, list) else first
    unreached = [part.name for part, row in zip(parts, rows, strict=True) if not row.is_reached]
    if len(unreached) == len(rows):
        keys = f"Its keys are {listed(first, most=20)}." if isinstance(first, dict) else ""
        raise DxduckError(
            f"{name} has nothing at --records {quoted(path)}. {keys}{records_hint(first)}"
        )
    if unreached:
        log.warning(
            "--records finds nothing in %s, such as %s. Each gives a row of the fields around it.",
            counted(len(unreached), "place"),
            unreached[0],
        )
    table = Columns.of(name, flattened(rows), parts=parts, document=first)
    _describe_records(table.typed, rows, keys_by_file)
    return table


def _describe_records(
    typed: Typed, rows: Sequence[Found], keys_by_file: dict[str, set[str]]
) -> None:
    headers = set(typed.headers)

    def as_headers(names: Iterable[str]) -> set[str]:
        return {OUTER + name if OUTER + name in headers else name for name in names}

    origin = {name for row in rows for name in row.layers[0]}
    typed.added_headers = as_headers(origin.union(*(row.names for row in rows)))
    is_keyed = any(row.is_keyed for row in rows)
    typed.origin_headers = as_headers([*origin, KEY] if is_keyed else origin)
    typed.inherited_headers = headers.difference(*keys_by_file.values())
    for index, header in enumerate(typed.headers):
        lacking = [file for file, keys in keys_by_file.items() if keys and header not in keys]
        if lacking and header not in typed.inherited_headers:
            typed.doubts.warnings[index] = (
                f"No row has {quoted(header)} in {counted(len(lacking), 'file')}, such as "
                f"{lacking[0]}. It is read as blank there."
            )
        elif OUTER + header in headers:
            typed.doubts.warnings[index] = (
                f"{typed.name}: {quoted(header)} is the row's own. The one around the row is "
                f"{quoted(OUTER + header)}."
            )


def _of_object(
    name: str, document: dict[str, Any], wanted: Collection[str], is_in_folder: bool
) -> Columns:
    """Try it as columns, as an envelope around rows, as one row, as keyed rows and as cases."""
    if _is_split(document):
        headers = list(map(str, document["columns"]))
        return _of_split(name, headers, document["data"], document.get("index"))
    # One case's record may have lists of one length, or a list of objects, by chance.
    names_case = any(map(_names_case, document))
    has_ids = any(fold(key) in _CASE_NAMES for key in document)
    if (has_ids or not is_in_folder) and (table := _by_column(name, document, wanted)):
        return table
    may_be_record = is_in_folder or any(
        _is_wanted(key, wanted) and fold(key) != "id" for key in document
    )
    if not names_case and (envelope := _envelope(name, document, wanted, may_be_record)):
        if not is_in_folder:
            log.info("%s: its rows are taken from %s.", name, quoted(envelope))
        return _at_path(name, document, envelope)
    holds_only_lists = all(isinstance(value, list | None) for value in document.values())
    if any(_is_wanted(key, wanted) for key in document) or (
        is_in_folder and (not holds_only_lists or _starts_a_path(document, wanted))
    ):
        return Columns.of(name, [document], parts=[Part(1, name)], document=document)
    if all(isinstance(row, dict) for row in document.values()):
        first = next(iter(document.values()))
        plain_keys = [key for key, value in first.items() if isinstance(value, str | bool)]
        has_wanted_key = any(_is_wanted(key, wanted) for key in plain_keys)
        if has_wanted_key and not any(_is_path(key, wanted) for key in first):
            label = KEY if any(map(_names_case, first)) else "case_id"
            return _keyed(name, [{label: key} | row for key, row in document.items()])
    return _of_cases(name, document)


def _keyed(name: str, rows: list[dict[str, Any]]) -> Columns:
    return Columns.of(name, rows, added_headers={KEY})


def _names_case(key: str) -> bool:
    """A bare `id` may as well be a run's or a diagnosis's."""
    return fold(key) in _CASE_NAMES and fold(key) != "id"


def _is_wanted(key: str, wanted: Collection[str]) -> bool:
    return fold(key) in wanted


def _starts_a_path(document: dict[str, Any], wanted: Collection[str]) -> bool:
    """Whether a flag may reach into one of its lists, as `choices.0.text` does."""
    return any(re.match(rf"{re.escape(fold(key))}\d", name) for key in document for name in wanted)


def _is_path(key: str, wanted: Collection[str]) -> bool:
    """Whether a flag reaches it as diagnosis.KEY, through the cell of a mapping of cases."""
    path = fold(f"diagnosis.{key}")
    return any(name.startswith(path) for name in wanted if name not in _DIAGNOSIS_NAMES)


def _by_column(name: str, document: dict[str, Any], wanted: Collection[str]) -> Columns | None:
    """Read an object of columns, as pandas and R write one."""
    first, *others = document.values()
    if not others or not isinstance(first, dict | list) or not first:
        return None
    if any(type(each) is not type(first) or len(each) != len(first) for each in others):
        return None
    is_named = any(_is_wanted(key, wanted) for key in document)
    if isinstance(first, list):
        if not is_named or any(map(is_table, document.values())):
            return None
        rows = zip(*document.values(), strict=True)
        return Columns.of(name, [dict(zip(document, row, strict=True)) for row in rows])
    if any(column.keys() != first.keys() for column in others):
        return None
    if not (is_named or _has_default_index(document)):
        return None
    records = [
        {KEY: key} | {header: column[key] for header, column in document.items()} for key in first
    ]
    return _keyed(name, records)


def _is_split(document: dict[str, Any]) -> bool:
    """Whether it has the headers apart from the rows, as pandas's orient='split' writes them."""
    if not {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
        return False
    headers, rows = document["columns"], document["data"]
    are_lists = isinstance(headers, list) and isinstance(rows, list)
    return are_lists and all(type(row) is list and len(row) == len(headers) for row in rows)


def _of_split(name: str, headers: list[str], rows: list[list[Any]], index: Any) -> Columns:
    index = index or list(range(len(rows)))
    if not isinstance(index, list) or len(index) != len(rows):
        raise DxduckError(f"{name}: its 'index' needs a label for each row of 'data'. Correct it.")
    values = [[row[place] for row in rows] for place in range(len(headers))]
    if KEY not in headers:
        headers, values = [KEY, *headers], [index, *values]
    check_width(name, len(headers))
    return Columns(Typed(name, headers, added_headers={KEY}), values)


def _has_default_index(columns: dict[str, dict[str, Any]]) -> bool:
    """Whether the inner keys are pandas's 0, 1, 2... and not the ranks or runs of cases."""
    index = list(next(iter(columns.values())))
    if index != [str(number) for number in range(len(index))] or any(map(str.isdecimal, columns)):
        return False
    first_row = [next(iter(column.values())) for column in columns.values()]
    return any(isinstance(cell, str) and not cell[:1].isdigit() for cell in first_row)


def _envelope(
    name: str, document: dict[str, Any], wanted: Collection[str], may_be_record: bool
) -> str | None:
    """Return the key of the one list of rows that stands among other things, if there is one."""
    firsts = {key: value[0] for key, value in document.items() if is_table(value)}
    # Rows that repeat their key as their case are that case's list.
    choices = [
        key
        for key, row in firsts.items()
        if any(_names_case(field) and value != key for field, value in row.items())
    ]
    has_other_fields = any(not isinstance(value, list | None) for value in document.values())
    if not choices and not may_be_record and len(firsts) == 1:
        [(key, row)] = firsts.items()
        # Objects with no name are not one case's list of diagnoses.
        is_nameless = _DIAGNOSIS_NAMES.isdisjoint(map(fold, row))
        if is_nameless or (has_other_fields and any(_is_wanted(each, wanted) for each in row)):
            return key
    if len(choices) > 1:
        raise DxduckError(
            f"{name} has rows under each of {listed(choices)}. Name one with --records; or, if "
            "each is a source, give --records '*' and --source-column key."
        )
    return next(iter(choices), None)


def _of_cases(name: str, cases: dict[str, Any]) -> Columns:
    """Read {case: list} or {case: {source: list}}."""
    hint = (
        f" Its keys, {listed(cases, most=5)}, are taken for cases. If they are columns, name them "
        f"with --case and --diagnosis."
    )
    if all(isinstance(value, str | bool | None) for value in cases.values()):
        hint += " With --records '*', each is a row with the columns key and value."
    inner = [lists for case in cases.values() if isinstance(case, dict) for lists in case.values()]
    if not any(isinstance(lists, list) for lists in inner):
        rows = [{"case_id": case, "diagnosis": _list(names)} for case, names in cases.items()]
        return Columns.of(name, rows, hint=hint, document=cases)
    for case, sources in cases.items():
        if not isinstance(sources, dict):
            raise DxduckError(
                f"{name}: case {quoted(case)} lacks the sources that others have.{hint}"
                + records_hint(cases)
            )
    rows = [
        {"case_id": case, "source": source, "diagnosis": _list(names)}
        for case, sources in cases.items()
        for source, names in sources.items()
    ]
    return Columns.of(name, rows, source_header="source", hint=hint, document=cases)


def _list(value: Any) -> Any:
    return [] if value is None else value
