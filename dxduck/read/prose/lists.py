"""Find the lists among an answer's lines, and choose the one that is its differential."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby, pairwise

from dxduck.read.prose import cues
from dxduck.read.prose.cues import Topic
from dxduck.read.prose.lines import Line
from dxduck.read.prose.names import name_in

_INDENT_STEP = 2  # less than this is untidiness, not nesting
_MOST_OPEN_RUNS = 20
_MOST_BARE_WORDS = 8
_LEAD_IN_LINES = 3
_ITEM_LINES = 40  # more than one item takes, and it keeps a long answer linear
_BROKEN_OFF = re.compile(r"\b(?:ha[sv]e?|and|with|of|the|as|such|include[sd]?),?$")
_NO_ANSWER = re.compile(
    r"(?i)(?:n/?a|nan|null|none|not?|un(?:known|clear|certain|sure)|insufficient|refus\w+"
    r"|time(?:d )?out|failed|blocked)\b|\W*$"
)
_NAME_COLUMN = re.compile(r"(?i)diagnos|disease|condition|disorder|differential|\b(ddx|dx|name)\b")


@dataclass
class Run:
    """Lines marked alike, by their places in the answer."""

    name_at: Callable[[int], str]
    is_ordered: bool
    places: list[int] = field(default_factory=list)
    lead_in: str = ""  # the line before it
    topic: Topic = Topic.UNSAID

    @cached_property
    def names(self) -> list[str]:
        """Read only when asked for: most runs just explain an item."""
        return list(map(self.name_at, self.places))

    @property
    def is_outline(self) -> bool:
        """Whether its items are the answer's sections, or sentences, rather than names."""
        return 2 * sum(map(cues.is_title, self.names)) >= len(self.names)


def differential(lines: Sequence[Line]) -> list[str]:
    """Return the list introduced as diagnoses: a final one, else a numbered one, else the first."""
    runs = [*_numbered(lines), *_tables(lines), *_bulleted(lines), *_headed(lines)]
    found: list[Run] = []
    for run in sorted(runs, key=lambda run: run.places[0]):
        if any(_is_inside(run, outer, lines) for outer in found[-3:]) or run.is_outline:
            continue
        start = run.places[0]
        before = [line.text for line in lines[max(0, start - _LEAD_IN_LINES) : start]]
        run.lead_in, run.topic = "".join(before[-1:]), cues.topic_after(before, run.is_ordered)
        if run.topic is not Topic.OTHER:
            found.append(run)
    if not found:
        return []
    merits = [(len(run.names) > 1, run.topic, run.is_ordered) for run in found]
    start = end = merits.index(max(merits))
    while start and _follows_on(found[start - 1], found[start]):
        start -= 1
    while end + 1 < len(found) and _follows_on(found[end], found[end + 1]):
        end += 1
    return [name for run in found[start : end + 1] for name in run.names if not cues.is_title(name)]


def unmarked_names(lines: Sequence[Line]) -> list[str]:
    """Read an answer with no markers: "Final diagnosis: A", or nothing but short names."""
    texts = [line.text for line in lines]
    for text, following in pairwise([*texts, ""]):
        label, colon, rest = text.partition(":")
        if colon and cues.is_label(label):
            is_plural = re.search(r"(?i)differential|ddx|[^i]s$", label.strip())
            names = re.split(r"[;,]" if is_plural and ";" not in text else ";", rest or following)
            if rest or len(texts) == 2:
                return _bare([name_in(name.strip()) for name in names])
    if texts and texts[0].endswith(":") and cues.names_diagnoses(texts[0]):
        del texts[0]
    names = [name.strip() for text in texts for name in text.removesuffix(".").split(";")]
    if len(names) == 1 and (_NO_ANSWER.match(names[0]) or names[0].count(",") > 1):
        return []
    is_bare = not any(text.endswith(".") for text in texts[:-1])
    return _bare(names) if is_bare and all(name == name_in(name) for name in names) else []


def _bare(names: Sequence[str]) -> list[str]:
    is_prose = any(len(name.split()) > _MOST_BARE_WORDS or cues.is_sentence(name) for name in names)
    return [] if is_prose else [name for name in names if not cues.is_title(name)]


