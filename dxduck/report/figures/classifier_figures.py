"""Figures for one diagnosis: a classifier's confusion matrix, thresholds and probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dxduck.analysis import tables
from dxduck.analysis.selection import Pair, all_members, members_of
from dxduck.metrics.forms import CELLS
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures import charts
from dxduck.report.figures.charts import (
    LOOKS,
    NO_SKILL,
    Axis,
    Chart,
    Look,
    Matrix,
    Plot,
    Series,
    Stroke,
)
from dxduck.report.words import name_of

_STROKES: dict[str, Stroke] = {
    "sensitivity": "solid",
    "specificity": "dashed",
    "ppv": "dashdot",
    "f1": "dotted",
}


def _diagnosis(evidence: Evidence) -> str:
    if evidence.diagnosis is None:
        raise NotApplicableError("This figure shows one diagnosis. Name it with --diagnosis.")
    return evidence.diagnosis


def _by_source(evidence: Evidence, rows: pd.DataFrame, lacking: str) -> dict[Pair, pd.DataFrame]:
    """Return each source's rows, best first; those of a mean are its members'."""
    found = {
        pair: rows[rows["source"].isin([member.source for member in members_of(pair)])]
        for pair in evidence.ranked_pairs
    }
    if all(of_source.empty for of_source in found.values()):
        raise NotApplicableError(f"This figure needs a source with {lacking}.")
    return {pair: of_source for pair, of_source in found.items() if len(of_source)}


def _sweeps(evidence: Evidence) -> dict[str, pd.DataFrame]:
    by_source = _by_source(evidence, evidence.sweep(_diagnosis(evidence)), "scores")
    return {pair.source: _mean_sweep(pair, of_source) for pair, of_source in by_source.items()}


def _mean_sweep(pair: Pair, rows: pd.DataFrame) -> pd.DataFrame:
    """Average the members at every threshold that any of them has, the strictest first."""
    if rows["source"].nunique() == 1:
        return rows
    thresholds = np.unique(rows["threshold"])[:: 1 if pair.is_lower_better else -1]
    members = []
    for _, sweep in rows.groupby("source"):
        first = sweep.iloc[0]
        calls_none = {"tp": 0, "fp": 0, "fn": first.tp + first.fn, "tn": first.fp + first.tn}
        calls_none |= {"sensitivity": 0, "specificity": 1, "f1": 0}
        values = sweep.set_index("threshold")[[*CELLS, *_STROKES]].astype(float)
        members.append(values.reindex(thresholds).ffill().fillna(calls_none))
    return pd.concat(members).groupby("threshold", sort=False).mean().reset_index()


def _caption(evidence: Evidence, text: str, drawn: Sequence[str], lacking: str) -> str:
    """Say which sources are means, and name those that the figure cannot show."""
    if kinds := sorted({word for source, word in evidence.member_words.items() if source in drawn}):
        text += f" Values are means over the {' or '.join(f'{kind}s' for kind in kinds)}."
    return text + evidence.unshown(drawn, lacking)


def _together(
    evidence: Evidence,
    text: str,
    series: Mapping[str, Series],
    axes: tuple[Axis, Axis],
    guides: Mapping[str, Series],
    lacking: str,
) -> Chart:
    return charts.of_sources(
        _caption(evidence, text, list(series), lacking),
        {source: [each] for source, each in series.items()},
        {"": axes},
        guides,
        is_crowded=evidence.is_crowded,
    )


def _per_row(evidence: Evidence) -> int:
    return 5 if evidence.is_crowded else 3


def confusion(evidence: Evidence) -> Chart:
    diagnosis = _diagnosis(evidence)
    rows = evidence.diagnoses
    if evidence.selection.panels:
        rows = tables.diagnoses(evidence.selection.with_members(), None, [diagnosis])
    rows = rows[rows["diagnosis"] == diagnosis].dropna(subset="tp")
    panels = [
        Matrix(pair.source, counts[list(CELLS)].to_numpy(float).mean(axis=0).reshape(2, 2))
        for pair, counts in _by_source(evidence, rows, "a cut-off").items()
    ]
    text = "Cases by what the source called them and what they had, shaded within each column."
    return Chart(
        _caption(evidence, text, [each.title for each in panels], "a cut-off"), panels, {}, 5
    )


def precision_recall(evidence: Evidence) -> Chart:
    sweeps = _sweeps(evidence)
    series = {
        # Steps, because a straight line between two points overstates precision.
        source: Series.of(
            np.append(0, sweep["sensitivity"]),
            np.append(sweep["ppv"][:1], sweep["ppv"]),
            evidence.looks[source].line,
        ).stepped(rises_first=True)
        for source, sweep in sweeps.items()
    }
    if not any(len(each.x) > 1 for each in series.values()):
        raise NotApplicableError("This figure needs a positive case.")
    firsts = [sweep.iloc[0] for sweep in sweeps.values()]
    prevalences = [(row.tp + row.fn) / row[list(CELLS)].sum() for row in firsts]
    guides = {}
    if np.allclose(prevalences, prevalences[0]):
        guides["no skill (the prevalence)"] = Series.of([0, 1], [prevalences[0]] * 2, NO_SKILL)
    axes = Axis("Sensitivity (recall)"), Axis("PPV (precision)")
    text = "PPV against sensitivity, as the threshold changes."
    return _together(evidence, text, series, axes, guides, "scores")


def threshold(evidence: Evidence) -> Chart:
    sweeps = _sweeps(evidence)
    looks = {
        rate: Look(look.colour, stroke=stroke)
        for (rate, stroke), look in zip(_STROKES.items(), LOOKS, strict=False)
    }
    panels = [
        Plot(
            source,
            Axis.around("Threshold", sweep["threshold"]),
            Axis(""),
            [
                Series.of(sweep["threshold"], sweep[rate], look).stepped()
                for rate, look in looks.items()
            ],
        )
        for source, sweep in sweeps.items()
    ]
    caption = _caption(evidence, "Each measure at each threshold.", list(sweeps), "scores")
    legend = {name_of(rate): look for rate, look in looks.items()}
    return Chart(caption, panels, legend, _per_row(evidence))


def cost(evidence: Evidence) -> Chart:
    cost_fn, cost_fp = evidence.options["cost_fn"], evidence.options["cost_fp"]
    sweeps = _sweeps(evidence)
    panels = []
    for source, sweep in sweeps.items():
        n_cases = sweep[list(CELLS)].sum(axis=1)
        first = sweep.iloc[0]
        costs = (cost_fn * sweep["fn"] + cost_fp * sweep["fp"]) / n_cases
        blind = min(cost_fn * (first.tp + first.fn), cost_fp * (first.fp + first.tn))
        blind /= n_cases.iloc[0]
        across = Axis.around("Threshold", sweep["threshold"])
        series = [
            Series.of(sweep["threshold"], costs, evidence.looks[source].line).stepped(),
            Series.of([across.low, across.high], [blind, blind], NO_SKILL),
        ]
        panels.append(
            Plot(source, across, Axis.around("Cost per case", [0, blind, *costs]), series)
        )
    text = f"Cost at each threshold, if a miss costs {cost_fn:g} and a false alarm {cost_fp:g}."
    legend = {"the cheaper of calling all and calling none": NO_SKILL}
    return Chart(
        _caption(evidence, text, list(sweeps), "scores"), panels, legend, _per_row(evidence)
    )


def of_probabilities(evidence: Evidence, rows: pd.DataFrame) -> pd.DataFrame:
    """Leave out the rows of a yes/no test among scored ones: its 0 or 1 is no probability."""
    tests = [pair for pair in evidence.pairs if pair.source in evidence.kind.yes_no_sources]
    if len(tests) == len(evidence.pairs):
        return rows
    return rows[~rows["source"].isin([member.source for member in all_members(tests)])]


def calibration(evidence: Evidence) -> Chart:
    _diagnosis(evidence)
    lacking, series = "probabilities", {}
    rows = of_probabilities(evidence, evidence.view("calibration"))
    for pair, source_bins in _by_source(evidence, rows, lacking).items():
        totals = source_bins[["mean_score", "observed_rate"]].mul(source_bins["n_cases"], axis=0)
        bins = totals.assign(n=source_bins["n_cases"]).groupby(source_bins["bin_from"]).sum()
        sizes = 0.6 + (bins["n"] / bins["n"].sum()) ** 0.5
        x, y = bins["mean_score"] / bins["n"], bins["observed_rate"] / bins["n"]
        series[pair.source] = Series.of(x, y, evidence.looks[pair.source], sizes)
    axes = Axis("Probability given"), Axis("Cases that have the diagnosis")
    guides = {"perfect calibration": Series.of([0, 1], [0, 1], NO_SKILL)}
    text = "Calibration, in each tenth of the probabilities. Larger points hold more cases."
    return _together(evidence, text, series, axes, guides, lacking)


def net_benefit(evidence: Evidence) -> Chart:
    _diagnosis(evidence)
    lacking = "scores from 0 to 1"
    strategies = ["net_benefit", "treat_all", "treat_none"]
    means = {
        pair.source: benefits.groupby("threshold")[strategies].mean()
        for pair, benefits in _by_source(evidence, evidence.view("net_benefit"), lacking).items()
    }
    series = {
        source: Series.of(benefits.index, benefits["net_benefit"], evidence.looks[source].line)
        for source, benefits in means.items()
    }
    first, *_ = means.values()
    guides = {
        "treat all": Series.of(first.index, first["treat_all"], replace(NO_SKILL, stroke="dashed")),
        "treat none": Series.of(first.index, first["treat_none"], NO_SKILL),
    }
    top = max(0.01, *(each.y.max() for each in series.values()))
    axes = Axis("Threshold probability"), Axis.around("Net benefit", [-0.2 * top, top])
    text = "Net benefit of treating the cases above each threshold."
    return _together(evidence, text, series, axes, guides, lacking)
