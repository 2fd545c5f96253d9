"""SSSOM mappings and KGX edges: statements of a subject, a predicate and an object.

Rows with another predicate, negated rows and the rows that they contradict, `sssom:NoTermFound` and
codes mapped to themselves are left out and counted. Codes that one file maps in both directions
become the code of their first row.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.terms import term
from dxduck.read.cells.table import Column, Table, sql_cell
from dxduck.read.files.header import fold

HEADERS = {
    "aliases": ("subject_id", "predicate_id", "object_id"),
    "parents": ("subject", "predicate", "object"),
}
_SAME = "exactmatch|equivalentclass|sameas"
_BELOW = "subclassof|broadmatch"
_ABOVE = "superclassof|narrowmatch"
_REASONS = {
    "predicate": "with another predicate",
    "negated": "with a negation",
    "contradicted": "that another row negates",
    "no term": "with no term on one side",
    "reflexive": "from a code to itself",
}


def standard_columns(table: Table, kind: str, given: Mapping[str, str]) -> dict[str, Column] | None:
    """Return the code's column and the alias's or parent's, if the file holds statements."""
    subject, _, target = HEADERS[kind]
    other = "alias" if kind == "aliases" else "parent"
    is_whole = all(map(table.lookup, HEADERS[kind]))
    if not _predicate(table) or not (is_whole or len(given) > 1):
        return None
    code_header, other_header = (fold(given.get(role, "")) for role in ("code", other))
    if code_header.startswith("object") or other_header.startswith("subject"):
        subject, target = target, subject
    headers = {"code": subject, other: target} | dict(given)
    return {role: table.named(header, role) for role, header in headers.items()}


def keep_statements(
    table: Table, kind: str, columns: Mapping[str, Column], chosen: Sequence[Column]
) -> None:
    """Drop the rows that are no alias or parent. `chosen` columns are the user's to filter."""
    code, other = columns.values()
    predicate = _predicate(table)
    assert predicate
    table.use(predicate, "predicate")
    if predicate in chosen:
        relations = ".*"
    elif kind == "aliases":
        relations = _SAME
    else:
        relations = _ABOVE if fold(code.header).startswith("object") else _BELOW
    slots = {
        "subject": code,
        "object": other,
        "predicate": predicate,
        "negation": _negation(table),
        "subject_id": table.lookup("subject_id"),
        "object_id": table.lookup("object_id"),
    }
    dropped = table.run(
        "qualifiers.drop_statements",
        {name: sql_cell(column) for name, column in slots.items()},
        relations=relations,
        is_symmetric=kind == "aliases",
    )
    for reason, n_rows, first_row in dropped:
        say = log.warning if reason == "contradicted" else log.info
        rows = counted(n_rows, "row")
        say("%s: %s %s left out, first row %d.", table.name, rows, _REASONS[reason], first_row)
    if not table.run("qualifiers.n_left")[0][0]:
        wanted = "as --where asks" if predicate in chosen else relations.replace("|", " or ")
        raise DxduckError(
            f"{table.name} has no row whose predicate is {wanted} and that holds. To take others, "
            "name both columns with --column, and the predicate in --where."
        )


def stage_mappings(table: Table, columns: Mapping[str, Column]) -> None:
    """Codes that are mapped in both directions become one: the code of their first row."""
    rows = table.run("qualifiers.mappings", {role: str(each) for role, each in columns.items()})
    links = [(term(alias), term(code)) for _, alias, code in rows]
    mirrored = set(links) & {(code, alias) for alias, code in links}
    if not mirrored:
        table.run("codes.stage_aliases", {role: str(each) for role, each in columns.items()})
        return
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    same = DisjointSet(name for link in links for name in link)
    for link in mirrored:
        same.merge(*link)
    chosen: dict[str, str] = {}
    for (_, _, code), link in zip(rows, links, strict=True):
        if link in mirrored:
            chosen.setdefault(same[link[1]], code)
    kept = []
    for (row, alias, code), link in zip(rows, links, strict=True):
        head = chosen.get(same[link[0]], alias)
        if link not in mirrored:
            kept.append((row, head, code))
        elif term(head) != link[0]:
            kept.append((row, alias, head))
    with table.database.given(pd.DataFrame(kept, columns=["file_row", "alias", "code"])):
        table.run("qualifiers.stage_mappings")
    n_pairs = counted(len(mirrored) // 2, "mapping")
    log.info("%s: %s in both directions, where the first row's code is kept.", table.name, n_pairs)


def label_of(table: Table, column: Column) -> Column | None:
    """Return the labels of a subject or an object: SSSOM's `_label`, or KGX's `_name` as well."""
    side = fold(column.header).removesuffix("id")
    found = table.lookup(f"{side}_label") or table.lookup(f"{side}_name")
    if found is None or found in table.used:
        return found
    return table.use(found, "label")


def _predicate(table: Table) -> Column | None:
    return table.lookup("predicate_id") or table.lookup("predicate")


def _negation(table: Table) -> Column | None:
    column = table.lookup("predicate_modifier") or table.lookup("negated")
    if column:
        table.use(column, "negation")
        for row, cell in table.run("qualifiers.odd_negation", {"negation": str(column)}):
            raise DxduckError(
                f"{table.place(row)}, column {quoted(column.header)}: {quoted(cell)} where "
                "Not, yes or no belongs. Correct it, or name what means blank with --na."
            )
    return column
