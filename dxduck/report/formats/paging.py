"""Cut a tall chart into pieces that each fit a page, with their own axes and legend."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from dxduck.report.figures.charts import Chart, Forest, Matrix, Panel
from dxduck.report.formats.geometry import shared_labels

_MOST_LINES = 44  # of text; a page holds about 60, which leaves room for labels that wrap
_AROUND = 4  # lines, for a panel's title and axis
_PLOT_LINES, _SMALL_PLOT_LINES = 10, 6


def pieces(chart: Chart) -> list[Chart]:
    if isinstance(chart.panels[0], Forest) and not shared_labels(chart):
        chart = replace(chart, most_per_row=min(chart.most_per_row, 2))  # each has its labels
    size = chart.per_row
    pages: list[list[Panel]] = []
    room = 0
    for row in chain.from_iterable(_cut(chart, each) for each in chart.rows):
        height = _height(chart, row)
        if height > room or len(pages[-1]) % size:
            pages.append([])
            room = _MOST_LINES
        pages[-1] += row
        room -= height
    return [replace(chart, panels=panels, n_columns=size) for panels in pages]


def _cut(chart: Chart, row: Sequence[Panel]) -> Iterator[Sequence[Panel]]:
    """Cut forest plots side by side at the same places, so that their rows stay in line."""
    forests = [panel for panel in row if isinstance(panel, Forest)]
    if len(forests) < len(row) or _height(chart, row) <= _MOST_LINES:
        yield row
        return
    longest = max(forests, key=lambda each: len(each.rows)).rows
    n_pieces = math.ceil((_height(chart, row) - _AROUND) / (_MOST_LINES - _AROUND))
    start = 0
    size = math.ceil(len(longest) / n_pieces)
    while start < len(longest):
        end = start + size
        ends_of_groups = (
            place
            for place in range(end, start + size // 2, -1)
            if place >= len(longest) or longest[place].group != longest[place - 1].group
        )
        end = next(ends_of_groups, end)
        yield [replace(each, rows=each.rows[start:end]) for each in forests if each.rows[start:end]]
        start = end


def _height(chart: Chart, row: Sequence[Panel]) -> int:
    def lines(panel: Panel) -> int:
        if isinstance(panel, Forest):
            return panel.n_lines
        if isinstance(panel, Matrix):
            return 2 * len(panel.calls) + 2
        return _SMALL_PLOT_LINES if chart.has_small_panels else _PLOT_LINES

    return _AROUND + max(map(lines, row))
