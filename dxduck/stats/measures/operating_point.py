"""One rate of a diagnosis's ROC where the other is held at a floor.

The threshold is itself chosen on the cases, so both classes add to the uncertainty.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt

import numpy as np
import scipy
from scipy import special

from dxduck.stats.arrays import Flags, Floats, Interval, Ints, ratio, unit_sums
from dxduck.stats.classical.two_by_two import design_effect
from dxduck.stats.results import Inference

_ROUNDING = 1e-12
_NORMAL_SCORES = special.ndtri(np.arange(0.0005, 1, 0.001))
_WINDOW = 2  # standard errors of the held rate, over which the curve's slope is taken


@dataclass(frozen=True)
class OperatingPoint:
    """The share of the `sought` cases found, where `allowed` of the others are taken in with them.

    `places` number the levels from the strictest. Between two thresholds the curve is a straight
    line, which slopes only where cases of both classes tie.
    """

    sought: Flags
    places: Ints
    allowed: float
    units: Ints | None = None

    def at(self, weights: Floats) -> Floats:
        """Return the rate for each column of case weights."""
        found, taken = self._curve(weights)
        return _along(found, taken, np.full(weights.shape[1], self.allowed), is_reached=False)

    def reached(self, weights: Floats) -> float:
        """Return the rate of the best real threshold."""
        found, taken = self._curve(weights[:, None])
        return float(_along(found, taken, np.array([self.allowed]), is_reached=True).item())

    def interval(self, inference: Inference, df: float, is_reached: bool = False) -> Interval:
        """Invert Wilson's score test, averaged over where the true threshold may lie.

        With `is_reached` it is for the best real threshold, and not the line between two.
        """
        stretch = (inference.quantile(df) / inference.quantile()) ** 2
        n_sought, n_others = (n / stretch for n in self._effective_sizes)
        rates = self._read(self.allowed + _NORMAL_SCORES * self._se(n_others), is_reached)

        def chance_below(true: float) -> float:
            return float(special.ndtr((true - rates) / sqrt(true * (1 - true) / n_sought)).mean())

        def end(chance: float) -> float:
            if not chance_below(_ROUNDING) < chance < chance_below(1 - _ROUNDING):
                return float(chance > 0.5)
            return scipy.optimize.brentq(
                lambda r: chance_below(r) - chance, _ROUNDING, 1 - _ROUNDING
            )

        rate = self._read(np.array([self.allowed]), is_reached).item()
        return min(end(inference.tail), rate), max(end(1 - inference.tail), rate)

    def left_out(self) -> Floats:
        """Return the rate without each unit, to first order.

        The rate is a step function, whose plain jackknife does not settle. So a case of the other
        class moves it along the curve's mean slope nearby.
        """
        ends = self.allowed + _WINDOW * self._se(int(np.sum(~self.sought))) * np.array([-1, 1])
        slope = np.ptp(self._read(ends)) / np.ptp(ends.clip(0, 1))
        rate = self._read(np.array([self.allowed])).item()
        changes = [
            ratio(unit_sums(each, self.units), side.sum() - unit_sums(side, self.units))
            for each, side in zip(self._deviations, (self.sought, ~self.sought), strict=True)
        ]
        values: Floats = rate - changes[0] + slope * changes[1]
        return values

    def _se(self, n_others: float) -> float:
        return sqrt(self.allowed * (1 - self.allowed) / n_others)

    def _read(self, allowances: Floats, is_reached: bool = False) -> Floats:
        found, taken = self._whole_curve
        return _along(found, taken, allowances, is_reached)

    @cached_property
    def _whole_curve(self) -> tuple[Floats, Floats]:
        return self._curve(np.ones((len(self.sought), 1)))

    def _curve(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return both classes' shares at each threshold, from one that takes no case."""
        order, ends = self._walk
        shares = []
        for side in (self.sought, ~self.sought):
            counts = np.cumsum(weights[order] * side[order, None], axis=0, dtype=float)[ends]
            shares.append(ratio(np.vstack([0 * counts[0], counts]), counts[-1]))
        return shares[0], shares[1]

    @cached_property
    def _walk(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.places, kind="stable")
        return order, np.flatnonzero(np.diff(self.places[order], append=inf))

    @cached_property
    def _deviations(self) -> list[Floats]:
        """For each class: how far a case is past the threshold, less its class's mean."""
        order, ends = self._walk
        taken = self._whole_curve[1][:, 0]
        shares = ratio(self.allowed + _ROUNDING - taken[:-1], np.diff(taken)).clip(0, 1)
        shares = np.where(np.isnan(shares), taken[1:] <= self.allowed + _ROUNDING, shares)
        past = shares[np.searchsorted(self.places[order[ends]], self.places)]
        return [(past - past[side].mean()) * side for side in (self.sought, ~self.sought)]

    @property
    def _effective_sizes(self) -> list[float]:
        return [
            side.sum() / design_effect(each, self.units)
            for each, side in zip(self._deviations, (self.sought, ~self.sought), strict=True)
        ]


def _along(found: Floats, taken: Floats, allowances: Floats, is_reached: bool) -> Floats:
    """Read a curve at each allowance: its own column's curve, or the only one."""
    if taken.shape[1] == 1:
        n_within = np.searchsorted(taken[:, 0], allowances + _ROUNDING, side="right")
    else:
        n_within = np.sum(taken <= allowances + _ROUNDING, axis=0)
    last = np.maximum(n_within - 1, 0)
    column = np.arange(taken.shape[1])
    following = np.minimum(last + 1, len(taken) - 1)
    x, y = taken[last, column], found[last, column]
    share = np.nan_to_num(ratio(allowances - x, taken[following, column] - x)).clip(0, 1)
    rates = y if is_reached else y + share * (found[following, column] - y)
    return np.where(np.isnan(x), np.nan, rates)
