"""Rank many sources by one metric, with the tests that say how sure each rank is."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from dxduck.analysis import compare, notices, tables
from dxduck.analysis.audit import require_auditable
from dxduck.analysis.compare import NotComparableError, Question
from dxduck.analysis.doubts import REVERSIBLE_NOTE, floor_note
from dxduck.analysis.headline import headline
from dxduck.analysis.kind import kind_of
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import (
    Pair,
    Panel,
    find_diagnosis,
    members_of,
    pair_diagnoses,
    remembering,
    select,
)
from dxduck.analysis.subgroups import SMALL, Group, within_groups
from dxduck.analysis.unpaired import DIFFERENT_PATIENTS, are_unpaired, unpaired_sample
from dxduck.common.messages import counted, from_to, listed, quoted
from dxduck.common.notes import Decisive
from dxduck.common.progress import tracked
from dxduck.db.engine import Engine
from dxduck.metrics import forms, registry
from dxduck.metrics.metric import UNAUDITED, Level, Metric
from dxduck.options.analysing import Grouping
from dxduck.stats.arrays import NO_INTERVAL, Floats
from dxduck.stats.decisions import ranking
from dxduck.stats.decisions.ranking import Omnibus
from dxduck.stats.estimators import panels, unaudited
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.estimators.confidence import ConfidenceArea
from dxduck.stats.estimators.means import Mean
from dxduck.stats.estimators.panels import PanelEstimator
from dxduck.stats.estimators.tables import Rate
from dxduck.store.names import with_names

PARTS = ("ranks", "omnibus", "differences")


@dataclass(frozen=True)
class Leaderboard:
    """`ranks` is best first, and in `differences` A stands above B."""

    metric: Metric
    level: float
    ranks: pd.DataFrame
    omnibus: pd.DataFrame
    differences: pd.DataFrame
    cautions: list[str]
    group: Group | None = None  # under --by

    @property
    def ranked(self) -> pd.DataFrame:
        return self.ranks[self.ranks["rank"].notna()]

    def part(self, name: str) -> pd.DataFrame:
        rows = dict(zip(PARTS, (self.ranks, self.omnibus, self.differences), strict=True))[name]
        if self.group is None:
            return rows
        labels = {"attribute": self.group.attribute, "group": self.group.label}
        return pd.concat([pd.DataFrame(labels, rows.index), rows], axis=1)


def joined(boards: Sequence[Leaderboard], part: str) -> pd.DataFrame:
    return pd.concat([board.part(part) for board in boards], ignore_index=True)


@dataclass
class _Entrant:
    """One source on all of its own cases."""

    sample: Sample
    metric: Metric
    diagnosis: int | None
    method: str | None

    @property
    def pair(self) -> Pair:
        return self.sample.pairs[0]

    @cached_property
    def estimator(self) -> Estimator | PanelEstimator:
        method = self.method if self.method in panels.methods_of(self.metric) else None
        return self.sample.estimator(self.metric, self.diagnosis, method)

    @cached_property
    def estimate(self) -> float:
        return nan if self._lack else self.estimator.value

    @property
    def merit(self) -> float:
        value = round(self.estimate, ranking.DECIMALS)
        return -value if self.metric.is_lower_better else value

    @cached_property
    def case_values(self) -> Floats | None:
        """What each case gives, if the estimate is a plain mean of that; NaN for no value."""
        if isinstance(self.pair, Panel) or isnan(self.estimate):
            return None
        mean = unaudited(self.metric, self.sample.answers(self.pair, self.diagnosis))
        # McNemar's test serves the rates whose cases no source chooses.
        if isinstance(mean, Mean) or (isinstance(mean, Rate) and "mcnemar" in self.metric.methods):
            return mean.values
        return None

    @cached_property
    def cases(self) -> frozenset[int]:
        """Those that the estimate rests on."""
        keys, values = self.sample.keys, self.case_values
        if isinstance(self.metric.form, forms.ConfidenceArea) and not isinstance(self.pair, Panel):
            keys = keys[ConfidenceArea(self.metric, self.sample.answers(self.pair)).has_value]
        return frozenset((keys if values is None else keys[~np.isnan(values)]).tolist())

    def row(self, question: Question) -> dict[str, object]:
        low, high = NO_INTERVAL
        notes = [floor_note(self.sample, self.metric), self.sample.design_note, self.sample.note]
        if isnan(self.estimate):
            notes.insert(0, f"not ranked: it {self._lack or f'has no value of {self.metric.name}'}")
        else:
            low, high = self.estimator.interval(question.inference)
            notes.append("too few cases, readers or runs for an interval" if isnan(low) else "")
        row: dict[str, object] = {"estimate": self.estimate, "ci_low": low, "ci_high": high}
        row["n_cases"] = len(self.cases)
        if isinstance(self.pair, Panel):
            row["n_members"] = len(self.pair.members)
        if self.sample.audit and not (isnan(self.estimate) or self.metric.measure):
            row["estimate" + UNAUDITED] = self.estimator.unaudited
            row["n_audited"] = self.sample.n_audited
        return {"source": self.pair.source, **row, "note": "; ".join(filter(None, notes))}

    @property
    def _lack(self) -> str | None:
        if not self.sample.n_cases:
            return "has no scored case"
        if lack := self.metric.lack(self.pair):
            return lack
        if isinstance(self.metric.form, forms.OfCauses) and (lack := self.sample.lack_of_causes):
            return f"has a reference that {lack}"
        if self.diagnosis is not None and self.diagnosis not in self.sample.diagnoses:
            return "is not scored on this diagnosis"
        return None


class _Contest(NamedTuple):
    """What the sources are ranked by."""

    metric: Metric
    diagnosis: int | None
    diagnosis_name: str | None


def leaderboard(engine: Engine, pairs: Sequence[Pair], question: Question) -> Leaderboard:
    """The question holds at most one metric and one diagnosis."""
    engine = remembering(engine, pairs)
    return _ranked(engine, pairs, question, _contest(engine, pairs, question))


def leaderboards_by_group(
    engine: Engine, pairs: Sequence[Pair], question: Question, grouping: Grouping
) -> list[Leaderboard]:
    """Rank within each subgroup, by one metric for all. Holm's correction is within each."""
    contest = _contest(remembering(engine, pairs), pairs, question)
    selection = select(engine, [pair.source for pair in pairs], pairs[0].reference)
    boards = []
    for group, board in within_groups(
        selection,
        grouping,
        lambda of_group: _ranked(remembering(of_group, pairs), pairs, question, contest),
        NotComparableError,
    ):
        cautions = list(board.cautions)
        if board.ranked["n_cases"].min() < SMALL:
            cautions.insert(0, f"Under {SMALL} cases, so read with care.")
        cautions = [f"In {quoted(group.label)}: {each}" for each in cautions]
        boards.append(replace(board, group=group, cautions=cautions))
    return boards


