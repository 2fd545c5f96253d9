"""The tables that expectations run on."""

import pandas as pd

from dxduck.db.database import Database
from dxduck.validation.spelling import with_forms

# These hold only suspects, so an empty one passes. An empty other table is "not applicable".
SUSPECTS = (
    *("unscored_cases", "unanswered_cases", "near_case_ids"),
    *("duplicates", "misordered", "ambiguous"),
)
TABLES = (
    *("entries", "attributes", "codes", "sources", "pairs", "references", "prevalences"),
    *("reference_diagnoses", "verdicts", *SUSPECTS),
)


def read_table(database: Database, name: str) -> pd.DataFrame:
    rows = database.query(f"checks.{name}")
    return with_forms(rows) if name == "codes" else rows
