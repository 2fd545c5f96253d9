"""Progress on long jobs. It shows only in a terminal, on stderr, and leaves no trace."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

Step = TypeVar("Step")


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _task(description: str, total: int | None) -> Iterator["TaskID"]:
    display = _display()
    task = display.add_task(description, total=total)
    display.start()
    try:
        yield task
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show that a job of unknown length is running."""
    if sys.stderr.isatty():
        with _task(description, None):
            yield
    else:
        yield


def tracked(steps: Sequence[Step], description: str) -> Iterator[Step]:
    """Yield the steps, and show how many are done."""
    if not sys.stderr.isatty():
        yield from steps
        return
    with _task(description, len(steps)) as task:
        for step in steps:
            yield step
            _display().advance(task)
