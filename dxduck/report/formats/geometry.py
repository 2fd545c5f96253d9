"""Where a chart's marks lie on the page, in shares of a panel, so that it fits any width."""

from collections.abc import Iterable, Iterator

import numpy as np

from dxduck.report.figures.charts import Axis, Chart, Estimate, Forest, Plot, Series
from dxduck.stats.arrays import Ints

GRID = 1000  # the units across a plot, finer than a screen's pixels
_LONGEST_SHARED = 30  # letters; a longer label has to wrap, in each panel
_OVERHANG = 0.06  # of a panel, for markers set side by side at its edge
_FAR = 50  # panels; a browser draws longer lines poorly


def percent(axis: Axis, value: float, is_upward: bool = False) -> str:
    share = float(axis.share(value))
    return f"{100 * (1 - share if is_upward else share):z.1f}%"


def path(plot: Plot, all_series: Iterable[Series]) -> str:
    """Return an SVG path through each series, or of dots for one with no line."""
    parts = []
    for series in all_series:
        shares = np.column_stack([plot.x.share(series.x), 1 - plot.y.share(series.y)])
        points = np.round(GRID * shares.clip(-_FAR, _FAR)).astype(int)
        if series.look.stroke == "none":
            parts += [f"M{x} {y}h0" for x, y in points]
        elif len(points):
            moves = " ".join(map(str, np.diff(_corners(points), axis=0).ravel()))
            parts.append("M{} {}".format(*points[0]) + (f"l{moves}" if moves else ""))
    return "".join(parts).replace(" -", "-")


def _corners(points: Ints) -> Ints:
    """Leave out the points that repeat, or lie on a straight run."""
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    moves = np.diff(points, axis=0)
    before, after = moves[:-1], moves[1:]
    is_kept = np.ones(len(points), bool)
    is_kept[1:-1] = before[:, 0] * after[:, 1] != before[:, 1] * after[:, 0]
    is_kept[1:-1] |= (before * after).sum(axis=1) < 0
    corners: Ints = points[is_kept]
    return corners


def markers(plot: Plot, series: Series, scale: float) -> Iterator[tuple[str, str, float]]:
    """Yield the place and size of each marker that lies within the axes."""
    sizes = np.full(len(series.x), scale) if series.sizes is None else series.sizes
    shares = np.column_stack([plot.x.share(series.x), 1 - plot.y.share(series.y)])
    for (x, y), size in zip(shares, sizes, strict=True):
        if max(abs(x - 0.5), abs(y - 0.5)) < 0.5 + _OVERHANG:
            yield f"{x:z.1%}", f"{y:z.1%}", round(float(size), 1)


def track(axis: Axis, row: Estimate) -> str:
    """Return the style that places a row's estimate, and its interval if it has one."""
    places = {"x": row.value, "l": row.low, "h": row.high}
    return "".join(
        f"--{name}:{percent(axis, min(max(value, axis.low), axis.high))};"
        for name, value in places.items()
        if not np.isnan(value)
    )


def shared_labels(chart: Chart) -> int:
    """Return the longest label's length, if panels side by side can share one column of them."""
    forests = [panel for panel in chart.panels if isinstance(panel, Forest)]
    labels = {tuple((row.group, row.label) for row in each.rows) for each in forests}
    if len(labels) != 1 or chart.per_row == 1:
        return 0
    longest = max(len(label) for _, label in labels.pop())
    return longest if longest <= _LONGEST_SHARED else 0
