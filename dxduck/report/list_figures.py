"""Figures for any study: ROC curves, top-k, misses and subgroups."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dxduck.analysis.selection import members_of
from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.present.blocks import AUDITED, CAUSES, has_causes
from dxduck.report import canvas
from dxduck.report.canvas import Legend
from dxduck.report.evidence import ENOUGH_CASES, MOST_PANELS, Evidence, NotApplicableError
from dxduck.report.words import heading

_MOST_LABELLED = 6
_MOST_IN_FOREST = 5


def roc(evidence: Evidence) -> Figure:
    """Fraser's Figure 5, or the ordinary ROC of one diagnosis."""
    diagnosis = evidence.diagnosis
    curves, points = evidence.sweep(diagnosis), _usual_points(evidence, diagnosis)
    if diagnosis is None and any(p.has_ranks and not p.has_scores for p in evidence.pairs):
        ranked = evidence.ranks[~evidence.ranks["source"].isin(curves["source"])]
        curves = pd.concat([curves, ranked.dropna(subset="sensitivity")])
    if all(rows.dropna(subset=["specificity", "sensitivity"]).empty for rows in (curves, points)):
        raise NotApplicableError("No source has both a sensitivity and a specificity to draw.")
    # Where every source sits by the y axis, a second panel enlarges that strip.
    reach = float((1 - points["specificity"]).max()) if len(points) > 1 else 1
    is_crowded = 0 < reach < 0.1
    figure, both = (
        canvas.panels(2, 2, (3.9, 3.9)) if is_crowded else canvas.panels(1, 1, (5.4, 4.9))
    )
    weighted = "" if diagnosis else "weighted "
    for axes in both:
        entries = _draw_roc(axes, evidence, curves, points, has_chance=diagnosis is not None)
        canvas.rate_axes(axes, f"1 − {weighted}specificity", f"{weighted}sensitivity".capitalize())
    if is_crowded:
        both[1].set(xlim=(-0.03 * reach, 1.5 * reach), title="The left edge, enlarged", ylabel="")
        both[1].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        both[0].set_title("The whole curve")
    if len(points) <= _MOST_LABELLED:
        _label_points(both[-1], evidence, points)
    canvas.legend(figure, entries)
    return figure


def diagnosis_rocs(evidence: Evidence) -> Figure:
    names = evidence.common_diagnoses
    if not names:
        raise NotApplicableError(f"No diagnosis has scores and {ENOUGH_CASES} cases of each kind.")
    figure, grid = canvas.panels(len(names), 4 if len(names) > 9 else 3, (2.2, 2.3))
    entries: Legend = {}
    for axes, name in zip(grid, names, strict=True):
        points = _usual_points(evidence, name)
        entries |= _draw_roc(axes, evidence, evidence.sweep(name), points, has_chance=True)
        canvas.rate_axes(axes, "1 − specificity", "Sensitivity")
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set_title(canvas.wrapped(f"{name} ({points['n_reference'].max():,})", 24), fontsize=9)
        axes.label_outer()
    canvas.legend(figure, entries)
    return figure


def _usual_points(evidence: Evidence, diagnosis: str | None) -> pd.DataFrame:
    if diagnosis is None:
        return evidence.estimates
    return evidence.diagnoses[evidence.diagnoses["diagnosis"] == diagnosis]


def _draw_roc(
    axes: Axes, evidence: Evidence, curves: pd.DataFrame, points: pd.DataFrame, has_chance: bool
) -> Legend:
    entries: Legend = {}
    extras: Legend = {}
    for pair in evidence.pairs:
        source, members = pair.source, [member.source for member in members_of(pair)]
        style = canvas.look(evidence.sources, source)
        own = curves[curves["source"].isin(members)].dropna(subset=["specificity", "sensitivity"])
        point = points[points["source"] == source].dropna(subset=["specificity", "sensitivity"])
        line = {"color": style["color"], "linewidth": 0.9 if len(members) > 1 else None}
        for _, curve in own.groupby("source", sort=False):
            x, y = np.append(0, 1 - curve["specificity"]), np.append(0, curve["sensitivity"])
            axes.plot(x, y, **line)
            if x[-1] + y[-1] < 2 - 1e-9:
                axes.plot([x[-1], 1], [y[-1], 1], color=style["color"], linestyle="--", linewidth=1)
                extras["not observed"] = {"color": canvas.GREY, "linestyle": "--", "linewidth": 1}
        x, y = 1 - point["specificity"].to_numpy(float), point["sensitivity"].to_numpy(float)
        axes.plot(x, y, linestyle="", markersize=7, markeredgecolor="white", zorder=3, **style)
        if len(own) or len(point):
            shown = {
                "marker": style["marker"] if len(point) else "",
                "linestyle": "-" if len(own) else "",
            }
            entries[source] = style | shown
    if has_chance:
        axes.plot([0, 1], [0, 1], **canvas.NO_SKILL)
        extras["no skill"] = canvas.NO_SKILL
    return entries | extras


