"""The Python API, which the command line and the manifest call."""

from dxduck.study.analysis import Analysis
from dxduck.study.stored import Study, open

__all__ = ["Analysis", "Study", "open"]
