"""The results that a report shows for one reference, each computed once and only if needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import pandas as pd
from sqlglot import exp

from dxduck.analysis import notices, tables
from dxduck.analysis.audit import Audit, AuditedIntervals
from dxduck.analysis.compare import NotComparableError, Question, compare
from dxduck.analysis.headline import headline
from dxduck.analysis.intervals import Intervals
from dxduck.analysis.leaderboard import Leaderboard, leaderboard
from dxduck.analysis.means import with_means
from dxduck.analysis.selection import Pair, pair_diagnoses, select
from dxduck.common.messages import DxduckError
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.options.checking import picked
from dxduck.options.delivering import ReportOptions
from dxduck.options.unused import note_unused
from dxduck.stats import Inference, holm
from dxduck.store.attributes import Attribute, all_attributes, find_attribute

ENOUGH_CASES = 10
MOST_PANELS = 12
_RESOLUTION = 0.002  # finer than a printed line
_MOST_FOR_ALL_PAIRS = 5
_FEWEST_FOR_LEADERBOARD = 4
_MOST_ATTRIBUTES, _MOST_VALUES = 4, 8


class NotApplicableError(DxduckError):
    """The study has nothing for this figure to show."""


class Evidence:
    def __init__(
        self,
        engine: Engine,
        pairs: Sequence[Pair],
        options: ReportOptions,
        audit: Audit | None = None,
    ) -> None:
        """With an audit, `summary`, `tests` and `subgroups` are corrected, and the rest is not."""
        self.engine, self.pairs, self.options = engine, list(pairs), options
        self.reference: str = pairs[0].reference
        self.sources: list[str] = [pair.source for pair in pairs]
        self.selection = select(engine, options["source"], self.reference)
        self.inference = picked(Inference, options)
        self._sweeps: dict[str | None, pd.DataFrame] = {}
        self.audit = audit
        self.intervals: Intervals | AuditedIntervals = Intervals(self.inference, options["cluster"])
        if audit:
            if self.diagnosis:
                raise DxduckError("--audit corrects lists, and this study has one diagnosis.")
            self.intervals = AuditedIntervals(self.inference, audit)

    @cached_property
    def diagnosis(self) -> str | None:
        """The diagnosis asked for, or the only one of a classifier's study."""
        if self.options["diagnosis"] is not None:
            return tables.diagnosis_names(self.selection, [self.options["diagnosis"]])[0]
        return self.only_diagnosis

    @cached_property
    def only_diagnosis(self) -> str | None:
        names = {
            name
            for pair in self.selection.pairs
            for name in pair_diagnoses(self.engine, [pair]).values()
        }
        return names.pop() if len(names) == 1 else None

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return tables.summary(self.selection, None)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return tables.per_pair(self.selection, self.estimates, self.intervals.of_summary)

    @cached_property
    def diagnoses(self) -> pd.DataFrame:
        return tables.diagnoses(self.selection, None)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return tables.curve(self.selection, None, "rank", None, None)

    @cached_property
    def top_k(self) -> pd.DataFrame:
        return with_means(self.selection, self.selection.rows("report.top_k"), "k")

    def sweep(self, diagnosis: str | None) -> pd.DataFrame:
        """Return the weighted curve or a diagnosis's, thinned for drawing."""
        if diagnosis not in self._sweeps:
            rows = tables.curve(self.selection, None, "score", diagnosis, _RESOLUTION)
            self._sweeps[diagnosis] = rows
        return self._sweeps[diagnosis]

    def sql(self, *views: str) -> str:
        """Return the queries that give these views' rows for the reference."""
        reference = exp.Literal.string(self.reference).sql("duckdb")
        return "\n".join(
            statement("report.behind", view=each, reference=reference) for each in views
        )

    def view(self, name: str) -> pd.DataFrame:
        return self.selection.rows(f"report.{name}", diagnosis=self.diagnosis)

    @cached_property
    def common_diagnoses(self) -> list[str]:
        """The commonest diagnoses that have enough cases of both kinds for a curve of their own."""
        scored = [pair.source for pair in self.pairs if pair.has_scores]
        rows = self.diagnoses[self.diagnoses["source"].isin(scored)]
        fewer = rows["n_reference"].clip(upper=rows["n_cases"] - rows["n_reference"])
        rows = rows[fewer >= ENOUGH_CASES].sort_values(
            "n_reference", ascending=False, kind="stable"
        )
        return list(rows["diagnosis"].unique()[:MOST_PANELS])

    @cached_property
    def missed(self) -> pd.DataFrame:
        return self.selection.rows("report.missed")

    @cached_property
    def headline(self) -> str:
        """The measure that the findings lead with."""
        return headline(self.estimates, bool(self.diagnosis), self.audit is not None)

    @cached_property
    def leaderboard(self) -> Leaderboard | None:
        """The sources ranked by the headline, if enough of them have it and compare."""
        if self.estimates[self.headline].count() < _FEWEST_FOR_LEADERBOARD:
            return None
        question = replace(self.question, metrics=[self.headline])
        try:
            return leaderboard(self.engine, self.pairs, question)
        except NotComparableError:  # the study's cautions say why
            return None

    @cached_property
    def ranking(self) -> list[str]:
        if self.options["diagnosis"] is None:
            rows, metric = self.summary if self.audit else self.estimates, self.headline
        else:
            rows = self.diagnoses[self.diagnoses["diagnosis"] == self.diagnosis]
            metric = headline(rows, has_diagnosis=True, is_audited=False)
        return list(rows.sort_values(metric, ascending=False, kind="stable")["source"])

    @property
    def tests_all_pairs(self) -> bool:
        return len(self.pairs) <= _MOST_FOR_ALL_PAIRS

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Every two sources or, of many, the first against each; Holm's correction over all."""
        ordered = sorted(self.pairs, key=lambda pair: self.ranking.index(pair.source))
        twos = list(combinations(ordered, 2))[: None if self.tests_all_pairs else len(ordered) - 1]
        parts = []
        for two in twos:
            try:
                parts.append(compare(self.engine, two, self.question))
            except NotComparableError:
                continue
        if not parts:
            return pd.DataFrame()
        rows = pd.concat(parts, ignore_index=True)
        return rows.assign(p_adjusted=holm(rows["p_value"]))

    @property
    def question(self) -> Question:
        return Question(self.inference, cluster=self.options["cluster"], audit=self.audit)

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        parts = []
        for attribute in self._attributes():
            bins = self.options["bins"] if attribute.kind == "number" else ()
            period = self.options["period"] if attribute.kind == "date" else None
            parts.append(
                tables.by_group(
                    self.selection,
                    lambda part: tables.summary(
                        part, self.intervals, has_areas=bool(self.diagnosis)
                    ),
                    {"by": attribute.attribute, "bins": bins, "period": period},
                )
            )
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    @cached_property
    def cautions(self) -> list[str]:
        imbalance = notices.imbalance_notices(self.estimates) if self.diagnosis else []
        unlike = notices.comparability_notices(self.engine, self.selection.pairs)
        of_audit = self.audit.cautions if self.audit else []
        return [*notices.pair_notices(self.pairs), *unlike, *imbalance, *of_audit]

    def _attributes(self) -> list[Attribute]:
        if self.options["by"]:
            named = [find_attribute(self.engine, name) for name in self.options["by"]]
            for option, kind in (("bins", "number"), ("period", "date")):
                if all(each.kind != kind for each in named):
                    note_unused(ReportOptions, self.options, [option], f"no --by holds {kind}s")
            return named
        if self.options["bins"] or self.options["period"]:
            raise DxduckError("--bins and --period need --by.")
        # An attribute with many values may identify patients, and makes no readable figure.
        n_cases = max(pair.n_cases for pair in self.pairs)
        most = min(_MOST_VALUES, n_cases // ENOUGH_CASES)
        identifiers = set(self.engine.query("report.identifiers")["attribute"])

        def has_few_groups(each: Attribute) -> bool:
            is_binned = each.kind == "number" and each.attribute not in identifiers
            return bool(each.n_values <= most or (is_binned and most >= 4))

        usable = [
            each
            for each in all_attributes(self.engine)
            if each.attribute != self.options["cluster"]
            and each.n_values > 1
            and has_few_groups(each)
        ]
        return usable[:_MOST_ATTRIBUTES]
