"""What kind of study some sources and their reference make, and which measures lead in it.

The terminal's summary, the report and the default `compare` all follow this one decision. It rests
on all the study's cases, so that a subgroup has the kind of its study.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import PureWindowsPath
from string import ascii_uppercase
from typing import Any

import pandas as pd

from dxduck.analysis.selection import Pair, all_members, members_of
from dxduck.common.messages import counted, quoted
from dxduck.db.engine import Engine

_ATTRIBUTE = "kinds"
_CASES_PER_CLASS = 3  # from this many on average, the reference's diagnoses are fixed classes
_FEWEST_OPTIONS = 4  # A to C is as likely a grade
_MOST_WITH_SEVERAL = 0.1  # the share of a source's single answers that may hedge
_OF_DEATHS = re.compile(r"(?<![a-z])(deaths?|autops(y|ies)|mortality|cod)(?![a-z])", re.IGNORECASE)


class Kind(StrEnum):
    YES_NO = "yes/no test"
    SCORED = "scored classifier"
    ONE_ANSWER = "one answer per case"
    GRADES = "ordered grades"
    LISTS = "lists"


@dataclass(frozen=True)
class StudyKind:
    kind: Kind
    yes_no_sources: Sequence[str] = ()  # of one diagnosis, those with no score but 0 and 1
    has_classes: bool = False  # the answers are a few classes, each with rates of its own
    has_class_scores: bool = False  # some source's one answer is the class that it scores highest
    has_options: bool = False  # multiple choice, where a letter is no diagnosis
    has_causes: bool = False  # of death
    guesses: Sequence[str] = ()  # to be said with the results

    @property
    def has_one_answer(self) -> bool:
        return self.kind in (Kind.ONE_ANSWER, Kind.GRADES)

    def leading_metrics(self, pairs: Sequence[Pair], is_audited: bool) -> list[str]:
        """Return those that lead, or none where each metric's own default serves."""
        if self.kind == Kind.YES_NO:
            return ["sensitivity", "specificity"]
        if not self.has_one_answer:
            return []
        if self.kind == Kind.GRADES and not is_audited:
            return ["kappa_quadratic", "kappa_linear", "top1"]
        if is_audited or not self.has_classes:
            return ["top1"]
        # The macro rates of a source with scores depend on its cut-off, as its accuracy does not.
        scored = [pair.has_scores for pair in pairs]
        if all(scored):
            return ["top1", "macro_auc"]
        return ["top1"] if any(scored) else ["top1", "macro_f1"]


def kind_of(
    engine: Engine, pairs: Sequence[Pair], has_one_diagnosis: bool, causes: str = "guess"
) -> StudyKind:
    """The pairs share one reference. `causes` is the option of that name."""
    study = engine.unrestricted
    outputs = _by_pair(study, "kind.outputs")
    if has_one_diagnosis:
        yes_no = [
            pair.source
            for pair in pairs
            if pair.has_usual
            and not any(outputs[m.pair_id].n_graded_scores for m in members_of(pair))
        ]
        return StudyKind(Kind.YES_NO if len(yes_no) == len(pairs) else Kind.SCORED, yes_no)
    found = _of_several_diagnoses(study, all_members(pairs), outputs)
    if causes != "guess":
        return replace(found, has_causes=causes == "yes")
    if (name := _name_of_deaths(study, pairs[0].reference)) is None:
        return found
    guess = (
        f"The diagnoses are taken for causes of death, from the name {quoted(name)}. "
        "`--causes no` leaves out pccc and csmf_accuracy."
    )
    return replace(found, has_causes=True, guesses=[*found.guesses, guess])


def _by_pair(study: Engine, name: str) -> dict[int, Any]:
    return study.once(name, lambda: {row.pair_id: row for row in study.records(name)})


def _of_several_diagnoses(
    study: Engine, pairs: Sequence[Pair], outputs: dict[int, Any]
) -> StudyKind:
    layouts = {pair: outputs[pair.pair_id].layout for pair in pairs}
    # A score for every class gives one answer too: the likeliest class.
    scoring = [
        pair
        for pair, layout in layouts.items()
        if layout in ("scores", "combined") and pair.has_scores and pair.is_scoped
    ]
    others = [pair for pair in pairs if pair not in scoring]
    if not all(_gives_one_answer(pair, outputs[pair.pair_id]) for pair in others):
        return StudyKind(Kind.LISTS)
    all_truths = _by_pair(study, "kind.truths")
    truths = [all_truths[pair.pair_id] for pair in pairs]
    # Where no diagnosis can be the right answer, accuracy would leave out the healthy cases.
    if any(each.most_truths != 1 or each.n_rightly_empty for each in truths) or any(
        all_truths[pair.pair_id].n_with_truth < all_truths[pair.pair_id].n_cases for pair in scoring
    ):
        return StudyKind(Kind.LISTS)
    found = StudyKind(Kind.ONE_ANSWER, has_class_scores=bool(scoring))
    if n_hedged := sum(outputs[pair.pair_id].n_with_several for pair in others):
        guess = (
            "The study is taken for one answer per case. Several diagnoses stand in "
            f"{counted(n_hedged, 'answer')}, but none below the first counts as right."
        )
        found = replace(found, guesses=[guess])
    if not all(pair.has_lists for pair in pairs):
        return found
    if all(pair.has_order for pair in pairs):
        return replace(found, kind=Kind.GRADES, has_classes=True)
    if "choice" in layouts.values():
        return replace(found, has_options=True)
    classes = sorted(study.query("kind.classes", reference=pairs[0].reference)["diagnosis"])
    recur = max(each.n_with_truth for each in truths) >= _CASES_PER_CLASS * len(classes)
    are_letters = classes == list(ascii_uppercase[: len(classes)])
    if recur and are_letters and len(classes) >= _FEWEST_OPTIONS and not scoring:
        guess = (
            f"The answers {classes[0]} to {classes[-1]} are taken for the options of multiple "
            "choice, so they get no rates of their own. `dxduck diagnoses` gives those."
        )
        return replace(found, has_options=True, guesses=[*found.guesses, guess])
    return replace(found, has_classes=recur or bool(scoring))


def _gives_one_answer(pair: Pair, output: Any) -> bool:
    """A few hedged answers make no lists, while every measure of ranks equals the accuracy."""
    are_few = output.n_with_several <= _MOST_WITH_SEVERAL * pair.n_cases
    return pair.has_positions and are_few and not output.n_lower_hits


def _name_of_deaths(study: Engine, reference: str) -> str | None:
    """Return the name of the reference, or of a file of it, that speaks of deaths."""
    files = [row.file for row in study.records("analysis.files") if row.source == reference]
    names = [reference, *(PureWindowsPath(file).name for file in files)]
    return next(filter(_OF_DEATHS.search, names), None)


def attach_kinds(rows: pd.DataFrame, kinds: dict[str, StudyKind]) -> None:
    """Send each reference's kind along with a summary, in plain values, which Parquet can keep."""
    rows.attrs[_ATTRIBUTE] = {reference: asdict(kind) for reference, kind in kinds.items()}


def attached_kind(rows: pd.DataFrame, reference: str) -> StudyKind:
    return StudyKind(**rows.attrs.get(_ATTRIBUTE, {}).get(reference, {"kind": Kind.LISTS}))
