"""Warn of verification bias: a test's result decided which cases got the reference standard."""

import math
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from dxduck.analysis.frames import design_of
from dxduck.analysis.selection import Pair, all_members
from dxduck.common.messages import quoted
from dxduck.common.notes import Decisive
from dxduck.common.resources import statement
from dxduck.db.engine import Engine

_LEVEL = 0.001
_LEAST_RATIO = 1.2  # of the two shares; a smaller one moves a rate by under 5 points
_RESULTS = {
    "diagnosis": "gives {}",
    "empty": "gives no diagnosis",
    "indeterminate": "is indeterminate",
    "upper half": "scores in its likelier half",
    "lower half": "scores in its less likely half",
}
_CALLS = {"diagnosis": "is positive", "empty": "is negative"}  # of a test for one diagnosis


@dataclass(frozen=True)
class _Gap:
    """The cases with one result of a source, against its other cases."""

    pair: Pair
    result: str
    n_cases: int
    n_verified: int
    n_others: int
    n_others_verified: int

    @property
    def shares(self) -> tuple[float, float]:
        return self.n_verified / self.n_cases, self.n_others_verified / self.n_others

    @property
    def chi_square(self) -> float:
        """The likelihood ratio's, which unlike Pearson's is not swayed by one rare result."""
        pooled = _deviance(self.n_verified + self.n_others_verified, self.n_cases + self.n_others)
        by_cell = _deviance(self.n_verified, self.n_cases)
        return max(pooled - by_cell - _deviance(self.n_others_verified, self.n_others), 0)

    @property
    def notice(self) -> str:
        source, (share, others) = self.pair.source, self.shares
        remedy = f"`dxduck design --verified-by {shlex.quote(source)}` corrects it"
        return Decisive(
            f"Verification bias: the reference {quoted(self.pair.reference)} covers {share:.1%} of "
            f"the cases where {quoted(source)} {self.result}, but {others:.1%} of its others. "
            f"Results on the covered cases alone may be far off. If that result decided who was "
            f"verified, {remedy}{'' if self.pair.has_usual else ', once the source has a cut-off'}."
        )


def verification_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    """Return a notice for each reference whose cases a result has clearly selected."""
    members = all_members(pairs)
    if engine.is_group or not (doubted := {m.pair_id: m for m in members if m.n_unscored}):
        return []
    design = design_of(engine)
    if design.verified_by or design.weight is not None or design.strata is not None:
        return []
    ids = ", ".join(map(str, doubted))
    rows = engine.fetch(statement("verification.shares", pair_ids=ids), {})
    gaps = [
        gap
        for pair_id, pair in doubted.items()
        for gap in _clear_gaps(pair, rows[rows["pair_id"] == pair_id])
    ]
    # Of a binary test's two gaps, which are one, this keeps that of the more verified result.
    gaps.sort(key=lambda gap: (round(gap.chi_square, 6), gap.shares[0]))
    clearest = {gap.pair.reference: gap for gap in gaps}
    return [gap.notice for _, gap in sorted(clearest.items())]


def _clear_gaps(pair: Pair, rows: pd.DataFrame) -> Iterator[_Gap]:
    if len(rows) < 2:
        return
    n_tests = len(rows) if len(rows) > 2 else 1  # for Bonferroni's correction
    all_cases, all_verified = int(rows["n_cases"].sum()), int(rows["n_verified"].sum())
    wordings = _RESULTS if pair.has_choice else _RESULTS | _CALLS
    columns = rows[["kind", "diagnosis", "n_cases", "n_verified"]]
    for kind, diagnosis, n_cases, n_verified in columns.itertuples(index=False):
        result = wordings[kind].format(quoted(diagnosis))
        gap = _Gap(
            pair, result, n_cases, n_verified, all_cases - n_cases, all_verified - n_verified
        )
        p_value = math.erfc(math.sqrt(gap.chi_square / 2))  # with one degree of freedom
        if p_value * n_tests < _LEVEL and max(gap.shares) >= _LEAST_RATIO * min(gap.shares):
            yield gap


def _deviance(n_yes: int, n: int) -> float:
    return -2 * sum(count * math.log(count / n) for count in (n_yes, n - n_yes) if count)