def _contest(engine: Engine, pairs: Sequence[Pair], question: Question) -> _Contest:
    known: dict[int, str] = {}
    for pair in pairs:
        known |= pair_diagnoses(engine, members_of(pair))
    metric, diagnosis = _measure(engine, pairs, known, question)
    metric = metric.settled(question.floors)
    metric.require_direction("A leaderboard")
    if question.audit:
        require_auditable(metric)
    return _Contest(metric, diagnosis, None if diagnosis is None else known[diagnosis])


def _ranked(
    engine: Engine, pairs: Sequence[Pair], question: Question, contest: _Contest
) -> Leaderboard:
    metric, diagnosis, diagnosis_name = contest
    samples = [question.sample(engine, [pair]) for pair in pairs]
    everyone = [_Entrant(sample, metric, diagnosis, question.method) for sample in samples]
    entrants = [each for each in everyone if not isnan(each.estimate)]
    entrants.sort(key=lambda each: -each.merit)
    unranked = [each for each in everyone if isnan(each.estimate)]
    rows = pd.DataFrame(each.row(question) for each in [*entrants, *unranked])
    if len(entrants) < 2:
        reasons = [f"{quoted(r.source)} is {r.note}." for r in rows[len(entrants) :].itertuples()]
        need = f"A leaderboard needs two test sources with {metric.name}."
        raise NotComparableError(" ".join([need, *reasons[:1]]))
    if diagnosis is None and not metric.measure:
        compare.require_one_scope(engine, [each.pair for each in entrants])

    differences = _differences(engine, entrants, question)
    labels = {"reference": pairs[0].reference, "metric": metric.name}
    about = {**labels, "diagnosis": diagnosis_name}
    omnibus = asdict(_omnibus(entrants, differences, question))
    ranks = _with_ranks(rows, entrants, differences).assign(**about)
    first = ["source", *about, "estimate", "ci_low", "ci_high", "rank", "rank_low", "rank_high"]
    overall = pd.DataFrame([about | {"n_sources": len(entrants)} | omnibus])
    return Leaderboard(
        metric,
        question.inference.level,
        ranks[[*first, *rows.columns.drop([*first, "note"], errors="ignore"), "note"]],
        with_names(engine, overall.astype({"n_cases": "Int64"})),
        differences,
        _cautions(entrants, unranked, differences),
    )


