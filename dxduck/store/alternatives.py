"""Where a diagnosis of several codes cannot be counted as one.

Aliases, the hierarchy and validation take such a diagnosis code by code, while a verdict or an
alias of the whole text names all of it. It takes the loosest cut-off that its codes have. Under
--only it is assessed if one of its codes is, and when wrong it counts against that code.
"""

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.db.database import Database


def check_alternatives(database: Database) -> None:
    """Call once the pending sources are derived."""
    if not database.value("alternatives.any"):
        return
    for combined, case, one, other in database.run("alternatives.overlap"):
        raise DxduckError(
            f"In case {quoted(case)} the members of {quoted(combined)} give {quoted(one)} and "
            f"{quoted(other)}, which share a code, so it cannot count them as one diagnosis or "
            "as two. Make one an alias of the other with `dxduck codes --kind aliases`."
        )
    if names := [name for (name,) in database.run("alternatives.met_by_columns")]:
        log.warning(
            "A reference diagnosis with alternatives is none of the columns of %s. It can be found "
            "but never wrongly listed, which flatters areas and means over diagnoses. "
            "An alias from its whole text to one code avoids that.",
            listed(names),
        )
