"""Run a test on the columns of any query result."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from dxduck.common.messages import DxduckError, listed, quoted, require_choice
from dxduck.stats.arrays import as_flags, complete_rows
from dxduck.stats.classical import contingency, paired, roc
from dxduck.stats.results import DEFAULT, Inference, Result, holm

_PAIRED, _SCORED = ("A", "B"), ("truth", "score A", "score B")
_COLUMNS = {
    "t": _PAIRED,
    "wilcoxon": _PAIRED,
    "mcnemar": _PAIRED,
    "mcnemar-chi2": _PAIRED,
    "chi2": _PAIRED,
    "fisher": _PAIRED,
    "delong": _SCORED,
    "hanley-mcneil": _SCORED,
    "bootstrap": _SCORED,
}
CLUSTER_METHODS = ("t", "jackknife", "bootstrap", "delong", "mover", "mcnemar-chi2", "skewed-t")
RESULT_COLUMNS = [
    *("estimate_a", "estimate_b", "difference", "ci_low", "ci_high", "method", "statistic"),
    *("p_value", "p_adjusted", "p_wilcoxon", "n_cases", "note", "df"),
]


def run_test(
    rows: Any, method: str = "t", inference: Inference = DEFAULT, cluster: str | None = None
) -> Result:
    """Test a DataFrame, a DuckDB result or a list of rows, with a row per case.

    The columns are A and B, or for areas the truth and two scores. `chi2` and `fisher` also
    take a two-by-two table of counts, with a row per source.
    """
    require_choice("method", method, _COLUMNS)
    frame = rows.df() if hasattr(rows, "fetchall") and hasattr(rows, "df") else pd.DataFrame(rows)
    clusters = None
    if cluster is not None:
        if cluster not in frame:
            raise DxduckError(f"The result has no column {quoted(cluster)} to cluster by.")
        if method not in CLUSTER_METHODS:
            other = "delong" if _COLUMNS[method] == _SCORED else "t"
            raise DxduckError(f"{method} cannot honour --cluster; --method {other} can.")
        clusters = frame[cluster]
        frame = frame.drop(columns=cluster)
    if frame.empty:
        raise DxduckError("The result has no rows to test.")
    if frame.shape[1] != len(_COLUMNS[method]):
        raise DxduckError(
            f"{method} takes the columns {', '.join(_COLUMNS[method])}, but the result has "
            f"{listed(frame.columns)}. Select just those."
        )
    result = on_columns(method, [column for _, column in frame.items()], inference, clusters)
    return result.noting(cluster_note(cluster))


def cluster_note(cluster: str | None) -> str:
    return "" if cluster is None else f"clustered by {quoted(cluster)}"


def on_columns(method: str, columns: list[Any], inference: Inference, clusters: Any) -> Result:
    a, b = columns[-2:]
    match method:
        case "t":
            return paired.paired_t(a, b, inference, clusters)
        case "wilcoxon":
            return paired.wilcoxon(a, b, inference)
        case "mcnemar-chi2" if clusters is not None:
            return contingency.clustered_mcnemar(a, b, inference, clusters)
        case "mcnemar" | "mcnemar-chi2":
            return contingency.mcnemar(a, b, inference, exact=method == "mcnemar")
        case "delong":
            return roc.delong(columns[0], a, b, inference, clusters)
        case "bootstrap":
            return roc.bootstrap_auc(columns[0], a, b, inference, clusters)
        case "hanley-mcneil":
            return roc.hanley_mcneil(columns[0], a, b, inference)
    test = contingency.chi2 if method == "chi2" else contingency.fisher
    return test(_two_by_two(a, b), inference).noting("unpaired")


def _two_by_two(a: Any, b: Any) -> Any:
    columns = [complete_rows(column)[0][0] for column in (a, b)]
    if [len(column) for column in columns] == [2, 2] and np.max(columns) > 1:
        return np.transpose(columns)
    outcomes = [
        as_flags(column, "Unless they are a two-by-two table, A and B") for column in columns
    ]
    return [[right.sum(), (~right).sum()] for right in outcomes]


def result_frame(results: Iterable[Result]) -> pd.DataFrame:
    rows = [vars(result) | {"difference": result.difference} for result in results]
    frame = pd.DataFrame(rows, columns=RESULT_COLUMNS)
    return frame.assign(p_adjusted=holm(frame["p_value"]))
