"""Store the long rows that a load has staged, as one or more sources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.option_checks import changed
from dxduck.common.terms import term
from dxduck.db.database import Database
from dxduck.options.preparing import WHOLE_ANSWERS, LoadOptions, member_kind
from dxduck.read.staging.entries import StagedFile
from dxduck.read.staging.graders import grading_headers
from dxduck.store import answer_rulings, folding, provenance, sources, truths
from dxduck.store.cases import store_loaded_attributes
from dxduck.store.sources import Source
from dxduck.store.staged import (
    Staged,
    label_remedy,
    refuse_disagreeing_rows,
    refuse_partial,
    refuse_shared_names,
    refuse_too_many,
    shared_columns,
    warn_of_like_names,
    warn_of_threshold_past_scores,
)


def store_entries(database: Database, files: Sequence[StagedFile], options: LoadOptions) -> None:
    settings = changed(LoadOptions, options)
    if options["layout"] == "counts":  # once its cases are written out
        options = {**options, "layout": "binary"}
    if files[0].has_unshared_cases:
        if options["absent"] == "empty":
            log.warning("Counted cases belong to their own row, so --absent empty does not apply.")
        options = {**options, "absent": "skip"}
    if files[0].is_folded:  # so the study is empty
        options = {**options, "replace": False}
    staged = database.typed(Staged, "load.staged_sources")
    known = sources.all_sources(database)
    refuse_too_many(staged, known, options["replace"])
    refuse_shared_names(staged)
    warn_of_like_names(staged, known)
    if files[0].may_disagree:
        refuse_disagreeing_rows(database, files, options["layout"])

    implied = {file.implied_reference for file in files}
    by_name: dict[str, list[Staged]] = defaultdict(list)
    for each in staged:
        by_name[each.name].append(each)
    if options["replace"] and implied & known.keys():
        replaced = [
            old
            for name in by_name.keys() - implied
            for old in sources.source_or_members(known, name)
        ]
        truths.note_replaced_cases(database, replaced)
    for name, parts in by_name.items():
        if name not in implied:
            _make_room(database, parts, known, options)
    if options["replace"]:
        database.run("sources.drop_orphans")

    if options["layout"] == "binary":
        database.run("load.skip_dictionaries")
    file_ids = []
    for file in files:
        if not file.has_unshared_cases:
            provenance.check_case_order(database, file.origin)
        file_ids.append(provenance.add_file(database, file.origin, "entries", settings))

    is_graded = options["layout"] in WHOLE_ANSWERS and bool(grading_headers(options))
    grader = answer_rulings.register_grader(database, files, options) if is_graded else None

    saved: list[tuple[Staged, int]] = []
    for name, parts in by_name.items():
        if name in implied:
            source_ids = [_save_implied(database, parts[0], known.get(name), files, options)]
        else:
            source_ids = _save(database, parts, known, files, options)
        saved += zip(parts, source_ids, strict=True)
    if files[0].is_folded:
        ids = {each.source: source_id for each, source_id in saved}
        folding.fold(database, ids, str(files[0].implied_reference), file_ids[0])
    else:
        for each, source_id in saved:
            _store_rows(database, each, source_id, file_ids, options)
            if grader:
                database.run(
                    "answer_rulings.store_graded",
                    judge=grader,
                    reference=files[0].implied_reference,
                    id=source_id,
                    source=each.source,
                    file_ids=file_ids,
                )
        database.run("load.drop_staged")
    if options["attribute"]:
        store_loaded_attributes(database, [file.origin for file in files], options)
    sources.check_members(database)
    if options["replace"]:
        sources.drop_orphans(database)


def _store_rows(
    database: Database, staged: Staged, source_id: int, file_ids: list[int], options: LoadOptions
) -> None:
    is_due = {
        "load.store": True,
        "prose.store": options["layout"] in WHOLE_ANSWERS,
        "per_answer.store": options["measure"] or options["confidence"],
        "results.store": staged.n_indeterminate,
        "alternatives.store": options["alternatives"],
    }
    for name in filter(is_due.get, is_due):
        database.run(
            name,
            id=source_id,
            source=staged.source,
            file_ids=file_ids,
            separator=options["alternatives"],
        )


def _make_room(
    database: Database, parts: Sequence[Staged], known: Mapping[str, Source], options: LoadOptions
) -> None:
    """Clear what bears the names that a source or panel needs, unless it only gains members."""
    name = parts[0].name
    kind = member_kind(options)
    reloaded = [known[each.source] for each in parts if each.source in known]
    others = [old for old in sources.source_or_members(known, name) if old not in reloaded]
    for old in (*reloaded, *others):
        if old.layout in ("combined", "judge", "cohort"):
            raise DxduckError(
                f"{quoted(old.source)} is derived from other sources. Use another name."
            )
    if not options["replace"]:
        if reloaded or any(old.source == name or old.member_kind != kind for old in others):
            raise DxduckError(
                f"The study has a source {quoted(reloaded[0].source if reloaded else name)}. "
                f"Add --replace to load over {f'all of {quoted(name)}' if kind else 'it'}, "
                "or name another with --source."
            )
        return
    if not kind and _is_one_of_several(known, name):
        database.run("sources.clear_rows", id=known[name].source_id)
        return
    if any(old.has_settings for old in (*reloaded, *others)):
        log.warning("The earlier cut-off and --only of %s no longer apply.", quoted(name))
    for old in reloaded:
        database.run("sources.clear", id=old.source_id)
    for old in others:
        sources.drop(database, old)
    if gone := [old.source for old in others if old.source != name]:
        log.warning("--replace removes %s, which this load lacks.", listed(gone))


def _is_one_of_several(known: Mapping[str, Source], name: str) -> bool:
    """Such a member keeps its cut-off and --only when replaced, or its panel's mean would mix."""
    panel = known[name].member_of if name in known else None
    return panel is not None and len(sources.source_or_members(known, panel)) > 1


