"""The order in which a reader expects labels that hold numbers, such as age groups."""

import re

_BOUND = re.compile(
    r"\s*(?:(?P<below><=?|≤|under|below|less than|up to)|(?P<above>>=?|≥|over|above|more than))?"
    r"\s*(?P<number>-?\d+(?:\.\d+)?)",
    re.IGNORECASE,
)


def natural_key(label: str) -> tuple[bool, float, int, list[str | int], str]:
    """Sort "<5", "5-9", "10-14", "≥15", and then other text, with "site 2" before "site 10"."""
    pieces = re.split(r"(\d{1,18})", label)
    words = [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]
    if not (bound := _BOUND.match(label)):
        return True, 0, 0, words, label
    side = bool(bound["above"]) - bool(bound["below"])
    return False, float(bound["number"]), side, words, label
