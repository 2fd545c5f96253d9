"""--where: a SQL condition on the file's own columns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import duckdb

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.resources import statement
from dxduck.db.database import first_line
from dxduck.read.cells.table import Column, Table

if TYPE_CHECKING:
    from sqlglot import exp


def keep_rows(table: Table) -> list[Column]:
    """Drop the rows that fail --where, and return the columns it reads."""
    condition = table.options["where"]
    if condition is None:
        return []
    from sqlglot import exp  # slow to import

    from dxduck.db.user_sql import QUOTING, column_name, parse_condition

    tree = parse_condition(condition, "split = 'test'")
    columns = []
    for node in list(tree.find_all(exp.Column)):
        header = column_name(node)
        if not (column := table.lookup(header)):
            raise DxduckError(
                f"--where: {table.name} has no column {quoted(header)}; its columns are "
                f"{table.headers()}. {QUOTING}"
            )
        table.refuse_errors(column)
        columns.append(column)
        cell = exp.column(str(column))
        node.replace(exp.Anonymous(this=_reading(table, column, node), expressions=[cell]))
    deletion = statement(
        "read.drop_failing", cells=table.every_cell, condition=tree.sql("duckdb", comments=False)
    )
    try:
        _warn_of_text_comparisons(table, tree)
        [(n_dropped,)] = table.database.send(deletion).fetchall()
    except duckdb.Error as error:
        raise DxduckError(f"--where {quoted(condition)} fails: {first_line(error)}.") from None

    table.origin.n_filtered = n_dropped
    if n_dropped == table.origin.n_rows:
        raise DxduckError(f"--where {quoted(condition)} keeps no row of {table.name}.")
    log.info("%s: --where leaves out %s.", table.name, counted(n_dropped, "row"))
    return columns


def _reading(table: Table, column: Column, node: "exp.Expr") -> str:
    """Cells are text; name the macro that reads this one as its place in the condition asks."""
    from sqlglot import exp

    from dxduck.db.user_sql import ORDERINGS

    # Brackets, and functions that give one of their arguments, hand a cell on as it is.
    functions = (exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least)
    passed, others = [], _beside(node)
    while isinstance(parent := node.parent, (exp.Paren, *functions)):
        node = parent
        passed.append(node)
        others += _beside(node)
    stands_alone = parent is None or isinstance(parent, exp.Connector | exp.Not)
    if stands_alone or any(isinstance(other, exp.Boolean) for other in others):
        table.check([column], "is_flag", "yes or no", "Compare it with text in --where.")
        return "to_flag"
    is_ordered = isinstance(parent, ORDERINGS)
    is_ordered |= any(isinstance(each, exp.Greatest | exp.Least) for each in passed)
    is_arithmetic = isinstance(parent, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Mod | exp.Neg)
    is_arithmetic |= isinstance(parent, exp.Abs | exp.Round | exp.Floor | exp.Ceil)
    has_number = isinstance(parent, exp.Predicate) and any(other.is_number for other in others)
    has_text = any(other.is_string for other in others)
    if not (has_number or is_arithmetic or (is_ordered and not has_text)):
        return "trimmed"
    is_argument = any(isinstance(each, functions) for each in passed)
    if is_argument and table.first_fault([column], "is_number"):
        return "trimmed"  # such as dates, which compare rightly as text
    table.check_numbers([column], "--where compares it as one; --na names what means blank.")
    return "to_number"


def _warn_of_text_comparisons(table: Table, tree: "exp.Expr") -> None:
    """As text, 9 follows 10, 1 differs from 1.0, and 02/01/2025 comes before 15/06/2024."""
    for test, *sides in _compared_pairs(tree):
        one, other = (side.sql("duckdb", comments=False) for side in sides)
        try:
            found = table.run("read.first_doubt", {"one": one, "other": other, "test": test})
        except (duckdb.BinderException, duckdb.ParserException):
            continue  # a part that means nothing by itself, such as a lambda's
        for row, *texts in found:
            log.warning(
                "%s: --where compares %s with %s as text, letter by letter. For numbers, write "
                "COLUMN::double; for dates, strptime(COLUMN, '%%d/%%m/%%Y') or the like.",
                table.place(row),
                *map(quoted, texts),
            )
            return


def _compared_pairs(tree: "exp.Expr") -> "Iterator[tuple[str, exp.Expr, exp.Expr]]":
    """Yield each pair of things compared, after the macro that doubts their texts."""
    from sqlglot import exp

    from dxduck.db.user_sql import EQUALITIES, ORDERINGS

    orderings = (*ORDERINGS, exp.Greatest, exp.Least)
    for comparison in tree.find_all(*orderings, *EQUALITIES):
        first, *others = comparison.iter_expressions()
        for other in others:
            has_cells = [side.find(exp.Column) is not None for side in (first, other)]
            if isinstance(comparison, orderings) and any(has_cells):
                yield "is_doubtful_order", first, other
            elif all(has_cells):  # a = '1' asks for that very text
                yield "is_doubtful_difference", first, other


def _beside(node: "exp.Expr") -> "list[exp.Expr]":
    siblings = node.parent.iter_expressions() if node.parent else ()
    return [other for other in siblings if other is not node]
