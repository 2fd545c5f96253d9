"""A method's docstring, from its command's examples and its options' own help."""

import inspect
import re
import shlex
from collections.abc import Callable, Mapping

from dxduck.common.wording import in_pythons_words
from dxduck.options.declaration import REQUIRED, Declared, declared
from dxduck.options.examples import EXAMPLES

_REPEATABLE = re.compile(r"^Repeatable; |; repeatable(?=\.)")


def documented(method: Callable[..., object], options: type) -> str:
    name = method.__name__
    known = declared(options)
    is_of_study = method.__qualname__ != name
    examples = (shlex.split(each)[2:] for each in EXAMPLES.get(name.replace("_", "-"), ()))
    calls = [
        _call(name, words, known)
        for words in examples
        if words[0].endswith(".duckdb") == is_of_study
    ]
    sections = {"Example:": calls, "Keywords:": list(map(_keyword, known.values()))}
    listed = ("\n    ".join([title, *lines]) for title, lines in sections.items() if lines)
    return "\n\n".join([inspect.cleandoc(method.__doc__ or ""), *listed])


def _keyword(each: Declared) -> str:
    text, default = each.option.help, each.option.default
    text = _REPEATABLE.sub("", text)  # only a flag is repeated
    parts = [f"{each.name}:", in_pythons_words(text) if "--" in text or "`" in text else text]
    if each.choices:
        parts.append(f"One of {', '.join(map(repr, each.choices))}.")
    if each.item_kind:
        parts.append("One, or a list.")
    if default is REQUIRED:
        parts.append("Required.")
    elif default not in (None, ()):
        parts.append(f"Default: {default!r}.")
    return " ".join(parts)


def _typed(text: str, kind: object) -> object:
    """A list of numbers, such as 40,65, may stay text."""
    if kind not in (int, float) or "," in text:
        return text
    return int(text) if text.isdigit() else float(text)


def _call(name: str, words: list[str], known: Mapping[str, Declared]) -> str:
    """Turn a command's arguments into the same call in Python."""
    owner = f"dxduck.open({words.pop(0)!r})" if words[0].endswith(".duckdb") else "dxduck"
    arguments = []
    keywords = dict[str, list[object]]()
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            arguments.append(repr(word))
            continue
        keyword = "output" if word == "-o" else word.removeprefix("--").replace("-", "_")
        option = known.get(keyword)
        kind = (option.item_kind or option.kind) if option else str
        if kind is bool or not words or words[0].startswith("--"):
            is_negated = option is None and keyword.startswith("no_")
            keywords[keyword.removeprefix("no_") if is_negated else keyword] = [not is_negated]
        else:
            keywords.setdefault(keyword, []).append(_typed(words.pop(0), kind))
    arguments += [f"{key}={each if each[1:] else each[0]!r}" for key, each in keywords.items()]
    return f"{owner}.{name}({', '.join(arguments)})"