def _save(
    database: Database,
    parts: Sequence[Staged],
    known: Mapping[str, Source],
    files: Sequence[StagedFile],
    options: LoadOptions,
) -> list[int]:
    """Save a source, or the members of a panel, all with the same settings."""
    name = parts[0].name
    kind = member_kind(options)
    old = next(iter(sources.source_or_members(known, name)), None)
    role, absent = _role_and_absent(name, old, options)
    for each in parts:
        refuse_partial(database, each, files)
    its_files = [files[number - 1] for each in parts for number in each.file_numbers]
    columns = shared_columns(its_files)
    # A source that lists nothing still has the columns, and its misses still count.
    listing = [each for each in parts if each.n_entries]
    orders = {(each.n_ranks > 0, each.n_scores > 0) for each in listing}
    if len(orders) > 1:
        raise DxduckError(
            f"Only some {kind}s of {quoted(name)} have ranks or scores. Give them to all or none."
        )
    [(has_ranks, has_scores)] = orders or [(its_files[0].has_ranks, its_files[0].has_scores)]
    if options["lower_is_better"] and not has_scores:
        raise DxduckError(f"--lower-is-better needs scores, and {quoted(name)} has none.")

    keeps_settings = not kind and _is_one_of_several(known, name)
    source_ids = []
    for each in parts:
        source_id = sources.save(
            database,
            each.source,
            known[each.source].source_id if each.source in known else None,
            role=role,
            absent=absent,
            layout=options["layout"],
            has_ranks=has_ranks,
            has_scores=has_scores,
            is_lower_better=options["lower_is_better"],
        )
        sources.set_scope(database, source_id, "columns", columns)
        if options["only"] or not keeps_settings:
            sources.set_scope(database, source_id, "only", options["only"] or ())
        if kind:
            database.run(
                "sources.join_panel", id=source_id, panel=name, member=each.member, kind=kind
            )
        source_ids.append(source_id)

    known = sources.all_sources(database)
    saved = sources.source_or_members(known, name)
    if panel := saved[0].member_of:
        _refuse_unlike_members(sources.source_or_members(known, panel))
    added = [source for source in saved if source.source_id in source_ids]
    _announce(name, parts, added[0], len(saved))
    if old and len(saved) > len(added):
        _follow_panel(database, added, old, options)
    elif old and keeps_settings:
        _keep_settings(database, old, options)
    elif options["threshold"] is None and options["top"] is None:
        _set_default_cutoff(database, name, parts, options)
    if options["threshold"] is not None or options["top"] is not None:
        for source in added:
            sources.cut_off(database, source, options["threshold"], options["top"])
        warn_of_threshold_past_scores(parts, options)
    if role == "reference" and options["layout"] not in ("matrix", "scores", "binary"):
        truths.warn_of_healthy(database, name)
        is_cut = options["threshold"] is not None or options["top"] is not None
        if has_scores and not is_cut and not options["lower_is_better"]:
            truths.settle_zero_scores(database, added[0])
    return source_ids


def _role_and_absent(name: str, old: Source | None, options: LoadOptions) -> tuple[str, str]:
    kind = member_kind(options)
    layout = options["layout"]
    role = options["role"] or (old.role if old and layout != "hit-rank" else "test")
    if role == "reference" and kind:
        sources.refuse_mean_reference(name, kind)
    if role == "reference" and old and old.source == name and old.member_of and old.member_kind:
        sources.refuse_mean_reference(old.member_of, old.member_kind)
    if old and old.role == role and kind in (None, old.member_kind):
        return role, options["absent"] or old.absent
    # A reader with no row for a case did not read it.
    default = "skip" if kind == "reader" else sources.default_absent(role, layout)
    return role, options["absent"] or default


