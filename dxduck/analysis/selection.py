"""Which pairs and diagnoses a command is about."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from dxduck.analysis.frames import designed
from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.common.resources import statement
from dxduck.common.terms import term
from dxduck.db.engine import Engine, used_parameters
from dxduck.db.remembering import Remembering
from dxduck.store.names import candidates, find_named
from dxduck.store.sources import all_sources, find

Names = str | Sequence[str] | None
_MOST_CASES_TOGETHER = 5000  # up to here, planning a query takes longer than running it


@dataclass(frozen=True)
class Pair:
    """A test source against a reference."""

    pair_id: int
    source_id: int
    reference_id: int
    source: str
    reference: str
    has_lists: bool  # false for hit-rank
    has_usual: bool
    has_ranks: bool
    has_positions: bool  # ranks, or one diagnosis per case
    has_choice: bool  # false for a classifier, which has one diagnosis to offer
    has_scores: bool
    has_probabilities: bool
    has_grades: bool
    has_confidence: bool
    has_order: bool  # whether the reference has an ordered class
    is_scoped: bool
    is_lower_better: bool
    is_cohort: bool  # whether the reference is a stored cohort
    n_cases: int
    n_unscored: int
    n_out_of_scope: int
    n_unanswered: int
    n_ambiguous: int
    n_ungraded: int  # cases whose best grade is only a lower bound
    measures: frozenset[str]


@dataclass(frozen=True)
class Panel(Pair):
    """A source that is the mean of its readers or runs. Its ids are its first member's."""

    kind: str
    members: dict[str, Pair] = field(compare=False)

    @classmethod
    def of(cls, name: str, kind: str, members: dict[str, Pair]) -> "Panel":
        of_members = [asdict(member) for member in members.values()]
        shared = {
            key: all(each[key] for each in of_members)
            for key in of_members[0]
            if key.startswith("has_")
        }
        most = {
            key: max(each[key] for each in of_members)
            for key in of_members[0]
            if key.startswith("n_")
        }
        measures = frozenset.intersection(*(each.measures for each in members.values()))
        fields: dict[str, Any] = (
            of_members[0] | shared | most | {"source": name, "measures": measures}
        )
        return cls(**fields, kind=kind, members=members)


def members_of(pair: Pair) -> list[Pair]:
    return list(pair.members.values()) if isinstance(pair, Panel) else [pair]


def all_members(pairs: Sequence[Pair]) -> list[Pair]:
    return [member for pair in pairs for member in members_of(pair)]


def sql_ids(pairs: Sequence[Pair]) -> str:
    """Return them for `in (...)`. SQL takes no empty list, and no pair has the id 0."""
    return ", ".join(str(pair.pair_id) for pair in pairs) or "0"


def cases_of_any(engine: Engine, pair: Pair) -> "pd.Series[int]":
    """A panel covers the cases that any of its members does."""
    ids = sql_ids(members_of(pair))
    return engine.fetch(statement("sample.cases_of_any", pair_ids=ids), {})["case_key"]


def refuse_panels(pairs: Sequence[Pair], what: str) -> None:
    for pair in pairs:
        if isinstance(pair, Panel):
            raise DxduckError(
                f"{what} cannot take {quoted(pair.source)}, which is the mean of its {pair.kind}s. "
                f"Name one of them, such as {quoted(members_of(pair)[0].source)}."
            )


def check_for_panels(pairs: Sequence[Pair], options: Mapping[str, object]) -> None:
    for name in ("fixed_readers", "members", "method"):
        if options.get(name) and not any(isinstance(pair, Panel) for pair in pairs):
            raise DxduckError(
                f"--{name.replace('_', '-')} needs a source with readers or runs, which "
                "`dxduck load --reader` and `dxduck load --run` make."
            )


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


@dataclass(frozen=True)
class Selection:
    engine: Engine
    pairs: list[Pair]  # as the views have them: a panel's members, not the panel
    sources: list[str]
    reference: str | None
    panels: Sequence[Panel] = ()
    named: Sequence[str] = ()  # the members to show beside their panels

    @property
    def shown(self) -> list[Pair]:
        """The sources that a result has rows for, in the order of their names."""
        hidden = {m.source for panel in self.panels for m in members_of(panel)} - {*self.named}
        pairs = [*self.panels, *(pair for pair in self.pairs if pair.source not in hidden)]
        return sorted(pairs, key=lambda pair: (pair.reference, pair.source))

    def with_members(self) -> "Selection":
        return replace(self, named=[pair.source for pair in self.pairs])

    def in_group(self, engine: Engine, sizes: Mapping[tuple[str, str], int]) -> "Selection":
        """Return the pairs as a subgroup has them, given its cases by source and reference."""

        def resized(pair: Pair) -> Pair:
            return replace(pair, n_cases=sizes.get((pair.source, pair.reference), 0))

        panels = [
            replace(each, members={name: resized(pair) for name, pair in each.members.items()})
            for each in self.panels
        ]
        return replace(self, engine=engine, pairs=list(map(resized, self.pairs)), panels=panels)

    def rows(self, name: str, **parameters: object) -> pd.DataFrame:
        return self.fetch(statement(name), **parameters)

    def fetch(self, sql: str, **parameters: object) -> pd.DataFrame:
        """Run a query that filters on $source and $reference, for these pairs."""
        sql = designed(self.engine, sql)
        parameters["reference"] = self.reference
        sources: Sequence[str | None] = self.sources
        parts = [
            self.engine.fetch(sql, used_parameters(sql, parameters | {"source": source}))
            for source in sources or [None]
        ]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def all_pairs(engine: Engine) -> list[Pair]:
    measures: dict[int, set[str]] = defaultdict(set)
    for row in engine.records("analysis.measures"):
        measures[row.source_id].add(row.measure)
    return [
        Pair(**row._asdict(), measures=frozenset(measures[row.source_id]))
        for row in engine.records("analysis.pairs")
    ]


