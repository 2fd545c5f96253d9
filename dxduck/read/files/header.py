"""Column names: their usual spellings, and which row of a file holds them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from dxduck.common import limits

HEADER_HINT = f"The header must be in the first {limits.HEADER_ROWS} rows; delete what is above it."
_GAP = r"[\s_.\-]"
SYNONYMS = {
    "case": "case_id case case_no case_number patient_id patient subject_id subject encounter_id "
    "record_id vignette_id vignette exam_id sample_id id",
    "diagnosis": "diagnosis diagnoses dx ddx differential diagnosis_code disease condition "
    "finding code term icd icd10 prediction",
    "answer": "answer response output completion reply model_answer model_response model_output",
    "rank": "rank position ranking hit_rank",
    "score": "score probability prob confidence likelihood y_score y_prob",
    "label": "label truth y_true outcome target",
    "source": "source model reader rater physician program system run",
    "code": "code diagnosis dx term id",
    "name": "label name description title",
    "group": "group diagnosis_group category chapter",
    "cannot_miss": "cannot_miss is_cannot_miss cant_miss must_not_miss",
    "alias": "alias synonym text from",
    "parent": "parent parent_code parent_id",
    "listed": "listed listed_text text prediction term",
    "reference": "reference reference_diagnosis truth diagnosis",
    "verdict": "verdict is_match match is_correct correct",
    "item": "item",
    "grade": "grade bond_score",
    "note": "note notes comment",
    "tp": "tp true_positive true_positives true_pos",
    "fp": "fp false_positive false_positives false_pos",
    "fn": "fn false_negative false_negatives false_neg",
    "tn": "tn true_negative true_negatives true_neg",
    "order": "order",
}


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    """Make `Case ID`, `case_id` and `caseId` one name."""
    return re.sub(f"{_GAP}+", "", unicodedata.normalize("NFKC", header).casefold())


def usual_names(role: str) -> list[str]:
    return [fold(name) for name in SYNONYMS[role].split()]


@lru_cache(maxsize=4096)
def is_unnamed(header: str) -> bool:
    return re.fullmatch(r"|Unnamed: \d+|__index_level_\d+__", header) is not None


class Header(NamedTuple):
    row: int  # from 0
    n_wanted: int  # names in it that the command looks for
    merit: tuple[int, ...]  # the greater, the likelier that the rows were split rightly


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> Header:
    """The header is the first row with the most wanted names that is about as wide as the table."""
    n_filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    candidates = [index for index in range(len(rows)) if n_filled[index]]
    if not candidates:
        return Header(0, 0, merit=())
    widths = Counter(len(rows[index]) for index in candidates)
    usual_width = max(widths, key=lambda width: (widths[width], width))
    usual_fill = min(max(n_filled), usual_width)
    names = set(wanted)
    n_wanted = [len({fold(cell) for cell in row if len(cell) < 200} & names) for row in rows]

    def preference(index: int) -> tuple[int, ...]:
        row = rows[index]
        has_unnamed_index = n_filled[index] + 1 == len(row) == usual_width and not row[0].strip()
        is_wide = 2 * n_filled[index] > usual_fill or has_unnamed_index
        is_comment = row[0].startswith("# ") and not n_wanted[index]
        return n_wanted[index], not is_comment, is_wide, len(row) >= usual_width > 1, -index

    index = max(candidates, key=preference)
    width = len(rows[index])
    n_as_wide = sum(len(row) == width for row in rows[index:])
    return Header(index, n_wanted[index], merit=(n_wanted[index], width > 1, n_as_wide, width))


def starred(pattern: str, name: str) -> str | None:
    """Return what the stars of a pattern stand for in a name, or None if it does not fit."""
    words_by_piece = [re.split(f"{_GAP}+", piece) for piece in pattern.split("*")]
    first, *pieces = (f"{_GAP}+".join(map(re.escape, words)) for words in words_by_piece)
    # Each piece but the last takes its first fit, so many stars cost no more than one.
    inner = "".join(f"(?>(.*?){piece})" for piece in pieces[:-1])
    last = f"(.*){pieces[-1]}" if pieces else ""
    fit = re.fullmatch(first + inner + last, name, re.IGNORECASE | re.DOTALL)
    return "/".join(filter(None, fit.groups())) if fit else None
