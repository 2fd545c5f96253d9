"""The names of diagnoses: show them beside the codes, and find a code by one."""

from collections.abc import Collection, Mapping

import pandas as pd

from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.common.terms import term
from dxduck.db.engine import Engine


def shown_names(engine: Engine) -> dict[str, str]:
    """Return the name of each diagnosis that has one besides its code."""
    rows = engine.query("names.labelled")
    rows = rows[rows["diagnosis_name"] != rows["diagnosis"]]
    return dict(zip(rows["diagnosis"], rows["diagnosis_name"], strict=True))


def with_names(engine: Engine, rows: pd.DataFrame) -> pd.DataFrame:
    """Add `diagnosis_name` to rows of diagnoses, if the study has names; null for a bare code."""
    if (
        "diagnosis" not in rows
        or rows["diagnosis"].isna().all()
        or not (names := shown_names(engine))
    ):
        return rows
    return rows.assign(diagnosis_name=rows["diagnosis"].map(names).astype("str"))


def find_named(engine: Engine, text: str, among: Collection[str]) -> str | None:
    """Return the one of these diagnoses that has this name, or else this name for an alias."""
    wanted = term(text)
    among = set(among)
    labelled, aliases = engine.query("names.labelled"), engine.query("names.aliases")
    for rows, column in [(labelled, "label"), (labelled, "diagnosis_name"), (aliases, "alias")]:
        scored = rows[rows["diagnosis"].isin(among)]
        found = sorted(set(scored.loc[scored[column].map(term) == wanted, "diagnosis"]))
        if len(found) > 1:
            raise DxduckError(f"{quoted(text)} could be any of {listed(found)}. Give its code.")
        if found:
            return str(found[0])
    return None


def candidates(engine: Engine, text: str, among: Collection[str]) -> str:
    """List diagnoses for a message, with their names. Those that hold the text come first."""
    names = shown_names(engine)
    shown = [beside_code(diagnosis, names) for diagnosis in among]
    return listed(sorted(shown, key=lambda each: term(text) not in term(each)))


def beside_code(diagnosis: str, names: Mapping[str, str]) -> str:
    name = names.get(diagnosis, diagnosis)
    return name if name == diagnosis or name.endswith(f"({diagnosis})") else f"{name} ({diagnosis})"
