"""The results that a claim's sources lack, and their worst case for that claim."""

from collections.abc import Iterator

from dxduck.analysis.frames import design_of
from dxduck.analysis.panels import PanelSample
from dxduck.analysis.sample import Sample
from dxduck.analysis.selection import Panel, members_of, sql_ids
from dxduck.analysis.stand_ins import WithStandIns
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import forms
from dxduck.metrics.metric import Metric


class MissingResults:
    """`is_floor`: the claim is that the first source's metric, less any second's, is high."""

    def __init__(self, sample: Sample, metric: Metric, is_floor: bool) -> None:
        self._engine, self._pairs, self._metric = sample.engine, sample.pairs, metric
        is_first_favoured = is_floor == metric.is_lower_better
        self._other_arms = "\nunion all\n".join(
            _block("other_arms", pair_ids=sql_ids(members_of(pair))) for pair in sample.pairs
        )
        sides = " union all ".join(_sides(sample, is_first_favoured))
        self._missing = _block("missing", sides=sides, other_arms=self._other_arms)

    def n_excused(self) -> int:
        """Count the blank results that are not missing, if they are another arm's patients."""
        rows = self._engine.fetch(_block("n_excused", other_arms=self._other_arms), {})
        return int(rows["n_excused"].item())

    def count(self) -> int:
        rows = self._engine.fetch(_block("n_missing", missing=self._missing), {})
        return int(rows["n_missing"].item())

    def at_their_worst(self) -> Engine | None:
        """Return the study with those results filled in, if they can only be right or wrong."""
        is_of_calls = isinstance(self._metric.form, forms.Rate | forms.OfTable | forms.RocArea)
        has_lists = any(pair.has_choice for pair in self._pairs)
        if has_lists or not is_of_calls or design_of(self._engine).has_cases:
            return None
        tables = ("pair_cases", "judged")
        return WithStandIns(
            self._engine, {table: _block(table, missing=self._missing) for table in tables}
        )


def _sides(sample: Sample, is_first_favoured: bool) -> Iterator[str]:
    """Yield a row for each source or member, which says what cases it was meant to have."""
    readers = sample.paired_readings if isinstance(sample, PanelSample) else []
    partner = {one: other for two in readers for one, other in (two, two[::-1])}
    for number, pair in enumerate(sample.pairs):
        are_folds = isinstance(sample, PanelSample) and sample.are_folds[number]
        are_readers = isinstance(pair, Panel) and pair.kind == "reader"
        members = members_of(pair)
        n_readings = sum(member.n_cases for member in members) / sample.sizes[number]
        for place, member in enumerate(members):
            yield _block(
                "side",
                pair_id=member.pair_id,
                partner_id=partner.get(member, member).pair_id,
                has_every_case=not (are_readers or are_folds),
                place=place,
                n_members=len(members),
                n_readings=round(n_readings),
                is_favoured=is_first_favoured == (number == 0),
                panel=0 if readers else number,  # the same readers are one panel
            )


def _block(name: str, **parts: object) -> str:
    texts = {key: str(part) for key, part in parts.items()}
    return statement(f"claims.{name}", **texts).rstrip(";")