def _numbered(lines: Sequence[Line]) -> list[Run]:
    """A number continues the latest run that waits for it, one of its own style first."""
    runs: list[Run] = []
    for place, line in enumerate(lines):
        # A number in mid-sentence, though on a new line, is no item.
        if line.number is None or (runs and _BROKEN_OFF.search(lines[place - 1].text[-12:])):
            continue
        waiting = [
            run
            for run in runs[-_MOST_OPEN_RUNS:] + runs[:1]
            if abs(lines[run.places[-1]].indent - line.indent) <= _INDENT_STEP
            and (line.number > len(run.places) or _repeats(run, place, lines))
        ]

        def fit(run: Run, line: Line = line) -> tuple[bool, bool, int]:
            before = lines[run.places[-1]]
            is_next = line.number in ((before.number or 0) + 1, len(run.places) + 1)
            return is_next, _style(before) == _style(line), run.places[-1]

        run = max(waiting, key=fit, default=None)
        if run is None:
            runs.append(run := Run(partial(_name, lines), is_ordered=True))
        run.places.append(place)
    return runs


def _repeats(run: Run, place: int, lines: Sequence[Line]) -> bool:
    """Markdown numbers "1. A", "1. B" as 1 and 2."""
    before, line = lines[run.places[-1]], lines[place]
    following = (each.number for each in lines[place + 1 : place + 4] if each.number is not None)
    is_new_list = line.number == 1 and next(following, None) == 2
    return before.number == line.number and _style(before) == _style(line) and not is_new_list


def _name(lines: Sequence[Line], place: int) -> str:
    """After a bare "Diagnosis 1:" the name is on the next line."""
    line = lines[place] if lines[place].text else lines[min(place + 1, len(lines) - 1)]
    return name_in(line.text, line.bold)


def _style(line: Line) -> tuple[int, int, bool]:
    return line.indent // _INDENT_STEP, line.heading, bool(line.bold)


def _bulleted(lines: Sequence[Line]) -> Iterator[Run]:
    """Yield the bullets of each depth, up to a shallower one or the next lead-in."""
    by_depth: dict[int, Run] = {}
    for place, line in enumerate(lines):
        depth = line.indent // _INDENT_STEP
        is_lead_in = line.heading or line.bold or line.number is not None or line.text.endswith(":")
        if line.is_bullet or is_lead_in:
            shallowest = depth + 1 if line.is_bullet else depth
            yield from (by_depth.pop(each) for each in list(by_depth) if each >= shallowest)
        if line.is_bullet:
            by_depth.setdefault(depth, Run(partial(_name, lines), is_ordered=False)).places.append(
                place
            )
    yield from by_depth.values()


def _headed(lines: Sequence[Line]) -> Iterator[Run]:
    """Yield the headings of each level, and the lines that open in bold, less those on a topic."""
    by_level: dict[int, Run] = {}
    for place, line in enumerate(lines):
        if (line.heading or line.bold) and line.number is None and not line.is_bullet:
            name = _name(lines, place)
            if not cues.is_title(name) and cues.topic(name) is not Topic.OTHER:
                by_level.setdefault(
                    line.heading, Run(partial(_name, lines), is_ordered=False)
                ).places.append(place)
    return (run for run in by_level.values() if len(run.places) > 1)


def _tables(lines: Sequence[Line]) -> Iterator[Run]:
    for is_table, group in groupby(enumerate(lines), lambda each: bool(each[1].cells)):
        (start, head), *rows = group
        named = [n for n, cell in enumerate(head.cells) if _NAME_COLUMN.search(cell)]
        if is_table and named and rows:
            # The first row stands at the head's place, so that the line before leads in.
            places = [start, *(place for place, _ in rows[1:])]
            cells = (re.sub(r"^\d{1,2}[.)] ", "", row.cells[named[0]].strip()) for _, row in rows)
            names = dict(zip(places, map(name_in, cells), strict=True))
            yield Run(names.__getitem__, is_ordered=True, places=places)


def _is_inside(run: Run, outer: Run, lines: Sequence[Line]) -> bool:
    """Whether a list only explains an item of another."""
    start, last = run.places[0], outer.places[-1]
    if start < last:
        return outer.is_ordered or not (
            run.is_ordered and cues.names_diagnoses(lines[start - 1].text)
        )
    if run.is_ordered and lines[start].indent < lines[last].indent + _INDENT_STEP:
        return False
    # A lead-in that stood under the earlier items too is no new list's.
    earlier = {line.text for line in lines[max(outer.places[0], last - _ITEM_LINES) : last]}
    between = (
        line.text
        for line in lines[max(last + 1, start - _ITEM_LINES) : start]
        if not line.is_bullet
    )
    return not any(cues.announces_diagnoses(text) and text not in earlier for text in between)


def _follows_on(first: Run, second: Run) -> bool:
    """Whether a list such as "Less likely:" goes on from the one before it."""
    is_repeat = {*map(str.casefold, first.names)} & {*map(str.casefold, second.names)}
    return (
        first.topic >= Topic.DIAGNOSES and cues.continues_a_list(second.lead_in) and not is_repeat
    )
