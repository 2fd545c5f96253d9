"""What an answer gives as JSON or Python: bare, in a fence, or between tags."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dxduck.common import limits
from dxduck.read.cells.list_literals import item_of, literal
from dxduck.read.files.header import fold, usual_names
from dxduck.read.prose.names import Entry, Listing, is_plain, is_ruled_out
from dxduck.read.prose.topics import Topic, excludes, topic_of
from dxduck.read.prose.words import Words

_OPENING = re.compile(r"""(?:^|[\n>:]|```\w{0,9}|\\n)[ \t]{0,40}(\[\s*[{"'(\]]|\{\s*["'])""")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"?|(?<=[\s\[{(,:])'(?:\\.|[^'\\\n])*'|[\[\]{},]""")
_FIRST_ITEM = re.compile(r"(?m)^[^\w\n]{0,9}1[.)]\s")
_MOST_TRIED = 20
# Under these keys a server or a script wraps the answer's text.
_ENVELOPE = {*usual_names("answer"), "choices", "message", "content", "text", "candidates", "parts"}


def json_in(answer: str, words: Words) -> tuple[list[Any], str]:
    """Return its JSON values, and its other text. Of a value cut short, the whole parts count."""
    if "[" not in answer and "{" not in answer:
        return [], answer
    values: list[Any] = []
    pieces, end, tried = [], 0, 0
    for opening in islice(_OPENING.finditer(answer), 50 * _MOST_TRIED):
        start = opening.start(1)
        if start < tried or len(values) == _MOST_TRIED or _is_aside(answer, start, words):
            continue
        tried, text = _balanced(answer, start)
        try:
            values.append(literal(re.sub(r",(\s*[\]}])", r"\1", text)))
        except ValueError:
            continue
        pieces.append(answer[end:start])
        end = tried
    return values, "\n\n".join([*pieces, answer[end:]])


def wrapped_text(value: Any) -> str | None:
    """Return the text in an envelope such as {"response": "1. Gout"}."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        return wrapped_text(value[0])
    if not isinstance(value, dict):
        return None
    inner = (each for key, each in value.items() if fold(key) in _ENVELOPE)
    texts = (each if isinstance(each, str) else wrapped_text(each) for each in inner)
    return next(filter(None, texts), None)


def is_envelope(value: Any, words: Words) -> bool:
    """Whether it says nothing of diagnoses beside the text that it wraps."""
    fields = value[0] if isinstance(value, list) else value
    others = {key: each for key, each in fields.items() if fold(key) not in _ENVELOPE}
    return not any(listing.entries for listing in listings_in(others, words))


def listings_in(value: Any, words: Words, topic: Topic = Topic.DIAGNOSES) -> Iterator[Listing]:
    if isinstance(value, list):
        yield _listing(value, words, topic)
    elif isinstance(value, str):
        yield _listing([value], words, topic)
    elif isinstance(value, dict) and value:
        places = [re.fullmatch(r"\D*(\d{1,3})\D*", key) for key in value]
        numbered = {int(at[1]): each for at, each in zip(places, value.values(), strict=True) if at}
        if len(numbered) == len(value):
            yield _listing([numbered[place] for place in sorted(numbered)], words, topic)
            return
        for key, each in value.items():
            said = topic_of(_spaced(key), words)
            if words["fields"].fullmatch(key) and topic is not Topic.DIAGNOSES:
                said = topic
            if (
                fold(key) in _ENVELOPE
                and isinstance(each, str)
                and not is_plain(each, words, False)
            ):
                continue
            if said not in (Topic.OTHER, Topic.UNSAID):
                yield from listings_in(each, words, said)
            elif len(value) == 1 and said is Topic.UNSAID and not isinstance(each, str):
                yield from listings_in(each, words, topic)


def _listing(values: list[Any], words: Words, topic: Topic) -> Listing:
    try:
        items = [item_of(rank, _with_name(each, words)) for rank, each in enumerate(values, 1)]
    except ValueError:
        return Listing(topic, [], is_sure=False)
    ranked = sorted(zip(items, values, strict=True), key=lambda pair: pair[0].rank or 0)
    entries = [
        Entry(item.name.strip(), item.score or "", _is_excluded(value, words))
        for item, value in ranked
        if item.name.strip()
    ]
    return Listing(topic, entries, is_numbered=True)


def _with_name(value: Any, words: Words) -> Any:
    """Let an object name its diagnosis under a key such as `disease_name` or `Diagnóstico`."""
    if not isinstance(value, dict) or any(fold(key) in usual_names("diagnosis") for key in value):
        return value
    keys = (key for key in value if words["fields"].fill(_spaced(key)))
    return value | {"name": value[key]} if (key := next(keys, None)) else value


def _is_excluded(value: Any, words: Words) -> bool:
    return isinstance(value, dict) and any(
        excludes(_spaced(key), words)
        if str(each).lower() in ("true", "yes")
        else isinstance(each, str) and len(each) < 40 and is_ruled_out(_spaced(each), words)
        for key, each in value.items()
    )


def _spaced(key: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", key)


def _is_aside(answer: str, start: int, words: Words) -> bool:
    """Whether the bracket belongs to a line of prose, such as `Symptoms: ['fever']`."""
    before = answer[max(0, start - 200) : start]
    label = before.rpartition("\n")[2].strip()
    if label.endswith(":") and not topic_of(label, words).is_of_diagnoses:
        return True
    is_set_apart = re.search(r"(```\w*|>)\s*$", before[-40:])
    return not is_set_apart and _FIRST_ITEM.search(answer, 0, min(start, 10_000)) is not None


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
