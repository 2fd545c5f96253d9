"""A row per case, and a column per rank."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dxduck.common.messages import DxduckError, listed, log
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Column, MissingColumnError, Table, sql_list
from dxduck.read.checks.single_names import refuse_literals
from dxduck.read.files.header import fold, usual_names
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905


def plan(table: Table, options: LoadOptions) -> Plan:
    scores = _ranked_columns(table, "score", options["score"])
    diagnoses = _ranked_columns(table, "diagnosis", options["diagnosis"])
    if not diagnoses:
        raise MissingColumnError(
            f"{table.name} has no run of columns like dx1, dx2; its columns are {table.headers()}. "
            "Give --diagnosis their common start, or once for each, in rank order."
        )
    if scores and len(scores) != len(diagnoses):
        raise DxduckError(
            f"{table.name} has {len(diagnoses)} diagnosis columns and {len(scores)} of scores. "
            "Give each its score, or ignore them with --score none."
        )

    def stage() -> None:
        # REDCap's checkboxes, dx___1 and dx___2, look like a run of ranks.
        is_ticked = not table.first_fault(diagnoses, "is_flag")
        if is_ticked and len(table.values(diagnoses[0], 2) + table.values(diagnoses[-1], 2)) > 2:
            raise DxduckError(
                f"{table.name}: {listed(column.header for column in diagnoses)} hold only yes and "
                "no, which are no diagnoses. Use --layout matrix."
            )
        for column in diagnoses:
            refuse_literals(table, column, options["alternatives"])
        if scores:
            table.check_numbers(scores, NUMBER_REMEDY)
        slots = {"diagnoses": sql_list(diagnoses), "scores": sql_list(scores or [None])}
        table.run("layouts.wide", slots, n=len(diagnoses))

    return Plan(stage, has_ranks=True, has_scores=bool(scores))


def numbered_families(columns: Sequence[Column]) -> dict[str, dict[Column, int]]:
    """Group headers like dx1, dx2, dx10 by their stem, each group in the order of its numbers."""
    families: dict[str, list[tuple[int, int, Column]]] = defaultdict(list)
    for column in columns:
        name = fold(column.header)
        for place, word in enumerate(_ORDINALS, 1):
            name = name.replace(word, str(place)) if name.startswith(word) else name
        if parts := re.fullmatch(r"(.*?)#?(\d{1,6})(?:st|nd|rd|th)?(\D*)", name):
            families[parts[1] + parts[3]].append((int(parts[2]), column.index, column))
    return {stem: {column: n for n, _, column in sorted(found)} for stem, found in families.items()}


def _ranked_columns(table: Table, role: str, given: Sequence[str]) -> list[Column]:
    if tuple(given) == ("none",):
        return []
    families = numbered_families(table.unused())
    if len(given) == 1 and fold(given[0]) in families:
        stems = [fold(given[0])]
    elif given:
        return [table.named(header, role) for header in given]
    else:
        stems = [stem for stem in families if stem in usual_names(role)]
        if role == "diagnosis" and not stems:
            stems = [stem for stem, columns in families.items() if len(columns) > 1]
    if len(stems) > 1:
        raise DxduckError(
            f"{table.name}: the {role} columns could start with {listed(stems)}. "
            f"Name one with --{role}."
        )
    return [table.use(c, role) for stem in stems for c in _run(table, stem, families[stem])]


def _run(table: Table, stem: str, numbers: dict[Column, int]) -> list[Column]:
    """Return a family's columns in rank order. In dx, dx2, dx3 the first needs no number."""
    bare = [column for column in table.unused() if fold(column.header) == stem]
    if len(bare) == 1 and min(numbers.values()) == 2:
        numbers = {bare.pop(): 1} | numbers
    if bare or list(numbers.values()) not in ([*range(n, n + len(numbers))] for n in (0, 1)):
        log.warning(
            "%s: %s are read as ranks 1 to %d%s. To change that, name each column in order.",
            table.name,
            listed(column.header for column in numbers),
            len(numbers),
            f", and {listed(column.header for column in bare)} is not read" if bare else "",
        )
    return list(numbers)
