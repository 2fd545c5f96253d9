"""Notice a column that is not read, and that says that some rows do not hold.

A header alone proves little: `reflex_status` holds "absent" too. So a file is refused only where
the column is plainly about the row's diagnosis, and otherwise gets a warning.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.resources import statement
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.table import Column, Table
from dxduck.read.files.header import fold
from dxduck.read.layouts.plan import Plan

# Folded headers, by what a yes in the column means.
_DENIES = re.compile(r"(is|was)?(excluded?|ruledout|negated|negation|absent|refuted|rejected)")
_AFFIRMS = re.compile(r"(is|was)?(present|presence|affirmed)")
# Beside a test source's diagnosis these hold the outcome, and take nothing back.
_CONFIRMS = re.compile(r"(is|was)?(confirmed|correct|true|relevant|relevance|label|verdict|match)")
_HOLDS_WORDS = re.compile(
    r".*(status|assertion|certainty|polarity|qualifier|modifier|negation|presence|present)"
)
_DENIALS = "not|absent|excluded|ruledout|negated|refuted|rejected|enteredinerror"
# These are said only of a statement.
_ALWAYS_OF_THE_ROW = re.compile(
    r"(is|was)?(ruledout|negated|negation|refuted|assertion|verificationstatus)"
)
# These may describe the patient instead, but not if they differ between one case's diagnoses.
_OF_THE_ROW_OR_CASE = re.compile(
    r"(is|was)?(excluded?|absent|present|presence|affirmed|qualifier|correct|true|verdict|match)"
)


@dataclass(frozen=True)
class _Denials:
    """The rows that a column seems to take back."""

    column: Column
    test: str  # SQL that is true for them
    first_row: int
    n_rows: int
    texts: list[str]  # each different cell, the first row's first

    def described(self, table: Table, verb: str) -> str:
        return (
            f"{table.place(self.first_row)}, column {quoted(self.column.header)}: "
            f"{quoted(self.texts[0])} {verb} the row back ({counted(self.n_rows, 'such row')})"
        )

    @property
    def where(self) -> str:
        """The flag that leaves out these rows, and no other."""
        name = self.column.header
        if not name.isidentifier() or name.lower() in ("true", "false"):
            name = '"' + name.replace('"', '""') + '"'
        values = ", ".join("'" + text.replace("'", "''") + "'" for text in self.texts)
        condition = f"coalesce({name}, '') not in ({values})"
        return '--where "' + condition.replace('"', '\\"') + '"'


def check_denied_entries(
    table: Table, options: LoadOptions, plan: Plan, filters: Sequence[Column]
) -> None:
    """`filters` are the columns that --where reads, which the user has thought about."""
    listed = [column for column, role in table.used.items() if role == "diagnosis"]
    is_reference = options["role"] == "reference"
    # A model's scores often come with the truth beside them, in a column like `present`.
    is_prediction = not is_reference and (plan.has_scores or plan.has_ranks)
    for column in table.unused():
        name = fold(column.header)
        if column in filters or (is_prediction and not _DENIES.fullmatch(name)):
            continue
        is_judgement = is_reference and _CONFIRMS.fullmatch(name) is not None
        if not (denials := _find_denials(table, column, listed, is_judgement)):
            continue
        parts_a_case, n_emptied = _effect_on_cases(table, denials, listed, is_judgement)
        if is_judgement and not parts_a_case:  # a verdict on a guess beside the truth
            continue
        keep = f"--ignore {quoted(column.header)}"
        leave_out = denials.where + _note_on_emptied(n_emptied, options)
        if _ALWAYS_OF_THE_ROW.fullmatch(name) or (
            parts_a_case and _OF_THE_ROW_OR_CASE.fullmatch(name)
        ):
            raise DxduckError(
                f"{denials.described(table, 'takes')}. If they count all the same, give {keep}. "
                f"Otherwise leave them out with {leave_out}."
            )
        _warn(table, denials, f"{keep} says so", leave_out)


def refuse_wrong_truths(table: Table, options: LoadOptions) -> None:
    """A reference has no use for --verdict: all its rows are true."""
    listed = [column for column, role in table.used.items() if role == "diagnosis"]
    column = table.named(str(options["verdict"]), "verdict")
    if denials := _rows_denied(table, column, listed, denying_flag=False):
        _, n_emptied = _effect_on_cases(table, denials, listed, is_judgement=True)
        raise DxduckError(
            f"{denials.described(table, 'takes')}, but --verdict judges a test source, and would "
            f"leave them true in a reference. Leave them out with {denials.where}"
            f"{_note_on_emptied(n_emptied, options)}."
        )
    log.warning("Ignored --verdict: every row of a reference is true.")


def check_denied_links(table: Table, filters: Sequence[Column]) -> None:
    for column in table.unused():
        if column in filters:
            continue
        if not (denials := _find_denials(table, column, list(table.used), is_judgement=False)):
            continue
        if _ALWAYS_OF_THE_ROW.fullmatch(fold(column.header)):
            raise DxduckError(
                f"{denials.described(table, 'takes')}. If they count all the same, rename the "
                f"column. Otherwise leave them out with {denials.where}."
            )
        _warn(table, denials, "nothing is amiss", denials.where)


def _warn(table: Table, denials: _Denials, keep: str, leave_out: str) -> None:
    log.warning(
        "%s, going by the column's name. Every row is read. If the column is about something "
        "else, %s. Only if it denies what the row lists, leave those rows out with %s.",
        denials.described(table, "may take"),
        keep,
        leave_out,
    )


def _note_on_emptied(n_cases: int, options: LoadOptions) -> str:
    """--where drops a case with its last row, which is not the same as an empty list."""
    skips_by_default = options["role"] == "reference" or options["reader"] is not None
    is_unscored = options["absent"] == "skip" if options["absent"] else skips_by_default
    if not (n_cases and is_unscored):
        return ""
    return (
        f". That leaves {counted(n_cases, 'case')} with no row, and so unscored: to keep a case "
        "with no diagnosis, blank that cell instead"
    )


def _find_denials(
    table: Table, column: Column, listed: Sequence[Column], is_judgement: bool
) -> _Denials | None:
    name = fold(column.header)
    if _DENIES.fullmatch(name):
        return _rows_denied(table, column, listed, denying_flag=True)
    if is_judgement or _AFFIRMS.fullmatch(name):
        return _rows_denied(table, column, listed, denying_flag=False)
    if _HOLDS_WORDS.fullmatch(name):
        return _rows_denied(table, column, listed, denying_flag=None)
    return None


def _rows_denied(
    table: Table, column: Column, listed: Sequence[Column], denying_flag: bool | None
) -> _Denials | None:
    """`denying_flag` is the yes or no that takes a row back; with None, only a word does."""
    flag = "null" if denying_flag is None else str(denying_flag)
    test = statement("qualifiers.is_denied", cell=str(column), flag=flag, words=_DENIALS)
    slots = {"cell": str(column), "listed": ", ".join(map(str, listed)), "is_denied": test}
    if not (found := table.run("qualifiers.denied", slots)):
        return None
    texts, first_rows, counts = zip(*found, strict=True)
    return _Denials(column, test, first_rows[0], sum(counts), list(texts))


def _effect_on_cases(
    table: Table, denials: _Denials, listed: Sequence[Column], is_judgement: bool
) -> tuple[bool, int]:
    """Return whether they tell a case's diagnoses apart, and how many cases have no other row."""
    slots = {"cell": str(denials.column), "diagnosis": str(listed[0]), "is_denied": denials.test}
    [(parts_a_case, n_emptied)] = table.run(
        "qualifiers.effect_on_cases", slots, is_judgement=is_judgement
    )
    return parts_a_case, n_emptied
