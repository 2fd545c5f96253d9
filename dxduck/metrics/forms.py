"""How a metric is made from the cases. A form says which tests apply, the default first."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Cell = Literal["tp", "fp", "fn", "tn"]
Counts = NDArray[np.float64]
CELLS: tuple[Cell, ...] = ("tp", "fp", "fn", "tn")


@dataclass(frozen=True)
class CaseMean:
    """The mean of a column of dx_store.case_scores, over the cases that have a value."""

    column: str
    methods = ("t", "wilcoxon")


@dataclass(frozen=True)
class HitWithin:
    """The share of cases with a reference diagnosis, or the primary one, in the first k."""

    k: int
    is_primary: bool = False
    methods = ("mcnemar", "mcnemar-chi2", "t")


@dataclass(frozen=True)
class GainWithin:
    """The mean normalised discounted gain of the first k places, or of the whole list."""

    k: int | None = None
    methods = ("t", "wilcoxon")


@dataclass(frozen=True)
class MeasureMean:
    """The mean of a number that came with each answer, over the cases that have it."""

    name: str
    methods = ("skewed-t", "t", "wilcoxon")


@dataclass(frozen=True)
class ConfidenceArea:
    """The area under the ROC curve of stated confidence, against the first answer being right."""

    methods = ("mover",)


@dataclass(frozen=True)
class ConfidenceError:
    """The mean of (stated confidence - whether the first answer is right) squared."""

    methods = ("t", "wilcoxon")


@dataclass(frozen=True)
class PooledRate:
    """The share of matches among all entries of the reference, or of the usual output."""

    among: Literal["reference", "usual"]
    only_cannot_miss: bool = False
    methods = ("jackknife",)


@dataclass(frozen=True)
class WeightedSpecificity:
    """Each diagnosis's specificity, weighted by how often it is listed."""

    methods = ("jackknife",)


@dataclass(frozen=True)
class WeightedArea:
    """The area under the curve of pooled sensitivity against weighted specificity."""

    methods = ("bootstrap", "hanley-mcneil")


@dataclass(frozen=True)
class PooledPrecision:
    """The average precision of all listed entries, in one sweep."""

    methods = ("bootstrap",)


@dataclass(frozen=True)
class ChanceCorrected:
    """Top-1 accuracy, rescaled so that a guess among the reference's diagnoses scores 0."""

    methods = HitWithin.methods


@dataclass(frozen=True)
class FractionAccuracy:
    """How near each diagnosis's share of the first places is to its share of the reference."""

    methods = ("jackknife",)


@dataclass(frozen=True)
class WeightedKappa:
    """Cohen's kappa, where a disagreement costs the steps between two classes to this power.

    With a power of 0 the classes need no order, and a case may have several.
    """

    power: Literal[0, 1, 2]
    methods = ("mover",)


@dataclass(frozen=True)
class ManyRaters:
    """The agreement of any number of raters, beyond chance as Fleiss or as Gwet defines it."""

    chance: Literal["fleiss", "gwet"]
    methods = ("mover",)


@dataclass(frozen=True)
class Misgraded:
    """The share of cases whose first answer is a higher class than the truth, or a lower one."""

    is_higher: bool
    methods = HitWithin.methods


@dataclass(frozen=True)
class Rate:
    """The `right` cells of a two-by-two table, as a share of those and the `wrong` ones.

    Each right case counts `weight` times: twice, for F1.
    """

    right: tuple[Cell, ...]
    wrong: tuple[Cell, ...]
    weight: int = 1

    @property
    def methods(self) -> tuple[str, ...]:
        cells = {*self.right, *self.wrong}
        if cells in ({"tp", "fn"}, {"tn", "fp"}, set(CELLS)):  # every source has the same cases
            return ("mcnemar", "mcnemar-chi2", "t", "chi2", "fisher")
        if cells in ({"tp", "fp"}, {"tn", "fn"}):  # each source chooses its own
            return ("score", "bootstrap")
        return ("bootstrap",)


@dataclass(frozen=True)
class OfTable:
    """Any function of tp, fp, fn and tn that depends only on their shares.

    It is given arrays, and is undefined where it divides by 0.
    """

    formula: Callable[[Counts, Counts, Counts, Counts], Counts]
    methods = ("mover",)


@dataclass(frozen=True)
class LikelihoodRatio(OfTable):
    """The share of the ill in one cell, over the share of the well in another."""

    cells: tuple[Cell, Cell]


@dataclass(frozen=True)
class RocArea:
    """The area under one diagnosis's ROC curve."""

    methods = ("delong", "hanley-mcneil", "bootstrap")


@dataclass(frozen=True)
class AveragePrecision:
    """One diagnosis's gains in recall, each times its precision."""

    methods = ("bootstrap",)


@dataclass(frozen=True)
class SquaredError:
    """The mean over cases of one diagnosis's (probability - truth) squared."""

    methods = ("t", "wilcoxon")


@dataclass(frozen=True)
class Calibration:
    """A term of the logistic regression of the truth on the logits of the probabilities."""

    fits_slope: bool  # or else the intercept, with the slope held at 1
    methods = ("jackknife",)


@dataclass(frozen=True)
class PartialArea:
    """The area under one diagnosis's ROC, from a floor on specificity up."""

    is_standardised: bool
    floor: float = nan
    methods = ("bootstrap",)

    @property
    def width(self) -> float:
        return 1 - self.floor

    def of_mean_sensitivity(self, rate: NDArray[Any]) -> Counts:
        chance = self.width / 2
        scaled = (1 + (rate - chance) / (1 - chance)) / 2
        return np.asarray(scaled if self.is_standardised else rate * self.width)


@dataclass(frozen=True)
class OperatingPoint:
    """One rate of a diagnosis's ROC, where the `held` one is at a floor."""

    held: Literal["specificity", "sensitivity"]
    floor: float = nan
    methods = ("bootstrap",)


Averaged = Rate | RocArea | AveragePrecision


@dataclass(frozen=True)
class MacroMean:
    """The plain mean of a per-diagnosis form, over the diagnoses where it is defined."""

    of: Averaged

    @property
    def methods(self) -> tuple[str, ...]:
        return ("jackknife",) if isinstance(self.of, Rate) else ("bootstrap",)


CONFIDENCE = CaseMean("confidence")  # no metric, and the one column that case_scores lacks
PerCase = CaseMean | HitWithin | GainWithin | MeasureMean
OfConfidence = ConfidenceArea | ConfidenceError
Pooled = PooledRate | WeightedSpecificity | WeightedArea | PooledPrecision | MacroMean
OfCauses = ChanceCorrected | FractionAccuracy
OfRegion = PartialArea | OperatingPoint
PerDiagnosis = Rate | OfTable | RocArea | AveragePrecision | SquaredError | Calibration | OfRegion
OfAgreement = WeightedKappa | ManyRaters | Misgraded
Form = PerCase | OfConfidence | Pooled | OfCauses | OfAgreement | PerDiagnosis
