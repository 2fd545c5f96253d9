"""Curves for any study: ROC curves and top-k accuracy."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from dxduck.analysis.selection import Panel, members_of
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures import charts, forests
from dxduck.report.figures.charts import GREY, NO_SKILL, Axis, Chart, Look, Plot, Series
from dxduck.report.words import capital
from dxduck.stats.arrays import Floats

ENOUGH_CASES = 10
_MOST_PANELS = 12
_RATES = ["specificity", "sensitivity"]
_DIAGONAL = {"no skill": Series.of([0, 1], [0, 1], NO_SKILL)}
_MEAN_GRID = np.linspace(0, 1, 501)
_CORNER = 0.15  # points within this of the y axis are enlarged
_DODGE = 0.3  # of a rank, across all sources


def roc(evidence: Evidence) -> Chart:
    """Fraser's Figure 5, or the ordinary ROC of one diagnosis."""
    diagnosis = evidence.diagnosis
    curves = _curves(evidence, diagnosis)
    points = _points(evidence, diagnosis)
    if not (series := _roc_series(evidence, curves, points)):
        raise NotApplicableError("No source has both a sensitivity and a specificity to draw.")
    labels = _roc_labels(evidence, diagnosis)
    views = {"": (Axis(labels[0]), Axis(labels[1]))}
    caption = "ROC curves." if diagnosis else "ROC curves of whole lists, weighted by diagnosis."
    if curves.empty:
        caption = "Sensitivity against false alarms."
    if len(points):
        caption += f" A point is a source's {'cut-off' if diagnosis else 'usual output'}."
    if corner := _corner(points, labels):
        views = {"The whole range": views[""], "Around the points, enlarged": corner}
        caption += " The axes are enlarged around the points." if evidence.is_crowded else ""
    caption += members_note(evidence) + evidence.unshown(series, "a sensitivity and specificity")
    guides = _DIAGONAL if diagnosis else {}
    return charts.of_sources(
        caption, series, views, guides, _keys(series), is_crowded=evidence.is_crowded
    )


def diagnosis_rocs(evidence: Evidence) -> Chart:
    scored = [pair.source for pair in evidence.pairs if pair.has_scores]
    rows = evidence.diagnoses[evidence.diagnoses["source"].isin(scored)]
    fewer = rows["n_reference"].clip(upper=rows["n_cases"] - rows["n_reference"])
    common = rows[fewer >= ENOUGH_CASES].sort_values("n_reference", ascending=False, kind="stable")
    names = list(common["diagnosis"].unique()[:_MOST_PANELS])
    if not names:
        raise NotApplicableError(f"No diagnosis has scores and {ENOUGH_CASES} cases of each kind.")
    which = f"the commonest diagnoses with at least {ENOUGH_CASES} cases"
    if evidence.is_crowded:
        axis = Axis.around("AUC", [*rows.loc[rows["diagnosis"].isin(names), "auc"], 1])
        caption = f"AUC in {which}.{evidence.unshown(scored, 'scores')}"
        return Chart(caption, forests.of_diagnoses(evidence, rows, names, "auc", axis))

    points = {name: _points(evidence, name) for name in names}
    labels = _roc_labels(evidence, names[0])
    corner = _corner(pd.concat(points.values()), labels)
    across, up = corner or (Axis(labels[0], step=0.5), Axis(labels[1], step=0.5))
    guides = {} if corner else _DIAGONAL
    curves = evidence.curves(names).dropna(subset=_RATES)
    panels = []
    drawn = defaultdict[str, list[Series]](list)
    for name in names:
        series = _roc_series(evidence, curves[curves["diagnosis"] == name], points[name])
        of_diagnosis = evidence.diagnoses[evidence.diagnoses["diagnosis"] == name]
        title = forests.diagnosis_title(evidence, of_diagnosis[of_diagnosis["source"].isin(series)])
        panels.append(Plot(title, across, up, [*chain(*series.values()), *guides.values()]))
        for source, marks in series.items():
            drawn[source] += marks
    legend = charts.legend_of(drawn) | _keys(drawn) | dict.fromkeys(guides, NO_SKILL)
    caption = f"ROC curves of {which}" + (", with the left edge enlarged." if corner else ".")
    caption += " A point is a source's usual output." if any(map(len, points.values())) else ""
    caption += members_note(evidence) + evidence.unshown(drawn, "scores or a usual output")
    return Chart(caption, panels, legend)


def members_note(evidence: Evidence) -> str:
    ranked = (panel.source for panel in evidence.selection.panels if panel.has_ranks)
    kinds = sorted({evidence.member_words[source] for source in ranked})
    return f" A faint line is one {' or '.join(kinds)}, and a full one their mean." if kinds else ""


