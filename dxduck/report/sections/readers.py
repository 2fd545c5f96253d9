"""The report's section on readers and runs: each one's value, and each reader's change."""

import math
from dataclasses import replace
from itertools import combinations

import pandas as pd

from dxduck.analysis.panels import partners
from dxduck.analysis.selection import Panel
from dxduck.common.messages import counted
from dxduck.present.cells import block, in_units, number
from dxduck.report.commands import literal
from dxduck.report.document import Figure, Part, Section, Table
from dxduck.report.evidence import Evidence
from dxduck.report.figures import forests
from dxduck.report.figures.charts import Chart, Estimate, Forest
from dxduck.report.words import capital
from dxduck.stats.estimators.panels import ENOUGH_READERS

_MOST_CHANGES = 6  # tables, one for each two sources
_MOST_UNSCROLLED = 20


def section(evidence: Evidence) -> Section:
    panels = [pair for pair in evidence.ranked_pairs if isinstance(pair, Panel)]
    if not panels:
        return Section("Readers", [])
    kinds = sorted({evidence.member_words[panel.source] for panel in panels})
    each_member = f"each {' or '.join(kinds)}"
    rates = evidence.leading_metrics or ["sensitivity", "specificity", "ppv"]
    metrics = list(dict.fromkeys([evidence.headline, *rates]))
    rows = evidence.of_members(metrics)
    parts: list[Part] = []
    if rows[evidence.headline].notna().any():
        parts.append(Figure("readers", _chart(evidence, panels, rows, each_member)))
    crossed = [(b, a) for a, b in combinations(panels, 2) if partners(a, b)][:_MOST_CHANGES]
    parts += [table for a, b in crossed for table in _changes(evidence, a, b)]
    note = "The audit corrects these values, as it does their means." if evidence.audit else ""
    table = Table(
        "members",
        block(rows, ["source"], ["n_cases", *metrics], capital(each_member), note),
        evidence.command("summary", members=True),
        evidence.labels,
        is_long=len(rows) > _MOST_UNSCROLLED,
        is_folded=True,
    )
    return Section(evidence.members_are.capitalize(), [*parts, table], {"members": rows})


def _chart(evidence: Evidence, panels: list[Panel], members: pd.DataFrame, each: str) -> Chart:
    metric = evidence.headline
    label = capital(evidence.label(evidence.headline))
    values = members.set_index("source")[metric].astype(float).to_dict()
    means = {row["source"]: row for row in evidence.summary.to_dict("records")}
    rows = {}
    for panel in panels:
        mean = replace(forests.estimate(evidence, means[panel.source], metric), label="Mean")
        by_member = {
            name: values.get(member.source, math.nan) for name, member in panel.members.items()
        }
        rows[panel.source] = [
            *(
                Estimate(name, number(metric, value), value, colour=mean.colour, is_hollow=True)
                for name, value in by_member.items()
            ),
            mean,
        ]
    axis = forests.axis_of(
        evidence, metric, [row for points in rows.values() for row in points], label
    )
    caption = f"{label} of {each}, and the means with their {forests.confidence(evidence)}."
    return Chart(caption, [Forest(source, axis, points) for source, points in rows.items()])


def _changes(evidence: Evidence, a: Panel, b: Panel) -> list[Part]:
    metric = evidence.metric(evidence.headline)
    rows, command = evidence.asked(
        "report.reader_changes",
        view=str(metric.view),
        metric=metric.name,
        old=literal(a.source),
        new=literal(b.source),
    )
    if rows.empty:
        return []
    title = f"Each reader's {evidence.label(metric.name)}, from “{a.source}” to “{b.source}”"
    note = "Each value rests on all the cases that the reader read under that source."
    if evidence.audit:
        note += " The audit does not correct them, so they differ from those of the findings."
    table = block(rows, ["reader"], ["estimate_old", "estimate_new", "difference"], title, note)
    labels = {"estimate_old": f"“{a.source}”", "estimate_new": f"“{b.source}”"}
    shown = in_units(table, rows.assign(metric=metric.name))
    return [Table("reader changes", shown, command, labels | {"difference": "change"})]


def sentences(evidence: Evidence) -> list[str]:
    """Say, for a paper's methods, how readers and runs were analysed."""
    panels = evidence.selection.panels
    if not panels:
        return []
    if evidence.members_are == "folds":
        return [
            "Each source's value is the mean over its folds of a cross-validation, and its "
            "variance that which the cases give (LeDell et al., 2015). It leaves out the "
            "variation from fitting the model again."
        ]
    sizes = ", ".join(f"“{p.source}” of {counted(len(p.members), p.kind)}" for p in panels)
    covariances = "the design's" if evidence.design.has_cases else "the jackknife's"
    if evidence.inference.fixed_readers:
        roles = f"with those {evidence.members_are} fixed and cases random"
    else:
        roles = f"with {evidence.members_are} and cases random, and Hillis's degrees of freedom"
        few = [each for each in panels if len(each.members) < ENOUGH_READERS]
        if any(partners(a, b) for a in few for b in evidence.pairs if a != b):
            roles += (
                f" (lowered for under {ENOUGH_READERS} {evidence.members_are}, except in a test of "
                "the AUC)"
            )
    which = f"Each source is the mean over its {evidence.members_are}"
    if len(panels) < len(evidence.pairs):
        which = f"Some sources are means over their {evidence.members_are}"
    said = [
        f"{which}: {sizes}. The intervals and tests of a mean follow Obuchowski and Rockette, "
        f"{roles}; covariances were {covariances}."
    ]
    if any(a.kind == "reader" and partners(a, b) for a, b in combinations(panels, 2)):
        said.append("Where a reader read under two sources, those readings were paired.")
    if len(evidence.pairs) > 1 and any(each.kind == "run" for each in panels):
        said.append("Runs were nested in their source.")
    return said
