"""Every metric in the registry, under each feature of a design alone and each two together.

A feature changes how a study is drawn from a population, and tells the design that it did. So a new
metric needs nothing here, and a new feature one function.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from zlib import crc32

import numpy as np
from scipy import special

from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Metric
from dxduck.stats import Inference, Result
from dxduck.stats.arrays import Flags, Floats, Ints, renumbered
from dxduck.stats.classical.methods import choose_method
from dxduck.stats.classical.proportions import unpaired_interval
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance.design import Design, Frame, WeightingClasses
from scenarios.answers import COST, confidences, costs
from scenarios.classifiers import FLOORS
from scenarios.lists import with_ranks

N_MEMBERS, _SPREAD_OF_SKILL, _N_FOR_TRUTH = 5, 0.2, 150_000
_FIXED_SKILLS = _SPREAD_OF_SKILL * np.linspace(-1.5, 1.5, N_MEMBERS)
_N_DIAGNOSES, _PREVALENCE, _CLUSTER_SIZE, _POOL = 8, 0.25, 3, 6
_STRATA_CUTS, _SHARE_OF_CONTROLS = (-0.3, 0.6), 1 / 3
_GRADE_CUTS = (0, 0.7, 1.3, 1.9)  # half are of the lowest grade, and 3% of the highest
Extras = dict[forms.PerCase, Floats]  # what comes with each case's answer


@dataclass
class Cases:
    """A large random sample, of which the features keep some."""

    random: np.random.Generator
    n: int
    cluster_size: int

    def __post_init__(self) -> None:
        sizes = self.random.geometric(1 / self.cluster_size, self.n)
        self.unit: Ints = np.repeat(np.arange(self.n), sizes)[: self.n]
        self.setting = self.random.normal(size=self.n)[self.unit]  # known before a unit is drawn
        self.difficulty = (self.setting + self.effect()) / np.sqrt(2)
        self.illness = 0.4 * self.setting + np.sqrt(0.84) * self.effect()

    def effect(self) -> Floats:
        """Draw a standard normal for each case, half of whose variance its cluster shares."""
        own, shared = self.random.normal(size=(2, self.n))
        return np.asarray((own + shared[self.unit]) / np.sqrt(2))


@dataclass(frozen=True)
class Population:
    """`truth` and `scores` have a row per case and a column per diagnosis. NaN is unlisted."""

    metrics: list[Metric]
    truth: Callable[[Cases], Flags]
    scores: Callable[[Cases, Flags, Floats], Floats]  # given each case's ease for one member
    cut: float
    lacks: tuple[str, ...]  # the features that make no sense for it
    extras: Callable[[Cases, Floats], Extras] = lambda cases, ease: {}


def _one_diagnosis(cases: Cases) -> Flags:
    return np.asarray(special.ndtr(cases.illness) < _PREVALENCE)[:, None]


def _probabilities(cases: Cases, truth: Flags, ease: Floats) -> Floats:
    return np.asarray(special.expit(np.where(truth, 0.8, -1.2) + (2 * truth - 1) * ease[:, None]))


def _causes(cases: Cases) -> Flags:
    shares = np.cumsum(1 / np.arange(2, _N_DIAGNOSES + 2))
    cause = np.searchsorted(shares / shares[-1], special.ndtr(cases.illness))
    return np.asarray(np.eye(_N_DIAGNOSES, dtype=bool)[cause])


def _several(cases: Cases) -> Flags:
    return _causes(cases) | (cases.random.random((cases.n, _N_DIAGNOSES)) < 0.08)


def _lists(cases: Cases, truth: Flags, ease: Floats) -> Floats:
    noise = cases.random.normal(size=truth.shape)
    scores = np.round(noise + truth * (1.2 + 0.8 * ease[:, None]), 1)
    return np.where(scores > 0.4, scores, np.nan)


def _answers(cases: Cases, truth: Flags, ease: Floats) -> Floats:
    guesses = np.eye(_N_DIAGNOSES, dtype=bool)[cases.random.integers(_N_DIAGNOSES, size=cases.n)]
    return np.where(np.where(ease[:, None] > 0, truth, guesses), -1.0, np.nan)


def _grades(cases: Cases) -> Flags:
    return np.asarray(
        np.eye(len(_GRADE_CUTS) + 1, dtype=bool)[np.searchsorted(_GRADE_CUTS, cases.illness)]
    )


def _graded(cases: Cases, truth: Flags, ease: Floats) -> Floats:
    """Hard cases are graded further off, and one in thirty at random."""
    seen = cases.illness + cases.random.normal(size=cases.n) * special.expit(-ease)
    seen = np.where(cases.random.random(cases.n) < 1 / 30, cases.random.normal(size=cases.n), seen)
    return np.where(
        np.searchsorted(_GRADE_CUTS, seen)[:, None] == range(truth.shape[1]), -1.0, np.nan
    )


def _with_each_answer(cases: Cases, ease: Floats) -> Extras:
    """A hard case costs more, and leaves its source less sure. One in twenty has no confidence."""
    stated = confidences(ease, cases.random.normal(size=cases.n))
    return {
        forms.MeasureMean("cost"): costs(1, (cases.effect() - ease) / np.sqrt(2)),
        forms.CONFIDENCE: np.where(cases.random.random(cases.n) < 0.05, np.nan, stated),
    }


_OF_CAUSES = [each for each in registry.PER_SOURCE if isinstance(each.form, forms.OfCauses)]
POPULATIONS = {
    "one diagnosis": Population(
        [*registry.PER_DIAGNOSIS, *registry.requested(FLOORS)],
        _one_diagnosis,
        _probabilities,
        0.5,
        lacks=("audit",),
    ),
    "lists": Population(
        [each for each in registry.PER_SOURCE if each not in _OF_CAUSES],
        _several,
        _lists,
        0.8,
        lacks=("prevalence",),
    ),
    "causes": Population(_OF_CAUSES, _causes, _answers, -1, lacks=("prevalence",)),
    "grades": Population([*registry.OF_ORDER], _grades, _graded, -1, lacks=("prevalence", "audit")),
    "answers": Population(
        [COST, *registry.OF_CONFIDENCE], _causes, _answers, -1, ("prevalence",), _with_each_answer
    ),
}


@dataclass
class Drawing:
    """What the features have decided so far, for each of the `cases`."""

    cases: Cases
    truth: Flags
    is_called: Flags  # by the first source, on which verification depends
    is_kept: Flags
    weights: Floats | None = None
    strata: Ints | None = None
    is_verified: Flags | None = None
    prevalence: float | None = None
    is_audited: Flags | None = None
    group: Flags | None = None
    blocks: Ints | None = None  # who reads each case, in a split plot

    def chance(self, of_unit: bool = False) -> Floats:
        uniform = self.cases.random.random(self.cases.n)
        return uniform[self.cases.unit] if of_unit else uniform


def _weights(study: Drawing) -> None:
    """Units from the harder settings are four times as likely to be drawn."""
    study.weights = np.where(study.cases.setting < -0.3, 1.0, 4.0)
    study.is_kept &= study.chance(of_unit=True) < 1 / study.weights


def _strata(study: Drawing) -> None:
    study.strata = np.searchsorted(_STRATA_CUTS, study.cases.setting)


def _verification(study: Drawing) -> None:
    study.is_verified = study.chance() < np.where(study.is_called, 0.9, 0.3)


def _prevalence(study: Drawing) -> None:
    study.prevalence = _PREVALENCE
    study.is_kept &= study.truth[:, 0] | (study.chance() < _SHARE_OF_CONTROLS)


def _audit(study: Drawing) -> None:
    study.is_audited = study.chance() < 0.3


def _subgroups(study: Drawing) -> None:
    study.group = study.chance() < 0.6


def _split_plot(study: Drawing) -> None:
    study.blocks = (study.chance() < 0.5) * 1


_PANELS = ("readers", "fixed readers", "runs", "split plot")
_RANDOM_READERS = ("readers", "split plot")
FEATURES: dict[str, Callable[[Drawing], None] | None] = {
    "weights": _weights,
    "strata": _strata,
    "clusters": None,
    "verification": _verification,
    "prevalence": _prevalence,
    "audit": _audit,
    "subgroups": _subgroups,
    **dict.fromkeys(_PANELS[:-1]),
    "split plot": _split_plot,
}
DESIGNS = [
    features
    for n in (0, 1, 2)
    for features in combinations(FEATURES, n)
    if len(set(features) & set(_PANELS)) < 2
]


def fits(population: str, features: tuple[str, ...]) -> bool:
    return not set(features) & set(POPULATIONS[population].lacks)


def kind_of(features: tuple[str, ...]) -> str | None:
    """Return the kind of panel that the features name, if any."""
    return next((each for each in features if each in _PANELS), None)


def outcomes(
    name: str, features: tuple[str, ...], n_cases: int, number: int, metrics: list[Metric]
) -> Iterator[tuple[str, float, float]]:
    """Yield whether one study's test rejects equality and whether its interval covers, by metric.

    NaN stands for a test or interval that is withheld. With subgroups, both are of the gap.
    """
    random = np.random.default_rng([crc32(" ".join([name, *features]).encode()), n_cases, number])
    kind = kind_of(features)
    inference = Inference(seed=number, resamples=100, fixed_readers=kind == "fixed readers")
    sides, group = study(POPULATIONS[name], features, n_cases, random)
    if group is not None:
        sides = [[each.among(group[each.design.places] == g) for each in sides[0]] for g in (0, 1)]
    true_values = truths(name, kind)
    for metric in metrics:
        if "audit" in features and not metric.is_auditable:
            continue
        a, b = ([estimator(metric, each) for each in side] for side in sides)
        test, (low, high) = _inferred(a, b, kind, group is not None, inference)
        true = 0 if group is not None else true_values[metric.name]
        rejects = np.nan if np.isnan(test.p_value) else test.p_value < 0.05
        yield metric.name, rejects, np.nan if np.isnan(low) else low <= true <= high


def _inferred(
    a: list[Estimator], b: list[Estimator], kind: str | None, is_gap: bool, inference: Inference
) -> tuple[Result, tuple[float, float]]:
    metric = a[0].metric
    if kind is None:
        if is_gap:
            is_newcombes = a[0].design.is_plain and not isinstance(
                metric.form, forms.OperatingPoint
            )
            test = _newcombe(a[0], b[0], inference) if is_newcombes else a[0].gap(b[0], inference)
            return test, (test.ci_low, test.ci_high)
        method = choose_method(metric, None, a[0].design)
        return a[0].test(b[0], method, inference), a[0].interval(inference)
    both = [(x, y) for x, y in zip(a, b, strict=True) if not np.isnan(x.value + y.value)]
    first, second = (PanelEstimator(metric, [two[side] for two in both]) for side in (0, 1))
    if is_gap:
        test = first.gap(second, inference)
        return test, (test.ci_low, test.ci_high)
    return first.test(second, kind != "runs", inference), first.interval(inference)


def _newcombe(a: Estimator, b: Estimator, inference: Inference) -> Result:
    """As `summary --by` has it for independent groups. Only the side of its p-value counts here."""
    ends = [each.interval(inference) for each in (a, b)]
    first, second = np.mean(ends, axis=1) if a.metric.is_weighted else (a.value, b.value)
    low, high = unpaired_interval(first, ends[0], second, ends[1])
    p_value = np.nan if np.isnan(low) else float(low <= 0 <= high)
    return Result("newcombe", a.value, b.value, 0, low, high, p_value=p_value)


def study(
    population: Population,
    features: tuple[str, ...],
    n_cases: int,
    random: np.random.Generator,
    skills: tuple[float, float] = (0, 0),
) -> tuple[list[list[Answers]], Flags | None]:
    """Return the members of two sources, by default equal ones, and each case's subgroup."""
    cases = Cases(random, _POOL * n_cases, _CLUSTER_SIZE if "clusters" in features else 1)
    truth = population.truth(cases)
    eases = [
        [skill + ease for ease in side]
        for skill, side in zip(skills, _eases(cases, kind_of(features)), strict=True)
    ]
    scores = [[population.scores(cases, truth, ease) for ease in side] for side in eases]
    # Of lists, it is the commonest diagnosis that sends a case on.
    drawing = Drawing(cases, truth, scores[0][0][:, 0] >= population.cut, np.ones(cases.n, bool))
    for change in filter(None, map(FEATURES.get, features)):
        change(drawing)
    drawn = _drawn(drawing, n_cases)
    whole, is_scored = _design(drawing, drawn, "clusters" in features)

    blocks = np.zeros(len(drawn), int) if drawing.blocks is None else drawing.blocks[drawn]
    is_read = [is_scored & (blocks == block) for block in range(blocks.max() + 1)]
    designs = list(map(whole.among, is_read))
    oddness = random.normal(size=truth.shape)  # of the way that a case's right answer is worded

    def answers(own: Floats, ease: Floats, block: int) -> Answers:
        rows, design = drawn[is_read[block]], designs[block]
        extras = {form: each[rows] for form, each in population.extras(cases, ease).items()}
        true = _answered(population, truth[rows], own[rows], extras, design)
        if drawing.is_audited is None:
            return true
        is_missed = truth[rows] & (oddness[rows] + random.normal(size=own[rows].shape) > 1)
        judged = _answered(population, truth[rows], own[rows], extras, design, is_missed)
        return judged.audited(drawing.is_audited[rows], true.among(drawing.is_audited[rows]))

    sides = [
        [answers(*member, n % len(designs)) for n, member in enumerate(zip(*side, strict=True))]
        for side in zip(scores, eases, strict=True)
    ]
    return sides, None if drawing.group is None else drawing.group[drawn]