def _measure(
    engine: Engine, pairs: Sequence[Pair], known: dict[int, str], question: Question
) -> tuple[Metric, int | None]:
    """Return the metric, and its diagnosis. In a study of one diagnosis, that one is implied."""
    named = [find_diagnosis(engine, name, known) for name in question.diagnoses]
    is_single = len(known) == 1
    diagnosis = next(iter(known if is_single else named), None)
    asked = [*question.metrics, *(each.name for each in registry.requested(question.floors))]
    name = next(iter(asked), None)
    if name is None:
        selection = select(engine, [pair.source for pair in pairs], pairs[0].reference)
        if diagnosis is None:
            estimates = tables.summary(selection, None, has_areas=False)
        else:
            estimates = tables.diagnoses(selection, None, [known[diagnosis]])
        name = headline(estimates, diagnosis is not None, question.audit is not None)
        if diagnosis is None:
            kind = kind_of(engine, pairs, has_one_diagnosis=False, causes="no")
            name = next(iter(kind.leading_metrics(pairs, question.audit is not None)), name)
    if is_single:
        metric = registry.require_of_classifier(name)
        return metric, diagnosis if metric.level is Level.DIAGNOSIS else None
    metric = registry.require(name, Level.DIAGNOSIS if named else Level.SOURCE)
    return metric, diagnosis if named else None


def _differences(engine: Engine, entrants: Sequence[_Entrant], question: Question) -> pd.DataFrame:
    """Test every two, and name the `better` where Holm's correction leaves the difference clear."""
    metric, diagnosis = entrants[0].metric, entrants[0].diagnosis
    n_plain = sum(not isinstance(each.pair, Panel) for each in entrants)
    # Of a mixed field, --method serves the pairs that have it: with members, or without.
    served = (*metric.methods, *panels.methods_of(metric)) if 2 <= n_plain < len(entrants) else ()
    rows, leaders = [], []
    for a, b in tracked(list(combinations(entrants, 2)), "Comparing"):
        sample = question.sample(engine, [a.pair, b.pair])
        is_others = question.method in served and question.method not in sample.methods(metric)
        if not sample.n_cases:
            sample = unpaired_sample(engine, sample.pairs, question.cluster, question.audit)
            is_others = question.method not in sample.methods(metric)
        method = sample.method(metric, None if is_others else question.method)
        result = sample.test(metric, diagnosis, method, question.inference)
        # A test that corrects a bias, or one of ranks, may point against the plain difference.
        is_above = (result.spread.centre if result.spread else result.difference) > 0
        if result.method == "wilcoxon":
            one_sided = replace(question.inference, alternative="greater")
            is_above = sample.test(metric, diagnosis, method, one_sided).p_value < 0.5
        leaders.append((a if is_above != metric.is_lower_better else b).pair.source)
        rows.append(compare.row_of(sample, metric, diagnosis, result))
    frame = compare.as_frame(rows)
    is_clear = frame["p_adjusted"] < 1 - question.inference.level
    return frame.assign(better=pd.Series(leaders).where(is_clear))


