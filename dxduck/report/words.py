"""The reader's words for columns, metrics and tests, in place of their raw names."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache

from dxduck.common.messages import and_list
from dxduck.metrics import registry
from dxduck.metrics.metric import UNAUDITED
from dxduck.present.cells import Block

# Of whole lists these are Fraser's measures, and not those of one diagnosis.
WEIGHTED = {"specificity": "weighted specificity", "auc": "weighted AUC"}
OF_ONE_ANSWER = {
    "top1": "accuracy",
    "top1_min": "lowest accuracy",
    "top1_max": "highest accuracy",
    "top1" + UNAUDITED: "accuracy, unaudited",
    "n_empty": "unanswered",
    "same_first": "same answer",
}
NAMED = ("metric", "method")  # the columns whose cells are terms
_COLUMNS = {
    "n_test": "listed",
    "n_reference": "in reference",
    "n_with_reference": "cases",
    "n_with_diagnosis": "with a diagnosis",
    "n_with_order": "cases",
    "n_without_order": "cases with no ordered class",
    "n_empty": "empty lists",
    "n_unscored": "unscored cases",
    "n_members": "readers or runs",
    "n_yes": "accepted",
    "n_only_a": "only the judge accepts",
    "n_only_b": "only the other accepts",
    "n_no": "rejected",
    "metric": "measure",
    "method": "test",
    "p_value": "p",
    "p_adjusted": "corrected p",
    "source_a": "source",
    "source_b": "against",
    "estimate_a": "its value",
    "estimate_b": "the other's",
    "estimate_old": "old",
    "estimate_new": "new",
    "sha256": "SHA-256",
    "case_id": "case",
    "check_name": "check",
    "cutoff": "cut-off",
    "tp": "true positives",
    "fp": "false positives",
    "fn": "false negatives",
    "tn": "true negatives",
    "judge_a": "judge",
    "judge_b": "other judge",
    "same_first": "same first diagnosis",
    "stated_confidence": "mean stated confidence",
    "share_right": "share right",
    "no_skill_brier": "no-skill Brier score",
}
_OF_A_METRIC = {"gap": "{} gap", "min": "lowest {}", "max": "highest {}"}
_TESTS = {
    "t": "paired t test",
    "mcnemar": "McNemar's exact test",
    "tango": "Tango's score test",
    "delong": "DeLong's test",
    "newcombe": "Newcombe's score method",
    "score": "score test",
    "or": "Obuchowski-Rockette test",
    "ppi": "t test, audited",
    "design-based": "design-based test",
    "mover": "combined intervals",
}
_KINDS = {
    "person": "a person",
    "unstated": "not stated",
    "rules": "built-in rules",
    "model": "model-labelled",
    "entries": "diagnoses",
    "cases": "case attributes",
}
_QUOTED_OR_RAW = re.compile(r"""`[^`]*`|“[^”]*”|(?<!\w)(['"])((?:\\.|(?!\1).)*)\1|(\w+)""")


@cache
def name_of(column: str) -> str:
    """Name a metric, or its gap, as the registry does; any other column in plain words."""
    if column.startswith("“"):  # a user's own name
        return column
    if column in _COLUMNS:
        return _COLUMNS[column]
    if column.endswith("_gap_p"):
        return "uncorrected p"
    if column.endswith(UNAUDITED):
        return f"{name_of(column.removesuffix(UNAUDITED))}, unaudited"
    if metric := registry.find(column):
        return metric.label
    name, _, end = column.rpartition("_")
    if end in _OF_A_METRIC:
        return _OF_A_METRIC[end].format(name_of(name))
    return column.removeprefix("n_").replace("_", " ")


def capital(text: str) -> str:
    return text if text.partition(" ")[0] in ("p", "df") else text[:1].upper() + text[1:]


def in_quotes(names: Iterable[str]) -> str:
    return and_list(f"“{name}”" for name in names)


def reworded(notice: str) -> str:
    """Name the metrics in a command's notice, and quote its names as the report does."""

    def word(found: re.Match[str]) -> str:
        if found[1]:
            return f"“{found[2]}”"
        metric = registry.find(found[3] or "")
        return metric.label if metric else found[0]

    return _QUOTED_OR_RAW.sub(word, notice)


def metrics_named(notice: str) -> set[str]:
    unquoted = (found[3] or "" for found in _QUOTED_OR_RAW.finditer(notice))
    return {word for word in unquoted if registry.find(word)}


def in_words(block: Block, labels: Mapping[str, str], names: Mapping[str, str]) -> Block:
    def label(name: str) -> str:
        return labels.get(name) or name_of(name)

    wordings: dict[str, Callable[[str], str]] = {
        "metric": lambda name: capital(label(name)),
        "method": lambda name: _TESTS.get(name, name),
        "kind": lambda name: _KINDS.get(name, name),
        "check_name": lambda name: name.replace("_", " "),
        "diagnosis": lambda name: names.get(name, name),
    }
    columns = [wordings.get(name, str) for name in block.headers]
    rows = [[word(cell) for word, cell in zip(columns, row, strict=True)] for row in block.rows]
    return replace(block, headers=[capital(label(name)) for name in block.headers], rows=rows)
