"""A study in its DuckDB file: the Python API that the command line wraps.

The readers, Great Expectations and matplotlib are slow to import, so methods import them.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

import pandas as pd

from dxduck.analysis import inventory
from dxduck.analysis.selection import as_list
from dxduck.common.messages import DxduckError, log, quoted, require_choice
from dxduck.common.option_checks import changed, checked, settled
from dxduck.common.output import replacing
from dxduck.db.database import Database
from dxduck.judging.journal import Journals
from dxduck.options.declaration import FilePath
from dxduck.options.delivering import ExportOptions, PublishOptions, ReportOptions
from dxduck.options.judging import (
    JudgeOptions,
    ModelOptions,
    OntologyOptions,
    ReviewOptions,
    VerdictOptions,
)
from dxduck.options.preparing import (
    AttributeOptions,
    CodeOptions,
    CohortOptions,
    CombineOptions,
    CutoffOptions,
    DesignOptions,
    JudgesOptions,
    LoadOptions,
    SetOptions,
    ValidateOptions,
)
from dxduck.options.shared import Restricting
from dxduck.store import chosen, combining, declaring, design, effects, judges, sources
from dxduck.store.file import StudyFile
from dxduck.store.judges import OFFLINE_KINDS
from dxduck.store.schema import SnapshotError
from dxduck.study.analysis import Analysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dxduck.read.files.inputs import Data


class Study(Analysis):
    """Each method opens the file and closes it again, so no lock outlives a call."""

    def __init__(self, path: FilePath, *, memory_limit: str | None = None) -> None:
        self.path = Path(path)
        self._whole = StudyFile(self.path, memory_limit)
        self.journals = Journals(self.path)

    def __repr__(self) -> str:
        wheres = "".join(f".where({condition!r})" for condition in self.conditions)
        return f"dxduck.open({str(self.path)!r}){wheres}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the temporary copies that serve `judge`, or another version's file."""
        self._whole.close()

    def reading(self) -> AbstractContextManager[Database]:
        return self._whole.reading()

    def judged_by(self, judges: Sequence[str]) -> AbstractContextManager[Database]:
        return self._whole.judged_by(judges)

    @checked
    def sql(self, query: str, **options: Unpack[Restricting]) -> pd.DataFrame:
        """Run one read-only query on the study, or on a snapshot that `publish` wrote."""
        if not (self.path / "snapshot.parquet").is_file():
            with suppress(SnapshotError):
                return super().sql(query, **options)
        from dxduck.share import snapshot

        if self.conditions or options["where"] is not None or options["judge"]:
            raise DxduckError(
                f"{self.path} is a snapshot, which --where and --judge cannot score anew. "
                "Filter its views counts and lists in the query, or name the study."
            )
        with snapshot.reading(self.path, self._whole.memory_limit) as database:
            return database.ask(query)

    @checked
    def load(self, *files: "Data | Sequence[Data]", **options: Unpack[LoadOptions]) -> pd.DataFrame:
        """Add sources from files, folders or DataFrames, and return all sources."""
        from dxduck.study.loading import load

        return load(self._file, files, options)

    @checked
    def cases(self, file: "Data", **options: Unpack[AttributeOptions]) -> pd.DataFrame:
        """Add cases and their attributes, and return the attributes that the study has."""
        from dxduck.read.staging.attributes import stage_attributes
        from dxduck.store.cases import store_cases

        with self._file.locked(create=True) as database:
            origin = stage_attributes(database, file, options)
            with self._file.change(database, stays_folded=True):
                store_cases(database, origin, options)
            return database.query("subgroups.attributes")

    @checked
    def codes(self, file: "Data | None" = None, **options: Unpack[CodeOptions]) -> pd.DataFrame:
        """Add or remove a coding file, or set the credit; return the study's coding."""
        from dxduck.judging.review_return import store_review
        from dxduck.read.checks.misfits import refuse_code_misfits
        from dxduck.read.staging.code_files import KINDS, stage_codes
        from dxduck.store import codes

        kind = options["kind"] or ""
        remove = options["remove"]
        sets_credit = options["credit"] is not None or options["max_steps"] is not None
        judge = None if options["judge"] == judges.GIVEN else options["judge"]
        if options["min_grade"] is not None and (judge is None or file is None):
            raise DxduckError("--min-grade is applied as a file is read with --judge NAME.")
        refuse_code_misfits(options, has_file=file is not None)
        if file is None and not remove and kind and not sets_credit:
            raise DxduckError(f"Name the file of {kind}, or give --remove.")
        if file is None and not remove and not sets_credit:
            with self.reading() as database:
                return inventory.coding(database)
        if file is not None or remove:
            require_choice("--kind", kind, KINDS)
        added = None if remove else file
        with self._file.locked(create=added is not None) as database:
            origin = (
                None
                if added is None
                else stage_codes(database, added, kind, options, judge is not None)
            )
            with self._file.change(database):
                if origin and judge is not None:
                    store_review(database, origin, judge, options)
                elif origin:
                    codes.store_codes(database, origin, kind, options["column"], options["replace"])
                elif remove:
                    codes.remove_codes(database, kind, None if file is None else str(file), judge)
                if sets_credit:
                    codes.set_credit(database, options["credit"], options["max_steps"])
            if origin and kind == "verdicts":
                codes.warn_of_unused_verdicts(database, origin)
            if origin and kind == "parents" and database.value("codes.credit") == "none":
                log.warning("The hierarchy earns nothing until --credit is set.")
            return inventory.coding(database)

    @checked
    def judges(self, *, show: str = "judges", **options: Unpack[JudgesOptions]) -> pd.DataFrame:
        """Order or remove judges. Return them in order, or with show="agreement" each two."""
        require_choice("--show", show, ("judges", "agreement"))
        if options["remove"] or options["order"] is not None:
            with self._file.changing() as database:
                for name in options["remove"]:
                    judges.remove(database, name)
                if options["order"] is not None:
                    judges.set_order(database, options["order"])
        with self.restricted() as engine:
            return engine.query("judges.listing" if show == "judges" else "judges.agreement")

    @checked
    def cutoff(self, source: str, **options: Unpack[CutoffOptions]) -> pd.DataFrame:
        """Set, or clear, the usual output of a source or of one of its diagnoses."""
        threshold, top = options["threshold"], options["top"]
        if options["clear"] == (threshold is not None or top is not None):
            raise DxduckError("Give --threshold, --top or both; or else --clear.")
        with self._file.changing(stays_folded=True) as database:
            _cut_off(database, source, options)
        return self.sources()

    @checked
    def set(self, source: str, **options: Unpack[SetOptions]) -> pd.DataFrame:
        """Change how a loaded source is read. `only=[]` lifts an earlier `only`."""
        scope = None if options["only"] is None else as_list(options["only"])
        with self._file.locked() as database:
            with self._file.change(database):
                effects.tell_of_only(database, source, scope)
                sources.set_reading(database, source, options["role"], options["absent"], scope)
            effects.tell_of_reading(database, source, options)
            sources.warn_of_unseen_only(database)
            return inventory.sources(database)

    @checked
    def combine(
        self, name: str, *members: str | Sequence[str], **options: Unpack[CombineOptions]
    ) -> pd.DataFrame:
        """Add a source that follows its members: a union, intersection, vote, fusion or mean."""
        names = [each for member in members for each in as_list(member)]
        with self._file.locked() as database:
            with self._file.change(database):
                combining.combine(database, name, names, **options)
            effects.tell_of_uncombined(database, name)
            return inventory.sources(database)

    @checked
    def cohort(self, name: str, condition: str, **options: Unpack[CohortOptions]) -> pd.DataFrame:
        """Add a reference that follows another, on the cases whose attributes meet a condition."""
        from dxduck.store.cohorts import add_cohort

        with self._file.changing() as database:
            add_cohort(database, name, condition, **options)
        return self.sources()

    @checked
    def design(self, **options: Unpack[DesignOptions]) -> pd.DataFrame:
        """Declare how the cases were drawn. Return each reference's effective number of cases."""
        if changed(DesignOptions, options):
            # Not counted as a change, so that the study's validation stays current.
            with self._file.locked() as database, self._file.transaction(database):
                declaring.declare(database, options)
        with self._file.reading() as database:
            log.info(design.declared(database).sentence or "The study declares no design.")
            return design.described(database)

    @checked
    def judge(self, **options: Unpack[JudgeOptions]) -> pd.DataFrame:
        """Let the rules, an ontology or a model judge the free text. Return each one's counts.

        `n_unanswered` counts what is left with no verdict. A dry run returns one `request`.
        """
        from dxduck.judging.by_model import judge_by_model
        from dxduck.judging.by_rules import judge_by_rules
        from dxduck.judging.ontology.judge import judge_by_ontology

        offline = next((f"--{kind}" for kind in OFFLINE_KINDS if options.get(kind)), None)
        if (offline is None) == (options["server"] is None):
            raise DxduckError("Give --ontology or --rules, or else --server and --model.")
        if changed(OntologyOptions, options) and not options["ontology"]:
            raise DxduckError(
                "--credit and --max-steps need --ontology. For codes with a hierarchy of their "
                "own, `dxduck codes` takes them."
            )
        if not offline:
            return judge_by_model(self._file, self.journals, options)
        for name in changed(ModelOptions, options):
            flag = f"--{name.replace('_', '-')}"
            raise DxduckError(f"{flag} is for a model, so {offline} takes none.")
        outcomes = [judge_by_ontology(self._file, options)] if options["ontology"] else []
        if options["rules"]:
            outcomes.append(judge_by_rules(self._file))
        return pd.concat(outcomes, ignore_index=True)

    @checked
    def review(self, output: FilePath, **options: Unpack[ReviewOptions]) -> pd.DataFrame:
        """Write a blinded verdicts file for a person to fill in, and return its rows."""
        from dxduck.judging.review import write_review

        return write_review(self._file, Path(output), options)

    @checked
    def verdicts(
        self, file: "Data | None" = None, **options: Unpack[VerdictOptions]
    ) -> pd.DataFrame:
        """Add or remove a person's verdicts, and return the judges."""
        self.codes(file, kind="verdicts", **options)
        return self.judges()

    def upgrade(self) -> bool:
        """Bring another version's file up to date, and return whether it needed that.

        Example:
            dxduck.open('demo.duckdb').upgrade()
        """
        return self._file.upgrade()

    def remove(self, source: str) -> pd.DataFrame:
        """Remove a source, and return those that are left.

        Example:
            dxduck.open('demo.duckdb').remove('program and physicians')
        """
        with self._file.changing() as database:
            sources.remove(database, source)
        return self.sources()

    @checked
    def validate(self, **options: Unpack[ValidateOptions]) -> pd.DataFrame:
        """Run the expectations, store the results, and return the view validation."""
        with self._file.locked():  # fail before the slow import
            pass
        from dxduck.present.formats import to_csv
        from dxduck.validation import built_in, run

        suite, draft_aliases = options["suite"], options["draft_aliases"]
        suites = [suite] if isinstance(suite, PathLike) else suite
        checks = run.all_checks([Path(path) for path in suites])
        if options["draft_suites"] is not None:
            built_in.copy_to(Path(options["draft_suites"]))
        with self._file.locked() as database, self._file.transaction(database):
            if draft_aliases is not None:
                if Path(draft_aliases).exists():
                    raise DxduckError(f"{draft_aliases} exists, and may hold edits. Name another.")
                with replacing(Path(draft_aliases)) as draft:
                    draft.write_text(to_csv(run.draft_aliases(database)), encoding="utf-8-sig")
                log.info("Wrote %s. Check every row before you load it.", draft_aliases)
            return run.validate(database, checks)

    @checked
    def report(self, output: FilePath, **options: Unpack[ReportOptions]) -> Path:
        """Write the report as .html, .docx, .md or .xlsx."""
        from dxduck.report.write import write_report

        write_report(self, Path(output), options, self.path)
        return Path(output)

    @checked
    def plot(
        self, kind: str, output: FilePath | None = None, **options: Unpack[ReportOptions]
    ) -> "Figure":
        """Draw one of the report's figures; a notebook shows it, `output` saves it."""
        from dxduck.report.write import write_plot

        return write_plot(self, kind, None if output is None else Path(output), options, self.path)

    @checked
    def publish(self, output: FilePath, **options: Unpack[PublishOptions]) -> pd.DataFrame:
        """Write a snapshot for BI tools, and return its tables with their sizes."""
        from dxduck.share.publish import publish

        with self.auditing(options) as audit, self.scored(options) as engine:
            return publish(engine, Path(output), options, audit)

    @checked
    def export(self, folder: FilePath, **options: Unpack[ExportOptions]) -> pd.DataFrame:
        """Write the tables and views for PostgreSQL or Spark, and return the files written."""
        from dxduck.share.export import export

        with self._file.reading() as database:
            return export(database, Path(folder), **options)

    @property
    def _file(self) -> StudyFile:
        """The file, for what can only be done to all of it."""
        if self.conditions:
            raise DxduckError(
                "A study under `where` only gives metrics. Change, validate or export the whole "
                "study; `dxduck cohort` stores a condition in it."
            )
        return self._whole

    def _apply(self, source: str, choice: chosen.Choice) -> None:
        bounds = {"threshold": choice.threshold, "top": choice.top, "diagnosis": choice.diagnosis}
        with self._whole.changing(stays_folded=True) as database:
            diagnosis = _cut_off(database, source, settled(CutoffOptions, bounds))
            chosen.remember(database, source, diagnosis, choice)
        with self.reading() as database:
            cutoff = inventory.describe_cutoff(inventory.sources(database), source)
        log.warning("The cut-off of %s is now: %s.", quoted(source), cutoff)


def _cut_off(database: Database, source: str, options: CutoffOptions) -> str | None:
    """Return the diagnosis as the source spells it."""
    if options["diagnosis"] is not None:
        options["diagnosis"] = sources.listed_diagnosis(database, source, options["diagnosis"])
    effects.tell_of_cutoff(database, source, options)
    sources.set_cutoff(database, source, options["threshold"], options["top"], options["diagnosis"])
    return options["diagnosis"]


def open(path: FilePath, *, memory_limit: str | None = None) -> Study:
    """Return the study at `path`. The first load creates its file."""
    return Study(path, memory_limit=memory_limit)
