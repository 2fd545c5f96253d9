"""Sources that are the mean of their readers or runs: which cases each member is scored on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from dxduck.analysis.audit import Audit
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import (
    Pair,
    Panel,
    all_members,
    cases_of_any,
    members_of,
    pair_diagnoses,
)
from dxduck.common.messages import DxduckError, counted, listed, quoted
from dxduck.common.notes import first_few
from dxduck.db.engine import Engine
from dxduck.metrics.metric import Metric
from dxduck.stats.arrays import Ints, renumbered
from dxduck.stats.estimators import estimator, panels
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference, Result
from dxduck.stats.variance.design import Design, Frame

_FOLDS = "runs that share no case are taken as the folds of a cross-validation"


class Seat(NamedTuple):
    """A member, or a source with none, and the cases on which it is scored here."""

    pair: Pair
    sample: Sample


class PanelSample(Sample):
    """One panel, or two sources of which at least one is a panel.

    Each member is scored on its own cases, so one who skipped some costs the others nothing.
    """

    def __init__(
        self,
        engine: Engine,
        pairs: Sequence[Pair],
        cluster: str | None = None,
        audit: Audit | None = None,
        is_unpaired: bool = False,
    ) -> None:
        self._notes: list[str] = []
        super().__init__(engine, pairs, cluster, audit, is_in_frame=True, is_unpaired=is_unpaired)
        members = all_members(pairs)
        if len(set(members)) < len(members):
            raise DxduckError(
                f"{listed(pair.source for pair in pairs)} cannot be compared: one is a member of "
                "the other. Compare two members, or two sources."
            )
        together = partners(*pairs) if len(pairs) == 2 else None
        self.is_crossed = together is not None
        groups = together or [(member,) for member in members]
        if alone := [each.source for each in members if each not in chain(*groups)]:
            self._notes.append(f"left out, having read under one source only: {listed(alone)}")
        self._samples = [each for group in groups for each in self._samples_of(group)]
        for sample in self._samples:
            sample.diagnoses = self.diagnoses
        seats = [Seat(pair, sample) for sample in self._samples for pair in sample.pairs]
        self._sides = [
            [seat for seat in seats if seat.pair in members_of(pair)] for pair in self.pairs
        ]
        self.are_folds = list(map(_are_folds, self.pairs, self._sides))
        if any(self.are_folds):
            self._notes.append(_FOLDS)
        elif short := [each for each in self._samples if each.n_cases < self._most(each)]:
            counts = (f"{self._name(each)} on {each.n_cases:,}" for each in short)
            self._notes.append(
                f"of {counted(self.n_cases, 'case')}, scored are {first_few(counts)}"
            )

    @cached_property
    def diagnoses(self) -> dict[int, str]:
        return pair_diagnoses(self.engine, [m for pair in self.pairs for m in members_of(pair)])

    @property
    def is_independent(self) -> bool:
        return False

    @property
    def paired_readings(self) -> list[Sequence[Pair]]:
        """Each reader of two panels who read the same cases under both, and no crossover's."""
        are_panels = all(isinstance(pair, Panel) for pair in self.pairs)
        return [each.pairs for each in self._samples if are_panels and len(each.pairs) == 2]

    @property
    def note(self) -> str:
        return "; ".join(filter(None, [super().note, *self._notes]))

    def methods(self, metric: Metric) -> tuple[str, ...]:
        return panels.methods_of(metric)

    def method(self, metric: Metric, asked: str | None) -> str:
        if asked not in (None, *self.methods(metric)):
            raise DxduckError(
                f"With readers or runs, {metric.name} has no method {quoted(asked)}; it has "
                f"{', '.join(self.methods(metric))}. Two members are tested as SOURCE/MEMBER."
            )
        return asked or panels.JACKKNIFE

    def estimator(
        self, metric: Metric, diagnosis: int | None, method: str | None = None
    ) -> PanelEstimator:
        [panel], _ = self._panels(metric, self._members(metric, diagnosis), method)
        return panel

    def estimators(self, metric: Metric, diagnosis: int | None) -> list[PanelEstimator]:
        return self._panels(metric, self._members(metric, diagnosis), None)[0]

    def test(
        self, metric: Metric, diagnosis: int | None, method: str, inference: Inference
    ) -> Result:
        return self._tested(metric, self._members(metric, diagnosis), method, inference)

    def on_curve(
        self, metric: Metric, diagnosis: int | None, inference: Inference
    ) -> tuple[Result, float]:
        """Each member is set against the curve at that member's own specificity."""
        if any(len(each.pairs) < 2 for each in self._samples):
            raise DxduckError(
                "A point and its curve must come from the same cases and, of two panels, from the "
                "same reader. Name one member, as SOURCE/MEMBER."
            )
        curves, points = zip(
            *(each.curve_and_point(metric, diagnosis) for each in self._samples), strict=True
        )
        result = self._tested(metric, [curves, points], panels.JACKKNIFE, inference)
        return result, float(np.nanmean([each.specificity for each in points]))

    def pooled(self, diagnosis_id: int | None, by_rank: bool) -> tuple[Entries, Design]:
        """Stack the members' readings. Counts are the mean member's, and a case is a cluster."""
        parts, designs = zip(
            *(each.pooled(diagnosis_id, by_rank) for each in self._samples), strict=True
        )
        units = np.concatenate([each.frame.unit_of_case[each.places] for each in designs])
        weights = np.concatenate([each.weights for each in designs]) / len(designs)
        return Entries.stacked(parts), Design(Frame(len(units), renumbered(units), weights))

    def of_members(self, metric: Metric, diagnosis: int | None) -> dict[str, float]:
        """Return each member's value on the cases that the test gives it."""
        members = zip(chain(*self._sides), chain(*self._members(metric, diagnosis)), strict=True)
        return {seat.pair.source: each.value for seat, each in members if _has_value(each)}

    def _tested(
        self,
        metric: Metric,
        sides: Sequence[Sequence[Estimator]],
        method: str,
        inference: Inference,
    ) -> Result:
        (a, b), left_out = self._panels(metric, sides, method)
        result = replace(a.test(b, self.is_crossed, inference), n_cases=self.n_cases)
        kinds = {
            "fold" if are_folds else pair.kind
            for pair, are_folds in zip(self.pairs, self.are_folds, strict=True)
            if isinstance(pair, Panel)
        }
        sizes = [len(a.members)] if self.is_crossed else [len(a.members), len(b.members)]
        members = " and ".join(map(str, sizes)) + f" {' or '.join(sorted(kinds))}"
        role = "fixed" if inference.fixed_readers or kinds == {"fold"} else "random"
        if role == "fixed" and self.design.is_plain and not self.audit and result.method == method:
            role += ", so the statistic is chi-square"
        design = f"{members}{'' if sizes == [1] else 's'} taken as {role}"
        return result.noting(design, f"no value for {listed(left_out)}" if left_out else "")

    def _samples_of(self, group: Sequence[Pair]) -> list[Sample]:
        """A reader who read other cases under each source, as in a crossover, keeps each set."""

        def of(pairs: Sequence[Pair]) -> Sample:
            return Sample(self.engine, pairs, self.cluster, self.audit, self.keys, is_in_frame=True)

        shared = of(group)
        return [shared] if shared.n_cases or len(group) == 1 else [of([each]) for each in group]

    def _members(self, metric: Metric, diagnosis: int | None) -> list[list[Estimator]]:
        return [
            [estimator(metric, seat.sample.answers(seat.pair, diagnosis)) for seat in side]
            for side in self._sides
        ]

    def _panels(
        self, metric: Metric, sides: Sequence[Sequence[Estimator]], method: str | None
    ) -> tuple[list[PanelEstimator], list[str]]:
        """Return each side, less the members that have no value, and their names."""
        kept = [list(map(_has_value, side)) for side in sides]
        seats = zip(chain(*self._sides), chain(*kept), strict=True)
        left_out = [seat.pair.source for seat, has_value in seats if not has_value]
        if self.is_crossed:
            kept = [[a and b for a, b in zip(*kept, strict=True)]] * 2
        found = [
            PanelEstimator(
                metric,
                list(compress(sides[side], flags)),
                self.are_folds[side],
                method or panels.JACKKNIFE,
                [seat.pair.source for seat in compress(self._sides[side], flags)],
            )
            for side, flags in enumerate(kept)
        ]
        return found, list(dict.fromkeys(left_out))

    def _case_keys(self, pair: Pair) -> Ints:
        return cases_of_any(self.engine, pair).to_numpy(np.int32)

    def _most(self, sample: Sample) -> int:
        """Count the cases that a member would have if they had skipped none."""
        sizes = zip(self.pairs, self.sizes, strict=True)
        of_source = next(n for pair, n in sizes if sample.pairs[0] in members_of(pair))
        return of_source if self.is_unpaired else self.n_cases

    def _name(self, sample: Sample) -> str:
        members = (pair for pair in sample.pairs if pair not in self.pairs)
        return " with ".join(quoted(pair.source) for pair in members)


