"""The commands that print a report's numbers again."""

import inspect
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

_OF_CASES = ("where", "judge", "audit", "reference", "source")
OF_INTERVALS = ("level", "seed", "resamples", "cluster", "fixed_readers")


@dataclass(frozen=True)
class Commands:
    """Gives each command those of a report's options that it takes."""

    api: type  # has a method for each command, whose keywords are its flags
    file: str
    options: Mapping[str, object]

    def line(self, command: str, /, *arguments: str, **flags: object) -> str:
        """A flag given as None is left out, whatever the report's options say."""
        taken = inspect.signature(getattr(self.api, command.replace("-", "_"))).parameters
        has_intervals = flags.get("ci") or "ci" not in taken
        shared = [*_OF_CASES, *OF_INTERVALS] if has_intervals else _OF_CASES
        given = {name: self.options[name] for name in shared if name in taken} | flags
        if given.get("judge") == [] and not given.get("audit"):
            return ""  # no flag asks for no judge at all, and a wrong command is worse than none
        words = [
            word
            for name, value in given.items()
            if value is not None and value != taken[name].default
            for word in _flag(name, value)
        ]
        words += ["--format", "csv"]
        positional = [self.file, *arguments]
        is_like_a_flag = any(each.startswith("-") for each in positional)
        words = [*words, "--", *positional] if is_like_a_flag else [*positional, *words]
        return " ".join(["dxduck", command, *map(_quoted, words)])


def _flag(name: str, value: object) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if value is True:
        yield flag
    elif isinstance(value, str) or not isinstance(value, Sequence):
        yield from (flag, str(value))
    elif value and not isinstance(value[0], str):  # numbers come in one flag
        yield from (flag, ",".join(map(str, value)))
    else:
        yield from (word for each in value for word in (flag, each))


def _quoted(word: str) -> str:
    """Double quotes keep a query's own quotes readable, and serve on Windows too."""
    quoted = shlex.quote(word)
    return quoted if quoted == word or re.search(r'["$`\\!]', word) else f'"{word}"'


def literal(text: str) -> str:
    """Return text as a string of SQL."""
    return "'" + text.replace("'", "''") + "'"
