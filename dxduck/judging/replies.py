"""Read a model's reply as a verdict. Whatever leaves a doubt is no verdict."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from dxduck.common.reasoning import spoken
from dxduck.judging.question import ANSWER_PROMPT, Question

Fields = dict[str, object]
GRADES = (5, 4, 3, 2, 0)
_VERY_CLOSE, _UNHELPFUL = 4, 2
_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_VERDICT_KEYS = ("verdict", "match", "is_match", "same", "answer")
_SHORTEST_ECHO = 15
_LAST_RANK = 1_000

_FENCE = re.compile(r"(?i)```(?:json)?")
_BARE = re.compile(
    r"""(?:(?:verdict|answer)\s*:\s*)? (?P<word>yes|no)
        (?:[\s.,;(-]+ (?:grade\s*[:=]?\s*)? (?P<grade>\d) (?:/5)? \)?)?
        [ \t]* (?: $ | (?:[.,;:!\n–—]|-\s) (?P<reason>.*) )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_DENIAL = re.compile(r"(?i)(?:not|nt) (?:the same|a match)")
_REFUSAL = re.compile(
    r"""\b(?: sorry | apologi\w+ | as\ an\ ai | language\ model
            | (?:medical|professional)\ advice | consult
            | (?:not\ enough|insufficient)\ (?:information|data|context|detail)
            | (?<!type\ )(?:i|im|i\ am|we)
              \ (?:can\ ?n?o?t|unable|not\ able|wont|will\ not|need|do\ ?no?t\ know) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGE = re.compile(
    r"""\b(?: possibl[ey] | probabl[ey] | maybe | perhaps | (?:un)?likely
            | un(?:certain|sure|clear|less)(?!\ (?:origin|cause|significance))
            | not\ (?:sure|certain|clear) | (?:it|they|this|that)\ (?:might|could|may)
            | (?<!-)depend(?:s|ing) | arguably | part(?:ial)?ly(?!\ treated)
            | hard\ to | difficult\ to | guess
            | can\ ?n?o?t\ (?:be\ )?(?:say|tell|determin|sure)\w* )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # each Chinese character is one
# Words that take back the yes, or the no, that they follow.
_RETRACTION = {
    True: re.compile(
        r"(?i)\b(?:no|not|never|but|however|if|differ\w*|distinct|unrelated|(?:is|are|do|does)nt"
        r"|(?:al)?though|might|could|may(?!-))\b"
    ),
    False: re.compile(r"(?i)\b(?:yes|(?:is|are) the same)\b"),
}


@dataclass(frozen=True)
class Verdict:
    is_match: bool
    grade: int | None = None
    rank: int | None = None  # these two are of a whole answer
    quote: str | None = None


def read_verdict(reply: str, prompt: str, question: Question) -> Verdict | None:
    """Return the one verdict on a pair of texts."""
    if not (parts := _parts(reply, prompt, question)):
        return None
    objects, words = parts
    verdicts = {_from_fields(fields) for fields in objects} or {_from_words(words)}
    if len(verdicts) > 1 or (verdict := verdicts.pop()) is None:
        return None
    if (verdict.is_match and _DENIAL.search(words)) or (objects and _HEDGE.match(words)):
        return None
    said = _BARE.match(words)
    return None if said and _WORDS[said["word"].lower()] != verdict.is_match else verdict


def read_ranking(reply: str, prompt: str, question: Question) -> Verdict | None:
    """Return the one ruling on a whole answer, if the words that it quotes are the answer's."""
    objects, _ = _parts(reply, prompt, question) or ([], "")
    if not objects or any(fields != objects[0] for fields in objects):
        return None
    rank = _whole_number(objects[0].get("rank"))
    quote = objects[0].get("quote") or ""
    if rank is None or rank > _LAST_RANK or not isinstance(quote, str):
        return None
    # What a model only thought of is no hit.
    answer = spoken(question.text)[0] if rank else question.text
    is_quoted = _words_of(quote) in _words_of(answer) if _WORD.search(quote) else not rank
    if not is_quoted:
        return None
    grade = _whole_number(objects[0].get("grade"))
    if prompt == ANSWER_PROMPT and grade is not None and (rank > 0) != (grade >= _VERY_CLOSE):
        return None  # the built-in instructions draw the line there
    if rank > len(_WORD.findall(answer)):  # as when a model gives its grade as the rank
        return None
    verdict = _unless_at_odds(rank > 0, grade)
    return verdict and replace(verdict, rank=rank, quote=quote.strip() or None)


def _parts(reply: str, prompt: str, question: Question) -> tuple[list[Fields], str] | None:
    """Return a reply's JSON objects and its other words, unless it refuses or is an echo."""
    text = _FENCE.sub("", reply).strip()
    if text not in dict(_json_objects(text)):  # whose quote may hold a marker of reasoning
        text = spoken(text)[0].strip()
    objects = dict(_json_objects(text))
    around = text
    for written in objects:
        around = around.replace(written, "\n")
    lines = [line.strip() for line in around.splitlines()]
    words = re.sub(r"[*_`\"'’]", "", around).strip()
    given = ["".join(each.split()) for each in question.texts.values()]
    if (
        text == prompt.strip()
        or any(len(line) >= _SHORTEST_ECHO and line in prompt for line in lines)
        or any("".join(written.split()) in each for written in objects for each in given)
        or any(_is_about_others(fields, question) for fields in objects.values())
        or _REFUSAL.search(" ".join([words, *_remarks(objects.values(), question)]))
    ):
        return None
    return list(objects.values()), words


def _remarks(objects: Iterable[Fields], question: Question) -> Iterator[str]:
    """Yield what a model says in its JSON in its own words."""
    for fields in objects:
        for name, value in fields.items():
            if isinstance(value, str) and not name.startswith(("quote", *question.texts)):
                yield re.sub("['’]", "", value)


def _is_about_others(fields: Fields, question: Question) -> bool:
    """Whether it repeats the texts under keys such as `listed_diagnosis`, and they are others."""
    return any(
        _words_of(value) != _words_of(text)
        and not value.casefold().startswith(f"{text.casefold()} (")
        for name, value in fields.items()
        for key, text in question.texts.items()
        if re.fullmatch(rf"{key}(?:.?(?:diagnosis|text))?", name) and isinstance(value, str)
    )


def _words_of(text: str) -> str:
    """Return it less case, punctuation and Markdown, with a space on each side of every word."""
    words = _WORD.findall(text.replace("\\n", " ").casefold())
    return f" {' '.join(words)} "


def _whole_number(value: object) -> int | None:
    written = re.fullmatch(r"(\d{1,9})(?:\.0)?", str(value))
    return int(written[1]) if written else None


def _json_objects(text: str) -> Iterator[tuple[str, Fields]]:
    """Yield each object that ends a line: one in the middle of a sentence is only a quotation."""
    end = 0
    for brace in re.finditer(r"\{", text):
        if brace.start() >= end:
            with suppress(ValueError, RecursionError):
                fields, end = _DECODER.raw_decode(text, brace.start())
                if not text[end:].partition("\n")[0].strip(" \r."):
                    yield text[brace.start() : end], fields


def _unless_repeated(items: list[tuple[str, object]]) -> Fields:
    fields = {key.lower(): value for key, value in items}
    return fields if len(fields) == len(items) else {}


_DECODER = json.JSONDecoder(object_pairs_hook=_unless_repeated)


def _from_fields(fields: Fields) -> Verdict | None:
    grade = _whole_number(fields.get("grade"))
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
    reason = found["reason"] or ""
    if _RETRACTION[is_match].search(reason) or _HEDGE.search(reason):
        return None
    return _unless_at_odds(is_match, int(found["grade"]) if found["grade"] else None)


def _unless_at_odds(is_match: bool, grade: int | None) -> Verdict | None:
    """A prompt may draw the line at 3, 4 or 5; no prompt calls 2 a match, or 5 a miss."""
    if grade is not None and (grade <= _UNHELPFUL if is_match else grade >= max(GRADES)):
        return None
    return Verdict(is_match, grade if grade in GRADES else None)
