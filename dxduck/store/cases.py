"""Store cases and their attributes."""

from collections.abc import Sequence

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import AttributeOptions, LoadOptions
from dxduck.read.cells.table import Origin
from dxduck.store import provenance
from dxduck.store.refresh import drop_unnamed_cases


def store_cases(database: Database, origin: Origin, options: AttributeOptions) -> None:
    """Add the staged attributes; a file loaded again replaces its earlier rows."""
    file_id = provenance.add_or_replace(
        database, origin, "cases", options["attribute"], options["replace"]
    )
    provenance.check_case_order(database, origin)
    [(n_cases, n_new, n_before, attributes)] = database.run("cases.staged_counts")
    _store(database, [file_id], "--replace drops the study's earlier attributes")
    log.info("%s: %s, attributes %s.", origin.name, counted(n_cases, "case"), listed(attributes))
    if n_before and n_new:
        log.warning("No earlier file names %s of %s.", counted(n_new, "case"), origin.name)


def store_loaded_attributes(
    database: Database, origins: Sequence[Origin], options: LoadOptions
) -> None:
    """They add to those of an earlier load, which may have taken other rows of the same file."""
    if options["replace"]:
        database.run("cases.drop_restated")
    settings = {"columns": options["attribute"], "is_of_load": True}
    file_ids = [provenance.add_file(database, origin, "cases", settings) for origin in origins]
    _store(database, file_ids, "--replace puts a load's values in place of earlier ones")


def _store(database: Database, file_ids: list[int], remedy: str) -> None:
    database.run("cases.store", file_ids=file_ids)
    for file, row, case, attribute, values in database.run("cases.contradiction"):
        raise DxduckError(
            f"{file}, row {row}: case {quoted(case)} has two values of {quoted(attribute)}, "
            f"{listed(values)}. Keep one; {remedy}."
        )
    database.run("cases.drop_repeats")
    drop_unnamed_cases(database)
