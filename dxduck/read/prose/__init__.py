"""The ranked names in a model's whole answer, read by their form and a few words: no model.

The stages: take out reasoning; take out JSON; cut the rest into `lines`; nest them in an
`outline`; gather its `lists` and `statements`; make one `ranking` of them; and weigh the `asides`.
Each says what it did not fully understand, and the reading is sure only if none did.
"""

from typing import NamedTuple

from dxduck.common.reasoning import spoken
from dxduck.read.prose import ranking
from dxduck.read.prose.asides import is_narrowed, is_unqualified
from dxduck.read.prose.embedded_json import is_envelope, json_in, listings_in, wrapped_text
from dxduck.read.prose.lines import Line, lines_of, on_separate_lines, unwrapped
from dxduck.read.prose.lists import Gathered
from dxduck.read.prose.outline import outline
from dxduck.read.prose.statements import guessed_in
from dxduck.read.prose.topics import Topic, excludes
from dxduck.read.prose.words import Words, words_for


class Reading(NamedTuple):
    names: list[str]
    is_sure: bool = False


def read_answer(answer: str) -> Reading:
    """Return the answer's diagnoses in order; none if it holds none."""
    text, is_sure = spoken(answer)
    words = words_for(text)
    values, rest = json_in(text, words)
    if len(values) == 1 and (inner := wrapped_text(values[0])) and is_envelope(values[0], words):
        reading = read_answer(inner)
        return reading._replace(is_sure=reading.is_sure and is_sure)
    from_json = [listing for value in values for listing in listings_in(value, words)]
    rest = unwrapped(rest)
    text = text.replace("_", " ") if values else rest
    is_wary = bool(words["excluded revising unranked favouring"].search(text))  # one pass
    has_exclusions = is_wary and excludes(text, words)
    is_revised = is_wary and bool(words["revising"].search(text))
    if has_exclusions or is_revised or (is_wary and words["unranked"].search(text)):
        is_sure = False

    gathered = _gathered(rest, words, has_exclusions)
    found = [*from_json, *gathered.listings]
    kept = ranking.counting(found, words, is_revised)
    if not kept and not values:
        asides = [text for _, text in gathered.asides]
        kept = ranking.mislabelled(found, words) or guessed_in(asides, words)
        is_sure = False
    if is_narrowed(kept, gathered):
        kept = kept[-1:]
    excluded = [
        entry
        for listing in found
        for entry in listing.entries
        if entry.is_excluded or listing.topic is Topic.EXCLUDED
    ]
    names = ranking.ranked(kept, excluded)
    return Reading(
        names,
        bool(names)
        and is_sure
        and ranking.is_beyond_doubt(kept, found, words)
        and is_unqualified(names, kept, gathered, text if is_wary else ""),
    )


def _gathered(text: str, words: Words, has_exclusions: bool) -> Gathered:
    lines = lines_of(text, words)
    if _n_numbered(lines) < 3 and (broken := on_separate_lines(text)) != text:
        lines = max(lines, lines_of(broken, words), key=_n_numbered)
    return Gathered(outline(lines, words), words, has_exclusions)


def _n_numbered(lines: list[Line]) -> int:
    return sum(line.number > 0 for line in lines)
