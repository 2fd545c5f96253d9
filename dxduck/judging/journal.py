"""Verdicts wait in a file beside the study until it holds them, so that nothing can lose them."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from threading import Lock
from typing import Any

from dxduck.common import locks
from dxduck.common.messages import DxduckError, quoted
from dxduck.store.judges import Judge

_OWNER_ONLY = 0o600

Ruling = tuple[Any, ...]  # the two texts that say what was ruled on, and then the verdict


class Journal:
    """One judge's verdicts of one kind with one model and prompt, a line of JSON each."""

    def __init__(self, study: Path, judge: Judge, suffix: str = "") -> None:
        digest = hashlib.sha256(json.dumps(astuple(judge)).encode()).hexdigest()
        self.path = study.with_name(f"{study.name}.{digest[:12]}{suffix}.verdicts")
        self._lock = Lock()

    def add(self, *rulings: Ruling) -> None:
        # A line starts with its line break, so that one cut short cannot spoil the next.
        lines = "".join(f"\n{json.dumps(ruling)}" for ruling in rulings)
        try:
            with self._lock, open(self.path, "a", encoding="ascii", opener=_private) as file:
                file.write(lines)
        except OSError as error:
            raise DxduckError(f"{self.path} cannot be written: {error.strerror}.") from None

    def rulings(self) -> list[Ruling]:
        """Return the last ruling on each pair or answer."""
        found = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError, TypeError):
                first, second, *verdict = json.loads(line)
                found[first, second] = (first, second, *verdict)
        return list(found.values())

    @contextmanager
    def closed(self) -> Iterator[list[Ruling]]:
        """Yield the rulings, and let a late reply wait until they have been dealt with."""
        with self._lock:
            yield self.rulings()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


class Journals:
    """Where a study's journals lie. A draft's lie beside the study that it is to become.

    A draft's are used in a `with` block, which ends once the draft has become the study. They stay
    claimed until then, and stay on disk if the block fails.
    """

    def __init__(self, study: Path, *, is_draft: bool = False) -> None:
        self._study = study.absolute()
        self._is_draft = is_draft
        self._stored: list[Journal] = []
        self._claimed: set[Judge] = set()
        self._claims = ExitStack()

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._claims:
            if error is None:
                for journal in self._stored:
                    journal.remove()

    def of(self, judge: Judge, suffix: str) -> Journal:
        return Journal(self._study, judge, suffix)

    @contextmanager
    def claiming(self, judge: Judge) -> Iterator[None]:
        """Be the only run of this judge on the study, so that no pair is paid for twice."""
        with ExitStack() as claim:
            if judge not in self._claimed:
                path = Journal(self._study.resolve(), judge).path
                try:
                    claim.enter_context(locks.claimed(path))
                except TimeoutError:
                    raise DxduckError(
                        f"Another run is asking {quoted(judge.judge)} about {self._study.name}. "
                        "Wait for it to end; the same command then asks only for what is missing."
                    ) from None
                except OSError as error:
                    raise DxduckError(f"{path} cannot be written: {error.strerror}.") from None
            if self._is_draft:
                self._claimed.add(judge)
                self._claims.push(claim.pop_all())
            yield

    def mark_stored(self, journal: Journal) -> None:
        if self._is_draft:
            self._stored.append(journal)
        else:
            journal.remove()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY)
