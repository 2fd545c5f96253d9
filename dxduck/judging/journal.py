"""Verdicts wait in a file beside the study until it holds them, so that nothing can lose them."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from threading import Lock

from dxduck.common.messages import DxduckError
from dxduck.store.judges import Judge

_OWNER_ONLY = 0o600


@dataclass(frozen=True)
class Ruling:
    listed: str
    diagnosis: str
    is_match: bool
    grade: int | None


class Journal:
    """One judge's verdicts with one model and prompt, a line of JSON each."""

    def __init__(self, study: Path, judge: Judge) -> None:
        digest = hashlib.sha256(json.dumps(astuple(judge)).encode()).hexdigest()
        self.path = study.with_name(f"{study.name}.{digest[:12]}.verdicts")
        self._lock = Lock()

    def add(self, *rulings: Ruling) -> None:
        # A line starts with its line break, so that one cut short cannot spoil the next.
        lines = "".join(f"\n{json.dumps(astuple(ruling))}" for ruling in rulings)
        try:
            with self._lock, open(self.path, "a", encoding="ascii", opener=_private) as file:
                file.write(lines)
        except OSError as error:
            raise DxduckError(f"{self.path} cannot be written: {error.strerror}.") from None

    def rulings(self) -> list[Ruling]:
        found = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError, TypeError):
                found.append(Ruling(*json.loads(line)))
        return found

    @contextmanager
    def closed(self) -> Iterator[list[Ruling]]:
        """Yield the rulings, and let a late reply wait until they have been dealt with."""
        with self._lock:
            yield self.rulings()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


class Journals:
    """Where a study's journals lie. A draft's lie beside the study that it is to become."""

    def __init__(self, study: Path, *, is_draft: bool = False) -> None:
        self._study, self._is_draft = study.absolute(), is_draft
        self._stored: list[Journal] = []

    def of(self, judge: Judge) -> Journal:
        return Journal(self._study, judge)

    def mark_stored(self, journal: Journal) -> None:
        self._stored.append(journal)
        if not self._is_draft:
            self.remove_stored()

    def remove_stored(self) -> None:
        while self._stored:
            self._stored.pop().remove()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY)
