"""Derive coverage, entries and matches for the pending sources, by the steps in sql/derive."""

from functools import cache

import pandas as pd

from dxduck.common import limits
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.common.progress import tracked
from dxduck.common.resources import SQL
from dxduck.common.terms import term, tidy
from dxduck.db.database import Database
from dxduck.store import folding
from dxduck.store.alternatives import check_alternatives
from dxduck.store.shortcuts import CREDITED_STAGE, Shortcuts
from dxduck.store.weights import keep_up_with_design

_ENTRIES_IN_A_PART = 15_000_000


def steps(greatest_depth: int) -> list[tuple[str, int]]:
    """Return the steps that follow the spellings, each with the stage it runs at."""
    covered = ["assessed", "source_states", "coverage", "indeterminates"]
    loaded = ["codings", "relatives", *covered, "entries", "meanings"]
    combined = [*covered, "combined_entries", "entries"]
    credited = ["opinions", "credits", "decisions", "entries"]
    counted = ["diagnoses", "pair_cases", "caveats", "cohort_caveats", "pairs"]
    return [
        *((name, 0) for name in loaded),
        *((name, depth) for depth in range(1, greatest_depth + 1) for name in combined),
        *((name, 0) for name in ("pair_ids", "due_pairs", "answer_items", "answer_opinions")),
        *((name, CREDITED_STAGE) for name in credited),
        *((name, 0) for name in (*counted, "judged", "cohort_judged", "case_grades")),
    ]


@cache
def step_sql(name: str) -> str:
    return (SQL / "derive" / f"{name}.sql").read_text(encoding="utf-8")


def refresh(database: Database) -> None:
    is_folded = folding.is_folded(database)
    shortcuts = Shortcuts(database, is_folded)
    [(n_new_cases,)] = database.execute(shortcuts.sql("cases", 0) or step_sql("cases"))
    if n_new_cases:
        database.run("refresh.touch_case_followers")
    _follow_cohorts(database)
    database.run("refresh.touch_combined")
    if database.value("refresh.was_derived"):
        database.run("refresh.forget_sources")
        if not is_folded:
            database.run("refresh.forget_rows")
        database.run("answer_rulings.follow_graders")
    database.run("refresh.forget_coding")
    database.run("judges.follow_given")

    database.execute(shortcuts.sql("source_spellings", 0) or step_sql("source_spellings"))
    spell_new_texts(database)
    database.run("refresh.drop_unused_spellings")
    n_parts = 1 + database.value("refresh.n_entries") // _ENTRIES_IN_A_PART
    for name, stage in tracked(steps(database.value("refresh.greatest_depth")), "Matching"):
        quicker = shortcuts.sql(name, stage)
        if sql := step_sql(name) if quicker is None else quicker:
            for part in range(n_parts if "$part" in sql else 1):
                database.execute(
                    sql, stage=stage, part=part, n_parts=n_parts, most_sources=limits.SOURCES
                )
    check_alternatives(database)
    keep_up_with_design(database)
    drop_stale_optimism(database)
    database.run("refresh.finish")


def drop_stale_optimism(database: Database) -> None:
    if database.value("chosen.has_rates") and database.value("chosen.forget_stale_rates"):
        log.warning(
            "The results or weights behind a chosen cut-off have changed, so its optimism is "
            "dropped. `dxduck threshold --apply` works it out again."
        )


def drop_unnamed_cases(database: Database) -> None:
    """Call after rows are deleted: a case that no file names is no longer in the study."""
    if database.value("refresh.drop_unnamed_cases"):
        database.run("refresh.touch_case_followers")


def _follow_cohorts(database: Database) -> None:
    """Find each stored cohort's cases anew."""
    for source_id, name, text, base_role in database.run("cohorts.all"):
        from dxduck.store.conditions import Condition  # sqlglot is slow

        refusal = f"This change would break the cohort {quoted(name)}, so remove that first."
        if base_role != "reference":
            raise DxduckError(f"{refusal} It would have no reference.")
        try:
            condition = Condition(database, [text])
            condition.tally()
        except DxduckError as error:
            raise DxduckError(f"{refusal} After the change: {error}") from None
        database.execute(
            condition.statement("cohorts.follow"), id=source_id, **condition.parameters
        )


def spell_new_texts(database: Database) -> None:
    add_spellings(database, [spelling for (spelling,) in database.run("refresh.new_spellings")])


def add_spellings(database: Database, new: list[str]) -> None:
    if new:
        rows = {"spelling": new, "tidy": map(tidy, new), "term": map(term, new)}
        with database.given(pd.DataFrame({name: list(cells) for name, cells in rows.items()})):
            database.run("refresh.add_spellings")
