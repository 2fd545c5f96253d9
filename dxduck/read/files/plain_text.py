"""Copy a file of ordinary text in pieces, so that its size does not matter."""

import codecs
import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import numpy as np

_PIECE_BYTES = 1 << 22


def copy_plain(file: BinaryIO, copy: BinaryIO) -> str | None:
    """Copy it with Unix line ends and no byte order mark, and return its SHA-256.

    Return None instead for anything but UTF-8 with no NUL character and no blank line.
    """
    digest = hashlib.sha256()
    mark = codecs.BOM_UTF8
    with ThreadPoolExecutor(1) as hasher:
        while piece := file.read(_PIECE_BYTES) + file.readline():
            hashing = hasher.submit(digest.update, piece)
            lines = piece.removeprefix(mark)
            mark = b""
            if b"\r" in lines:
                lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if lines.startswith(b"\n") or _has_blank_line(lines) or b"\0" in lines:
                return None
            if not (lines.isascii() or _is_utf8(lines)):
                return None
            copy.write(lines)
            hashing.result()
    return digest.hexdigest()


def count_lines(path: Path) -> int:
    n_ends, last = 0, b"\n"
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            n_ends += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            last = piece[-1:]
    return n_ends + (last != b"\n")


def _has_blank_line(content: bytes) -> bool:
    is_end = np.frombuffer(content, np.uint8) == ord("\n")  # five times as fast as `in`
    return bool((is_end[1:] & is_end[:-1]).any())


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeError:
        return False
    return True
