"""What a load has staged for each source, and the faults that show only across its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.common.notes import Decisive
from dxduck.common.terms import term
from dxduck.db.database import Database
from dxduck.options.preparing import LoadOptions
from dxduck.read.staging.entries import StagedFile
from dxduck.store.sources import Source

_MANY_CONFLICTS = 5  # more than slips of the hand
# What else a case's several rows may be, in each layout.
_OTHER_MEANINGS = {
    "list": "; for a row per diagnosis, use --layout long",
    "binary": "; if each is a lesion or a visit, make it a case, and --cluster by patient",
}


@dataclass(frozen=True)
class Staged:
    """What a load has staged for one source, or for one member of a panel."""

    source: str
    member: str | None
    n_entries: int
    n_ranks: int
    n_scores: int
    n_blank: int
    n_indeterminate: int
    lowest: float  # score; None if n_scores is 0
    highest: float
    is_yes_or_no: bool  # every score is 0 or 1
    file_numbers: Sequence[int]

    @property
    def name(self) -> str:
        """The name that the user knows it by: its panel's, or its own."""
        return self.source.removesuffix(f"/{self.member}") if self.member else self.source


def refuse_shared_names(staged: Sequence[Staged]) -> None:
    names = Counter(each.source for each in staged)
    names.update({each.name for each in staged if each.member})
    for name, n_bearers in names.items():
        if n_bearers > 1:
            raise DxduckError(f"{quoted(name)} would name two sources of this load. Rename one.")


def warn_of_like_names(staged: Sequence[Staged], known: Mapping[str, Source]) -> None:
    """A name is kept as typed, so a slip of letter case splits a source or a reader in two."""
    first_spellings = {term(name): name for name in known}
    for name in sorted(each.source for each in staged if each.source not in known):
        if (other := first_spellings.setdefault(term(name), name)) != name:
            note = (
                f"{quoted(other)} and {quoted(name)} differ only in letter case, spaces or how a "
                "letter is encoded, and count as two sources. If they are one, spell them alike."
            )
            log.warning("%s", Decisive(note))
            return


def shared_columns(files: Sequence[StagedFile]) -> list[str]:
    for file in files[1:]:
        if sorted(file.columns) != sorted(files[0].columns):
            raise DxduckError(
                f"{file.origin.name} and {files[0].origin.name} have different diagnosis columns. "
                "Give them the same ones, or load them as two sources."
            )
    return files[0].columns


def refuse_partial(database: Database, staged: Staged, files: Sequence[StagedFile]) -> None:
    for column, n_given in (("rank", staged.n_ranks), ("score", staged.n_scores)):
        if 0 < n_given < staged.n_entries:
            [(number, row)] = database.run("load.first_gap", source=staged.source, column=column)
            raise DxduckError(
                f"{files[number - 1].origin.place(row)}: no {column}, though other entries "
                f"of {quoted(staged.source)} have one. Fill it in, or give --{column} none."
            )


def warn_of_threshold_past_scores(parts: Sequence[Staged], options: LoadOptions) -> None:
    """One --threshold serves every classifier of a load, whatever the scale of each."""
    scored = [each for each in parts if each.n_scores]
    if options["layout"] != "binary" or options["threshold"] is None or not scored:
        return
    threshold = -options["threshold"] if options["lower_is_better"] else options["threshold"]
    if min(each.lowest for each in scored) < threshold <= max(each.highest for each in scored):
        return
    calls = "every case" if threshold <= scored[0].lowest else "no case"
    note = (
        f"{quoted(parts[0].name)} calls {calls} positive at --threshold {options['threshold']:g}. "
        "If its scale is another, give it its own with `dxduck cutoff`."
    )
    log.warning("%s", Decisive(note))


def refuse_disagreeing_rows(database: Database, files: Sequence[StagedFile], layout: str) -> None:
    # In a long file a case has many rows, and only its label must agree.
    reference = files[0].implied_reference
    only = reference if layout == "long" else None
    for source, case, n_cases, *places in database.run("load.disagreeing_rows", only=only):
        number, row, other_number, other_row = places
        origin = files[number - 1].origin
        one, other = origin.place(row), files[other_number - 1].origin.place(other_row)
        is_one_file = number == other_number and other.startswith(f"{origin.name}, ")
        if source == reference:
            remedy = label_remedy(n_cases, "Give it one label.")
        elif number != other_number:
            remedy = "If each file is a run or a reader, say so with --each-file."
        else:
            remedy = (
                "If a column tells them apart, name it with --run, --reader or "
                f"--source-column{_OTHER_MEANINGS.get(layout, '')}."
            )
        other = other.removeprefix(f"{origin.name}, ") if is_one_file else other
        raise DxduckError(f"{one} and {other} disagree about case {quoted(case)}. {remedy}")
    if layout != "long":
        _warn_of_merged_rows(database, files, reference)


def label_remedy(n_cases: int, of_a_slip: str) -> str:
    if n_cases < _MANY_CONFLICTS:
        return of_a_slip
    return (
        f"So do the labels of {n_cases - 1:,} more cases, as when files number their cases "
        "differently. Give --case a column that is the same in every file, such as the question's "
        "text, or make one with --query."
    )


def _warn_of_merged_rows(
    database: Database, files: Sequence[StagedFile], reference: str | None
) -> None:
    for case, n_rows, n_cases in database.run("load.merged_rows", reference=reference):
        log.warning(
            "%s: %s that agree count as %s, such as %s. If each row is a lesion or a visit of its "
            "own, give --case a column that tells them apart (or --case-by-order), and make the "
            "patient a cluster with `dxduck design --cluster`.",
            files[0].origin.name,
            counted(n_rows, "row"),
            counted(n_cases, "case"),
            quoted(case),
        )


def refuse_too_many(staged: Sequence[Staged], known: Mapping[str, Source], replace: bool) -> None:
    replaced = {each.name for each in staged} if replace else set()
    kept = {
        old.source for old in known.values() if replaced.isdisjoint((old.source, old.member_of))
    }
    if (n_sources := len(kept | {each.source for each in staged})) > limits.SOURCES:
        raise DxduckError(
            f"This load gives the study {n_sources:,} sources; the limit is {limits.SOURCES:,}. "
            "Check --source-column, --reader and --run, or split the study."
        )
