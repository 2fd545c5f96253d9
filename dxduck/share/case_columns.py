"""The star's table of cases: a typed column per attribute, or cells of cases that hide each one.

A column is its attribute's name in lower case, with `_` for other characters, and `case_` before a
name that the star already uses. Dates that could put the day or the month first stay text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from dxduck.analysis.subgroups import SMALL
from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.common.resources import statement
from dxduck.db.database import Database
from dxduck.share.snapshot import TABLES, Draft, described
from dxduck.share.splits import Split

_STAR = ("fact_counts", "fact_lists", "dim_sources", "dim_diagnoses")
_TAKEN = {"case_id", "cell", *(column for table in _STAR for column in TABLES[table])}


@dataclass(frozen=True)
class _Column:
    name: str
    comment: str
    sql: str
    is_exact: bool = False  # a number or a date, beside its band or period


@dataclass(frozen=True)
class _Feature:
    """The columns of one attribute or stored cohort."""

    name: str
    columns: list[_Column]
    is_offered: bool = True


def write_cases(
    draft: Draft, splits: Sequence[Split], by: Sequence[str], cases: bool, taken: Iterable[str]
) -> None:
    """Write dim_cases, and leave each case's key in it in the temporary table star_cells.

    `taken` are the columns of the facts that only this study has.
    """
    study = draft.study
    names = _Names(taken)
    study.run("star.start_cases")
    parameters: dict[str, object] = {}
    features = []
    for split in splits:
        parameters[key := f"attribute_{len(parameters)}"] = split.name
        columns = list(_attribute_columns(study, split, key, names))
        features.append(_Feature(split.name, columns, split.is_offered))
    for source_id, cohort in study.run("star.cohorts"):
        parameters[key := f"cohort_{len(parameters)}"] = source_id
        comment = f"Whether the case is in the stored cohort {quoted(cohort)}."
        column = _Column(
            names.new(f"in {cohort}"), comment, statement("star.of_cohort", parameter=key)
        )
        features.append(_Feature(cohort, [column], is_offered=not by))
    columns = [column for feature in features for column in feature.columns]
    selected = ", ".join(f'{column.sql} as "{column.name}"' for column in columns)
    study.execute(statement("star.widen", columns=selected), **parameters)

    if cases:
        kept = [_Column("case_id", "The case, as typed.", "case_id"), *columns]
    else:
        kept = _hiding(study, [each for each in features if each.is_offered], must_keep=bool(by))
    keys = kept[:1] if cases else kept
    study.execute(statement("star.number_cells", columns=_listed(keys) or "null"))
    table = described("dim_cases", {column.name: column.comment for column in kept})
    draft.write(table, statement("star.dim_cases", columns=_listed(kept)))


class _Names:
    """Column names that need no escaping in SQL, and that no other column of the star has."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*_TAKEN, *taken}

    def new(self, text: str) -> str:
        name = re.sub(r"\W+", "_", text.casefold()).strip("_") or "attribute"
        while name in self._taken:
            name = f"case_{name}"
        self._taken.add(name)
        return name


def _attribute_columns(study: Database, split: Split, key: str, names: _Names) -> Iterator[_Column]:
    def column(suffix: str, comment: str, sql: str, is_exact: bool = False) -> _Column:
        about = f"{comment} the attribute {quoted(split.name)}; null if the case has none."
        return _Column(names.new(split.name + suffix), about, sql, is_exact)

    def of_case(value: str) -> str:
        return statement("star.of_attribute", value=value, parameter=key)

    if split.ranges:
        ranges = [(each.label, n, float(each.start)) for n, each in enumerate(split.ranges, 1)]
        with study.given(pd.DataFrame(ranges, columns=["label", "place", "start"])):
            study.run("star.band", attribute=split.name)
    if split.attribute.kind == "date":
        day, start = (statement("star.as_date", days=of_case(days)) for days in ("number", "start"))
        yield column("", "The date in", day, is_exact=True)
        yield column("_period", "The first day of the period of", start)
    elif split.attribute.kind == "number":
        is_whole = study.value("star.is_whole", attribute=split.name)
        number = (
            statement("star.as_whole", number=of_case("number")) if is_whole else of_case("number")
        )
        yield column("", "The number in", number, is_exact=bool(split.ranges))
        if split.ranges:
            yield column("_band", "The band of", of_case("band"))
            yield column("_band_order", "1 for the lowest band of", of_case("place"))
    else:
        yield column("", "The text of", of_case("value"))


def _hiding(study: Database, features: Sequence[_Feature], must_keep: bool) -> list[_Column]:
    """Keep whole features that leave no small cell: blanking values would make filters wrong."""
    kept: list[_Column] = []
    left_out = []
    for feature in features:
        trial = kept + [column for column in feature.columns if not column.is_exact]
        least = study.execute(statement("star.least_cell", columns=_listed(trial)))[0][0]
        if least is None or least >= SMALL:
            kept = trial
        elif must_keep:
            raise DxduckError(
                f"--no-cases hides groups under {SMALL} cases, and --by {quoted(feature.name)} "
                f"makes one of {least}{' with the other attributes' if kept else ''}. Name fewer, "
                "widen --bands or --period, or leave out the rare values with --where."
            )
        else:
            left_out.append(feature.name)
    if left_out:
        log.warning(
            "The star leaves out %s, which would make groups under %d cases. --by chooses its "
            "attributes.",
            listed(left_out),
            SMALL,
        )
    return kept


def _listed(columns: Sequence[_Column]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)
