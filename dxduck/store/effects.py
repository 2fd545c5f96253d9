"""Say what a new setting overrides or leaves out, and when it changes nothing."""

from collections.abc import Sequence

from dxduck.common.messages import counted, listed, log, quoted
from dxduck.common.terms import term
from dxduck.db.database import Database
from dxduck.options.preparing import CutoffOptions, SetOptions
from dxduck.store.sources import find_non_cohort


def _ids(database: Database, name: str) -> list[int]:
    return [source.source_id for source in find_non_cohort(database, name)]


def tell_of_cutoff(database: Database, name: str, options: CutoffOptions) -> None:
    """Call this before the change."""
    earlier = database.run("effects.cutoffs", ids=_ids(database, name))
    target = term(options["diagnosis"] or "")
    same = [row for row in earlier if term(row[0]) == target]
    n_single = len({diagnosis for diagnosis, *_ in earlier if diagnosis})
    if options["clear"] and not earlier:
        log.warning("%s has no cut-off, so --clear changes nothing.", quoted(name))
    if n_single and not target:
        fate = "are cleared too" if options["clear"] else "still override this one"
        single = counted(n_single, "single diagnosis", "single diagnoses")
        log.warning("The cut-offs that %s has for %s %s.", quoted(name), single, fate)
    if options["clear"]:
        return
    if options["threshold"] is None and any(has_threshold for _, has_threshold, _ in same):
        log.warning("The earlier --threshold of %s no longer applies.", quoted(name))
    if options["top"] is None and any(has_top for _, _, has_top in same):
        log.warning("The earlier --top of %s no longer applies.", quoted(name))


def tell_of_only(database: Database, name: str, only: Sequence[str] | None) -> None:
    """Call this before the change."""
    if only is None:
        return
    earlier = [each for (each,) in database.run("effects.only", ids=_ids(database, name))]
    if not only and not earlier:
        log.warning("%s has no --only to lift.", quoted(name))
    if only and (lost := [each for each in earlier if term(each) not in map(term, only)]):
        diagnoses = counted(len(lost), "diagnosis", "diagnoses")
        log.warning("%s no longer assesses %s: %s.", quoted(name), diagnoses, listed(lost))


def tell_of_reading(database: Database, name: str, options: SetOptions) -> None:
    ids = _ids(database, name)
    if options["absent"]:
        [(n_absent, n_blank)] = database.run("effects.absent", ids=ids)
        if n_absent:
            fate = "count as empty lists" if options["absent"] == "empty" else "are left out"
            log.info(
                "%s has no row for %s, which %s.", quoted(name), counted(n_absent, "case"), fate
            )
        else:
            log.warning("%s has a row for every case, so --absent changes nothing.", quoted(name))
        if n_blank and options["absent"] == "empty":
            log.warning(
                "%s is blank in %s, which stay unscored: --absent is for cases with no row.",
                quoted(name),
                counted(n_blank, "case"),
            )
    if options["role"] == "reference" and (n_zero := database.value("effects.n_zero", ids=ids)):
        log.warning(
            "%s scores %s 0, and they count as true. `dxduck cutoff --threshold` leaves them out.",
            quoted(name),
            counted(n_zero, "entry", "entries"),
        )


def tell_of_uncombined(database: Database, name: str) -> None:
    if n_cases := database.value("effects.n_uncombined", ids=_ids(database, name)):
        cases = counted(n_cases, "case")
        log.warning("%s leaves out %s that not all its members cover.", quoted(name), cases)
