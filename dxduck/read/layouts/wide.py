"""A row per case, and a column per rank."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dxduck.messages import DxduckError, listed
from dxduck.read.header import fold, usual_names
from dxduck.read.layouts.plan import NUMBER_REMEDY, Plan
from dxduck.read.options import LoadOptions
from dxduck.read.table import Column, MissingColumnError, Table, sql_list

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905


def plan(table: Table, options: LoadOptions) -> Plan:
    scores = _ranked_columns(table, "score", options.score)
    diagnoses = _ranked_columns(table, "diagnosis", options.diagnosis)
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
        if scores:
            table.check_numbers(scores, NUMBER_REMEDY)
        slots = {"diagnoses": sql_list(diagnoses), "scores": sql_list(scores or [None])}
        table.run("layouts.wide", slots, n=len(diagnoses))

    return Plan(stage, has_ranks=True, has_scores=bool(scores))


def numbered_families(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """Group headers like dx1, dx2, dx10 by their stem, each group in the order of its numbers."""
    families: dict[str, list[tuple[int, int, Column]]] = defaultdict(list)
    for column in columns:
        name = fold(column.header)
        for place, word in enumerate(_ORDINALS, 1):
            name = name.replace(word, str(place)) if name.startswith(word) else name
        if parts := re.fullmatch(r"(.*?)#?(\d{1,6})(?:st|nd|rd|th)?(\D*)", name):
            families[parts[1] + parts[3]].append((int(parts[2]), column.index, column))
    return {stem: [column for *_, column in sorted(found)] for stem, found in families.items()}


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
    return [table.use(column, role) for stem in stems for column in families[stem]]
