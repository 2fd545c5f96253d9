"""Say that a cut-off was chosen on the cases that it is scored on, and how much that flatters."""

from collections.abc import Iterator, Sequence

import pandas as pd

from dxduck.analysis.doubts import known_as
from dxduck.analysis.selection import Pair, all_pairs, members_of
from dxduck.common.messages import quoted
from dxduck.common.notes import Decisive
from dxduck.db.engine import Engine
from dxduck.metrics.metric import Metric, Need

RATES = ("sensitivity", "specificity", "ppv", "npv", "f1")
_NAMED = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV"}
_MOST_DIAGNOSES = 3
_RULES_OF_USUAL_OUTPUTS = ("union", "intersection", "vote")  # which rest on the members' cut-offs


def _chosen_cutoffs(engine: Engine, pair: Pair) -> dict[str, pd.DataFrame]:
    """Return the view's rows for a pair's source, and for each source that it combines.

    A panel's members share their cut-offs.
    """

    def fetch() -> pd.DataFrame | None:
        return engine.query("chosen.in_force") if engine.records("chosen.any") else None

    if (rows := engine.once("chosen cut-offs", fetch)) is None:
        return {}
    rows = rows[rows["reference"] == pair.reference]
    members = {pair.source: [member.source for member in members_of(pair)]}
    members |= {name: [name] for name in _combined_in(engine, pair.source)}
    return {
        name: found.drop_duplicates(["diagnosis", "metric"])
        for name, sources in members.items()
        if len(found := rows[rows["source"].isin(sources)])
    }


def _combined_in(engine: Engine, source: str) -> Iterator[str]:
    for row in engine.once("combined sources", lambda: engine.records("analysis.combinations")):
        if row.source == source and row.rule in _RULES_OF_USUAL_OUTPUTS:
            yield row.member
            yield from _combined_in(engine, row.member)


def _cases(rows: pd.DataFrame) -> str:
    return "these" if (rows["n_chosen_on"] == rows["n_cases"]).all() else "some of these"


def optimism_notices(engine: Engine, pairs: Sequence[Pair]) -> list[str]:
    notices = []
    for source, rows in (each for pair in pairs for each in _chosen_cutoffs(engine, pair).items()):
        name = quoted(known_as(engine, source))
        cutoffs = list(rows.groupby("diagnosis", dropna=False, sort=False))
        notices += [_notice(name, rates) for _, rates in cutoffs[:_MOST_DIAGNOSES]]
        if len(cutoffs) > _MOST_DIAGNOSES:
            notices.append(f"More cut-offs of {name} were chosen so: see the view chosen_cutoffs.")
    return list(dict.fromkeys(notices))


def optimism_of_sources(engine: Engine, names: Sequence[str]) -> list[str]:
    """For a command that takes any sources or panels, with no reference."""
    pairs = [p for p in all_pairs(engine) if {p.source, known_as(engine, p.source)} & {*names}]
    return optimism_notices(engine, pairs)


def _notice(name: str, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    of_diagnosis = f" for {quoted(first['diagnosis'])}" if pd.notna(first["diagnosis"]) else ""
    cases = _cases(rows)
    rates = [
        f"{_NAMED[row['metric']]} is {row['cross_validated']:.1%}, not {row['apparent']:.1%}"
        for row in rows.dropna(subset="optimism").to_dict("records")
        if row["metric"] in _NAMED
    ]
    return Decisive(
        f"The cut-off of {name}{of_diagnosis} was chosen on {cases} cases (goal: {first['goal']}), "
        "so the rates at it are optimistic."
        + (f" By cross-validation of that choice, {'; '.join(rates)}." if rates else "")
    )


def optimism_of(engine: Engine, pair: Pair, metric: Metric) -> float | None:
    """Return how far the source's only chosen cut-off flatters a metric, if that is known."""
    rows = _chosen_cutoffs(engine, pair).get(pair.source)
    if rows is None or rows["diagnosis"].nunique(dropna=False) > 1:
        return None
    optimism = rows.loc[rows["metric"] == metric.name, "optimism"].dropna()
    return float(optimism.item()) if len(optimism) else None


def optimism_note(engine: Engine, pairs: Sequence[Pair], metric: Metric | None = None) -> str:
    """For a result's rows, which travel without the command's own notice."""
    if metric and Need.USUAL not in metric.needs:
        return ""
    notes = []
    for pair in pairs:
        for source, rows in _chosen_cutoffs(engine, pair).items():
            note = f"the cut-off of {quoted(source)} was chosen on {_cases(rows)} cases"
            optimism = optimism_of(engine, pair, metric) if metric else None
            if optimism is not None and source == pair.source:
                note += f", with an optimism of {optimism:z.3f}"
            notes.append(note)
    return "; ".join(dict.fromkeys(notes))
