"""What a reference takes for true: empty cases, scores of 0, and a replaced file's labels."""

from collections.abc import Sequence

from dxduck.common.messages import counted, log, quoted
from dxduck.common.notes import first_few
from dxduck.db.database import Database
from dxduck.store.sources import Source, cut_off

_MOST_NAMED = 5


def warn_of_healthy(database: Database, name: str) -> None:
    [(n_cases, first)] = database.run("truths.empty_cases", source=name)
    if n_cases:
        log.warning(
            "The reference %s has no diagnosis for %s, such as %s, and they count as healthy. "
            "If they are unknown instead, leave them out with --where.",
            quoted(name),
            counted(n_cases, "case"),
            quoted(first),
        )


def settle_zero_scores(database: Database, source: Source) -> None:
    """In a reference that scores a case's candidates, those with 0 are not true."""
    [(n_zero, least, is_judged)] = database.run("truths.zero_scores", source=source.source)
    name = quoted(source.source)
    entries = counted(n_zero, "diagnosis", "diagnoses")
    if is_judged:
        cut_off(database, source, least, None)
        log.warning(
            "The reference %s scores %s 0, and is cut off at %g so that they are not true. "
            "--threshold or --score none changes that.",
            name,
            entries,
            least,
        )
    elif n_zero:
        log.warning(
            "The reference %s scores %s 0 or less, and they count as true. "
            "--threshold leaves them out.",
            name,
            entries,
        )


def note_replaced_cases(database: Database, replaced: Sequence[Source]) -> None:
    """Remember, for `drop_replaced_labels`, the cases of sources that are about to go."""
    database.run("truths.note_replaced", ids=[source.source_id for source in replaced])


def drop_replaced_labels(database: Database, reference: Source) -> None:
    """Take out the labels that came with replaced sources, unless another source needs them."""
    [(n_dropped, n_kept)] = database.run(
        "truths.drop_replaced_labels", id=reference.source_id, source=reference.source
    )
    name = quoted(reference.source)
    if n_dropped:
        cases = counted(n_dropped, "case")
        log.warning("--replace drops %s from %s, for which this load has no label.", cases, name)
    if n_kept:
        cases = counted(n_kept, "case")
        log.warning("%s keeps the labels of %s that only other sources have now.", name, cases)


def warn_of_unshared_cases(database: Database, reference: str) -> None:
    """Labels come from every source's file, so one that spells a case otherwise adds a case."""
    if lacking := database.run("truths.unshared_cases", reference=reference):
        log.warning(
            "%s has cases that not every source names, and those count as misses: %s. If the "
            "files spell a case differently, give --case another column, or make one with "
            "--query; otherwise `dxduck set --absent skip` leaves them out.",
            quoted(reference),
            first_few((f"{n:,} for {quoted(source)}" for source, n in lacking), _MOST_NAMED),
        )
