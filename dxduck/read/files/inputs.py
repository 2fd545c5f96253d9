"""Read a file, a folder or a DataFrame into the temporary table `typed`."""

import hashlib
import os
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from tempfile import gettempdir

import pandas as pd

from dxduck.common.messages import DxduckError
from dxduck.common.scratch import scratch_folder
from dxduck.db.database import Database
from dxduck.options.preparing import FileOptions
from dxduck.read.files import formats, harness_logs
from dxduck.read.files.delimited import delimited_rows, put_regular
from dxduck.read.files.folders import Folder, joined
from dxduck.read.files.plain_text import copy_plain
from dxduck.read.files.query import run_query
from dxduck.read.files.typed import Columns, Typed, put_columns, put_frame, put_parquet, put_rows

Data = str | PathLike[str] | pd.DataFrame
Input = Data | Folder | Columns


def stem_of(data: Input) -> str | None:
    """Return the name that a source takes from it."""
    if isinstance(data, pd.DataFrame):
        return None
    if isinstance(data, Columns):
        path = Path(data.typed.name)
    else:
        path = data.root if isinstance(data, Folder) else Path(data)
    return path.resolve().name if path.is_dir() else formats.unpacked_path(path).stem


def read_typed(
    database: Database, data: Input, options: FileOptions, wanted: Collection[str]
) -> Typed:
    """`wanted` holds the folded column names that give the header row away."""
    typed = _read(database, data, options, wanted)
    return typed if options["query"] is None else run_query(database, typed, options["query"])


def _read(database: Database, data: Input, options: FileOptions, wanted: Collection[str]) -> Typed:
    if isinstance(data, pd.DataFrame):
        formats.refuse_misfits("a DataFrame", "", options)
        return put_frame(database, data)
    if isinstance(data, Columns):
        return put_columns(database, data, wanted)
    if not isinstance(data, Folder) and Path(data).is_dir():
        data = Folder.of(Path(data))
    files = data.files if isinstance(data, Folder) else [Path(data)]
    name = data.name if isinstance(data, Folder) else str(files[0])
    if options["records"] is None and (logs := harness_logs.inspect_logs(files)):
        return put_columns(database, harness_logs.read(name, logs).table, wanted)
    try:
        with scratch_folder() as folder:
            # DuckDB reads a copy under a plain name: it would take `[1]` in a name for a pattern.
            copy = Path(folder, "copy")
            if isinstance(data, Folder):
                return put_columns(database, joined(database, data, options, wanted, copy), wanted)
            return _read_file(database, files[0], options, wanted, copy)
    except OSError as error:
        raise DxduckError(
            f"{name} cannot be copied to the temporary folder {gettempdir()}: {error.strerror}. "
            "Make room there, or name another folder in TMPDIR."
        ) from None


def _read_file(
    database: Database, path: Path, options: FileOptions, wanted: Collection[str], copy: Path
) -> Typed:
    formats.refuse_misfits(str(path), formats.suffix_of(path), options)
    is_text = path.suffix.lower() not in (".gz", *formats.NOT_DELIMITED)
    plain_sha256 = _copy_if_plain(path, copy) if is_text and not options["encoding"] else None
    if plain_sha256 and (typed := put_regular(database, str(path), copy, wanted)):
        typed.sha256 = plain_sha256
        return typed
    content = formats.file_bytes(path)
    sha256 = hashlib.sha256(content).hexdigest()
    content = formats.unpacked(path, content)
    is_irregular = plain_sha256 is not None  # `put_regular` has turned it down already
    typed = _read_content(database, path, content, options, wanted, copy, is_irregular)
    typed.sha256 = sha256
    return typed


def _copy_if_plain(path: Path, copy: Path) -> str | None:
    """Copy ordinary UTF-8 without holding it in memory, and return its checksum."""
    if not (os.access(path, os.R_OK) and path.is_file()):  # a pipe can be read only once
        return None
    with path.open("rb") as file, copy.open("wb") as plain:
        return copy_plain(file, plain)


def _read_content(
    database: Database,
    path: Path,
    content: bytes,
    options: FileOptions,
    wanted: Collection[str],
    copy: Path,
    is_irregular: bool,
) -> Typed:
    name = str(path)
    if formats.suffix_of(path) in formats.PARQUET:
        copy.write_bytes(content)
        return put_parquet(database, name, copy)
    if not formats.is_delimited(path, content):
        table = formats.parsed(path, content, options, wanted, copy)
        if isinstance(table, Columns):
            return put_columns(database, table, wanted)
        return put_rows(database, table, copy)
    text = formats.decoded(name, content, options["encoding"])
    if not is_irregular and "\n\n" not in text:  # DuckDB drops blank lines without counting them
        copy.write_text(text, encoding="utf-8", newline="")
        if typed := put_regular(database, name, copy, wanted):
            return typed
    return put_rows(database, delimited_rows(name, text, wanted), copy)
