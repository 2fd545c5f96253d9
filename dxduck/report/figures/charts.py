"""A figure before it is drawn: panels of curves, of estimates with intervals, or of counts.

The page sets a chart as text and SVG that fit any width; `canvas` draws it with matplotlib.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from dxduck.stats.arrays import Floats

Stroke = Literal["none", "solid", "dashed", "dotted", "dashdot"]
INK, GREY = "#1f4e79", "#767676"
_MOST_STEPS = 5  # between an axis's ticks


@dataclass(frozen=True)
class Look:
    colour: str = INK
    marker: str = ""  # as matplotlib names it
    stroke: Stroke = "solid"
    is_faint: bool = False

    @property
    def line(self) -> Self:
        return replace(self, marker="")

    @property
    def point(self) -> Self:
        return replace(self, stroke="none")


# Okabe and Ito's colours, less the yellow that fades on white.
LOOKS = [
    Look("#0072B2", "o"),
    Look("#D55E00", "s"),
    Look("#009E73", "D"),
    Look("#CC79A7", "^"),
    Look("#E69F00", "v"),
    Look("#56B4E9", "P"),
    Look("#000000", "X"),
]
NO_SKILL = Look(GREY, stroke="dotted")
OTHERS = Look("#cfd4d9")


def looks_of(sources: Sequence[str]) -> dict[str, Look]:
    """A source has one look in every figure. Too many for the colours are told apart by name."""
    if len(sources) > len(LOOKS):
        return dict.fromkeys(sources, Look(INK, "o"))
    return dict(zip(sources, LOOKS, strict=False))


@dataclass(frozen=True)
class Axis:
    """It runs from one tick to another."""

    label: str
    low: float = 0
    high: float = 1
    step: float = 0.25
    scale: float = 100  # of the ticks' numbers
    unit: str = "%"

    @classmethod
    def around(
        cls, label: str, values: ArrayLike, scale: float = 1, unit: str = "", finest: float = 0
    ) -> Self:
        """Return the shortest axis with round ticks that holds every finite value."""
        finite = np.asarray(values, float)
        finite = finite[np.isfinite(finite)]
        least, most = (finite.min(), finite.max()) if finite.size else (0, 1)
        if math.isclose(least, most, abs_tol=1e-12):
            least, most = (min(least, 0), max(most, 0)) if abs(most) > 1e-12 else (0, 1)
        magnitude = 10.0 ** math.floor(math.log10((most - least) / _MOST_STEPS))
        for step in (max(finest, magnitude * each) for each in (1, 2, 5, 10, 20)):
            first = math.floor(least / step + 1e-9)
            last = math.ceil(most / step - 1e-9)
            if last - first <= _MOST_STEPS:
                break
        return cls(label, first * step, last * step, step, scale, unit)

    @classmethod
    def of_rates(cls, label: str, values: ArrayLike) -> Self:
        return cls.around(label, values, 100, "%")

    @cached_property
    def ticks(self) -> dict[float, str]:
        n_steps = round((self.high - self.low) / self.step)
        values = (self.low + place * self.step for place in range(n_steps + 1))
        digits = 2 - math.floor(math.log10(self.step * self.scale))
        return {
            value: f"{round(value * self.scale, digits):z,.12g}{self.unit}".replace("-", "−")
            for value in values
        }

    def share(self, values: ArrayLike) -> Floats:
        """Return how far along the axis values lie, from 0 to 1."""
        shares: Floats = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return shares


class LogAxis(Axis):
    """Its values are logarithms to the base 10, and its ticks whole ones."""

    @cached_property
    def ticks(self) -> dict[float, str]:
        powers = range(round(self.low), round(self.high) + 1, round(self.step))
        return {power: f"{10.0**power:,.{max(-power, 0)}f}" for power in powers}


@dataclass(frozen=True, eq=False)
class Series:
    """A line, its points, or both, as its look says. `sizes` scale the markers."""

    x: Floats
    y: Floats
    look: Look
    sizes: Floats | None = None

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike, look: Look, sizes: ArrayLike | None = None) -> Self:
        """Leave out the points that are undefined."""
        across, up = np.asarray(x, float), np.asarray(y, float)
        kept = np.isfinite(across) & np.isfinite(up)
        scales = None if sizes is None else np.asarray(sizes, float)[kept]
        return cls(across[kept], up[kept], look, scales)

    def stepped(self, *, rises_first: bool = False) -> Self:
        """Join the points by steps: each y holds until the next x, or from the one before."""
        x, y = np.repeat(self.x, 2), np.repeat(self.y, 2)
        return replace(self, x=x[:-1], y=y[1:]) if rises_first else replace(self, x=x[1:], y=y[:-1])


@dataclass(frozen=True)
class Plot:
    kind: ClassVar[str] = "plot"
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]


@dataclass(frozen=True)
class Estimate:
    """A row of a forest plot. Rows with the same `group` stand under it as a heading."""

    label: str
    text: str
    value: float
    low: float = math.nan
    high: float = math.nan
    colour: str = INK
    is_hollow: bool = False
    group: str = ""


@dataclass(frozen=True)
class Forest:
    kind: ClassVar[str] = "forest"
    title: str
    x: Axis
    rows: Sequence[Estimate]
    line: float | None = None  # where an estimate means nothing, such as no difference

    @property
    def n_lines(self) -> int:
        return len(self.rows) + len({row.group for row in self.rows if row.group})


@dataclass(frozen=True)
class Matrix:
    """A table of counts: calls down, the truth across."""

    kind: ClassVar[str] = "matrix"
    title: str
    counts: Floats
    calls: Sequence[str] = ("called positive", "called negative")
    truths: Sequence[str] = ("present", "absent")

    @property
    def shares(self) -> Floats:
        shares: Floats = self.counts / np.maximum(self.counts.sum(axis=0), 1)
        return shares

    @property
    def texts(self) -> list[list[str]]:
        return [[f"{count:,.1f}".removesuffix(".0") for count in row] for row in self.counts]


Panel = Plot | Forest | Matrix


@dataclass(frozen=True)
class Chart:
    """`backdrop` lies in grey behind every panel, and then they all have the same axes."""

    caption: str
    panels: Sequence[Panel]
    legend: Mapping[str, Look] = field(default_factory=dict)
    most_per_row: int = 3
    backdrop: Sequence[Series] = ()
    n_columns: int | None = None  # of a piece, which keeps those of its whole chart

    @property
    def has_small_panels(self) -> bool:
        return self.most_per_row > 3

    @property
    def per_row(self) -> int:
        """Four panels make a square, not a row and an orphan."""
        n_rows = math.ceil(len(self.panels) / self.most_per_row)
        return self.n_columns or math.ceil(len(self.panels) / n_rows)

    @property
    def rows(self) -> list[Sequence[Panel]]:
        starts = range(0, len(self.panels), self.per_row)
        return [self.panels[start : start + self.per_row] for start in starts]

    @property
    def words(self) -> list[str]:
        """What it says in the report's own terms."""
        labels = [panel.x.label for panel in self.panels if not isinstance(panel, Matrix)]
        labels += [panel.y.label for panel in self.panels if isinstance(panel, Plot)]
        titles = (panel.title for panel in self.panels)
        return list(dict.fromkeys([self.caption, *titles, *labels, *self.legend]))


