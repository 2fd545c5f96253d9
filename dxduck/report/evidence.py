"""The results that a report shows for one reference, each computed once and only if needed."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dxduck.analysis import notices, tables
from dxduck.analysis.audit import Audit
from dxduck.analysis.compare import NotComparableError, Question
from dxduck.analysis.frames import cluster_of, design_of, designed
from dxduck.analysis.headline import headline
from dxduck.analysis.intervals import Intervals
from dxduck.analysis.kind import Kind, StudyKind, kind_of
from dxduck.analysis.leaderboard import Leaderboard, leaderboard
from dxduck.analysis.means import with_means
from dxduck.analysis.panels import PanelSample
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, Panel, pair_diagnoses, remembering, select
from dxduck.common.messages import DxduckError
from dxduck.common.option_checks import picked
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import registry
from dxduck.metrics.forms import HitWithin
from dxduck.metrics.metric import Level, Metric, Table
from dxduck.options.delivering import ReportOptions
from dxduck.present.blocks import MACRO_RATES
from dxduck.report import words
from dxduck.report.commands import Commands, literal
from dxduck.report.comparisons import Comparisons, compared
from dxduck.report.document import Contents
from dxduck.report.figures import charts
from dxduck.report.groups import Groups
from dxduck.stats import Inference
from dxduck.stats.estimators import unaudited
from dxduck.store.names import shown_names

_RESOLUTION = 0.0005  # finer than a printed line, also where a corner is enlarged
_ROUNDING = 1e-9
_FEWEST_FOR_LEADERBOARD = 4
_DEEPEST = 20  # the last k of top-k


class NotApplicableError(DxduckError):
    """The study has nothing for this figure to show."""


class Asked(NamedTuple):
    rows: pd.DataFrame
    command: str


class Combination(NamedTuple):
    rule: str
    members: list[str]


@dataclass(frozen=True)
class Setting:
    """What the references of one report share."""

    contents: Contents  # so far
    commands: Commands
    everyone: Engine  # with all the study's judges, where the evidence's lacks the auditor
    is_whole: bool = False  # whether to work out what only a workbook holds


class Evidence:
    def __init__(
        self,
        engine: Engine,
        pairs: Sequence[Pair],
        options: ReportOptions,
        audit: Audit | None,
        setting: Setting,
    ) -> None:
        """With an audit, `summary`, the tests and the groups are corrected, and the rest is not."""
        self.engine = remembering(engine, pairs)
        self.pairs = list(pairs)
        self.options = options
        self.reference: str = pairs[0].reference
        self.sources: list[str] = [pair.source for pair in pairs]
        self.selection = select(self.engine, options["source"], self.reference)
        self.inference = picked(Inference, options)
        self._sweeps: dict[str | None, pd.DataFrame] = {}
        self.audit, self.setting = audit, setting
        self.design = design_of(engine)
        self.cluster = cluster_of(engine, options["cluster"])
        self.intervals = Intervals(self.inference, self.cluster, audit=audit)
        if audit and self.diagnosis:
            raise DxduckError("--audit corrects lists, and this study has one diagnosis.")
        self.groups = Groups(self.selection, engine, options, self.intervals)

    def command(self, name: str, /, *arguments: str, **flags: object) -> str:
        """Return a command on the report's cases, such as `command("summary", ci=True)`."""
        options = {**self.setting.commands.options, "reference": self.reference}
        if not self.selection.panels:
            options["fixed_readers"] = None
        return replace(self.setting.commands, options=options).line(name, *arguments, **flags)

    def asked(self, name: str, /, **slots: str) -> Asked:
        """Run a statement, whose `{scope}` keeps the report's pairs, and give its command."""
        scope = f"reference = {literal(self.reference)}"
        if self.selection.sources:
            scope += f" and source in ({', '.join(map(literal, self.selection.sources))})"
        sql = re.sub(r"\A(--.*\n)+", "", statement(name, scope=scope, **slots)).rstrip(";")
        sql = designed(self.engine, sql)
        return Asked(self.engine.fetch(sql, {}), self.command("sql", sql))

    def view(self, name: str) -> pd.DataFrame:
        """Return the rows of a view for the one diagnosis."""
        return self.selection.rows(f"report.{name}", diagnosis=self.diagnosis)

    def metric(self, name: str) -> Metric:
        if self.diagnosis:
            return registry.require_of_classifier(name)
        return registry.require(name, Level.SOURCE)

    def label(self, metric: str) -> str:
        return self.labels.get(metric) or words.name_of(metric)

    @property
    def labels(self) -> dict[str, str]:
        """Those of a source's metrics, where they are not the registry's."""
        labels = {} if self.diagnosis else dict(words.WEIGHTED)
        if self.kind.has_one_answer:
            labels |= words.OF_ONE_ANSWER
        if self.selection.panels:
            labels["n_members"] = self.members_are
        return labels

    @cached_property
    def member_words(self) -> dict[str, str]:
        """What each mean is a mean of: reader, run, or fold of a cross-validation."""

        def are_folds(panel: Panel) -> bool:
            return panel.kind == "run" and any(PanelSample(self.engine, [panel]).are_folds)

        return {p.source: "fold" if are_folds(p) else p.kind for p in self.selection.panels}

    @property
    def members_are(self) -> str:
        """Such as readers, or readers and runs."""
        return " and ".join(sorted({f"{word}s" for word in self.member_words.values()}))

    @cached_property
    def sharing_out(self) -> list[Panel]:
        """The means whose members do not each have all of the source's cases."""
        sizes = self.estimates.set_index("source")["n_cases"]
        return [
            pair
            for pair in self.pairs
            if isinstance(pair, Panel)
            and any(member.n_cases < sizes[pair.source] for member in pair.members.values())
        ]

    @property
    def are_cases_shared_out(self) -> bool:
        """Whether by design: if some members have every case, the others have dropped some."""
        sizes = self.estimates.set_index("source")["n_cases"]
        return bool(self.sharing_out) and all(
            member.n_cases < sizes[panel.source]
            for panel in self.sharing_out
            for member in panel.members.values()
        )

    @property
    def has_verdicts_only(self) -> bool:
        """Whether the files said what was right, and named no diagnosis."""
        return not any(pair.has_lists for pair in self.pairs)

    @cached_property
    def kind(self) -> StudyKind:
        return kind_of(self.engine, self.pairs, bool(self.diagnosis), self.options["causes"])

    @cached_property
    def leading_metrics(self) -> list[str]:
        return self.kind.leading_metrics(self.pairs, self.audit is not None)

    def shows(self, *columns: str) -> bool:
        """Whether a table of the sections so far has one of these columns."""
        return any(self.setting.contents.showing(each, self.reference) for each in columns)

    @cached_property
    def combinations(self) -> dict[str, Combination]:
        """The sources that are made of others."""
        rows = self.engine.query("analysis.combinations")
        return {
            str(source): Combination(members["rule"].iloc[0], list(members["member"]))
            for source, members in rows.groupby("source")
        }

    @cached_property
    def names(self) -> dict[str, str]:
        """Those of the diagnoses that have one beside their code."""
        return shown_names(self.engine)

    def name(self, diagnosis: str) -> str:
        return self.names.get(diagnosis, diagnosis)

    @property
    def restrictions(self) -> list[str]:
        """Say which cases and judges count, if not all. A condition stays as it was typed."""
        of_judges = map(words.reworded, notices.judge_notices(self.engine))
        return [*notices.cohort_notices(self.engine, self.reference), *of_judges]

    def unshown(self, drawn: Collection[str], lacking: str) -> str:
        """Return the end of a caption, which names the sources that its figure cannot show."""
        absent = ", ".join(f"“{source}”" for source in self.ranking if source not in drawn)
        return absent and f" Not shown, for want of {lacking}: {absent}."

    @cached_property
    def looks(self) -> dict[str, charts.Look]:
        return charts.looks_of(self.sources)

    @property
    def is_crowded(self) -> bool:
        """Whether there are more sources than one panel can tell apart."""
        return len(self.sources) > len(charts.LOOKS)

    @cached_property
    def diagnosis(self) -> str | None:
        """The diagnosis asked for, or the only one of a classifier's study."""
        if self.options["diagnosis"] is not None:
            return tables.diagnosis_names(self.selection, [self.options["diagnosis"]])[0]
        return self.only_diagnosis

    @cached_property
    def only_diagnosis(self) -> str | None:
        names: set[str] = set()
        for pair in self.selection.pairs:
            names.update(pair_diagnoses(self.engine, [pair]).values())
            if len(names) > 1:
                return None
        return names.pop() if names else None

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return tables.summary(self.selection, None)

    @cached_property
    def summary(self) -> pd.DataFrame:
        rows, bare = self.estimates, self._without_intervals
        bounded = tables.per_pair(
            self.selection, rows.drop(columns=bare), self.intervals.of_summary
        )
        return pd.concat([bounded, rows[bare]], axis=1)

    @property
    def _without_intervals(self) -> list[str]:
        """The measures of lists that no page shows and, of many sources, the resampled areas."""
        if self.setting.is_whole or self.diagnosis:
            return []
        homes: list[Table | None] = [None]
        homes += [] if self.kind.has_causes else [Table.CAUSES]
        homes += [Table.AREAS] if self.is_crowded else []
        shown = [*self.leading_metrics, *(MACRO_RATES if self.kind.has_classes else [])]
        return [
            each.name
            for each in registry.among(self.estimates.columns)
            if each.table in homes and each.name not in shown
        ]

    @cached_property
    def members(self) -> pd.DataFrame:
        """The estimates of each reader or run."""
        rows = tables.summary(self.selection.with_members(), None).set_index("source")
        names = [each.source for panel in self.selection.panels for each in panel.members.values()]
        return rows.loc[names].reset_index()

    def of_members(self, metrics: Sequence[str]) -> pd.DataFrame:
        """Return their rows, with these measures corrected by an audit, as the means are."""
        if not self.audit:
            return self.members
        others = [m.name for m in registry.among(self.members.columns) if m.name not in metrics]
        rows = self.members.drop(columns=others)
        rows = tables.per_pair(self.selection, rows, self.intervals.of_summary)
        return rows.drop(columns=[f"{name}_{end}" for name in metrics for end in ("low", "high")])

    @property
    def scores_every_diagnosis(self) -> bool:
        """Calibration takes a probability for every case, which a list of a few does not give."""
        return bool((self.estimates["greatest_rank"] >= self.estimates["n_diagnoses"]).any())

    @cached_property
    def diagnoses(self) -> pd.DataFrame:
        has_fits = self.setting.is_whole or self.scores_every_diagnosis
        return tables.diagnoses(self.selection, None, has_fits=has_fits)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return tables.curve(self.selection, None, "rank", None, None)

    @cached_property
    def top_k(self) -> pd.DataFrame:
        """The hit rates of the view rank_sweep, from the cases that the intervals have fetched."""
        longest = int(max(self.estimates["greatest_rank"].dropna(), default=0))
        if self.audit:
            return self._audited_top_k(min(longest, _DEEPEST))
        rows = []
        for pair in self.selection.pairs:
            if pair.has_ranks and pair.has_choice:
                answers = Sample(self.engine, [pair]).answers(pair)
                for k in range(1, min(longest, _DEEPEST) + 1):
                    hits = answers.case_values(HitWithin(k))
                    n_hits, n_cases = int(np.nansum(hits)), int(np.isfinite(hits).sum())
                    rate = unaudited(registry.top(k), answers).value
                    rows.append((pair.source, pair.reference, k, rate, n_hits, n_cases))
        columns = ["source", "reference", "k", "hit_rate", "n_hits", "n_with_reference"]
        frame = pd.DataFrame(rows, columns=columns)
        return with_means(self.selection, frame, "k") if rows else frame

    def _audited_top_k(self, deepest: int) -> pd.DataFrame:
        rows = []
        for pair in self.pairs:
            if pair.has_ranks and pair.has_choice:
                sample = self.intervals.sample(self.engine, pair)
                rows += [
                    (pair.source, pair.reference, k, sample.estimator(registry.top(k), None).value)
                    for k in range(1, deepest + 1)
                ]
        return pd.DataFrame(rows, columns=["source", "reference", "k", "hit_rate"])

    def sweep(self, diagnosis: str | None) -> pd.DataFrame:
        """Return the weighted curve or a diagnosis's, thinned for drawing."""
        if diagnosis not in self._sweeps:
            rows = tables.curve(self.selection, None, "score", diagnosis, _RESOLUTION)
            self._sweeps[diagnosis] = rows
        return self._sweeps[diagnosis]

    def curves(self, diagnoses: Sequence[str]) -> pd.DataFrame:
        """Return the thinned ROC curves of several diagnoses, from one pass over the entries."""
        names = ", ".join(map(literal, diagnoses))
        return self.asked("report.diagnosis_curves", diagnoses=names, side=str(_RESOLUTION)).rows

    @cached_property
    def headline(self) -> str:
        """The measure that the findings lead with. With no positive case, only one is left."""
        name = headline(self.estimates, bool(self.diagnosis), self.audit is not None)
        name = next(iter(self.leading_metrics), name)
        has_positives = self.estimates["n_with_reference"].any()
        return name if has_positives or self.audit else "specificity"

    @cached_property
    def ranking(self) -> list[str]:
        if self.kind.kind == Kind.YES_NO and self.only_diagnosis:
            # Either rate alone would put first a test that always gives one answer.
            merit = self.estimates[["sensitivity", "specificity"]].sum(axis=1)
            rows = self.estimates.assign(merit=merit)
            metric = "merit"
        elif self.options["diagnosis"] is None:
            rows = self.summary if self.audit else self.estimates
            metric = self.headline
        else:
            rows = self.diagnoses[self.diagnoses["diagnosis"] == self.diagnosis]
            metric = headline(rows, has_diagnosis=True, is_audited=False)
        return list(rows.sort_values(metric, ascending=False, kind="stable")["source"])

    def ranked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put rows in the order of their sources, best first."""
        places = {source: place for place, source in enumerate(self.ranking)}
        return rows.sort_values("source", key=lambda names: names.map(places), kind="stable")

    @property
    def ranked_pairs(self) -> list[Pair]:
        pairs = dict(zip(self.sources, self.pairs, strict=True))
        return [pairs[source] for source in self.ranking]

    def rests_on_fewer_cases(self, a: str, b: str, metric: str, difference: float) -> bool:
        """Whether a paired test's difference is not that of the two sources' own values."""
        if self.audit or metric not in self.estimates:  # an audit corrects a difference by itself
            return False
        of_all_cases = self._by_source[a][metric] - self._by_source[b][metric]
        return bool(abs(of_all_cases - difference) > _ROUNDING)

    @cached_property
    def _by_source(self) -> dict[Hashable, dict[Hashable, Any]]:
        """A leaderboard of 100 sources looks values up for 4,950 tests."""
        return self.estimates.astype(object).fillna(np.nan).set_index("source").to_dict("index")

    @property
    def question(self) -> Question:
        return Question(self.inference, cluster=self.cluster, audit=self.audit, follows_kind=True)

    @cached_property
    def leaderboard(self) -> Leaderboard | None:
        """The sources ranked by the headline, if enough of them have it and compare."""
        n_entrants = self.estimates[self.headline].count()
        if n_entrants < _FEWEST_FOR_LEADERBOARD or self.kind.kind == Kind.YES_NO:
            return None
        question = replace(self.question, metrics=[self.headline])
        try:
            return leaderboard(self.engine, self.pairs, question)
        except NotComparableError:  # the study's cautions say why
            return None

    @cached_property
    def comparisons(self) -> Comparisons:
        """The report's one family of tests, over which Holm's correction runs."""
        if board := self.leaderboard:
            flags = {"metric": self.headline, "show": "differences"}
            return Comparisons(board.differences, "leaderboard", flags)
        return compared(self.engine, self.ranked_pairs, self.question, self.headline)
