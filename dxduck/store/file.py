"""A study's file: open it to read, or to make one change that is all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dxduck.common.messages import DxduckError
from dxduck.db.database import Database, connect
from dxduck.store import schema
from dxduck.store.refresh import refresh


@dataclass(frozen=True)
class StudyFile:
    path: Path
    memory_limit: str | None = None

    @contextmanager
    def reading(self) -> Iterator[Database]:
        self._require_file()
        with connect(self.path, read_only=True, memory_limit=self.memory_limit) as database:
            if self._version(database) == len(schema.MIGRATIONS):
                yield database
                return
        with self.locked() as database, self.transaction(database):
            pass  # opening the transaction migrates
        with self.reading() as database:
            yield database

    @contextmanager
    def locked(self, *, create: bool = False) -> Iterator[Database]:
        """Hold the file's write lock. A new file is removed if its first change fails."""
        if not create:
            self._require_file()
        with connect(self.path, read_only=False, memory_limit=self.memory_limit) as database:
            # Only under the lock is it safe to say that no other load has filled the file.
            is_new = create and not schema.stored_version(database, self.path)
            if not is_new:
                self._version(database)
            try:
                yield database
            except BaseException:
                if is_new:
                    database.connection.close()
                    self.path.unlink(missing_ok=True)
                    Path(f"{self.path}.wal").unlink(missing_ok=True)
                raise

    @contextmanager
    def transaction(self, database: Database) -> Iterator[None]:
        """Commit at the end. After an error, closing the connection rolls everything back."""
        version = schema.stored_version(database, self.path)
        database.connection.begin()
        schema.upgrade(database, version)
        if 0 < version < len(schema.MIGRATIONS):
            refresh(database)
        yield
        database.connection.commit()

    @contextmanager
    def change(self, database: Database) -> Iterator[None]:
        with self.transaction(database):
            yield
            refresh(database)

    @contextmanager
    def changing(self) -> Iterator[Database]:
        with self.locked() as database, self.change(database):
            yield database

    def _require_file(self) -> None:
        if not self.path.is_file():
            raise DxduckError(f"There is no study at {self.path}. `dxduck load` creates one.")

    def _version(self, database: Database) -> int:
        if version := schema.stored_version(database, self.path):
            return version
        raise DxduckError(f"{self.path} is not a dxduck study yet. `dxduck load` fills it.")
