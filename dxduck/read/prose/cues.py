"""The English words that tell a list of diagnoses from a list of findings or advice."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

_DIAGNOSES = (
    r"diagnos[ei]s|ddx|differentials?|diseases?|conditions?|causes?|disorders?|possibilities"
)
_LIKELY = r"(?:most |more |less |least |un)?(?:likely|probable|possible)|potential|top|leading"
_OTHER_TOPICS = (
    r"symptoms?|signs?|findings?|features?|history|summary|presentation|clues?|test(?:s|ing)?"
    r"|work-?up|investigations?|evaluation|steps?|recommend\w*|management|treatments?|plan|advice"
    r"|confirm\w*|references?|sources?|notes?|disclaimer|reason(?:s|ing)?|rationale|explanation"
    r"|information|questions?|please|red flags?|considerations?|conclusion|analysis|description"
)
_SURE = re.compile(
    rf"\b(?:differential|ddx|(?:{_LIKELY}|list of|ranked|final)"
    rf"\W+(?:\w+\W+){{0,3}}(?:{_DIAGNOSES}))",
    re.IGNORECASE,
)
_ADVICE = re.compile(
    r"\b(?:to (?:confirm|narrow|distinguish|differentiate|rule|refine|evaluate|investigate)"
    r"|next steps?|work-?up|tests?|testing|investigations?)\b(?!.*\b(?:diagnoses|diseases|are):$)",
    re.IGNORECASE,
)
# "These symptoms could be caused by:" speaks of symptoms, and lists diagnoses.
_EXPLAINED = re.compile(
    r"\b(?:caus(?:ed by|ing)|due to|suggests?|consistent with|explain|consider|could be)\b",
    re.IGNORECASE,
)
_OTHER = re.compile(rf"\b(?:{_OTHER_TOPICS})\b", re.IGNORECASE)
_WEAK = re.compile(rf"\b(?:{_DIAGNOSES}|answers?|ranking|predictions?|{_LIKELY})\b", re.IGNORECASE)
_FINAL = re.compile(r"\bfinal\b", re.IGNORECASE)
_FURTHER = re.compile(
    r"\b(?:other|less|least|unlikely|also|additional|alternatives?|differentials?|possible"
    r"|cannot.miss|can.t.miss|rule out|moderate|low(?:er)?)\b",
    re.IGNORECASE,
)
_TITLE_WORD = re.compile(
    rf"{_DIAGNOSES}|{_LIKELY}|{_OTHER_TOPICS}|most|more|less|least|key|clinical|case|patient'?s?"
    r"|next|further|other|final|answer|ranked|ranking|list|suggested|important|additional|primary"
    r"|main|alternative|diagnostic|high(?:est)?|moderate|low(?:er)?|probability|likelihood|to"
    r"|name|consider|of|with|and|the|in|common|not|matching|missing|uncommon|\d+",
    re.IGNORECASE,
)


class Topic(IntEnum):
    """What the words before a list say that it holds; the highest is taken."""

    OTHER = 0
    UNSAID = 1
    DIAGNOSES = 2
    FINAL_DIAGNOSES = 3


@lru_cache(maxsize=10_000)
def topic(words: str) -> Topic:
    is_sure = _SURE.search(words)
    if not is_sure and _OTHER.search(words):
        return Topic.DIAGNOSES if _EXPLAINED.search(words) else Topic.OTHER
    if is_sure or _WEAK.search(words):
        return Topic.FINAL_DIAGNOSES if _FINAL.search(words) else Topic.DIAGNOSES
    return Topic.UNSAID


def topic_after(lines: Sequence[str], is_numbered: bool) -> Topic:
    """Return what a list holds, from the lines before it. Their last sentence counts most."""
    if not lines:
        return Topic.UNSAID
    *earlier, last = re.split(r"(?<=[.!?])\s+(?=[A-Z])", lines[-1])
    is_announced = last.endswith(":") or is_title(last)
    if is_announced and _ADVICE.search(last):
        return Topic.OTHER
    if topic(last) >= Topic.DIAGNOSES or is_title(last):
        return topic(last)
    # "Here are the potential diseases. These are my findings:"
    if (is_numbered or not is_announced) and any(map(_SURE.search, [*lines[:-1], *earlier])):
        return Topic.DIAGNOSES
    return topic(last) if is_announced else Topic.UNSAID


def names_diagnoses(words: str) -> bool:
    return topic(words) >= Topic.DIAGNOSES


def continues_a_list(lead_in: str) -> bool:
    """Whether these words, such as "Less likely:", add to the list before them."""
    return topic(lead_in) in (Topic.UNSAID, Topic.DIAGNOSES) and bool(_FURTHER.search(lead_in))


@lru_cache(maxsize=10_000)
def is_title(name: str) -> bool:
    """Whether a name is only a section's, such as "Key findings" or "Most likely diagnosis"."""
    return all(map(_TITLE_WORD.fullmatch, re.findall(r"[\w'-]+", name)))


def is_sentence(words: str) -> bool:
    return (
        re.search(
            r"(?i)\b(?:i|i'm|you|your|we|please|sorry|unable|cannot|error)\b(?![-/])",
            words.replace("type I", ""),
        )
        is not None
    )


def is_label(words: str) -> bool:
    """Whether these words only announce a name, as in "Most likely diagnosis: asthma"."""
    return is_title(words) and (names_diagnoses(words) or words.casefold() == "name")


def announces_diagnoses(line: str) -> bool:
    return (line.endswith(":") or is_title(line)) and topic_after([line], False) >= Topic.DIAGNOSES
