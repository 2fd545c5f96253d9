"""Two sources that are each scored on their own cases, as they must be if they share none."""

from collections.abc import Sequence

import pandas as pd

from dxduck.analysis.audit import Audit
from dxduck.analysis.panels import PanelSample
from dxduck.analysis.sample import UNPAIRED_NOTE, Sample
from dxduck.analysis.selection import Pair, Panel
from dxduck.common.messages import DxduckError, quoted
from dxduck.db.engine import Engine
from dxduck.metrics.metric import Metric
from dxduck.stats.decisions.unpaired import OF_COUNTS, UNPAIRED, overlapping_test, unpaired_test
from dxduck.stats.estimators import estimator
from dxduck.stats.estimators.base import Estimator
from dxduck.stats.results import Inference, Result

DIFFERENT_PATIENTS = "A difference may then come from the patients, unless they were drawn alike."


class UnpairedSample(Sample):
    """Both sides lie in one frame, so a cluster that holds cases of both is allowed for."""

    def __init__(
        self, engine: Engine, pairs: Sequence[Pair], cluster: str | None, audit: Audit | None
    ) -> None:
        super().__init__(engine, pairs, cluster, audit, is_unpaired=True)
        self._sides = [Sample(engine, [each], cluster, audit, is_in_frame=True) for each in pairs]
        for side in self._sides:
            side.diagnoses = self.diagnoses

    @property
    def lack_of_causes(self) -> str | None:
        return next(filter(None, (side.lack_of_causes for side in self._sides)), None)

    def methods(self, metric: Metric) -> tuple[str, ...]:
        of_counts = (name for name in OF_COUNTS if name in metric.methods and self.is_plain)
        return UNPAIRED, *of_counts

    def method(self, metric: Metric, asked: str | None) -> str:
        if asked not in (None, *self.methods(metric)):
            raise DxduckError(
                f"{' and '.join(quoted(pair.source) for pair in self.pairs)} share no case, so "
                f"{metric.name} cannot be tested by {asked}. Drop --method for the unpaired test."
            )
        return asked or UNPAIRED

    def estimators(self, metric: Metric, diagnosis: int | None) -> list[Estimator]:
        return [estimator(metric, side.answers(side.pairs[0], diagnosis)) for side in self._sides]

    def test(
        self, metric: Metric, diagnosis: int | None, method: str, inference: Inference
    ) -> Result:
        a, b = self.estimators(metric, diagnosis)
        if self.n_shared:
            return overlapping_test(a, b, self.n_cases, inference)
        return unpaired_test(a, b, method, inference)


def are_unpaired(tests: pd.DataFrame) -> "pd.Series[bool]":
    return tests["note"].str.contains(UNPAIRED_NOTE, regex=False, na=False)


def unpaired_sample(
    engine: Engine, pairs: Sequence[Pair], cluster: str | None, audit: Audit | None
) -> Sample:
    if any(isinstance(pair, Panel) for pair in pairs):
        return PanelSample(engine, pairs, cluster, audit, is_unpaired=True)
    return UnpairedSample(engine, pairs, cluster, audit)
