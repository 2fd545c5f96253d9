"""How far some sources agree, whatever their roles. A panel's agreement is its members' mean."""

from collections.abc import Sequence
from itertools import combinations, product

import pandas as pd

from dxduck.analysis.frames import cluster_of, designed
from dxduck.common.messages import DxduckError, log, quoted
from dxduck.common.option_checks import picked
from dxduck.common.resources import statement
from dxduck.common.unused_options import note_unused
from dxduck.db.engine import Engine
from dxduck.options.analysing import AgreementOptions
from dxduck.store.sources import find

_RATES = ["agreement", "kappa"]


def agreement(engine: Engine, names: Sequence[str], options: AgreementOptions) -> pd.DataFrame:
    """Take two sources, a panel, or three or more sources."""
    from dxduck.analysis.coefficients import Coefficients  # scipy is slow to import
    from dxduck.stats import Inference

    if len(names) > 2:
        for name in names:
            if find(engine, name).is_cohort:
                raise DxduckError(
                    f"{quoted(name)} is a cohort, which cannot restrict the other raters' pairs. "
                    "Name its reference, and give its condition with --where."
                )
        a = b = ", ".join(names)
        rater_pairs = list(combinations(dict.fromkeys(names), 2))
    else:
        a, b = names[0], names[-1]
        rater_pairs = _raters(engine, a, b)
    rows = _of_view(engine, a, b, rater_pairs)
    if not options["ci"]:
        note_unused(AgreementOptions, options, ["level", "cluster"], "there is no --ci")
    elif len(rater_pairs) > 1:
        log.warning("The intervals are for these raters on other cases, not for other raters.")
    inference = picked(Inference, options) if options["ci"] else None
    cluster = cluster_of(engine, options["cluster"]) if inference else None
    return Coefficients(engine, rater_pairs, inference, cluster).added_to(rows)


def _of_view(
    engine: Engine, a: str, b: str, rater_pairs: Sequence[tuple[str, str]]
) -> pd.DataFrame:
    sql = designed(engine, statement("tables.agreement"))
    for name in dict.fromkeys(name for two in rater_pairs for name in two):
        _require_diagnoses(engine, name)
    parts = [
        rows for one, other in rater_pairs if len(rows := engine.fetch(sql, {"a": one, "b": other}))
    ]
    if not parts:
        raise DxduckError("Name two different sources that share cases and diagnoses, or a panel.")
    if rater_pairs == [(a, b)]:
        return parts[0]
    log.info("Each value is the mean over %d pairs of raters (Light's kappa).", len(parts))
    diagnoses = pd.concat(parts).groupby("diagnosis", sort=False)
    means = (
        diagnoses[_RATES]
        .mean()
        .assign(
            source=a,
            reference=b,
            n_cases=diagnoses["n_cases"].max(),
            pooled_kappa=pd.Series([each["pooled_kappa"].iloc[0] for each in parts]).mean(),
            n_pairs=diagnoses["kappa"].count(),
        )
    )
    rows = means.reset_index().reindex(columns=[*parts[0].columns, "n_pairs"])
    return rows.sort_values("diagnosis", key=lambda names: names.str.lower(), ignore_index=True)


def _raters(engine: Engine, a: str, b: str) -> list[tuple[str, str]]:
    """Pair a panel's members with each other, a reader with themself, or else each with each."""
    members = engine.records("analysis.panel_members")
    first, second = ([each for each in members if each.member_of == name] for name in (a, b))
    if a == b and first:
        return list(combinations((each.source for each in first), 2))
    same_readers = [
        (one.source, other.source)
        for one, other in product(first, second)
        if one.member == other.member and one.kind == other.kind == "reader"
    ]
    sides = (
        [each.source for each in of_panel] or [name] for of_panel, name in ((first, a), (second, b))
    )
    return same_readers or list(product(*sides))


def _require_diagnoses(engine: Engine, name: str) -> None:
    source = find(engine, name)
    if source.layout == "hit-rank":
        raise DxduckError(
            f"{quoted(name)} holds only the ranks of hits, so it names no diagnoses "
            "to agree on. `dxduck compare` tests two such sources."
        )
    if not source.has_usual:
        raise DxduckError(f"{quoted(name)} has no usual output. See `dxduck cutoff`.")
