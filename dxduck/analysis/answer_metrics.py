"""The metrics that only some studies have: of measures, stated confidence and ordered classes."""

from collections.abc import Iterable, Sequence

import pandas as pd

from dxduck.analysis.selection import Pair, Selection, all_members, members_of
from dxduck.common.messages import DxduckError, and_list, listed, log, quoted
from dxduck.common.notes import first_few
from dxduck.common.resources import statement
from dxduck.db.engine import Engine
from dxduck.metrics import registry
from dxduck.metrics.metric import Metric

WITHOUT = "n_without_"  # starts the name of a count of the cases that lack a measure or confidence
_KEYS = ["source", "reference"]
_MOST_NAMED = 5
_LACKS = {"order": "ordered class as their answer or truth"}


def measure_names(pairs: Iterable[Pair]) -> list[str]:
    return sorted({name for pair in pairs for m in members_of(pair) for name in m.measures})


def metrics_of(pairs: Sequence[Pair]) -> list[Metric]:
    """Return those that any of the pairs has."""
    members = all_members(pairs)
    stated = [
        m for m in (*registry.OF_CONFIDENCE, *registry.OF_ORDER) if not all(map(m.lack, members))
    ]
    return [*map(registry.mean_of, measure_names(pairs)), *stated]


def with_answer_metrics(selection: Selection, rows: pd.DataFrame) -> pd.DataFrame:
    """Add their columns to a summary, only if some source has them."""
    metrics = metrics_of(selection.pairs)
    if names := measure_names(selection.pairs):
        means = selection.fetch(statement("tables.view", view="measure_means"))
        for name in names:
            of_measure = rows[_KEYS].merge(means[means["measure"] == name], "left", _KEYS)
            of_measure = of_measure.set_axis(rows.index)
            n_without = of_measure["n_without"].fillna(rows["n_cases"]).astype("Int64")
            is_measured = rows["source"].isin(
                [p.source for p in selection.pairs if name in p.measures]
            )
            mean = {registry.mean_of(name).name: of_measure["mean"].astype(float)}
            rows = rows.assign(**mean, **{WITHOUT + name: n_without.where(is_measured)})
    for view in dict.fromkeys(metric.view for metric in metrics if not metric.measure):
        stated = selection.rows(f"tables.{view}")
        counts = [name for name in stated.columns if name.startswith("n_")]
        rows = rows.merge(stated.astype(dict.fromkeys(counts, "Int64")), "left", _KEYS)
    return rows


def count_without(metric: Metric) -> str:
    """Name the column of a summary that counts the cases that one of these metrics leaves out."""
    return WITHOUT + (metric.measure or ("order" if metric in registry.OF_ORDER else "confidence"))


def require_measure(engine: Engine, name: str) -> None:
    """Any name can follow `mean_`, so only the study can say that there is no such measure."""
    known = sorted({row.measure for row in engine.unrestricted.records("analysis.measures")})
    if name not in known:
        remedy = f"It has {listed(known)}." if known else "`dxduck load --measure` keeps one."
        raise DxduckError(f"The study has no measure {quoted(name)}. {remedy}")


def announce(engine: Engine, pairs: Sequence[Pair], metrics: Sequence[Metric]) -> None:
    """Check the metrics that a command names, and say what they leave out."""
    for metric in metrics:
        if metric.measure:
            require_measure(engine, metric.measure)
    members = all_members(pairs)
    for notice in notices(Selection(engine, members, [], pairs[0].reference), metrics):
        log.warning("%s", notice)


def n_without(engine: Engine, pairs: Sequence[Pair], metric: Metric) -> int:
    """Count the scored results that lack what one of these metrics needs; 0 for any other."""
    members = all_members(pairs)
    if metric not in metrics_of(members):
        return 0
    rows = _counts(Selection(engine, members, [], pairs[0].reference))
    return int(rows[count_without(metric)].sum())


def _counts(selection: Selection) -> pd.DataFrame:
    sizes = [(pair.source, pair.reference, pair.n_cases) for pair in selection.pairs]
    return with_answer_metrics(selection, pd.DataFrame(sizes, columns=[*_KEYS, "n_cases"]))


def notices(selection: Selection, metrics: Sequence[Metric]) -> list[str]:
    """Say how many cases these metrics leave out."""
    present = metrics_of(selection.pairs)
    if not (metrics := [each for each in dict.fromkeys(metrics) if each in present]):
        return []
    rows = _counts(selection)
    said = []
    for column in dict.fromkeys(map(count_without, metrics)):
        most = rows.groupby("source")[column].max().dropna()
        if len(most := most[most > 0].sort_values(ascending=False, kind="stable")):
            counts = [f"{n:,} of {quoted(source)}" for source, n in most.items()]
            names = and_list(each.name for each in metrics if count_without(each) == column)
            lack = column.removeprefix(WITHOUT)
            said.append(
                f"Cases with no {_LACKS.get(lack, lack)} are left out of {names}, which is "
                f"a bias unless they lack it by chance: {first_few(counts, _MOST_NAMED)}."
            )
    return said


def summary_notices(selection: Selection) -> list[str]:
    """Also say whose confidences have no first answer to belong to."""
    said = notices(selection, metrics_of(selection.pairs))
    metric = registry.OF_CONFIDENCE[0]  # they all need the same
    lacks = {each.source: metric.lack(each) for each in selection.pairs if each.has_confidence}
    return said + [
        f"{quoted(source)} {lack}, so it has no first answer to set its confidence against."
        for source, lack in lacks.items()
        if lack
    ]
