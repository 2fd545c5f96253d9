"""Fill the temporary table `typed` with what was read: c0, c1... all text, in the rows' order."""

import csv
import hashlib
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pandas as pd

from dxduck.common import limits
from dxduck.common.messages import DxduckError
from dxduck.common.resources import statement
from dxduck.db.database import Database, first_line
from dxduck.read.files.frames import plain_column
from dxduck.read.files.header import fold
from dxduck.read.files.json_values import cell_text
from dxduck.read.files.plain_text import count_lines

QUOTE_REMEDY = "Put quotes around a cell that holds the separator."
_BULKY_CHARACTERS = 1_000
_WAITING = "..."  # keeps the row of a deferred cell from looking blank


@dataclass
class Doubts:
    """What matters only in a column that a command reads. Columns go by their index."""

    errors: dict[int, set[str]] = field(default_factory=dict)  # a workbook's
    dressed: set[int] = field(default_factory=set)  # with labels or formats, for --stored
    hidden: set[int] = field(default_factory=set)
    warnings: dict[int, str] = field(default_factory=dict)
    refusals: dict[int, str] = field(default_factory=dict)


class Part(NamedTuple):
    """Rows of a table that came from one file, or from one place in a file."""

    start: int  # its first row in the table
    name: str
    first_row: int | None = None  # that row's number in the file; None if it is the only one


def place_of(row: int, name: str, parts: Sequence[Part]) -> str:
    """Say where a table's row stands, for a message."""
    if not parts:
        return f"{name}, row {row}"
    part = parts[bisect_right(parts, row, key=lambda each: each.start) - 1]
    if part.first_row is None:
        return part.name
    return f"{part.name}, row {part.first_row + row - part.start}"


@dataclass
class Typed:
    """What is known of the table, beside its cells."""

    name: str
    headers: list[str]
    sha256: str = ""
    doubts: Doubts = field(default_factory=Doubts)
    parts: list[Part] = field(default_factory=list)
    source_header: str | None = None  # the column that a JSON mapping's inner keys became
    added_headers: set[str] = field(default_factory=set)  # not the file's, so read only by name
    origin_headers: set[str] = field(default_factory=set)  # added, and name a file or a key
    inherited_headers: set[str] = field(default_factory=set)  # of the fields around --records
    hint: str = ""  # how else the file could be read
    document: Any = None  # some of its JSON, in which --records might find other rows
    deferred: dict[int, list[Any]] = field(default_factory=dict)  # values not yet in the table


@dataclass
class Rows:
    """A table as rows of text, which may be read only once."""

    typed: Typed
    rows: Iterable[Sequence[str]]
    first_row: int = 1
    skipped: Sequence[int] = ()  # numbers of rows to leave out
    remedy: str = QUOTE_REMEDY  # for a row with too many cells

    def padded(self) -> Iterable[Sequence[str]]:
        width = len(self.typed.headers)
        check_width(self.typed.name, width)
        for number, row in enumerate(self.rows, self.first_row):
            if any(cell.strip() for cell in row[width:]):
                raise DxduckError(
                    f"{self.typed.name}, row {number} has {len(row)} cells and the header "
                    f"{width}. {self.remedy}"
                )
            yield [*row[:width], *[""] * (width - len(row))]


@dataclass
class Columns:
    """A table as a list of JSON values for each header."""

    typed: Typed
    values: list[list[Any]]

    @classmethod
    def of(cls, name: str, records: Sequence[dict[str, Any]], **known: Any) -> "Columns":
        headers = list(dict.fromkeys(key for record in records for key in record))
        check_width(name, len(headers))
        values = [[record.get(key) for record in records] for key in headers]
        return cls(Typed(name, headers, **known), values)


def put_rows(database: Database, table: Rows, copy: Path) -> Typed:
    most_characters, longest_row = 0, table.first_row
    with copy.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for number, row in enumerate(table.padded(), table.first_row):
            if (n_characters := writer.writerow(row)) > most_characters:
                most_characters, longest_row = n_characters, number
    # The copy is sound CSV, so only a row's length can stop DuckDB.
    if not put_csv(database, copy, len(table.typed.headers), table.first_row, delimiter=None):
        raise DxduckError(
            f"{table.typed.name}, row {longest_row} is too long to read, at {most_characters:,} "
            "characters. Look for an unclosed quote, or drop the columns with long cells."
        )
    if table.skipped:
        database.run("read.drop_rows", rows=list(table.skipped))
    return table.typed


