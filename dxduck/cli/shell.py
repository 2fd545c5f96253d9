"""What all commands share: the study argument, messages on stderr, exit codes and printing."""

import inspect
import logging
import shutil
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from dxduck.common.messages import DxduckError, log
from dxduck.present import blocks
from dxduck.present.formats import render
from dxduck.study import Study
from dxduck.version import __version__

CHECK_FAILED, BAD_INPUT = 1, 2
Command = Callable[..., None]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_Db = Annotated[Path, typer.Argument(metavar="DB", help="The study's DuckDB file.")]
MemoryLimit = Annotated[
    str | None,
    typer.Option(
        envvar="DXDUCK_MEMORY_LIMIT", help="DuckDB's memory, such as 1GB; the rest spills to disk."
    ),
]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"dxduck {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """How good is a diagnostic program, LLM, classifier or physician? Does one beat another?

    Start with `dxduck demo`. Exit status: 0 done, 1 a check or gate failed, 2 bad input.
    """


class _Stderr(logging.Handler):
    """Says each thing once, however many steps of a command notice it."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self.said:
            self.said.add(message)
            print(("note: " if record.levelno > logging.INFO else "") + message, file=sys.stderr)


def command(panel: str, name: str | None = None) -> Callable[[Command], Command]:
    """Add a command. A first parameter `study` becomes the argument DB and --memory-limit."""

    def register(function: Command) -> Command:
        first, *rest = inspect.signature(function).parameters.values()
        has_study = first.name == "study"

        @wraps(function)
        def run(**arguments: Any) -> None:
            if has_study:
                path, limit = arguments.pop("db"), arguments.pop("memory_limit")
                arguments["study"] = Study(path, memory_limit=limit)
            _reporting(function, arguments)

        if has_study:
            limit = inspect.Parameter(
                "memory_limit", first.KEYWORD_ONLY, default=None, annotation=MemoryLimit
            )
            parameters = [first.replace(name="db", annotation=_Db), *rest, limit]
            vars(run)["__signature__"] = inspect.Signature(parameters)
            run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name, rich_help_panel=panel)(run)
        return function

    return register


def _reporting(function: Command, arguments: dict[str, Any]) -> None:
    handler, level = _Stderr(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        function(**arguments)
    except BrokenPipeError:  # the reader, such as `head`, has enough
        raise
    except (DxduckError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def flags(arguments: dict[str, Any], *left_out: str) -> dict[str, Any]:
    """Return a command's `locals()` as keyword arguments for the method of the same name."""
    own = ("study", "output_format", *left_out)
    return {
        name: value for name, value in arguments.items() if name not in own and value is not None
    }


def show(rows: pd.DataFrame, output_format: str, layout: blocks.Layout = blocks.query) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    text = render(rows, output_format, layout, width)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()
