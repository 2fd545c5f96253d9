"""Store cases and their attributes."""

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.db.database import Database
from dxduck.options.preparing import AttributeOptions
from dxduck.read.table import Origin
from dxduck.store import provenance
from dxduck.store.refresh import drop_unnamed_cases


def store_cases(database: Database, origin: Origin, options: AttributeOptions) -> None:
    """Add the staged attributes; a file loaded again replaces its earlier rows."""
    file_id = provenance.add_or_replace(
        database, origin, "cases", options["attribute"], options["replace"]
    )
    provenance.check_case_order(database, origin)
    [(n_cases, n_new, n_before, attributes)] = database.run("cases.staged_counts")
    database.run("cases.store", file_id=file_id)
    for file, row, case, attribute, values in database.run("cases.contradiction"):
        raise DxduckError(
            f"{file}, row {row}: case {quoted(case)} has two values of {quoted(attribute)}, "
            f"{listed(values)}. Keep one; --replace drops the study's earlier attributes."
        )
    database.run("cases.drop_repeats")
    drop_unnamed_cases(database)
    log.info("%s: %s, attributes %s.", origin.name, counted(n_cases, "case"), listed(attributes))
    if n_before and n_new:
        log.warning("No earlier file names %s of %s.", counted(n_new, "case"), origin.name)
