"""Store a study that is one file of labels and scores once, and let views derive its other rows.

Any change but a cut-off or an attribute first unfolds it into the tables that every study has.
"""

from collections.abc import Mapping

from dxduck.common.resources import statement
from dxduck.db.database import Database

_TABLES = ("typed_entries", "coverage", "entries", "pair_cases", "judged")


def is_folded(database: Database) -> bool:
    return bool(database.value("folding.is_folded"))


def fold(database: Database, source_ids: Mapping[str, int], reference: str, file_id: int) -> None:
    """Store the labels and scores that a study's first load has staged."""
    database.run("folding.store_labels")
    for source, source_id in source_ids.items():
        if source != reference:
            database.run("folding.store_scores", id=source_id, source=source)
    database.run("folding.finish_storing", file_id=file_id)
    slots = {
        "reference_id": str(source_ids[reference]),
        "file_id": str(file_id),
        # A view takes no parameter, and in hexadecimal the user's text can only be text.
        "label": f"decode(unhex('{reference.encode().hex()}'))",
    }
    for table in _TABLES:
        rows = statement(f"folding.{table}", **slots)
        database.execute(statement("folding.set_aside", table=table, rows=rows))


def unfold(database: Database) -> None:
    if is_folded(database):
        for table in _TABLES:
            database.execute(statement("folding.bring_back", table=table))
        database.run("folding.drop")
