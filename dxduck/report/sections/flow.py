"""The sections on who was left out, on indeterminate results, and on a further study's size."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from dxduck.analysis import flow, indeterminate, pilot
from dxduck.analysis.intervals import Intervals
from dxduck.analysis.selection import Pair, members_of, refuse_panels
from dxduck.common.messages import DxduckError, counted
from dxduck.metrics.forms import CELLS
from dxduck.present import flow as blocks
from dxduck.present.cells import block, with_interval
from dxduck.report import words
from dxduck.report.document import Paragraph, Part, Picture, Section, Sheet, Table
from dxduck.report.evidence import Evidence
from dxduck.report.figures import diagram

_MOST_DIAGRAMS, _MOST_UNSCROLLED = 2, 20
_COUNTS = flow.REASONS | {"n_in_study": "in the study", "n_cases": "analysed"}
_OF_PLANS = {
    "n_cases": "cases needed",
    "chance": "chance to reach it",
    "n_by_formula": "cases by formula",
    "chance_by_formula": "their chance",
}


class Drawn(NamedTuple):
    sources: Sequence[str]  # that share these counts
    diagram: diagram.Diagram


def diagrams(evidence: Evidence) -> list[Drawn]:
    """Return one for each different flow, the leading source's first."""
    rows = flow.flow(evidence.selection).set_index("source").drop(columns="reference")
    all_cells = dict(list(flow.cells(evidence.selection).groupby("source")))
    alike: dict[object, tuple[list[str], dict[str, int], diagram.Cells]] = {}
    for source in (each.source for pair in evidence.ranked_pairs for each in members_of(pair)):
        counts = {str(column): int(rows[column][source]) for column in rows}
        cell_rows = all_cells[source].to_dict("records") if source in all_cells else []
        cells = {(each["result"], each["truth"]): each["n_cases"] for each in cell_rows}
        key = *counts.values(), *cells.items()
        alike.setdefault(key, ([], counts, cells))[0].append(source)
    drawn = []
    for names, shared_counts, shared_cells in alike.values():
        name = names[0] if len(names) == 1 else f"{len(names):,} sources alike"
        drawn.append(Drawn(names, diagram.of_flow(name, shared_counts, shared_cells)))
    return drawn


def section(evidence: Evidence) -> Section:
    rows = flow.flow(evidence.selection)
    shown = [name for name in flow.REASONS if rows[name].any()]
    parts: list[Part] = [
        Paragraph(words.reworded(each), is_caution=True)
        for each in flow.filter_notices(evidence.engine)
    ]
    if shown or evidence.diagnosis:
        parts += _pictures(diagrams(evidence))
    note = "A case stands under the first reason that fits it." if shown else "None was left out."
    if evidence.are_cases_shared_out:
        note += f" The {evidence.members_are} share out the cases, so each has no result in some."
    table = block(rows, ["source"], ["n_in_study", *shown, "n_cases"], "Cases analysed", note)
    is_long = len(rows) > _MOST_UNSCROLLED
    parts.append(Table("flow", table, evidence.command("flow"), _COUNTS, is_long=is_long))
    data: dict[str, Sheet] = {"flow": rows, "flow cells": lambda: flow.cells(evidence.selection)}
    return Section("Flow of cases", parts, data)


def _pictures(all_drawn: Sequence[Drawn]) -> list[Part]:
    pictures: list[Part] = []
    for place, (sources, drawn) in enumerate(all_drawn[:_MOST_DIAGRAMS], 1):
        others = f" and {counted(len(sources) - 1, 'other source')}" if sources[1:] else ""
        caption = f"From the study's cases to those analysed, for “{sources[0]}”{others}."
        if place == _MOST_DIAGRAMS < len(all_drawn):
            caption += (
                " The other sources' counts differ; the figure flow of dxduck plot draws any."
            )
        pictures.append(Picture("flow", drawn, caption))
    return pictures


