"""The commands that only read, on a study's file or on another engine.

scipy and sqlglot take a second to import, so the methods that need them import them.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self, Unpack, cast

import pandas as pd

from dxduck.analysis import (
    agreement,
    answer_metrics,
    flow,
    indeterminate,
    inventory,
    notices,
    tables,
)
from dxduck.analysis.access import StudyAccess
from dxduck.analysis.errors import Errors
from dxduck.analysis.frames import cluster_of, design_of, refuse_design
from dxduck.analysis.kind import attach_kinds, kind_of
from dxduck.analysis.optimism import optimism_of_sources
from dxduck.analysis.selection import (
    Names,
    Pair,
    Selection,
    against_one_reference,
    as_list,
    check_for_panels,
    members_of,
    refuse_panels,
    select,
)
from dxduck.common.messages import DxduckError, gathering_notes, log, require_choice
from dxduck.common.option_checks import checked, picked, settled
from dxduck.common.unused_options import note_unused, refuse_unused
from dxduck.db.engine import Engine
from dxduck.metrics import registry
from dxduck.metrics.metric import Metric
from dxduck.options.analysing import (
    AgreementOptions,
    ClaimsOptions,
    CompareOptions,
    CurveOptions,
    DiagnosesOptions,
    DiffOptions,
    ErrorsOptions,
    Estimating,
    IndeterminateOptions,
    LeaderboardOptions,
    OnCurveOptions,
    QueryTestOptions,
    SummaryOptions,
    ThresholdOptions,
)
from dxduck.options.planning import PlanOptions
from dxduck.options.shared import LEVEL, Against, Regions, Restricting, Selecting
from dxduck.store.chosen import Choice
from dxduck.store.names import with_names

if TYPE_CHECKING:
    from dxduck.analysis.audit import Audit
    from dxduck.analysis.compare import Question
    from dxduck.analysis.intervals import Intervals
    from dxduck.analysis.leaderboard import Leaderboard

# What the report, the manifest and the commands use. Releases had these names, so they stay.
_NOT_FOR_COMPLETION = {
    *("auditing", "conditions", "journals", "judged_by", "leaderboards", "ranked", "reading"),
    *("restricted", "scored"),
}


class Analysis(StudyAccess):
    """Methods carry the commands' names, take their flags, and return DataFrames."""

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _NOT_FOR_COMPLETION]

    def where(self, condition: str) -> Self:
        """Return the study as if it held only the cases whose attributes meet a condition.

        Example:
            dxduck.open('demo.duckdb').where('age >= 65').summary()
        """
        cohort = copy(self)
        cohort.conditions = (*self.conditions, condition)
        return cohort

    def sources(self) -> pd.DataFrame:
        """List the sources, with their settings and provenance.

        Example:
            dxduck.open('demo.duckdb').sources()
        """
        with self.restricted() as engine:
            return inventory.sources(engine)

    @checked
    def sql(self, query: str, **options: Unpack[Restricting]) -> pd.DataFrame:
        """Run one read-only query, written in DuckDB's dialect."""
        with self.scored(options) as engine:
            notices.tell_of_unweighted(engine, query)
            return engine.ask(query)

    @checked
    def summary(self, **options: Unpack[SummaryOptions]) -> pd.DataFrame:
        """Return a row per source and reference: the views summary and auc."""
        regions = registry.requested(options)
        with self.auditing(options) as audit, self._selected(options) as selection:
            intervals = _intervals(options, audit)
            table = partial(tables.summary, intervals=intervals, regions=regions)
            rows = tables.by_group(selection, table, options)
            notes = notices.comparability_notices(selection.engine, selection.pairs)
            notes += answer_metrics.summary_notices(selection)
            left_out = flow.indeterminate_results(selection.engine, selection.pairs)
            kinds = {
                str(reference): kind_of(
                    selection.engine,
                    [pair for pair in selection.shown if pair.reference == reference],
                    n_diagnoses == 1,
                    options["causes"],
                )
                for reference, n_diagnoses in rows.groupby("reference")["n_diagnoses"].max().items()
            }
        attach_kinds(rows, kinds)
        rows.attrs[flow.HAS_INDETERMINATE] = bool(left_out)
        if regions and regions[0].name not in rows:
            raise DxduckError(
                f"{regions[0].name} belongs to one diagnosis, and these lists have several. "
                "`dxduck diagnoses` takes the same option, and gives it for each."
            )
        is_single = rows.groupby("reference")["n_diagnoses"].transform("max") == 1
        notes += notices.reversal_notices(rows[is_single])
        for note in [*notes, *notices.imbalance_notices(rows[is_single])]:
            log.warning("%s", note)
        return rows

    @checked
    def diagnoses(self, **options: Unpack[DiagnosesOptions]) -> pd.DataFrame:
        """Return a row per diagnosis: the views diagnosis_metrics, diagnosis_auc and brier."""
        test, zero_division = options["test"], options["zero_division"]
        regions = registry.requested(options)
        with self.auditing(options) as audit, self._selected(options) as selection:
            intervals = _intervals(options, audit)
            if test and cluster_of(selection.engine, options["cluster"]):
                raise DxduckError(f"{test} cannot honour --cluster; --ci and `dxduck compare` can.")
            if test:
                refuse_design(selection.engine, test, "it takes counts of independent cases")
            if not any(pair.has_lists for pair in selection.pairs):
                raise DxduckError("A judge's ranks name no diagnoses. Use `summary` or `curve`.")
            if test or zero_division is not None:
                refuse_panels(selection.shown, "--test" if test else "--zero-division")
            names = tables.diagnosis_names(selection, as_list(options["diagnosis"]))
            table = partial(tables.diagnoses, intervals=intervals, names=names, regions=regions)
            rows = tables.by_group(selection, table, options)
            rows = with_names(selection.engine, tables.with_tests(rows, test) if test else rows)
        return rows if zero_division is None else tables.with_zeros(rows, zero_division)

    @checked
    def errors(self, **options: Unpack[ErrorsOptions]) -> pd.DataFrame:
        """Return a row per source and case that it got wrong: what it said, and who decided."""
        with self._selected(options) as selection:
            errors = Errors(selection, options["top"], options["diagnosis"])
        return errors.missed_by_all() if options["missed_by_all"] else errors.of_each_source()

    @checked
    def flow(self, *, show: str = "reasons", **options: Unpack[Selecting]) -> pd.DataFrame:
        """Count the cases left out by their "reasons", or the "cells" of results by truths."""
        require_choice("--show", show, ("reasons", "cells"))
        with self.scored(options) as engine:
            selection = select(engine, options["source"], options["reference"])
            for notice in flow.filter_notices(engine):
                log.warning("%s", notice)
            return flow.flow(selection) if show == "reasons" else flow.cells(selection)

    @checked
    def indeterminate(self, **options: Unpack[IndeterminateOptions]) -> pd.DataFrame:
        """Return each classifier's rates on its evaluable cases, and by intention to diagnose."""
        intervals = _intervals(options)
        with self.scored(options) as engine:
            selection = select(engine, options["source"], options["reference"])
            check_for_panels(selection.shown, options)
            notes = notices.study_notices(engine) + flow.reference_notices(engine, selection.pairs)
            notes += notices.design_notices(engine, selection.pairs)
            for note in notes:
                log.warning("%s", note)
            shown = selection.with_members() if options["members"] else selection
            rows = indeterminate.both_analyses(shown, intervals)
        if rows.empty:
            raise DxduckError(
                "No source here calls one diagnosis positive or negative against a reference. "
                "`dxduck load --layout binary --indeterminate` adds one."
            )
        return rows

    @checked
    def curve(self, **options: Unpack[CurveOptions]) -> pd.DataFrame:
        """Return the weighted ROC over scores or ranks, or one diagnosis's ROC."""
        intervals = _intervals(options)
        diagnosis = options["diagnosis"]
        with self._selected(options) as selection:
            sweep = tables.curve_basis(selection, options["basis"], diagnosis is not None)
            if sweep == "rank":
                note_unused(CurveOptions, options, ["resolution"], "every rank is shown")
            name = next(iter(tables.diagnosis_names(selection, as_list(diagnosis))), None)

            def table(part: Selection) -> pd.DataFrame:
                return tables.curve(part, intervals, sweep, name, options["resolution"])

            return tables.by_group(selection, table, options)

    @checked
    def compare(
        self, a: str | None = None, b: str | None = None, **options: Unpack[CompareOptions]
    ) -> pd.DataFrame:
        """Test A against B, or with `all` every two sources; a row per metric."""
        from dxduck.analysis.compare import compare, compare_by_group

        names = [name for name in (a, b) if name is not None]
        if len(names) != (0 if options["all"] else 2):
            raise DxduckError("Name two sources to compare, or give --all and none.")
        if options["source"] and not options["all"]:
            raise DxduckError("--source limits --all. Without that, name A and B alone.")
        question = _question(options)
        names = names or as_list(options["source"])
        if options["intention_to_diagnose"]:
            refuse_unused(CompareOptions, options, ["audit"], "a judge rules on no indeterminate")
            refuse_unused(
                CompareOptions, options, ["by", "bins", "period"], "give each group by --where"
            )
            with self.scored(options) as evaluable:
                pairs = against_one_reference(evaluable, names, options["reference"])
                check_for_panels(pairs, {"fixed_readers": options["fixed_readers"]})
                return with_names(
                    evaluable, indeterminate.compare_intended(evaluable, pairs, question)
                )
        with self.auditing(options) as audit, self._paired(names, options) as (engine, pairs):
            question = replace(question, audit=audit)
            if not tables.is_grouped(options):
                return with_names(engine, compare(engine, pairs, question))
            selection = select(engine, [pair.source for pair in pairs], pairs[0].reference)
            return with_names(engine, compare_by_group(selection, pairs, question, options))

    @checked
    def claims(self, claims: Names, **options: Unpack[ClaimsOptions]) -> pd.DataFrame:
        """Test a protocol's claims, such as "sensitivity('new') > 0.85", each one-sided."""
        from dxduck.analysis.claim_syntax import parse_claim
        from dxduck.analysis.claims import run_claims
        from dxduck.analysis.compare import Question
        from dxduck.stats import Inference

        parsed = [parse_claim(text) for text in as_list(claims) or [""]]
        sources = as_list([name for claim in parsed for name in claim.sources])
        with self.auditing(options) as audit, self._paired(sources, options) as (engine, pairs):
            named = registry.among([claim.metric for claim in parsed])
            answer_metrics.announce(engine, pairs, named)
            _note_idle_regions(options, named)
            inference = picked(Inference, options)
            cluster = options["cluster"]
            question = Question(inference, cluster=cluster, audit=audit, floors=options)
            return run_claims(engine, pairs, parsed, question, options["in_order"])

    @checked
    def leaderboard(
        self, *, show: str = "ranks", **options: Unpack[LeaderboardOptions]
    ) -> pd.DataFrame:
        """Return a row per source, best first; or show the "omnibus" test or the "differences"."""
        from dxduck.analysis.leaderboard import PARTS, joined

        require_choice("--show", show, PARTS)
        return joined(self.leaderboards(options), show)

    def ranked(self, options: LeaderboardOptions) -> "Leaderboard":
        """Work out all the parts of a leaderboard at once."""
        if options.get("by") is not None:
            raise DxduckError("--by gives a leaderboard for each group: call `leaderboards`.")
        return self.leaderboards(options)[0]

    @gathering_notes()
    def leaderboards(self, options: LeaderboardOptions) -> list["Leaderboard"]:
        """Work out the one leaderboard or, with `by`, each subgroup's."""
        from dxduck.analysis.leaderboard import leaderboard, leaderboards_by_group

        options = settled(LeaderboardOptions, options)
        question = _question(options)
        sources = as_list(options["source"])
        with self.auditing(options) as audit, self._paired(sources, options) as (engine, pairs):
            question = replace(question, audit=audit)
            if tables.is_grouped(options):
                boards = leaderboards_by_group(engine, pairs, question, options)
            else:
                boards = [leaderboard(engine, pairs, question)]
            notes = notices.comparability_notices(engine, [m for p in pairs for m in members_of(p)])
        for note in [*notes, *(caution for board in boards for caution in board.cautions)]:
            log.warning("%s", note)
        return boards

    @checked
    def test(self, query: str, **options: Unpack[QueryTestOptions]) -> pd.DataFrame:
        """Run a test on a query's columns, as `dxduck.stats.run_test` describes."""
        from dxduck.stats import Inference
        from dxduck.stats.classical import columns

        inference = picked(Inference, options)
        with self.scored(options) as engine:
            notices.announce(engine, [])
            if not design_of(engine).is_empty:
                log.warning("A query's rows are tested as they are, with no regard to that design.")
            rows = engine.ask(query)
        result = columns.run_test(rows, options["method"], inference, options["cluster"])
        return columns.result_frame([result])

    @checked
    def on_curve(self, program: str, point: str, **options: Unpack[OnCurveOptions]) -> pd.DataFrame:
        """Compare the program's sensitivity at the point's specificity (A) with the point's (B)."""
        from dxduck.analysis.compare import on_curve

        question = _question(options)
        with self._paired([program, point], options) as (engine, pairs):
            return with_names(engine, on_curve(engine, pairs, question))

    @checked
    def agreement(
        self, a: str, b: str | None = None, *others: str, **options: Unpack[AgreementOptions]
    ) -> pd.DataFrame:
        """Return the kappas of each diagnosis: between two sources, among more, or in a panel."""
        names = [name for name in (a, b, *others) if name is not None]
        with self.scored(options) as engine:
            notices.announce(engine, [])
            for note in optimism_of_sources(engine, names):
                log.warning("%s", note)
            return with_names(engine, agreement.agreement(engine, names, options))

    @checked
    def threshold(self, source: str, **options: Unpack[ThresholdOptions]) -> pd.DataFrame:
        """Return the best thresholds or list lengths, with cross-validated `cv_` estimates."""
        from dxduck.analysis import threshold
        from dxduck.stats import Inference

        goal = threshold.parse_goal(options)
        inference = picked(Inference, options)
        if not (goal.on_lower_bound or threshold.operating_point(goal)):
            note_unused(ThresholdOptions, options, ["level"], "this goal has no interval")
        with self._paired([source], options) as (engine, [pair]):
            rows = with_names(engine, threshold.choose(engine, pair, goal, inference, options))
            choice = threshold.choice_of(engine, pair, goal, rows) if options["apply"] else None
        if choice:
            self._apply(source, choice)
            with self.scored(options) as engine:
                threshold.warn_if_missed(select(engine, source, pair.reference), rows)
        return rows

    @checked
    def diff(
        self, old: str, new: str, *, show: str = "metrics", **options: Unpack[DiffOptions]
    ) -> pd.DataFrame:
        """Return the change in each metric with its `gate`, or the diagnoses or cases changed."""
        from dxduck.analysis import diff

        require_choice("--show", show, diff.PARTS)
        fail_on = as_list(options["fail_on"])
        margin = options["margin"]
        if fail_on and show != "metrics":
            raise DxduckError("The gate is a column of show='metrics'. Ask for that.")
        if old == new:
            raise DxduckError("Name two different sources: the old version, then the new.")
        question = _question(options)
        with (
            self.auditing(options) as audit,
            self._paired([old, new], options) as (engine, (before, after)),
        ):
            if show != "metrics":
                diff.note_untested(options)
                rows = diff.changes(engine, before, after, show, question.diagnoses)
                return with_names(engine, diff.marked(rows, audit) if audit else rows)
            question = replace(question, audit=audit)
            return with_names(
                engine, diff.metric_changes(engine, before, after, question, fail_on, margin)
            )

    @checked
    def plan(self, **options: Unpack[PlanOptions]) -> pd.DataFrame:
        """Return the cases that a study like this pilot needs. `dxduck.plan` needs no pilot."""
        from dxduck.analysis.claim_syntax import parse_claim
        from dxduck.analysis.pilot import for_claims, from_pilot

        if claims := [parse_claim(text) for text in as_list(options["claim"])]:
            sources = as_list([name for claim in claims for name in claim.sources])
            with self._paired(sources, options) as (engine, pairs):
                return for_claims(engine, pairs, claims, options)
        with self._paired(as_list(options["source"]), options) as (engine, pairs):
            return from_pilot(engine, pairs, options)

    def _apply(self, source: str, choice: Choice) -> None:
        raise DxduckError("Only a study's own file can store a cut-off.")

    @contextmanager
    def _selected(self, options: Selecting) -> Iterator[Selection]:
        with self.scored(options) as engine:
            selection = select(engine, options["source"], options["reference"])
            check_for_panels(selection.shown, options)
            notices.announce(engine, selection.pairs)
            yield selection.with_members() if options.get("members") else selection

    @contextmanager
    def _paired(
        self, sources: Sequence[str], options: Against
    ) -> Iterator[tuple[Engine, list[Pair]]]:
        with self.scored(options) as engine:
            pairs = against_one_reference(engine, sources, options["reference"])
            check_for_panels(pairs, {"fixed_readers": options.get("fixed_readers")})
            notices.announce(engine, pairs)
            answer_metrics.announce(engine, pairs, registry.among(_named_metrics(options)))
            yield engine, pairs