def put_csv(
    database: Database, copy: Path, width: int, first_row: int, delimiter: str | None
) -> bool:
    """Return whether DuckDB read every line. It can drop a very long last row without an error.

    With a `delimiter` the file is the user's, under its header; otherwise `put_rows` wrote it.
    """
    is_as_given = delimiter is not None
    columns = {f"c{index}": "varchar" for index in range(width)}
    try:
        database.run(
            "read.csv",
            path=str(copy),
            columns=columns,
            delimiter=delimiter or ",",
            has_header=is_as_given,
            # A thread that starts inside a cell of several lines can take one of them for a row.
            is_parallel=is_as_given,
            first_row=first_row,
        )
    except (duckdb.InvalidInputException, duckdb.NotImplementedException):
        return False
    n_header_lines = 1 if is_as_given else 0
    # Each line beyond the number of rows must be a line break inside a cell.
    n_further_lines = count_lines(copy) - n_header_lines - database.value("read.n_rows")
    if not n_further_lines:
        return True
    [(n_breaks, has_delimiter)] = database.execute(
        statement("read.line_breaks", cells=", ".join(columns)), delimiter=delimiter
    )
    # Such a cell may be rows between two ditto marks, which only the slow reader can tell.
    return bool(n_breaks == n_further_lines and not has_delimiter)


def put_columns(database: Database, table: Columns, wanted: Collection[str]) -> Typed:
    """A bulky column that nothing names waits until it is asked for, which it seldom is."""
    typed, cells = table.typed, {}
    for index, (header, values) in enumerate(zip(typed.headers, table.values, strict=True)):
        if fold(header) not in wanted and any(map(_is_bulky, values)):
            typed.deferred[index] = values
            values = [None if value is None else _WAITING for value in values]
        cells[f"c{index}"] = as_cells(values)
    put_texts(database, pd.DataFrame(cells, dtype=object))
    return typed


def put_texts(database: Database, texts: pd.DataFrame) -> None:
    with database.given(texts):
        database.execute(statement("read.frame", cells="cast(columns(*) as text)"))


def as_cells(values: Sequence[Any]) -> list[str | None]:
    """Values that rows inherit are one object, and are written out once."""
    distinct = {id(value): value for value in values}
    texts = {key: cell_text(value) or None for key, value in distinct.items()}
    return [texts[id(value)] for value in values]


def _is_bulky(value: Any) -> bool:
    return isinstance(value, dict | list) or (
        isinstance(value, str) and len(value) > _BULKY_CHARACTERS
    )


def put_parquet(database: Database, name: str, copy: Path) -> Typed:
    try:
        columns = database.run("read.describe_parquet", path=str(copy))
        check_width(name, len(columns))
        sql = statement("read.parquet", cells=as_text([kind for _, kind, *_ in columns]))
        database.execute(sql, path=str(copy))
    except (duckdb.InvalidInputException, duckdb.IOException) as error:
        reason = first_line(error).replace(str(copy), name)
        raise DxduckError(f"{name} is not a sound Parquet file ({reason}).") from None
    return Typed(name, [header for header, *_ in columns])


def put_frame(database: Database, frame: pd.DataFrame) -> Typed:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise DxduckError("The DataFrame is empty. It needs at least one row.")
    check_width("The DataFrame", frame.shape[1])
    headers = [str(header) for header in frame.columns]
    frame = frame.set_axis([f"c{index}" for index in range(len(headers))], axis=1)
    frame = frame.reset_index(drop=True)
    frame = pd.DataFrame({name: plain_column(frame[name]) for name in frame}, copy=False)
    try:
        with database.given(frame):
            kinds = [kind for _, kind, *_ in database.run("read.describe_frame")]
            database.execute(statement("read.frame", cells=as_text(kinds)))
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        raise DxduckError(
            f"The DataFrame cannot be read: {first_line(error)}. If a column's lists mix kinds of "
            "value, such as numbers and dates, drop it or turn it into text with .astype(str)."
        ) from None
    digest = hashlib.sha256(f"{headers}{database.value('read.checksum')}".encode())
    return Typed("DataFrame", headers, digest.hexdigest())


def as_text(kinds: Sequence[str]) -> str:
    """Return a select list that gives columns of these types as c0, c1..."""

    def macro(kind: str) -> str:
        if kind in ("BLOB", "BLOB[]"):
            return "binary_text" if kind == "BLOB" else "binary_list_text"
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
            return "nested_text"
        return "float_text" if kind in ("DOUBLE", "FLOAT") else "plain_text"

    # DuckDB 1.5 takes a column's position only as a named argument.
    return ", ".join(f"{macro(kind)}(cell := #{n + 1}) as c{n}" for n, kind in enumerate(kinds))


def check_width(name: str, width: int) -> None:
    if width > limits.COLUMNS:
        raise DxduckError(
            f"{name} has {width:,} columns; the limit is {limits.COLUMNS:,}. "
            "Save it with a row per case and diagnosis."
        )
