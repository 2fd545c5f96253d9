"""Why Wilcoxon's test is not the default for means."""

import numpy as np

from dxduck.present.cells import Block
from dxduck.stats import paired_t

N_CASES = 111


def rejections(n_cases: int, n_studies: int) -> tuple[float, float]:
    """Return how often t and Wilcoxon reject two equal relevances, in percent."""
    random = np.random.default_rng(n_cases)
    short, long = ((random.random((n_studies, n_cases)) < 0.15 * n) / n for n in (2, 5))
    tests = [paired_t(a, b) for a, b in zip(short, long, strict=True)]
    by_t, by_wilcoxon = np.mean([(t.p_value < 0.05, t.p_wilcoxon < 0.05) for t in tests], axis=0)
    return 100 * by_t, 100 * by_wilcoxon


def table(n_studies: int) -> Block:
    row = [str(N_CASES), *(f"{rate:.1f}" for rate in rejections(N_CASES, n_studies))]
    return Block(["cases", "t", "wilcoxon"], [row], [True] * 3)


ABOUT = """
Each case has one right answer. Lists of 2 find it 30% of the time and lists of 5 find it 75%, so
their mean relevance is equal. A cell is the percentage of studies in which the test rejects that.
"""
