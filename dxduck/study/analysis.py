"""The commands that only read, on a study's file or on another engine.

scipy and sqlglot take a second to import, so the methods that need them import them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from dxduck.analysis import inventory, notices, tables
from dxduck.analysis.selection import (
    Names,
    Pair,
    Selection,
    against_one_reference,
    as_list,
    select,
)
from dxduck.common.messages import DxduckError, log, quoted, require_choice
from dxduck.db.engine import Engine
from dxduck.store.sources import find

if TYPE_CHECKING:
    from dxduck.analysis.intervals import Intervals


class Analysis(ABC):
    """Methods carry the commands' names, take their flags, and return DataFrames."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Engine]: ...

    def sources(self) -> pd.DataFrame:
        """List the sources, with their settings and provenance."""
        with self.reading() as engine:
            return inventory.sources(engine)

    def sql(self, query: str) -> pd.DataFrame:
        """Run one read-only query, written in DuckDB's dialect."""
        with self.reading() as engine:
            return engine.ask(query)

    def summary(
        self,
        *,
        source: Names = None,
        reference: str | None = None,
        ci: bool = False,
        level: float = 0.95,
        cluster: str | None = None,
        seed: int = 0,
        resamples: int = 2000,
        by: str | None = None,
        bins: Sequence[float] = (),
        period: str | None = None,
    ) -> pd.DataFrame:
        """Return a row per source and reference: the views summary and auc."""
        intervals = _intervals(ci, level, cluster, seed, resamples)
        with self._selected(source, reference) as selection:
            rows = tables.by_group(
                selection, lambda part: tables.summary(part, intervals), by, bins, period
            )
            notes = notices.comparability_notices(selection.engine, selection.pairs)
        for note in [*notes, *notices.imbalance_notices(rows[rows["n_diagnoses"] == 1])]:
            log.warning("%s", note)
        return rows

    def diagnoses(
        self,
        *,
        source: Names = None,
        reference: str | None = None,
        diagnosis: Names = None,
        zero_division: float | None = None,
        test: str | None = None,
        ci: bool = False,
        level: float = 0.95,
        cluster: str | None = None,
        seed: int = 0,
        resamples: int = 2000,
        by: str | None = None,
        bins: Sequence[float] = (),
        period: str | None = None,
    ) -> pd.DataFrame:
        """Return a row per diagnosis: the views diagnosis_metrics and diagnosis_auc."""
        if test and cluster:
            raise DxduckError(f"{test} cannot honour --cluster; `--ci` and `compare` can.")
        intervals = _intervals(ci, level, cluster, seed, resamples)
        with self._selected(source, reference) as selection:
            if not any(pair.has_lists for pair in selection.pairs):
                raise DxduckError("A judge's ranks name no diagnoses. Use `summary` or `curve`.")
            names = tables.diagnosis_names(selection, as_list(diagnosis))
            rows = tables.by_group(
                selection, lambda part: tables.diagnoses(part, intervals, names), by, bins, period
            )
        rows = tables.with_tests(rows, test) if test else rows
        return rows if zero_division is None else tables.with_zeros(rows, zero_division)

    def curve(
        self,
        *,
        source: Names = None,
        reference: str | None = None,
        diagnosis: str | None = None,
        basis: str | None = None,
        resolution: float | None = None,
        ci: bool = False,
        level: float = 0.95,
        cluster: str | None = None,
        seed: int = 0,
        by: str | None = None,
        bins: Sequence[float] = (),
        period: str | None = None,
    ) -> pd.DataFrame:
        """Return the weighted ROC over scores or ranks, or one diagnosis's ROC."""
        intervals = _intervals(ci, level, cluster, seed)
        with self._selected(source, reference) as selection:
            sweep = tables.curve_basis(selection, basis, diagnosis is not None)
            name = next(iter(tables.diagnosis_names(selection, as_list(diagnosis))), None)

            def table(part: Selection) -> pd.DataFrame:
                return tables.curve(part, intervals, sweep, name, resolution)

            return tables.by_group(selection, table, by, bins, period)

    def compare(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        all: bool = False,
        reference: str | None = None,
        metric: Names = None,
        diagnosis: Names = None,
        each_diagnosis: bool = False,
        method: str | None = None,
        cluster: str | None = None,
        alternative: str = "two-sided",
        level: float = 0.95,
        seed: int = 0,
        resamples: int = 2000,
    ) -> pd.DataFrame:
        """Test A against B, or with `all` every two sources; a row per metric."""
        from dxduck.analysis.compare import Question, compare
        from dxduck.stats import Inference

        names = [name for name in (a, b) if name is not None]
        if len(names) != (0 if all else 2):
            raise DxduckError("Name two sources to compare, or give --all and none.")
        inference = Inference(level, alternative, seed, resamples)
        question = Question(
            inference, as_list(metric), as_list(diagnosis), each_diagnosis, method, cluster
        )
        with self._paired(names, reference) as (engine, pairs):
            return compare(engine, pairs, question)

    def test(
        self,
        query: str,
        *,
        method: str = "t",
        cluster: str | None = None,
        alternative: str = "two-sided",
        level: float = 0.95,
        seed: int = 0,
        resamples: int = 2000,
    ) -> pd.DataFrame:
        """Run a test on a query's columns, as `dxduck.stats.run_test` describes."""
        from dxduck.stats import Inference, columns

        inference = Inference(level, alternative, seed, resamples)
        with self.reading() as engine:
            notices.announce(engine, [])
            rows = engine.ask(query)
        result = columns.run_test(rows, method, inference, cluster)
        return columns.result_frame([result])

    def on_curve(
        self,
        program: str,
        point: str,
        *,
        reference: str | None = None,
        diagnosis: Names = None,
        each_diagnosis: bool = False,
        cluster: str | None = None,
        alternative: str = "two-sided",
        level: float = 0.95,
        seed: int = 0,
        resamples: int = 2000,
    ) -> pd.DataFrame:
        """Compare the program's sensitivity at the point's specificity (A) with the point's (B)."""
        from dxduck.analysis.compare import Question, on_curve
        from dxduck.stats import Inference

        inference = Inference(level, alternative, seed, resamples)
        question = Question(inference, (), as_list(diagnosis), each_diagnosis, None, cluster)
        with self._paired([program, point], reference) as (engine, pairs):
            return on_curve(engine, pairs, question)

    def agreement(self, a: str, b: str) -> pd.DataFrame:
        """Return Cohen's kappa for each diagnosis, between any two sources."""
        with self.reading() as engine:
            for name in (a, b):
                if not find(engine, name).has_usual:
                    raise DxduckError(f"{quoted(name)} has no usual output. See `dxduck cutoff`.")
            notices.announce(engine, [])
            rows = engine.query("tables.agreement", a=a, b=b)
        if rows.empty:
            raise DxduckError("Name two different sources that share cases and diagnoses.")
        return rows

    def threshold(
        self,
        source: str,
        *,
        reference: str | None = None,
        diagnosis: str | None = None,
        basis: str | None = None,
        goal: str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        beta: float | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        min_specificity: float | None = None,
        lower_bound: bool = False,
        prevalence: float | None = None,
        cluster: str | None = None,
        level: float = 0.95,
        seed: int = 0,
        apply: bool = False,
    ) -> pd.DataFrame:
        """Return the best thresholds or list lengths, with cross-validated `cv_` estimates."""
        from dxduck.analysis import threshold
        from dxduck.stats import Inference

        floors = {"sensitivity": min_recall, "ppv": min_precision, "specificity": min_specificity}
        aim = threshold.parse_goal(goal, cost_fn, cost_fp, beta, floors, lower_bound, prevalence)
        inference = Inference(level, seed=seed)
        with self._paired([source], reference) as (engine, [pair]):
            rows = threshold.choose(engine, pair, diagnosis, basis, aim, inference, cluster)
        if apply:
            self._apply(source, *threshold.cutoff_of(rows))
            with self.reading() as engine:
                threshold.warn_if_missed(select(engine, source, pair.reference), rows)
        return rows

    def diff(
        self,
        old: str,
        new: str,
        *,
        show: str = "metrics",
        reference: str | None = None,
        metric: Names = None,
        diagnosis: Names = None,
        fail_on: Names = None,
        margin: float | None = None,
        cluster: str | None = None,
        level: float = 0.95,
        seed: int = 0,
        resamples: int = 2000,
    ) -> pd.DataFrame:
        """Return the change in each metric with its `gate`, or the diagnoses or cases changed."""
        from dxduck.analysis import diff
        from dxduck.analysis.compare import Question
        from dxduck.stats import Inference

        require_choice("--show", show, diff.PARTS)
        if fail_on and show != "metrics":
            raise DxduckError("The gate is a column of show='metrics'. Ask for that.")
        if old == new:
            raise DxduckError("Name two different sources: the old version, then the new.")
        question = Question(Inference(level, seed=seed, resamples=resamples), cluster=cluster)
        question = replace(question, metrics=as_list(metric), diagnoses=as_list(diagnosis))
        with self._paired([old, new], reference) as (engine, (before, after)):
            if show != "metrics":
                return diff.changes(engine, before, after, show, question.diagnoses)
            return diff.metric_changes(engine, before, after, question, as_list(fail_on), margin)

    def _apply(
        self, source: str, threshold: float | None, top: int | None, diagnosis: str | None
    ) -> None:
        raise DxduckError("Only a study's own file can store a cut-off.")

    @contextmanager
    def _selected(self, source: Names, reference: str | None) -> Iterator[Selection]:
        with self.reading() as engine:
            selection = select(engine, source, reference)
            notices.announce(engine, selection.pairs)
            yield selection

    @contextmanager
    def _paired(
        self, sources: Sequence[str], reference: str | None
    ) -> Iterator[tuple[Engine, list[Pair]]]:
        with self.reading() as engine:
            pairs = against_one_reference(engine, sources, reference)
            notices.announce(engine, pairs)
            yield engine, pairs


def _intervals(
    ci: bool, level: float, cluster: str | None, seed: int, resamples: int = 2000
) -> "Intervals | None":
    if not ci:
        if cluster is not None or level != 0.95:
            raise DxduckError("--cluster and --level change intervals, so they need --ci.")
        return None
    from dxduck.analysis.intervals import Intervals
    from dxduck.stats import Inference

    return Intervals(Inference(level, seed=seed, resamples=resamples), cluster)
