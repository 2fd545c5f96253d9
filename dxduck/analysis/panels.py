"""Sources that are the mean of their readers or runs: their intervals and tests."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Pair, Panel, cases_of_any, members_of, pair_diagnoses
from dxduck.common.messages import DxduckError, counted, listed, quoted
from dxduck.db.engine import Engine
from dxduck.metrics.metric import Metric
from dxduck.stats import panels
from dxduck.stats.arrays import Interval, Ints
from dxduck.stats.estimators import estimator
from dxduck.stats.influence import Reading
from dxduck.stats.panels import PanelEstimator
from dxduck.stats.results import Inference, Result

_MOST_NAMED = 12


class Seat(NamedTuple):
    """A member, or a source with none, and the cases on which it is scored here."""

    pair: Pair
    sample: Sample


class PanelSample(Sample):
    """One panel, or two sources of which at least one is a panel.

    Each member is scored on its own cases, so one who skipped some costs the others nothing.
    """

    def __init__(self, engine: Engine, pairs: Sequence[Pair], cluster: str | None = None) -> None:
        self._notes: list[str] = []
        super().__init__(engine, pairs, cluster)
        members = [member for pair in pairs for member in members_of(pair)]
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
        samples = [each for group in groups for each in self._samples(group, cluster)]
        for sample in samples:
            sample.diagnoses = self.diagnoses
        seats = [Seat(pair, sample) for sample in samples for pair in sample.pairs]
        self._sides = [
            [seat for seat in seats if seat.pair in members_of(pair)] for pair in self.pairs
        ]
        if short := [each for each in samples if each.n_cases < self.n_cases]:
            counts = (f"{self._name(each)} on {each.n_cases:,}" for each in short[:_MOST_NAMED])
            rest = len(short) - _MOST_NAMED
            self._notes.append(
                f"of {counted(self.n_cases, 'case')}, scored are {', '.join(counts)}"
                + (f" and {counted(rest, 'more member')} on fewer" if rest > 0 else "")
            )

    @cached_property
    def diagnoses(self) -> dict[int, str]:
        return pair_diagnoses(self.engine, [m for pair in self.pairs for m in members_of(pair)])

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

    def estimate(self, metric: Metric, diagnosis: int | None) -> float:
        [panel], _ = self._estimators(metric, diagnosis)
        return panel.estimate

    def interval(
        self, metric: Metric, diagnosis: int | None, method: str | None, inference: Inference
    ) -> Interval:
        [panel], _ = self._estimators(metric, diagnosis)
        return panel.interval(method or panels.JACKKNIFE, inference)

    def test(
        self, metric: Metric, diagnosis: int | None, method: str, inference: Inference
    ) -> Result:
        (a, b), left_out = self._estimators(metric, diagnosis)
        result = replace(a.test(b, self.is_crossed, method, inference), n_cases=self.n_cases)
        kinds = {pair.kind for pair in self.pairs if isinstance(pair, Panel)}
        sizes = [len(a.readings)] if self.is_crossed else [len(a.readings), len(b.readings)]
        members = " and ".join(map(str, sizes)) + f" {' or '.join(sorted(kinds))}"
        role = "fixed" if inference.fixed_readers else "random"
        if inference.fixed_readers and self.units is None and result.method == method:
            role += ", so the statistic is chi-square"
        design = f"{members}{'' if sizes == [1] else 's'} taken as {role}"
        return result.noting(design, f"no value for {listed(left_out)}" if left_out else "")

    def of_members(self, metric: Metric, diagnosis: int | None) -> dict[str, float]:
        """Return each member's value on the cases that the test gives it."""
        readings = ((s, self._reading(s, metric, diagnosis)) for s in chain(*self._sides))
        return {seat.pair.source: each.estimator.estimate for seat, each in readings if each}

    def _samples(self, group: Sequence[Pair], cluster: str | None) -> list[Sample]:
        """A reader who read other cases under each source, as in a crossover, keeps each set."""
        shared = Sample(self.engine, group, cluster, among=self.keys)
        if shared.n_cases or len(group) == 1:
            return [shared]
        return [Sample(self.engine, [each], cluster, among=self.keys) for each in group]

    def _estimators(
        self, metric: Metric, diagnosis: int | None
    ) -> tuple[list[PanelEstimator], list[str]]:
        """Return each side, less the members that have no value, and their names."""
        sides = [[self._reading(seat, metric, diagnosis) for seat in side] for side in self._sides]
        names = [
            seat.pair.source
            for seat, reading in zip(chain(*self._sides), chain(*sides), strict=True)
            if reading is None
        ]
        if self.is_crossed:
            both = [(a, b) for a, b in zip(*sides, strict=True) if a and b]
            sides = [[a for a, _ in both], [b for _, b in both]]
        estimators = [PanelEstimator(metric, list(filter(None, side))) for side in sides]
        return estimators, list(dict.fromkeys(names))

    def _reading(self, seat: Seat, metric: Metric, diagnosis: int | None) -> Reading | None:
        if not seat.sample.n_cases:
            return None
        own = estimator(metric, seat.sample.answers(seat.pair, diagnosis))
        if np.isnan(own.estimate):
            return None
        places = self.places(seat.sample.keys)
        if self.units is None:
            return Reading(own, places, self.n_cases)
        return Reading(own, self.units[places], int(self.units.max()) + 1)

    def _case_keys(self, pair: Pair) -> Ints:
        return cases_of_any(self.engine, pair).to_numpy(np.int32)

    def _name(self, sample: Sample) -> str:
        members = (pair for pair in sample.pairs if pair not in self.pairs)
        return " with ".join(quoted(pair.source) for pair in members)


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


def sample_of(engine: Engine, pairs: Sequence[Pair], cluster: str | None = None) -> Sample:
    has_panel = any(isinstance(pair, Panel) for pair in pairs)
    return (PanelSample if has_panel else Sample)(engine, pairs, cluster)
