"""Carry into a rebuilt study what people and models ruled, and the review samples.

The result is as if the manifest's files of verdicts were loaded into the old study again, except
that a file which was corrected since does not undo its corrections.

Verdicts of the judge `given` stay if `codes` loaded them. They go with the source or the manifest's
table that they came with, and when a file of the same name is read.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dxduck.common.messages import counted, listed, log, quoted
from dxduck.common.terms import term
from dxduck.db.database import Database
from dxduck.db.engine import Engine
from dxduck.read.cells.table import Origin
from dxduck.store import judges, provenance
from dxduck.store.file import StudyFile
from dxduck.store.judges import GIVEN, OFFLINE_KINDS


@dataclass(frozen=True)
class _File:
    file_id: int
    origin: Origin
    options: dict[str, Any]

    def add_to(self, database: Database) -> int:
        return provenance.add_file(database, self.origin, "verdicts", self.options)


def mark_given_files(draft: StudyFile) -> None:
    """Tell the next build that the manifest read these, so that they can go with their table."""
    with draft.locked() as database, draft.transaction(database):
        database.run("keep.mark_given_files")


def keep_judges(old: Database, draft: StudyFile, replaced: Collection[str]) -> None:
    """`replaced` names the judges whose files the manifest reads with `replace`."""
    known = judges.all_judges(old).values()
    named = [each for each in known if each.judge != GIVEN and each.kind not in OFFLINE_KINDS]
    samples = old.query("keep.review_samples")  # a draw comes before its judge's first verdict
    if not named and samples.empty and not _files(old, GIVEN):
        return
    with draft.changing() as database:
        for judge in named:
            is_auditor = (samples["judge"] == judge.judge).any()
            if is_auditor or old.value("judges.has_rulings", judge=judge.judge):
                judges.register(database, judge.judge, judge.kind, judge.model, judge.prompt)
                _keep_rulings(old, database, judge.judge, judge.judge in replaced)
        _keep_given(old, database)
        with database.given(samples):
            database.run("keep.add_review_samples")
        with database.given(old.query("keep.review_frames")):
            database.run("keep.add_review_frames")
        with database.given(old.query("keep.judges")):
            database.run("keep.restore_dates")
        database.run("judges.touch")


def tell_changed_judges(old: Engine, new: Engine, manifest: Path) -> None:
    before, after = judges.all_judges(old), judges.all_judges(new)
    if gone := [name for name in before if name not in after]:
        log.warning("%s lacks the verdicts of %s, so they no longer count.", manifest, listed(gone))
    if [name for name in before if name in after] != [name for name in after if name in before]:
        log.warning("The judges' order is now %s. `order` in [judges] sets it.", listed(after))


def _files(database: Database, judge: str) -> list[_File]:
    """Return a judge's files of verdicts, in the order in which they were loaded."""
    files = [
        _File(file_id, Origin(name, sha256, False, n_rows, n_filtered), json.loads(options))
        for file_id, name, sha256, n_rows, n_filtered, options in database.run("keep.verdict_files")
    ]
    return [file for file in files if file.options.get("judge", GIVEN) == judge]


