"""A number as its spreadsheet format shows it, but with no digit lost to rounding.

Zeros, a percent sign and the letters of an id are kept, since 038.9 and 38.9 are different codes.
Thousands separators, currencies, units, fractions and exponents only dress an amount.
"""

import math
import operator
import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache
from itertools import zip_longest

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
# By the number of sections, in a format that states none. The last section takes what is left.
_IMPLIED_CONDITIONS = {2: [(">=", 0.0)], 3: [(">", 0.0), ("<", 0.0)]}
_DIGITS = ("0", "#", "?")


def plain(value: object) -> str:
    """Return a stored value as text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def shown(number: float, code: str) -> str:
    for section in _sections(code):
        if section.applies_to(number):
            return section.show(number)
    return plain(number)


@dataclass(frozen=True)
class _Section:
    """One of a format's parts between semicolons."""

    condition: tuple[str, float] | None
    texts: tuple[str, ...]  # around and between the places for whole digits
    n_whole: int  # digits shown even if zero
    n_decimals: int
    is_percent: bool
    is_amount: bool

    def applies_to(self, number: float) -> bool:
        return not self.condition or _COMPARISONS[self.condition[0]](number, self.condition[1])

    def show(self, number: float) -> str:
        if self.is_amount or not math.isfinite(number):
            return plain(number)
        if len(self.texts) == 1:  # a word stands for the number
            return self.texts[0].strip()
        exact = abs(Decimal(repr(number))).scaleb(2 if self.is_percent else 0)
        whole, _, decimals = f"{exact:f}".partition(".")
        whole = whole.zfill(self.n_whole)
        decimals = decimals.rstrip("0").ljust(self.n_decimals, "0")
        prefix, *between, suffix = self.texts
        if any(between):  # as in 000-00, filled from the right
            digits = list(whole)
            tail = [text + (digits.pop() if digits else "") for text in reversed(between)]
            whole = "".join([*digits, *reversed(tail)])
        sign = "-" if number < 0 else ""
        point = "." if decimals else ""
        return f"{sign}{prefix}{whole}{point}{decimals}{suffix}".strip()


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    parts = [part for part in parts[:3] if "@" not in part]  # the others are for text
    implied = [] if _CONDITION.search(code) else _IMPLIED_CONDITIONS.get(len(parts), [])
    return [_section(part, condition) for part, condition in zip_longest(parts, implied)]


def _section(tokens: list[str], condition: tuple[str, float] | None) -> _Section:
    texts = [""]
    whole = ""
    decimals = ""
    has_point = False
    for token in tokens:
        if stated := _CONDITION.fullmatch(token):
            condition = stated[1], float(stated[2])
        elif token in _DIGITS and has_point:
            decimals += token
        elif token in _DIGITS or token.lower() == "general":
            whole += token
            texts.append("")
        elif token == ".":
            has_point = True
            if not whole:
                texts.append("")
        elif token[0] not in "[_*,%":
            texts[-1] += token.removeprefix("\\").strip('"')
    n_whole = whole.count("0")
    is_percent = "%" in tokens
    has_currency = any(unicodedata.category(sign) == "Sc" for sign in "".join(texts))
    is_word = len(texts) == 1 and any(sign.isalnum() for sign in texts[0])
    is_amount = (
        has_currency
        or not {",", "/", "E", "e"}.isdisjoint(tokens)
        or (len(texts) == 1 and not is_word)
    )
    if len(texts) > 1:
        if not any(sign.isalnum() or sign == "#" for sign in texts[0]):  # a sign or a bracket
            texts[0] = ""
        if is_percent or not (texts[0] or n_whole > 1):  # what follows is a unit
            texts[-1] = "%" if is_percent else ""
    return _Section(condition, tuple(texts), n_whole, decimals.count("0"), is_percent, is_amount)
