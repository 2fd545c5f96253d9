"""What all commands share: the study argument, messages on stderr, exit codes and printing."""

import logging
import shutil
import sys
from collections.abc import Callable, Collection
from functools import wraps
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import typer

from dxduck.cli.flags import flag
from dxduck.cli.help import HelpedCommand, HelpedGroup, titles
from dxduck.cli.repeated import overridden_values
from dxduck.common.messages import DxduckError, log
from dxduck.common.progress import paused, working
from dxduck.common.wording import in_shell
from dxduck.options.declaration import declared, parameters_and_options
from dxduck.present import blocks
from dxduck.present.formats import render
from dxduck.study import Study
from dxduck.version import __version__

CHECK_FAILED, BAD_INPUT = 1, 2
Command = Callable[..., None]

app = typer.Typer(
    cls=HelpedGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)

_Db = Annotated[Path, typer.Argument(metavar="DB", help="The study's DuckDB file.")]
Format = Annotated[
    Literal["table", "csv", "json", "markdown", "latex"],
    typer.Option("--format", help="csv and json hold every column, unrounded."),
]
MemoryLimit = Annotated[
    str | None,
    typer.Option(
        envvar="DXDUCK_MEMORY_LIMIT",
        metavar="SIZE",
        rich_help_panel="Memory",
        help="DuckDB's memory, such as 1GB; the rest spills to disk.",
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

    Start with `dxduck demo`; `dxduck COMMAND --help` has an example and every option.
    Exit status: 0 done, 1 a check or gate failed, 2 bad input.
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
            prefix = "note: " if record.levelno > logging.INFO else ""
            print(prefix + message, file=sys.stderr, flush=True)


class _Command(HelpedCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            with in_shell():
                for note in overridden_values(self, ctx, args):
                    print(f"note: {note}", file=sys.stderr)
        except DxduckError as error:
            print(f"error: {error}", file=sys.stderr)
            raise typer.Exit(BAD_INPUT) from None
        return super().parse_args(ctx, args)


def command(
    panel: str, name: str | None = None, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Add a command, with a flag for each of its `**options` but those it goes `without`.

    A first parameter `study` becomes the argument DB and --memory-limit.
    """

    def register(function: Command) -> Command:
        explicit, options = parameters_and_options(function)
        flags = declared(options).values() if options else []
        sections = titles(options) if options else {}
        parameters = [
            *explicit,
            *(flag(each, sections.get(each.name)) for each in flags if each.name not in without),
        ]
        has_study = explicit[0].name == "study"
        if has_study:
            limit = Parameter(
                "memory_limit", Parameter.KEYWORD_ONLY, default=None, annotation=MemoryLimit
            )
            parameters = [explicit[0].replace(name="db", annotation=_Db), *parameters[1:], limit]

        @wraps(function)
        def run(**arguments: Any) -> None:
            if has_study:
                path, limit = arguments.pop("db"), arguments.pop("memory_limit")
                arguments["study"] = Study(path, memory_limit=limit)
            _reporting(name or function.__name__, function, arguments)

        vars(run)["__signature__"] = Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name, cls=_Command, rich_help_panel=panel)(run)
        return function

    return register


def _reporting(name: str, function: Command, arguments: dict[str, Any]) -> None:
    handler = _Stderr()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with in_shell(), working(f"dxduck {name}"):
            function(**arguments)
    except BrokenPipeError:  # the reader, such as `head`, has enough
        raise
    except (DxduckError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def show(rows: pd.DataFrame, output_format: str, layout: blocks.Layout = blocks.query) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    text = render(rows, output_format, layout, width)
    with paused():
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))
        sys.stdout.buffer.flush()
