"""Significance tests and intervals on plain arrays or query results. Nothing here reads a study."""

from dxduck.stats.classical.columns import run_test
from dxduck.stats.classical.contingency import chi2, fisher, mcnemar
from dxduck.stats.classical.paired import paired_t, wilcoxon
from dxduck.stats.classical.proportions import wilson
from dxduck.stats.classical.roc import bootstrap_auc, delong, hanley_mcneil
from dxduck.stats.results import Inference, Result, holm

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
