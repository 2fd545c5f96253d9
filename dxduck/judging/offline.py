"""What the rules and the ontology do alike in judging a study."""

from collections.abc import Sequence

import pandas as pd

from dxduck.common.messages import counted, log
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.store.refresh import refresh


def add_rows(database: Database, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        with database.given(pd.DataFrame(rows).convert_dtypes()):
            database.execute(statement("ontology.add_rows", table=table))


def settle_consensus(database: Database) -> None:
    """New synonyms can change a combined reference, and with it the pairs to judge."""
    if database.value("ontology.has_consensus"):
        refresh(database)


def outcome(database: Database, judge: str, n_pairs: int, n_matches: int) -> pd.DataFrame:
    n_hits = database.value("judging.hits", judge=judge)
    log.info(
        "The %s joined %s of %s, which adds %s.",
        judge,
        f"{n_matches:,}",
        counted(n_pairs, "unmatched pair"),
        counted(n_hits, "hit"),
    )
    counts = {"n_pairs": n_pairs, "n_matches": n_matches, "n_hits": n_hits, "n_unanswered": 0}
    return pd.DataFrame([{"judge": judge, **counts}])
