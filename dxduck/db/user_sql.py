"""Parse what a user writes in SQL: a query, or the condition of a --where."""

import sqlglot
from sqlglot import exp

from dxduck.common.messages import DxduckError, quoted
from dxduck.db.engine import ONE_SELECT

QUOTING = "Put text in 'single quotes', and column names in \"double\"."


def parse_select(query: str) -> exp.Query:
    try:
        trees = [tree for tree in sqlglot.parse(query, "duckdb") if tree]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise DxduckError(f"The query fails. {error}") from None
    match trees:
        case [exp.Query() as tree] if not tree.find(exp.DML, exp.Into):
            return tree
    raise DxduckError(ONE_SELECT)


def parse_condition(text: str, example: str) -> exp.Expr:
    """Return one condition in brackets, refusing anything else, and any query within it."""
    try:
        tree = exp.Paren(this=sqlglot.condition(text, dialect="duckdb"))
    except (sqlglot.errors.SqlglotError, RecursionError):
        tree = None
    if tree is None or tree.find(exp.Query):
        raise DxduckError(f'--where {quoted(text)} is no condition like "{example}".')
    return tree


def column_name(column: exp.Column) -> str:
    """A name with dots in it parses as a table's column."""
    return ".".join(part.name for part in column.parts)