def _label_points(axes: Axes, evidence: Evidence, points: pd.DataFrame) -> None:
    """Name the points from a column to their right, spread so that no two names overlap."""
    points = points.dropna(subset=["specificity", "sensitivity"])
    left, right = axes.get_xlim()
    column = min(float((1 - points["specificity"]).max()) + 0.07 * (right - left), 0.7 * right)
    height = 0.98
    for _, row in points.sort_values("sensitivity", ascending=False, kind="stable").iterrows():
        height = min(height - 0.06, row["sensitivity"] - 0.05)
        if height > 0:
            axes.annotate(
                canvas.short(row["source"], 24),
                (1 - row["specificity"], row["sensitivity"]),
                (column, height),
                fontsize=8.5,
                verticalalignment="center",
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},  # curves pass behind
                arrowprops={
                    "arrowstyle": "-",
                    "color": "#b0b0b0",
                    "linewidth": 0.6,
                    "relpos": (0, 0.5),
                },
            )


def top_k(evidence: Evidence) -> Figure:
    rows = evidence.top_k.dropna(subset="hit_rate")
    if rows.empty:
        raise NotApplicableError("No source has ranks or scores, so there is no top-k curve.")
    if rows["k"].max() == 1:
        raise NotApplicableError("No list is longer than one, so there is no top-k curve.")
    figure, [axes] = canvas.panels(1, 1, (5.4, 3.3))
    growing = rows[rows.groupby("source")["hit_rate"].diff() > 0]
    rows = rows[rows["k"] <= max(5, growing["k"].max() if len(growing) else 0)]
    entries = {}
    for source, own in rows.groupby("source", sort=False):
        entries[str(source)] = style = canvas.look(evidence.sources, str(source))
        axes.plot(own["k"], own["hit_rate"], markersize=4.5, **style)
    canvas.rate_axes(axes, "List length k", "Cases with a match within k", x_is_rate=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    canvas.legend(figure, entries)
    return figure


def missed(evidence: Evidence) -> Figure:
    rows = evidence.diagnoses[evidence.diagnoses["fn"].fillna(0) > 0]
    if rows.empty:
        raise NotApplicableError("No source with a usual output misses a diagnosis.")
    totals = rows.groupby("diagnosis")["fn"].sum().sort_values(ascending=False, kind="stable")
    names = list(totals.index[:MOST_PANELS])
    entries: Legend = {}
    shown = evidence.diagnoses[evidence.diagnoses["diagnosis"].isin(names)].dropna(subset="fn")
    sources = shown.groupby("source", sort=False)
    row_height = 0.2 + 0.04 * min(len(sources), 8)
    figure, [axes] = canvas.panels(1, 1, (6.4, 0.8 + row_height * len(names)))
    for number, (source, own) in enumerate(sources):
        style = canvas.look(evidence.sources, str(source))
        style["linestyle"] = ""
        entries[str(source)] = style
        y = own["diagnosis"].map(names.index) + 0.8 * canvas.spread(number, len(sources))
        axes.plot(own["fn"], y, markersize=5, **style)
    axes.set_yticks(range(len(names)), [canvas.short(name, 36) for name in names])
    axes.set(xlabel="Cases in which it is missed", ylim=(len(names) - 0.5, -0.5))
    axes.set_xlim(left=-0.02 * shown["fn"].max())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    canvas.legend(figure, entries)
    return figure


def subgroups(evidence: Evidence) -> Figure:
    """A forest plot of the leading sources."""
    rows = evidence.subgroups
    choices = (
        ["sensitivity", "specificity", "auc"]
        if evidence.diagnosis
        else ["sensitivity", "ppv", "top1"]
    )
    if len(rows) and has_causes(rows):
        choices = CAUSES
    choices = AUDITED if evidence.audit else choices
    metrics = [metric for metric in choices if metric in rows and rows[metric].notna().any()]
    if not metrics:
        raise NotApplicableError("There are no subgroups to draw. Name an attribute with --by.")
    sources = [each for each in evidence.sources if each in evidence.ranking[:_MOST_IN_FOREST]]
    groups = rows.groupby(["attribute", "group"], sort=False)["n_cases"].max()
    places = {key: place for place, key in enumerate(groups.index)}
    height = 0.9 + len(groups) * (0.16 + 0.08 * len(sources))
    figure, grid = canvas.panels(len(metrics), 3, (7.4 / len(metrics), height))
    entries = {source: canvas.look(evidence.sources, source) for source in sources}
    for axes, metric in zip(grid, metrics, strict=True):
        for number, source in enumerate(sources):
            own = rows[rows["source"] == source]
            y = np.array([places[key] for key in zip(own["attribute"], own["group"], strict=True)])
            y = y + canvas.spread(number, len(sources))
            colour = entries[source]["color"]
            axes.hlines(y, own[f"{metric}_low"], own[f"{metric}_high"], colour, linewidth=1.1)
            axes.plot(own[metric], y, linestyle="", markersize=4, **entries[source])
        for place, is_first in enumerate(~groups.index.get_level_values(0).duplicated()):
            if place and is_first:
                axes.axhline(place - 0.5, color="#c8c8c8", linewidth=0.8)
        axes.set(title=heading(metric), ylim=(len(groups) - 0.5, -0.5), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if registry.require(metric, Level.SOURCE).is_percent:
            axes.xaxis.set_major_formatter(canvas.percent())
    labels = [
        f"{canvas.short(f'{attribute}: {group}', 30)} ({n:,})"
        for (attribute, group), n in zip(groups.index, groups, strict=True)
    ]
    grid[0].set_yticks(range(len(groups)), labels)
    grid[0].grid(False, axis="y")
    canvas.legend(figure, entries)
    return figure
