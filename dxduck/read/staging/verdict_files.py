"""Stage a named person's file of verdicts in the temporary table `staged_rulings`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from dxduck.common.messages import DxduckError, log, quoted
from dxduck.read.cells.table import Column, Table, sql_cell
from dxduck.read.files.header import fold, usual_names

ROLES = ("case", "listed", "reference", "verdict", "grade", "note", "item", "rank")
_OF_WHOLE_ANSWERS = ("item", "case", "rank", "grade", "note")
_MIN_GRADE = 4  # "very close"
_MIN_GRADES = (2, 3, 4, 5)
STAMP_COLUMN = "dxduck_review"
_STAMP = re.compile(
    r"for (?P<judge>[^,]+)(?P<settling>, settling disagreements)?"
    r"(, sample (?P<n_cases>\d+), seed (?P<seed>-?\d+), draw (?P<draw>\w+))?"
)
_MOST_STAMPS = 1000


@dataclass(frozen=True)
class Stamp:
    """What a review was written for. Each row of the file that comes back repeats it."""

    judge: str
    is_settling: bool = False  # whether it holds other judges' disagreements
    n_cases: int = 0
    seed: int = 0
    draw: str | None = None  # a checksum of the sample's cases

    def __str__(self) -> str:
        settling = ", settling disagreements" if self.is_settling else ""
        sample = f", sample {self.n_cases}, seed {self.seed}, draw {self.draw}" if self.draw else ""
        return f"for {self.judge}{settling}{sample}"

    @classmethod
    def parse(cls, text: str, file: str) -> "Stamp":
        if not (found := _STAMP.fullmatch(text)):
            raise DxduckError(
                f"{file}: {quoted(text)} in the column {STAMP_COLUMN} is not what a review wrote. "
                "Load the file as it was saved."
            )
        n_cases, seed = int(found["n_cases"] or 0), int(found["seed"] or 0)
        return cls(found["judge"], bool(found["settling"]), n_cases, seed, found["draw"])


def stage_rulings(table: Table, given: dict[str, str], min_grade: int | None) -> None:
    def column(role: str, is_needed: bool) -> Column | None:
        find = table.require if is_needed else table.find
        return find(role, given.get(role), f"--column {role}=HEADER")

    if min_grade not in (None, *_MIN_GRADES):
        raise DxduckError("--min-grade is 2, 3, 4 or 5.")
    if table.lookup(STAMP_COLUMN):
        table.origin.stamps = table.values(table.named(STAMP_COLUMN, "review"), _MOST_STAMPS)
    if is_of_whole_answers(table, given):
        _stage_whole_answers(table, column)
        return
    case, listed = column("case", False), column("listed", True)
    reference = column("reference", case is None)
    grade = column("grade", min_grade is not None)
    verdict, note = column("verdict", grade is None), column("note", False)
    for role, needed in {
        "case" if case else "reference": case or reference,
        "listed text": listed,
    }.items():
        if needed:
            table.check([needed], "is_filled", f"the {role}", "Fill it in, or delete the row.")
    if verdict:
        table.check([verdict], "is_flag", "yes or no", "Correct it, or leave it blank.")
    if grade:
        table.check([grade], "is_grade", "a grade of 0, 2, 3, 4 or 5", "Correct it.")
    if case is None:
        log.warning("%s has no case column, so its verdicts hold in every case.", table.name)
    cells = map(sql_cell, (case, listed, reference, verdict, grade, note))
    slots = dict(zip(ROLES, cells, strict=False))
    table.run("codes.stage_rulings", slots, min_grade=min_grade or _MIN_GRADE)


def is_of_whole_answers(table: Table, given: dict[str, str]) -> bool:
    names = {fold(each.header) for each in table.columns}
    has_texts = "listed" in given or not names.isdisjoint(usual_names("listed"))
    return "item" in given or ("item" in names and not has_texts)


def _stage_whole_answers(table: Table, column: Callable[[str, bool], Column | None]) -> None:
    found = {role: column(role, role in ("case", "rank")) for role in _OF_WHOLE_ANSWERS}
    for role, test, expected, remedy in [
        ("item", "is_filled", "the item", "Fill it in, or delete the row."),
        ("case", "is_filled", "the case", "Fill it in, or delete the row."),
        ("rank", "is_hit_rank", "a rank from 1, or 0 for none,", "Correct it, or leave it blank."),
        ("grade", "is_grade", "a grade of 0, 2, 3, 4 or 5", "Correct it."),
    ]:
        if checked := found[role]:
            table.check([checked], test, expected, remedy)
    table.run("codes.stage_answer_rulings", {role: sql_cell(it) for role, it in found.items()})
