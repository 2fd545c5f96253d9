"""Parse what a user writes in SQL: a query, or the condition of a --where."""

import logging

import sqlglot
from sqlglot import exp

from dxduck.common.messages import DxduckError, quoted
from dxduck.db.engine import ONE_SELECT

# It warns of each statement that it does not know, which is refused here in other words.
logging.getLogger("sqlglot").addFilter(lambda record: "as a 'Command'" not in record.getMessage())

QUOTING = "Put text in 'single quotes', and column names in \"double\"."
EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def parse_select(query: str) -> exp.Query:
    match _statement(query):
        case exp.Query() as tree:
            return tree
        case exp.Pivot() | exp.Describe() | exp.Command(name="EXPLAIN" | "explain"):
            raise DxduckError(
                "Give one SELECT query. PIVOT, DESCRIBE and EXPLAIN run only on a study's own "
                "file, without --where."
            )
    raise DxduckError(ONE_SELECT)


def is_pivot(query: str) -> bool:
    """Return whether this is one query that only reads, and pivots."""
    tree = _statement(query)
    return isinstance(tree, exp.Query | exp.Pivot) and tree.find(exp.Pivot) is not None


def _statement(query: str) -> exp.Expr | None:
    try:
        trees = [tree for tree in sqlglot.parse(query, "duckdb") if tree]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise DxduckError(f"The query fails. {error}") from None
    return trees[0] if len(trees) == 1 and not trees[0].find(exp.DML, exp.Into) else None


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
