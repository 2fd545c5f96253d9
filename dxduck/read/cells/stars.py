"""A column name with a star stands for a repeated flag. What it matched names a source."""

from collections.abc import Sequence
from typing import cast

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.options.preparing import WHOLE_ANSWERS, LoadOptions
from dxduck.read.cells.table import Column, Table
from dxduck.read.files.header import fold, starred, usual_names

_OF_SOURCES = ("diagnosis", "rank", "score")


def is_starred(table: Table, header: str) -> bool:
    return "*" in header and not any(each.header == header.strip() for each in table.columns)


def without_stars(table: Table, options: LoadOptions) -> LoadOptions:
    """Write out the starred columns of sources, each flag's in the same order."""
    measures = [setting.partition("=")[2] or setting for setting in options["measure"]]
    singles = [options["case"], options["label"], options["verdict"], options["count"]]
    singles += [options["reader"], options["run"], options["options"]]
    repeated = {
        name: cast(Sequence[str], options.get(name))
        for name in (*_OF_SOURCES, "ignore", "source_column", "confidence")
    }
    table.named_headers = [
        *filter(None, singles),
        *measures,
        *options["attribute"],
        *(header for headers in repeated.values() for header in headers),
    ]
    # Beside whole answers, a grader's ranks find their source as a confidence does.
    of_sources = ("diagnosis",) if options["layout"] in WHOLE_ANSWERS else _OF_SOURCES
    flags = {name: repeated[name] for name in of_sources}
    written = {name: _written_out(table, repeated[name]) for name in ("ignore", "source_column")}
    written |= {name: _written_out(table, headers) for name, headers in flags.items()}
    with_stars = [
        name for name, headers in flags.items() if any(is_starred(table, each) for each in headers)
    ]
    of_several = [name for name, headers in flags.items() if len(headers) > 1 or name in with_stars]
    if with_stars and len(of_several) > 1:
        written |= _paired(table, {name: flags[name] for name in of_several})
    return cast(LoadOptions, {**options, **written})


def _written_out(table: Table, headers: Sequence[str]) -> tuple[str, ...]:
    written: list[str] = []
    names: dict[Column, str] = {}
    for header in headers:
        if is_starred(table, header):
            fitting = columns_fitting(table, header)
            names |= {column: key for key, column in fitting.items()}
            written += [column.header for column in fitting.values()]
        else:
            written.append(header)
    plain = [header for header in headers if not is_starred(table, header)]
    # Where two stars match alike, as 'zero_*' and 'cot_*' do, only whole headers differ.
    are_distinct = len({*names.values(), *plain}) == len(names) + len(set(plain))
    table.star_names |= names if are_distinct else {column: column.header for column in names}
    return tuple(written)


def _paired(table: Table, flags: dict[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """Put each flag's columns in the order of the first's, by what their stars matched."""
    if any(len(headers) > 1 for headers in flags.values()):
        raise DxduckError(
            f"Give each of {', '.join(f'--{name}' for name in flags)} one name with a star, or "
            "else each column by its whole name."
        )
    fitting = {name: columns_fitting(table, pattern) for name, [pattern] in flags.items()}
    order = list(next(iter(fitting.values())))
    for name, columns in fitting.items():
        if set(columns) != set(order):
            raise DxduckError(
                f"{table.name}: {quoted(flags[name][0])} stands for {listed(columns)}, and an "
                f"earlier flag for {listed(order)}. Give each source all its columns."
            )
    return {name: tuple(found[key].header for key in order) for name, found in fitting.items()}


def columns_fitting(table: Table, pattern: str) -> dict[str, Column]:
    """Return the columns by what the star matched, except any that a flag fits more closely."""
    closer = [
        other
        for other in table.named_headers
        if "*" not in other or len(other.replace("*", "")) > len(pattern.replace("*", ""))
    ]
    fitting = {
        key or column.header: column
        for column in table.columns
        if (key := starred(pattern, column.header)) is not None
        and fold(column.header) not in usual_names("case")
        and column.header not in table.added_headers
        and not any(_fits(other, column.header) for other in closer)
    }
    if not fitting:
        raise DxduckError(
            f"{table.name} has no column like {quoted(pattern)}. Its columns are "
            f"{table.headers()}.{table.hint}"
        )
    return fitting


def _fits(flag: str, header: str) -> bool:
    return starred(flag, header) is not None if "*" in flag else fold(flag) == fold(header)


def beside_sources(
    table: Table, flag: str, role: str, headers: Sequence[str], sources: Sequence[Column | None]
) -> list[Column | None]:
    """Return a further column for each source: by what a star matched, or else in order."""
    if len(headers) == 1 and is_starred(table, headers[0]):
        fitting = columns_fitting(table, headers[0])
        names = [table.source_name(source) if source else "" for source in sources]
        if len(sources) == len(fitting) == 1:
            names = list(fitting)
        lacking = [name for name in names if name not in fitting]
        if lacking == names:
            raise DxduckError(
                f"{table.name}: {flag} {quoted(headers[0])} stands for {listed(fitting)}, and none "
                "of them is a source. Its star must match what names a source's own column."
            )
        if lacking:
            log.warning("%s: %s finds no column for %s.", table.name, flag, listed(lacking))
        return [table.use(fitting[name], role) if name in fitting else None for name in names]
    if len(headers) != len(sources):
        raise DxduckError(
            f"{flag} names {len(headers)} of {table.name}'s columns, and its sources have "
            f"{len(sources)}. Give it once for each of those, in their order, or with a star."
        )
    return [table.named(header, role) for header in headers]
