"""Which of a label column's values are positive. One that is unknown never counts as negative."""

from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.read.cells.missing import MISSING_CODES, may_mean_missing, means_missing, na_flags
from dxduck.read.cells.table import BadCellError, Column, Table


@dataclass(frozen=True)
class _Label:
    text: str
    first_row: int
    flag: bool | None  # as a yes or no
    number: int | None
    is_positive: bool  # as named by the user
    is_negative: bool


def positive_labels(
    table: Table, column: Column, positive: Sequence[str], negative: Sequence[str]
) -> list[str]:
    """Return the column's values, as typed, that are positive."""
    named = {"positive": list(positive), "negative": list(negative)}
    labels = [_Label(*row) for row in table.run("layouts.labels", {"label": str(column)}, **named)]
    where = f"{table.name}, column {quoted(column.header)}"
    texts = listed(label.text for label in labels)
    if both := [label.text for label in labels if label.is_positive and label.is_negative]:
        raise DxduckError(f"{where}: {listed(both)} cannot be both --positive and --negative.")
    rest = [label for label in labels if not label.is_positive and not label.is_negative]
    if not positive:
        if any(label.flag is None for label in rest):
            raise BadCellError(
                f"{where} holds {texts}. Say which is positive with --positive, "
                "and what means blank with --na; --indeterminate names a label that is neither."
            )
        return [label.text for label in rest if label.flag]
    if not any(label.is_positive for label in labels):
        raise DxduckError(f"{where} holds {texts}, and never --positive {listed(positive)}.")

    # --negative may be meant for the results alone.
    names_negatives = any(label.is_negative for label in labels) or (
        bool(negative) and any(label.flag is not False for label in rest)
    )
    if doubtful := [label for label in rest if names_negatives or _is_doubtful(label, labels)]:
        unknown = [label.text for label in doubtful]
        raise DxduckError(
            f"{table.place(min(label.first_row for label in doubtful))}, column "
            f"{quoted(column.header)}: {listed(unknown)} would count as negative. For missing "
            f"values give {na_flags(unknown)}; else name every label with --positive or "
            "--negative, or with --indeterminate."
        )
    if len({label.text.casefold() for label in rest}) > 1:
        log.warning("%s: %s all count as negative.", where, listed(label.text for label in rest))
    return [label.text for label in labels if label.is_positive]


def _is_doubtful(label: _Label, labels: Sequence[_Label]) -> bool:
    """Whether a label that the user did not name may be something other than negative."""
    positive_flags = {each.flag for each in labels if each.is_positive} - {None}
    if means_missing(label.text) or label.flag in positive_flags:
        return True
    others = [
        each
        for each in labels
        if not each.is_positive and each.text.casefold() != label.text.casefold()
    ]
    if not others or label.flag is not None:
        return False
    is_beside_yes_and_no = bool(positive_flags) and any(each.flag is not None for each in others)
    if label.number is None:
        return is_beside_yes_and_no or may_mean_missing(label.text)
    # Grades and classes count up from 0 or 1, and a code for missing stands apart from them.
    numbers = [each.number for each in labels if each.number is not None]
    is_apart = abs(label.number) > len(set(numbers))
    if is_beside_yes_and_no:
        return is_apart or label.number < 0 or len(numbers) < len(labels)
    is_lone_negative = label.number < 0 and -label.number not in numbers and max(numbers) > 0
    # A scale may start higher, as Gleason's does at 6: a 7 below a positive 8 is on it.
    is_on_scale = any(
        each.number is not None and 0 < label.number < each.number
        for each in labels
        if each.is_positive or each.number not in MISSING_CODES
    )
    return is_lone_negative or (is_apart and label.number in MISSING_CODES and not is_on_scale)
