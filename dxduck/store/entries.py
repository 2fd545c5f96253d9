"""Store the long rows that a load has staged, as one or more sources."""

from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.common import limits
from dxduck.common.messages import DxduckError, counted, log, quoted
from dxduck.db.database import Database
from dxduck.options.checking import changed
from dxduck.options.preparing import LoadOptions
from dxduck.read.staging import StagedFile
from dxduck.store import provenance, sources


@dataclass(frozen=True)
class _Staged:
    """What a load has staged for one source."""

    source: str
    n_entries: int
    n_ranks: int
    n_scores: int
    n_blank: int
    lowest: float  # score; None if n_scores is 0
    highest: float
    file_numbers: Sequence[int]


def store_entries(database: Database, files: Sequence[StagedFile], options: LoadOptions) -> None:
    names = [file.origin.name for file in files]
    staged = database.typed(_Staged, "load.staged_sources")
    if len(staged) > limits.SOURCES:
        raise DxduckError(
            f"--source-column gives {len(staged):,} sources; the limit is {limits.SOURCES:,}."
        )
    if options["layout"] != "long":
        _refuse_disagreeing_rows(database, names, options["layout"])

    known = sources.all_sources(database)
    implied = {file.implied_reference for file in files}
    replaced = [known[each.source] for each in staged if each.source in known]
    replaced = [old for old in replaced if old.source not in implied]
    for old in replaced:
        _clear(database, old, options)
    if replaced:
        database.run("sources.drop_orphans")

    settings = changed(LoadOptions, options)
    file_ids = []
    for file in files:
        provenance.check_case_order(database, file.origin)
        file_ids.append(provenance.add_file(database, file.origin, "entries", settings))

    for each in staged:
        own_files = [files[number - 1] for number in each.file_numbers]
        if each.source in implied:
            source_id = _save_implied(database, each, known.get(each.source), own_files, options)
        else:
            _refuse_partial(database, each, names)
            source_id = _save(database, each, known.get(each.source), own_files, options)
        database.run("load.store", id=source_id, source=each.source, file_ids=file_ids)
        if each.source not in implied:
            _set_usual_output(database, each, options)
    database.run("load.drop_staged")
    sources.check_members(database)
    if options["replace"]:
        sources.drop_orphans(database)


def _clear(database: Database, old: sources.Source, options: LoadOptions) -> None:
    if old.layout in ("combined", "judge", "cohort"):
        raise DxduckError(f"{quoted(old.source)} is derived from other sources. Use another name.")
    if not options["replace"]:
        raise DxduckError(
            f"The study has a source {quoted(old.source)}. "
            "Add --replace to load over it, or name another with --source."
        )
    if old.has_settings:
        log.warning("The earlier cut-off and --only of %s no longer apply.", quoted(old.source))
    database.run("sources.clear", id=old.source_id)


def _save(
    database: Database,
    staged: _Staged,
    old: sources.Source | None,
    files: Sequence[StagedFile],
    options: LoadOptions,
) -> int:
    role = options["role"] or (old.role if old and options["layout"] != "hit-rank" else "test")
    absent = options["absent"] or (
        old.absent if old and old.role == role else sources.default_absent(role, options["layout"])
    )
    # A source that lists nothing still has the columns, and its misses still count.
    has_ranks = staged.n_ranks > 0 if staged.n_entries else files[0].has_ranks
    has_scores = staged.n_scores > 0 if staged.n_entries else files[0].has_scores
    if options["lower_is_better"] and not has_scores:
        raise DxduckError(f"--lower-is-better needs scores, and {quoted(staged.source)} has none.")
    source_id = sources.save(
        database,
        staged.source,
        old.source_id if old else None,
        role=role,
        absent=absent,
        layout=options["layout"],
        has_ranks=has_ranks,
        has_scores=has_scores,
        is_lower_better=options["lower_is_better"],
    )
    for file in files[1:]:
        if sorted(file.columns) != sorted(files[0].columns):
            raise DxduckError(
                f"{file.origin.name} and {files[0].origin.name} have different diagnosis columns. "
                "Give them the same ones, or load them as two sources."
            )
    sources.set_scope(database, source_id, "columns", files[0].columns)
    sources.set_scope(database, source_id, "only", options["only"] or ())
    log.info(
        "%s: %s, %s, %s%s.",
        quoted(staged.source),
        "reference" if role == "reference" else "test source",
        counted(staged.n_entries, "entry", "entries"),
        "scored" if has_scores else "ranked" if has_ranks else "unranked",
        f"; cases it does not name are {'misses' if absent == 'empty' else 'skipped'}"
        if role == "test"
        else "",
    )
    if staged.n_blank:
        log.warning(
            "%s has a blank score in %s, left unscored.",
            quoted(staged.source),
            counted(staged.n_blank, "case"),
        )
    return source_id


