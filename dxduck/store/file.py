"""A study's file: open it to read, or to make one change that is all or nothing."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from dxduck.common.messages import DxduckError, log
from dxduck.common.output import replacing
from dxduck.common.scratch import scratch_folder, sweep
from dxduck.common.system import IS_WINDOWS
from dxduck.db.database import Database
from dxduck.store import folding, judges, schema
from dxduck.store.holding import copy_with_log, held, log_of
from dxduck.store.refresh import refresh


class StudyFile:
    def __init__(
        self, path: Path, memory_limit: str | None = None, is_scratch: bool = False
    ) -> None:
        """`is_scratch`: nobody but dxduck will read it, so its views need no descriptions."""
        self.path, self.memory_limit, self._is_scratch = path, memory_limit, is_scratch
        self._copy: _Copy | None = None
        self._by_judges: dict[frozenset[str], _Copy] = {}

    @contextmanager
    def reading(self, *, suggests_upgrade: bool = True) -> Iterator[Database]:
        """Hold the file's read lock, and never change it: another version's is read in a copy."""
        self.require_file()
        with self._held(self.path) as database:
            if schema.is_current(database, self._version(database)):
                self._drop_upgraded_copy()
                yield database
                return
            if self._copy is None or self._copy.state != _state(self.path):
                if suggests_upgrade:
                    log.info(
                        "%s is from another version of dxduck, so it is read through a temporary "
                        "copy. `dxduck upgrade` brings the file itself up to date.",
                        self.path,
                    )
                self._drop_upgraded_copy()
                upgraded = _Copy(self.path)
                StudyFile(upgraded.path, self.memory_limit).upgrade()
                self._copy = upgraded
            with self._held(self._copy.path) as copy:
                yield copy

    @contextmanager
    def judged_by(self, names: Sequence[str]) -> Iterator[Database]:
        """Read the study as these judges alone score it, in a copy that has lost the others."""
        with self.reading() as database:
            chosen = frozenset(judges.find(database, name).judge for name in names)
            if chosen == judges.all_judges(database).keys():
                yield database
                return
            copy = self._by_judges.get(chosen)
            if copy is None or copy.state != _state(self.path):
                copy = _Copy(self.path)
                file = StudyFile(copy.path, self.memory_limit)
                # Not counted as a change, so that the study's validation stays current.
                with file.locked() as draft, file.transaction(draft):
                    judges.keep_only(draft, names)
                    refresh(draft)
                self._by_judges[chosen] = copy
            with self._held(copy.path) as judged:
                yield judged

    def require_file(self) -> None:
        if not self.path.is_file():
            raise DxduckError(f"There is no study at {self.path}. `dxduck load` creates one.")

    def close(self) -> None:
        """Remove the temporary copies that reading made."""
        self._drop_upgraded_copy()
        while self._by_judges:
            self._by_judges.popitem()[1].remove()

    def upgrade(self) -> bool:
        """Bring the file up to date, and return whether it needed that."""
        with self.locked() as database:
            is_due = not schema.is_current(database, self._version(database))
            with self.transaction(database):
                return is_due

    @contextmanager
    def locked(self, *, create: bool = False) -> Iterator[Database]:
        """Hold the file's write lock. A new file is removed if its first change fails."""
        if not create:
            self.require_file()
        sweep(self.path.parent)
        spilled = list(_spill_of(self.path).glob("duckdb_temp_*"))
        with self._held(self.path, read_only=False) as database:
            _remove_spilled(spilled)
            # Only under the lock is it safe to say that no other load has filled the file.
            is_new = create and not schema.stored_version(database, self.path)
            if not is_new:
                self._version(database)
            try:
                yield database
            except BaseException:
                if is_new:
                    _discard(self.path, database)
                raise

    @contextmanager
    def transaction(self, database: Database) -> Iterator[None]:
        """Commit at the end. After an error, closing the connection rolls everything back."""
        database.connection.begin()
        schema.upgrade(database, schema.stored_version(database, self.path), self._is_scratch)
        yield
        database.connection.commit()

    @contextmanager
    def change(self, database: Database, *, stays_folded: bool = False) -> Iterator[None]:
        """`stays_folded`: the change sets only cut-offs or attributes, so `folding` allows it."""
        with self.transaction(database):
            if not stays_folded:
                folding.unfold(database)
            yield
            refresh(database)
            database.run("store.count_change")

    @contextmanager
    def changing(self, *, stays_folded: bool = False) -> Iterator[Database]:
        with self.locked() as database, self.change(database, stays_folded=stays_folded):
            yield database

    @contextmanager
    def rebuilding(self) -> Iterator[tuple[Database | None, Path]]:
        """Yield the study, if there is one, and the path of a draft that then takes its place.

        The study is locked until it is replaced, so that no write to it is lost in between.
        """
        with ExitStack() as lock, replacing(self.path) as draft:
            lock.callback(self.close)
            if self.path.exists() and log_of(self.path).exists():
                # The log goes a moment before the file, so first let the file take it in.
                with suppress(DxduckError), self._held(self.path, read_only=False):
                    pass
            state = _state(self.path)
            reading = self.reading(suggests_upgrade=False)
            yield lock.enter_context(reading) if self._is_filled() else None, draft
            if _state(self.path) != state:  # it had no file to lock, or another build ended first
                raise DxduckError(
                    f"Another program wrote {self.path} during the build, so it stays. Build again."
                )
            if IS_WINDOWS:  # which replaces no open file, whoever has it open
                lock.close()

    def _drop_upgraded_copy(self) -> None:
        if self._copy:
            self._copy.remove()
            self._copy = None

    def _held(self, path: Path, *, read_only: bool = True) -> AbstractContextManager[Database]:
        return held(path, read_only=read_only, memory_limit=self.memory_limit)

    def _is_filled(self) -> bool:
        """A first load that was killed leaves a database with nothing in it."""
        if not self.path.exists():
            return False
        with self._held(self.path) as database:
            return bool(schema.stored_version(database, self.path))

    def _version(self, database: Database) -> int:
        if version := schema.stored_version(database, self.path):
            return version
        raise DxduckError(f"{self.path} is not a dxduck study yet. `dxduck load` fills it.")


class _Copy:
    """A study's copy in a scratch folder, which goes with it."""

    def __init__(self, original: Path) -> None:
        stack = ExitStack()
        self.remove = weakref.finalize(self, stack.close)
        self.state = _state(original)
        try:
            # Under the same name, since the analyst's views may name the database.
            self.path = stack.enter_context(scratch_folder()) / original.name
            copy_with_log(original, self.path)
        except OSError as error:
            self.remove()
            raise DxduckError(
                f"{original} cannot be copied to {gettempdir()}: {error.strerror}. "
                "Make room there, or name another folder in TMPDIR."
            ) from None


def _discard(path: Path, database: Database) -> None:
    """Remove a file before its lock is given up, so that no other load can have filled it."""
    if IS_WINDOWS:  # which removes no open file, whoever has it open
        database.connection.close()
    with suppress(PermissionError):
        log_of(path).unlink(missing_ok=True)
        path.unlink(missing_ok=True)


def _spill_of(path: Path) -> Path:
    """Where DuckDB puts what does not fit in memory."""
    return Path(f"{path}.tmp")


def _remove_spilled(files: Sequence[Path]) -> None:
    """What was there before the write lock was won is a killed command's."""
    for file in files:
        with suppress(OSError):
            file.unlink()
            file.parent.rmdir()  # with its last file


def _state(path: Path) -> list[tuple[int, int, int]]:
    found = [file.stat() for file in (path, log_of(path)) if file.exists()]
    return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in found]
