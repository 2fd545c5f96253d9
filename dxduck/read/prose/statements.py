"""Names that are stated in running text: after a label, or in a sentence."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from dxduck.read.prose.names import (
    Entry,
    Listing,
    entries_in,
    entry_in,
    has_disease_ending,
    is_name,
    is_ruled_out,
    without_brackets,
    without_opening,
)
from dxduck.read.prose.topics import Topic, is_title, topic_of
from dxduck.read.prose.words import Words, n_words

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:St|vs|Dr)\.) (?=[^\Wa-z\d])|(?<=[。！？])"
)
_LABEL_END = re.compile(r"[:：]| [-–—=] ")
_CLAUSE_END = re.compile(r"[,;:，；：、]")
_MOST_OPENING_WORDS = 12
_MOST_CUES = 5
_LONGEST = 2_000  # characters of a sentence


def sentences_of(text: str) -> list[str]:
    return [sentence[:_LONGEST] for sentence in _SENTENCE_END.split(text) if sentence]


@lru_cache(maxsize=1_000)
def label_of(text: str, words: Words) -> tuple[str, str]:
    """Split "Final diagnosis: gout" in two. The label is empty if the text opens with no title."""
    label, *rest = _LABEL_END.split(text, maxsplit=1)
    return (label, "".join(rest).strip()) if is_title(label, words) else ("", text)


def stated_in(text: str, words: Words) -> list[Listing]:
    """Return what each sentence concludes, lists or rules out."""
    return [each for sentence in sentences_of(text) for each in _stated(sentence, words)]


def suggested_in(text: str, words: Words) -> list[Entry]:
    """Return the last name that follows words such as "consistent with", if any does."""
    found = [
        listing.entries[:1]
        for sentence in sentences_of(text)
        for cue in islice(words["suggesting"].finditer(without_brackets(sentence)), _MOST_CUES)
        if _is_asserted(sentence[: cue.start()], words)
        for listing in _listing(Topic.LEADING, sentence[cue.end() :], words, are_several=False)
    ]
    return found[-1] if found else []


def guessed_in(paragraphs: Sequence[str], words: Words) -> list[Listing]:
    """The last resort: a name that is suggested, or else the words that the answer opens with."""
    for paragraph in reversed(paragraphs):
        if entries := suggested_in(paragraph, words):
            return [Listing(Topic.LEADING, entries, is_sure=False)]
    opening = paragraphs[0] if paragraphs else ""
    entry = entry_in(opening, words)
    is_subject = entry.remark[:1].isalpha() and not words["sequels"].match(entry.remark)
    if (
        is_subject
        or entry.remark.strip() in (":", "：")
        or n_words(entry.name) > _MOST_OPENING_WORDS
    ):
        return []
    if words["negations"].match(entry.name):
        return []
    return _listing(Topic.LEADING, opening, words, are_several=False)


def _stated(sentence: str, words: Words) -> list[Listing]:
    label, rest = label_of(sentence, words)
    topic = topic_of(label, words) if label and rest else Topic.UNSAID
    has_cue = words["subjects concluding concluded listing excluded"].search(rest)
    if topic not in (Topic.OTHER, Topic.UNSAID):
        is_one = topic >= Topic.LEADING and not words["differentials plurals"].search(label)
        # "Answer: The diagnosis is gout."
        inner = _in_words(rest, words) if has_cue and topic > Topic.EXCLUDED else []
        is_concluded = inner and inner[0].topic >= Topic.LEADING
        return inner if is_concluded else _listing(topic, rest, words, are_several=not is_one)
    return _in_words(rest, words) if has_cue else []


def _in_words(sentence: str, words: Words) -> list[Listing]:
    if cue := words["listing"].search(sentence):
        if not sentence[cue.end() :].strip(" :："):  # it only leads in to a list
            return []
        topic = topic_of(sentence[: cue.end()], words)
        if topic is not Topic.OTHER and _is_asserted(sentence[: cue.start()], words):
            return _listing(topic, sentence[cue.end() :], words, are_several=True)
    elif found := _concluded(sentence, words) or _concluding(sentence, words):
        return found
    entry = entry_in(sentence, words)
    return [Listing(Topic.EXCLUDED, [entry])] if is_ruled_out(entry.remark, words) else []


def _concluding(sentence: str, words: Words) -> list[Listing]:
    """Read "The diagnosis is gout", or "She most likely has gout"."""
    masked = without_brackets(sentence)
    cues = [
        *_subjects_with_verbs(masked, words),
        *(c.span() for c in words["concluding"].finditer(masked)),
    ]
    for start, end in cues[:_MOST_CUES]:
        if _is_asserted(masked[:start], words):
            topic = topic_of(_CLAUSE_END.split(masked[:start])[-1] + masked[start:end][:20], words)
            tier = topic if topic in (Topic.EXCLUDED, Topic.LESSER, Topic.FINAL) else Topic.LEADING
            if found := _listing(tier, sentence[end:], words, are_several=False):
                # Other words before it may make it someone else's view, or a wrong one.
                *earlier, clause = re.split("[,，]", masked[:start])
                is_plain = words["title_words possible leading final"].fill(clause)
                is_subject = words["subjects"].match(masked[start:])
                found[0].is_sure &= (is_plain or not is_subject) and ":" not in "".join(earlier)
                return _in_two(found[0], words)
    return []


def _in_two(conclusion: Listing, words: Words) -> list[Listing]:
    """Let "cor pulmonale secondary to fibrosis" name both, though it may be meant as one."""
    name = conclusion.entries[0].name
    masked = without_brackets(name)
    link = words["compounding"].search(masked) or words["with"].search(masked)
    if not link or len(conclusion.entries) > 1:
        return [conclusion]
    first = name[: link.start()].strip(" ,")
    second = without_opening(name[link.end() :], words)
    are_two = min(n_words(first), n_words(second)) > 1 and has_disease_ending(second, words)
    if not (first and second and (are_two or words["compounding"].search(masked))):
        return [conclusion]
    return [
        Listing(topic, [Entry(each)], is_sure=False)
        for topic, each in (
            (conclusion.topic, first),
            (min(conclusion.topic, Topic.LESSER), second),
        )
    ]


def _subjects_with_verbs(sentence: str, words: Words) -> Iterator[tuple[int, int]]:
    for subject in islice(words["subjects"].finditer(sentence), _MOST_CUES):
        if words["indefinite"].search(" ".join(sentence[: subject.start()].split()[-2:])):
            continue
        rest = sentence[subject.end() :]
        for verb in words["verbs"].finditer(rest):
            between = rest[: verb.start()].strip(" ,_")
            if not between or words["links"].match(between):
                if words["relatives"].fullmatch(between.rpartition(" ")[2]):
                    continue
                yield subject.start(), subject.end() + verb.end()
            break


def _concluded(sentence: str, words: Words) -> list[Listing]:
    """Read "Gout is the most likely diagnosis"."""
    cue = words["concluded"].search(sentence)
    if not cue:
        return []
    subject = _CLAUSE_END.split(sentence[: cue.start()])[-1]
    if words["advice"].search(subject + sentence[cue.start() : cue.end() + 20]):
        return []
    return _listing(Topic.LEADING, subject, words, are_several=False)


def _is_asserted(before: str, words: Words) -> bool:
    """Whether the clause so far neither denies what follows, nor speaks of what to do."""
    return not words["negations advice"].search(_CLAUSE_END.split(before)[-1])


def _listing(topic: Topic, text: str, words: Words, are_several: bool) -> list[Listing]:
    entries, is_clear = entries_in(text, words, are_several)
    entries = [
        entry
        for entry in entries
        if is_name(entry.name, words) and not words["denials"].match(entry.name)
    ]
    has_sequel = any(words["sequels"].match(entry.remark.lstrip(" ,(")) for entry in entries)
    is_clear &= are_several or len(entries) == 1
    return [Listing(topic, entries, is_clear and not has_sequel)] if entries else []
