"""Cox's recalibration (Biometrika 45:562, 1958): regress the truth on the probabilities' logits."""

from dataclasses import dataclass
from math import nan

import numpy as np
import scipy
from scipy import special

from dxduck.stats.arrays import Flags, Floats, Ints, ratio, unit_sums

# More cases than this are fitted as so many points of each class, which moves a fit by under 1e-7.
_BINS = 2**17
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Line:
    """The log odds of the truth are `intercept + slope * logit`."""

    intercept: float
    slope: float

    def chances(self, logits: Floats) -> Floats:
        chances: Floats = special.expit(self.intercept + self.slope * logits)
        return chances


@dataclass(frozen=True)
class Predictions:
    """Each case's truth, and the logit of the probability that a source gave it."""

    truth: Flags
    logits: Floats

    @classmethod
    def of(cls, truth: Flags, probabilities: Floats) -> "Predictions":
        return cls(truth, special.logit(probabilities))

    def obstacle(self, fits_slope: bool) -> str:
        """Say why the likelihood has no maximum, if it has none."""
        ill, well = self.logits[self.truth], self.logits[~self.truth]
        if not np.isfinite(self.logits).all():
            return "a probability of exactly 0 or 1 has no logit"
        if not (len(ill) and len(well)):
            return f"no {'negative' if len(ill) else 'positive'} case"
        if fits_slope and np.ptp(self.logits) == 0:
            return "every case has the same probability"
        if fits_slope and (ill.min() >= well.max() or ill.max() <= well.min()):
            return "perfect separation of the classes by the probabilities"
        return ""

    def value(self, fits_slope: bool, weights: Floats | None = None) -> float:
        """Return the slope or, with the slope held at 1, the intercept."""
        line = self.line(fits_slope, weights)
        return line.slope if fits_slope else line.intercept

    def line(self, fits_slope: bool, weights: Floats | None = None) -> Line:
        kept = self if weights is None else self._where(weights > 0)
        if kept.obstacle(fits_slope):
            return Line(nan, nan)
        points, counts = kept._condensed(None if weights is None else weights[weights > 0])
        shares = counts / counts.sum()
        return points._free_line(shares) if fits_slope else points._shifted_line(shares)

    def _where(self, kept: Flags) -> "Predictions":
        return Predictions(self.truth[kept], self.logits[kept])

    def _condensed(self, weights: Floats | None) -> tuple["Predictions", Floats]:
        """Merge neighbours at their mean. That moves a fit by about a part in a hundred million."""
        if len(self.truth) <= _BINS:
            return self, np.ones(len(self.truth)) if weights is None else weights.astype(float)
        scale = _BINS / (np.ptp(self.logits) or 1)
        cell = 2 * ((self.logits - self.logits.min()) * scale).astype(np.int32) + self.truth
        counts = np.bincount(cell, weights).astype(float)
        sums = np.bincount(cell, self.logits if weights is None else self.logits * weights)
        held = np.flatnonzero(counts)
        return Predictions(held % 2 == 1, sums[held] / counts[held]), counts[held]

    def _shifted_line(self, shares: Floats) -> Line:
        prevalence = shares @ self.truth
        ends = special.logit(prevalence) - np.array([self.logits.max() + 1, self.logits.min() - 1])
        intercept = scipy.optimize.brentq(
            lambda shift: float(shares @ Line(shift, 1).chances(self.logits) - prevalence), *ends
        )
        return Line(float(intercept), 1)

    def _free_line(self, shares: Floats) -> Line:
        centre, spread = float(self.logits.mean()), float(self.logits.std())
        design = np.array([np.ones(len(shares)), (self.logits - centre) / spread])

        def loss(terms: Floats) -> tuple[float, Floats]:
            odds = terms @ design
            gradient = design @ (shares * (special.expit(odds) - self.truth))
            return float(shares @ np.logaddexp(0, np.where(self.truth, -odds, odds))), gradient

        def curvature(terms: Floats) -> Floats:
            chances = special.expit(terms @ design)
            matrix: Floats = design * (shares * chances * (1 - chances)) @ design.T
            return matrix

        start = np.array([special.logit(shares @ self.truth), 0])
        options = {"gtol": _TOLERANCE}
        found = scipy.optimize.minimize(  # type: ignore[call-overload]
            loss, start, method="trust-exact", jac=True, hess=curvature, options=options
        )
        slope = float(found.x[1]) / spread
        return Line(float(found.x[0]) - slope * centre, slope)


@dataclass(frozen=True)
class Uncertainty:
    """How a fitted slope or intercept answers to the data."""

    model_se: float  # if the fitted line is the truth
    influence: Floats  # of each unit; its length is the sandwich standard error
    left_out: Floats  # the change without each unit, by one Newton step


def uncertainty(
    data: Predictions, line: Line, fits_slope: bool, weights: Floats, units: Ints | None
) -> Uncertainty:
    chances = line.chances(data.logits)
    x = data.logits - data.logits.mean()
    residual, variance = weights * (data.truth - chances), weights * chances * (1 - chances)
    scores = np.array([unit_sums(each, units) for each in (residual, residual * x)])
    by_unit = np.array([unit_sums(variance * x**power, units) for power in (0, 1, 2)])
    whole = by_unit.sum(axis=1, keepdims=True)

    def step(information: Floats, score: Floats) -> Floats:
        flat, mixed, square = information
        if fits_slope:
            return np.asarray(ratio(flat * score[1] - mixed * score[0], flat * square - mixed**2))
        return np.asarray(ratio(score[0], flat))

    model_variance = step(whole, np.eye(2)[int(fits_slope)]).item()
    return Uncertainty(model_variance**0.5, step(whole, scores), -step(whole - by_unit, scores))
