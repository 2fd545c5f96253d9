"""Store a study's coding: vocabulary, aliases, parents, verdicts and the credit they give."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, log, quoted, require_choice
from dxduck.common.notes import Decisive
from dxduck.common.resources import statement
from dxduck.common.terms import term
from dxduck.db.database import Database
from dxduck.read.cells.table import Origin
from dxduck.store import answer_rulings, judges, provenance
from dxduck.store.refresh import spell_new_texts

CREDITS = ("none", "ancestor", "descendant", "both")


def store_codes(
    database: Database, origin: Origin, kind: str, columns: Sequence[str], replace: bool
) -> None:
    """Add the staged rows to their kind; a file loaded again replaces its earlier rows."""
    database.run("store.touch_all")
    file_id = provenance.add_or_replace(database, origin, kind, columns, replace)
    [(n_rows,)] = database.execute(statement("codes.store", kind=kind), file_id=file_id)
    if kind in ("aliases", "parents"):
        database.run("codes.store_labels", file_id=file_id)
    if kind == "vocabulary":
        database.run("codes.store_orders", file_id=file_id)
        _refuse_contradictions(database, "orders")
    if kind == "parents":
        _refuse_cycles(database, kind)
    else:
        _refuse_contradictions(database, kind)
    if kind == "aliases":
        _refuse_cycles(database, kind)
    log.info("%s: %s of %s.", origin.name, counted(n_rows, "row"), kind)
    if kind == "verdicts":
        spell_new_texts(database)
        _tell_reversed(origin, judges.GIVEN, database.value("codes.overridden", file_id=file_id))


def store_rulings(database: Database, origin: Origin, judge: str, replace: bool) -> None:
    """Add a person's staged file to their rulings, which only a new verdict or `replace` undoes."""
    database.run("answer_rulings.restore_cases")
    _refuse_contradictions(database, "rulings", origin.name)
    answer_rulings.check_fit(database, origin)
    _warn_of_unknown_cases(database, origin)
    judges.register(database, judge, "person")
    if replace:
        if n_earlier := database.value("codes.n_rulings", judge=judge):
            verdicts = counted(n_earlier, "earlier verdict")
            log.info("--replace drops %s of %s.", verdicts, quoted(judge))
        database.run("judges.clear", judge=judge)
    [(n_verdicts, n_blank)] = database.run("codes.staged_rulings")
    file_id = provenance.add_judges_file(database, origin, judge)
    n_reversed = judges.merge_staged(database, judge, file_id)
    n_kept = database.value("codes.settle_files", judge=judge, file=origin.name, file_id=file_id)
    verdicts = counted(n_verdicts, "verdict")
    log.info(
        "%s: %s of %s, and %s.", origin.name, verdicts, quoted(judge), counted(n_blank, "blank")
    )
    _tell_reversed(origin, judge, n_reversed)
    if n_kept and not origin.is_frame:
        log.warning(
            "%s no longer gives %s that it gave before. Those stand; --replace drops them.",
            origin.name,
            counted(n_kept, "verdict"),
        )


def _warn_of_unknown_cases(database: Database, origin: Origin) -> None:
    for n_verdicts, case, padded in database.run("codes.unknown_cases"):
        hint = f" It has {quoted(padded)}: a spreadsheet drops such zeros." if padded else ""
        note = (
            f"{origin.name}: the study lacks the cases of {counted(n_verdicts, 'verdict')}, such "
            f"as {quoted(case)}, so they do not count.{hint}"
        )
        log.warning("%s", Decisive(note))


def warn_of_unused_verdicts(database: Database, origin: Origin) -> None:
    """A text that was retyped or corrected in a sheet leaves its verdict with nothing to decide."""
    sql = statement("codes.unused_verdicts", verdicts=statement("checks.verdicts").rstrip(";"))
    for n_verdicts, row, case in database.execute(sql, file=origin.name):
        note = (
            f"{origin.name}: the study lacks the listed text or the reference of "
            f"{counted(n_verdicts, 'verdict')}, first in row {row} on case {quoted(case)}. Those "
            "do not count. Spell both as their files do."
        )
        log.warning("%s", Decisive(note))


