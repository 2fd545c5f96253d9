"""Check a user's query under --where: all that it reads is restricted, or it is refused."""

from collections.abc import Collection
from functools import cache

import duckdb
from sqlglot import exp

from dxduck.analysis.frames import design_of
from dxduck.common.messages import DxduckError, quoted
from dxduck.db.database import Database
from dxduck.db.engine import Engine
from dxduck.db.user_sql import parse_select
from dxduck.store.inlining import rename
from dxduck.store.schema import MARK
from dxduck.store.views import main_views, public_views

_WITHOUT_CASES = ("judges", "sources", "diagnoses", "vocabulary", "aliases", "parents")
_OF_WHOLE_STUDY = ("validation",)


def restrictable(query: str, tables: Collection[str], engine: Engine) -> str:
    """Return the query with each view named in full. `tables` are those with a stand-in."""
    tree = parse_select(query)
    analysts_tables, analysts_macros = _analysts_objects(engine)
    public = {view.name for view in public_views()}.difference(_OF_WHOLE_STUDY)
    in_main = main_views(not design_of(engine).is_empty)
    readable = {
        **dict.fromkeys(("", "main"), public - analysts_tables),
        "metrics_v1": public,
        "metrics_v2": {view.name for view in public_views("metrics_v2")},
        "dx_store": {*tables, *_WITHOUT_CASES},
    }
    for function in tree.find_all(exp.Func):
        is_unknown = isinstance(function, exp.Anonymous)
        names = {name.lower() for name in ([function.name] if is_unknown else function.sql_names())}
        if names & analysts_macros or (is_unknown and not names & _built_in_functions()):
            raise _unrestricted(function.name if is_unknown else min(names & analysts_macros))
    # These can name a table in a string, where no renaming reaches it.
    for clause in tree.find_all(exp.Lateral, exp.Summarize, exp.Describe):
        if not isinstance(clause.this, exp.Query | exp.Unnest):
            raise _unrestricted(clause.sql("duckdb"))

    for table in list(tree.find_all(exp.Table)):
        schema, name = table.db.lower(), table.name.lower()
        if isinstance(table.this, exp.GenerateSeries):
            continue
        if not schema and name in _visible_ctes(table):
            rename(table, _cte_name(name))
        elif table.catalog or name not in readable.get(schema, ()):
            raise _unrestricted(".".join(part.sql("duckdb") for part in table.parts))
        elif schema in ("", "main"):
            rename(table, name, in_main[name].schema)
    for cte in tree.find_all(exp.CTE):
        cte.args["alias"].set("this", exp.to_identifier(_cte_name(cte.alias.lower())))
    for column in tree.find_all(exp.Column):
        if column.db.lower() == "main":
            column.set("db", None)
    return tree.sql("duckdb", comments=False)


def _visible_ctes(table: exp.Table) -> set[str]:
    """A CTE sees those before it, and itself if recursive; a query's body sees them all."""
    names: set[str] = set()
    node: exp.Expr = table
    while parent := node.parent:
        if isinstance(parent, exp.With):
            seen = parent.expressions if parent.recursive else parent.expressions[: node.index]
            names.update(cte.alias.lower() for cte in seen)
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            names.update(cte.alias.lower() for cte in parent.ctes)
        node = parent
    return names


def _cte_name(name: str) -> str:
    """Renamed, a CTE that the engine does not see is an error, and never the whole view."""
    return f"with_{name}"


def _analysts_objects(engine: Engine) -> tuple[set[str], set[str]]:
    """Return the tables and macros that may hide a view or a function of the same name."""
    if not isinstance(engine, Database):
        return set(), set()
    return (
        {name for (name,) in engine.run("store.analysts_objects", mark=MARK)},
        {name for (name,) in engine.run("restrict.analysts_macros")},
    )


@cache
def _built_in_functions() -> set[str]:
    with duckdb.connect() as connection:
        return {name for (name,) in Database(connection).run("restrict.built_in_functions")}


def _unrestricted(name: str) -> DxduckError:
    return DxduckError(
        f"--where cannot restrict {quoted(name)} to its cases. Read only the views of metrics, "
        "or store the cohort with `dxduck cohort` and filter on the column reference."
    )