def ends(rows: Sequence[Estimate]) -> list[float]:
    """Return every value that an axis must hold for these rows."""
    return [each for row in rows for each in (row.value, row.low, row.high)]


def of_sources(
    caption: str,
    series: Mapping[str, Sequence[Series]],
    views: Mapping[str, tuple[Axis, Axis]],
    guides: Mapping[str, Series],
    keys: Mapping[str, Look] | None = None,
    *,
    is_crowded: bool,
) -> Chart:
    """Draw the sources together in each view or, if crowded, each alone in the last view.

    `guides` are lines that belong to no source, and `keys` explain looks in the legend.
    """
    explained = {**(keys or {}), **{name: each.look for name, each in guides.items()}}
    everyone = [each for of_source in series.values() for each in of_source]
    if is_crowded and len(series) > 1:
        *_, (x, y) = views.values()
        panels = [
            Plot(name, x, y, [*of_source, *guides.values()]) for name, of_source in series.items()
        ]
        backdrop = [each for each in everyone if each.look.stroke in ("solid", "none")]
        return Chart(caption, panels, {"all sources": OTHERS} | explained, 5, backdrop)
    panels = [Plot(title, *axes, [*everyone, *guides.values()]) for title, axes in views.items()]
    return Chart(caption, panels, legend_of(series) | explained)


def legend_of(series: Mapping[str, Sequence[Series]]) -> dict[str, Look]:
    """A source's key has a line and a marker only if the source does."""
    return {
        name: Look(
            of_source[0].look.colour,
            max(each.look.marker for each in of_source),
            "solid" if any(each.look.stroke != "none" for each in of_source) else "none",
        )
        for name, of_source in series.items()
    }
