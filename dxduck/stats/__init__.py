"""Significance tests and intervals on plain arrays or query results. Nothing here reads a study."""

from dxduck.stats.columns import run_test
from dxduck.stats.contingency import chi2, fisher, mcnemar
from dxduck.stats.paired import paired_t, wilcoxon
from dxduck.stats.proportions import wilson
from dxduck.stats.results import Inference, Result, holm
from dxduck.stats.roc import bootstrap_auc, delong, hanley_mcneil

__all__ = [
    "Inference",
    "Result",
    "bootstrap_auc",
    "chi2",
    "delong",
    "fisher",
    "hanley_mcneil",
    "holm",
    "mcnemar",
    "paired_t",
    "run_test",
    "wilcoxon",
    "wilson",
]
