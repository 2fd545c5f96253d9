"""A row per case, with its true label and one or more scores."""

from collections.abc import Sequence

from dxduck.common.messages import DxduckError, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.labels import positive_labels
from dxduck.read.cells.results import mark_indeterminate, require_scores, set_aside_indeterminate
from dxduck.read.cells.source_columns import each_source
from dxduck.read.cells.table import Table
from dxduck.read.layouts.plan import Plan


def plan(table: Table, options: LoadOptions) -> Plan:
    label = table.require("label", options["label"])
    headers: Sequence[str | None] = options["score"]
    found = [table.find("score", header) for header in headers or [None]]
    scores = list(dict.fromkeys(column for column in found if column))
    is_named = bool(options["source"] or options["source_column"])
    if label in scores or options["source"] == label.header:
        raise DxduckError(f"{quoted(label.header)} is the label, and cannot also name a source.")

    def stage() -> None:
        set_aside_indeterminate(table, [label, *scores], options["indeterminate"])
        positive = positive_labels(table, label, options["positive"], options["negative"])
        table.run("layouts.name_positives", positive=positive)
        is_positive = f"is_positive_label({label})"
        stage_labels(table, label.header, is_positive)
        mark_indeterminate(table, label, options, reference=label.header)
        for score in each_source(table, options, scores, always_names=not is_named):
            require_scores(table, score, options)
            stage_scores(table, label.header, is_positive, f"to_score({score})")
            mark_indeterminate(table, score, options)

    return Plan(stage, has_scores=True, columns=[label.header], implied_reference=label.header)


def stage_labels(table: Table, name: str, is_positive: str) -> None:
    """`is_positive` and, below, `score` are SQL on `case_rows`, and null for a blank."""
    slots = {"is_positive": is_positive} | ({} if table.has_repeated_cases else {"once": ""})
    table.run("folding.labels" if table.is_folded else "layouts.binary_labels", slots, name=name)


def stage_scores(table: Table, name: str, is_positive: str, score: str) -> None:
    slots = {"is_positive": is_positive, "score": score}
    table.run("folding.scores" if table.is_folded else "layouts.binary_scores", slots, name=name)
