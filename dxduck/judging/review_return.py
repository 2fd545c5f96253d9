"""Hold a file that a review's page saved to the person, study and draw that it was written for."""

from collections.abc import Sequence

from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.options.preparing import CodeOptions
from dxduck.read.cells.table import Origin
from dxduck.read.staging.verdict_files import Stamp
from dxduck.store import codes, judges


def store_review(database: Database, origin: Origin, judge: str, options: CodeOptions) -> None:
    """Store a person's staged verdicts. A file with no stamp is taken on trust."""
    stamps = [Stamp.parse(text, origin.name) for text in origin.stamps]
    if stamps and not options["force"]:
        _refuse_misfit(database, origin, stamps, judge)
    codes.store_rulings(database, origin, judge, options["replace"])
    if any(stamp.is_settling for stamp in stamps):
        _let_decide(database, judge)


def _refuse_misfit(database: Database, origin: Origin, stamps: Sequence[Stamp], judge: str) -> None:
    """A study has no id, and `build` makes it anew, so it is known by holding every staged row."""
    shared = {"comparisons": statement("judging.comparisons").rstrip(";")}
    [(n_rows, n_foreign, first_row)] = database.execute(statement("review.foreign", **shared))
    if n_foreign:
        raise DxduckError(
            f"{origin.name} was saved for another study: this one lacks {n_foreign:,} of its "
            f"{counted(n_rows, 'row')}, first row {first_row}. Load it as the page saved it, since "
            "a spreadsheet changes ids. If only this study's answers or reference have changed "
            "since, --force loads the file, and the rest of it counts."
        )
    for stamp in stamps:
        if stamp.judge != judge:
            raise DxduckError(
                f"{origin.name} is the review of {quoted(stamp.judge)}, not of {quoted(judge)}. "
                f"Give that name to --judge. If {quoted(judge)} did fill it in, give --force."
            )
        if stamp.draw and stamp.draw not in draws(database, judge):
            raise DxduckError(
                f"{origin.name} was saved for a draw that this study does not hold for "
                f"{quoted(judge)}: another took its place, or it was made in another copy. "
                f"Draw it again with `dxduck review --sample {stamp.n_cases} --seed {stamp.seed}`, "
                "and then load the file."
            )


def draws(database: Database, judge: str) -> list[str]:
    """Return a checksum of the cases of each draw, the latest last."""
    return [checksum for (checksum,) in database.run("review.draws", judge=judge)]


def _let_decide(database: Database, judge: str) -> None:
    """A third reviewer would else come after the two, and settle nothing."""
    placed = [name for (name,) in database.run("review.placed_judges") if name != judge]
    judges.set_order(database, [judge, *placed])
    log.info("%s settles disagreements, and so decides first.", quoted(judge))
