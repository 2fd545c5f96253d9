"""How good is a diagnostic program, LLM, classifier or physician, and does one beat another?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dxduck.common.messages import DxduckError
from dxduck.version import __version__

if TYPE_CHECKING:
    from dxduck import stats
    from dxduck.analysis.plan import plan
    from dxduck.manifest import build, demo
    from dxduck.share.catalog import dictionary, measures
    from dxduck.study import Study, open
    from dxduck.study.analysis import Analysis
    from dxduck.study.evaluating import evaluate
    from dxduck.study.remote import connect

__all__ = [
    "Analysis",
    "DxduckError",
    "Study",
    "__version__",
    "build",
    "connect",
    "demo",
    "dictionary",
    "evaluate",
    "measures",
    "open",
    "plan",
    "stats",
]

# Imported on first use, because they are slow to import.
_MODULES = {
    "Analysis": "study",
    "Study": "study",
    "build": "manifest",
    "connect": "study.remote",
    "demo": "manifest",
    "dictionary": "share.catalog",
    "evaluate": "study.evaluating",
    "measures": "share.catalog",
    "open": "study",
    "plan": "analysis.plan",
}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("dxduck.stats")
    if name in _MODULES:
        return getattr(import_module(f"dxduck.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'dxduck' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
