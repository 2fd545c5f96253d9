"""How good is a diagnostic program, LLM, classifier or physician, and does one beat another?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dxduck.analysis.api import Analysis
from dxduck.messages import DxduckError
from dxduck.study import FilePath, Study
from dxduck.version import __version__

if TYPE_CHECKING:
    from dxduck import stats
    from dxduck.manifest import build, demo
    from dxduck.share.catalog import dictionary
    from dxduck.share.engines import connect

__all__ = [
    "Analysis",
    "DxduckError",
    "Study",
    "__version__",
    "build",
    "connect",
    "demo",
    "dictionary",
    "open",
    "stats",
]

# Imported on first use, because they are slow to import.
_LAZY = {
    "build": "dxduck.manifest",
    "demo": "dxduck.manifest",
    "connect": "dxduck.share.engines",
    "dictionary": "dxduck.share.catalog",
}


def open(path: FilePath, *, memory_limit: str | None = None) -> Study:
    """Return the study at `path`. The first load creates its file."""
    return Study(path, memory_limit=memory_limit)


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("dxduck.stats")
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'dxduck' has no attribute {name!r}")
