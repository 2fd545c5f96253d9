"""The options of a multiple-choice question, and the one that an answer chooses."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from string import ascii_uppercase
from typing import Any

from dxduck.common.reasoning import spoken
from dxduck.read.cells.list_literals import literal, literal_items
from dxduck.read.prose import Reading, read_answer
from dxduck.read.prose.embedded_json import json_in, wrapped_text
from dxduck.read.prose.lines import plain, unwrapped
from dxduck.read.prose.names import entry_in
from dxduck.read.prose.words import Words, lowered, words_for

Options = Mapping[str, str]  # texts by their letters, in upper case

UNKNOWN_OPTIONS: Options = dict.fromkeys("ABCDEFGHIJ", "")
_LETTERED = re.compile(r"(?:^|(?<=[\s;,]))\(?([A-Za-z])[.):．、] ?")
_LETTER = re.compile(r"(?P<bracket>[(\[（【])?(?P<key>[A-Za-z]|\d{1,2})(?![A-Za-z\d']|-\w|\.\w)")
_AFTER_A_CUE = re.compile(r"""^(?:[ \n:：="'$]|-(?!\d))+""")
_STOPS = ".:,)]）】。，、：-–—"
_MOST_CUES = 50
_NEAR = 300  # characters in which an option follows its cue


def options_in(cell: str) -> Options:
    """Raises ValueError for a form that is not understood."""
    cell = cell.strip()
    if cell.startswith("{"):
        options = _keyed(literal(cell))
    elif cell.startswith(("[", "c(", "array(", "('", '("')):
        options = _keyed(
            literal(cell) if "{" in cell[:9] else [i.name for i in literal_items(cell)]
        )
    else:
        options = _lettered(cell)
    if len(options) < 2:
        raise ValueError("it holds fewer than two options")
    return options


def read_choice(answer: str, options: Options) -> Reading:
    """Return the letter of the chosen option, as the only name."""
    text, is_sure = spoken(answer)
    words = words_for(text)
    values, _ = json_in(text, words)
    if len(values) == 1 and (inner := wrapped_text(values[0])):
        return read_choice(inner, options)
    lines = [" ".join(plain(line).lstrip("# ").split()) for line in unwrapped(text).splitlines()]
    lines = list(filter(None, lines))
    text = "\n".join(lines)
    alone = list(_standing_alone(lines, options, words))
    if found := list(_after_cues(text, options, words)) or alone:
        is_sure &= all(each == found[-1] for each in found) and not words["revising"].search(text)
        is_sure &= all(each.names == found[-1].names for each in alone)
        return Reading(found[-1].names, found[-1].is_sure and is_sure)
    reading = read_answer(answer)
    if reading.names and (key := _key_of(reading.names[0], options)):
        if _is_denied(text, words):
            return Reading([])
        return Reading([key], reading.is_sure and len(reading.names) == 1)
    named = [
        key for key, option in options.items() if f" {_folded(option)} " in f" {_folded(text)} "
    ]
    is_chosen = len(named) == 1 and options[named[0]] and not _is_denied(text, words)
    return Reading(named if is_chosen else [])


def is_letter(truth: str, options: Options) -> bool:
    return truth.strip(" ().").upper() in options


def names_like(truth: str, options: Options, are_letters: bool = True) -> Options:
    """Return each option's name in the manner of the truth; nothing if the truth is no option.

    Unless all of a file's truths `are_letters`, an option's text comes first, as for blood group A.
    """
    letter = truth.strip(" ().").upper()
    if letter in options and (are_letters or not _key_of(truth, options)):
        return {key: key for key in options} | {letter: truth}
    right = _key_of(truth, options)
    if not right and (found := next(_option_at(truth, options, words_for(truth)), None)):
        right = found.names[0] if found.is_sure and _LETTERED.match(truth) else None  # "B. Gout"
    if not right:
        return {}
    # Options such as "Rh+" and "RH+" must not pass for each other.
    is_distinct = len({_folded(text) for text in options.values()}) == len(options)
    return {key: text if is_distinct else key for key, text in options.items()} | {right: truth}


def _key_of(text: str, options: Options) -> str | None:
    """Return the option that is this very text, if one is."""
    for same in (str.strip, _folded):
        if keys := [
            key for key, option in options.items() if option and same(option) == same(text)
        ]:
            return keys[0]
    return None


def _keyed(value: Any) -> Options:
    if isinstance(value, list) and all(isinstance(each, dict) and len(each) == 2 for each in value):
        # [{"key": "A", "value": "Gout"}, ...]
        one, other = zip(*([str(it) for it in each.values()] for each in value), strict=True)
        keys, names = sorted((one, other), key=_are_keys, reverse=True)
        value = dict(zip(keys, names, strict=True))
    texts = list(value.values() if isinstance(value, dict) else value)
    if not all(isinstance(text, str | None) for text in texts):
        raise ValueError("an option in it is no text")
    if isinstance(value, dict):
        options = {key.strip(" ().").upper(): text.strip() for key, text in value.items() if text}
        if not all(map(_LETTER.fullmatch, options)):
            raise ValueError("its keys are not letters")
        return options
    if len(texts) > len(ascii_uppercase):
        raise ValueError("it holds more options than there are letters")
    lettered = _lettered("\n".join(text or "" for text in texts))
    return (
        lettered if len(lettered) == len(texts) else dict(zip(ascii_uppercase, texts, strict=False))
    )


def _are_keys(texts: Sequence[str]) -> tuple[bool, int]:
    """Rank a field of options as their keys: letters in order, or else the shorter."""
    letters = "".join(text.strip(" ().").upper() for text in texts)
    return letters == ascii_uppercase[: len(texts)], -len(letters)


def _lettered(text: str) -> Options:
    """Split "A. Gout B. Flu" at each letter that is due; on several lines, only at their starts."""
    marks: list[re.Match[str]] = []
    has_lines = "\n" in text
    for mark in _LETTERED.finditer(text):
        is_placed = not has_lines or not text[: mark.start()].rpartition("\n")[2].strip()
        is_alike = not marks or mark[0].strip()[1:] == marks[0][0].strip()[1:] or "(" in mark[0]
        if (
            is_placed
            and is_alike
            and mark[1].upper() == ascii_uppercase[len(marks) : len(marks) + 1]
        ):
            marks.append(mark)
    letters = Counter(mark[0].strip() for mark in _LETTERED.finditer(text))
    if not has_lines and any(letters[mark[0].strip()] > 1 for mark in marks):
        raise ValueError("a letter stands twice on its line, so the options cannot be told apart")
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return {
        mark[1].upper(): text[mark.end() : end].strip(" \r\n;,|")
        for mark, end in zip(marks, ends, strict=False)
    }


def _after_cues(text: str, options: Options, words: Words) -> Iterator[Reading]:
    """Yield the options in "The answer is B" and in "B is correct"."""
    for cue in islice(words["choosing chosen"].finditer(text), _MOST_CUES):
        before = re.split(r"[.\n,;]", text[max(0, cue.start() - 60) : cue.start()])[-1]
        if words["negations wrong"].search(before):
            continue
        if not words["chosen"].fullmatch(cue[0]):
            rest = _AFTER_A_CUE.sub("", text[cue.end() : cue.end() + _NEAR])
            yield from _option_at(rest, options, words)
        elif letter := re.search(r"(?:^|[ (])([A-Z])\)?(?: \([^()]*\))? $", before):
            yield from _option_at(letter[1], options, words)


def _standing_alone(lines: list[str], options: Options, words: Words) -> Iterator[Reading]:
    """Yield an option that opens the answer or is its last line, unless it lists several."""
    opening = [list(_option_at(line, options, words)) for line in lines]
    if len({each.names[0] for found in opening for each in found}) == 1:
        yield from opening[0]
    if len(lines) > 1 and len(lines[-1].strip("().")) == 1:
        yield from opening[-1]


def _option_at(text: str, options: Options, words: Words) -> Iterator[Reading]:
    """Yield the option that the text opens with, by its letter or its words."""
    text = text.partition("\n")[0][: 2 * _NEAR]
    while opening := words["option_words hedges"].match(text):
        text = text[opening.end() :].lstrip(" :")
    letter = _LETTER.match(text)
    key = letter["key"].upper() if letter else ""
    rest = text[letter.end() :] if letter else ""
    after = rest.lstrip(_STOPS + " ")
    # "C. difficile colitis" and "B12 deficiency" are texts.
    if (by_text := _opening_text(text, options)) and (after or key not in options):
        is_whole = by_text in (
            _key_of(each, options) for each in (text, entry_in(text, words).name)
        )
        if not _is_denied(text[len(options[by_text]) :][:40], words):
            yield Reading([by_text], is_whole)
        return
    if not letter or key not in options:
        return
    is_marked = not after or rest.lstrip()[:1] in _STOPS or letter["bracket"]
    is_marked = is_marked and not (key == "I" and rest.startswith(","))  # "I, as an AI"
    is_word = letter["key"].islower() or key in "AI"
    described = _opening_text(after, options)
    is_followed = described == key or words["ends joins"].match(after)
    if (is_word and not is_marked and not is_followed) or words["wrong"].search(after[:25]):
        return
    joined = words["joins"].match(after)
    second = re.match(
        r"\(?[A-Z]\b(?! [a-z]|[.-] ?\w)", after[joined.end() :].strip() if joined else after
    )
    may_be_word = rest.startswith((". ", " ")) and after[:1].islower() and not is_followed
    is_clear = described == key or not (described or second or may_be_word)
    yield Reading([key], is_clear)


def _is_denied(text: str, words: Words) -> bool:
    """Whether its first clause says that an option is not the one."""
    return words["wrong excluded opposing"].search(re.split(r"[.,;]", text)[0]) is not None


def _opening_text(text: str, options: Options) -> str | None:
    """Return the longest option that the text opens with."""
    start = f"{_folded(text)} "
    keys = [
        key for key, option in options.items() if start.startswith(f"{_folded(option)} ") and option
    ]
    return _key_of(text, options) or max(keys, key=lambda key: len(options[key]), default=None)


def _folded(text: str) -> str:
    """Keep the signs that tell options apart, as in "Na+ ↑"."""
    return " ".join(re.findall(r"\w+|[+<>↑↓]|(?<!\w)-(?=\d)", lowered(text).replace("−", "-")))
