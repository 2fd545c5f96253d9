"""How dxduck speaks to its user: one error type, and a log for what is said aloud."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dxduck.common.notes import MOST_NAMED, arranged, first_few
from dxduck.common.wording import in_callers_words

_held = ContextVar[list[str] | None]("held notes", default=None)


def _hold_or_reword(record: logging.LogRecord) -> bool:
    held = _held.get()
    if held is not None and record.levelno == logging.WARNING:
        # Formatting a note would lose its mark.
        arguments = record.args if isinstance(record.args, tuple) else ()
        whole = arguments[0] if record.msg == "%s" else None
        held.append(whole if isinstance(whole, str) else record.getMessage())
        return False
    record.msg = in_callers_words(record.getMessage())
    record.args = ()
    return True


log = logging.getLogger("dxduck")
log.addFilter(_hold_or_reword)


@contextmanager
def gathering_notes() -> Iterator[None]:
    """Hold the log's warnings until the outermost block ends, then say them as `arranged`."""
    if _held.get() is not None:
        yield
        return
    token = _held.set([])
    try:
        yield
    finally:
        try:
            say_held_notes()
        finally:
            _held.reset(token)


def held_notes() -> list[str]:
    return list(_held.get() or [])


def say_held_notes() -> None:
    """Call this before a step that a note might make the user interrupt."""
    held = _held.get() or []
    token = _held.set(None)
    try:
        for note in arranged(held):
            log.warning("%s", note)
    finally:
        held.clear()
        _held.reset(token)


class DxduckError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(in_callers_words(message))


def quoted(text: object) -> str:
    """Show a user's text in a message: short, and with control characters escaped."""
    shown = str(text)
    return repr(shown if len(shown) <= 80 else shown[:77] + "...")


def listed(texts: Iterable[object], most: int = MOST_NAMED) -> str:
    return first_few(map(quoted, texts), most) or "none"


def and_list(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = items
    return f" {conjunction} ".join(filter(None, [", ".join(others), last]))


def from_to(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def require_choice(what: str, value: str, choices: Iterable[str]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise DxduckError(f"Unknown {what} {quoted(value)}. Choose from {', '.join(allowed)}.")
