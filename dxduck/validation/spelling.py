"""Codes that look like one another. These are only ever suggestions."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd
from rapidfuzz import fuzz, process

from dxduck.common.messages import listed
from dxduck.common.terms import term

_MOST_FORMS = 50


def with_forms(codes: pd.DataFrame) -> pd.DataFrame:
    """Add each code's other forms, of which the rivals cost it a match."""
    users: dict[str, set[str]] = defaultdict(set)
    for source, diagnosis in zip(codes["source"], codes["diagnosis"], strict=True):
        users[diagnosis].add(source)
    vouched = set(codes.loc[codes["in_vocabulary"].fillna(0) == 1, "diagnosis"])
    forms = _other_forms(sorted(users))
    others = [
        [other for other in forms.get(code, ()) if not {code, other} <= vouched]
        for code in codes["diagnosis"]
    ]
    at_stake = set(codes.loc[(codes["role"] == "reference") & ~codes["is_judged"], "diagnosis"])
    # A source that uses both forms may well mean two codes; two sources that differ do not.
    rivals = [
        [each for each in found if not users[code] & users[each] and {code, each} & at_stake]
        for code, found in zip(codes["diagnosis"], others, strict=True)
    ]
    similar = [sorted({*found} - {*rival}) for found, rival in zip(others, rivals, strict=True)]
    return codes.assign(
        other_forms=[listed(found, most=4) if found else "" for found in others],
        rival_form=_firsts(rivals),
        similar_form=_firsts(similar),
        n_rival_forms=[len(found) for found in rivals],
        n_other_forms=[len(found) for found in similar],
    )


def _firsts(lists: list[list[str]]) -> pd.api.extensions.ExtensionArray:
    return pd.array([min(each, default=None) for each in lists], dtype="str")


def nearest(texts: Sequence[str], vocabulary: pd.DataFrame) -> list[list[str]]:
    """Return up to three codes for each text, by the spelling of code or label, nearest first."""
    codes: dict[str, str] = {}
    for column in ("label", "code"):
        for spelling, code in zip(vocabulary[column], vocabulary["code"], strict=True):
            if isinstance(spelling, str):
                codes[_bare(spelling)] = code
    choices = list(codes)

    def near(text: str) -> list[str]:
        found = process.extract(_bare(text), choices, scorer=fuzz.ratio, limit=3, score_cutoff=70)
        return list(dict.fromkeys(codes[choice] for choice, *_ in found))

    by_text = {text: near(text) for text in set(texts)}
    return [by_text[text] for text in texts]


def _other_forms(codes: Sequence[str]) -> dict[str, list[str]]:
    alike: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for code in codes:
        parts = re.fullmatch(
            r"(?:https?://\S*/)?(?:([a-z][\w.-]*?)[:_] ?)?([a-z]?\d\S*)", term(code)
        )
        prefix, local = (parts[1] or "", parts[2]) if parts else ("", code)
        alike[_bare(local)].append((prefix, code))
        if number := re.fullmatch(r"0*(\d+?)(?:[.,](\d*?)0*)?", local):  # as a spreadsheet reads it
            alike[f"{number[1]}.{number[2] or ''}"].append((prefix, code))
    forms: dict[str, set[str]] = defaultdict(set)
    for group in alike.values():
        for prefix, code in group if len(group) > 1 else ():
            kin = [other for its, other in group[:_MOST_FORMS] if _is_same_prefix(prefix, its)]
            forms[code].update(set(kin) - {code})
    return {code: sorted(others) for code, others in forms.items()}


def _is_same_prefix(one: str, other: str) -> bool:
    """ORPHA and Orphanet, MIM and OMIM, or none at all; but not OMIM and MONDO."""
    one, other = _bare(one), _bare(other)
    return one in other or other in one


def _bare(text: str) -> str:
    """Drop accents, punctuation and leading zeros. A plus stays: ER+ is not ER-."""
    letters = unicodedata.normalize("NFKD", term(text))
    return re.sub(r"[^\w+<>]|_", "", letters).lstrip("0") or letters
