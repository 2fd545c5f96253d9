"""Read a file by its extension, as rows or columns that are not yet in the database."""

import codecs
import gzip
import io
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from dxduck.common import limits
from dxduck.common.messages import DxduckError, log
from dxduck.options.preparing import FileOptions
from dxduck.read.files import labelled, workbook
from dxduck.read.files.delimited import delimited_rows
from dxduck.read.files.json_rows import json_columns
from dxduck.read.files.json_values import parse_documents
from dxduck.read.files.typed import Columns, Rows

JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
NOT_DELIMITED = (*JSON, *PARQUET, *workbook.SUFFIXES, *labelled.SUFFIXES)
# UTF-32 comes first, as its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def unpacked_path(path: Path) -> Path:
    return path.with_suffix("") if path.name.lower().endswith(".gz") else path


def suffix_of(path: Path) -> str:
    return unpacked_path(path).suffix.lower()


def refuse_misfits(name: str, suffix: str, options: FileOptions) -> None:
    for flag, value in (("--sheet", options["sheet"]), ("--hidden", options["hidden"])):
        if value is not None and suffix not in workbook.SUFFIXES:
            raise DxduckError(f"{flag} needs an xlsx workbook, and {name} is none.")
    if options["encoding"] and suffix in (*workbook.XLSX, *PARQUET):
        log.warning("%s states its own encoding, so --encoding changes nothing.", name)
    if options["stored"] and suffix not in (*workbook.SUFFIXES, *labelled.SUFFIXES):
        raise DxduckError(f"--stored needs an xlsx, Stata, SPSS or SAS file, and {name} is none.")
    if options["records"] is not None and suffix not in JSON:
        raise DxduckError(f"--records needs JSON, and {name} is none. --query reshapes any table.")


def file_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DxduckError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def unpacked(path: Path, content: bytes) -> bytes:
    if path == unpacked_path(path):
        return content
    most = min(limits.GZIP_BYTES, max(limits.GZIP_FREE_BYTES, limits.GZIP_RATIO * len(content)))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            if file.seek(most + 1) > most:  # measures it, and keeps none of it in memory
                raise DxduckError(
                    f"{path} unpacks to more than {most:,} bytes, which is the limit for a file "
                    "of its size. Unpack it yourself if that is right."
                )
            file.rewind()
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DxduckError(f"{path} is not a sound gzip file ({error}). Pack it again.") from None


def is_delimited(path: Path, content: bytes) -> bool:
    """Programs also save delimited text under the name of an old workbook."""
    suffix = suffix_of(path)
    return suffix not in NOT_DELIMITED or (
        suffix == ".xls" and not content.startswith(workbook.SIGNATURES)
    )


def parsed(
    path: Path,
    content: bytes,
    options: FileOptions,
    wanted: Collection[str],
    copy: Path,
    is_in_folder: bool = False,
) -> Rows | Columns:
    """Read the unpacked `content` of any file but Parquet. `copy` is a path to work in."""
    name = str(path)
    suffix = suffix_of(path)
    if is_delimited(path, content):
        return delimited_rows(name, decoded(name, content, options["encoding"]), wanted)
    if suffix in workbook.SUFFIXES:
        return workbook.sheet_rows(name, suffix, content, options, wanted)
    if suffix in labelled.SUFFIXES:
        copy.write_bytes(content)
        return labelled.labelled_rows(path, suffix, copy, options)
    document = json_document(path, content, options["encoding"])
    return json_columns(name, document, options["records"], wanted, is_in_folder)


def json_document(path: Path, content: bytes, encoding: str | None) -> Any:
    text = decoded(str(path), content, encoding)
    return parse_documents(str(path), text, is_lines=suffix_of(path) != ".json")


def decoded(name: str, content: bytes, encoding: str | None) -> str:
    marked = next((codec for mark, codec in _MARKS.items() if content.startswith(mark)), None)
    try:
        text = content.decode(encoding or marked or "utf-8").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        if encoding:
            raise DxduckError(f"{name} cannot be read with this --encoding: {error}.") from None
        text = _decode_windows(name, content.removeprefix(codecs.BOM_UTF8))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        if line > 1:  # one in the first line suggests UTF-16
            raise DxduckError(f"{name}, line {line} holds a NUL character. Delete it.")
        raise _not_text(name)
    if not text or text.isspace():
        raise DxduckError(f"{name} is empty. It needs a header and at least one row.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode_windows(name: str, content: bytes) -> str:
    try:
        text = content.decode("windows-1252")
    except UnicodeError:
        raise _not_text(name) from None
    if "\0" not in text:
        log.warning("%s is not UTF-8; read as windows-1252. --encoding names another.", name)
    return text


def _not_text(name: str) -> DxduckError:
    return DxduckError(
        f"{name} is not text in a known encoding. Save it as CSV, xlsx, Parquet, JSON, dta or sav "
        "with that extension (and .gz if it is gzipped), or give --encoding (such as utf-16-le)."
    )
