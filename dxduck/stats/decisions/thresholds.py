"""Choose the best point of a curve, and estimate how that choice does on other cases."""

from dataclasses import dataclass, field

import numpy as np

from dxduck.common.messages import DxduckError, require_choice
from dxduck.common.progress import tracked
from dxduck.stats.arrays import Floats, Ints, ratio
from dxduck.stats.classical.proportions import wilson
from dxduck.stats.measures.curves import Curve, UsualOutput
from dxduck.stats.measures.entries import Entries
from dxduck.stats.results import Inference
from dxduck.stats.variance.design import Design

GOALS = ("f1", "fbeta", "youden", "cost")
_FOLDS = 10
Measures = dict[str, Floats]


@dataclass(frozen=True)
class Goal:
    """With no name, the goal is the most recall, or under a floor on recall the fewest alarms."""

    name: str | None = "f1"
    cost_fn: float = 1
    cost_fp: float = 1
    beta: float = 1
    floors: dict[str, float] = field(default_factory=dict)
    on_lower_bound: bool = False
    prevalence: float | None = None

    def __post_init__(self) -> None:
        require_choice("--goal", self.name or "f1", GOALS)
        costs = self.cost_fn, self.cost_fp
        if not (all(0 <= cost < np.inf for cost in costs) and any(costs)):
            raise DxduckError("--cost-fn and --cost-fp must be 0 or more, and not both 0.")
        if not 0 < self.beta < 1e6:
            raise DxduckError("--beta must be above 0; 2 counts recall twice as much as precision.")
        if not all(0 <= floor <= 1 for floor in self.floors.values()):
            raise DxduckError("A floor is a fraction from 0 to 1, such as 0.9.")
        if self.on_lower_bound and not self.floors:
            raise DxduckError("--lower-bound needs a floor, such as --min-recall.")
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise DxduckError("--prevalence is a fraction between 0 and 1, such as 0.02.")


def best_points(entries: Entries, design: Design, goal: Goal, inference: Inference) -> Measures:
    """Return every point that ties for best, from the strictest. Level NaN lists nothing."""
    curve = Curve(entries)
    measures = _sweep(curve, entries, design.weights, goal)
    best = _best(measures, goal, inference)
    return {name: values[best] for name, values in measures.items()}


def cross_validated(
    entries: Entries, design: Design, goal: Goal, inference: Inference
) -> dict[str, float]:
    """Cut each tenth of the units at the level chosen on the rest, and average over repeats.

    A fold where no point meets the floors takes the one that comes nearest.
    """
    curve = Curve(entries)
    random = np.random.default_rng(inference.seed)
    weights = design.weights
    unit = np.arange(entries.n_cases) if design.units is None else design.units
    n_units = int(unit.max()) + 1
    has_positive = np.bincount(unit, entries.per_case(entries.is_reference)) > 0
    if has_positive.sum() < 2:
        return {}
    repeats = []
    for _ in tracked(range(10 if curve.size < 100_000 else 1), "Cross-validating"):
        fold = np.empty(n_units, int)
        fold[np.lexsort((random.random(n_units), has_positive))] = np.arange(n_units) % _FOLDS
        levels = np.full(_FOLDS, np.nan)
        for held_out in range(min(_FOLDS, n_units)):
            measures = _sweep(curve, entries, (fold[unit] != held_out) * weights, goal)
            levels[held_out] = measures["level"][_best(measures, goal, inference, nearest=True)[-1]]
        repeats.append(_usual_counts(entries.cut_at(levels[fold[unit]][entries.case]), weights))
    tp, fp, specificity = np.mean(repeats, axis=0)[:, None]
    n_positive = entries.per_case(entries.is_reference) @ weights
    measures = _measures(tp, fp, n_positive - tp, specificity, weights.sum(), entries, goal)
    return {name: float(values[0]) for name, values in measures.items()}


def _usual_counts(entries: Entries, weights: Floats) -> list[float]:
    usual = UsualOutput(entries)
    tp, fp, *_ = usual.tables(weights[:, None]).sum(axis=(1, 2))
    return [tp, fp, usual.rates(weights[:, None])["specificity"].item()]


def _sweep(curve: Curve, entries: Entries, weights: Floats, goal: Goal) -> Measures:
    points = curve.points(weights[:, None])
    tp, fp, x = (np.append(0, column) for column in (points.tp, points.fp, points.x))
    is_step = np.append(True, np.diff(tp + fp) > 0)  # a level that only held-out cases have is none
    tp, fp, x = tp[is_step], fp[is_step], x[is_step]
    measures = _measures(tp, fp, points.n_positive - tp, 1 - x, weights.sum(), entries, goal)
    return {"level": np.append(np.nan, curve.levels)[is_step]} | measures


def _measures(
    tp: Floats, fp: Floats, fn: Floats, specificity: Floats, n: float, entries: Entries, goal: Goal
) -> Measures:
    tn = n - tp - fp - fn if entries.n_diagnoses == 1 else np.full(len(tp), np.nan)
    sensitivity = ratio(tp, tp + fn)
    counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    if goal.prevalence is not None:  # the same rates, in a population of the same size
        ill, well = n * goal.prevalence, n * (1 - goal.prevalence)
        tp, fn = ill * sensitivity, ill * (1 - sensitivity)
        tn, fp = well * specificity, well * (1 - specificity)
    cost = goal.cost_fn * fn + goal.cost_fp * fp
    weighted_tp = (1 + goal.beta**2) * tp
    return counts | {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "fbeta": ratio(weighted_tp, weighted_tp + goal.beta**2 * fn + fp),
        "youden": sensitivity + specificity - 1,
        "cost": cost,
        "cost_per_case": cost / n,
    }


def _best(measures: Measures, goal: Goal, inference: Inference, nearest: bool = False) -> Ints:
    rates = _lower_bounds(measures, goal, inference) if goal.on_lower_bound else measures
    shortfall = np.zeros(len(measures["tp"]))
    for rate, floor in goal.floors.items():
        shortfall += np.maximum(floor - np.nan_to_num(rates[rate], nan=-1), 0)
    kept = np.flatnonzero(shortfall <= (shortfall.min() if nearest else 0) + 1e-12)
    if goal.name:
        merits = [-measures["cost"] if goal.name == "cost" else measures[goal.name]]
    elif "sensitivity" in goal.floors:
        merits = [-measures["fp"], measures["tp"]]
    else:
        merits = [measures["tp"], -measures["fp"]]
    for merit in merits:
        values = np.nan_to_num(merit[kept], nan=-np.inf)
        kept = kept[np.isclose(values, values.max(initial=-np.inf), rtol=1e-12, atol=0)]
    return kept


def _lower_bounds(measures: Measures, goal: Goal, inference: Inference) -> Measures:
    tp, fp, fn, tn = (measures[cell] for cell in ("tp", "fp", "fn", "tn"))
    sensitivity, specificity = wilson(tp, tp + fn, inference)[0], wilson(tn, tn + fp, inference)[0]
    ppv = wilson(tp, tp + fp, inference)[0]
    if goal.prevalence is not None:  # both rates at their bounds, which errs low
        found = goal.prevalence * sensitivity
        ppv = ratio(found, found + (1 - goal.prevalence) * (1 - specificity))
    return {"sensitivity": sensitivity, "specificity": specificity, "ppv": ppv}
