"""How dxduck speaks to its user: one error type, and a log for what is said aloud."""

import logging
from collections.abc import Iterable

from dxduck.common.wording import in_callers_words


def _reword(record: logging.LogRecord) -> bool:
    record.msg, record.args = in_callers_words(record.getMessage()), ()
    return True


log = logging.getLogger("dxduck")
log.addFilter(_reword)


class DxduckError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(in_callers_words(message))


def quoted(text: object) -> str:
    """Show a user's text in a message: short, and with control characters escaped."""
    shown = str(text)
    return repr(shown if len(shown) <= 80 else shown[:77] + "...")


def listed(texts: Iterable[object], most: int = 12) -> str:
    names = [quoted(text) for text in texts]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "none") + rest


def from_to(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def require_choice(what: str, value: str, choices: Iterable[str]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise DxduckError(f"Unknown {what} {quoted(value)}. Choose from {', '.join(allowed)}.")
