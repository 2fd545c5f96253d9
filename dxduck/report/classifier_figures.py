"""Figures for one diagnosis: a classifier's confusion matrix, thresholds and probabilities."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dxduck.common.messages import listed, log
from dxduck.report import canvas
from dxduck.report.canvas import Legend
from dxduck.report.evidence import MOST_PANELS, Evidence, NotApplicableError

_RATES = {"sensitivity": "recall", "ppv": "precision", "specificity": "specificity", "f1": "F1"}
_DASHES = ["-", "--", ":", "-."]


def _rows(evidence: Evidence, name: str, lacking: str) -> dict[str, pd.DataFrame]:
    """Return each source's rows of a sweep or view, for the one diagnosis."""
    if evidence.diagnosis is None:
        raise NotApplicableError("This figure shows one diagnosis. Name it with --diagnosis.")
    if name == "usual":
        rows = evidence.diagnoses[evidence.diagnoses["diagnosis"] == evidence.diagnosis]
        rows = rows.dropna(subset="tp")
    else:
        rows = evidence.sweep(evidence.diagnosis) if name == "sweep" else evidence.view(name)
    rows = rows[rows["source"].isin(evidence.sources)]  # a panel's members have no colours
    means = listed(panel.source for panel in evidence.selection.panels)
    hint = f" It cannot show the mean of readers or runs ({means}); name them as SOURCE/MEMBER."
    if rows.empty:
        raise NotApplicableError(
            f"This figure needs a source with {lacking}.{hint if means else ''}"
        )
    if means:
        log.warning("A figure of one diagnosis leaves sources out.%s", hint)
    return {str(source): own for source, own in rows.groupby("source", sort=False)}


