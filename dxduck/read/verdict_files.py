"""Stage a named person's file of verdicts in the temporary table `staged_rulings`."""

from dxduck.common.messages import DxduckError, log
from dxduck.read.table import Column, Table, sql_cell

ROLES = ("case", "listed", "reference", "verdict", "grade", "note")
_MIN_GRADE = 4  # "very close"
_MIN_GRADES = (2, 3, 4, 5)


def stage_rulings(table: Table, given: dict[str, str], min_grade: int | None) -> None:
    def column(role: str, is_needed: bool) -> Column | None:
        find = table.require if is_needed else table.find
        return find(role, given.get(role), f"--column {role}=HEADER")

    if min_grade not in (None, *_MIN_GRADES):
        raise DxduckError("--min-grade is 2, 3, 4 or 5.")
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
    slots = dict(zip(ROLES, cells, strict=True))
    table.run("codes.stage_rulings", slots, min_grade=min_grade or _MIN_GRADE)
