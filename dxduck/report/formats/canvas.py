"""Draw a chart with matplotlib, for a file of its own."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from dxduck.present.formats import one_line
from dxduck.report.figures import diagram
from dxduck.report.figures.charts import (
    GREY,
    OTHERS,
    Axis,
    Chart,
    Forest,
    Look,
    Matrix,
    Panel,
    Plot,
    Series,
)
from dxduck.report.formats import geometry, overlaps, paging

_STYLE: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is text
    "svg.hashsalt": "dxduck",  # the same figure gives the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 300,
}
_ON_PAGE: Any = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.titleweight": "bold",
    "figure.constrained_layout.wspace": 0.06,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
FORMATS = tuple(_UNDATED)
_WIDTHS = {1: 5.4, 2: 3.9, 3: 2.9}  # of a panel in inches, by the number in a row
_LEAST_WIDTH, _LABELS_WIDTH, _LINE_HEIGHT = 2.3, 1.0, 0.22
_LETTERS_PER_POINT_INCH = 95  # an inch holds nine or ten bold letters of 10 points
_TICKS_WIDTH = 0.25  # inches of a panel, left of its title
_MARGIN = 0.025  # of an axis, beyond its ticks


class NotebookFigure(Figure):
    def _repr_svg_(self) -> str:
        return to_bytes(self, "svg").decode()


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def to_bytes(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=kind, metadata=_UNDATED[kind])
    return buffer.getvalue()


def drawn(chart: Chart) -> Figure:
    """Draw a chart as wide as its panels need."""
    width = _WIDTHS.get(chart.per_row, _LEAST_WIDTH)
    height = 0.85 * width
    if forests := [panel for panel in chart.panels if isinstance(panel, Forest)]:
        n_lines = max(each.n_lines for each in forests)
        width, height = width + _LABELS_WIDTH, 1.1 + _LINE_HEIGHT * n_lines
    with styled():
        return _drawn(chart, width, [height] * len(chart.rows))


def drawn_for_pages(chart: Chart, page_width: float) -> list[Figure]:
    """Draw a chart at its printed size, so that its text stays legible."""
    pieces = paging.pieces(chart)
    width = min(page_width / pieces[0].per_row, _WIDTHS[1])

    def height(panel: Panel) -> float:
        if isinstance(panel, Forest):
            return 0.45 + 0.15 * (bool(panel.title) + bool(panel.x.label) + panel.n_lines)
        if isinstance(panel, Matrix):
            return (1.2 if len(panel.truths) > 2 else 0.8) + 0.3 * len(panel.calls)
        return min(0.35 + 0.8 * width, 3.2)

    with styled(), matplotlib.rc_context(_ON_PAGE):
        return [
            _drawn(piece, width, [max(map(height, row)) for row in piece.rows]) for piece in pieces
        ]


def _drawn(chart: Chart, width: float, heights: Sequence[float]) -> Figure:
    """Take a panel's width, and the height of each row of panels."""
    figure = NotebookFigure((width * chart.per_row, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(heights), chart.per_row, height_ratios=heights)
    has_shared_labels = bool(geometry.shared_labels(chart))
    room = width - _TICKS_WIDTH
    letters = int(room * _LETTERS_PER_POINT_INCH / matplotlib.rcParams["axes.titlesize"])
    for place, panel in enumerate(chart.panels):
        axes = figure.add_subplot(grid[place])
        is_first = place % chart.per_row == 0
        axes.set_title(_wrapped(panel.title, letters))
        match panel:
            case Plot():
                _plot(axes, panel, chart.backdrop)
                if chart.backdrop:  # the panels have the same axes, so the outer ones name them
                    axes.yaxis.label.set_visible(is_first)
                    axes.xaxis.label.set_visible(place + chart.per_row >= len(chart.panels))
            case Forest():
                _forest(axes, panel)
                axes.tick_params(labelleft=is_first or not has_shared_labels)
            case Matrix():
                _matrix(axes, panel)
        if not isinstance(panel, Matrix):
            axes.set_xlabel(_wrapped(panel.x.label, letters))
    if chart.legend:
        _legend(figure, chart.legend)
    _thin_ticks(figure)
    return figure


def _thin_ticks(figure: Figure) -> None:
    """On a short axis, only the ends have room for a number."""
    figure.draw_without_rendering()
    for axes in figure.axes:
        labels = [each for each in axes.get_xticklabels() if not each.get_rotation()]
        boxes = [each.get_window_extent().padded(2) for each in labels]
        if any(one.overlaps(other) for one, other in pairwise(boxes)):
            for label in labels[1:-1]:
                label.set_visible(False)


def drawn_diagram(flow: diagram.Diagram) -> Figure:
    height = flow.height + _MARGIN
    with styled():
        figure = NotebookFigure((diagram.WIDTH, height))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, diagram.WIDTH), ylim=(height, 0))
        axes.set_axis_off()
        line: dict[str, Any] = {"linewidth": 0.7, "edgecolor": diagram.EDGE}
        for *path, end in flow.arrows:
            axes.plot(*np.transpose(path), color=diagram.EDGE, linewidth=line["linewidth"])
            head = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "facecolor": diagram.EDGE}
            axes.annotate("", end, path[-1], arrowprops=line | head, size=diagram.POINTS)
        for box in flow.boxes:
            corner = box.left, box.top
            axes.add_patch(Rectangle(corner, box.width, box.height, facecolor=box.fill, **line))
            for place, text in enumerate(box.lines):
                font: dict[str, Any] = {"size": diagram.POINTS, "weight": 400 if place else 700}
                axes.text(box.x, box.middle_of(place), text, ha="center", va="center", **font)
    return figure


