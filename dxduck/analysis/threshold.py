"""Choose a source's threshold or list length."""

import numpy as np
import pandas as pd

from dxduck.analysis import notices
from dxduck.analysis.means import as_counts
from dxduck.analysis.optimism import RATES
from dxduck.analysis.panels import sample_of
from dxduck.analysis.selection import (
    Pair,
    Panel,
    Selection,
    cases_of_any,
    find_diagnosis,
    members_of,
)
from dxduck.analysis.tables import curve_basis, diagnoses
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric
from dxduck.options.analysing import GoalOptions, ThresholdOptions
from dxduck.stats.decisions.thresholds import Goal, best_points, cross_validated
from dxduck.stats.estimators.regions import OperatingPoint
from dxduck.stats.measures.answers import Answers
from dxduck.stats.results import Inference
from dxduck.store.chosen import Choice

_OUT_OF_SAMPLE = ("sensitivity", "specificity", "ppv", "npv", "f1", "fbeta", "youden", "cost")
_OTHER_RATE = {"sensitivity": "specificity", "specificity": "sensitivity"}


def parse_goal(options: GoalOptions) -> Goal:
    """Infer the goal from the options given; with none, it is the best F1."""
    goal, beta = options["goal"], options["beta"]
    cost_fn, cost_fp = options["cost_fn"], options["cost_fp"]
    floors = {
        "sensitivity": options["min_recall"],
        "ppv": options["min_precision"],
        "specificity": options["min_specificity"],
    }
    given = {rate: floor for rate, floor in floors.items() if floor is not None}
    has_costs = cost_fn is not None or cost_fp is not None
    if goal is None and has_costs and beta is not None:
        raise DxduckError("Costs and --beta are two goals. Choose one with --goal.")
    if goal == "f1" and beta not in (None, 1):
        raise DxduckError("--beta belongs to --goal fbeta.")
    inferred: str | None
    if has_costs:
        inferred = "cost"
    elif beta is not None:
        inferred = "fbeta"
    else:
        inferred = None if given else "f1"
    cost_fn, cost_fp, beta = (1 if value is None else value for value in (cost_fn, cost_fp, beta))
    return Goal(
        goal or inferred,
        cost_fn,
        cost_fp,
        beta,
        given,
        options["lower_bound"],
        options["prevalence"],
    )


def choose(
    engine: Engine, pair: Pair, goal: Goal, inference: Inference, options: ThresholdOptions
) -> pd.DataFrame:
    diagnosis = options["diagnosis"]
    if not (pair.has_lists and pair.has_ranks):
        raise DxduckError(f"{quoted(pair.source)} has no ranked or scored lists to cut.")
    by_rank = (
        curve_basis(Selection(engine, members_of(pair), [], None), options["basis"], False)
        == "rank"
    )
    sample = sample_of(engine, [pair], options["cluster"])
    key = None if diagnosis is None else find_diagnosis(engine, diagnosis, sample.diagnoses)
    diagnosis = None if key is None else sample.diagnoses[key]
    entries, design = sample.pooled(key, by_rank)
    n_positive = entries.is_reference.sum()
    if n_positive in (0, entries.n_cases * entries.n_diagnoses):
        raise DxduckError("A threshold needs scored cases with and without the diagnosis.")
    if entries.n_diagnoses > 1:
        _check_pooled(goal)
    if goal.on_lower_bound and not sample.is_plain:
        raise DxduckError(
            "--lower-bound takes cases as independent, and cannot honour --cluster, a design or a "
            "panel. Choose by the floor alone, and read the interval at that threshold."
        )

    points = pd.DataFrame(best_points(entries, design, goal, inference))
    if np.isposinf(entries.level).any():  # then no threshold lists nothing
        points = points.dropna(subset="level").reset_index(drop=True)
    if points.empty:
        raise DxduckError(
            "No point of the curve meets the goal. Lower its floor; `dxduck curve` helps."
        )
    if len(points) > 1:
        log.warning("%d points tie for best.", len(points))
    level = points.pop("level")
    sign = -1 if pair.is_lower_better else 1
    labels = {
        "source": pair.source,
        "reference": pair.reference,
        "diagnosis": diagnosis,
        "goal": goal.name or "floor",
        "threshold": np.nan if by_rank else sign * level.fillna(np.inf) + 0.0,
        "top": (-level.fillna(0) if by_rank else level * np.nan).astype("Int64"),
    }
    if sample.note:
        log.warning("Cross-validation: %s.", sample.note)
    held_out = cross_validated(entries, design, goal, inference)
    estimates = {f"cv_{name}": held_out.get(name, np.nan) for name in _OUT_OF_SAMPLE}
    counts = points.assign(**{cell: as_counts(points[cell]) for cell in forms.CELLS})
    bounds = (
        {} if isinstance(pair, Panel) else _bounds(Answers.of(entries, design), goal, inference)
    )
    if options["ci"] and not bounds:
        raise DxduckError(
            "--ci needs one diagnosis, and as the whole goal a --min-specificity or a --min-recall "
            "under 1, for a source with no members. Otherwise "
            "the cross-validated values say what to expect."
        )
    return pd.concat([pd.DataFrame(labels), counts], axis=1).assign(**estimates, **bounds)


