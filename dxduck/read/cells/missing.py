"""Texts that stand for a missing value. None is taken as blank unless --na names it."""

import re
from collections.abc import Iterable, Sequence

from dxduck.common.messages import counted, listed, log, quoted

_MISSING = re.compile(
    r"""
    [-+]?nan | nat | <na> | <null> | null | \\n | undefined        # pandas, numpy, databases
    | n[./]?a\.? | na_(integer|real|character)_                    # R
    | \.[a-z_]? | \#null! | sysmis | system[ -]missing             # Stata, SAS, SPSS
    | \#(n/a|nv|name\?|[a-z/0¡]+!)                                 # Excel
    | unk | ni | nask | asku | nav | navu | msk | nasu             # REDCap's missing data codes
    | \?+ | --+ | unknown | missing | refused | declined | pending | tbd | n[./]d\.?
    | (do\ not|don['’]?t)\ know | no\ (data|information|answer|result)
    | not[ _](available|applicable|known|done|assessed|recorded|reported|asked|tested|evaluable)
    | .*\((unk|ni|nask|asku|nav|navu|msk|na)\)                     # the same, with their labels
    | uncertain | unsure | unclear | indeterminate | inconclusive | equivocal
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NEITHER = re.compile(
    r"indet|inconclusive|equivocal|borderline|intermediate|invalid|uninterpretable|unreadable"
    r"|uncertain|unsure|unclear|(non?|not)[ _-]?(diagnostic|evaluable)",
    re.IGNORECASE,
)
# Alone beside the positive label these mean "no"; beside another negative they may be missing.
_NOTHING = ("none", "nil", "-", "–", "—", "nd", "np")
# What data entry puts in a numeric field.
_CODES = (7, 8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999)
MISSING_CODES = (*_CODES, *(-code for code in _CODES))


def means_missing(text: str) -> bool:
    return _MISSING.fullmatch(text.strip()) is not None


def means_neither(text: str) -> bool:
    """Whether a result says that the test was done, and was neither positive nor negative."""
    return _NEITHER.match(text.strip()) is not None


def may_mean_missing(text: str) -> bool:
    return means_missing(text) or text.strip().lower() in _NOTHING


def na_flags(texts: Iterable[str]) -> str:
    return " ".join(f"--na {quoted(text)}" for text in list(texts)[:12])


def warn_of_missing(place: str, reading: str, counts: Iterable[tuple[str, int]]) -> None:
    """Say which of these texts, each with its count, look missing and are read all the same."""
    if found := {text: n for text, n in counts if means_missing(text)}:
        log.warning(
            "%s: %s read as %s, in %s. For missing values give %s.",
            place,
            listed(found),
            reading,
            counted(sum(found.values()), "cell"),
            na_flags(found),
        )


def warn_of_codes(place: str, counts: Iterable[tuple[str, int, int]]) -> None:
    for role, code, n_cells in counts:
        log.warning(
            "%s: %s is read as a %s, in %s, far from the others. For missing values give --na %s.",
            place,
            code,
            role,
            counted(n_cells, "cell"),
            quoted(code),
        )


def spellings(na: Sequence[str]) -> list[str]:
    """Return the cells that --na blanks: 99 is also the 99.0 of a column with gaps."""
    texts = [text.strip().lower() for text in na]
    wholes = [text for text in texts if re.fullmatch(r"-?\d{1,15}", text)]
    endings = [",0", ",00", ".0", ".00", ".000", ".0000", ".00000", ".000000"]
    padded = [whole + ending for whole in wholes for ending in endings]
    return [*texts, *padded, *(f"{int(whole):.18e}" for whole in wholes)]