def _eases(cases: Cases, kind: str | None) -> list[list[Floats]]:
    """Return how easy each case is for each member of each source: a normal of variance 1."""
    n_members = 1 if kind is None else N_MEMBERS + (kind == "split plot")
    random, shape = cases.random, (2, n_members)
    skills: Floats = np.zeros(shape)
    if kind == "fixed readers":
        skills = skills + _FIXED_SKILLS
    elif kind in _RANDOM_READERS:  # half of a reader's skill is the same under both sources
        skills = random.normal(size=shape) + random.normal(size=n_members)
        skills = _SPREAD_OF_SKILL * skills / np.sqrt(2)
    sides = []
    for side in skills:
        steady = 0.7 * cases.difficulty + 0.5 * cases.effect()
        sides.append(
            [skill + steady + np.sqrt(0.26) * random.normal(size=cases.n) for skill in side]
        )
    return sides


def _drawn(study: Drawing, n_cases: int) -> Ints:
    """Keep the first units, or of each stratum its share of them."""
    kept = np.flatnonzero(study.is_kept)
    if study.strata is None:
        return kept.compress(study.cases.unit[kept] <= study.cases.unit[kept[n_cases - 1]])
    shares = np.diff(special.ndtr([-np.inf, *_STRATA_CUTS, np.inf]))
    rates = shares if study.weights is None else shares / [1, 4, 4]
    if study.prevalence is not None:
        rates = rates * _kept_by_enrichment()
    n_units = n_cases * len(np.unique(study.cases.unit[kept])) / len(kept)
    parts = []
    for stratum, size in enumerate(np.rint(n_units * rates / rates.sum()).astype(int)):
        own = kept[study.strata[kept] == stratum]
        parts.append(own[renumbered(study.cases.unit[own]) < size])
    return np.sort(np.concatenate(parts))


