"""Many files as one table, in which the columns `file` and `folder` say where each row is from.

Those columns are read only where a flag names them. Rows are numbered through the folder in natural
order (c9, c10), and the study records one checksum for all the files.
"""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.progress import tracked
from dxduck.db.database import Database
from dxduck.options.preparing import FileOptions
from dxduck.read.files import formats
from dxduck.read.files.header import fold, is_unnamed
from dxduck.read.files.json_records import OUTER
from dxduck.read.files.json_rows import JsonFile, records_table
from dxduck.read.files.typed import Columns, Part, Rows, Typed, check_width, put_parquet

FILE, FOLDER = "file", "folder"
_TABLES = (".csv", ".tsv", ".eval", *formats.NOT_DELIMITED)
_TEXTS = (".txt", ".md")
_NOTES = ("readme", "license", "licence")


@dataclass(frozen=True)
class Folder:
    name: str
    root: Path
    files: list[Path]
    holds_answers: bool = False  # whether each text file is one answer, and no table

    @classmethod
    def of(cls, root: Path, may_hold_answers: bool = False) -> Self:
        """Take the tables in a folder and below it; where there are none, its text files."""
        found = sorted(_visible_files(root), key=_in_natural_order)
        tables = [file for file in found if formats.suffix_of(file) in _TABLES]
        not_notes = [file for file in found if file.stem.lower() not in _NOTES]
        files = tables or [file for file in not_notes if formats.suffix_of(file) in _TEXTS]
        if not files:
            raise DxduckError(f"{root} holds no file to read, such as .csv, .json or .txt.")
        kept = set(files)
        if others := [file for file in not_notes if file not in kept]:
            names = listed((file.relative_to(root) for file in others), most=5)
            log.warning("%s: %s not read: %s.", root, counted(len(others), "file"), names)
        return cls(str(root), root, files, may_hold_answers and not tables)

    @classmethod
    def of_files(cls, files: Sequence[Path]) -> Self:
        root = Path(os.path.commonpath([file.absolute().parent for file in files]))
        others = counted(len(files) - 1, "other file")
        return cls(f"{files[0]} and {others}", root, list(files))


def _visible_files(root: Path) -> Iterator[Path]:
    """Hidden files are passed over, and so are the locks of open workbooks."""

    def refuse(error: OSError) -> None:
        raise DxduckError(f"{error.filename} cannot be read: {error.strerror}. Check the path.")

    seen = set()
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:  # a link may lead back
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(folder, name) for name in names if not name.startswith((".", "~$")))


