"""Store a cohort: a reference that follows another, on the cases that meet a condition."""

from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.db.database import Database
from dxduck.store import sources
from dxduck.store.conditions import Condition


def add_cohort(
    database: Database, name: str, condition: str, reference: str | None, replace: bool
) -> None:
    known = sources.all_sources(database)
    if old := known.get(name):
        if not old.is_cohort:
            raise DxduckError(f"{quoted(name)} is a source, not a cohort. Use another name.")
        if not replace:
            raise DxduckError(f"The study has a cohort {quoted(name)}. Add --replace, or rename.")
    base = _base(database, reference)
    Condition(database, [condition]).announce(f"The cohort {quoted(name)}")
    if old:
        sources.remove(database, name)
    source_id = sources.save(
        database,
        name,
        None,
        role="reference",
        absent="skip",
        layout="cohort",
        has_ranks=False,
        has_scores=False,
        depth=base.depth + 1,
    )
    database.run("sources.add_members", id=source_id, members=[base.source_id])
    database.run("cohorts.add", id=source_id, condition=condition)


def _base(database: Database, name: str | None) -> sources.Source:
    references = {
        each.source: each
        for each in sources.all_sources(database).values()
        if each.role == "reference" and not each.is_cohort
    }
    if not references:
        raise DxduckError("The study has no reference yet. Load one with --role reference.")
    if name is None and len(references) > 1:
        raise DxduckError(
            f"The study has references {listed(references)}. Choose with --reference."
        )
    if name is None:
        return next(iter(references.values()))
    if sources.find(database, name).is_cohort:
        raise DxduckError(f"{quoted(name)} is a cohort itself. Join the conditions with `and`.")
    if name not in references:
        raise DxduckError(f"{quoted(name)} is no reference. Choose from {listed(references)}.")
    return references[name]
