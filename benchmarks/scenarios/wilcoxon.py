"""Why Wilcoxon's test is not the default for means."""

import numpy as np

from dxduck.stats import paired_t


def rejections(n_cases: int, n_studies: int) -> tuple[float, float]:
    """Return how often t and Wilcoxon reject two equal relevances, in percent.

    There is one right answer, found 30% of the time by lists of 2 and 75% by lists of 5.
    """
    random = np.random.default_rng(n_cases)
    short, long = ((random.random((n_studies, n_cases)) < 0.15 * n) / n for n in (2, 5))
    tests = [paired_t(a, b) for a, b in zip(short, long, strict=True)]
    by_t, by_wilcoxon = np.mean([(t.p_value < 0.05, t.p_wilcoxon < 0.05) for t in tests], axis=0)
    return 100 * by_t, 100 * by_wilcoxon
