"""A first answer from one file, with no study to name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from dxduck.analysis.compare import NotComparableError
from dxduck.analysis.flow import HAS_INDETERMINATE
from dxduck.analysis.selection import select
from dxduck.common.messages import DxduckError, held_notes, log
from dxduck.common.notes import Reminder
from dxduck.common.option_checks import changed, checked, settled
from dxduck.common.scratch import scratch_folder
from dxduck.options.declaration import FilePath, declared
from dxduck.options.evaluating import EvaluateOptions
from dxduck.options.preparing import LoadOptions
from dxduck.options.shared import Clustering
from dxduck.present import blocks
from dxduck.present.flow import both_analyses
from dxduck.present.formats import render
from dxduck.read.files.inputs import Data
from dxduck.store.file import StudyFile
from dxduck.study.loading import load
from dxduck.study.stored import Study

_MOST_COMPARED = 5  # sources; every two of more would fill pages
_NAME_THE_COLUMNS = (
    "Name the column of the truth with --label, and the test's with --score or --diagnosis. For a "
    "truth in a file of its own, use `dxduck load`."
)
_NOTHING_TO_SCORE = f"There is nothing to score. {_NAME_THE_COLUMNS}"
_NOT_KEPT = (
    "A command that a note names needs the study, which --keep saves. Without one, --threshold "
    "sets a cut-off, and --cluster the clusters."
)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The rows of `summary`, `compare` and `indeterminate`. The last two may be empty."""

    summary: pd.DataFrame
    comparison: pd.DataFrame
    indeterminate: pd.DataFrame

    @property
    def tables(self) -> list[tuple[pd.DataFrame, blocks.Layout]]:
        parts: list[tuple[pd.DataFrame, blocks.Layout]] = [
            (self.summary, blocks.summary),
            (self.indeterminate, both_analyses),
            (self.comparison, blocks.tests),
        ]
        return [(rows, layout) for rows, layout in parts if len(rows)]

    def __repr__(self) -> str:
        return "\n".join(render(rows, "table", layout, None) for rows, layout in self.tables)


@checked
def evaluate(
    *files: Data | Sequence[Data],
    output: FilePath | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Load files that hold their own truth, and return the summary and the comparisons.

    `output` names a report to write too.
    """
    keep = None if options["keep"] is None else Path(options["keep"])
    if keep and keep.exists():
        raise DxduckError(f"{keep} exists. Name a new file, or add to it with `dxduck load`.")
    if keep and output is not None and keep.resolve() == Path(output).resolve():
        raise DxduckError(f"{keep} cannot be both the study and its report. Name two files.")
    with scratch_folder() as folder:
        file = StudyFile(keep or folder / "study.duckdb", is_scratch=keep is None)
        sources = _load(file, files, options)
        try:
            return _results(file.path, sources, output, options)
        except BaseException:  # or the corrected command would find the file in its way
            file.path.unlink()
            raise


def _load(
    file: StudyFile, files: Sequence[Data | Sequence[Data]], options: EvaluateOptions
) -> pd.DataFrame:
    load_options = _load_options(options)
    try:
        return load(file, files, load_options, is_only_load=True)
    except DxduckError as error:
        if options["label"] or "layout" in changed(LoadOptions, options):
            raise
        raise DxduckError(f"{error}\n{_NAME_THE_COLUMNS}") from None


def _results(
    path: Path, sources: pd.DataFrame, output: FilePath | None, options: EvaluateOptions
) -> Evaluation:
    if set(sources["role"]) != {"test", "reference"}:
        raise DxduckError(_NOTHING_TO_SCORE)
    inference: Any = {name: options.get(name) for name in declared(Clustering)}
    if options["keep"] is not None and options["cluster"] is not None:
        with Study(path) as study:  # or the next command would take the cases as independent
            study.design(cluster=options["cluster"])
    with Study(path) as study, study.reading():  # held open, so that each step finds it ready
        summary = study.summary(ci=True, **inference)
        indeterminate = pd.DataFrame()
        if summary.attrs[HAS_INDETERMINATE]:
            indeterminate = study.indeterminate(ci=True, **inference)
        found = Evaluation(summary, _compared(study, inference), indeterminate)
        if output is not None:
            log.info("Wrote %s.", study.report(output, **inference))
    if options["keep"] is None and any("`dxduck " in note for note in held_notes()):
        log.warning("%s", Reminder(_NOT_KEPT))
    return found


def _load_options(options: EvaluateOptions) -> LoadOptions:
    given = changed(LoadOptions, options)
    if "layout" not in given and options["score"] and not options["diagnosis"]:
        if not options["label"]:
            raise DxduckError(_NOTHING_TO_SCORE)
        log.info("A --label with --score and no --diagnosis is read as --layout binary.")
        given["layout"] = "binary"
    if options["cluster"] is not None:
        given["attribute"] = list(dict.fromkeys([*options["attribute"], options["cluster"]]))
    return settled(LoadOptions, given)


def _compared(study: Study, inference: Any) -> pd.DataFrame:
    with study.reading() as database:
        n_sources = len(select(database).shown)
    if n_sources > _MOST_COMPARED:
        log.warning("To rank so many sources, --keep the study and run `dxduck leaderboard`.")
    elif n_sources > 1:
        try:
            return study.compare(all=True, **inference)
        except NotComparableError as reason:
            log.warning("There is no comparison: %s", reason)
    return pd.DataFrame()
