"""Write a file so that it appears whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dxduck.messages import DxduckError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft's path beside `target`, and rename the draft to it on success."""
    if target.is_dir():
        raise DxduckError(f"{target} is a folder. Name a file.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".dxduck-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            # DuckDB would replay the old file's log into the new one.
            Path(f"{target}.wal").unlink(missing_ok=True)
            draft.replace(target)
    except OSError as error:
        raise DxduckError(f"{target} cannot be written: {error.strerror}.") from None
