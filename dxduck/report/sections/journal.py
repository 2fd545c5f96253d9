"""What a journal asks for: parts of the curve, tests within subgroups, participants."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dxduck.analysis import tables
from dxduck.analysis.compare import NotComparableError, compare, compare_by_group
from dxduck.analysis.fitted import with_floors
from dxduck.analysis.kind import Kind
from dxduck.analysis.selection import Pair, members_of
from dxduck.common.messages import DxduckError, and_list, counted
from dxduck.metrics import registry
from dxduck.metrics.metric import Metric
from dxduck.present import blocks
from dxduck.present.cells import block
from dxduck.report import words
from dxduck.report.commands import literal
from dxduck.report.comparisons import MOST_FOR_ALL_PAIRS
from dxduck.report.document import Paragraph, Part, Section, Sheet, Table
from dxduck.report.evidence import Evidence
from dxduck.report.sections import design, differences

_MOST_UNSCROLLED = 24
_MOST_COUNTED = 8  # values of a number, past which it has a median instead
_NO_INTERACTION = "A difference that is clear in one group alone does not show that groups differ."
_OF_CLASSES = {
    "everyone": "all cases",
    "with_diagnosis": "with the diagnosis",
    "without_diagnosis": "without it",
}


def regions(evidence: Evidence) -> Section:
    title = "Parts of the curve"
    metrics = registry.requested(evidence.options)
    if metrics and not evidence.diagnosis:
        raise DxduckError(
            f"{metrics[0].name} belongs to one diagnosis, and these lists have several. "
            "`dxduck diagnoses` takes the same option, and gives it for each."
        )
    if not metrics:
        return Section(title, [])
    pairs = [pair for pair in evidence.ranked_pairs if not metrics[0].lack(pair)]
    if not pairs:
        lack = "No source has scores, so there is no curve to take a part of."
        return Section(title, [Paragraph(lack, is_caution=True)])
    floors = {str(each.option): evidence.options.get(str(each.option)) for each in metrics}
    rows = with_floors(pd.DataFrame(_row(evidence, pair, metrics) for pair in pairs), metrics)
    note = ""
    if floors.keys() - {"specificity_from"}:
        note = "The intervals allow for the choice of each threshold on these cases."
    names = [each.name for each in metrics]
    note = "\n".join(filter(None, [note, *_caveats(evidence, metrics)]))
    shown = block(rows, ["source"], names, blocks.regions_title(rows), note, keep_empty=True)
    parts: list[Part] = [Table("regions", shown, evidence.command("summary", ci=True, **floors))]
    data: dict[str, Sheet] = {"parts of the curve": rows}
    if len(leaders := pairs[:MOST_FOR_ALL_PAIRS]) > 1:
        names = [each.name for each in metrics if each.is_default]
        try:
            tests = compare(
                evidence.engine, leaders, replace(evidence.question, metrics=names, floors=floors)
            )
        except NotComparableError:  # the study's cautions say why
            return Section(title, parts, data)
        sources = [pair.source for pair in leaders]
        command = evidence.command("compare", all=True, source=sources, metric=names, **floors)
        keys = ["source_a", "source_b", "metric"]
        parts.append(_tests(evidence, tests, keys, "Differences in those parts", command))
        data["tests of parts"] = tests
    return Section(title, parts, data)


def _caveats(evidence: Evidence, metrics: Sequence[Metric]) -> list[str]:
    rows = tables.summary(evidence.selection, None, regions=metrics)
    lines = blocks.caveats(rows, ["source"], [each.name for each in metrics]).splitlines()
    return list(map(words.reworded, lines))


def _row(evidence: Evidence, pair: Pair, metrics: Sequence[Metric]) -> dict[str, object]:
    sample = evidence.intervals.sample(evidence.engine, pair)
    row: dict[str, object] = {"source": pair.source}
    for key in sample.diagnoses:
        for metric in metrics:
            estimator = sample.estimator(metric, key)
            row[metric.name] = estimator.value
            if not np.isnan(estimator.value):
                ends = estimator.interval(evidence.inference)
                row[f"{metric.name}_low"], row[f"{metric.name}_high"] = ends
    return row


def _tests(
    evidence: Evidence, rows: pd.DataFrame, keys: list[str], title: str, command: str
) -> Table:
    notes = [differences.notes_of(evidence, rows)]
    if "group" in rows:
        by_group = (
            (name, differences.notes_of(evidence, part))
            for name, part in rows.groupby("group", sort=False)
        )
        notes = [f"“{name}”: {note}" for name, note in by_group if note]
    if (n_tests := int(rows["p_value"].count())) > 1:
        notes.insert(
            0, f"The corrected p allows for this table's {counted(n_tests, 'test')} alone."
        )
    note = "\n".join(filter(None, notes))
    shown = differences.of_tests(rows, keys, ["estimate_a", "estimate_b"], title, note)
    return Table(
        "further tests", shown, command, evidence.labels, is_long=len(rows) > _MOST_UNSCROLLED
    )


def within_groups(evidence: Evidence) -> Section:
    """The two leading sources, within each group of the attributes that the author named."""
    title = "Differences within subgroups"
    leaders = evidence.ranked_pairs[:2]
    if not evidence.options["by"] or len(leaders) < 2:
        return Section(title, [])
    a, b = (pair.source for pair in leaders)
    is_yes_no = evidence.kind.kind == Kind.YES_NO
    metrics = evidence.leading_metrics if is_yes_no else [evidence.headline]
    question = replace(evidence.question, metrics=metrics)
    keys = ["group", "metric"] if is_yes_no else ["group"]
    parts: list[Part] = []
    found = []
    for grouping in evidence.groups.groupings:
        try:
            rows = compare_by_group(evidence.groups.restrictable, leaders, question, grouping)
        except NotComparableError:
            continue
        command = evidence.command("compare", a, b, source=None, metric=metrics, **grouping)
        label = words.capital(and_list(map(evidence.label, metrics)))
        heading = f"{label} of “{a}” minus that of “{b}”, by {grouping['by']}"
        parts.append(replace(_tests(evidence, rows, keys, heading, command), name="within groups"))
        found.append(rows)
    if not found:
        return Section(title, [])
    return Section(
        title, [Paragraph(_NO_INTERACTION), *parts], {"tests within groups": pd.concat(found)}
    )


def participants(evidence: Evidence) -> Section:
    """Who the cases were, by the attributes that can identify no patient."""
    title = "Participants"
    attributes = [each for each in evidence.groups.describable if each.kind in ("text", "number")]
    if not attributes:
        return Section(title, [])
    counted_names = [each.attribute for each in attributes if each.n_values <= _MOST_COUNTED]
    rows, command = evidence.asked(
        "report.participants",
        attributes=", ".join(literal(each.attribute) for each in attributes),
        counted=", ".join(map(literal, counted_names)) or "null",
    )
    classes = list(_OF_CLASSES) if evidence.diagnosis else ["everyone"]
    note = "Cases (percent), or for a number the median (quartiles), among the cases of any source."
    note = f"{note} {design.unweighted_note(evidence)}".strip()
    shown = block(rows, ["attribute", "value"], classes, "The cases' characteristics", note)
    table = Table("participants", shown, command, _OF_CLASSES)
    return Section(title, [table], {"participants": rows})


def sentences(evidence: Evidence) -> list[str]:
    """For the methods paragraph."""
    said, options = [], evidence.options
    has_plain = not evidence.design.has_cases and any(
        members_of(pair) == [pair] for pair in evidence.pairs
    )
    if has_plain and not evidence.cluster and evidence.shows("lr_positive", "lr_negative"):
        said.append(
            "Likelihood ratios have Simel's intervals or, with under 5 cases in a cell, Newcombe's "
            "propagated ones."
        )
    if evidence.shows("calibration_intercept"):
        said.append(
            "The calibration slope and intercept come from the logistic regression of the "
            "reference on the logit of the probability, the intercept with the slope held at 1."
        )
    if (floor := options["specificity_from"]) is not None:
        how = "the jackknife" if evidence.design.has_cases else "the bootstrap"
        said.append(
            f"The partial AUC covers specificities from {100 * floor:g}% and is standardised as by "
            f"McClish; it was bounded and compared by {how}."
        )
    if options["at_specificity"] is not None or options["at_sensitivity"] is not None:
        said.append(
            "Operating points were read from the empirical ROC curve, and their intervals and "
            "bootstrap tests allow for choosing the threshold on the same cases."
        )
    return said
