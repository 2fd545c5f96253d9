"""Named judges, their order and their rulings. Every write belongs inside `StudyFile.change`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.db.database import Database
from dxduck.db.engine import Engine
from dxduck.store.refresh import add_spellings

Kind = Literal["person", "model", "unstated", "ontology", "rules"]
OFFLINE_KINDS = ("ontology", "rules")  # they say yes or nothing, and are quick to run again
GIVEN = "given"  # the person whose verdicts come with no name
_USUAL_ORDER = "default"
_COLUMNS = ["file_row", "case_id", "listed", "diagnosis", "is_match", "grade", "note"]
_COLUMNS += ["item", "rank"]  # of a ruling on a whole answer, which has no listed text


@dataclass(frozen=True)
class Judge:
    judge: str
    kind: Kind
    model: str | None
    prompt: str | None


def all_judges(engine: Engine) -> dict[str, Judge]:
    """Return the judges by name, in the order in which they decide."""
    return {each.judge: each for each in engine.typed(Judge, "judges.all")}


def find(engine: Engine, name: str) -> Judge:
    known = all_judges(engine)
    if name not in known:
        others = f"It has: {listed(known)}." if known else "`dxduck judge` adds one."
        raise DxduckError(f"The study has no judge {quoted(name)}. {others}")
    return known[name]


def check_name(engine: Engine, new: Judge) -> None:
    """Refuse a name that is not free for this judge. It only reads, so it can come before work."""
    name = new.judge
    if not name.strip() or name != name.strip() or "," in name:
        raise DxduckError(
            f"{quoted(name)} cannot name a judge. Give a name with no comma and no outer space."
        )
    if name == GIVEN:
        raise DxduckError(f"{quoted(GIVEN)} holds the verdicts that name no judge. Use another.")
    old = all_judges(engine).get(name, new)
    remedy = "Use another name, or first run `dxduck judges --remove` on it."
    if old.kind != new.kind:
        raise DxduckError(f"The judge {quoted(name)} is of the kind {old.kind}. {remedy}")
    if (
        old != new
        and old.kind == "model"
        and engine.records("judges.has_rulings", judge=name)[0][0]
    ):
        raise DxduckError(f"The judge {quoted(name)} ruled with another model or prompt. {remedy}")


def register(
    database: Database, name: str, kind: Kind, model: str | None = None, prompt: str | None = None
) -> None:
    """Add a judge. One that the study already has keeps its date, place and rulings."""
    check_name(database, Judge(name, kind, model, prompt))
    database.run("judges.save", judge=name, kind=kind, model=model, prompt=prompt)


def add_rulings(
    database: Database,
    name: str,
    rulings: pd.DataFrame,
    *,
    replace: bool = False,
    file_id: int | None = None,
) -> int:
    """Store a registered judge's rulings, and return how many earlier verdicts they reverse.

    The columns are `listed`, `diagnosis` (the reference's; null for all of a case's) and
    `is_match` (null for a blank), and optionally `case_id` (null for every case), `grade`, `note`
    and `file_row`. A ruling takes the place of the judge's earlier one on the same case and terms;
    `replace` drops all the earlier ones.
    """
    find(database, name)
    if replace:
        database.run("judges.clear", judge=name)
    stage(database, rulings)
    return merge_staged(database, name, file_id)


def stage(database: Database, rulings: pd.DataFrame) -> None:
    rows = rulings.reindex(columns=_COLUMNS)
    rows = rows.astype({"is_match": "boolean", "grade": "Int64", "rank": "Int64"})
    with database.given(rows):
        database.run("judges.stage")


def merge_staged(
    database: Database, name: str, file_id: int | None, *, standing: Sequence[int] = ()
) -> int:
    """Move the table staged_rulings to the store. It overrides all but the `standing` files."""
    add_spellings(database, [text for (text,) in database.run("judges.unspelled")])
    n_reversed: int = database.value(
        "judges.merge", judge=name, file_id=file_id, standing=list(standing)
    )
    database.run("judges.touch")
    return n_reversed


def keep_only(database: Database, names: Sequence[str]) -> None:
    """Remove every other judge, with its rulings, files and review sample.

    The sets of synonyms stay, so that a consensus is the same reference whoever judges.
    """
    others = [name for name in all_judges(database) if name not in names]
    database.run("judges.remove", judges=others)
    database.run("store.touch_all" if GIVEN in others else "judges.touch")


def remove(database: Database, name: str) -> None:
    if (kind := find(database, name).kind) in OFFLINE_KINDS:
        database.run(f"ontology.forget_{kind}")
    keep_only(database, [other for other in all_judges(database) if other != name])
    log.info("Removed the judge %s.", quoted(name))


def names_in(items: Sequence[str]) -> list[str]:
    """An option's item may name several judges, as A,B."""
    return [name.strip() for item in items for name in item.split(",")]


def set_order(database: Database, order: Sequence[str]) -> None:
    """Put these judges first; an item may name several. The others follow by kind."""
    names = names_in(order)
    if names == [_USUAL_ORDER] and _USUAL_ORDER not in all_judges(database):
        names = []
    for name in names:
        find(database, name)
    if len(set(names)) < len(names):
        raise DxduckError("--order names a judge twice. Name each once.")
    database.run("judges.set_order", judges=list(names))
    database.run("judges.touch")
