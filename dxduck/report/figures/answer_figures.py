"""Figures of what came with each answer: accuracy against its cost, and its stated confidence."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from dxduck.analysis.answer_metrics import measure_names, require_measure
from dxduck.analysis.selection import members_of
from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.common.resources import statement
from dxduck.metrics import registry
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures import charts
from dxduck.report.figures.charts import (
    GREY,
    LOOKS,
    NO_SKILL,
    Axis,
    Chart,
    LogAxis,
    Look,
    Plot,
    Series,
)
from dxduck.report.words import capital

_LOG_FROM = 30  # times the least mean, from which the greatest needs a logarithmic axis
_FEWEST_IN_A_POINT = 5
_MOST_MARKED, _MOST_POINTS = 15, 200  # of one source's curve
_BEATEN = Look("#9aa3ad", "o", "none")


def measures_asked(evidence: Evidence) -> list[str]:
    """Return the one that --measure names, or else all."""
    if (name := evidence.options["measure"]) is None:
        return measure_names(evidence.pairs)
    require_measure(evidence.engine, name)
    return [name]


def frontier(evidence: Evidence) -> Chart:
    if not (names := measures_asked(evidence)):
        raise NotApplicableError("No source has a measure. `dxduck load --measure` keeps one.")
    if len(names) > 1:
        raise DxduckError(f"The study has the measures {listed(names)}. Choose with --measure.")
    return frontier_of(evidence, names[0])


def frontier_of(evidence: Evidence, measure: str) -> Chart:
    """Of many sources, only those on the frontier are named."""
    cost = registry.mean_of(measure)
    merit = evidence.headline
    rows = (evidence.summary if evidence.audit else evidence.estimates).set_index("source")
    rows = rows.reindex(columns=[cost.name, merit]).dropna().set_axis(["x", "y"], axis=1)
    label = evidence.label(merit)
    if rows.empty:
        raise NotApplicableError(f"No source has both {quoted(measure)} and {label}.")
    rows = rows.sort_values(["x", "y"], ascending=[True, False], kind="stable")
    is_unbeaten = on_frontier(rows["x"], rows["y"])
    across = Axis.around(capital(cost.label), [0, *rows["x"]])
    if 0 < _LOG_FROM * rows["x"].min() < rows["x"].max():
        rows = rows.assign(x=np.log10(rows["x"]))
        across = LogAxis.around(f"{across.label} (logarithmic)", rows["x"], finest=1)
    axis_around = Axis.of_rates if evidence.metric(merit).is_percent else Axis.around
    up = axis_around(capital(label), rows["y"])
    best = rows[is_unbeaten]
    looks = {source: evidence.looks[source].point for source in rows.index}
    if evidence.is_crowded:
        looks = {source: _distinct(place) for place, source in enumerate(best.index)}
    others = rows.drop(index=list(looks))
    steps = Look(GREY, stroke="dashed")
    series = [
        Series.of(best["x"], best["y"], steps).stepped(),
        Series.of(others["x"], others["y"], _BEATEN, np.full(len(others), 0.7)),
        *(Series.of([rows["x"][s]], [rows["y"][s]], look) for s, look in looks.items()),
    ]
    legend = looks | ({"other sources": _BEATEN} if len(others) else {}) | {"frontier": steps}
    caption = (
        f"{capital(label)} against {cost.label}. Up and left is better. The frontier joins the "
        "sources that no other beats in both, by the estimates alone."
    )
    caption += evidence.unshown(set(rows.index), f"{cost.label} or {label}")
    return Chart(caption, [Plot("", across, up, series)], legend)


def on_frontier(costs: "pd.Series[float]", merits: "pd.Series[float]") -> "np.ndarray":
    """Flag the Pareto frontier: no other point is as good in both, and better in one."""
    cost = costs.to_numpy(float)
    merit = merits.to_numpy(float).round(12)
    is_as_good = (cost[:, None] <= cost) & (merit[:, None] >= merit)
    return np.asarray(~(is_as_good & ~is_as_good.T).any(axis=0))


def _distinct(place: int) -> Look:
    """Past the last colour, each comes again with another marker."""
    turn, colour = divmod(place, len(LOOKS))
    return Look(LOOKS[colour].colour, LOOKS[(colour + turn) % len(LOOKS)].marker, "none")


def calibration(evidence: Evidence) -> Chart:
    def of_source(rows: pd.DataFrame, look: Look) -> Series:
        sums = rows[["stated_confidence", "share_right"]].mul(rows["share"], axis=0)
        bins = sums.join(rows[["share", "n_cases"]]).groupby(rows["nearest_tenth"]).sum()
        sizes = 0.6 + (bins["share"] / bins["share"].sum()) ** 0.5
        x, y = (bins[name] / bins["share"] for name in sums.columns)
        return Series.of(x, y.where(bins["n_cases"] >= _FEWEST_IN_A_POINT), look, sizes)

    series = _by_source(evidence, "confidence_calibration", of_source)
    axes = _shares(evidence, "Stated confidence"), _shares(evidence, "Share right")
    guides = {"as often right as stated": Series.of([0, 1], [0, 1], NO_SKILL)}
    caption = (
        "How often the first answer is right, by its stated confidence to the nearest tenth. Below "
        "the diagonal a source is too sure. Larger points hold more answers."
    )
    return _together(evidence, caption, series, axes, guides)


def share_answered(evidence: Evidence) -> Chart:
    def of_source(rows: pd.DataFrame, look: Look) -> Series:
        """Readers or runs count alike, and are cut at the same confidence."""
        rows = rows.assign(right=rows["share_answered"] * rows["share_right"])
        wide = rows.pivot(index="confidence", columns="source").sort_index(ascending=False)
        n, answered, right = (
            wide[name].ffill().fillna(0).to_numpy(float)
            for name in ("n_answered", "share_answered", "right")
        )
        kept = np.flatnonzero(n.sum(axis=1) >= _FEWEST_IN_A_POINT)
        step = len(kept) // _MOST_POINTS + 1
        kept = np.flip(kept[::-step])  # counted from the end, so that the last point stays
        x = answered[kept].mean(axis=1)
        return Series.of(
            x, right[kept].mean(axis=1) / x, look if len(x) <= _MOST_MARKED else look.line
        )

    series = _by_source(evidence, "confidence_sweep", of_source)
    heights = np.concatenate([each.y for each in series.values()])
    axes = _shares(evidence, "Share answered"), Axis.of_rates("Share right", heights)
    caption = (
        "The share right if a source gave only its surest first answers, down to each confidence "
        "that it stated; answers with none are not counted. The curve rises to the left if the "
        "source knows when it is right."
    )
    return _together(evidence, caption, series, axes, {})


def _shares(evidence: Evidence, label: str) -> Axis:
    return Axis(label, step=0.5 if evidence.is_crowded else 0.25)


def _by_source(
    evidence: Evidence, view: str, draw: Callable[[pd.DataFrame, Look], Series]
) -> dict[str, Series]:
    found = {}
    if any(pair.has_confidence for pair in evidence.selection.pairs):
        rows = evidence.selection.fetch(statement("tables.view", view=view))
        for pair in evidence.ranked_pairs:
            of_source = rows[rows["source"].isin([each.source for each in members_of(pair)])]
            if len(of_source) and len((series := draw(of_source, evidence.looks[pair.source])).x):
                found[pair.source] = series
    if not found:
        raise NotApplicableError(
            f"No source states a confidence in {_FEWEST_IN_A_POINT} first answers or more. "
            "`dxduck load --confidence` keeps it."
        )
    return found


def _together(
    evidence: Evidence,
    caption: str,
    series: Mapping[str, Series],
    axes: tuple[Axis, Axis],
    guides: Mapping[str, Series],
) -> Chart:
    caption += f" A point of under {_FEWEST_IN_A_POINT} answers is left out."
    caption += " Readers or runs are pooled." if evidence.selection.panels else ""
    caption += evidence.unshown(series, "stated confidences")
    marks = {source: [each] for source, each in series.items()}
    return charts.of_sources(caption, marks, {"": axes}, guides, is_crowded=evidence.is_crowded)