def _both_analyses(evidence: Evidence) -> pd.DataFrame | None:
    if not flow.indeterminate_results(evidence.engine, evidence.pairs):
        return None
    intervals = Intervals(evidence.inference, evidence.cluster)
    rows = indeterminate.both_analyses(evidence.selection, intervals)
    return evidence.ranked(rows) if len(rows) else None


def indeterminate_section(evidence: Evidence) -> Section:
    if (rows := _both_analyses(evidence)) is None:
        return Section("Indeterminate results", [])
    keys = ["source", "analysis"]
    command = evidence.command("indeterminate", ci=True)
    title = "With indeterminate results left out, and counted as wrong"
    rates = block(rows, keys, ["n_cases", *indeterminate.RATES], title, blocks.INTENTION_NOTE)
    parts = [Table("indeterminate", rates, command)]
    if len(counts := rows[rows["tp"].notna()]):
        parts.append(
            Table("indeterminate counts", block(counts, keys, CELLS, "Their counts"), command)
        )
    return Section("Indeterminate results", parts, {"indeterminate": rows})


def findings(evidence: Evidence) -> list[str]:
    """Say what the opening's figures leave out, and how the leading source then fares."""
    said = [
        words.reworded(each) for each in flow.reference_notices(evidence.engine, evidence.pairs)
    ]
    if not (results := flow.indeterminate_results(evidence.engine, evidence.pairs)):
        return said
    sentence = f"These figures leave out {words.reworded(results)}."
    if (rows := _both_analyses(evidence)) is not None:
        affected = [
            p.source for p in evidence.pairs if flow.indeterminate_results(evidence.engine, [p])
        ]
        rows = rows[(rows["analysis"] == indeterminate.INTENDED) & rows["source"].isin(affected)]
        for row in rows.dropna(subset=["sensitivity", "specificity"]).head(1).to_dict("records"):
            sensitivity, specificity = (
                with_interval(name, row[name], row[f"{name}_low"], row[f"{name}_high"])
                for name in ("sensitivity", "specificity")
            )
            sentence += (
                f" With them counted as wrong, “{row['source']}” has a sensitivity of "
                f"{sensitivity} and a specificity of {specificity}."
            )
    return [sentence, *said]


def sentences(evidence: Evidence) -> list[str]:
    """For the methods paragraph."""
    said = []
    if flow.indeterminate_results(evidence.engine, evidence.pairs):
        said.append(
            "Indeterminate results were left out of the main analysis, and counted as false "
            "negatives or false positives in an analysis by intention to diagnose."
        )
    if flow.reference_notices(evidence.engine, evidence.pairs):
        said.append("Cases with an indeterminate reference were left out.")
    return said


def pilot_source(evidence: Evidence) -> Pair | None:
    """Return the source that --plan starts from, or say why there can be no plan."""
    if evidence.options["plan"] is None:
        return None
    if evidence.audit:
        raise DxduckError("--plan cannot allow for --audit. State the values to `dxduck plan`.")
    pairs = evidence.ranked_pairs  # lists are planned by top-1, which needs ranks
    leader = next((pair for pair in pairs if pair.has_positions), pairs[0])
    refuse_panels([leader], "--plan")
    return leader


def plan_section(evidence: Evidence) -> Section:
    margin = evidence.options["plan"]
    leader = pilot_source(evidence)
    if margin is None or leader is None:
        return Section("A further study", [])
    rows = pilot.to_margin(evidence.engine, leader, margin, evidence.options)
    note = (
        "The cases needed give that chance of an interval at most twice the margin wide, if this "
        "study's values are true. The textbook formula's cases give that width only on average."
    )
    title = f"Cases needed to measure “{leader.source}” to within {margin:g}"
    table = block(rows, ["metric"], ["design_effect", *_OF_PLANS], title, note)
    command = evidence.command("plan", source=leader.source, margin=margin)
    return Section("A further study", [Table("plan", table, command, _OF_PLANS)], {"plan": rows})