@cache
def _kept_by_enrichment() -> Floats:
    """Return the share of each stratum that stays when only some of the controls do."""
    cases = Cases(np.random.default_rng(0), _N_FOR_TRUTH, 1)
    strata = np.searchsorted(_STRATA_CUTS, cases.setting)
    chances = np.where(_one_diagnosis(cases)[:, 0], 1, _SHARE_OF_CONTROLS)
    return np.bincount(strata, chances) / np.bincount(strata)


def _design(study: Drawing, drawn: Ints, is_clustered: bool) -> tuple[Design, Flags]:
    is_scored = np.ones(len(drawn), bool) if study.is_verified is None else study.is_verified[drawn]
    adjustments = []
    if study.is_verified is not None:
        adjustments.append(WeightingClasses(study.is_called[drawn] * 1, is_scored))
    if study.prevalence is not None:
        shares = np.array([1 - study.prevalence, study.prevalence])
        adjustments.append(WeightingClasses(study.truth[drawn, 0] * 1, is_scored, shares))
    weights, strata = (
        None if each is None else each[drawn] for each in (study.weights, study.strata)
    )
    clusters = renumbered(study.cases.unit[drawn]) if is_clustered else None
    frame = Frame(len(drawn), clusters, weights, strata, tuple(adjustments))  # type: ignore[arg-type]
    return Design(frame), is_scored


