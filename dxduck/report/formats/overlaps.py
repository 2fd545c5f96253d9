"""Draw a point or a curve larger where others lie on it, so that equal values all show."""

import numpy as np

from dxduck.report.figures.charts import Chart, Plot, Series
from dxduck.stats.arrays import Floats

_NEAR = 0.012  # of a panel
_HIDDEN = 0.8  # the share of a curve that must lie under another
_BEYOND = 0.1  # of a panel; what lies further out is not seen
_N_SAMPLES = 200  # along a curve
_LINE_GROWTH, _MARKER_GROWTH = 1.3, 0.8  # for each series above


def enlarged(plot: Plot) -> list[tuple[Series, float, float]]:
    """Return each series, with the factors for its line's width and its markers' size."""
    traces = {each: _trace(plot, each) for each in plot.series if _can_hide(each)}
    found = []
    for place, series in enumerate(plot.series):
        colours_above = {
            other.look.colour
            for other in plot.series[place + 1 :]
            if series in traces and other in traces and other.look.stroke == series.look.stroke
            if _lies_under(traces[series], traces[other])
        }
        n_above = len(colours_above - {series.look.colour})
        found.append((series, 1 + _LINE_GROWTH * n_above, 1 + _MARKER_GROWTH * n_above))
    return found


def explanation(chart: Chart) -> str:
    """Return what a caption must add, since a size could be taken to mean something."""
    plots = (panel for panel in chart.panels if isinstance(panel, Plot))
    if any(scale > 1 for plot in plots for _, scale, _ in enlarged(plot)):
        return " Where sources coincide, the one beneath is drawn larger."
    return ""


def _can_hide(series: Series) -> bool:
    """A broken or faint line lets another show, and a marker's size may already be a count."""
    is_opaque = series.look.stroke in ("solid", "none") and not series.look.is_faint
    return is_opaque and series.sizes is None and len(series.x) > 0


def _trace(plot: Plot, series: Series) -> Floats:
    """Return its points, or evenly spaced ones along its line, in shares of the panel."""
    points = np.column_stack([plot.x.share(series.x), plot.y.share(series.y)])
    points = points.clip(-_BEYOND, 1 + _BEYOND)
    if series.look.stroke == "none":
        return points
    travelled = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    stops = np.linspace(0, travelled[-1], _N_SAMPLES)
    return np.column_stack([np.interp(stops, travelled, side) for side in points.T])


def _lies_under(lower: Floats, upper: Floats) -> bool:
    distances = np.linalg.norm(lower[:, None] - upper, axis=2).min(axis=1)
    return bool((distances < _NEAR).mean() >= _HIDDEN)
