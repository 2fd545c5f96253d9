"""The fields of a registry entry."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from typing import Any, Self

import numpy as np

from dxduck.common.messages import DxduckError, quoted
from dxduck.metrics import forms

UNAUDITED = "_unaudited"  # ends the name of a value that an audit has not corrected


class Level(StrEnum):
    SOURCE = "source"
    DIAGNOSIS = "diagnosis"


class Need(Enum):
    """What a pair must have: its field in a Pair, and what to say of a source without."""

    LISTS = "has_lists", "holds only a judge's ranks"
    USUAL = "has_usual", "has no cut-off yet (`dxduck cutoff` sets one)"
    RANKS = "has_ranks", "has no ranks or scores"
    POSITIONS = "has_positions", "has no ranks or scores"
    CHOICE = "has_choice", "is a classifier of one diagnosis"
    PROBABILITIES = "has_probabilities", "has no scores from 0 to 1 that rise with the chance"
    GRADES = "has_grades", "has no grades (a judge's file of verdicts can give them)"
    CONFIDENCE = "has_confidence", "states no confidence (`dxduck load --confidence` keeps one)"
    ORDER = "has_order", "has no ordered classes (a vocabulary's column `order` gives them)"

    def __init__(self, column: str, lack: str) -> None:
        self.column, self.lack = column, lack


class Table(StrEnum):
    """The table that shows a metric to a person."""

    USUAL = "usual"  # Fraser's Figure 4
    LISTS = "lists"
    RANKS = "ranks"
    CAUSES = "causes"  # verbal autopsy's
    AREAS = "areas"
    DIAGNOSES = "diagnoses"  # beside each diagnosis's counts
    FURTHER = "further"  # a diagnosis's other measures
    CALIBRATION = "calibration"
    REGIONS = "regions"  # parts of a diagnosis's curve
    MEASURES = "measures"  # cost and the like
    CONFIDENCE = "confidence"
    ORDERED = "ordered"  # grades, stages or triage


@dataclass(frozen=True)
class Metric:
    """`view` is in metrics_v1, or None for what only Python works out.

    With no `table`, only CSV, JSON and the like hold the metric.
    """

    name: str
    label: str
    meaning: str
    form: forms.Form
    view: str | None
    needs: tuple[Need, ...]
    table: Table | None = None
    range: tuple[float, float] = (0, 1)
    is_lower_better: bool = False
    is_percent: bool = False
    decimals: int = 3  # unless it is a percentage, or a measure
    is_default: bool = False  # compared when no metric is named
    is_fallback: bool = False  # compared when only a method is named, which no default has
    swept_as: str | None = None  # its column in rank_sweep, where the lists are cut to each k
    ideal: float | None = None  # given where neither end of the range is best
    option: str | None = None  # the one that asks for it, and gives its form a floor

    @property
    def level(self) -> Level:
        return Level.DIAGNOSIS if isinstance(self.form, forms.PerDiagnosis) else Level.SOURCE

    @property
    def column(self) -> str:
        if self.measure:
            return "mean"
        return self.swept_as if self.swept_as and self.view == "rank_sweep" else self.name

    @property
    def methods(self) -> tuple[str, ...]:
        return self.form.methods

    @property
    def span(self) -> float:
        """The most that two values can differ by."""
        return self.range[1] - self.range[0]

    @property
    def better(self) -> str:
        if self.ideal is not None:
            return f"nearer {self.ideal:g}"
        return "lower" if self.is_lower_better else "higher"

    @property
    def is_weighted(self) -> bool:
        """Whether it rests on weighted specificity, which the size of a study biases."""
        return isinstance(self.form, forms.WeightedSpecificity | forms.WeightedArea)

    @property
    def measure(self) -> str | None:
        """The measure that it is the mean of. That has the user's unit, and no judge moves it."""
        return self.form.name if isinstance(self.form, forms.MeasureMean) else None

    @property
    def is_auditable(self) -> bool:
        """A mean over every listed text is not, since a sample of the cases lists fewer texts."""
        of = self.form.of if isinstance(self.form, forms.MacroMean) else None
        return not isinstance(of, forms.Rate) or of.right + of.wrong == ("tp", "fn")

    def settled(self, options: Mapping[Any, Any]) -> Self:
        """Return the metric at the floor that some options, or a row of results, give it."""
        if self.option is None:
            return self
        assert isinstance(self.form, forms.OfRegion)
        floor = options.get(self.option)
        flag = "--" + self.option.replace("_", "-")
        if floor is None:
            raise DxduckError(f"{self.name} needs {flag}, such as {flag} 0.9.")
        if not 0 < floor < 1:
            raise DxduckError(f"{flag} is a fraction between 0 and 1, such as 0.9.")
        form = replace(self.form, floor=float(floor))
        if isinstance(form, forms.OperatingPoint):
            return replace(self, form=form)
        least, most = form.of_mean_sensitivity(np.array([0, 1]))
        return replace(self, form=form, range=(float(least), float(most)))

    def require_direction(self, what: str) -> None:
        if self.ideal is not None:
            raise DxduckError(
                f"{what} needs a metric with a better end, and {self.name} is best at "
                f"{self.ideal:g}. Use brier, or `dxduck compare` for the difference."
            )

    def lack(self, pair: object) -> str | None:
        """Say why a pair has no such metric, if it has none."""
        if self.measure and self.measure not in getattr(pair, "measures", ()):
            return f"has no measure {quoted(self.measure)}"
        return next((need.lack for need in self.needs if not getattr(pair, need.column)), None)
