"""The command line: each command parses its flags, calls one function of the API, and prints."""

# Importing these adds their commands, in the order that --help shows.
from dxduck.cli import prepare, judge, measure, decide, deliver  # noqa: F401, I001
from dxduck.cli.shell import app

__all__ = ["app"]
