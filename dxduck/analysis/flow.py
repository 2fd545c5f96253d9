"""Who was left out between the files and the analysis, and why."""

from collections.abc import Collection, Sequence
from pathlib import PureWindowsPath

import pandas as pd

from dxduck.analysis.selection import Pair, Selection, all_members
from dxduck.common.messages import counted, listed, quoted
from dxduck.common.notes import Decisive
from dxduck.common.resources import statement
from dxduck.db.engine import Engine

HAS_INDETERMINATE = "has_indeterminate"  # in the `attrs` of a summary's rows
# The columns of the view, in the order in which a case is put down to them.
REASONS = {
    "n_outside_cohort": "outside the cohort",
    "n_in_neither": "no result and no reference",
    "n_no_result": "no result",
    "n_no_reference": "no reference",
    "n_indeterminate_reference": "indeterminate reference",
    "n_indeterminate": "indeterminate result",
}


def flow(selection: Selection) -> pd.DataFrame:
    """Return the view flow, with the cases that --where hides from it as outside the cohort."""
    rows = selection.fetch(statement("tables.view", view="flow"))
    [whole] = selection.engine.unrestricted.records("flow.n_in_study")
    n_hidden = whole.n_cases - rows["n_in_study"]
    return rows.assign(
        n_in_study=rows["n_in_study"] + n_hidden,
        n_outside_cohort=rows["n_outside_cohort"] + n_hidden,
    ).sort_values(["reference", "source"], ignore_index=True)


def cells(selection: Selection) -> pd.DataFrame:
    rows = selection.fetch(statement("tables.view", view="flow_cells"))
    return rows.sort_values(["reference", "source", "result", "truth"], ignore_index=True)


def filter_notices(engine: Engine) -> list[str]:
    """Say what the counts alone would hide: rows that were never read, and other arms."""
    # A file's folder may name a person, and a report is sent on.
    notices = [
        f"{counted(row.n_filtered, 'row')} of {quoted(PureWindowsPath(row.file).name)} failed the "
        "condition of its load, and never entered the study. The flow starts after that."
        for row in engine.records("flow.filtered_files")
    ]
    notices += [
        f"Any blank cell of the reference's file {quoted(PureWindowsPath(row.file).name)} was read "
        "as a diagnosis that is absent, and not as a missing result."
        for row in engine.records("flow.blanks_as_absent")
    ]
    if engine.records("analysis.in_other_arms"):
        notices.append(
            'Some sources share no case. The cases of one stand under "no result" for the '
            "other, though it was presumably never meant to test them."
        )
    return notices


def indeterminate_counts(engine: Engine, names: Collection[str]) -> dict[str, int]:
    """Return how many cases each of these sources leaves indeterminate, if any."""
    found = engine.records("flow.indeterminate_sources") if names else []
    return {row.source: row.n_cases for row in sorted(found) if row.source in names}


def indeterminate_results(engine: Engine, pairs: Sequence[Pair]) -> str:
    """Word how many indeterminate results have a truth to be wrong about; empty if none has."""
    members = all_members(pairs)
    if not (of_sources := indeterminate_counts(engine, {member.source for member in members})):
        return ""
    of_pairs = {row.pair_id: row.n_cases for row in engine.records("flow.indeterminate_pairs")}
    counts: dict[str, int] = {}
    for member in sorted(members, key=lambda each: each.source):  # of several references, the most
        if member.pair_id in of_pairs:
            counts[member.source] = max(of_pairs[member.pair_id], counts.get(member.source, 0))
    total = counted(sum(counts.values()), "indeterminate result")
    is_part = sum(counts.values()) < sum(of_sources.values())
    which = " in cases with a reference result" if is_part else ""
    return f"{total} of {listed(counts)}{which}" if counts else ""


def reference_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    return [
        f"The reference {quoted(name)} is indeterminate in {counted(n, 'case')}, left out of every "
        "analysis. `dxduck flow` counts the cases left out."
        for name, n in indeterminate_counts(engine, {pair.reference for pair in pairs}).items()
    ]


def indeterminate_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    notices = reference_notices(engine, pairs)
    if results := indeterminate_results(engine, pairs):
        notices.append(
            Decisive(
                f"Only evaluable cases count, which flatters a test: {results} left out. `dxduck "
                "indeterminate` and `dxduck compare --intention-to-diagnose` count them as wrong."
            )
        )
    return notices
