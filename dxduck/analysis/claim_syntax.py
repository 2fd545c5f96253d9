"""Read a claim, such as sensitivity('new') - sensitivity('old') > -0.05."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from dxduck.common.messages import DxduckError, quoted
from dxduck.common.wording import in_callers_words
from dxduck.stats.decisions.claims import Limit

_LONGEST = 1000  # characters
_EXAMPLES = (
    "Write a goal as \"sensitivity('new') > 0.85\", a margin as \"auc('new') - auc('old') > "
    "-0.05\", and one diagnosis's as \"ppv('new', 'gout') > 0.5\"."
)
_REMEDIES = {
    "with --diagnosis": "after the source, as in ppv('a', 'gout')",
    "one --diagnosis": "one diagnosis, as in auc('a', 'gout')",
}


class _Term(NamedTuple):
    metric: str
    source: str
    diagnosis: str | None


@dataclass(frozen=True)
class Claim:
    """A metric of one source, or the first source's less the second's, against a limit."""

    text: str
    metric: str
    sources: tuple[str, ...]
    diagnosis: str | None
    limit: Limit

    def require_limit_within(self, limits: tuple[float, float]) -> None:
        """`limits` are those of the metric itself, and not of a lead in it."""
        least, most = limits
        if len(self.sources) == 2:
            least, most = least - most, most - least
        if not least < self.limit.value < most:
            raise DxduckError(
                f"The limit in the claim {quoted(self.text)} must lie between {least:g} and "
                f"{most:g}. A percentage is written as a fraction, such as 0.85."
            )

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """A claim names its diagnosis itself, where a command takes --diagnosis."""
        try:
            yield
        except DxduckError as error:
            reason = str(error)
            for of_command, of_claim in _REMEDIES.items():
                reason = reason.replace(in_callers_words(of_command), of_claim)
            raise DxduckError(f"In the claim {quoted(self.text)}: {reason}") from None


class _MisfitError(Exception):
    """Says what is wrong with a claim."""


def parse_claim(text: str) -> Claim:
    try:
        return _claim(text.strip())
    except (sqlglot.errors.SqlglotError, RecursionError):
        reason = "cannot be read"
    except _MisfitError as misfit:
        reason = str(misfit)
    raise DxduckError(f"The claim {quoted(text)} {reason}. {_EXAMPLES}")


def _claim(text: str) -> Claim:
    if len(text) > _LONGEST:
        raise _MisfitError(f"is over {_LONGEST:,} characters long")
    tree = sqlglot.parse_one(text.replace("−", "-").replace("≥", ">").replace("≤", "<"), "duckdb")
    if not isinstance(tree, exp.GT | exp.GTE | exp.LT | exp.LTE):
        raise _MisfitError("is not one comparison by > or <")
    parts = [*_signed(tree.this, 1), *_signed(tree.expression, -1)]
    terms = [(sign, part) for sign, part in parts if isinstance(part, _Term)]
    if not terms:
        raise _MisfitError("names no metric of a source")
    (sign, first), *others = terms
    if others and [other_sign for other_sign, _ in others] != [-sign]:
        raise _MisfitError("is neither one value nor a difference of two")
    for _, second in others:
        if second._replace(source=first.source) != first or second.source == first.source:
            raise _MisfitError("must set two sources against each other, on one metric")
    constant = sum(each * part for each, part in parts if isinstance(part, float))
    limit = Limit(-sign * constant + 0.0, isinstance(tree, exp.GT | exp.GTE) == (sign > 0))
    sources = tuple(term.source for _, term in terms)
    return Claim(text, first.metric, sources, first.diagnosis, limit)


def _signed(node: exp.Expr, sign: int) -> Iterator[tuple[int, _Term | float]]:
    """Yield the terms and the numbers that a side adds up."""
    match node:
        case exp.Paren():
            yield from _signed(node.this, sign)
        case exp.Neg():
            yield from _signed(node.this, -sign)
        case exp.Add() | exp.Sub():
            yield from _signed(node.this, sign)
            yield from _signed(node.expression, sign if isinstance(node, exp.Add) else -sign)
        case exp.Literal() if node.is_number and isfinite(number := float(node.to_py())):
            yield sign, number
        case exp.Anonymous() if 1 <= len(node.expressions) <= 2:
            source, *diagnosis = map(_name, node.expressions)
            yield sign, _Term(node.name.lower(), source, next(iter(diagnosis), None))
        case exp.Div() | exp.Mul():
            raise _MisfitError("has a ratio or a product, and only a difference can be tested")
        case _:
            raise _MisfitError(f"has {quoted(node.sql())}, which is no number or METRIC('SOURCE')")


def _name(node: exp.Expr) -> str:
    if isinstance(node, exp.Literal) or (isinstance(node, exp.Column) and not node.table):
        return node.name
    raise _MisfitError(f"needs single quotes around the name {quoted(node.sql())}")