def _leading(evidence: Evidence, rows: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """A panel per source stays readable only for a few."""
    kept = [source for source in evidence.ranking if source in rows][:MOST_PANELS]
    return {source: own for source, own in rows.items() if source in kept}


def confusion(evidence: Evidence) -> Figure:
    by_source = _leading(evidence, _rows(evidence, "usual", "a cut-off"))
    figure, grid = canvas.panels(len(by_source), 3, (2.6, 2.3))
    for axes, (source, row) in zip(grid, by_source.items(), strict=True):
        cells = row[["tp", "fp", "fn", "tn"]].to_numpy(int).reshape(2, 2)
        shares = cells / np.maximum(cells.sum(axis=0), 1)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white")
        for (y, x), count in np.ndenumerate(cells):
            colour = "white" if shares[y, x] > 0.65 else "black"
            axes.text(x + 0.5, y + 0.5, f"{count:,}", color=colour, ha="center", va="center")
        axes.set_xticks([0.5, 1.5], ["present", "absent"])
        axes.set_yticks([0.5, 1.5], ["called\npositive", "called\nnegative"])
        axes.set(title=canvas.short(source, 26), ylim=(2, 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.grid(False)
    return figure


def precision_recall(evidence: Evidence) -> Figure:
    by_source = _rows(evidence, "sweep", "scores")
    figure, [axes] = canvas.panels(1, 1, (5.4, 4.2))
    entries: Legend = {}
    for source, own in by_source.items():
        entries[source] = {"color": canvas.look(evidence.sources, source)["color"]}
        # Steps, because a straight line between two points overstates precision.
        recall, precision = np.append(0, own["sensitivity"]), np.append(own["ppv"][:1], own["ppv"])
        axes.step(recall, precision, where="pre", **entries[source])
    counts = next(iter(by_source.values())).iloc[0]
    axes.axhline(
        (counts.tp + counts.fn) / counts[["tp", "fp", "fn", "tn"]].sum(), **canvas.NO_SKILL
    )
    canvas.rate_axes(axes, "Recall", "Precision")
    canvas.legend(figure, entries | {"no skill": canvas.NO_SKILL})
    return figure


def threshold(evidence: Evidence) -> Figure:
    by_source = _leading(evidence, _rows(evidence, "sweep", "scores"))
    figure, grid = canvas.panels(len(by_source), 3, (5.4 if len(by_source) == 1 else 2.9, 2.8))
    entries = {
        label: {"color": canvas.look(list(_RATES), rate)["color"], "linestyle": dashes}
        for (rate, label), dashes in zip(_RATES.items(), _DASHES, strict=True)
    }
    for axes, (source, own) in zip(grid, by_source.items(), strict=True):
        for rate, label in _RATES.items():
            axes.step(own["threshold"], own[rate], where="post", **entries[label])
        canvas.rate_axes(axes, "Threshold", "", x_is_rate=False)
        axes.set_title(canvas.short(source, 30))
    canvas.legend(figure, entries)
    return figure


def cost(evidence: Evidence) -> Figure:
    by_source = _leading(evidence, _rows(evidence, "sweep", "scores"))
    figure, grid = canvas.panels(len(by_source), 3, (5.4 if len(by_source) == 1 else 2.9, 2.6))
    cost_fn, cost_fp = evidence.options["cost_fn"], evidence.options["cost_fp"]
    for axes, (source, own) in zip(grid, by_source.items(), strict=True):
        n_cases = own["tp"] + own["fp"] + own["fn"] + own["tn"]
        per_case = (cost_fn * own["fn"] + cost_fp * own["fp"]) / n_cases
        colour = canvas.look(evidence.sources, source)["color"]
        axes.step(own["threshold"], per_case, where="post", color=colour)
        call_none, call_all = cost_fn * (own["tp"] + own["fn"]), cost_fp * (own["fp"] + own["tn"])
        axes.axhline(min(call_none.iloc[0], call_all.iloc[0]) / n_cases.iloc[0], **canvas.NO_SKILL)
        axes.set(xlabel="Threshold", ylabel="Cost per case", title=canvas.short(source, 30))
        axes.set_ylim(bottom=0)
    canvas.legend(figure, {"the cheaper of calling all and calling none": canvas.NO_SKILL})
    return figure


def calibration(evidence: Evidence) -> Figure:
    by_source = _rows(evidence, "calibration", "scores from 0 to 1")
    figure, [axes] = canvas.panels(1, 1, (5.4, 4.2))
    entries = {source: canvas.look(evidence.sources, source) for source in by_source}
    for source, own in by_source.items():
        x, y = own["mean_score"], own["observed_rate"]
        axes.plot(x, y, color=entries[source]["color"], linewidth=1)
        sizes = 10 + 110 * np.sqrt(own["n_cases"] / own["n_cases"].sum())
        axes.scatter(x, y, sizes, zorder=3, **entries[source])
    axes.plot([0, 1], [0, 1], **canvas.NO_SKILL)
    canvas.rate_axes(axes, "Mean score in each tenth", "Cases that have the diagnosis")
    canvas.legend(figure, entries | {"perfect calibration": canvas.NO_SKILL})
    return figure


def net_benefit(evidence: Evidence) -> Figure:
    by_source = _rows(evidence, "net_benefit", "scores from 0 to 1")
    figure, [axes] = canvas.panels(1, 1, (5.4, 3.6))
    entries: Legend = {}
    for source, own in by_source.items():
        entries[source] = {"color": canvas.look(evidence.sources, source)["color"]}
        axes.plot(own["threshold"], own["net_benefit"], **entries[source])
    entries["treat all"] = canvas.NO_SKILL | {"linestyle": "--"}
    entries["treat none"] = canvas.NO_SKILL
    axes.plot(own["threshold"], own["treat_all"], **entries["treat all"])
    axes.plot(own["threshold"], own["treat_none"], **entries["treat none"])
    top = max(0.01, *(each["net_benefit"].max() for each in by_source.values()))
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.25 * top, 1.1 * top))
    canvas.legend(figure, entries)
    return figure
