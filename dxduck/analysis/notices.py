"""What a reader of the metrics has to be told."""

from collections.abc import Sequence
from statistics import fmean

import pandas as pd

from dxduck.analysis.doubts import doubt_notices, known_as
from dxduck.analysis.flow import indeterminate_notices
from dxduck.analysis.frames import design_of
from dxduck.analysis.optimism import optimism_notices
from dxduck.analysis.selection import Pair, all_members, members_of, occurring, scope
from dxduck.analysis.unjudged import unjudged_notices
from dxduck.analysis.verification import verification_notices
from dxduck.common.messages import DxduckError, counted, listed, log, quoted
from dxduck.common.notes import Decisive, Reminder
from dxduck.db.engine import Engine
from dxduck.store.design import faults

WEIGHTED_AREA_CAUTION = (
    "The weighted area is Fraser's measure. Beyond its observed share it is a straight line to "
    "(1, 1); chance is not 0.5; padding lists with rare wrong diagnoses raises weighted "
    "specificity; and rescaling one diagnosis's scores moves it. Read it beside the macro AUC."
)
_PREVALENCE_TOLERANCE = 0.05  # of the rarer class's share


def announce(engine: Engine, pairs: Sequence[Pair]) -> None:
    for notice in [
        *design_notices(engine, pairs),
        *study_notices(engine),
        *optimism_notices(engine, pairs),
        *pair_notices(engine, pairs),
        *indeterminate_notices(engine, pairs),
        *([] if engine.is_audited or not pairs else doubt_notices(engine, pairs)),
    ]:
        log.warning("%s", notice)


def design_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    """State the design, or the bias that one would correct. A bad design gives no number."""
    design = design_of(engine)
    for reference, fault in ({} if design.is_empty else faults(engine.unrestricted)).items():
        if not pairs or any(pair.reference == reference for pair in pairs):
            raise DxduckError(f"The design gives no result against {quoted(reference)}. {fault}")
    doubts = [*verification_notices(engine, pairs), *prevalence_notices(engine, pairs)]
    return list(filter(None, [design.sentence, *doubts]))


def prevalence_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    """A stated prevalence holds in an arm, and a source may have only some of that arm's cases."""
    if (stated := design_of(engine).prevalence) is None:
        return []
    whole = engine.unrestricted
    rows = whole.once("prevalences", lambda: whole.records("analysis.prevalences"))
    of_pair = {row.pair_id: row.prevalence for row in rows}
    notices: list[str] = []
    for pair in pairs:
        found = fmean(of_pair.get(member.pair_id, stated) for member in members_of(pair))
        if abs(found - stated) > _PREVALENCE_TOLERANCE * min(stated, 1 - stated):
            notices.append(
                Decisive(
                    f"The cases that {quoted(pair.source)} is scored on have a weighted prevalence "
                    f"of {found:.2%}, not {stated:.2%}. Its predictive values are for those cases."
                )
            )
    return notices


def tell_of_unweighted(engine: Engine, query: str) -> None:
    if design_of(engine).is_weighted and "metrics_v1" in query.lower():
        log.warning("The views in metrics_v1 leave out this study's weights; metrics_v2 has them.")


def study_notices(engine: Engine) -> list[str]:
    """A study of one condition, or of a judge's ranks, has no codes to remind anyone of."""
    notices = validation_notices(engine)
    if notices and not engine.records("analysis.coded_sources"):
        notices = [each for each in notices if not isinstance(each, Reminder)]
    return notices + unjudged_notices(engine)


def validation_notices(engine: Engine) -> list[str]:
    [state] = engine.records("analysis.validation_state")
    notices: list[str] = []
    if state.n_errors:
        errors = counted(state.n_errors, "error")
        notices.append(
            Decisive(f"The last validation failed with {errors}; these numbers may be wrong.")
        )
    if not state.n_checks:
        notices.append(Reminder("The study's coding is unchecked. Run `dxduck validate`."))
    elif not state.is_current:
        notices.append(Reminder("The last validation is out of date. Run `dxduck validate` again."))
    return notices


def cohort_notices(engine: Engine, reference: str | None = None) -> list[str]:
    """Say which cases --where keeps, and what each stored cohort, or this one, stands for."""
    stored = [
        f"The reference {quoted(row.source)} is a cohort: the cases where {row.condition}."
        for row in engine.records("analysis.conditions")
        if reference in (None, row.source)
    ]
    return [engine.cohort, *stored] if engine.cohort else stored


def judge_notices(engine: Engine) -> list[str]:
    if not engine.judges:
        return []
    return [f"Only the verdicts of {listed(engine.judges)} count, beside matching by code."]


def has_errors(validation: pd.DataFrame) -> bool:
    return bool(((validation["severity"] == "error") & (validation["status"] == "failed")).any())


def _n_missing(engine: Engine, pair: Pair) -> int:
    """Count the unscored cases, less another arm's, which the source was never meant to test."""

    def count() -> dict[int, int]:
        return {row.pair_id: row.n_cases for row in engine.records("analysis.in_other_arms")}

    if not pair.n_unscored:
        return 0
    return max(pair.n_unscored - engine.once("other arms", count).get(pair.pair_id, 0), 0)


