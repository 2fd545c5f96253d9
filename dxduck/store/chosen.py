"""Remember that a cut-off was chosen on the study's own cases."""

from dataclasses import dataclass

import pandas as pd

from dxduck.db.database import Database
from dxduck.store import sources


@dataclass(frozen=True)
class Choice:
    threshold: float | None
    top: int | None
    diagnosis: str | None
    goal: str
    rates: pd.DataFrame  # metric, apparent and cross_validated
    case_keys: "pd.Series[int]"
    pair_id: int


def remember(database: Database, source: str, diagnosis: str | None, choice: Choice) -> None:
    """Call once the cut-off is set, with the diagnosis as that was spelled."""
    ids = [each.source_id for each in sources.find_non_cohort(database, source)]
    number = database.value("chosen.next_choice", ids=ids, diagnosis=diagnosis)
    with database.given(choice.rates):
        database.run(
            "chosen.add_rates",
            ids=ids,
            diagnosis=diagnosis,
            choice=number,
            goal=choice.goal,
            pair_id=choice.pair_id,
        )
    with database.given(choice.case_keys.to_frame("case_key")):
        database.run("chosen.add_cases", choice=number)
    database.run("chosen.forget")
