"""The study's stored design, as the statistics and the views need it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dxduck.common.messages import DxduckError, counted, quoted
from dxduck.db.engine import Engine
from dxduck.store.attributes import find_attribute
from dxduck.store.design import Declared, declared

if TYPE_CHECKING:
    from dxduck.stats.arrays import Flags, Ints
    from dxduck.stats.variance.design import Design, Frame


def design_of(engine: Engine) -> Declared:
    whole = engine.unrestricted
    return whole.once("design", lambda: declared(whole))


def cluster_of(engine: Engine, asked: str | None) -> str | None:
    """A command's own --cluster wins over the design's."""
    return design_of(engine).cluster if asked is None else asked


def designed(engine: Engine, sql: str) -> str:
    """Return a query of the views as the design has them."""
    if not design_of(engine).has_cases:
        return sql
    from dxduck.store.views import under_design

    return under_design(sql)


def refuse_design(engine: Engine, what: str, reason: str) -> None:
    if design_of(engine).has_cases:
        raise DxduckError(f"{what} cannot honour the study's design: {reason}.")


@dataclass(frozen=True)
class StudyFrame:
    """All of a study's cases, whatever --where and --by keep, in the order of their ids."""

    frame: "Frame"
    keys: "Ints"
    cluster: str | None
    lacks_cluster: "Flags"

    def design(self, keys: "Ints") -> "Design":
        from dxduck.stats.variance.design import Design

        places = self._places[keys]
        needed = self.lacks_cluster if self.frame.adjustments else self.lacks_cluster[places]
        if n_missing := int(needed.sum()):
            raise DxduckError(
                f"--cluster: {quoted(self.cluster)} is missing for "
                f"{counted(n_missing, 'scored case')}. Give every case one with `dxduck cases`."
            )
        return Design(self.frame, places)

    @cached_property
    def _places(self) -> "Ints":
        places = np.zeros(self.keys.max(initial=0) + 1, np.int32)
        places[self.keys] = np.arange(len(self.keys))
        return places


def study_frame(engine: Engine, reference_id: int, cluster: str | None) -> StudyFrame:
    whole = engine.unrestricted
    return whole.once(
        ("frame", reference_id, cluster), lambda: _frame(whole, reference_id, cluster)
    )


def _frame(engine: Engine, reference_id: int, cluster: str | None) -> StudyFrame:
    from dxduck.stats.variance.design import Frame, WeightingClasses  # scipy is slow to import

    design = design_of(engine)
    rows = engine.query("sample.drawn" if design.has_cases else "sample.everyone", id=reference_id)
    keys = rows["case_key"].to_numpy(np.int32)
    clusters, lacks_cluster = _clusters(engine, keys, cluster)
    if not design.has_cases:
        return StudyFrame(Frame(len(keys), clusters), keys, cluster, lacks_cluster)
    is_verified = rows["is_verified"].to_numpy(bool)
    adjustments = []
    if design.verified_by:
        adjustments.append(WeightingClasses(rows["cell"].to_numpy(np.int32), is_verified))
    if design.prevalence is not None:
        # The stored weights give each class of each arm its share.
        classes = rows.groupby(["arm", "is_positive"]).ngroup().to_numpy(np.int32)
        totals = np.bincount(classes, rows["weight"].to_numpy(float, na_value=0))
        adjustments.append(WeightingClasses(classes, is_verified, totals / totals.sum()))
    strata = None if design.strata is None else rows["stratum"].to_numpy(np.int32)
    if strata is not None and clusters is not None and not lacks_cluster.any():
        _require_nested(clusters, strata, [str(cluster), str(design.strata)])
    weights = rows["base_weight"].to_numpy(float)
    frame = Frame(len(keys), clusters, weights, strata, tuple(adjustments))
    return StudyFrame(frame, keys, cluster, lacks_cluster)


def _clusters(engine: Engine, keys: "Ints", cluster: str | None) -> "tuple[Ints | None, Flags]":
    """A case with no cluster, which no result may rest on, is numbered as one of its own."""
    if cluster is None:
        return None, np.zeros(len(keys), bool)
    name = find_attribute(engine, cluster).attribute
    rows = engine.query("sample.clusters", attribute=name).set_index("case_key")
    numbers = rows["cluster"].reindex(keys).to_numpy(float, na_value=np.nan)
    is_missing = np.isnan(numbers)
    numbers = np.where(is_missing, len(rows) + 1 + np.arange(len(keys)), numbers)
    return pd.factorize(numbers, sort=True)[0], is_missing


def _require_nested(clusters: "Ints", strata: "Ints", names: Sequence[str]) -> None:
    """`dxduck design` has checked its own clusters, but not those that a command names."""
    cells = pd.DataFrame({"cluster": clusters, "stratum": strata}).drop_duplicates()
    if cells["cluster"].duplicated().any() or cells["stratum"].value_counts().min() < 2:
        cluster, stratum = map(quoted, names)
        raise DxduckError(
            f"--cluster: a variance needs each {cluster} to lie in one {stratum}, and each "
            f"{stratum} to hold two or more. Name another, or change `dxduck design --strata`."
        )