def _announce(name: str, parts: Sequence[Staged], source: Source, n_members: int) -> None:
    what = "reference" if source.role == "reference" else "test source"
    if parts[0].member and source.member_kind:
        what += f", the mean of {counted(n_members, source.member_kind)}"
        what += f" ({len(parts):,} new)" if len(parts) < n_members else ""
    order = "ranked" if source.has_ranks else "unranked"
    if source.has_scores:
        order = "scored"
    fate = "misses" if source.absent == "empty" else "skipped"
    log.info(
        "%s: %s, %s, %s%s.",
        quoted(name),
        what,
        counted(sum(each.n_entries for each in parts), "entry", "entries"),
        order,
        f"; cases it does not name are {fate}" if source.role == "test" else "",
    )
    if n_blank := sum(each.n_blank for each in parts):
        blanks = counted(n_blank, "reading" if parts[0].member else "case")
        log.warning("%s has a blank score in %s, left unscored.", quoted(name), blanks)
    if n_neither := sum(each.n_indeterminate for each in parts):
        log.warning("%s has %s.", quoted(name), counted(n_neither, "indeterminate result"))


def _refuse_unlike_members(members: Sequence[Source]) -> None:
    first = members[0]
    for other in members[1:]:
        if other.kind_of_output != first.kind_of_output:
            raise DxduckError(
                f"{quoted(other.source)} gives {other.kind_of_output} and {quoted(first.source)} "
                f"{first.kind_of_output}, so they have no mean. "
                "Load them alike, or name another source with --source."
            )
    spellings: dict[str, str] = {}
    for name in (member.source for member in members):
        if (earlier := spellings.setdefault(term(name), name)) != name:
            log.warning(
                "%s and %s count as two %ss.", quoted(earlier), quoted(name), first.member_kind
            )


def _follow_panel(
    database: Database, added: Sequence[Source], earlier: Source, options: LoadOptions
) -> None:
    """Give a panel's new members the cut-off and --only of an earlier one."""
    for source in added:
        database.run(
            "sources.copy_settings",
            id=source.source_id,
            model=earlier.source_id,
            cutoffs=options["threshold"] is None and options["top"] is None,
            only=not options["only"],
        )
    if earlier.has_settings:
        log.warning(
            "Unless given their own, the new %ss take the cut-off and --only of %s.",
            earlier.member_kind,
            quoted(earlier.source),
        )


def _keep_settings(database: Database, old: Source, options: LoadOptions) -> None:
    if options["threshold"] is not None or options["top"] is not None:
        sources.cut_off(database, old, threshold=None, top=None)
    if old.has_settings:
        log.warning("Unless given new ones, %s keeps its cut-off and --only.", quoted(old.source))


def _save_implied(
    database: Database,
    staged: Staged,
    old: sources.Source | None,
    files: Sequence[StagedFile],
    options: LoadOptions,
) -> int:
    """Save the reference that labels or a judge's ranks imply, or join the one there is."""
    layout = {"hit-rank": "judge", "binary": "binary"}.get(options["layout"], "long")
    name = quoted(staged.source)
    if staged.n_blank:
        log.warning("%s is blank in %s, left unscored.", name, counted(staged.n_blank, "case"))
    if staged.n_indeterminate:
        cases = counted(staged.n_indeterminate, "case")
        log.warning("%s is indeterminate in %s, left unscored.", name, cases)
    if old:
        is_test_list = layout == "long" and old.role == "test"
        if old.layout != layout or old.has_scores or old.has_ranks or is_test_list:
            raise DxduckError(
                f"This file's reference would be {name}, which is another source. "
                "Remove or rename that source."
            )
        conflicts = database.run("load.label_conflict", id=old.source_id, source=staged.source)
        if not conflicts:
            if options["replace"] and layout != "judge":
                truths.drop_replaced_labels(database, old)
            database.run("load.reuse_labels", id=old.source_id, source=staged.source)
            return old.source_id
        if not options["replace"]:
            number, row, case, n_cases = conflicts[0]
            raise DxduckError(
                f"{files[number - 1].origin.place(row)}: the label of case {quoted(case)} differs "
                f"from the stored reference {name}. "
                + label_remedy(n_cases, "Correct it, or add --replace.")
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
    sources.set_scope(database, source_id, "columns", files[staged.file_numbers[0] - 1].columns)
    if layout != "judge":
        n_cases = database.value("truths.positive_cases", source=staged.source)
        cases = counted(n_cases, "positive case" if layout == "binary" else "case")
        log.info("%s: reference, %s.", name, cases)
    return source_id


def _set_default_cutoff(
    database: Database, name: str, parts: Sequence[Staged], options: LoadOptions
) -> None:
    bounds = [bound for each in parts if each.n_scores for bound in (each.lowest, each.highest)]
    if options["layout"] not in ("scores", "binary") or not bounds:
        return
    if all(0 <= (-bound if options["lower_is_better"] else bound) <= 1 for bound in bounds):
        sources.cut_at_even_odds(database, name, all(each.is_yes_or_no for each in parts))
    else:
        log.warning(
            "%s has scores outside 0 to 1, so it has no cut-off. Areas work; sensitivity "
            "and the like stay empty until `dxduck cutoff` sets one.",
            quoted(name),
        )
