"""The layouts. Each turns a table's rows into long rows in the temporary table `staged`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd

from dxduck import limits
from dxduck.messages import DxduckError, listed, log, quoted
from dxduck.read.header import fold, usual_names
from dxduck.read.list_cells import is_bracketed, parse_list, separators_in
from dxduck.read.options import LoadOptions
from dxduck.read.table import BadCellError, Column, MissingColumnError, Table, sql_cell, sql_list

JUDGE = "judge"
_NUMBER_REMEDY = "Correct it, or name what means blank with --na."
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905


@dataclass(frozen=True)
class Plan:
    """What a layout found in the header, and how it stages the rows."""

    stage: Callable[[], object]
    has_ranks: bool = False
    has_scores: bool = False
    blank_is_case: bool = True
    columns: list[str] = field(default_factory=list)  # the only diagnoses it assesses
    implied_reference: str | None = None


def long(table: Table, options: LoadOptions) -> Plan:
    verdict = table.named(options.verdict, "verdict") if options.verdict else None
    diagnosis = table.require("diagnosis", next(iter(options.diagnosis), None))
    score = table.find("score", next(iter(options.score), None))
    rank = None if options.rank_by_order else table.find("rank", options.rank)

    def stage() -> None:
        _refuse_lists(table, diagnosis)
        for column in filter(None, (rank, score)):  # an empty list has no rank or score
            table.run("layouts.clear_unlisted", {"cell": str(column), "diagnosis": str(diagnosis)})
        if rank:
            remedy = "Correct it, or ignore ranks with --rank none."
            table.check([rank], "is_rank", f"a whole number from 1 to {limits.RANK:,}", remedy)
        if verdict:
            table.check([verdict], "is_flag", "yes or no", _NUMBER_REMEDY)
        if score:
            table.check_numbers([score], "Correct it, or ignore scores with --score none.")
        name = "layouts.long_by_order" if options.rank_by_order else "layouts.long"
        table.run(name, _long_slots(diagnosis, rank, score, verdict))

    return Plan(stage, has_ranks=bool(rank) or options.rank_by_order, has_scores=bool(score))


def _long_slots(*columns: Column | None) -> dict[str, str]:
    return dict(zip(("diagnosis", "rank", "score", "verdict"), map(sql_cell, columns), strict=True))


def _refuse_lists(table: Table, diagnosis: Column) -> None:
    cells, cases = zip(*table.run("layouts.sample", {"cell": str(diagnosis)}), strict=True)
    filled = [cell for cell in cells if cell]
    if len(set(cases)) < len(cases) and not any(cell.startswith(("['", '["')) for cell in filled):
        return
    n_separated = sum(re.search(r"[;|\n]|^1[.)] ", cell) is not None for cell in filled)
    if any(map(is_bracketed, filled)) or 3 * n_separated > len(filled):
        raise DxduckError(
            f"{table.name}: the cells of {quoted(diagnosis.header)} hold lists. Use --layout list "
            "(with --separator none if each is one diagnosis after all)."
        )
    if n_separated or 2 * sum("," in cell for cell in filled) > len(filled):
        log.warning("%s: each cell is read as one diagnosis; --layout list splits.", table.name)


def wide(table: Table, options: LoadOptions) -> Plan:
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
            table.check_numbers(scores, _NUMBER_REMEDY)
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


def list_in_cell(table: Table, options: LoadOptions) -> Plan:
    diagnosis = table.require("diagnosis", next(iter(options.diagnosis), None))

    def stage() -> None:
        cells = table.run("layouts.distinct_cells", {"cell": str(diagnosis)})
        separator = _separator(table, [cell for _, cell in cells], options.separator)
        table.run("layouts.start_items")
        remaining = iter(cells)
        while batch := list(islice(remaining, 50_000)):
            items: list[tuple[object, ...]] = []
            for row, cell in batch:
                try:
                    items += [(row, *item) for item in parse_list(cell, separator)]
                except ValueError as error:
                    raise DxduckError(
                        f"{table.name}, row {row}: the list {quoted(cell)} cannot be read: "
                        f"{error}. Correct the cell."
                    ) from None
            frame = pd.DataFrame(items, columns=["file_row", "rank", "name", "score"], dtype=object)
            with table.database.given(frame):
                table.run("layouts.add_items")
        for row, score in table.run("layouts.bad_item_score"):
            raise DxduckError(f"{table.name}, row {row}: {quoted(score)} is no score. Correct it.")
        table.run("layouts.list", {"cell": str(diagnosis)})

    return Plan(stage, has_ranks=True)


def _separator(table: Table, cells: list[str], given: str | None) -> str | None:
    if given is not None:
        return {"none": None, "": None, r"\n": "\n", r"\t": "\t"}.get(given, given)
    found = separators_in(cells)
    if len(found) > 1:
        raise DxduckError(f"{table.name}: its lists hold {listed(found)}. Give --separator.")
    if found == [","]:
        log.warning("%s: lists are split at commas; --separator none keeps them.", table.name)
    return found[0] if found else None


def grid(table: Table, options: LoadOptions) -> Plan:
    """The layouts with a column per diagnosis: `matrix` and `scores`."""
    is_scored = options.layout == "scores"
    named = [table.named(header, "diagnoses") for header in options.diagnosis]
    columns = named or [table.use(column, "diagnoses") for column in table.unused()]
    if not columns:
        raise MissingColumnError(f"{table.name} has no column for any diagnosis.")
    by_name: dict[str, Column] = {}
    for column in columns:
        if by_name.setdefault(" ".join(column.header.casefold().split()), column) != column:
            raise DxduckError(f"{table.name} has several columns {quoted(column.header)}.")
    _refuse_headless(table)
    headers = [column.header for column in columns]

    def stage() -> None:
        remedy = (
            "Correct it, leave the column out with --ignore, or read blanks (and --na TEXT) as "
            "not listed with --blank no."
        )
        expected = "a number" if is_scored else "yes or no"
        if is_scored:
            table.check_numbers(columns, remedy)
        else:
            table.check(columns, "is_flag", expected, remedy)
        if options.blank != "no":
            table.check(columns, "is_filled", expected, remedy)
        table.run(f"layouts.{options.layout}", {"cells": sql_list(columns)}, headers=headers)

    return Plan(stage, has_scores=is_scored, blank_is_case=options.blank == "no", columns=headers)


def _refuse_headless(table: Table) -> None:
    for column in table.all_columns[1:]:
        if not column.header and table.values(column, 1) and column.index > table.columns[0].index:
            raise DxduckError(f"{table.name}: column {column.index + 1} has no header. Name it.")


def binary(table: Table, options: LoadOptions) -> Plan:
    label = table.require("label", options.label)
    count = table.named(options.count, "count") if options.count else None
    found = [table.find("score", header) for header in options.score or [None]]
    scores = list(dict.fromkeys(column for column in found if column))
    if options.source and len(scores) > 1:
        raise DxduckError("--source names one source; with several, each is named by its column.")
    is_one_named = len(scores) == 1 and bool(options.source or options.source_column)
    if label in scores or options.source == label.header:
        raise DxduckError(f"{quoted(label.header)} is the label, and cannot also name a source.")

    def stage() -> None:
        positive = _positive_labels(table, label, options.positive)
        if count:
            table.check([count], "is_count", "a whole number from 0", "Correct it.")
            [(total,)] = table.run("layouts.total_count", {"count": str(count)})
            if not 0 < total <= limits.COUNTED_CASES:
                raise DxduckError(
                    f"{table.name}: the counts add up to {total:,.0f}; they must be from 1 to the "
                    f"limit of {limits.COUNTED_CASES:,}."
                )
            name = "layouts.repeat_named" if "case" in table.used.values() else "layouts.repeat"
            table.run(name, {"count": str(count)})
        rows = {"rows": "repeated_rows" if count else "case_rows"}
        slots = rows | {"label": str(label)}
        table.run("layouts.binary_labels", slots, name=label.header, positive=positive)
        for score in scores:
            table.check_numbers([score], _NUMBER_REMEDY)
            table.run(
                "layouts.binary_scores",
                rows | {"score": str(score)},
                diagnosis=label.header,
                name=None if is_one_named else score.header,
                is_prefixed=bool(options.source_column),
            )

    return Plan(stage, has_scores=True, columns=[label.header], implied_reference=label.header)


def _positive_labels(table: Table, label: Column, given: Sequence[str]) -> list[str]:
    """Return the label's values, as typed, that are positive."""
    rows = table.run("layouts.labels", {"label": str(label)}, positive=list(given))
    where = f"{table.name}, column {quoted(label.header)}"
    values = [value for value, *_ in rows]
    if not given:
        if any(flag is None for _, flag, *_ in rows):
            raise BadCellError(
                f"{where} holds {listed(values)}. Say which is positive with --positive, "
                "and what means blank with --na."
            )
        return [value for value, flag, *_ in rows if flag]
    positive = [value for value, _, is_named, _ in rows if is_named]
    if not positive:
        raise DxduckError(f"{where} holds {listed(values)}, and never --positive {listed(given)}.")
    negative = [(value, is_unknown) for value, _, is_named, is_unknown in rows if not is_named]
    if len({value.casefold() for value, _ in negative}) > 1:
        if unknown := [value for value, is_unknown in negative if is_unknown]:
            raise DxduckError(f"{where}: {listed(unknown)} would count as negative. Use --na.")
        log.warning("%s: %s all count as negative.", where, listed(v for v, _ in negative))
    return positive


def hit_rank(table: Table, options: LoadOptions) -> Plan:
    rank = table.require("rank", options.rank)
    if options.source == JUDGE:
        raise DxduckError(f"{quoted(JUDGE)} names a hit-rank file's reference. Use another name.")

    def stage() -> None:
        expected = "a rank from 1, or blank, 0 or -1 for a miss,"
        table.check([rank], "is_hit_rank", expected, _NUMBER_REMEDY)
        table.run("layouts.hit_rank", {"rank": str(rank)}, judge=JUDGE)

    return Plan(stage, has_ranks=True, implied_reference=JUDGE)


LAYOUTS: dict[str, Callable[[Table, LoadOptions], Plan]] = {
    "long": long,
    "wide": wide,
    "list": list_in_cell,
    "matrix": grid,
    "scores": grid,
    "binary": binary,
    "hit-rank": hit_rank,
}