def _with_ranks(
    rows: pd.DataFrame, entrants: Sequence[_Entrant], differences: pd.DataFrame
) -> pd.DataFrame:
    beats = np.zeros((len(entrants), len(entrants)), bool)
    a, b = np.triu_indices(len(entrants), 1)
    beats[a, b] = differences["better"] == differences["source_a"]
    beats[b, a] = differences["better"] == differences["source_b"]
    low, high = ranking.rank_bounds(beats)
    rank = ranking.ranks(np.array([each.merit for each in entrants]))
    places = pd.DataFrame({"rank": rank, "rank_low": low, "rank_high": high}, dtype="Int64")
    counts = rows.columns.intersection(["n_members", "n_audited"])
    return rows.astype(dict.fromkeys(counts, "Int64")).join(places)


def _omnibus(
    entrants: Sequence[_Entrant], differences: pd.DataFrame, question: Question
) -> Omnibus:
    values = [each.case_values for each in entrants if each.case_values is not None]
    is_corrected = question.audit is not None and not entrants[0].metric.measure
    obstacles = {
        "the values are corrected by an audit": is_corrected,
        "the cases are clustered": entrants[0].sample.cluster is not None,
        "the cases are no simple random sample": not entrants[0].sample.design.is_simple,
        "readers or runs vary too": any(isinstance(each.pair, Panel) for each in entrants),
        f"{entrants[0].metric.name} is not a mean over cases": len(values) < len(entrants),
        "the sources have values on different cases": _cases_differ(entrants),
    }
    if reason := next((reason for reason, holds in obstacles.items() if holds), None):
        least = differences["p_adjusted"].min()
        return Omnibus(ranking.HOLM, p_value=least, p_adjusted=least, note=reason)
    return ranking.within_cases(np.transpose([each[~np.isnan(each)] for each in values]))


def _cases_differ(entrants: Sequence[_Entrant]) -> bool:
    return len({each.cases for each in entrants}) > 1


def _cautions(
    entrants: Sequence[_Entrant], unranked: Sequence[_Entrant], differences: pd.DataFrame
) -> list[str]:
    metric = entrants[0].metric
    cautions = []
    if unranked:
        names = listed((each.pair.source for each in unranked), len(unranked))
        cautions.append(f"Not ranked, for want of {metric.name}: {names}.")
    is_unpaired = are_unpaired(differences)
    if is_unpaired.any():
        cautions.append(
            Decisive(
                f"In {counted(int(is_unpaired.sum()), 'pair')} of {len(differences):,} the sources "
                f"share no case, so the test is unpaired. {DIFFERENT_PATIENTS}"
            )
        )
    if _cases_differ(entrants) and not is_unpaired.all():
        sizes = differences.loc[~is_unpaired, "n_cases"]
        span = from_to(sizes.min(), sizes.max())
        cautions.append(
            "The sources have values on different cases. An estimate and its rank rest on the "
            f"source's own cases; a difference rests on those that the two share ({span}), and so "
            "do the ranks' intervals."
        )
    if n_untested := int(differences["p_value"].isna().sum()):
        [reason, *_] = differences.loc[differences["p_value"].isna(), "note"]
        cautions.append(
            f"No test for {counted(n_untested, 'pair')} of {len(differences):,}, which leaves the "
            f"ranks' intervals wide. The first: {reason}."
        )
    for two, better in zip(combinations(entrants, 2), differences["better"], strict=True):
        for one, other in permutations(two):
            if better == one.pair.source and one.merit <= other.merit:
                cautions.append(
                    f"The test of the two finds {quoted(better)} better than "
                    f"{quoted(other.pair.source)}, though its estimate is not, so a rank may lie "
                    "outside its interval."
                )
    is_reversible = differences["note"].str.contains(REVERSIBLE_NOTE, regex=False, na=False)
    if n_reversible := int((is_reversible & differences["better"].notna()).sum()):
        clear = counted(n_reversible, "clear difference")
        cautions.append(Decisive(f"The unread and unsure answers could reverse {clear} here."))
    if (differences["method"] == "wilcoxon").any():
        cautions.append("Wilcoxon's test is not of means, so nor are these ranks' intervals.")
    if isinstance(metric.form, forms.WeightedArea):
        cautions.append(notices.WEIGHTED_AREA_CAUTION)
    return cautions
