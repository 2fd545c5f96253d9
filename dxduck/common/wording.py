"""Messages are written with the command line's flags. A Python caller reads them as keywords."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import is_typeddict

from dxduck.options import analysing, delivering, judging, planning, preparing
from dxduck.options.declaration import Declared, declared

_in_shell = ContextVar("in_shell", default=False)
_FLAG = r"(?<![\w/.-])--(?P<flag>[a-z][a-z-]*)(?: (?P<value>[\w-]+|[,.](?!\w)))?"
USERS_TEXT = r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
_COMMAND = r"`dxduck (?P<command>[a-z-]+)(?P<flags>[^`]*)`"


@contextmanager
def in_shell() -> Iterator[None]:
    token = _in_shell.set(True)
    try:
        yield
    finally:
        _in_shell.reset(token)


def in_callers_words(message: str) -> str:
    return message if _in_shell.get() else in_pythons_words(message)


def in_pythons_words(message: str) -> str:
    """Turn --layout list into `layout='list'`, and `dxduck set --only` into `set(only=...)`."""
    return re.sub(f"{USERS_TEXT}|{_COMMAND}|{_FLAG}", _reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["command"]:
        keywords = (_keyword(flag)[0] for flag in re.finditer(_FLAG, found["flags"]))
        arguments = ", ".join(each if "=" in each else f"{each}=..." for each in keywords)
        return f"`{found['command'].replace('-', '_')}({arguments})`"
    if not found["flag"]:
        return found[0]
    keyword, rest = _keyword(found)
    return f"`{keyword}` {rest}" if rest else f"`{keyword}`"


def _keyword(found: re.Match[str]) -> tuple[str, str | None]:
    """Return a flag as a keyword, and the word after it unless that is its value."""
    name = found["flag"].replace("-", "_")
    word = found["value"]
    options = _options()[name]
    if word == "none" or any(word in each.choices for each in options):
        return f"{name}={word!r}", None
    return f"{name}=True" if any(each.kind is bool for each in options) else name, word


@cache
def _options() -> dict[str, list[Declared]]:
    by_name = defaultdict(list)
    for module in (preparing, analysing, delivering, judging, planning):
        for options in filter(is_typeddict, vars(module).values()):
            for name, each in declared(options).items():
                by_name[name].append(each)
    return by_name