def _style(look: Look, line_scale: float = 1, marker_scale: float = 1) -> dict[str, Any]:
    return {
        "color": look.colour,
        "marker": look.marker,
        "markersize": 5.5 * marker_scale,
        "markerfacecolor": (look.colour, 0.55),  # equal values show through each other
        "linestyle": look.stroke,
        "linewidth": 1.6 * line_scale if look.stroke == "solid" and not look.is_faint else 1,
        "alpha": 0.4 if look.is_faint else None,
    }


def _limits(axis: Axis) -> tuple[float, float]:
    margin = _MARGIN * (axis.high - axis.low)
    return axis.low - margin, axis.high + margin


def _across(axes: Axes, axis: Axis) -> None:
    axes.set_xticks(list(axis.ticks), axis.ticks.values())
    axes.set_xlim(_limits(axis))


def _plot(axes: Axes, panel: Plot, backdrop: Sequence[Series]) -> None:
    if lines := [each for each in backdrop if each.look.stroke != "none"]:
        paths = [np.column_stack([each.x, each.y]) for each in lines]
        axes.add_collection(LineCollection(paths, colors=OTHERS.colour, linewidths=0.8, zorder=1))
    if points := [(each.x, each.y) for each in backdrop if each.look.stroke == "none"]:
        x, y = np.concatenate(points, axis=1)
        axes.scatter(x, y, 8, OTHERS.colour)
    for each, *scales in overlaps.enlarged(panel):
        look = each.look if each.sizes is None else each.look.line
        axes.plot(each.x, each.y, zorder=3 if look.marker else 2, **_style(look, *scales))
        if each.sizes is not None:
            areas = 30 * each.sizes**2
            axes.scatter(each.x, each.y, areas, look.colour, marker=each.look.marker, zorder=3)
    _across(axes, panel.x)
    axes.set_yticks(list(panel.y.ticks), panel.y.ticks.values())
    axes.set(ylabel=panel.y.label, ylim=_limits(panel.y))


def _forest(axes: Axes, panel: Forest) -> None:
    labels: list[str] = []
    beside: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "va": "center"}
    headings = []
    for group, rows in groupby(panel.rows, attrgetter("group")):
        if group:
            headings.append(len(labels))
            labels.append(group)
        for row in rows:
            fill = "white" if row.is_hollow else row.colour
            axes.plot([row.low, row.high], [len(labels)] * 2, color=row.colour, linewidth=1.2)
            axes.plot(row.value, len(labels), "o", color=row.colour, markerfacecolor=fill, ms=4.5)
            axes.annotate(row.text, (1, len(labels)), (4, 0), textcoords="offset points", **beside)
            labels.append(row.label)
    if panel.line is not None:
        axes.axvline(panel.line, color=GREY, linewidth=0.9)
    texts = axes.set_yticks(range(len(labels)), [_short(label, 36) for label in labels])
    for place in headings:
        texts[place].label1.set_fontweight("bold")
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
    _across(axes, panel.x)


def _matrix(axes: Axes, panel: Matrix) -> None:
    axes.pcolormesh(panel.shares, cmap="Blues", vmin=0, vmax=2, edgecolors="white")
    for (y, x), text in np.ndenumerate(panel.texts):
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center")
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if len(panel.truths) > 2 else {}
    truths, calls = ([_short(name, 24) for name in side] for side in (panel.truths, panel.calls))
    axes.set_xticks(np.arange(len(truths)) + 0.5, truths, **slant)
    axes.set_yticks(np.arange(len(calls)) + 0.5, [call.replace(" ", "\n", 1) for call in calls])
    axes.set_ylim(len(calls), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)


def _legend(figure: Figure, looks: Mapping[str, Look]) -> None:
    """Add a legend below the panels, and the height that it needs."""
    labels = [_short(label, 60) for label in looks]
    width, height = figure.get_size_inches()
    inches = (0.068 + 0.008 * max(map(len, labels))) * matplotlib.rcParams["font.size"]
    n_columns = max(1, min(len(labels), int(width / inches)))
    figure.set_size_inches(width, height + _LINE_HEIGHT * math.ceil(len(labels) / n_columns))
    handles = [Line2D([], [], **_style(look)) for look in looks.values()]
    figure.legend(handles, labels, loc="outside lower center", ncols=n_columns)


def _short(text: str, most: int) -> str:
    """Cut the middle: long names tend to differ at their ends."""
    text = " ".join(one_line(text).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def _wrapped(text: str, width: int) -> str:
    """A name may also break after an underscore, which a tab marks meanwhile."""
    marked = _short(text, 3 * width - 6).replace("_", "_\t")
    lines = textwrap.wrap(marked, width, expand_tabs=False, replace_whitespace=False)
    return "\n".join(lines).replace("\t", "")