def _in_natural_order(file: Path) -> list[str]:
    """case_9 comes before case_10, which matters to --case-by-order."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)), str(file)]


def joined(
    database: Database, folder: Folder, options: FileOptions, wanted: Collection[str], copy: Path
) -> Columns:
    for suffix, file in {formats.suffix_of(file): file for file in folder.files}.items():
        formats.refuse_misfits(str(file), suffix, options)
    digest = hashlib.sha256()
    encoding = options["encoding"]
    files = _contents(folder, digest.update)
    if options["records"] is not None:
        documents = [
            JsonFile(str(file), formats.json_document(file, content, encoding), origin)
            for file, content, origin in files
        ]
        table = records_table(folder.name, documents, options["records"])
    else:
        joining = _Joined(folder.name)
        for file, content, origin in files:
            if folder.holds_answers:
                text = formats.decoded(str(file), content, encoding) if content.strip() else ""
                part = Columns.of(str(file), [{"answer": text}], parts=[Part(1, str(file))])
            else:
                part = _table_of(database, file, content, options, wanted, copy)
            joining.add(part, origin)
        table = joining.finished()
    table.typed.sha256 = digest.hexdigest()
    return table


def _contents(
    folder: Folder, add_to_checksum: Callable[[bytes], None]
) -> Iterator[tuple[Path, bytes, dict[str, str]]]:
    """Yield each file with its unpacked content, and the columns that name the file."""
    root = folder.root.absolute()
    is_nested = len({file.parent for file in folder.files}) > 1
    for file in tracked(folder.files, "Reading files"):
        content = formats.file_bytes(file)
        below = file.absolute().parent.relative_to(root).as_posix() if is_nested else "."
        add_to_checksum(os.fsencode(f"{below}/{file.name}\0{len(content)}\0"))
        add_to_checksum(content)
        origin = {FILE: formats.unpacked_path(file).stem}
        if is_nested:
            origin[FOLDER] = below
        yield file, formats.unpacked(file, content), origin


def _table_of(
    database: Database,
    file: Path,
    content: bytes,
    options: FileOptions,
    wanted: Collection[str],
    copy: Path,
) -> Columns:
    if formats.suffix_of(file) in formats.PARQUET:
        copy.write_bytes(content)
        table: Rows | Columns = Rows(
            put_parquet(database, str(file), copy), database.run("read.all_rows")
        )
    else:
        table = formats.parsed(file, content, options, wanted, copy, is_in_folder=True)
    if isinstance(table, Columns):
        return table
    typed = table.typed
    skipped = set(table.skipped)
    blank = [""] * len(typed.headers)
    # As in a single file, a repeated header and the end of a chat's fence are no rows.
    no_rows = [[header.strip() for header in typed.headers], ["```", *blank[1:]]]
    rows = [
        blank if number in skipped or [cell.strip() for cell in row] in no_rows else row
        for number, row in enumerate(table.padded(), table.first_row)
    ]
    typed.parts = [Part(1, typed.name, table.first_row)]
    if not rows:
        raise DxduckError(f"{file} has a header and no rows. Add one, or take the file out.")
    return Columns(typed, [list(cells) for cells in zip(*rows, strict=True)])


class _Joined:
    """Columns meet by their headers, whatever their order and letter case in each file."""

    def __init__(self, name: str) -> None:
        self._typed = Typed(name, [])
        self._values: list[list[Any]] = []
        self._places: dict[str, int] = {}
        self._files: list[tuple[str, bool, set[int]]] = []  # name, is one record, places
        self._n_rows = 0

    def add(self, table: Columns, origin: dict[str, str]) -> None:
        typed = table.typed
        joined_typed = self._typed
        n_rows = len(table.values[0])
        taken = {fold(header) for header in typed.headers}
        origin = {(OUTER + name if name in taken else name): text for name, text in origin.items()}
        is_one_record = typed.parts[:1] == [Part(1, typed.name)]
        is_filled = [
            is_one_record or any(map(_is_filled, row)) for row in zip(*table.values, strict=True)
        ]
        places: set[int] = set()
        for header, text in origin.items():
            places.add(self._extend(header, [text if each else None for each in is_filled]))
        for index, (header, values) in enumerate(zip(typed.headers, table.values, strict=True)):
            if is_unnamed(header.strip()):
                continue
            if self._places.get(fold(header)) in places:
                raise DxduckError(
                    f"{typed.name} has several columns {quoted(header)}. Rename them."
                )
            place = self._extend(header, values)
            places.add(place)
            self._carry_doubts(typed, index, place)
        self._files.append((typed.name, is_one_record, places))
        parts = typed.parts or [Part(1, typed.name, 1)]
        joined_typed.parts += [part._replace(start=part.start + self._n_rows) for part in parts]
        joined_typed.added_headers.update(origin, typed.added_headers)
        joined_typed.origin_headers.update(origin, typed.origin_headers)
        joined_typed.inherited_headers |= typed.inherited_headers
        joined_typed.source_header = joined_typed.source_header or typed.source_header
        joined_typed.document = joined_typed.document or typed.document
        self._n_rows += n_rows

    def finished(self) -> Columns:
        typed = self._typed
        for place, (header, values) in enumerate(zip(typed.headers, self._values, strict=True)):
            values += [None] * (self._n_rows - len(values))
            if lacking := [(name, is_one) for name, is_one, has in self._files if place not in has]:
                others = f", nor do {len(lacking) - 1:,} more files" if len(lacking) > 1 else ""
                problem = f"{lacking[0][0]} has no {quoted(header)}{others}"
                typed.doubts.warnings[place] = f"{problem}. It is read as blank there."
                # One case's record may well lack an answer, but a table does not lack a column.
                if not all(is_one for _, is_one in lacking):
                    typed.doubts.refusals[place] = (
                        f"{problem}. Give every file that column, or load them apart."
                    )
        return Columns(typed, self._values)

    def _extend(self, header: str, values: list[Any]) -> int:
        place = self._places.setdefault(fold(header), len(self._values))
        if place == len(self._values):
            check_width(self._typed.name, place + 1)
            self._typed.headers.append(header)
            self._values.append([])
        column = self._values[place]
        column += [None] * (self._n_rows - len(column))
        column += values
        return place

    def _carry_doubts(self, typed: Typed, index: int, place: int) -> None:
        doubts, kept = typed.doubts, self._typed.doubts
        if index in doubts.errors:
            kept.errors.setdefault(place, set()).update(doubts.errors[index])
        if index in doubts.warnings:
            kept.warnings.setdefault(place, doubts.warnings[index])
        if index in doubts.hidden:
            kept.hidden.add(place)
        if index in doubts.dressed:
            kept.dressed.add(place)


def _is_filled(value: Any) -> bool:
    return value is not None and (not isinstance(value, str) or bool(value.strip()))