def pair_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    notices: list[str] = []
    pairs = all_members(pairs)
    for pair in pairs:
        names = f"{quoted(pair.source)} against {quoted(pair.reference)}"
        if n_missing := _n_missing(engine, pair):
            cases = counted(n_missing, "case")
            notices.append(f"{names}: {cases} left unscored, as only one side covers them.")
        if pair.n_unanswered:
            cases = counted(pair.n_unanswered, "case")
            notices.append(
                Decisive(
                    f"{names}: {cases} that it does not name scored as empty lists. "
                    "`dxduck set --absent skip` leaves such cases out."
                )
            )
        if pair.n_ambiguous:
            entries = counted(pair.n_ambiguous, "credited entry", "credited entries")
            notices.append(
                Decisive(
                    f"{names}: {entries} could match more than one reference diagnosis, so "
                    "sensitivity may be off. `dxduck validate` lists them."
                )
            )
        if pair.n_out_of_scope:
            entries = counted(pair.n_out_of_scope, "entry", "entries")
            notices.append(f"{names}: {entries} left out, as only one side assesses the diagnosis.")
    if n_bound := sum(pair.n_ungraded for pair in pairs if not pair.is_cohort):
        notices.append(
            f"best_grade is a lower bound: in {counted(n_bound, 'list')} an entry with no grade, "
            "which takes the lowest that fits it, might have been the best."
        )
    lacking = (pair.source for pair in pairs if pair.has_lists and not pair.has_usual)
    if uncut := sorted({known_as(engine, source) for source in lacking}):
        notices.append(
            f"No cut-off for {listed(uncut)}, so sensitivity and the like are empty. "
            "`dxduck cutoff` sets one, for the source or for each of its diagnoses."
        )
    return notices


def comparability_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    notices = free_text_notices(engine, pairs)
    notices += [
        f"{quoted(row.source)} is in no pair: it shares no diagnosis with the other side, or a "
        "reference has no cut-off."
        for row in engine.records("analysis.unpaired")
    ]
    for reference in dict.fromkeys(pair.reference for pair in pairs):
        if scopes_differ(engine, [pair for pair in pairs if pair.reference == reference]):
            notices.append(
                Decisive(
                    f"The sources are scored on different diagnoses of {quoted(reference)}, so "
                    "their rows do not compare. `dxduck set --only` gives them one scope."
                )
            )
    return notices


def free_text_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    names = {pair.source for pair in pairs}
    notices = list[str]()
    if barely := names & {row.source for row in engine.records("analysis.barely_matching")}:
        notices.append(
            Decisive(
                f"The free text of {listed(sorted(barely))} barely matches the reference by "
                "spelling, so these figures are probably too low. It needs a judge: `dxduck judge "
                "--rules`, `dxduck judge --server` or `dxduck review`."
            )
        )
    return notices


def scopes_differ(engine: Engine, pairs: Sequence[Pair]) -> bool:
    scopes = {scope(engine, pair) for pair in pairs}
    if None not in scopes or len(scopes) == 1:
        return len(scopes) > 1
    # A source with no limits is on the same footing if nothing outside the others' scope occurs.
    limited = scopes - {None}
    listed_ids = {stands_for for pair in pairs for _, stands_for, _ in occurring(engine, pair)}
    return any(not listed_ids <= each for each in limited if each is not None)


def imbalance_notices(rows: pd.DataFrame) -> list[str]:
    """With one class alone, other notes say which measures mean nothing."""
    baselines = rows["no_skill_accuracy"].astype(float)
    is_lopsided = baselines.between(0.8, 1, inclusive="left")
    if not is_lopsided.any():
        return []
    is_of_all = is_lopsided.sum() == baselines.count()
    where = "here" if is_of_all else f"for {listed(rows.loc[is_lopsided, 'source'].unique())}"
    ends = dict.fromkeys(f"{each:.1%}" for each in baselines[is_lopsided].agg(["min", "max"]))
    return [
        Decisive(
            f"Accuracy misleads {where}: always giving the commoner answer scores "
            f"{' to '.join(ends)}. Read sensitivity and PPV."
        )
    ]


def reversal_notices(rows: pd.DataFrame) -> list[str]:
    """Notice a classifier that is clearly worse than chance, by the variance that chance has."""
    if rows.empty or "auc" not in rows:
        return []
    ill, cases = rows["n_with_reference"].astype(float), rows["n_cases"].astype(float)
    standard_error = ((cases + 1) / (12 * ill * (cases - ill))) ** 0.5
    is_reversed = rows["auc"].astype(float) < 0.5 - 2 * standard_error
    if not is_reversed.any():
        return []
    return [
        Decisive(
            f"The AUC of {listed(rows.loc[is_reversed, 'source'].unique())} is clearly under 0.5, "
            "as when scores run the other way. If a low score means likely, load them with "
            "--lower-is-better; also check which label is --positive."
        )
    ]