def _keep_rulings(old: Database, database: Database, judge: str, is_replaced: bool) -> None:
    read, files = _files(database, judge), _files(old, judge)
    names = {file.origin.name for file in read}
    if len(unfiled := old.query("keep.rulings", judge=judge, file_id=None)):
        _merge(database, judge, unfiled, None, read)
        _tell_kept(int(unfiled["is_match"].count()), judge, None)
    for place, file in enumerate(files):
        name = file.origin.name
        rulings = old.query("keep.rulings", judge=judge, file_id=file.file_id)
        corrected = _corrected_by(file, files[:place], read)
        standing = [each for each in read if each not in corrected]
        file_id = file.add_to(database)
        n_corrections = _merge(database, judge, rulings, file_id, standing)
        [(n_kept, n_overridden)] = database.run("keep.after_merge", file_id=file_id)
        _tell_overridden(n_overridden, judge, name)
        if name in names and is_replaced:
            database.run("keep.drop_rulings", file_id=file_id)
            _tell_dropped(n_kept, judge, name)
        elif name in names and n_kept:
            log.warning(
                "%s no longer gives %s of %s that it gave before. Those stand; "
                "`replace = true` in its table drops them.",
                name,
                counted(n_kept, "verdict"),
                quoted(judge),
            )
        else:
            _tell_kept(n_kept, judge, name)
        if n_corrections:
            log.warning(
                "%s was loaded after %s, and still overrides %s there. "
                "`dxduck codes --remove` takes it out of the study.",
                name,
                listed([each.origin.name for each in corrected]),
                counted(n_corrections, "verdict"),
            )
    database.run("codes.settle_files", judge=judge, file=None, file_id=None)


def _corrected_by(file: _File, earlier: Sequence[_File], read: Sequence[_File]) -> list[_File]:
    """Return those of the manifest's files that had been loaded, unchanged, before this one."""
    if any(
        each.origin.name == file.origin.name or each.origin.sha256 == file.origin.sha256
        for each in read
    ):
        return []  # the manifest has its own reading of it
    # Older versions recorded no `after`.
    before = file.options.get("after", [each.origin.sha256 for each in earlier])
    return [each for each in read if each.origin.sha256 in before]


def _merge(
    database: Database,
    judge: str,
    rulings: pd.DataFrame,
    file_id: int | None,
    standing: Sequence[_File],
) -> int:
    judges.stage(database, rulings)
    return judges.merge_staged(
        database, judge, file_id, standing=[file.file_id for file in standing]
    )


def _keep_given(old: Database, database: Database) -> None:
    """These files do not add up under one name, and the manifest's own follow the manifest."""
    if not (files := _files(old, GIVEN)):
        return
    read = {_reading_of(file) for file in _files(database, GIVEN)}
    new, stored = database.query("keep.given_verdicts"), old.query("keep.given_verdicts")
    ruled = dict(zip(_keys(new), new["is_match"], strict=True))
    for file in files:
        name = file.origin.name
        rows = stored[stored["file_id"] == file.file_id]
        now = pd.Series([ruled.get(key) for key in _keys(rows)], rows.index, "boolean")
        _tell_overridden(int((now != rows["is_match"]).sum()), GIVEN, name)
        rows = rows[now.isna()]
        if file.options.get("in_manifest") or _reading_of(file) in read:
            _tell_dropped(len(rows), GIVEN, name)
        elif len(rows):
            file_id = file.add_to(database)
            with database.given(rows):
                database.run("keep.add_given_verdicts", file_id=file_id)
            database.run("store.touch_all")
            _tell_kept(len(rows), GIVEN, name)
    database.run("judges.follow_given")  # now, so that it gets its old date


def _reading_of(file: _File) -> tuple[str, ...]:
    return file.origin.name, *file.options.get("columns", ())


def _keys(verdicts: pd.DataFrame) -> list[tuple[str, str, str]]:
    texts = verdicts[["case_id", "listed", "diagnosis"]].fillna("").to_numpy()
    return [(case, term(text), term(reference)) for case, text, reference in texts]


def _tell_kept(n: int, judge: str, file: str | None) -> None:
    if n:
        whence = f", from {file}" if file else ""
        log.info("Kept the old study's %s of %s%s.", counted(n, "verdict"), quoted(judge), whence)


def _tell_overridden(n: int, judge: str, file: str) -> None:
    if n:
        verdicts = counted(n, "stored verdict")
        log.warning("The manifest overrides %s of %s, from %s.", verdicts, quoted(judge), file)


def _tell_dropped(n: int, judge: str, file: str) -> None:
    if n:
        verdicts = counted(n, "verdict")
        log.warning("The manifest drops %s of %s that %s gave.", verdicts, quoted(judge), file)
