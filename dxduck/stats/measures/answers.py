"""What one source answered on a sample's cases, and the work that its metrics share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np

from dxduck.metrics import forms
from dxduck.stats.arrays import Flags, Floats, Ints, ratio
from dxduck.stats.classical.two_by_two import Calls
from dxduck.stats.measures.causes import Causes
from dxduck.stats.measures.curves import Areas, Corners, Curve, Points, UsualOutput
from dxduck.stats.measures.entries import Entries
from dxduck.stats.measures.gradients import Gradient, of_macro_areas, of_pooled_areas
from dxduck.stats.variance.design import Design
from dxduck.stats.variance.jackknife import LeaveOut

_MANY_STEPS = 500_000
Made = TypeVar("Made")


@dataclass(frozen=True)
class SecondOpinion:
    """An audit's cases, as the judges score them and as the auditor does."""

    is_audited: Flags
    judged: "Answers"
    true: "Answers"


@dataclass
class Answers:
    """Each part is fetched only if a metric asks for it."""

    design: Design
    fetch_entries: Callable[[], Entries]
    case_values: Callable[[forms.PerCase], Floats]  # NaN where a case has none
    cannot_miss: Callable[[], Flags]  # a flag for each diagnosis
    fetch_firsts: Callable[[], Entries] | None = None  # by rank, if the levels may be scores
    audit: SecondOpinion | None = None
    class_places: Callable[[], Floats] | None = None  # of each diagnosis; NaN if it has no order
    _made: dict[Hashable, object] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, entries: Entries, design: Design | None = None) -> Self:
        return cls.of_fetched(lambda: entries, design or Design.of(entries.n_cases))

    @classmethod
    def of_fetched(cls, fetch: Callable[[], Entries], design: Design) -> Self:
        """Take entries alone: no diagnosis is flagged, and the means are of the usual output."""
        return cls(
            design,
            fetch,
            lambda form: of_usual(fetch(), form),
            lambda: np.zeros(fetch().n_diagnoses, bool),
        )

    def among(self, cases: Flags, design: Design | None = None) -> "Answers":
        """Return the answers to some of the cases, as a domain of the design or under another."""
        firsts, audit = self.fetch_firsts, self.audit
        if audit:
            kept = cases[audit.is_audited]
            sides = audit.judged.among(kept), audit.true.among(kept)
            audit = SecondOpinion(audit.is_audited[cases], *sides)
        return Answers(
            design or self.design.among(cases),
            lambda: self.entries.among(cases),
            lambda form: self.case_values(form)[cases],
            self.cannot_miss,
            None if firsts is None else lambda: firsts().among(cases),
            audit,
            self.class_places,
        )

    def audited(self, is_audited: Flags, true: "Answers") -> "Answers":
        """Add an auditor's answers to some of the cases, which have that sample's design."""
        self.audit = SecondOpinion(is_audited, self.among(is_audited, true.design), true)
        return self

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Remember slow work, such as resamples, for the next metric or level that needs it."""
        if key not in self._made:
            self._made[key] = make()
        return cast(Made, self._made[key])

    @cached_property
    def entries(self) -> Entries:
        return self.fetch_entries()

    @cached_property
    def usual(self) -> UsualOutput:
        return UsualOutput(self.entries)

    @cached_property
    def areas(self) -> Areas:
        return Areas(self.entries)

    @cached_property
    def curve(self) -> Curve:
        return Curve(self.entries)

    @cached_property
    def corners(self) -> Corners:
        return Corners(self.entries)

    def outline(self, weights: Floats) -> Points:
        """Return points that enclose the curve's areas."""
        is_large = weights.shape[1] == 1 and self.entries.sweep.n_steps > _MANY_STEPS
        corners = self.corners.points(weights) if is_large else None
        return corners or self.curve.points(weights)

    @cached_property
    def pooled_gradients(self) -> list[Gradient]:
        return of_pooled_areas(self.entries)

    @cached_property
    def macro_gradients(self) -> list[Gradient]:
        return of_macro_areas(self.entries)

    @cached_property
    def leave_out(self) -> LeaveOut:
        return LeaveOut(self.entries, self.design.units)

    @cached_property
    def causes(self) -> Causes:
        return Causes.of(self.fetch_firsts() if self.fetch_firsts else self.entries)

    @cached_property
    def ordered(self) -> tuple[Floats, Floats]:
        """The places of each case's true class and first answer; NaN unless it has both."""
        assert self.class_places
        places = self.class_places()
        truth, answer = (
            np.where(side.sum(axis=0) == 1, side.T @ places, np.nan)
            for side in (self.causes.truths, self.causes.answers)
        )
        has_both = ~np.isnan(truth + answer)
        return np.where(has_both, truth, np.nan), np.where(has_both, answer, np.nan)

    @cached_property
    def calls(self) -> Calls:
        return Calls.of(self.entries)


def of_usual(entries: Entries, form: forms.PerCase) -> Floats:
    """Work out a column of case_scores for entries that no view holds, such as lists cut short."""
    n_test, n_reference = entries.per_case(entries.is_usual), entries.per_case(entries.is_reference)
    n_matches = entries.per_case(entries.is_usual & entries.is_reference)
    columns: dict[forms.PerCase, Floats] = {
        forms.CaseMean("n_test"): n_test,
        forms.CaseMean("comprehensiveness"): ratio(n_matches, n_reference),
        forms.CaseMean("relevance"): ratio(n_matches, n_test),
    }
    return columns[form]


def gains(case: Ints, rank: Floats, n_cases: int, k: int | None) -> Floats:
    """Return each case's NDCG, from the rank of each reference diagnosis (NaN if unlisted)."""
    cut = np.inf if k is None else k
    is_found = rank <= cut
    gain = np.bincount(case[is_found], 1 / np.log(rank[is_found] + 1), n_cases)
    n_ideal = np.minimum(np.bincount(case, minlength=n_cases), cut).astype(int)
    ideal = np.append(0, np.cumsum(1 / np.log(np.arange(n_ideal.max(initial=0)) + 2)))
    values: Floats = np.minimum(ratio(gain, ideal[n_ideal]), 1)
    return values