def select(engine: Engine, source: Names = None, reference: str | None = None) -> Selection:
    """A panel's name stands for the panel, and SOURCE/MEMBER for one member."""
    asked = as_list(source)
    members = engine.records("analysis.panel_members")
    members = [each for each in members if not asked or each.member_of in asked]
    plain = [name for name in asked if all(name != each.member_of for each in members)]
    names = as_list([*plain, *(each.source for each in members)]) if asked else []
    for name in names:
        _require_role(engine, name, "test")
    if reference is not None:
        _require_role(engine, reference, "reference")
    pairs = [
        pair
        for pair in all_pairs(engine)
        if reference in (None, pair.reference) and (not names or pair.source in names)
    ]
    unpaired = set(names) - {pair.source for pair in pairs}
    if unpaired or not pairs:
        raise DxduckError(_why_unpaired(engine, min(unpaired, default=None)))
    by_source = {each.source: each for each in members}
    grouped: dict[tuple[str, str, str], dict[str, Pair]] = defaultdict(dict)
    for pair in pairs:
        if each := by_source.get(pair.source):
            grouped[each.member_of, each.kind, pair.reference][each.member] = pair
    panels = [Panel.of(name, kind, by_name) for (name, kind, _), by_name in grouped.items()]
    return Selection(engine, pairs, names, reference, panels, plain)


def against_one_reference(
    engine: Engine, sources: Sequence[str], reference: str | None
) -> list[Pair]:
    """Return the sources' pairs, in their order, with the one reference that they share."""
    pairs = select(engine, sources, reference).shown
    names = as_list(sources) or sorted({pair.source for pair in pairs})
    by_name = {(pair.source, pair.reference): pair for pair in pairs}
    # A stored cohort has to be asked for by name.
    references = sorted({pair.reference for pair in pairs if reference or not pair.is_cohort})
    shared = [each for each in references if all((name, each) in by_name for name in names)]
    if not shared:
        raise DxduckError(f"{listed(names)} share no reference, so they cannot be compared.")
    if len(shared) > 1:
        raise DxduckError(f"The study has references {listed(shared)}. Choose with --reference.")
    return [by_name[name, shared[0]] for name in names]


def pair_diagnoses(engine: Engine, pairs: Sequence[Pair]) -> dict[int, str]:
    """Return the diagnoses that any of the pairs lists and all assess, by id, in name order."""
    scopes = [each for pair in pairs if (each := scope(engine, pair)) is not None]
    found = {
        key: name
        for pair in pairs
        for key, stands_for, name in occurring(engine, pair)
        if all(stands_for in assessed for assessed in scopes)
    }
    return dict(sorted(found.items(), key=lambda item: item[1]))


def occurring(engine: Engine, pair: Pair) -> list[tuple[int, int, str]]:
    """Return each diagnosis that either side lists: its id, the id that it stands for, its name."""

    def fetch() -> list[tuple[int, int, str]]:
        rows = engine.of_pair(statement("analysis.pair_diagnoses"), pair.pair_id)
        columns = (rows[name].tolist() for name in ("diagnosis_id", "stands_for_id", "diagnosis"))
        return list(zip(*columns, strict=True))

    return engine.kept(("occurring", pair.pair_id), fetch)


def remembering(engine: Engine, pairs: Sequence[Pair]) -> Engine:
    """Return an engine for work that reads these pairs many times."""
    if isinstance(engine, Remembering):
        return engine
    members = all_members(pairs)
    is_small = max(member.n_cases for member in members) <= _MOST_CASES_TOGETHER
    return Remembering(engine, [member.pair_id for member in members] if is_small else [])


def scope(engine: Engine, pair: Pair) -> frozenset[int] | None:
    """Return the diagnoses that a pair is scored on; None stands for all."""
    if not pair.is_scoped:
        return None
    rows = engine.query("analysis.assessed", one=pair.source_id, other=pair.reference_id)
    sides = [frozenset(side["diagnosis_id"]) for _, side in rows.groupby("source_id")]
    return frozenset.intersection(*sides)


def find_diagnosis(engine: Engine, name: str, among: dict[int, str]) -> int:
    """Return the id of a diagnosis, given in any spelling of its code, an alias or its name."""
    by_code = {shown: key for key, shown in among.items()}
    ids = [by_code[name]] if name in by_code else []
    ids += [row.diagnosis_id for row in engine.records("analysis.coded", term=term(name))]
    for key in ids:
        if key in among:
            return int(key)
    if named := find_named(engine, name, by_code):
        return int(by_code[named])
    raise DxduckError(
        f"{quoted(name)} is not among the diagnoses scored here: "
        f"{candidates(engine, name, by_code)}."
    )


def _require_role(engine: Engine, name: str, role: str) -> None:
    if find(engine, name).role != role:
        kind = "a reference" if role == "test" else "a test source"
        raise DxduckError(f"{quoted(name)} is {kind}. `dxduck set --role {role}` changes that.")


def _why_unpaired(engine: Engine, name: str | None) -> str:
    sources = all_sources(engine).values()
    references = [each for each in sources if each.role == "reference" and not each.is_cohort]
    if not any(each.role == "test" for each in sources):
        return "The study has no test source yet. Load one."
    if not references:
        return "The study has no reference yet. Load one with --role reference."
    for reference in references:
        if not reference.has_usual:
            return f"The reference {quoted(reference.source)} needs a cut-off: `dxduck cutoff`."
    return (
        f"{quoted(name) if name else 'Each source'} and the reference assess no diagnosis in "
        "common. Spell their columns alike, add aliases, or widen --only."
    )
