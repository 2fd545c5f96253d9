"""Declare a study's design, or drop it."""

from dataclasses import asdict
from pathlib import Path

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.db.database import Database
from dxduck.db.engine import Engine
from dxduck.options.preparing import DesignOptions
from dxduck.store import sources
from dxduck.store.attributes import all_attributes, find_attribute
from dxduck.store.design import VERIFIED_BY, declared, faults
from dxduck.store.refresh import drop_stale_optimism
from dxduck.store.schema import describe_views
from dxduck.store.weights import follow_design


def declare(database: Database, options: DesignOptions) -> None:
    """Replace each part that is given, and refuse a design that does not fit the study."""
    was_empty = declared(database).is_empty
    if options["clear"]:
        database.run("design.clear")
    for role in ("weight", "strata", "cluster"):
        if (name := options[role]) is not None:
            _set_names(database, role, {(find_attribute(database, name).attribute, False)})
    if names := options["verified_by"]:
        _set_names(database, VERIFIED_BY, {_source_or_attribute(database, name) for name in names})
    if (prevalence := options["prevalence"]) is not None:
        if not 0 < prevalence < 1:
            raise DxduckError("--prevalence must lie between 0 and 1, such as 0.05 for 5%.")
        database.run("design.drop_role", role="prevalence")
        database.run("design.add", role="prevalence", name=None, number=prevalence, is_source=False)
    follow_design(database)
    for fault in faults(database).values():
        raise DxduckError(fault)
    drop_stale_optimism(database)
    if declared(database).is_empty != was_empty:
        describe_views(database)  # those in `main` follow the design


def tell_lost_design(old: Engine, new: Engine, manifest: Path) -> None:
    before = declared(old)
    after = asdict(declared(new))
    if lost := [part for part, value in asdict(before).items() if value and not after[part]]:
        log.warning(
            "%s lacks %s in [design], so results no longer allow for that. The old study said: %s",
            manifest,
            listed(lost),
            before.sentence,
        )


def _set_names(database: Database, role: str, names: set[tuple[str, bool]]) -> None:
    database.run("design.drop_role", role=role)
    for name, is_source in sorted(names):
        database.run("design.add", role=role, name=name, number=None, is_source=is_source)


def _source_or_attribute(database: Database, name: str) -> tuple[str, bool]:
    """Return the study's spelling of a name, and whether it is a source's, which comes first."""
    known = sources.all_sources(database)
    if sources.source_or_members(known, name):
        return sources.find(database, name).source, True
    attributes = [each.attribute for each in all_attributes(database)]
    if name.strip().casefold() not in map(str.casefold, attributes):
        raise DxduckError(
            f"--verified-by {quoted(name)} is neither a source nor an attribute. The sources are "
            f"{listed(known)}, and the attributes {listed(attributes)}."
        )
    return find_attribute(database, name).attribute, False