def _curves(evidence: Evidence, diagnosis: str | None) -> pd.DataFrame:
    pairs, parts = evidence.selection.pairs, []
    if any(pair.has_scores for pair in pairs):
        parts.append(evidence.sweep(diagnosis))
    ranked = [pair.source for pair in pairs if pair.has_ranks and not pair.has_scores]
    if diagnosis is None and ranked:
        parts.append(evidence.ranks[evidence.ranks["source"].isin(ranked)])
    rows = pd.concat(parts) if parts else pd.DataFrame(columns=["source", *_RATES])
    return rows.dropna(subset=_RATES)


def _points(evidence: Evidence, diagnosis: str | None) -> pd.DataFrame:
    if diagnosis is None:
        return evidence.estimates.dropna(subset=_RATES)
    return evidence.diagnoses[evidence.diagnoses["diagnosis"] == diagnosis].dropna(subset=_RATES)


def _roc_labels(evidence: Evidence, diagnosis: str | None) -> tuple[str, str]:
    return f"1 − {'specificity' if diagnosis else evidence.label('specificity')}", "Sensitivity"


def _corner(points: pd.DataFrame, labels: tuple[str, str]) -> tuple[Axis, Axis] | None:
    """Return axes around the points, if they pile on the y axis."""
    reach = float((1 - points["specificity"]).max()) if len(points) else 0
    if not 0 < reach < _CORNER:
        return None
    least = points["sensitivity"].min()
    most = points["sensitivity"].max()
    heights = [max(least - 0.03, 0), min(most + 0.03, 1)]
    return Axis.of_rates(labels[0], [0, 1.1 * reach]), Axis.of_rates(labels[1], heights)


def _roc_series(
    evidence: Evidence, curves: pd.DataFrame, points: pd.DataFrame
) -> dict[str, list[Series]]:
    lines = {
        source: (np.append(0, 1 - curve["specificity"]), np.append(0, curve["sensitivity"]))
        for source, curve in curves.groupby("source", sort=False)
    }
    usual = {row["source"]: row for row in points[["source", *_RATES]].to_dict("records")}
    found = {}
    for pair in evidence.ranked_pairs:
        look = evidence.looks[pair.source]
        series = []
        member_lines = [lines[each.source] for each in members_of(pair) if each.source in lines]
        if member_lines and isinstance(pair, Panel):
            series += [Series.of(x, y, replace(look.line, is_faint=True)) for x, y in member_lines]
            series.append(_mean_curve(member_lines, look.line))
        elif member_lines:
            series.append(Series.of(*member_lines[0], look.line))
        if series and not np.allclose(end := (series[-1].x[-1], series[-1].y[-1]), 1):
            series.append(Series.of([end[0], 1], [end[1], 1], Look(look.colour, stroke="dashed")))
        if point := usual.get(pair.source):
            series.append(Series.of([1 - point["specificity"]], [point["sensitivity"]], look.point))
        if series:
            found[pair.source] = series
    return found


def _mean_curve(curves: list[tuple[Floats, Floats]], look: Look) -> Series:
    """Average the heights, as far as every curve reaches; its area is the mean area."""
    reach = min(x[-1] for x, _ in curves)
    grid = np.append(_MEAN_GRID[reach > _MEAN_GRID], reach)
    heights = np.mean([np.interp(grid, x, y) for x, y in curves], axis=0)
    return Series.of(np.append(0, grid), np.append(0, heights), look)


def _keys(series: dict[str, list[Series]]) -> dict[str, Look]:
    strokes = {each.look.stroke for marks in series.values() for each in marks}
    return {"not observed": Look(GREY, stroke="dashed")} if "dashed" in strokes else {}


def top_k(evidence: Evidence) -> Chart:
    rows = evidence.top_k.dropna(subset="hit_rate")
    if rows.empty:
        raise NotApplicableError("No source has ranks or scores, so there is no top-k curve.")
    if rows["k"].max() == 1:
        raise NotApplicableError("No list is longer than one, so there is no top-k curve.")
    growing = rows[rows.groupby("source")["hit_rate"].diff() > 0]
    rows = evidence.ranked(rows[rows["k"] <= max(5, growing["k"].max() if len(growing) else 0)])
    sources = rows.groupby("source", sort=False)
    series = {}
    for place, (source, rates) in enumerate(sources):
        # Side by side, equal values do not hide each other.
        shift = 0 if evidence.is_crowded else _DODGE * ((place + 0.5) / len(sources) - 0.5)
        look = evidence.looks[str(source)]
        series[str(source)] = [Series.of(rates["k"] + shift, rates["hit_rate"], look)]
    across = Axis.around("Diagnoses counted (k)", [1, rows["k"].max()], finest=1)
    up = Axis.of_rates(capital("top-k accuracy"), rows["hit_rate"])
    caption = "Top-k accuracy, over the cases with a reference diagnosis."
    if evidence.audit:
        caption += " The audit corrects it."
    if up.low > 0:
        caption += f" The axis starts at {up.ticks[up.low]}."
    caption += evidence.unshown(series, "ranks")
    return charts.of_sources(
        caption, series, {"": (across, up)}, {}, is_crowded=evidence.is_crowded
    )
