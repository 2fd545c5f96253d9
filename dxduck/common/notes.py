"""Put notes in the order of their weight, and merge those that are alike.

A note is any text. It is ordinary unless it is marked as `Decisive` or as a `Reminder`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dxduck.common.wording import USERS_TEXT

MOST_NAMED = 12
_NAMES = rf"{USERS_TEXT}(?:, {USERS_TEXT})*"
_FILE = r"^[^\s'\"]+\.\w+(?=: )"
_COUNT = r"(?<![\w.,-])\d[\d,]* (?P<noun>[a-z]+)"
_DETAIL = re.compile(rf"`[^`]*`|(?P<name>{_FILE}|{_NAMES})|(?P<count>{_COUNT})")


class Decisive(str):
    """It may change the study's conclusion, so it comes first."""


class Reminder(str):
    """It changes no number, so it comes last."""


class _Parsed(NamedTuple):
    note: str
    frame: str  # the note without its names and counts
    names: tuple[str, ...]
    counts: tuple[str, ...]


def first_few(texts: Iterable[str], most: int = MOST_NAMED, separator: str = ", ") -> str:
    """Join the first texts, and count the rest."""
    found = list(texts)
    rest = f" and {len(found) - most:,} more" if len(found) > most else ""
    return separator.join(found[:most]) + rest


def arranged(notes: Iterable[str]) -> list[str]:
    """Notes are alike if they differ only in one name or list of names, and in one count."""
    groups = defaultdict[str, list[list[_Parsed]]](list)
    merging = []
    for parsed in map(_parse, dict.fromkeys(sorted(notes, key=_weight))):
        for group in groups[parsed.frame]:
            if _are_alike([*group, parsed]):
                group.append(parsed)
                break
        else:
            merging.append([parsed])
            groups[parsed.frame].append(merging[-1])
    return list(map(_merged, merging))


def _weight(note: str) -> int:
    return isinstance(note, Reminder) - isinstance(note, Decisive)


def _parse(note: str) -> _Parsed:
    names, counts = [], []

    def taken_out(detail: re.Match[str]) -> str:
        if detail["name"]:
            names.append(detail["name"])
            return "\0name"
        if detail["count"]:
            counts.append(detail["count"])
            return "\0count " + re.sub("(ies|y|s)$", "", detail["noun"])  # one, or several
        return detail[0]

    frame = _DETAIL.sub(taken_out, note)
    return _Parsed(note, frame, tuple(names), tuple(counts))


def _varying(rows: Iterable[Sequence[str]]) -> list[tuple[str, ...]]:
    return [column for column in zip(*rows, strict=True) if len(set(column)) > 1]


def _are_alike(group: Sequence[_Parsed]) -> bool:
    names = _varying(each.names for each in group)
    has_one_subject = len(names) == 1 and len(set(names[0])) == len(group)
    return has_one_subject and len(_varying(each.counts for each in group)) <= 1


def _merged(group: Sequence[_Parsed]) -> str:
    """Give in full the note with the largest count, so that no cut hides it."""
    if len(group) == 1:
        return group[0].note
    notes = [each.note for each in group]
    [subjects] = _varying(each.names for each in group)
    places = list(range(len(group)))
    if varying := _varying(each.counts for each in group):
        [counts] = varying
        places.sort(key=lambda place: -int(re.sub(r"\D", "", counts[place])))
        subjects = tuple(f"{name} ({count})" for name, count in zip(subjects, counts, strict=True))
    others = [subjects[place] for place in places[1:]]
    separator = "; " if any("', " in each for each in subjects) else ", "
    return f"{notes[places[0]]} The same goes for {first_few(others, separator=separator)}."
