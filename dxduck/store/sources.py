"""Find a source, save it, change how it is read, or remove it."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, listed, log, quoted, require_choice
from dxduck.common.terms import term, tidy
from dxduck.db.database import Database
from dxduck.db.engine import Engine
from dxduck.store.names import find_named
from dxduck.store.refresh import drop_unnamed_cases

ROLES = ("test", "reference")
ABSENT = ("empty", "skip")
_EVEN_ODDS = 0.5


@dataclass(frozen=True)
class Source:
    source_id: int
    source: str
    role: str
    absent: str
    layout: str
    has_ranks: bool
    has_scores: bool
    is_lower_better: bool
    depth: int
    has_usual: bool | None  # None until the change that adds it is derived
    has_settings: bool  # a cut-off or --only
    member_of: str | None  # its panel: the source that is the mean of its readers or runs
    member_kind: str | None

    @property
    def is_cohort(self) -> bool:
        return self.layout == "cohort"

    @property
    def kind_of_output(self) -> str:
        if self.layout == "hit-rank":
            return "a judge's ranks"
        if self.has_scores:
            return "lower-is-better scores" if self.is_lower_better else "scores"
        return "ranked lists" if self.has_ranks else "unranked lists"


def all_sources(engine: Engine) -> dict[str, Source]:
    return {each.source: each for each in engine.typed(Source, "sources.all")}


def find(engine: Engine, name: str) -> Source:
    known = all_sources(engine)
    if name not in known and (members := source_or_members(known, name)):
        raise DxduckError(
            f"This cannot take {quoted(name)}, which is the mean of its {members[0].member_kind}s. "
            f"Name one of them, such as {quoted(members[0].source)}."
        )
    if name not in known:
        raise DxduckError(f"The study has no source {quoted(name)}. It has: {listed(known)}.")
    return known[name]


def source_or_members(known: Mapping[str, Source], name: str) -> list[Source]:
    """Return the source of this name, or the members of the panel of this name."""
    return [each for each in known.values() if name in (each.source, each.member_of)]


def _find_all(engine: Engine, name: str) -> list[Source]:
    return source_or_members(all_sources(engine), name) or [find(engine, name)]


def find_non_cohort(engine: Engine, name: str) -> list[Source]:
    found = _find_all(engine, name)
    if found[0].is_cohort:
        raise DxduckError(f"{quoted(name)} is a cohort, which follows its reference. Name that.")
    return found


def refuse_mean_reference(name: str, kind: str) -> NoReturn:
    raise DxduckError(
        f"A reference cannot be a mean of {kind}s. With {quoted(name)} loaded as a test source, "
        f"`dxduck combine DB NAME {shlex.quote(name)} --rule vote --role reference` makes one."
    )


def default_absent(role: str, layout: str) -> str:
    # A binary file brings its own labels, so another file's cases are not its misses.
    return "skip" if role == "reference" or layout == "binary" else "empty"


def save(database: Database, name: str, source_id: int | None, **fields: object) -> int:
    """Store a source under a free id, or in place of the one with `source_id`."""
    if not name.strip():
        raise DxduckError("A source needs a name that is not blank.")
    if database.run("sources.panel", name=name):
        raise DxduckError(f"The study has a source {quoted(name)}. Remove it, or use another name.")
    if source_id is None:
        source_id = database.value("sources.free_id", most=limits.SOURCES)
    if source_id is None:
        raise DxduckError(f"A study holds at most {limits.SOURCES:,} sources. Split it.")
    defaults = {"is_lower_better": False, "rule": None, "at_least": None, "depth": 0}
    database.run("sources.save", source_id=source_id, source=name, **defaults | fields)
    return source_id


def set_cutoff(
    database: Database, name: str, threshold: float | None, top: int | None, diagnosis: str | None
) -> None:
    """Replace the cut-off of a source or of one diagnosis; with neither bound, clear it."""
    for source in find_non_cohort(database, name):
        cut_off(database, source, threshold, top, diagnosis)


def listed_diagnosis(database: Database, name: str, diagnosis: str) -> str:
    """Return a spelling that a source lists, given that or the diagnosis's name."""
    ids = [source.source_id for source in find_non_cohort(database, name)]
    spellings = [text for (text,) in database.run("sources.diagnoses", ids=ids)]
    if term(diagnosis) in map(term, spellings):
        return diagnosis
    if named := find_named(database, diagnosis, [tidy(each) for each in spellings]):
        return named
    raise DxduckError(
        f"{quoted(name)} never lists {quoted(diagnosis)}. It lists: {listed(spellings)}."
    )


def cut_at_even_odds(database: Database, name: str, is_yes_or_no: bool = False) -> None:
    if not is_yes_or_no:  # or any cut-off would do the same
        log.warning("%s is cut off at %s; `dxduck cutoff` changes that.", quoted(name), _EVEN_ODDS)
    set_cutoff(database, name, threshold=_EVEN_ODDS, top=None, diagnosis=None)


