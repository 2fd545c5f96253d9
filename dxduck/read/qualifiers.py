"""Refuse a file in which a column that is not read says that some rows do not hold."""

import re
from collections.abc import Sequence

from dxduck.common.messages import DxduckError, counted, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.header import fold
from dxduck.read.layouts.plan import Plan
from dxduck.read.table import Column, Table

# Folded headers, by what a yes in the column means.
_DENIES = re.compile(r"(is|was)?(excluded?|ruledout|negated|negation|absent|refuted|rejected)")
_AFFIRMS = re.compile(r"(is|was)?(present|presence|affirmed)")
# Beside a test source's diagnosis these hold the outcome, and take nothing back.
_CONFIRMS = re.compile(r"(is|was)?(confirmed|correct|true|relevant|relevance|label|verdict|match)")
_HOLDS_WORDS = re.compile(
    r".*(status|assertion|certainty|polarity|qualifier|modifier|negation|presence|present)"
)
_DENIALS = "not|absent|excluded|ruledout|negated|refuted|rejected|enteredinerror"


def refuse_denied_entries(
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
        if is_judgement and not _parts_a_case(table, column, listed[0]):
            continue
        _refuse(table, column, listed, is_judgement, "; or, if they count, give --ignore")


def refuse_denied_links(table: Table, filters: Sequence[Column]) -> None:
    for column in table.unused():
        if column not in filters:
            _refuse(table, column, list(table.used), False, "; or, if they count, rename it")


def _parts_a_case(table: Table, column: Column, diagnosis: Column) -> bool:
    """Whether it tells a case's diagnoses apart, unlike a verdict on a guess beside the truth."""
    slots = {"cell": str(column), "diagnosis": str(diagnosis)}
    return bool(table.run("qualifiers.parted_case", slots))


def _refuse(
    table: Table, column: Column, listed: Sequence[Column], is_judgement: bool, otherwise: str
) -> None:
    name = fold(column.header)
    if _DENIES.fullmatch(name):
        denying_flag = True
    elif is_judgement or _AFFIRMS.fullmatch(name):
        denying_flag = False
    elif _HOLDS_WORDS.fullmatch(name):
        denying_flag = None
    else:
        return
    slots = {"cell": str(column), "listed": ", ".join(map(str, listed))}
    [(n_rows, first)] = table.run("qualifiers.denied", slots, flag=denying_flag, words=_DENIALS)
    if n_rows:
        row, cell = first
        header = column.header.replace('"', '""')
        name = header if header.isidentifier() else f'\\"{header}\\"'
        value = cell.replace("'", "''")
        raise DxduckError(
            f"{table.name}, row {row}, column {quoted(column.header)}: {quoted(cell)} seems to "
            f"take the row back ({counted(n_rows, 'such row')}). Leave them out with --where "
            f"\"{name} is distinct from '{value}'\"{otherwise}."
        )
