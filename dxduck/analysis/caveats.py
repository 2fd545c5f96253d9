"""Say why a measure of one diagnosis has no value: the column `caveats`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from dxduck.analysis.fitted import OBSTACLE
from dxduck.analysis.selection import Pair
from dxduck.metrics import forms
from dxduck.metrics.metric import Metric, Need

SEPARATOR = "; "
_OF_BOTH_CLASSES = ("ppv", "npv", "f1", "kappa", "average_precision")
_NOUNS = {
    "tp": "true positive",
    "fp": "false positive",
    "fn": "false negative",
    "tn": "true negative",
}


def with_caveats(pair: Pair, rows: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    reasons = zip(*(_reasons(pair, rows, metric) for metric in metrics), strict=True)
    codes, distinct = pd.factorize(pd.Series(list(reasons)))
    texts = np.array([_worded(metrics, each) for each in distinct], object)
    kept = [column for column in rows if not str(column).endswith(OBSTACLE)]
    return rows[kept].assign(caveats=pd.array(texts[codes], "str"))


def _reasons(pair: Pair, rows: pd.DataFrame, metric: Metric) -> list[str]:
    if lack := metric.lack(pair):  # a missing cut-off has a notice of its own
        return ["" if lack == Need.USUAL.lack else f"the source {lack}"] * len(rows)

    def column(name: str) -> "np.ndarray":
        return rows[name].to_numpy(float, na_value=np.nan)

    is_missing = np.isnan(column(metric.name))
    n_positive = column("n_reference")
    causes = {
        "no positive case": is_missing & (n_positive == 0),
        "no negative case": is_missing & (n_positive == column("n_cases")),
    }
    if isinstance(metric.form, forms.LikelihoodRatio):
        ill, well = metric.form.cells
        causes[f"no {_NOUNS[well]} to divide by"] = is_missing
        causes[f"0 for want of any {_NOUNS[ill]}, so read its upper bound"] = column(ill) == 0
    elif isinstance(metric.form, forms.Rate | forms.OfTable):
        causes["no positive call"] = is_missing & (column("n_test") == 0)
        causes["no negative call"] = is_missing
    if isinstance(metric.form, forms.Rate) and metric.form.methods[0] == "score":
        causes = {cause: flags for cause, flags in causes.items() if cause.endswith("call")}
    if metric.name in _OF_BOTH_CLASSES and not pair.has_choice:
        is_idle = ~is_missing & ((n_positive == 0) | (n_positive == column("n_cases")))
        causes["no guide to the source where the cases have one class"] = is_idle
    obstacles = np.asarray(rows.get(metric.name + OBSTACLE, ""), object)
    return list(np.select(list(causes.values()), np.array(list(causes), object), obstacles))


def _worded(metrics: Sequence[Metric], reasons: Iterable[str]) -> str | None:
    names = defaultdict(list)
    for metric, reason in zip(metrics, reasons, strict=True):
        names[reason].append(metric.name)
    clauses = [f"{', '.join(each)}: {reason}" for reason, each in names.items() if reason]
    return SEPARATOR.join(clauses) or None


def of_members(texts: "pd.Series[str]") -> str | None:
    """Return a mean's caveats: those of all its members, and that it lacks those of some."""
    counts = Counter(clause for text in texts.dropna() for clause in text.split(SEPARATOR))
    clauses = [
        clause if n == len(texts) else f"{clause} in {n} of {len(texts)} members"
        for clause, n in counts.items()
    ]
    if any(n < len(texts) for n in counts.values()):
        clauses.append("a mean leaves out any member with no value, which can bias it")
    return SEPARATOR.join(clauses) or None
