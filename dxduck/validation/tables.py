"""The tables that expectations run on, and the parameters that they may name."""

import pandas as pd

from dxduck.db.database import Database
from dxduck.validation.spelling import with_forms

# These hold only suspects, so an empty one passes. An empty other table is "not applicable".
SUSPECTS = (
    *("unscored_cases", "unanswered_cases", "near_case_ids"),
    *("duplicates", "repeated_entries", "misordered", "ambiguous"),
)
TABLES = (
    *("entries", "attributes", "codes", "sources", "pairs", "references", "prevalences"),
    *("reference_diagnoses", "verdicts", "score_ranges", "answers", "free_text", *SUSPECTS),
)
PARAMETERS = ("vocabulary", "scored_sources", "reference_cases", "reference_diagnoses")


def read_table(database: Database, name: str) -> pd.DataFrame:
    rows = database.query(f"checks.{name}")
    return with_forms(rows) if name == "codes" else rows


def read_parameter(database: Database, name: str) -> list[str] | None:
    """Return None where the study has no such thing, so that the check does not apply."""
    values: list[str] | None = database.value(f"validation.{name}")
    return values


def count_faults(rows: pd.DataFrame, failing: pd.DataFrame) -> int:
    """Count too the suspects that a table has no room for, where all those like them fail."""
    if "n_all" not in failing:
        return len(failing)
    kinds = [name for name in ("n_all", "covered_by") if name in rows]
    n_faults = 0
    for _, alike in rows.groupby(kinds):
        fails = alike.index.isin(failing.index)
        n_faults += int(alike["n_all"].iloc[0] if fails.all() else fails.sum())
    return n_faults


def one_per_fault(table: str, failing: pd.DataFrame) -> pd.DataFrame:
    """A repeated entry is one fault, shown at its last row."""
    if table == "repeated_entries" and "case_id" in failing:
        return failing.drop_duplicates(["source", "case_id", "diagnosis"], keep="last")
    return failing
