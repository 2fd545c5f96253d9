"""How a snapshot divides the cases by each attribute: into its values, bands or periods.

By default a number of more than 8 values is cut at its quartiles, and a date by year, or by quarter
or month if all fall in one. Without --by, the subgroups are those that an option divides and then
others of up to 12 groups, to 100 in all. Whole numbers that reach 10,000 are taken for identifiers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.analysis.selection import Selection
from dxduck.analysis.subgroups import Group, known_groups
from dxduck.common.messages import DxduckError, quoted
from dxduck.common.unused_options import note_unused
from dxduck.db.engine import Engine
from dxduck.options.analysing import Grouping
from dxduck.options.delivering import PublishOptions
from dxduck.store.attributes import Attribute, all_attributes, find_attribute


@dataclass(frozen=True)
class Split:
    attribute: Attribute
    grouping: Grouping
    ranges: list[Group]  # empty where each value is a group
    is_asked: bool  # whether an option names it, or says how to divide it
    is_offered: bool  # to subgroups and --no-cases; with --by, only what that names is

    @property
    def name(self) -> str:
        return self.attribute.attribute

    @property
    def n_groups(self) -> int:
        return len(self.ranges) or self.attribute.n_values


def splits_of(selection: Selection, options: PublishOptions) -> list[Split]:
    """Return those that were asked for, and then the others, the coarsest first."""
    engine = selection.engine
    attributes = all_attributes(engine)
    bands = _bands(engine, options["bands"])
    named = [find_attribute(engine, name) for name in options["by"]]
    if named:
        named += bands
    for attribute in named:
        attribute.require_clear()
    for option, kind in (("bins", "number"), ("period", "date")):
        if all(each.kind != kind or each in bands for each in attributes):
            note_unused(PublishOptions, options, [option], f"no attribute has {kind}s for it")

    # The edges of their quartiles would be patients' numbers.
    identifiers = set(engine.query("subgroups.identifiers")["attribute"])

    def split(attribute: Attribute) -> Split:
        bins = bands.get(attribute, options["bins"] if attribute.kind == "number" else ())
        period = options["period"] if attribute.kind == "date" else None
        ranges = []
        if bins or attribute.kind in ("number", "date"):
            groups = known_groups(selection, attribute.attribute, bins, period)
            ranges = [group for group in groups if group.kind == "range"]
        is_usable = attribute.kind != "unclear date" and attribute.attribute not in identifiers
        return Split(
            attribute,
            {"by": attribute.attribute, "bins": bins, "period": period},
            ranges,
            is_asked=attribute in named if named else bool(bins or period),
            is_offered=attribute in named if named else is_usable or attribute in bands,
        )

    return sorted(map(split, attributes), key=lambda each: (not each.is_asked, each.n_groups))


def _bands(engine: Engine, settings: Sequence[str]) -> dict[Attribute, Sequence[float]]:
    bands: dict[Attribute, Sequence[float]] = {}
    for setting in settings:
        name, _, cells = setting.rpartition("=")
        try:
            edges = [float(cell) for cell in cells.split(",")]
        except ValueError:
            edges = []
        if not name or not edges:
            raise DxduckError(f"--bands {quoted(setting)}: write NAME=EDGES, such as age=40,65.")
        attribute = find_attribute(engine, name)
        if attribute.kind != "number":
            raise DxduckError(f"--bands needs numbers, and {quoted(name)} holds other values.")
        if bands.setdefault(attribute, edges) != edges:
            raise DxduckError(f"--bands names {quoted(name)} twice. Give it once.")
    return bands
