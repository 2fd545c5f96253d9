"""The subgroups that a report shows, and their results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import isnan, nan
from typing import cast

import pandas as pd

from dxduck.analysis import tables
from dxduck.analysis.frames import design_of
from dxduck.analysis.gaps import with_gaps
from dxduck.analysis.intervals import Intervals
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Selection
from dxduck.analysis.subgroups import SMALL, groups_of
from dxduck.common.messages import DxduckError
from dxduck.common.unused_options import note_unused
from dxduck.db.engine import Engine
from dxduck.metrics.forms import OfCauses, RocArea
from dxduck.metrics.metric import Level, Metric
from dxduck.options.analysing import Grouping
from dxduck.options.delivering import ReportOptions
from dxduck.stats.classical import roc
from dxduck.stats.estimators import estimator
from dxduck.store.attributes import Attribute, all_attributes, find_attribute

_MOST_ATTRIBUTES, _MOST_VALUES = 4, 8
_CASES_PER_GROUP, _N_QUARTILES = 10, 4


class Groups:
    def __init__(
        self,
        selection: Selection,
        study: Engine,
        options: ReportOptions,
        intervals: Intervals,
    ) -> None:
        """The selection's engine remembers; a group restricts the study's, which does not."""
        self._selection = selection
        self.restrictable = replace(selection, engine=study)
        self._options = options
        self._intervals = replace(intervals, for_gaps=True)

    @cached_property
    def groupings(self) -> list[Grouping]:
        return [
            {
                "by": each.attribute,
                "bins": self._options["bins"] if each.kind == "number" else (),
                "period": self._options["period"] if each.kind == "date" else None,
            }
            for each in (self._named() if self._options["by"] else self._with_few_groups())
        ]

    def summary(self, grouping: Grouping, has_areas: bool) -> pd.DataFrame:
        """Return every metric of each group, as `summary --by` does."""
        table = partial(tables.summary, intervals=self._intervals, has_areas=has_areas)
        return tables.by_group(
            self.restrictable, table, cast(Grouping, {**self._options, **grouping})
        )

    def of_metrics(self, grouping: Grouping, metrics: Sequence[Metric]) -> pd.DataFrame:
        """Return the same of a few metrics, from the arrays that the report already holds."""
        if self._selection.panels or self._intervals.audit:
            has_areas = any(m.level is Level.DIAGNOSIS or m.view != "summary" for m in metrics)
            return self.summary(grouping, has_areas)
        engine, rows = self._selection.engine, []
        for group in groups_of(
            self.restrictable, str(grouping["by"]), grouping["bins"], grouping["period"]
        ):
            keys = engine.fetch(group.cases.sql, group.cases.parameters)["case_key"].to_numpy()
            for pair in self._selection.pairs:
                sample = Sample(engine, [pair], self._intervals.cluster, among=keys)
                labels = {"source": pair.source, "attribute": group.attribute, "group": group.label}
                rows += [labels | self._row(sample, metrics)] if sample.n_cases else []
        return with_gaps(pd.DataFrame(rows))

    def _row(self, sample: Sample, metrics: Sequence[Metric]) -> dict[str, object]:
        [pair] = sample.pairs
        answers = sample.answers(pair)
        row: dict[str, object] = {"n_cases": sample.n_cases, "is_small": sample.n_cases < SMALL}
        for metric in metrics:
            lacks = metric.lack(pair) or (isinstance(metric.form, OfCauses) and answers.causes.lack)
            value = row[metric.name] = nan if lacks else estimator(metric, answers).value
            if isinstance(metric.form, RocArea) and not isnan(value):  # for the test of its gap
                row["se_delong"] = roc.standard_error(answers.entries)
                row["n_with_reference"] = int(answers.entries.is_reference.sum())
        named = {metric.name: metric for metric in metrics}
        return row | self._intervals.of_row(sample, row, named, None)[0]

    def _named(self) -> list[Attribute]:
        named = [find_attribute(self._selection.engine, name) for name in self._options["by"]]
        for option, kind in (("bins", "number"), ("period", "date")):
            if all(each.kind != kind for each in named):
                note_unused(ReportOptions, self._options, [option], f"no --by holds {kind}s")
        return named

    def _with_few_groups(self) -> list[Attribute]:
        if self._options["bins"] or self._options["period"]:
            raise DxduckError("--bins and --period need --by.")
        return self.describable[:_MOST_ATTRIBUTES]

    @cached_property
    def describable(self) -> list[Attribute]:
        """An attribute with many values may identify patients, and makes no readable figure."""
        engine = self._selection.engine
        n_cases = max(pair.n_cases for pair in self._selection.pairs)
        most = min(_MOST_VALUES, n_cases // _CASES_PER_GROUP)
        identifiers = set(engine.query("subgroups.identifiers")["attribute"])

        def has_few_groups(each: Attribute) -> bool:
            is_binned = each.kind == "number" and each.attribute not in identifiers
            return bool(each.n_values <= most or (is_binned and most >= _N_QUARTILES))

        return [
            each
            for each in all_attributes(engine)
            if each.attribute not in (self._intervals.cluster, design_of(engine).weight)
            and each.n_values > 1
            and has_few_groups(each)
        ]
