"""A file's rows as the temporary view `cells`, and the questions that layouts ask of them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import pandas as pd

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.options.preparing import FileOptions
from dxduck.read.cells.missing import may_mean_missing, na_flags, spellings
from dxduck.read.files.header import HEADER_HINT, fold, is_unnamed, usual_names
from dxduck.read.files.inputs import Input, read_typed
from dxduck.read.files.json_records import records_hint
from dxduck.read.files.json_values import cell_text, follow, parse_json, splits
from dxduck.read.files.typed import Part, as_cells, place_of
from dxduck.read.files.workbook import UNCALCULATED, refuse_errors, warn_of_hidden_column

_ROLES_OF_AN_ENTRY = ("diagnosis", "answer", "rank", "score", "verdict")
# Roles whose column may be missing from some of a folder's files.
_MAY_BE_LACKING = ("measure", "confidence", "attributes", "ignored", "JSON in")
_FIRST_ROWS = 10_000  # in which a file of lists shows that its cases repeat


class MissingColumnError(DxduckError):
    """The file may be in another layout than the one named."""


class BadCellError(DxduckError):
    """A cell does not hold what its column should."""


@dataclass
class Origin:
    name: str
    sha256: str
    is_frame: bool = False
    n_rows: int = 0
    n_filtered: int = 0
    n_by_order: int | None = None
    parts: list[Part] = field(default_factory=list)
    stamps: list[str] = field(default_factory=list)  # of the reviews that its verdicts come from

    def place(self, row: int) -> str:
        return place_of(row, self.name, self.parts)


@dataclass(frozen=True)
class Column:
    index: int
    header: str

    def __str__(self) -> str:
        return f"c{self.index}"


def sql_list(columns: Iterable[Column | None]) -> str:
    return "[" + ", ".join(map(sql_cell, columns)) + "]"


def sql_cell(column: Column | None) -> str:
    return str(column) if column else "cast(null as text)"


class Table:
    def __init__(
        self,
        database: Database,
        data: Input,
        options: FileOptions,
        wanted: Collection[str],
        roles_with_gaps: Collection[str] = (),
    ) -> None:
        """`wanted` holds the folded column names that give the header row away.

        In the `roles_with_gaps` a blank means unknown, and so does a workbook's error.
        """
        self._roles_with_gaps = roles_with_gaps
        self.database = database
        self.options = options
        slots = {} if options["na"] else {"blank_na": ""}  # spares every cell a test
        self.run("read.macros", slots, na=spellings(options["na"]))
        typed = read_typed(database, data, options, wanted)
        self.name = typed.name
        self.origin = Origin(typed.name, typed.sha256, isinstance(data, pd.DataFrame))
        self.origin.parts = typed.parts
        self.place = self.origin.place
        self.source_header, self.origin_headers = typed.source_header, typed.origin_headers
        self.added_headers = typed.added_headers
        self._inherited_headers = typed.inherited_headers
        self.is_guessed = bool(typed.hint)  # whether its keys were taken for cases
        self.hint = typed.hint + records_hint(typed.document)
        self.all_columns = [Column(n, header.strip()) for n, header in enumerate(typed.headers)]
        self.columns = [column for column in self.all_columns if not is_unnamed(column.header)]
        self.used: dict[Column, str] = {}  # the role of each
        self.named_headers: list[str] = []  # by any flag, stars and all
        self.star_names: dict[Column, str] = {}  # what a star matched in the header
        self.namings: dict[Column, tuple[str | None, str | None]] = {}  # its source and member
        self._doubts, self._deferred = typed.doubts, typed.deferred
        self._grid: Sequence[Column] = ()
        self._lacks_known_header = not any(fold(header) in wanted for header in typed.headers)
        self.may_fold = False  # whether it is all of a study, and holds only labels and scores
        self._survey()
        self._show_cells()
        for header in options["stored"]:
            self._require_named(header)

    @property
    def every_cell(self) -> str:
        return ", ".join(map(str, self.all_columns))

    @cached_property
    def has_repeated_cases(self) -> bool:
        """Whether a case may have several rows. Ask once `number_rows` has named them."""
        sizes = [_FIRST_ROWS, None] if self.origin.n_rows > _FIRST_ROWS else [None]
        return any(self.database.may_repeat("read.case_hashes", most=size) for size in sizes)

    @property
    def is_folded(self) -> bool:
        """Whether it is staged for `store.folding`. Ask once `case_rows` is final."""
        return self.may_fold and not self.has_repeated_cases

    def run(
        self, name: str, slots: dict[str, str] | None = None, /, **parameters: object
    ) -> list[tuple[Any, ...]]:
        return self.database.execute(statement(name, **slots or {}), **parameters)

    def find(self, role: str, given: str | None, flag: str | None = None) -> Column | None:
        """Return the column named, or else the one with a usual name for this role."""
        if given is not None:
            return None if given == "none" else self.named(given, role)
        names = usual_names(role)
        found = [column for column in self.unused() if fold(column.header) in names]
        if role in _ROLES_OF_AN_ENTRY:  # a `diagnosis` around a list of predictions is the truth
            found = [column for column in found if column.header not in self._inherited_headers]
        found = [column for column in found if fold(column.header) == names[0]] or found
        if len(found) > 1:
            raise DxduckError(
                f"{self.name}: {listed(column.header for column in found)} could each be the "
                f"{role} column. Name one with {flag or '--' + role}, or rename the other."
            )
        return self.use(found[0], role) if found else None

    def require(
        self, role: str, given: str | None, flag: str | None = None, otherwise: str = ""
    ) -> Column:
        if column := self.find(role, given, flag):
            return column
        raise MissingColumnError(
            f"{self.name} has no {role} column; its columns are {self.headers()}. "
            f"Name it with {flag or '--' + role}{otherwise}.{self._header_hint()}"
        )

    def lookup(self, header: str) -> Column | None:
        found = [column for column in self.all_columns if column.header == header.strip()]
        found = found or [column for column in self.columns if fold(column.header) == fold(header)]
        if len(found) > 1:
            raise DxduckError(f"{self.name} has several columns {quoted(header)}. Rename them.")
        if not found:
            return self._unnest(header.strip())
        self._put_deferred(found[0])
        return found[0]

    def row_name(self, row: int) -> str:
        """Name a row in a message that has already named the table."""
        return self.place(row).removeprefix(f"{self.name}, ")

    def source_name(self, column: Column) -> str:
        return self.star_names.get(column, column.header)

    def as_grid(self, columns: Sequence[Column]) -> None:
        """Show these columns as one list of raw cells, `grid`. Thousands would slow every query."""
        self._grid = columns
        self._show_cells()

    def named(self, header: str, role: str) -> Column:
        return self._take(self._require_named(header), role)

    def use(self, column: Column, role: str) -> Column:
        """Take a column that the user did not name."""
        if column.index in self._doubts.hidden and role != "ignored":
            warn_of_hidden_column(self.name, column.header)
        return self._take(column, role)

    def refuse_errors(self, column: Column) -> None:
        if errors := self._doubts.errors.get(column.index):
            if column.header in errors:
                raise DxduckError(
                    f"{self.name}: the header of column {column.index + 1} is {column.header}. "
                    "Type its name."
                )
            cells = self.run("read.cells_among", {"cell": str(column)}, texts=list(errors))
            if cells and self.origin.parts:
                row, text = cells[0]
                raise DxduckError(
                    f"{self.place(row)}, column {quoted(column.header)} holds {text}. Correct it, "
                    "or name it with --na."
                )
            refuse_errors(self.name, column.index, cells)

    def unused(self) -> list[Column]:
        unread = [column for column in self.columns if column not in self.used]
        return [column for column in unread if column.header not in self.added_headers]

    def headers(self) -> str:
        return listed((column.header for column in self.columns), most=20)

    def describe_use(self) -> str:
        headers: dict[str, list[str]] = {}
        for column in self.all_columns:
            headers.setdefault(self.used.get(column, "not read"), []).append(column.header)
        unread = [header for header in headers.pop("not read", []) if not is_unnamed(header)]
        headers["not read"] = unread  # goes last
        parts = [f"{role} {listed(names, most=8)}" for role, names in headers.items() if names]
        if self.options["na"] and self.used:
            [(n_blanked,)] = self.run("read.n_blanked", {"cells": sql_list(self.used)})
            parts.append(f"--na blanks {counted(n_blanked, 'cell')}")
        return "; ".join(parts)

    def values(self, column: Column, most: int) -> list[str]:
        """Return the column's distinct values, the commonest first."""
        return [value for (value,) in self.run("read.values", {"cell": str(column)}, most=most)]

    def distinct_cells(self, column: Column) -> list[tuple[int, str]]:
        """Return each different cell of a column as typed, after its first row."""
        return self.run("read.distinct_cells", {"cell": str(column)})

    def drop_blank_rows(self, keep_inner: bool = False) -> int:
        """Return how many blank rows stay: with `keep_inner`, those above the last filled one."""
        slots = {"cells": self.every_cell, "first": str(self.all_columns[0])}
        [(n_kept, has_rows)] = self.run("read.drop_blank_rows", slots, keep_inner=keep_inner)
        if not has_rows:
            raise DxduckError(f"{self.name} has only blank rows. Fill in at least one.")
        return int(n_kept)

    def first_fault(self, columns: Sequence[Column], test: str) -> tuple[int, Column, str] | None:
        """Return the first cell that fails a test macro of sql/statements/read.sql."""
        if len(columns) == 1:
            faults = self.run("read.first_fault", {"cell": str(columns[0]), "test": test})
        else:
            faults = self.run("read.first_fault_of", {"cells": sql_list(columns), "test": test})
        return next(((row, columns[place - 1], text) for row, place, text in faults), None)

    def check(self, columns: Sequence[Column], test: str, expected: str, remedy: str) -> None:
        if fault := self.first_fault(columns, test):
            row, column, text = fault
            found = "a blank" if text is None else quoted(text)
            raise BadCellError(
                f"{self.place(row)}, column {quoted(column.header)}: {found} where "
                f"{expected} belongs. {remedy}{self.other_readings(column, text)}"
            )

    def has_plain_numbers(self, columns: Sequence[Column]) -> bool:
        """Return whether they hold only numbers as programs write them, which need no check."""
        mark = self.options["decimal"] or "."
        self.run("read.set_decimal", mark=mark)
        return mark == "." and not self.first_fault(columns, "is_plain_number")

    def check_numbers(self, columns: Sequence[Column], remedy: str) -> None:
        """Settle how these columns write decimals, and refuse what is then no number."""
        if self.has_plain_numbers(columns):
            return
        [(unclear, has_comma, has_point, percent, above_one)] = self.run(
            "read.number_styles", {"cells": sql_list(columns)}
        )
        if not self.options["decimal"]:
            if unclear and has_comma == has_point:
                row, text = unclear
                raise DxduckError(
                    f"{self.place(row)}: {quoted(text)} may hold a decimal "
                    "comma or a thousands separator. Give --decimal , or --decimal ."
                )
            self.run("read.set_decimal", mark="," if has_comma and not has_point else ".")
        self.check(columns, "is_number", "a number", remedy)
        if percent and above_one:
            (row, text), (percent_row, percent_text) = above_one, percent
            raise DxduckError(
                f"{self.place(row)}: {quoted(text)} has no % sign, though "
                f"row {percent_row} has {quoted(percent_text)}. Write them alike."
            )

    def _require_named(self, header: str) -> Column:
        if column := self.lookup(header):
            return column
        raise DxduckError(
            f"{self.name} has no column {quoted(header)}. Its columns are {self.headers()}."
            f"{self._header_hint()}"
        )

    def _take(self, column: Column, role: str) -> Column:
        if role != "ignored":
            self._put_deferred(column)
            self._voice_doubts(column, role)
            if role in self._roles_with_gaps:
                self._blank_errors(column)
            self.refuse_errors(column)
        self.used[column] = role
        return column

    def _voice_doubts(self, column: Column, role: str) -> None:
        if role not in _MAY_BE_LACKING and (refusal := self._doubts.refusals.get(column.index)):
            raise DxduckError(refusal)
        if warning := self._doubts.warnings.pop(column.index, None):
            log.warning("%s", warning)

    def _put_deferred(self, column: Column) -> None:
        """Put a column's values in the table, if they have waited until now."""
        if (values := self._deferred.get(column.index)) is not None:
            cells = as_cells(values)
            for row, cell in enumerate(cells, 1):
                if cell and len(cell) > limits.CELL_CHARACTERS:
                    raise self._too_long(row)
            self._put(column, cells)
            del self._deferred[column.index]

    def _put(self, column: Column, cells: Sequence[str | None]) -> None:
        rows = pd.DataFrame({"value": cells}, dtype=object).reset_index(names="id")
        with self.database.given(rows):
            self.run("read.fill_column", {"cell": str(column)})

    def _blank_errors(self, column: Column) -> None:
        errors = sorted(self._doubts.errors.get(column.index, set()) - {UNCALCULATED})
        if not errors:
            return
        [(n_cells,)] = self.run("read.blank_cells", {"cell": str(column)}, texts=errors)
        if n_cells:
            log.warning(
                "%s, column %s: %s read as blank, in %s.",
                self.name,
                quoted(column.header),
                listed(errors),
                counted(n_cells, "cell"),
            )

    def _header_hint(self) -> str:
        [(last_row,)] = self.run("read.last_row")
        is_likely = self._lacks_known_header and (last_row or 0) > limits.HEADER_ROWS
        return self.hint or (f" {HEADER_HINT}" if is_likely else "")

    def other_readings(self, column: Column, text: str | None) -> str:
        """Name the flag that would make sense of a refused cell."""
        if text is None:
            return ""
        if may_mean_missing(text):
            alike = filter(may_mean_missing, (cell for _, cell in self.distinct_cells(column)))
            return f" Here, {na_flags(alike)} would blank what looks missing."
        if column.index in self._doubts.dressed:
            return f" --stored {quoted(column.header)} reads the values under its labels or format."
        return ""

    def _unnest(self, path: str) -> Column | None:
        """Add a column of what a dotted path leads to in another's JSON, if it leads anywhere."""
        for header, rest in splits(path):
            if outer := next(
                (column for column in self.columns if fold(column.header) == fold(header)), None
            ):
                return self._add_column(path, outer, rest)
        return None

    def _add_column(self, header: str, outer: Column, path: str) -> Column | None:
        cells, unread = [], []
        for row, value in enumerate(self._json_in(outer)):
            if isinstance(value, ValueError):
                unread.append(row)
            cells.append(cell_text(follow(value, path)) or None)
        if not any(cells):
            return None
        if unread:
            [(first_row,)] = self.run("read.first_row")
            raise DxduckError(
                f"{self.place(first_row + unread[0])}: {quoted(outer.header)} holds no JSON, so it "
                f"has no {quoted(path)}. Correct the cell, or name what means blank with --na."
            )
        column = Column(len(self.all_columns), header)
        self.run("read.add_column", {"new": str(column)})
        self._put(column, cells)
        self.all_columns.append(column)
        self.columns.append(column)
        self.used.setdefault(outer, "JSON in")
        self._voice_doubts(outer, "JSON in")
        self._show_cells()
        return column

    def _json_in(self, column: Column) -> list[Any]:
        """Return the value in each row ever read, or the error that its text gives."""

        @cache
        def parsed(cell: str) -> Any:
            try:
                return parse_json(cell)
            except ValueError as error:
                return error

        cells = dict(self.run("read.cells_by_id", {"cell": str(column)}))
        values = self._deferred.get(column.index)
        if values is not None:
            blanks = ("", *spellings(self.options["na"]))
            cells = {
                row: values[row]
                for row in cells
                if not (isinstance(values[row], str) and values[row].strip().lower() in blanks)
            }
        found = (cells.get(row) for row in range(max(cells, default=-1) + 1))
        return [parsed(cell) if isinstance(cell, str) else cell for cell in found]

    def _show_cells(self) -> None:
        grid = set(self._grid)
        shown = [f"cleaned({each}) as {each}" for each in self.all_columns if each not in grid]
        if grid:
            shown.append(f"{sql_list(self._grid)} as grid")
        self.run("read.show_cells", {"cleaned": ", ".join(shown)})

    def _too_long(self, row: int) -> DxduckError:
        return DxduckError(
            f"{self.place(row)} has a cell of more than {limits.CELL_CHARACTERS:,} "
            "characters, which is the limit. Look for an unclosed quote, or drop that column."
        )

    def _survey(self) -> None:
        """Drop repeated headers, count the rows, and refuse an empty table or a huge cell."""
        every = self.all_columns
        slots = {
            "cells": self.every_cell,
            "sizes": ", ".join(f"strlen({column})" for column in every),
            "lengths": ", ".join(f"length({column})" for column in every),
            "last": str(every[-1]),
        }
        headers = [column.header or None for column in every]
        most = limits.CELL_CHARACTERS
        [(self.origin.n_rows, n_bytes)] = self.run(
            "read.survey", slots, headers=headers, last_header=headers[-1]
        )
        # Bytes are quicker to count than characters, and never fewer.
        if (n_bytes or 0) > most:
            [(row,)] = self.run("read.first_too_long", slots, most=most)
            if row:
                raise self._too_long(row)
        if not self.origin.n_rows:
            raise DxduckError(f"{self.name} has a header and no rows. Add at least one.")