def _intervals(options: Estimating, audit: "Audit | None" = None) -> "Intervals | None":
    """An audit's corrected values always have their intervals."""
    if not (options["ci"] or audit):
        if options["cluster"] is not None or options["level"] != LEVEL:
            raise DxduckError("--cluster and --level change intervals, so they need --ci.")
        if options.get("exact"):
            raise DxduckError("--exact changes intervals, so it needs --ci.")
        if options.get("method") or options.get("fixed_readers"):
            raise DxduckError("--method and --fixed-readers change intervals, so they need --ci.")
        note_unused(
            Estimating, options, ("seed", "resamples"), "there are no intervals without --ci"
        )
        return None
    from dxduck.analysis.intervals import Intervals
    from dxduck.stats import Inference

    settings = {"inference": picked(Inference, options), "for_gaps": options.get("by") is not None}
    return picked(Intervals, {**options, **settings, "audit": audit})


def _named_metrics(options: Mapping[str, object]) -> list[str]:
    return [
        name for key in ("metric", "fail_on") for name in as_list(cast(Names, options.get(key)))
    ]


def _note_idle_regions(options: Mapping[str, object], named: Sequence[Metric] | None) -> None:
    regions = registry.requested(options)
    if named is not None:
        idle = {each.option for each in regions} - {each.option for each in named}
        note_unused(Regions, options, sorted(map(str, idle)), "no metric named rests on it")


def _question(options: OnCurveOptions | DiffOptions | LeaderboardOptions) -> "Question":
    from dxduck.analysis.compare import Question
    from dxduck.stats import Inference

    if options.get("each_diagnosis"):
        note_unused(OnCurveOptions, options, ["diagnosis"], "--each-diagnosis gives them all")
    settings = {"inference": picked(Inference, options), "audit": None, "follows_kind": True}
    question = picked(Question, {**options, **settings})
    metrics = as_list(cast(Names, options.get("metric")))
    _note_idle_regions(options, registry.among(_named_metrics(options)) if metrics else None)
    diagnoses = as_list(options["diagnosis"])
    return replace(question, metrics=metrics, diagnoses=diagnoses, floors=options)
