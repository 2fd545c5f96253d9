"""A leaderboard for a person: its table, its omnibus test in words, and its matrix."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from typing import TYPE_CHECKING

import pandas as pd

from dxduck.common.messages import counted, listed
from dxduck.common.notes import arranged
from dxduck.metrics.metric import UNAUDITED
from dxduck.present.cells import UNDEFINED, Block, block, decimals_of, measures_in_units, p_equals

if TYPE_CHECKING:  # it imports scipy
    from dxduck.analysis.leaderboard import Leaderboard

_STATISTICS = {"cochran-q": "Cochran's Q", "friedman": "Friedman's chi-square"}


def layout(boards: Sequence["Leaderboard"], part: str | None) -> list[Block]:
    """Show one part or, of none, all three; for each subgroup, if there are any."""
    blocks = []
    for board in boards:
        group = [f"{board.group.attribute}: {board.group.label}"] if board.group else []
        for each in _parts(board, part):
            blocks.append(replace(each, title=". ".join(filter(None, [*group, each.title]))))
    return blocks


def _parts(board: "Leaderboard", part: str | None) -> list[Block]:
    if part == "omnibus":
        columns = ["n_sources", "n_cases", "statistic", "df", "p_value", "epsilon", "p_adjusted"]
        return [block(board.omnibus, ["method"], columns, note=omnibus_sentence(board))]
    if part == "differences":
        columns = ["difference", "method", "p_value", "p_adjusted", "n_cases", "better"]
        shown = block(board.differences, ["source_a", "source_b"], columns, "A less B")
        return [measures_in_units(shown, board.differences)]
    return [ranks(board)] if part else [ranks(board, omnibus_sentence(board)), matrix(board)]


def ranks(board: "Leaderboard", closing: str = "") -> Block:
    metric = board.metric
    first = board.ranks.iloc[0]
    names = {
        "estimate": "",
        "ci_low": "_low",
        "ci_high": "_high",
        "estimate" + UNAUDITED: UNAUDITED,
    }
    rows = board.ranks.rename(columns={old: metric.name + end for old, end in names.items()})
    columns = [metric.name, metric.name + UNAUDITED, "rank", "n_cases", "n_members", "n_audited"]
    direction = " (lower is better)" if metric.is_lower_better else ""
    title = f"Ranked by {_label(board)}{direction}, against {first['reference']}"
    noted = rows[rows["note"] != ""].groupby("note", sort=False)["source"]
    notes = [
        f"The ranks' {board.level * 100:g}% intervals hold for all sources at once"
        + (", within this group alone." if board.group else "."),
        *arranged(f"{listed(sources, len(sources))}: {note}." for note, sources in noted),
        closing,
    ]
    return block(rows, ["source"], columns, title, "\n".join(filter(None, notes)))


def matrix(board: "Leaderboard") -> Block:
    sources = list(board.ranked["source"])
    metric = board.metric
    decimals = decimals_of(metric.name, board.differences["difference"].abs().median())
    scale, decimals = (100, 1) if metric.is_percent else (1, decimals)

    def cell(difference: float, is_clear: bool, is_contrary: bool) -> str:
        if isnan(difference):
            return f"{UNDEFINED} "
        mark = " "
        if is_clear:
            mark = "†" if is_contrary else "*"
        return f"{difference * scale:+z.{decimals}f}{mark}"

    cells = {}
    for row in board.differences.to_dict("records"):
        a, b, difference = row["source_a"], row["source_b"], row["difference"]
        is_above = (row["better"] == a) != metric.is_lower_better
        marks = pd.notna(row["better"]), is_above != (difference > 0)
        cells[a, b], cells[b, a] = cell(difference, *marks), cell(-difference, *marks)
    places = [str(place) for place in range(1, len(sources) + 1)]
    rows = [
        [place, source, *(cells.get((source, other), "") for other in sources)]
        for place, source in zip(places, sources, strict=True)
    ]
    n_tests = counted(int(board.differences["p_value"].count()), "test")
    note = f"* p < {1 - board.level:.3g} after Holm's correction over {n_tests}."
    if any(text.endswith("†") for text in cells.values()):
        note += " † The same, but the test points the other way than this plain difference."
    title = "Row less column" + (", in percentage points" if metric.is_percent else "")
    is_number = [True, False, *(True for _ in places)]
    return Block(["#", "source", *places], rows, is_number, title, 2, note)


def omnibus_sentence(board: "Leaderboard") -> str:
    [test] = board.omnibus.to_dict("records")
    sources = f"{test['n_sources']} sources"
    label = _label(board)
    if isnan(test["p_adjusted"]):
        return f"No test can tell whether the {sources} differ in {label}."
    p_value = p_equals(test["p_adjusted"])
    if name := _STATISTICS.get(test["method"]):
        how = (
            f"{name} {test['statistic']:.1f} on {test['df']} df and "
            f"{counted(test['n_cases'], 'case')}, {p_value} with Huynh and Feldt's correction"
        )
    else:
        how = f"{p_value}, the least of the pairs' Holm-adjusted p-values, as {test['note']}"
    if test["method"] == "friedman":
        label = f"how they place within cases by {label}"
        how += "; it tests their ranks, not their means"
    n_clear = board.differences["better"].count()
    if test["p_adjusted"] < 1 - board.level:
        rest = "" if n_clear else ", though no single pair differs after Holm's correction"
        return f"The {sources} differ in {label} ({how}){rest}."
    rest = "which does not show that they are equal"
    if n_clear:
        rest = f"though the tests of pairs find one in {counted(n_clear, 'pair')}"
    return f"The test of all {sources} finds no difference in {label} ({how}), {rest}."


def _label(board: "Leaderboard") -> str:
    names = board.omnibus.filter(items=["diagnosis_name", "diagnosis"]).iloc[0]
    diagnosis = next(iter(names.dropna()), None)
    return board.metric.label if pd.isna(diagnosis) else f"{board.metric.label} for {diagnosis}"
