"""Rulings on whole answers: the rank at which one names a reference diagnosis, or 0 for none.

A person or a model rules on an item, which is one case, answer and reference, whichever sources
gave that answer. A study's own grader ruled on one source's answer, and goes with that source.

A ruling accepts the text that was read at its rank and rejects those before it; 0 rejects them all.
If no text was read at that rank, the answer counts as listing the diagnosis there.
"""

from collections.abc import Sequence

import pandas as pd

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Origin
from dxduck.read.staging.entries import StagedFile
from dxduck.store import judges

GRADER = "grader"


def unruled(database: Database, judge: str) -> pd.DataFrame:
    """Return the `item`, `case_id`, `reference` and `answer` that a judge has not ruled on."""
    require_answers(database)
    return database.query("answer_rulings.unruled", judge=judge)


def require_answers(database: Database) -> None:
    if not database.value("answer_rulings.has_answers"):
        raise DxduckError(
            "--answers needs a source that was loaded with --layout prose. The answer to a "
            "multiple-choice question cannot be judged without its options, which are not kept."
        )


def store(database: Database, judge: str, rows: pd.DataFrame) -> int:
    """Store a registered judge's rulings, and return how many earlier ones they change.

    The columns are `item` and `case_id`, as `unruled` gives them, and `rank`; optionally `grade`
    and `note`.
    """
    return judges.add_rulings(database, judge, rows.assign(is_match=rows["rank"] > 0))


def register_grader(database: Database, files: Sequence[StagedFile], options: LoadOptions) -> str:
    for case, number, row in database.run("answer_rulings.graded_twice"):
        raise DxduckError(
            f"{files[number - 1].origin.place(row)}: case {quoted(case)} is graded in two ways. "
            "If a column tells its rows apart, name it with --run or --source-column."
        )
    name = options["judge"] or GRADER
    known = judges.all_judges(database).get(name)
    earlier = known.kind if known and known.kind not in judges.OFFLINE_KINDS else "unstated"
    kind = options["judge_kind"] or earlier
    judges.register(database, name, kind)
    return name


def check_fit(database: Database, origin: Origin) -> None:
    """Refuse a staged file of whole answers that was written for another study."""
    [(n_rows, n_unfitting, first_row)] = database.run("answer_rulings.unfitting")
    if n_unfitting and n_unfitting == n_rows:
        raise DxduckError(
            f"No item of {origin.name} is an answer in this study: it was written for other "
            "answers or another reference. `dxduck review --answers` writes a new file."
        )
    if n_unfitting:
        log.warning(
            "%s: the answer or the reference has changed in %s, first in row %d. Those rulings are "
            "kept, and do not count.",
            origin.name,
            counted(n_unfitting, "row"),
            first_row,
        )
