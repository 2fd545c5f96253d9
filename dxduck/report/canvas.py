"""The look that all figures share, and saving them."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from dxduck.present.formats import one_line

# Okabe and Ito's colours, less the yellow that fades on white. Markers tell further sources apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "osD^vP*X<>h"
GREY = "#767676"
NO_SKILL: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "linestyle": ":", "zorder": 1}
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
    "lines.linewidth": 1.6,
    "text.parse_math": False,  # a $ in a name is text
    "svg.hashsalt": "dxduck",  # the same figure gives the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 300,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
FORMATS = tuple(_UNDATED)
Legend = dict[str, dict[str, Any]]  # each label's line style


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


def panels(n: int, per_row: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """Return a figure with `n` panels, each of this size in inches."""
    n_columns = min(n, per_row)
    n_rows = -(-n // n_columns)
    figure = NotebookFigure((size[0] * n_columns, size[1] * n_rows), layout="constrained")
    return figure, [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(n)]


def look(sources: Sequence[str], source: str) -> dict[str, Any]:
    """A source has one colour and marker in every figure."""
    place = list(sources).index(source)
    return {"color": _COLOURS[place % len(_COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}


def percent() -> FuncFormatter:
    return FuncFormatter(lambda rate, _: f"{round(100 * rate, 9):zg}%")


def spread(number: int, n: int) -> float:
    """Offset the marks of `n` sources within a row, so that equal values do not hide."""
    return 0.7 * ((number + 0.5) / n - 0.5)


def rate_axes(axes: Axes, x_label: str, y_label: str, x_is_rate: bool = True) -> None:
    axes.set(xlabel=x_label, ylabel=y_label, ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(percent())
    if x_is_rate:
        axes.set_xlim(-0.02, 1.02)
        axes.xaxis.set_major_formatter(percent())


def legend(figure: Figure, entries: Legend) -> None:
    """Add a legend below the panels, and the height that it needs."""
    labels = [short(label, 60) for label in entries]
    width, height = figure.get_size_inches()
    n_columns = max(1, min(len(labels), int(width / (0.65 + 0.075 * max(map(len, labels))))))
    figure.set_size_inches(width, height + 0.22 * -(-len(labels) // n_columns))
    handles = [Line2D([], [], **style) for style in entries.values()]
    figure.legend(handles, labels, loc="outside lower center", ncols=n_columns)


def short(text: str, most: int) -> str:
    """Cut the middle: long names tend to differ at their ends."""
    text = " ".join(one_line(text).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(short(text, 2 * width - 6), width)
