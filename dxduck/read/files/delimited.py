"""Delimited text: its separator, its header and its rows."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from dxduck.common import limits
from dxduck.common.messages import DxduckError, log
from dxduck.db.database import Database
from dxduck.read.files.header import HEADER_HINT, find_header
from dxduck.read.files.typed import QUOTE_REMEDY, Rows, Typed, check_width, put_csv

START_CHARACTERS = 1_000_000  # in which the delimiter and the header are looked for
_DELIMITERS = ",\t;|"
# The block of YAML above an SSSOM file's header may be of any length, and is no CSV.
_METADATA = re.compile(r'(?:"?#.*\n+)++(?=.*\bpredicate_id\b)')
_QUOTED_CELL = re.compile(rf'(?<![^{_DELIMITERS}\n])"(?:[^"]++|"")*+(?:"(?![^{_DELIMITERS}\n])|\Z)')


def put_regular(database: Database, name: str, copy: Path, wanted: Collection[str]) -> Typed | None:
    """Let DuckDB read a file that starts with its header, which is many times faster."""
    with copy.open(encoding="utf-8", newline="") as text:
        start = text.read(START_CHARACTERS)
    if not start.strip() or _METADATA.match(start) or ' "' in start:
        return None
    delimiter = _delimiter(start, wanted)
    sample = _first_rows(start, delimiter)
    has_odd_cell = any("\n" in cell or cell == delimiter for row in sample for cell in row)
    if has_odd_cell or find_header(sample, wanted).row != 0:
        return None
    check_width(name, len(sample[0]))
    is_read = put_csv(database, copy, len(sample[0]), first_row=2, delimiter=delimiter)
    return Typed(name, sample[0]) if is_read else None


def delimited_rows(name: str, text: str, wanted: Collection[str]) -> Rows:
    metadata = _METADATA.match(text)
    skipped = metadata[0] if metadata else ""
    n_skipped = skipped.count("\n")
    text = text.removeprefix(skipped)
    delimiter = _delimiter(text[:START_CHARACTERS], wanted)
    lines = (line[0] for line in re.finditer(".*\n|.+", text))
    rows = _split(name, chain(["\n"] * n_skipped, lines), delimiter)
    sample = list(islice(rows, n_skipped + limits.HEADER_ROWS))
    header = None if metadata else find_header(sample, wanted)
    header_row = header.row if header else n_skipped
    rows = _without_dittos(name, chain(sample, rows), delimiter, len(sample[header_row]))
    table = rows_below(name, rows, header_row)
    if header and not header.n_wanted and len(sample) == limits.HEADER_ROWS:
        table.remedy = f"{HEADER_HINT} {QUOTE_REMEDY}"
    return table


def rows_below(name: str, rows: Iterable[Sequence[str]], header: int) -> Rows:
    rows = iter(rows)
    *above, headers = islice(rows, header + 1)
    if any(cell.strip() for row in above for cell in row):
        log.info("%s: the header is row %d; the rows above it are skipped.", name, header + 1)
    if not headers:
        raise DxduckError(f"{name} starts with blank rows. {HEADER_HINT}")
    return Rows(Typed(name, list(headers)), rows, header + 2)


def _first_rows(start: str, delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 10 * limits.CELL_CHARACTERS))
    return list(islice(csv.reader(io.StringIO(start), delimiter=delimiter), limits.HEADER_ROWS))


def _delimiter(start: str, wanted: Collection[str]) -> str:
    """A quoted cell of several lines may hold a table of its own, so it is passed over."""
    outside = _QUOTED_CELL.sub(lambda cell: '""' if "\n" in cell[0] else cell[0], start)
    return max(_DELIMITERS, key=lambda each: find_header(_first_rows(outside, each), wanted).merit)


def _split(name: str, lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    n_read = 0
    try:
        for row in csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True):
            n_read += 1
            yield row
    except csv.Error as error:
        raise DxduckError(
            f"{name}, row {n_read + 1}: {error}. Close every quote, double those inside a quoted "
            f"cell, and keep cells under {limits.CELL_CHARACTERS:,} characters."
        ) from None


def _without_dittos(
    name: str, rows: Iterable[list[str]], delimiter: str, width: int
) -> Iterator[list[str]]:
    """Refuse two stray quotes, such as ditto marks, that make one cell of what lies between.

    The sign is that the row's lines, split with no regard for quotes, are each a whole row.
    """
    edges = (delimiter, "\n")
    for number, row in enumerate(rows, 1):
        for cell in row:
            # Free text often has commas and lines, but seldom tabs, and seldom at both its ends.
            if delimiter in cell and (
                delimiter == "\t" or (cell.startswith(edges) and cell.endswith(edges))
            ):
                lines = delimiter.join(row).split("\n")
                if all(line.count(delimiter) == width - 1 for line in lines):
                    raise DxduckError(
                        f'{name}, row {number}: a " opens a cell that takes in the cells after it, '
                        'up to the next ". If they are ditto marks, write out what they stand for, '
                        "or delete them."
                    )
        yield row
