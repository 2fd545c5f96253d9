"""A condition on the cases' attributes, typed as --by types them, as SQL for every engine.

Only the forms named here are allowed, so a condition keeps the same cases at any time and place.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import pandas as pd
from sqlglot import exp

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.resources import statement
from dxduck.db.engine import CaseSet, Engine, used_parameters
from dxduck.db.user_sql import EQUALITIES, ORDERINGS, QUOTING, column_name, parse_condition
from dxduck.store.attributes import Attribute, find_attribute

NUMBER, TEXT, DATE, FLAG = "number", "text", "date", "flag"
_SPOKEN = {NUMBER: "a number", TEXT: "text", DATE: "a date", FLAG: "yes or no"}
_CASE_ID = Attribute("case_id", TEXT, n_values=0)
_EPOCH = date(1970, 1, 1)  # dates are stored, and so compared, as days since
_YES, _NO = ("true", "yes", "t", "y", "1"), ("false", "no", "f", "n", "0")  # as files are read

_PATTERNS = (exp.Like, exp.ILike)
_COMPARISONS = (*EQUALITIES, *_PATTERNS, *ORDERINGS, exp.Is)
_DATE_PARTS = (exp.Year, exp.Month, exp.Day)
# What each operator or function takes, and what it gives.
_SIGNATURES: dict[type[exp.Expr], tuple[str, str]] = {
    **dict.fromkeys((exp.And, exp.Or, exp.Not), (FLAG, FLAG)),
    **dict.fromkeys((exp.Mul, exp.Div, exp.Neg, exp.Abs, exp.Floor, exp.Ceil), (NUMBER, NUMBER)),
    **dict.fromkeys((exp.Lower, exp.Upper), (TEXT, TEXT)),
    exp.Length: (TEXT, NUMBER),
}


@dataclass(frozen=True)
class Tally:
    n_cases: int
    n_kept: int
    n_unknown: int  # left out because a value that would decide it is missing

    def __str__(self) -> str:
        kept = f"keeps {self.n_kept:,} of {counted(self.n_cases, 'case')}"
        return (
            f"{kept}; {self.n_unknown:,} left out for lack of a value" if self.n_unknown else kept
        )


class Condition:
    """One or more conditions that all must hold, checked against a study's attributes."""

    def __init__(self, engine: Engine, texts: Sequence[str]) -> None:
        self.text = texts[0] if len(texts) == 1 else " and ".join(f"({text})" for text in texts)
        self.parameters: dict[str, object] = {}
        self._engine = engine
        self._attributes: dict[str, Attribute] = {}
        self._aliases: dict[Attribute, str] = {}
        self._joins: list[str] = []
        self._sought: list[tuple[Attribute, list[str]]] = []
        trees = [parse_condition(text, "age >= 18 and site = 'A'") for text in texts]
        try:
            self._sql = " and ".join(self._as(FLAG, tree).sql("duckdb") for tree in trees)
        except RecursionError:
            raise DxduckError("The condition is too long. List values with `in (...)`.") from None

    def statement(self, name: str) -> str:
        """Return a statement that reads the block cohorts.verdicts."""
        verdicts = statement("cohorts.verdicts", condition=self._sql, joins="\n".join(self._joins))
        return statement(name, verdicts=verdicts.rstrip(";"))

    @property
    def cases(self) -> CaseSet:
        return CaseSet(self.statement("cohorts.members").rstrip(";"), dict(self.parameters))

    def tally(self) -> Tally:
        """Count the cases that meet the condition, and refuse it if none does."""
        tally = Tally(*map(int, self._fetch(self.statement("cohorts.counts")).iloc[0]))
        if not tally.n_kept:
            raise DxduckError(f"The condition {quoted(self.text)} {tally}, so nothing is left.")
        return tally

    def announce(self, subject: str) -> Tally:
        """Say how many cases are kept, and warn of a text that no case has: it may be a typo."""
        for attribute, texts in self._sought:
            value = self._value(attribute)
            is_sought = exp.Lower(this=value).isin(*(exp.Lower(this=self._bound(t)) for t in texts))
            slots = {"text": value.sql("duckdb"), "condition": is_sought.sql("duckdb")}
            sql = statement("cohorts.found_texts", joins="\n".join(self._joins), **slots)
            found = {text.lower() for text in self._fetch(sql)["found"]}
            if unseen := [text for text in texts if text.lower() not in found]:
                log.warning(
                    "No case has %s as its %s.", listed(unseen), quoted(attribute.attribute)
                )
        tally = self.tally()
        (log.warning if tally.n_unknown else log.info)("%s %s.", subject, tally)
        return tally

    def _fetch(self, sql: str) -> pd.DataFrame:
        return self._engine.fetch(sql, used_parameters(sql, self.parameters))

    def _kind(self, node: exp.Expr) -> str | None:
        """Return what a part of the condition gives; None for null, which suits anything."""
        if isinstance(node, exp.Column):
            return self._attribute(node).kind
        if isinstance(node, exp.Literal):
            return TEXT if node.is_string else NUMBER
        if isinstance(node, exp.Null):
            return None
        if isinstance(node, (exp.Boolean, *_COMPARISONS)):
            return FLAG
        if isinstance(node, exp.Paren | exp.Coalesce):
            return self._shared_kind(node)
        if isinstance(node, exp.Add | exp.Sub):
            is_one_date = [self._kind(node.left), self._kind(node.right)].count(DATE) == 1
            return DATE if is_one_date else NUMBER
        if isinstance(node, exp.Cast) and node.is_type("date"):
            return DATE
        if isinstance(node, _DATE_PARTS) and isinstance(node.this, exp.Column):
            return NUMBER
        if type(node) in _SIGNATURES:
            return _SIGNATURES[type(node)][1]
        raise DxduckError(
            f"A condition cannot use {_shown(node)}. It takes comparisons, in, between, like, "
            "is null, and, or, not, + - * /, and the functions abs, ceil, floor, coalesce, length, "
            "lower, upper, year, month and day."
        )

    def _shared_kind(self, node: exp.Expr) -> str:
        """Return the kind that a node's operands are read as: an attribute's before a literal's."""
        operands = sorted(node.iter_expressions(), key=lambda each: not each.find(exp.Column))
        kinds = [kind for kind in map(self._kind, operands) if kind]
        if FLAG in kinds:
            return FLAG
        # A few numbers are labels too, so '1.1' and '1.10' stay apart.
        is_label = (
            isinstance(node, EQUALITIES)
            and set(kinds) == {NUMBER, TEXT}
            and (
                isinstance(operands[0], exp.Column) and all(each.is_string for each in operands[1:])
            )
        )
        return TEXT if is_label or isinstance(node, _PATTERNS) or not kinds else kinds[0]

    def _as(self, kind: str, node: exp.Expr) -> exp.Expr:
        """Return the SQL that reads a part of the condition as one kind."""
        its_kind = self._kind(node)
        if isinstance(node, exp.Column):
            return self._column(kind, self._attribute(node))
        if isinstance(node, exp.Paren | exp.Coalesce):
            return _with_operands(node, [self._as(kind, each) for each in node.iter_expressions()])
        if kind == DATE and isinstance(node, exp.Literal) and node.is_string:
            return self._bound(_days(node.name))
        if its_kind not in (kind, None):
            raise DxduckError(self._why_not(kind, node))
        if isinstance(node, exp.Literal):
            return self._bound(node.name if node.is_string else float(node.name))
        if isinstance(node, exp.Null | exp.Boolean):
            return type(node)(**node.args)
        if isinstance(node, exp.Cast):
            return self._as(DATE, node.this)
        if isinstance(node, _DATE_PARTS):
            self._as(DATE, node.this)
            return type(node)(this=exp.cast(self._as(TEXT, node.this), "date"))
        if isinstance(node, _COMPARISONS):
            return self._comparison(node)
        if isinstance(node, exp.Add | exp.Sub):
            kinds = [
                DATE if self._kind(side) == DATE else NUMBER for side in (node.left, node.right)
            ]
            return _with_operands(node, list(map(self._as, kinds, (node.left, node.right))))
        operands = [self._as(_SIGNATURES[type(node)][0], each) for each in node.iter_expressions()]
        if isinstance(node, exp.Div):  # engines disagree on a division by zero
            operands[1] = exp.Nullif(this=operands[1], expression=exp.Literal.number(0))
        return _with_operands(node, operands)

    def _comparison(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.In) and not node.expressions:
            raise DxduckError(f"{_shown(node)} needs values in brackets, like site in ('A', 'B').")
        kind = self._shared_kind(node)
        given = list(node.iter_expressions())
        operands = [self._as(kind, each) for each in given]
        if kind == TEXT and not isinstance(node, exp.Is):
            operands = [exp.Lower(this=each) for each in operands]
            columns = [each for each in given if isinstance(each, exp.Column)]
            texts = [each.name for each in given if each.is_string]
            if isinstance(node, EQUALITIES) and columns and texts:
                self._sought.append((self._attribute(columns[0]), texts))
        return exp.Paren(this=_with_operands(node, operands))

    def _column(self, kind: str, attribute: Attribute) -> exp.Expr:
        if kind == TEXT:
            return self._value(attribute)
        if kind == FLAG:
            return self._flag(attribute)
        if kind != attribute.kind:
            raise DxduckError(f"{self._holds(attribute)}, so it cannot be read as {_SPOKEN[kind]}.")
        return exp.column("number", self._alias(attribute))

    def _flag(self, attribute: Attribute) -> exp.Expr:
        values = self._values(attribute)
        if attribute.kind == NUMBER and values["number"].isin([0, 1]).all():
            return exp.Paren(this=self._column(NUMBER, attribute).eq(1))
        others = sorted(text for text in values["value"] if text.lower() not in _YES + _NO)
        if others or attribute == _CASE_ID:
            such = f": it has {listed(others, most=3)}" if others else ""
            raise DxduckError(
                f"{quoted(attribute.attribute)} is not yes or no{such}. Compare it with a value."
            )
        return exp.Paren(this=exp.Lower(this=self._value(attribute)).isin(*_YES))

    def _why_not(self, kind: str, node: exp.Expr) -> str:
        problem = f"{_shown(node)} is not {_SPOKEN[kind]}"
        if kind == FLAG or not node.parent or not (column := node.parent.find(exp.Column)):
            return f"In the condition, {problem}."
        remedy = {
            NUMBER: "Write numbers without quotes.",
            DATE: "Write dates in quotes, like '2024-01-31'.",
            TEXT: "Put text in 'single quotes'; if a value means blank, load it again with --na.",
        }
        return f"{self._holds(self._attribute(column))}, and {problem}. {remedy[kind]}"

    def _holds(self, attribute: Attribute) -> str:
        holds = f"{quoted(attribute.attribute)} holds {_SPOKEN[attribute.kind]}"
        values = self._values(attribute)["value"]
        words = sorted(values[pd.to_numeric(values, errors="coerce").isna()])
        return f"{holds}, such as {quoted(words[0])}" if words else holds

    def _attribute(self, column: exp.Column) -> Attribute:
        name = column_name(column)
        if name.casefold() == _CASE_ID.attribute:
            return _CASE_ID
        if name not in self._attributes:
            try:
                self._attributes[name] = find_attribute(self._engine, name)
            except DxduckError as error:
                raise DxduckError(f"{error} {QUOTING}") from None
            self._attributes[name].require_clear()
        return self._attributes[name]

    def _values(self, attribute: Attribute) -> pd.DataFrame:
        return self._engine.query("subgroups.values", attribute=attribute.attribute)

    def _value(self, attribute: Attribute) -> exp.Expr:
        if attribute == _CASE_ID:
            return exp.column("case_id", "cases")
        return exp.column("value", self._alias(attribute))

    def _alias(self, attribute: Attribute) -> str:
        if attribute not in self._aliases:
            alias = self._aliases[attribute] = f"attribute_{len(self._aliases)}"
            name = self._bound(attribute.attribute).sql("duckdb")
            self._joins.append(statement("cohorts.attribute", alias=alias, name=name))
        return self._aliases[attribute]

    def _bound(self, value: str | float) -> exp.Expr:
        name = f"where_{len(self.parameters)}"
        self.parameters[name] = value
        return exp.cast(exp.Placeholder(this=name), "text" if isinstance(value, str) else "double")


def _with_operands(node: exp.Expr, operands: Sequence[exp.Expr]) -> exp.Expr:
    """Return a like node over other operands, without the user's comments."""
    copy = node.copy()
    copy.pop_comments()
    for old, new in zip(list(copy.iter_expressions()), operands, strict=True):
        old.replace(new)
    return copy


def _days(text: str) -> float:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return float((date.fromisoformat(text) - _EPOCH).days)
    raise DxduckError(f"In the condition, {quoted(text)} is no date. Write it like '2024-01-31'.")


def _shown(node: exp.Expr) -> str:
    return quoted(node.name if node.is_string else node.sql("duckdb"))
