"""The flags that load some samples, and what to say of that reading."""

from typing import Any

from dxduck.common.messages import counted, listed, log, quoted
from dxduck.read.files.harness_logs.sample import TARGET_SEPARATOR, Sample
from dxduck.read.files.json_values import cell_text

VERDICTS = {"C": "yes", "I": "no", "N": "no", "P": "no", "1": "yes", "0": "no"}
VERDICTS |= {"1.0": "yes", "0.0": "no", "true": "yes", "false": "no", "yes": "yes", "no": "no"}
_MIXED_SCORERS = "scorers"  # the column of verdicts, where tasks differ in their scorer


def flags_for(name: str, samples: list[Sample]) -> dict[str, Any]:
    def values(key: str) -> set[str]:
        return {cell_text(getattr(sample, key)) for sample in samples} - {""}

    sources = ["model", "filter"] if len(values("filter")) > 1 else ["model"]
    if len(values("task")) > 1:
        sources += _tell_tasks_apart(name, samples)
    flags: dict[str, Any] = {"case": "case_id", "diagnosis": ("answer",), "source_column": sources}
    has_options = all(
        each.options and TARGET_SEPARATOR not in cell_text(each.target) for each in samples
    )
    flags |= {"layout": "choice", "options": "options"} if has_options else {"layout": "prose"}
    flags["measure"] = [measure for measure in ("tokens", "seconds") if values(measure)]
    if len(values("epoch")) > 1:
        flags["run"] = "epoch"
    if targets := values("target"):
        flags["label"] = "target"
        if any(TARGET_SEPARATOR in target for target in targets):
            flags["alternatives"] = TARGET_SEPARATOR
        flags |= _grader(name, samples)
    if failed := [sample for sample in samples if sample.error]:
        log.warning(
            "%s: %s of %s failed, the first with %s. They count as misses; "
            '--where "error is null" with --absent skip leaves them out.',
            name,
            f"{len(failed):,}",
            counted(len(samples), "call"),
            quoted(failed[0].error),
        )
    return flags


def _tell_tasks_apart(name: str, samples: list[Sample]) -> list[str]:
    """Tasks on the same cases are ways of asking, and so sources. Others number their own cases."""
    cases: dict[str, set[str]] = {}
    for sample in samples:
        cases.setdefault(sample.task, set()).add(cell_text([sample.case_id, sample.target]))
    first, *others = cases.values()
    if all(each == first for each in others):
        log.warning(
            "%s: the tasks %s have the same cases, so each is a source.", name, listed(cases)
        )
        return ["task"]
    log.warning("%s: the cases of %s are pooled, each named TASK/ID.", name, listed(cases))
    for sample in samples:
        sample.case_id = f"{sample.task}/{sample.case_id}"
    return []


def _grader(name: str, samples: list[Sample]) -> dict[str, Any]:
    """Each task's verdicts are those of its first score that is right or wrong."""
    by_task: dict[str, list[Sample]] = {}
    for sample in samples:
        by_task.setdefault(sample.task, []).append(sample)
    chosen = {task: _scorer(name, of_task) for task, of_task in by_task.items()}
    scorers = set(chosen.values()) - {None}
    if len(scorers) < 2:
        return {"verdict": scorers.pop()} if scorers else {}
    for sample in samples:
        sample.scores[_MIXED_SCORERS] = sample.scores.get(str(chosen[sample.task]))
    return {"verdict": _MIXED_SCORERS}


def _scorer(name: str, samples: list[Sample]) -> str | None:
    given: dict[str, list[str]] = {}
    for sample in samples:
        for scorer, value in sample.scores.items():
            given.setdefault(scorer, []).append(cell_text(value))
    usable = [scorer for scorer, values in given.items() if set(values) <= {"", *VERDICTS}]
    if not usable:
        if given:
            log.warning(
                "%s: no score of %s is right or wrong, so none decides.", name, listed(given)
            )
        return None
    scorer, *others = usable
    if others:
        log.warning(
            "%s: %s decides; --verdict names one of %s.", name, quoted(scorer), listed(others)
        )
    if n_partial := given[scorer].count("P"):
        log.warning(
            "%s: %s with partial credit count as wrong.", name, counted(n_partial, "answer")
        )
    return scorer
