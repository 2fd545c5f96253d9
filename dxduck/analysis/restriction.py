"""Run the same views on one set of cases: a cohort's, or a subgroup's."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from dxduck.analysis.user_query import restrictable
from dxduck.common.messages import quoted
from dxduck.common.resources import statement
from dxduck.db.engine import CaseSet, Engine
from dxduck.store.conditions import Condition
from dxduck.store.inlining import inlined_sql

_SCORED = ("pair_cases", "judged")
_JUDGED = ("opinions", "credits", "decisions", "case_grades")
_BY_KEY = (
    *_SCORED,
    *_JUDGED,
    "cases",
    "coverage",
    "entries",
    "combined_entries",
    "meanings",
    "caveats",
    "indeterminates",
    "answer_items",
    "answer_opinions",
)
_BY_ID = (
    "typed_indeterminates",
    "attributes",
    "typed_entries",
    "answers",
    "answer_readings",
    "answer_rulings",
    "answer_measures",
    "answer_confidences",
    "verdicts",
    "cohort_cases",
    "chosen_cases",
    "review_samples",
    "review_frames",
)


class Restricted(Engine):
    """An engine whose views see only some cases, with no second definition of any."""

    def __init__(self, outer: Engine, cases: CaseSet, *, is_group: bool) -> None:
        """Within another restriction it keeps the cases of both, and asks the study directly."""
        self.is_group, self.cohort, self.judges = is_group, outer.cohort, outer.judges
        self.is_local, self.has_room = outer.is_local, outer.has_room
        self.whole: Engine = outer
        self.parameters: dict[str, object] = {}
        self.stand_ins: dict[str, str] = {}
        if isinstance(outer, Restricted):
            self.whole = outer.whole
            self.parameters, self.stand_ins = dict(outer.parameters), dict(outer.stand_ins)
            cases = cases.within(outer.cases)
        self.cases: CaseSet = self.whole.settled(cases, f"case_set_{len(self.parameters)}")
        self.parameters |= self.cases.parameters
        self.stand_ins |= _stand_ins(self.cases.sql, is_group)

    @property
    def unrestricted(self) -> Engine:
        return self.whole

    def fetch(self, sql: str, parameters: Mapping[str, object]) -> pd.DataFrame:
        return self.whole.fetch(*self.rewritten(sql, parameters))

    def in_parts(
        self, sql: str, parameters: Mapping[str, object], n_rows: int
    ) -> Iterator[pd.DataFrame]:
        return self.whole.in_parts(*self.rewritten(sql, parameters), n_rows)

    def ask(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        checked = restrictable(query, self.stand_ins.keys(), self.whole)
        return self.whole.ask(*self.rewritten(checked, parameters or {}))

    def rewritten(
        self, sql: str, parameters: Mapping[str, object]
    ) -> tuple[str, dict[str, object]]:
        sql = inlined_sql(sql, tuple(self.stand_ins.items()))
        used = self.parameters.keys() & set(re.findall(r"\$(\w+)", sql))
        return sql, {**parameters, **{name: self.parameters[name] for name in used}}


def where(engine: Engine, conditions: Sequence[str]) -> Engine:
    """Return an engine over the cases that meet every condition, and say how many they are."""
    condition = Condition(engine, conditions)
    tally = condition.announce(f"The condition {quoted(condition.text)}")
    restricted = Restricted(engine, condition.cases, is_group=False)
    restricted.cohort = f"Only the cases where {condition.text} are analysed. That {tally}."
    return restricted


def _stand_ins(members: str, is_group: bool) -> dict[str, str]:
    """A subgroup divides the scored cases; a cohort is a study of its cases alone."""
    if is_group:
        blocks = {"pairs": "group_pairs", **dict.fromkeys(_SCORED, "by_key")}
    else:
        blocks = {"pairs": "cohort_pairs", **dict.fromkeys(_BY_KEY, "by_key")}
        blocks |= dict.fromkeys(_BY_ID, "by_id") | {"rulings": "rulings"}
    sizes = statement("restrict.sizes", members=members).rstrip(";")
    return {
        table: statement(f"restrict.{block}", table=table, members=members, sizes=sizes)
        for table, block in blocks.items()
    }