def _tell_reversed(origin: Origin, judge: str, n_reversed: int) -> None:
    if n_reversed:
        verdicts = counted(n_reversed, "stored verdict")
        log.warning("%s overrides %s of %s.", origin.name, verdicts, quoted(judge))


def remove_codes(database: Database, kind: str, file: str | None, judge: str | None) -> None:
    if not provenance.remove_files(database, kind, file, judge):
        whose = f" of {quoted(judge)}" if judge else ""
        hint = " --judge names whose they are." if kind == "verdicts" and not judge else ""
        raise DxduckError(
            f"The study has no {kind}{whose}{f' from {file}' if file else ''} to remove.{hint}"
        )
    if judge and database.value("codes.n_rulings", judge=judge):
        log.warning(
            "Any verdict of %s that this file overrode or repeated is gone too. Load their earlier "
            "files again to have it back.",
            quoted(judge),
        )
    database.run("store.touch_all")
    if kind == "parents" and not database.value("codes.has_parents"):
        if database.value("codes.credit") != "none":
            log.warning("With no hierarchy left, the study goes back to --credit none.")
        database.run("codes.set_credit", credit="none", max_steps=None)


def set_credit(database: Database, credit: str | None, max_steps: int | None) -> None:
    """Set the credit and its reach together; --max-steps alone keeps the credit."""
    credit = credit or database.value("codes.credit")
    require_choice("--credit", credit, CREDITS)
    if credit != "none" and not database.value("codes.has_parents"):
        raise DxduckError("--credit needs a hierarchy. Load one with --kind parents.")
    if max_steps is not None and (credit == "none" or not 1 <= max_steps <= limits.CODE_STEPS):
        raise DxduckError(f"--max-steps needs --credit, and is from 1 to {limits.CODE_STEPS}.")
    if credit != "none" and max_steps is None and (earlier := database.value("codes.max_steps")):
        log.warning("The earlier --max-steps %d no longer applies.", earlier)
    database.run("codes.set_credit", credit=credit, max_steps=max_steps)
    database.run("store.touch_all")


def _refuse_contradictions(database: Database, kind: str, staged: str | None = None) -> None:
    """Compare the rows of all files of a kind, or of the one that is `staged`."""
    advice = "" if staged else f"; --replace drops the study's earlier {kind}"
    seen: dict[tuple[str, ...], tuple[str, str]] = {}
    for file, row, case, text, other, claim in database.run(f"codes.{kind}_claims", file=staged):
        key = (case, term(text), term(other))
        place = f"{file}, row {row}"
        first_place, first_claim = seen.setdefault(key, (place, claim))
        if first_claim != claim and term(first_claim) != term(claim):
            raise DxduckError(
                f"{place} gives {quoted(text)} as {quoted(claim)}, but {first_place} as "
                f"{quoted(first_claim)}. Keep one{advice}."
            )


def _refuse_cycles(database: Database, kind: str) -> None:
    links: dict[str, set[str]] = defaultdict(set)
    typed: dict[str, str] = {}
    places: dict[tuple[str, str], str] = {}
    for file, row, code, target in database.run(f"codes.{kind}_links"):
        start, end = term(code), term(target)
        if start == end and kind == "aliases":
            continue  # a table that maps every code, itself included, is usual
        links[start].add(end)
        typed |= {start: code, end: target}
        places[start, end] = f"{file}, row {row}"
    depths: dict[str, int] = {}
    try:
        for node in TopologicalSorter(links).static_order():
            depths[node] = max((depths[end] + 1 for end in links.get(node, ())), default=0)
            if depths[node] > limits.CODE_STEPS:
                raise DxduckError(
                    f"The {kind} above {quoted(typed[node])} are more than {limits.CODE_STEPS} "
                    "steps deep, which is the limit. Shorten the chain."
                )
    except CycleError as error:
        cycle = error.args[1][::-1]
        path = " -> ".join(quoted(typed[node]) for node in cycle[:20])
        raise DxduckError(
            f"{places[cycle[0], cycle[1]]}: the {kind} form a cycle, {path}. Remove one link."
        ) from None