def _has_value(member: Estimator) -> bool:
    return bool(member.design.n_cases) and not np.isnan(member.value)


def _are_folds(pair: Pair, seats: Sequence[Seat]) -> bool:
    keys = [seat.sample.keys for seat in seats if seat.sample.n_cases]
    if not (isinstance(pair, Panel) and pair.kind == "run" and len(keys) > 1):
        return False
    return bool(np.bincount(np.concatenate(keys)).max() == 1)


def partners(a: Pair, b: Pair) -> Sequence[tuple[Pair, ...]] | None:
    """Return what each reader read under both sources; None if the sources' members are their own.

    A source with no members is set beside each member of the other.
    """
    if not (isinstance(a, Panel) and isinstance(b, Panel)):
        return [(one, other) for one in members_of(a) for other in members_of(b)]
    shared = [name for name in a.members if name in b.members]
    if "run" in (a.kind, b.kind) or not shared:
        return None
    return [(a.members[name], b.members[name]) for name in shared]


def sample_of(
    engine: Engine, pairs: Sequence[Pair], cluster: str | None = None, audit: Audit | None = None
) -> Sample:
    has_panel = any(isinstance(pair, Panel) for pair in pairs)
    return (PanelSample if has_panel else Sample)(engine, pairs, cluster, audit)
