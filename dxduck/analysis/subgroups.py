"""Split a study's cases by an attribute, and run the same views on each part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, isfinite
from typing import TypeVar

import numpy as np
import pandas as pd

from dxduck.analysis.selection import Selection
from dxduck.common import limits
from dxduck.common.messages import DxduckError, log, quoted, require_choice
from dxduck.common.ordering import natural_key
from dxduck.common.resources import statement
from dxduck.db.engine import CaseSet, Engine
from dxduck.options.analysing import Grouping
from dxduck.store.attributes import find_attribute

PERIODS = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "day": "D"}
MISSING = "(missing)"
SMALL = 30  # as in the view subgroup_metrics
_MOST_UNBINNED = 8
Found = TypeVar("Found")


@dataclass(frozen=True)
class Group:
    attribute: str
    label: str
    kind: str  # missing, text or range
    start: float = 0
    end: float = 0

    @property
    def cases(self) -> CaseSet:
        parameters = {f"group_{name}": value for name, value in vars(self).items()}
        return CaseSet(statement("subgroups.members").rstrip(";"), parameters)

    def of(self, engine: Engine) -> Engine:
        """Return an engine whose views see only this group's cases."""
        return _restricted(engine, self.cases, is_group=True)


def _restricted(engine: Engine, cases: CaseSet, *, is_group: bool) -> Engine:
    from dxduck.analysis.restriction import Restricted  # sqlglot is slow to import

    return Restricted(engine, cases, is_group=is_group)


def groups_of(
    selection: Selection, name: str, bins: Sequence[float], period: str | None
) -> list[Group]:
    groups = known_groups(selection, name, bins, period)
    name = find_attribute(selection.engine, name).attribute
    if len(groups) > limits.GROUPS:
        raise DxduckError(
            f"{quoted(name)} gives {len(groups):,} groups; the limit is {limits.GROUPS}. "
            "Use a coarser attribute or period, or the view subgroup_metrics."
        )
    return [*groups, Group(name, MISSING, "missing")]


def within_groups(
    selection: Selection,
    grouping: Grouping,
    work: Callable[[Engine], Found],
    refusal: type[DxduckError],
) -> list[tuple[Group, Found]]:
    """Work on each group that has a scored case. A group that is refused is left out, aloud."""
    found, refusals = [], []
    for group in groups_of(selection, str(grouping["by"]), grouping["bins"], grouping["period"]):
        engine = group.of(selection.engine)
        if engine.query("subgroups.sizes").empty:
            continue
        try:
            found.append((group, work(engine)))
        except refusal as reason:
            refusals.append((group.label, reason))
    if not found:
        raise refusals[0][1] if refusals else DxduckError("No case is scored in any subgroup.")
    for label, why in refusals:
        log.warning("The group %s is left out: %s", quoted(label), why)
    return found


def known_groups(
    selection: Selection, name: str, bins: Sequence[float], period: str | None
) -> list[Group]:
    """Return the groups of the cases that have a value, however many."""
    engine = selection.engine
    if selection.reference and selection.pairs[0].is_cohort:  # its own quartiles and periods
        members = statement("cohorts.stored_members").rstrip(";")
        cases = CaseSet(members, {"cohort_name": selection.reference})
        engine = _restricted(engine, cases, is_group=False)
    attribute = find_attribute(selection.engine, name)
    attribute.require_clear()
    name, kind = attribute.attribute, attribute.kind
    for flag, is_given, needed in (("--bins", bins, "number"), ("--period", period, "date")):
        if is_given and kind != needed:
            raise DxduckError(
                f"{flag} needs {needed}s, and {quoted(name)} holds other values. "
                "If some of them mean blank, load it again with --na."
            )
    values = engine.query("subgroups.values", attribute=name)
    if kind == "date":
        groups = _periods(name, values["number"], period)
    elif kind == "number" and (bins or values["number"].nunique() > _MOST_UNBINNED):
        groups = _ranges(name, bins or _quartiles(name, values))
    else:  # a few numbers are labels too, so 1.1 and 1.10 stay apart
        labels = list(values.sort_values(["number", "value"])["value"].unique())
        if kind != "number":
            labels.sort(key=natural_key)
        groups = [Group(name, label, "text") for label in labels]
    return groups


def _quartiles(name: str, values: pd.DataFrame) -> list[float]:
    numbers = values["number"].to_numpy(float)
    weights = values["n_cases"].to_numpy(float)
    edges = np.quantile(numbers, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
    log.info("%s is cut at its quartiles; --bins sets other edges.", quoted(name))
    return [edge for edge in edges if numbers.min() < edge < inf] or [
        numbers[numbers > numbers.min()].min()
    ]


def _ranges(name: str, edges: Sequence[float]) -> list[Group]:
    if not all(map(isfinite, edges)):
        raise DxduckError("--bins takes the numbers at which groups start, such as 40,65.")

    def label(start: float, end: float) -> str:
        if start == -inf:
            return f"< {_shown(end)}"
        return f"≥ {_shown(start)}" if end == inf else f"{_shown(start)} to < {_shown(end)}"

    spans = pairwise([-inf, *sorted(set(edges)), inf])
    return [Group(name, label(start, end), "range", start, end) for start, end in spans]


def _periods(name: str, days: "pd.Series[float]", period: str | None) -> list[Group]:
    dates = pd.DatetimeIndex(days.to_numpy(np.int64).astype("datetime64[D]"))
    if period is None:
        period = next(
            (p for p in ("year", "quarter") if dates.to_period(PERIODS[p]).nunique() > 1), "month"
        )
    require_choice("--period", period, PERIODS)
    return [
        Group(
            name,
            str(span),
            "range",
            span.asfreq("D", "start").ordinal,
            span.asfreq("D").ordinal + 1,
        )
        for span in sorted(set(dates.to_period(PERIODS[period])))
    ]


def _shown(number: float) -> str:
    return f"{number:.12g}"