def operating_point(goal: Goal) -> tuple[str, Metric] | None:
    """If the goal only holds one rate of the ROC at a floor, return the other and its metric."""
    if goal.name or goal.on_lower_bound or len(goal.floors) != 1:
        return None
    [(held, floor)] = goal.floors.items()
    if held not in _OTHER_RATE or not 0 < floor < 1:
        return None
    [metric] = registry.requested({f"at_{held}": floor})
    return _OTHER_RATE[held], metric


def _bounds(answers: Answers, goal: Goal, inference: Inference) -> dict[str, float]:
    if answers.entries.n_diagnoses > 1 or not (point := operating_point(goal)):
        return {}
    rate, metric = point
    low, high = OperatingPoint(metric, answers).interval_of_threshold(inference)
    return {f"{rate}_low": low, f"{rate}_high": high}


def _check_pooled(goal: Goal) -> None:
    if goal.prevalence is not None:
        raise DxduckError("--prevalence belongs to one diagnosis. Name it with --diagnosis.")
    if goal.on_lower_bound and "specificity" in goal.floors:
        raise DxduckError("A bound on specificity needs one diagnosis. Name it with --diagnosis.")
    if goal.on_lower_bound:
        log.warning("The bound takes a case's diagnoses as independent, so it is approximate.")
    if goal.name == "youden" or "specificity" in goal.floors:
        log.warning("This goal rests on weighted specificity. %s", notices.WEIGHTED_AREA_CAUTION)


def choice_of(engine: Engine, pair: Pair, goal: Goal, points: pd.DataFrame) -> Choice:
    """Return what to store: of tied points, the most sensitive."""
    point = points.astype(object).where(points.notna(), None).iloc[-1]
    if point["top"] == 0:
        raise DxduckError("Listing nothing is best, and no list length can store that.")
    # At a stated prevalence, the other rates are another population's and not the study's.
    kept = RATES if goal.prevalence is None else ("sensitivity", "specificity")
    rates = pd.DataFrame(
        [(rate, point[rate], point[f"cv_{rate}"]) for rate in kept],
        columns=["metric", "apparent", "cross_validated"],
    ).astype({"apparent": "Float64", "cross_validated": "Float64"})
    bounds = point["threshold"], point["top"], point["diagnosis"]
    return Choice(*bounds, point["goal"], rates, cases_of_any(engine, pair), pair.pair_id)


def warn_if_missed(selection: Selection, points: pd.DataFrame) -> None:
    """Say so if the stored cut-off does not give the point that it was chosen for."""
    point = points.iloc[-1]
    names = [point["diagnosis"]] if pd.notna(point["diagnosis"]) else []
    rows = diagnoses(selection.with_members(), None, names)
    tp, fp = rows[["tp", "fp"]].sum() / len(selection.pairs)
    if not np.allclose([tp, fp], [point["tp"], point["fp"]], rtol=1e-9):
        log.warning(
            "The usual output is not at that point: it has tp %.10g and fp %.10g. The source's "
            "other cut-offs still apply, and an entry that earns credit keeps its own code's. "
            "`dxduck cutoff --clear` removes them all.",
            tp,
            fp,
        )
