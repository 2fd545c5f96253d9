"""Read a model's reply as a verdict. Whatever leaves a doubt is no verdict."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

GRADES = (5, 4, 3, 2, 0)
_VERY_CLOSE, _UNHELPFUL = 4, 2
_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_VERDICT_KEYS = ("verdict", "match", "is_match", "same", "answer")
_SHORTEST_ECHO = 15

_THOUGHT = re.compile(r"(?is)^.*</think(?:ing)?>")
_OPEN_THOUGHT = re.compile(r"(?i)<think(?:ing)?>")
_FENCE = re.compile(r"(?i)```(?:json)?")
_BARE = re.compile(
    r"""(?:(?:verdict|answer)\s*:\s*)? (?P<word>yes|no)
        (?:[\s.,;(-]+ (?:grade\s*[:=]?\s*)? (?P<grade>\d) (?:/5)? \)?)?
        [ \t]* (?: $ | (?:[.,;:!\n–—]|-\s) (?P<reason>.*) )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_DENIAL = re.compile(r"(?i)(?:not|nt) (?:the same|a match)")
# Words that take back the yes, or the no, that they follow.
_RETRACTION = {
    True: re.compile(
        r"(?i)\b(?:no|not|never|but|however|if|differ\w*|distinct|unrelated|(?:is|are|do|does)nt)\b"
    ),
    False: re.compile(r"(?i)\b(?:yes|(?:is|are) the same)\b"),
}


@dataclass(frozen=True)
class Verdict:
    is_match: bool
    grade: int | None = None


def read_reply(reply: str, prompt: str = "", texts: Sequence[str] = ()) -> Verdict | None:
    """Return the one verdict in a reply, unless it only repeats the prompt or a diagnosis text."""
    text = _FENCE.sub("", _THOUGHT.sub("", reply)).strip()
    if _OPEN_THOUGHT.search(text):
        return None
    objects = dict(_json_objects(text))
    around = text
    for written in objects:
        around = around.replace(written, "\n")
    lines = [line.strip() for line in around.splitlines()]
    if (
        text == prompt.strip()
        or any(len(line) >= _SHORTEST_ECHO and line in prompt for line in lines)
        or any(written in each for written in objects for each in texts)
    ):
        return None
    words = re.sub(r"[*_`\"'’]", "", around).strip()
    verdicts = {_from_fields(fields) for fields in objects.values()} or {_from_words(words)}
    if len(verdicts) > 1 or (verdict := verdicts.pop()) is None:
        return None
    if verdict.is_match and _DENIAL.search(words):
        return None
    said = _BARE.match(words)
    return None if said and _WORDS[said["word"].lower()] != verdict.is_match else verdict


def _json_objects(text: str) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield each object that ends a line: one in the middle of a sentence is only a quotation."""
    end = 0
    for brace in re.finditer(r"\{", text):
        if brace.start() >= end:
            with suppress(ValueError, RecursionError):
                fields, end = _DECODER.raw_decode(text, brace.start())
                if not text[end:].partition("\n")[0].strip(" \r."):
                    yield text[brace.start() : end], fields


def _unless_repeated(items: list[tuple[str, object]]) -> dict[str, object]:
    fields = {key.lower(): value for key, value in items}
    return fields if len(fields) == len(items) else {}


_DECODER = json.JSONDecoder(object_pairs_hook=_unless_repeated)


def _from_fields(fields: dict[str, object]) -> Verdict | None:
    written = re.fullmatch(r"(\d)(?:\.0)?", str(fields.get("grade")))
    grade = int(written[1]) if written else None
    said = {_WORDS.get(str(fields[key]).strip().lower()) for key in _VERDICT_KEYS if key in fields}
    if not said and grade in GRADES:
        return Verdict(grade >= _VERY_CLOSE, grade)
    is_match = said.pop() if len(said) == 1 else None
    return None if is_match is None else _unless_at_odds(is_match, grade)


def _from_words(words: str) -> Verdict | None:
    found = _BARE.match(words)
    if not found:
        return None
    is_match = _WORDS[found["word"].lower()]
    if _RETRACTION[is_match].search(found["reason"] or ""):
        return None
    return _unless_at_odds(is_match, int(found["grade"]) if found["grade"] else None)


def _unless_at_odds(is_match: bool, grade: int | None) -> Verdict | None:
    """A prompt may draw the line at 3, 4 or 5; no prompt calls 2 a match, or 5 a miss."""
    if grade is not None and (grade <= _UNHELPFUL if is_match else grade >= max(GRADES)):
        return None
    return Verdict(is_match, grade if grade in GRADES else None)