def _answered(
    population: Population,
    truth: Flags,
    scores: Floats,
    extras: Extras,
    design: Design,
    is_missed: Flags | None = None,
) -> Answers:
    """A right answer that the judges miss becomes a wrong diagnosis of its own."""
    if is_missed is not None:
        scores = np.hstack(
            [np.where(is_missed, np.nan, scores), np.where(is_missed, scores, np.nan)]
        )
        truth = np.hstack([truth, np.zeros_like(truth)])
    case, diagnosis = np.nonzero(truth | ~np.isnan(scores))
    level = scores[case, diagnosis]
    entries = Entries(
        len(truth),
        truth.shape[1],
        case,
        diagnosis,
        level,
        level >= population.cut,
        truth[case, diagnosis],
    )
    flagged = np.arange(entries.n_diagnoses) % 3 == 0
    ranked = with_ranks(entries, design)
    return replace(
        ranked,
        case_values=lambda form: extras[form] if form in extras else ranked.case_values(form),
        cannot_miss=lambda: flagged,
        class_places=lambda: np.arange(entries.n_diagnoses) + 1.0,
    )


@cache
def truths(name: str, kind: str | None, mean_skill: float = 0) -> dict[str, float]:
    """Return each metric in a very large study, as the mean over the readers' skills."""
    skills, shares = np.zeros(1), np.ones(1)
    if kind == "fixed readers":
        skills, shares = _FIXED_SKILLS, np.ones(N_MEMBERS)
    elif kind in _RANDOM_READERS:
        nodes, shares = special.roots_hermitenorm(3)
        skills = _SPREAD_OF_SKILL * nodes
    population, cases = POPULATIONS[name], Cases(np.random.default_rng(0), _N_FOR_TRUTH, 1)
    truth, [[ease], _] = population.truth(cases), _eases(cases, None)
    members = [
        _answered(
            population,
            truth,
            population.scores(cases, truth, ease + skill),
            population.extras(cases, ease + skill),
            Design.of(cases.n),
        )
        for skill in mean_skill + skills
    ]
    return {
        metric.name: float(
            np.average([estimator(metric, each).value for each in members], weights=shares)
        )
        for metric in population.metrics
    }
