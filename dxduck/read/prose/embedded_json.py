"""A list that an answer gives as JSON or Python: bare, in a fence, or between tags."""

import re
from itertools import islice
from typing import Any

from dxduck.common import limits
from dxduck.read.header import fold
from dxduck.read.list_literals import item_of, literal
from dxduck.read.prose.cues import names_diagnoses

_OPENING = re.compile(r"""(?:^|[\n>:]|```\w*|\\n)[ \t]*(\[\s*[{"'(\]]|\{\s*["'])""")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"?|(?<=[\s\[{(,:])'(?:\\.|[^'\\\n])*'|[\[\]{},]""")
_MOST_TRIED = 20


def json_names(answer: str) -> list[str] | None:
    """Return None if the answer has no such list. Of one cut short, the whole values count."""
    if "[" not in answer and "{" not in answer:
        return None
    end = 0
    for opening in islice(_OPENING.finditer(answer), _MOST_TRIED):
        start = opening.start(1)
        if start < end or _is_aside(answer, start):
            continue
        end, text = _balanced(answer, start)
        try:
            return _names(literal(re.sub(r",(\s*[\]}])", r"\1", text)))
        except ValueError:
            continue
    return None


def _is_aside(answer: str, start: int) -> bool:
    """Whether the bracket belongs to a line of prose, such as `Symptoms: ['fever']`."""
    before = answer[answer.rfind("\n", 0, start) + 1 : start].strip()
    is_labelled = before.endswith(":") and not names_diagnoses(before)
    return is_labelled or (
        re.search(r"(?m)^\W*1[.)]\s", answer[:start]) is not None
        and (not re.search(r"(```\w*|>)\s*$", answer[max(0, start - 40) : start]))
    )


def _balanced(answer: str, start: int) -> tuple[int, str]:
    """Return where the bracket at `start` ends, and its text, closed if the answer breaks off."""
    closers: list[str] = []
    last_whole: tuple[int, list[str]] = start, []
    for token in _TOKEN.finditer(answer, start):
        if token[0] in "[{":
            closers.append("]" if token[0] == "[" else "}")
        elif token[0] in "]}":
            closers.pop()
            if not closers:
                return token.end(), answer[start : token.end()]
        if token[0] in "]},":
            last_whole = token.end(), closers[-limits.JSON_DEPTH :]
    return len(answer), answer[start : last_whole[0]] + "".join(reversed(last_whole[1]))


def _names(value: Any) -> list[str]:
    if isinstance(value, list):
        items = [item_of(rank, each) for rank, each in enumerate(value, 1)]
        ranked = sorted(items, key=lambda item: item.rank or 0)
        return [item.name.strip() for item in ranked if item.name.strip()]
    if not isinstance(value, dict):
        raise ValueError("it is no list")
    nested = {key: each for key, each in value.items() if isinstance(each, list | dict)}
    numbered = {
        int(place[1]): each
        for key, each in value.items()
        if (place := re.fullmatch(r"\D*(\d{1,3})\D*", key))
    }
    if value and len(numbered) == len(value):
        return _names([numbered[place] for place in sorted(numbered)])
    named = [each for key, each in nested.items() if names_diagnoses(key.replace("_", " "))]
    if named:
        return _names(named[0])
    if any(fold(key) in ("diagnosis", "finaldiagnosis") for key in value.keys() - nested.keys()):
        return _names([{fold(key).removeprefix("final"): each for key, each in value.items()}])
    if len(nested) == len(value) == 1:
        return _names(*nested.values())
    raise ValueError("it holds no list of diagnoses")
