"""Figures of estimates with their intervals."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from dxduck.common.messages import and_list, counted, from_to
from dxduck.present.blocks import AUDITED, CAUSES, rank_metrics
from dxduck.present.cells import number
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures.charts import Axis, Chart, Estimate, Forest, ends
from dxduck.report.words import capital

_FEWEST_DIAGNOSES, _MOST_DIAGNOSES = 3, 12
_MOST_LINES = 25  # of a figure of diagnoses, unless one row of panels has more
Record = Mapping[Hashable, Any]


def main_metrics(evidence: Evidence) -> list[str]:
    """Return up to three that say the most, the headline first."""
    rows = evidence.estimates
    if evidence.kind.has_causes and rank_metrics(rows) == ["top1"] and not evidence.audit:
        others = CAUSES
    elif evidence.leading_metrics:
        others = evidence.leading_metrics
    elif evidence.audit:
        others = AUDITED
    elif evidence.diagnosis:
        others = ["sensitivity", "specificity"]
    elif evidence.headline == "top1":
        deeper = [name for name in ("top3", "top5") if name in rank_metrics(rows)]
        others = [deeper[-1], "mrr"] if deeper else ["sensitivity", "ppv"]
    else:
        others = ["sensitivity", "ppv", "specificity"]
    wanted = dict.fromkeys([evidence.headline, *others])
    return [name for name in wanted if name in rows and rows[name].notna().any()][:3]


def estimate(evidence: Evidence, row: Record, metric: str, group: str = "") -> Estimate:
    """Return a source's row of a forest plot, which has a dash where it has no value."""
    value, low, high = (row.get(metric + end) for end in ("", "_low", "_high"))
    value, low, high = (math.nan if pd.isna(each) else float(each) for each in (value, low, high))
    colour = evidence.looks[row["source"]].colour
    return Estimate(row["source"], number(metric, value), value, low, high, colour, group=group)


def axis_of(evidence: Evidence, metric: str, rows: Sequence[Estimate], label: str = "") -> Axis:
    around = Axis.of_rates if evidence.metric(metric).is_percent else Axis.around
    return around(label, ends(rows))


def confidence(evidence: Evidence) -> str:
    return f"{evidence.options['level'] * 100:g}% confidence intervals"


def estimates(evidence: Evidence) -> Chart:
    """Each source's main measures, best first."""
    records = evidence.ranked(evidence.summary).to_dict("records")
    panels = []
    for metric in main_metrics(evidence):
        rows = [estimate(evidence, row, metric) for row in records]
        if not all(math.isnan(row.value) for row in rows):
            panels.append(
                Forest(capital(evidence.label(metric)), axis_of(evidence, metric, rows), rows)
            )
    if not panels:
        raise NotApplicableError("No source has a measure to draw.")
    return Chart(f"Estimates with their {confidence(evidence)}. Further right is better.", panels)


def subgroup_metrics(evidence: Evidence) -> list[str]:
    """Of lists, not the weighted ones, which the size of a group biases."""
    metrics = [name for name in main_metrics(evidence) if not evidence.metric(name).is_weighted]
    return metrics[:1] if evidence.is_crowded else metrics


def subgroup_rows(evidence: Evidence) -> list[pd.DataFrame]:
    """Return the rows of each attribute."""
    metrics = list(map(evidence.metric, subgroup_metrics(evidence)))
    groups = evidence.groups
    return [groups.of_metrics(each, metrics) for each in groups.groupings if metrics]


def subgroups(evidence: Evidence) -> Chart:
    if not (parts := subgroup_rows(evidence)):
        raise NotApplicableError("There are no subgroups to draw. Name an attribute with --by.")
    return of_subgroups(evidence, pd.concat(parts, ignore_index=True), subgroup_metrics(evidence))


def of_subgroups(evidence: Evidence, rows: pd.DataFrame, metrics: Sequence[str]) -> Chart:
    """A panel for each measure or, of many sources, for each group."""
    groups = {}
    for (attribute, value), of_group in rows.groupby(["attribute", "group"], sort=False):
        title = f"{attribute}: {value} ({_cases(of_group['n_cases'])})"
        groups[title] = evidence.ranked(of_group).to_dict("records")
    panels = []
    for metric in metrics:
        label = capital(evidence.label(metric))
        if evidence.is_crowded:
            by_group = {
                group: [estimate(evidence, row, metric) for row in records]
                for group, records in groups.items()
            }
            everyone = [row for points in by_group.values() for row in points]
            axis = axis_of(evidence, metric, everyone, label)
            panels += [Forest(group, axis, points) for group, points in by_group.items()]
        else:
            everyone = [
                estimate(evidence, row, metric, group)
                for group, records in groups.items()
                for row in records
            ]
            panels.append(Forest(label, axis_of(evidence, metric, everyone), everyone))
    labels = capital(and_list(map(evidence.label, metrics)))
    return Chart(f"{labels} in each subgroup, with {confidence(evidence)}.", panels)


def missed(evidence: Evidence) -> Chart:
    rows = evidence.diagnoses.dropna(subset="sensitivity")
    # From the rate, which a mean of readers or runs has too.
    rows = rows.assign(share=1 - rows["sensitivity"])
    totals = (rows["share"] * rows["n_reference"]).round(9).groupby(rows["diagnosis"]).sum()
    names = totals[totals > 0].sort_values(ascending=False, kind="stable").index
    if names.empty:
        raise NotApplicableError("No source with a usual output misses a diagnosis.")
    axis = Axis("Cases missed", step=0.5)
    caption = "The diagnoses that are missed most often, and the share that each source misses."
    caption += evidence.unshown(set(rows["source"]), "a usual output")
    return Chart(caption, of_diagnoses(evidence, rows, list(names), "share", axis))


def of_diagnoses(
    evidence: Evidence, rows: pd.DataFrame, names: Sequence[str], column: str, axis: Axis
) -> list[Forest]:
    """A panel for each of the first diagnoses, with a row for each source."""
    panels = []
    n_fitting = _FEWEST_DIAGNOSES * max(1, _MOST_LINES // len(evidence.sources))
    for name in names[: min(n_fitting, _MOST_DIAGNOSES)]:
        of_diagnosis = evidence.ranked(rows[rows["diagnosis"] == name])
        estimates = [estimate(evidence, row, column) for row in of_diagnosis.to_dict("records")]
        panels.append(Forest(diagnosis_title(evidence, of_diagnosis), axis, estimates))
    return panels


def diagnosis_title(evidence: Evidence, rows: pd.DataFrame) -> str:
    """Name one diagnosis, with the cases of it that these sources were scored on."""
    return f"{evidence.name(rows['diagnosis'].iloc[0])} ({_cases(rows['n_reference'])})"


def _cases(counts: "pd.Series[int]") -> str:
    least, most = int(counts.min()), int(counts.max())
    return counted(most, "case") if least == most else f"{from_to(least, most)} cases"
