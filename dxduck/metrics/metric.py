"""The fields of a registry entry."""

from dataclasses import dataclass
from enum import Enum, StrEnum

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
    PROBABILITIES = "has_probabilities", "has no scores from 0 to 1"
    GRADES = "has_grades", "has no grades (a judge's file of verdicts can give them)"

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


@dataclass(frozen=True)
class Metric:
    """`view` is in metrics_v1. With no `table`, only CSV, JSON and the like hold the metric."""

    name: str
    label: str
    meaning: str
    form: forms.Form
    view: str
    needs: tuple[Need, ...]
    table: Table | None = None
    range: tuple[float, float] = (0, 1)
    is_lower_better: bool = False
    is_percent: bool = False
    decimals: int = 3  # unless it is a percentage
    is_default: bool = False  # compared when no metric is named
    is_fallback: bool = False  # compared when only a method is named, which no default has
    swept_as: str | None = None  # its column in rank_sweep, where the lists are cut to each k

    @property
    def level(self) -> Level:
        return Level.DIAGNOSIS if isinstance(self.form, forms.PerDiagnosis) else Level.SOURCE

    @property
    def column(self) -> str:
        return self.swept_as if self.swept_as and self.view == "rank_sweep" else self.name

    @property
    def methods(self) -> tuple[str, ...]:
        return self.form.methods

    @property
    def span(self) -> float:
        """The most that two values can differ by."""
        return self.range[1] - self.range[0]

    @property
    def is_weighted(self) -> bool:
        """Whether it rests on weighted specificity, which the size of a study biases."""
        return isinstance(self.form, forms.WeightedSpecificity | forms.WeightedArea)

    @property
    def is_auditable(self) -> bool:
        """Whether it is a mean over cases, which is what an audit corrects."""
        return isinstance(self.form, forms.PerCase)

    def lack(self, pair: object) -> str | None:
        """Say why a pair has no such metric, if it has none."""
        return next((need.lack for need in self.needs if not getattr(pair, need.column)), None)
