"""A row per case, with its true label and one or more scores."""

from collections.abc import Sequence

from dxduck.common import limits
from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan
from dxduck.read.source_columns import each_source
from dxduck.read.table import BadCellError, Column, Table


def plan(table: Table, options: LoadOptions) -> Plan:
    label = table.require("label", options["label"])
    count = table.named(options["count"], "count") if options["count"] else None
    headers: Sequence[str | None] = options["score"]
    found = [table.find("score", header) for header in headers or [None]]
    scores = list(dict.fromkeys(column for column in found if column))
    is_named = bool(options["source"] or options["source_column"])
    if label in scores or options["source"] == label.header:
        raise DxduckError(f"{quoted(label.header)} is the label, and cannot also name a source.")

    def stage() -> None:
        positive = _positive_labels(table, label, options["positive"])
        if count:
            table.check([count], "is_count", "a whole number from 0", "Correct it.")
            [(total,)] = table.run("layouts.total_count", {"count": str(count)})
            if not 0 < total <= limits.COUNTED_CASES:
                raise DxduckError(
                    f"{table.name}: the counts add up to {total:,.0f}; they must be from 1 to the "
                    f"limit of {limits.COUNTED_CASES:,}."
                )
            name = "layouts.repeat_named" if "case" in table.used.values() else "layouts.repeat"
            table.run(name, {"count": str(count)})
        rows = {"rows": "repeated_rows" if count else "case_rows"}
        slots = rows | {"label": str(label)}
        table.run("layouts.binary_labels", slots, name=label.header, positive=positive)
        for score in each_source(table, options, scores, always_names=not is_named):
            table.check_numbers([score], NUMBER_REMEDY)
            table.run("layouts.binary_scores", rows | {"score": str(score)}, diagnosis=label.header)

    return Plan(stage, has_scores=True, columns=[label.header], implied_reference=label.header)


def _positive_labels(table: Table, label: Column, given: Sequence[str]) -> list[str]:
    """Return the label's values, as typed, that are positive."""
    rows = table.run("layouts.labels", {"label": str(label)}, positive=list(given))
    where = f"{table.name}, column {quoted(label.header)}"
    values = [value for value, *_ in rows]
    if not given:
        if any(flag is None for _, flag, *_ in rows):
            raise BadCellError(
                f"{where} holds {listed(values)}. Say which is positive with --positive, "
                "and what means blank with --na."
            )
        return [value for value, flag, *_ in rows if flag]
    positive = [value for value, _, is_named, _ in rows if is_named]
    if not positive:
        raise DxduckError(f"{where} holds {listed(values)}, and never --positive {listed(given)}.")
    negative = [(value, is_unknown) for value, _, is_named, is_unknown in rows if not is_named]
    if len({value.casefold() for value, _ in negative}) > 1:
        if unknown := [value for value, is_unknown in negative if is_unknown]:
            raise DxduckError(f"{where}: {listed(unknown)} would count as negative. Use --na.")
        log.warning("%s: %s all count as negative.", where, listed(v for v, _ in negative))
    return positive
