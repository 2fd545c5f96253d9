"""The results that a claim's sources lack, and their worst case for that claim."""

from collections.abc import Sequence

from dxduck.analysis.frames import design_of
from dxduck.analysis.panels import partners
from dxduck.analysis.selection import Pair, Panel, members_of, sql_ids
from dxduck.analysis.stand_ins import WithStandIns
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import forms
from dxduck.metrics.metric import Metric


class MissingResults:
    """`is_floor`: the claim is that the first source's metric, less any second's, is high."""

    def __init__(
        self, engine: Engine, pairs: Sequence[Pair], metric: Metric, is_floor: bool
    ) -> None:
        self._engine, self._pairs, self._metric = engine, pairs, metric
        are_panels = len(pairs) == 2 and all(isinstance(pair, Panel) for pair in pairs)
        readers = (partners(*pairs) if are_panels else None) or []
        partner = {one: other for two in readers for one, other in (two, two[::-1])}
        is_first_favoured = is_floor == metric.is_lower_better
        sides = (
            _block(
                "side",
                pair_id=member.pair_id,
                partner_id=partner.get(member, member).pair_id,
                is_member=isinstance(pair, Panel),
                is_favoured=is_favoured,
            )
            for pair, is_favoured in zip(
                pairs, (is_first_favoured, not is_first_favoured), strict=False
            )
            for member in members_of(pair)
        )
        arms = (_block("other_arms", pair_ids=sql_ids(members_of(pair))) for pair in pairs)
        self._missing = _block(
            "missing", sides=" union all ".join(sides), other_arms="\nunion all\n".join(arms)
        )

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


def _block(name: str, **parts: object) -> str:
    texts = {key: str(part) for key, part in parts.items()}
    return statement(f"claims.{name}", **texts).rstrip(";")
