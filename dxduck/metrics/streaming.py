"""A pair's areas from its entries in parts, from the highest level down, in bounded memory.

It serves pairs too large for `Sweep`. tests/test_sweep.py holds it equal to the view auc.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from dxduck.metrics.places import Floats, Ints, divided, grouping


class Steps(NamedTuple):
    """The positive and negative cases of a diagnosis at a level. The levels fall."""

    level: Floats
    diagnosis: Ints
    positives: Floats
    negatives: Floats

    def part(self, kept: slice | Ints) -> "Steps":
        return Steps(*(column[kept] for column in self))  # type: ignore[arg-type]


def areas(parts: Iterable[Steps], positives: Ints, n_cases: int) -> tuple[float, ...]:
    """Return the columns of the view auc. `positives` counts each diagnosis's, listed or not."""
    walk = _Walk(positives, n_cases)
    for steps in _whole_levels(parts, len(positives)):
        walk.down(steps)
    return walk.areas()


def _whole_levels(parts: Iterable[Steps], n_diagnoses: int) -> Iterator[Steps]:
    """Hold each part's last level back, as the next part may have more of it."""
    held: list[Steps] = []
    for part in parts:
        steps = Steps(*map(np.concatenate, zip(*held, part, strict=True)))
        start = int(np.argmax(steps.level == steps.level[-1]))
        if start:
            yield steps.part(slice(start))
        held = [_merged(steps.part(slice(start, None)), n_diagnoses)[0]]
    yield from held


def _merged(steps: Steps, n_diagnoses: int) -> tuple[Steps, Ints]:
    """Return one step for each diagnosis and level, by diagnosis, and its level's number."""
    point = np.append(0, np.cumsum(steps.level[1:] != steps.level[:-1]))
    order = grouping(steps.diagnosis, n_diagnoses)
    steps = steps.part(order)
    point = point[order]
    is_new = (np.diff(steps.diagnosis) != 0) | (np.diff(point) != 0)
    starts = np.flatnonzero(np.append(True, is_new))
    counts = (np.add.reduceat(each, starts) for each in (steps.positives, steps.negatives))
    return Steps(steps.level[starts], steps.diagnosis[starts], *counts), point[starts]


class _Walk:
    """What the levels so far add up to."""

    def __init__(self, positives: Ints, n_cases: int) -> None:
        self.positives = positives
        self.negatives = n_cases - positives
        self.n_cases = n_cases
        self.tp, self.fp, self.lost, self.precision = np.zeros((4, len(positives)))
        self.totals = np.zeros(4)
        self.corner = np.zeros((2, 1))  # the last point of the weighted curve
        self.area, self.listed_precision, self.widest = 0.0, 0.0, np.nan

    def down(self, steps: Steps) -> None:
        steps, point = _merged(steps, len(self.positives))
        _, diagnosis, found, false = steps
        tp, fp = self._running(self.tp, diagnosis, found), self._running(self.fp, diagnosis, false)
        self.lost += self._total(diagnosis, found * (2 * fp - false))
        self.precision += self._total(diagnosis, found * tp / (tp + fp))

        # 1 - specificity is sum(n_test * fp / n_negative) / sum(n_test), over the diagnoses that
        # some case lacks.
        listed = found + false
        negatives = self.negatives[diagnosis]
        alarms = ((tp + fp) * fp - (tp + fp - listed) * (fp - false)) / np.maximum(negatives, 1)
        added = [
            np.bincount(point, each) for each in (found, listed, alarms, listed * (negatives > 0))
        ]
        totals = self.totals[:, None] + np.cumsum(added, axis=1)
        self.totals = totals[:, -1]
        all_tp, all_listed, all_alarms, weight = totals
        self.listed_precision += added[0] @ (all_tp / all_listed)
        points = np.array([divided(all_alarms, weight), divided(all_tp, self.positives.sum())])
        points = points[:, weight > 0]
        x, y = path = np.hstack([self.corner, points])
        self.area += np.trapezoid(y, x)
        self.corner = path[:, -1:]
        self.widest = np.fmax.reduce(points[0], initial=self.widest)

    def areas(self) -> tuple[float, ...]:
        """Unlisted cases tie last, and the weighted curve closes with a line to (1, 1)."""
        unlisted = self.positives - self.tp
        [[x], [y]] = self.corner
        lost = self.lost + unlisted * (self.negatives + self.fp)
        precision = self.precision + unlisted * divided(self.positives, self.n_cases)
        auc = np.clip(self.area + (1 - x) * (1 + y) / 2, 0, 1)
        return (
            np.nan if np.isnan(self.widest) else float(auc),
            float(np.minimum(self.widest, 1)),
            pd.Series(1 - divided(lost / 2, self.positives * self.negatives)).mean(),
            float(divided(np.array(self.listed_precision), self.positives.sum())),
            pd.Series(divided(precision, self.positives)).mean(),
        )

    def _running(self, so_far: Floats, diagnosis: Ints, counts: Floats) -> Floats:
        """Return each step's count with all above it, and bring `so_far` up to date."""
        totals = self._total(diagnosis, counts)
        running: Floats = np.cumsum(counts) + (so_far - np.cumsum(totals) + totals)[diagnosis]
        so_far += totals
        return running

    def _total(self, diagnosis: Ints, values: Floats) -> Floats:
        return np.bincount(diagnosis, values, len(self.positives)).astype(float)