def cut_off(
    database: Database,
    source: Source,
    threshold: float | None,
    top: int | None,
    diagnosis: str | None = None,
) -> None:
    name = source.source
    if source.layout in ("hit-rank", "judge"):
        raise DxduckError(f"{quoted(name)} holds only a judge's ranks, so it has no cut-off.")
    if threshold is not None:
        if not source.has_scores:
            raise DxduckError(f"{quoted(name)} has no scores, so it cannot take --threshold.")
        if math.isnan(threshold):
            raise DxduckError("--threshold must be a number.")
        threshold = 0.0 - threshold if source.is_lower_better else threshold
    if top is not None:
        if not (source.has_ranks or source.has_scores):
            raise DxduckError(f"{quoted(name)} has no ranks or scores, so it cannot take --top.")
        if not 1 <= top <= limits.RANK:
            raise DxduckError(f"--top must be from 1 to {limits.RANK:,}.")
    database.run(
        "sources.clear_cutoff",
        id=source.source_id,
        term=None if diagnosis is None else term(diagnosis),
        everything=threshold is None and top is None and diagnosis is None,
    )
    if threshold is not None or top is not None:
        database.run(
            "sources.add_cutoff",
            id=source.source_id,
            diagnosis=diagnosis,
            threshold=threshold,
            top=top,
        )


def set_reading(
    database: Database, name: str, role: str | None, absent: str | None, only: Sequence[str] | None
) -> None:
    found = find_non_cohort(database, name)
    if role is None and absent is None and only is None:
        raise DxduckError("Nothing to set. Give --role, --absent or --only.")
    for source in found:
        _set_reading(database, source, role, absent, only)


def _set_reading(
    database: Database,
    source: Source,
    role: str | None,
    absent: str | None,
    only: Sequence[str] | None,
) -> None:
    name = source.source
    if role == "reference" and source.member_of and source.member_kind:
        refuse_mean_reference(source.member_of, source.member_kind)
    if source.layout in ("hit-rank", "judge") and (only or role not in (None, source.role)):
        raise DxduckError(f"{quoted(name)} holds only a judge's ranks. Only --absent can be set.")
    if source.layout == "combined" and absent is not None:
        raise DxduckError(f"{quoted(name)} follows its members. Set --absent on them.")

    role = role or source.role
    require_choice("role", role, ROLES)
    if absent is None:
        absent = source.absent
        default = default_absent(role, source.layout)
        if source.layout != "combined" and role != source.role and absent != default:
            absent = default
            log.info("%s now has --absent %s, the default for its role.", quoted(name), absent)
    require_choice("--absent", absent, ABSENT)
    database.run("sources.set_reading", id=source.source_id, role=role, absent=absent)
    if only is not None:
        set_scope(database, source.source_id, "only", only)


def set_scope(database: Database, source_id: int, kind: str, diagnoses: Sequence[str]) -> None:
    if not all(map(term, diagnoses)):
        raise DxduckError("--only needs the name of a diagnosis.")
    database.run("sources.set_scope", id=source_id, kind=kind, diagnoses=list(diagnoses))


def check_members(database: Database) -> None:
    for combined, member, layout, rule in database.run("sources.unfit_members"):
        if rule == "mean" and layout not in ("hit-rank", "judge"):
            raise DxduckError(
                f"{quoted(combined)} is a mean, so its members need scores that run the same way, "
                f"and {quoted(member)} has {find(database, member).kind_of_output}. "
                "--rule fusion combines ranks."
            )
        lack = "lists" if layout in ("hit-rank", "judge") else "ranks or scores"
        raise DxduckError(f"{quoted(member)} has no {lack}, which {quoted(combined)} needs.")


def remove(database: Database, name: str) -> None:
    found = _find_all(database, name)
    if found[0].layout == "judge":
        raise DxduckError(f"{quoted(name)} goes when the last hit-rank source is removed.")
    ids = [source.source_id for source in found]
    for source in found:
        drop(database, source)
    if not found[0].depth and (n := database.value("judges.drop_unfitting", ids=ids)):
        log.warning("%s on texts that no source has now went with it.", counted(n, "verdict"))
        database.run("judges.touch")
    drop_orphans(database)


def drop(database: Database, source: Source) -> None:
    if users := [user for (user,) in database.run("sources.users", id=source.source_id)]:
        part = "the reference" if find(database, users[0]).is_cohort else "a member"
        raise DxduckError(
            f"{quoted(source.source)} is {part} of {listed(users)}. Remove that first."
        )
    database.run("sources.clear", id=source.source_id)
    database.run("sources.drop", id=source.source_id)


def drop_orphans(database: Database) -> None:
    _drop_untested_counts(database)
    database.run("sources.drop_orphans")
    database.run("cases.drop_orphans")
    drop_unnamed_cases(database)


def _drop_untested_counts(database: Database) -> None:
    """Counted cases go with their test, or they would be results that the other sources lack."""
    for source_id, file_id in database.run("counted.labels"):
        is_empty = database.value("counted.drop_untested", id=source_id, file_id=file_id)
        if is_empty and not database.run("sources.users", id=source_id):
            database.run("sources.clear", id=source_id)
            database.run("sources.drop", id=source_id)


def warn_of_unseen_only(database: Database) -> None:
    if unseen := [name for (name,) in database.run("sources.unseen_only")]:
        log.warning("--only names %s, which no source lists so far.", listed(unseen))
