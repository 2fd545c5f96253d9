"""A test's results as words: positive, negative, or neither. An unknown word is never guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

from dxduck.common.messages import DxduckError, listed, log, quoted
from dxduck.options.preparing import LoadOptions
from dxduck.read.cells.missing import means_neither, spellings
from dxduck.read.cells.table import BadCellError, Column, Table
from dxduck.read.layouts.plan import NUMBER_REMEDY

_SIGNS = {"+": True, "-": False, "−": False}


@dataclass(frozen=True)
class _Word:
    text: str  # in lower case
    typed: str
    first_row: int
    flag: bool | None  # as a yes or no


def set_aside_indeterminate(table: Table, columns: Sequence[Column], words: Sequence[str]) -> None:
    """Blank the cells that --indeterminate names, and remember them for `mark_indeterminate`."""
    if not words:
        return
    table.run("results.start")
    n_found = 0
    for column in columns:
        [(n_cells,)] = table.run(
            "results.set_aside", {"cell": str(column)}, place=column.index, words=spellings(words)
        )
        n_found += n_cells
    if not n_found:
        log.warning("%s: no result or label is --indeterminate %s.", table.name, listed(words))


def mark_indeterminate(
    table: Table, column: Column, options: LoadOptions, reference: str | None = None
) -> None:
    """Tell the rows just staged from a column, for its sources or a reference, from blank ones."""
    if options["indeterminate"]:
        table.run("results.mark", place=column.index, reference=reference)


def require_scores(table: Table, column: Column, options: LoadOptions) -> None:
    """Turn a column of words into 1 and 0, and refuse what is then no number."""
    if table.has_plain_numbers([column]):
        _follow_named_numbers(table, column, options)
        return
    if words := [_Word(*row) for row in table.run("results.words", {"cell": str(column)})]:
        _read_words(table, column, words, options)
    table.check_numbers([column], NUMBER_REMEDY)


def _follow_named_numbers(table: Table, column: Column, options: LoadOptions) -> None:
    """Results coded like 1 for yes and 2 for no are no scores, if the flags name every one."""
    is_scale = options["lower_is_better"] or options["threshold"] is not None
    if is_scale or not (options["positive"] and options["negative"]):
        return
    positive, negative = spellings(options["positive"]), spellings(options["negative"])
    values = table.values(column, len(positive) + len(negative) + 1)
    if not set(values) <= {*positive, *negative}:
        return
    # A reader who always gave one answer shows only one of the codes.
    yes = [value for value in values if value in positive] or list(filter(str.isdecimal, positive))
    no = [value for value in values if value in negative] or list(filter(str.isdecimal, negative))
    if not (yes and no) or min(map(float, yes)) > max(map(float, no)):
        return
    where = f"{table.name}, column {quoted(column.header)}"
    if set(map(float, yes + no)) == {0, 1}:  # beside labels in which 0 is ill, 1 may still be a yes
        log.warning("%s: 1 is read as positive. If 0 is, give --lower-is-better.", where)
        return
    table.run("results.to_scores", {"cell": str(column)}, positive=yes)
    log.info("%s: positive is %s; negative is %s.", where, listed(yes), listed(no))


def _read_words(table: Table, column: Column, words: Sequence[_Word], options: LoadOptions) -> None:
    cell = {"cell": str(column)}
    where = f"{table.name}, column {quoted(column.header)}"
    meanings = _meanings(table, words, options)
    _refuse_unknown(table, column, [word for word in words if word.text not in meanings])
    for row, number in table.run("results.first_other", cell, words=list(meanings)):
        raise DxduckError(
            f"{where}: row {words[0].first_row} has the word {quoted(words[0].typed)} and "
            f"row {row} the number {quoted(number)}. Write them alike, or name what is neither "
            "with --indeterminate and what means blank with --na."
        )
    if options["lower_is_better"]:
        raise DxduckError(
            f"{where} holds words, so --lower-is-better cannot apply. "
            "Name the words with --positive and --negative."
        )
    if (threshold := options["threshold"]) is not None and not 0 < threshold <= 1:
        raise DxduckError(
            f"{where} holds words, so --threshold {threshold:g} cannot apply. Leave it out, and "
            "give each source with scores its own with `dxduck cutoff`."
        )
    positive = [text for text, is_positive in meanings.items() if is_positive]
    negative = [text for text in meanings if text not in positive]
    table.run("results.to_scores", cell, positive=positive)
    log.info("%s: positive is %s; negative is %s.", where, listed(positive), listed(negative))


def _meanings(table: Table, words: Sequence[_Word], options: LoadOptions) -> dict[str, bool]:
    """Return whether each word is positive, for those that are known."""
    named = dict.fromkeys(spellings(options["negative"]), False)
    named |= dict.fromkeys(spellings(options["positive"]), True)
    flags = [flag for (flag,) in table.run("results.flags", words=list(named))] if named else []
    # After --positive no, a yes in the test's column could mean either.
    if all(flag in (None, meant) for flag, meant in zip(flags, named.values(), strict=True)):
        usual = {word.text: word.flag for word in words if word.flag is not None}
        # A dash alone more often stands for a blank.
        has_plus = any(word.text == "+" for word in words)
        named = usual | (_SIGNS if has_plus else {}) | named
    return {word.text: named[word.text] for word in words if word.text in named}


def _refuse_unknown(table: Table, column: Column, unknown: Sequence[_Word]) -> None:
    if not unknown:
        return
    first = unknown[0]
    # --na would be the wrong hint for these: it takes them for tests that were never done.
    neither = [word.typed for word in unknown if means_neither(word.text)]
    flags = " ".join(f"--indeterminate {quoted(text)}" for text in neither)
    hint = f" Here, try {flags}." if neither else table.other_readings(column, first.typed)
    others = f" So too {listed(word.typed for word in unknown[1:])}." if len(unknown) > 1 else ""
    raise BadCellError(
        f"{table.place(first.first_row)}, column {quoted(column.header)}: "
        f"{quoted(first.typed)} where a number belongs, or a word for positive or negative."
        f"{others} Correct it, or name it with --positive, --negative or --indeterminate, or with "
        f"--na if it means blank.{hint}"
    )
