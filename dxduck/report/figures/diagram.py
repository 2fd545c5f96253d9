"""STARD's flow diagram as boxes and arrows, in inches from the top left; and as SVG."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from dxduck.analysis.flow import REASONS
from dxduck.present.formats import one_line

WIDTH = 3.6  # as wide as a phone can show legibly
POINTS, LINE = 8, 0.155  # of the text, and from one line to the next
FILL, ASIDE_FILL, EDGE = "#eef3f8", "#ffffff", "#555555"
_PADDING, _GAP, _MARGIN = 0.06, 0.2, 0.02
_TRUNK_X, _TRUNK_WIDTH, _ASIDE_WIDTH = 0.9, 1.7, 2.3
_NAME_LETTERS = 26
_RESULTS = ("positive", "negative", "indeterminate")
_TRUTHS = {"present": "present", "absent": "absent", "indeterminate": "unclear", "none": "missing"}

Point = tuple[float, float]
Cells = Mapping[tuple[str, str], int]  # cases by result and truth


@dataclass(frozen=True)
class Box:
    """Its first line is a heading."""

    x: float  # of its middle
    top: float
    width: float
    lines: Sequence[str]
    fill: str = FILL

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def height(self) -> float:
        return LINE * len(self.lines) + 2 * _PADDING

    def middle_of(self, line: int) -> float:
        return self.top + _PADDING + LINE * (line + 0.5)


@dataclass
class Diagram:
    """It grows downwards. Each arrow is a path with its head at the end."""

    boxes: list[Box] = field(default_factory=list)
    arrows: list[Sequence[Point]] = field(default_factory=list)
    height: float = _MARGIN

    def step(self, lines: Sequence[str], aside: Sequence[str] = ()) -> None:
        """Add a box to the trunk, and above it one at the side for the cases that leave."""
        start = self.height
        top = start + _GAP if self.boxes else start
        if aside:
            x = WIDTH - _MARGIN - _ASIDE_WIDTH / 2
            side = Box(x, start + _GAP / 2, _ASIDE_WIDTH, aside, ASIDE_FILL)
            middle = side.top + side.height / 2
            self.arrows.append([(_TRUNK_X, middle), (side.left, middle)])
            self.boxes.append(side)
            top += side.height
        if self.boxes:
            self.arrows.append([(_TRUNK_X, start), (_TRUNK_X, top)])
        self._place([Box(_TRUNK_X, top, _TRUNK_WIDTH, lines)])

    def branch(self, columns: Sequence[Sequence[Sequence[str]]]) -> None:
        """Fan the trunk out into columns, each of two boxes."""
        pitch = WIDTH / len(columns)
        middles = [pitch * (place + 0.5) for place in range(len(columns))]
        fork = self.height + _GAP / 2
        starts = [[(_TRUNK_X, self.height), (_TRUNK_X, fork), (x, fork)] for x in middles]
        top = fork + _GAP
        for row in zip(*columns, strict=True):
            self.arrows += [[*start, (start[-1][0], top)] for start in starts]
            self._place(
                [Box(x, top, pitch - _PADDING, each) for x, each in zip(middles, row, strict=True)]
            )
            starts = [[(x, self.height)] for x in middles]
            top = self.height + _GAP

    def close(self, lines: Sequence[str]) -> None:
        self._place([Box(WIDTH / 2, self.height + _GAP / 2, WIDTH - _PADDING, lines)])

    def _place(self, boxes: Sequence[Box]) -> None:
        self.boxes += boxes
        self.height = max(box.top + box.height for box in boxes)


def of_flow(name: str, counts: Mapping[str, int], cells: Cells) -> Diagram:
    """`counts` is a row of the view flow. A source of lists has no branches."""

    def left_out(*columns: str) -> list[str]:
        reasons = [f"{REASONS[each]}: {counts[each]:,}" for each in columns if counts[each]]
        return ["Left out", *reasons] if reasons else []

    diagram = Diagram()
    n_cases = counts["n_in_study"]
    diagram.step(["In the study", f"n = {n_cases:,}"])
    if counts["n_outside_cohort"]:
        n_cases -= counts["n_outside_cohort"]
        diagram.step(["Eligible", f"n = {n_cases:,}"], left_out("n_outside_cohort"))
    n_cases -= counts["n_in_neither"] + counts["n_no_result"]
    named = textwrap.wrap(one_line(name), _NAME_LETTERS, max_lines=2, placeholder="…")
    diagram.step(
        ["With a result", *named, f"n = {n_cases:,}"], left_out("n_in_neither", "n_no_result")
    )
    analysed = f"n = {counts['n_cases']:,}"
    if not any(result in _RESULTS[:2] for result, _ in cells):
        diagram.step(
            ["Analysed", analysed],
            left_out("n_no_reference", "n_indeterminate_reference", "n_indeterminate"),
        )
        return diagram
    has_neither = any(result == "indeterminate" for result, _ in cells)
    diagram.branch([_column(each, cells) for each in _RESULTS[: 3 if has_neither else 2]])
    lines = ["Analysed", analysed]
    if counts["n_indeterminate"]:
        n_intended = counts["n_cases"] + counts["n_indeterminate"]
        lines[1:] = [f"evaluable: {analysed}", f"by intention to diagnose: n = {n_intended:,}"]
    diagram.close(lines)
    return diagram


def _column(result: str, cells: Cells) -> list[list[str]]:
    seen = {"present", "absent", *(truth for each, truth in cells if each != "none")}
    truths = {truth: cells.get((result, truth), 0) for truth in _TRUTHS if truth in seen}
    return [
        [result.capitalize(), f"n = {sum(truths.values()):,}"],
        ["Reference", *(f"{_TRUTHS[truth]}: {n:,}" for truth, n in truths.items())],
    ]


def to_svg(diagram: Diagram) -> bytes:
    def points(inches: float) -> str:
        return f"{72 * inches:.1f}"

    size = points(WIDTH), points(diagram.height + _MARGIN)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}pt" height="{size[1]}pt" '
        f'viewBox="0 0 {" ".join(size)}" font-family="Helvetica,Arial,sans-serif" '
        f'font-size="{POINTS}" text-anchor="middle" style="background:#fff">',
        '<marker id="head" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="6" markerHeight="6" '
        f'orient="auto"><path d="M0 0L6 3L0 6z" fill="{EDGE}"/></marker>',
    ]
    for arrow in diagram.arrows:
        path = " ".join(f"{points(x)},{points(y)}" for x, y in arrow)
        parts.append(
            f'<polyline points="{path}" fill="none" stroke="{EDGE}" stroke-width="0.7" '
            'marker-end="url(#head)"/>'
        )
    for box in diagram.boxes:
        parts.append(
            f'<rect x="{points(box.left)}" y="{points(box.top)}" width="{points(box.width)}" '
            f'height="{points(box.height)}" fill="{box.fill}" stroke="{EDGE}" stroke-width="0.7"/>'
        )
        parts += [
            f'<text x="{points(box.x)}" y="{points(box.middle_of(place))}" dy="0.35em" '
            f'font-weight="{"normal" if place else "bold"}">{escape(line)}</text>'
            for place, line in enumerate(box.lines)
        ]
    return "\n".join([*parts, "</svg>"]).encode()