def _save_implied(
    database: Database,
    staged: _Staged,
    old: sources.Source | None,
    files: Sequence[StagedFile],
    options: LoadOptions,
) -> int:
    """Save the reference that a binary or hit-rank file implies, or join the one there is."""
    layout = "judge" if options["layout"] == "hit-rank" else "binary"
    name = quoted(staged.source)
    if staged.n_blank:
        log.warning("%s is blank in %s, left unscored.", name, counted(staged.n_blank, "case"))
    if old:
        if old.layout != layout or old.has_scores:
            raise DxduckError(
                f"This file's reference would be {name}, which is another source. "
                "Remove or rename that source."
            )
        conflicts = database.run("load.label_conflict", id=old.source_id, source=staged.source)
        if not conflicts:
            database.run("load.reuse_labels", id=old.source_id, source=staged.source)
            return old.source_id
        if not options["replace"]:
            row, case = conflicts[0]
            raise DxduckError(
                f"{files[0].origin.name}, row {row}: the label of case {quoted(case)} differs "
                f"from the stored reference {name}. Correct it, or add --replace."
            )
        log.warning("This file's labels replace the reference %s, for every source.", name)
        database.run("sources.clear", id=old.source_id)
    source_id = sources.save(
        database,
        staged.source,
        old.source_id if old else None,
        role="reference",
        absent="skip",
        layout=layout,
        has_ranks=False,
        has_scores=False,
    )
    sources.set_scope(database, source_id, "columns", files[0].columns)
    if layout == "binary":
        log.info("%s: reference, %s.", name, counted(staged.n_entries, "positive case"))
    return source_id


def _set_usual_output(database: Database, staged: _Staged, options: LoadOptions) -> None:
    threshold = options["threshold"]
    if threshold is None and options["top"] is None:
        if options["layout"] not in ("scores", "binary") or not staged.n_scores:
            return
        lowest, highest = staged.lowest, staged.highest
        if options["lower_is_better"]:
            lowest, highest = -highest, -lowest
        if lowest < 0 or highest > 1:
            log.warning(
                "%s has scores outside 0 to 1, so it has no cut-off. Areas work; sensitivity "
                "and the like stay empty until `dxduck cutoff` sets one.",
                quoted(staged.source),
            )
            return
        threshold = 0.5
        log.warning("%s is cut off at 0.5; `dxduck cutoff` changes that.", quoted(staged.source))
    sources.set_cutoff(database, staged.source, threshold, options["top"], None)


def _refuse_partial(database: Database, staged: _Staged, files: Sequence[str]) -> None:
    for column, n_given in (("rank", staged.n_ranks), ("score", staged.n_scores)):
        if 0 < n_given < staged.n_entries:
            [(number, row)] = database.run("load.first_gap", source=staged.source, column=column)
            raise DxduckError(
                f"{files[number - 1]}, row {row}: no {column}, though other entries of "
                f"{quoted(staged.source)} have one. Fill it in, or give --{column} none."
            )


def _refuse_disagreeing_rows(database: Database, files: Sequence[str], layout: str) -> None:
    for case, number, row, other_number, other_row in database.run("load.disagreeing_rows"):
        other = "" if number == other_number else f"{files[other_number - 1]}, "
        hint = "; for a row per diagnosis, use --layout long" if layout == "list" else ""
        raise DxduckError(
            f"{files[number - 1]}, row {row} and {other}row {other_row} disagree about case "
            f"{quoted(case)}. If they are different readers or runs, name that column with "
            f"--source-column{hint}."
        )
