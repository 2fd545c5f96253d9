"""The cases that sources got wrong, as tables for a person."""

from dataclasses import replace

import pandas as pd

from dxduck.common.messages import counted
from dxduck.present.cells import Block, block

_MOST_CHARACTERS = 60  # of a cell; CSV and JSON have it whole
NO_JUDGE = "No judge: the names or codes differ, and nobody has ruled that they mean the same."
NOTHING = "(nothing)"
ONLY_THOSE_SCORED = "A source with no result for a case does not count there."


def worded(rows: pd.DataFrame, most_characters: int) -> pd.DataFrame:
    """Show the answer where no name was read from it, say where there is nothing, and cut texts."""
    said = rows["said"].astype("str").fillna("(no name read) " + rows["answer"].astype("str"))
    texts = {"truth": rows["truth"].astype("str"), "said": said}
    has_lists = said.notna() | texts["truth"].notna()  # a judge's ranks name nothing
    for name, text in texts.items():
        text = text.mask(text.isna() & has_lists, NOTHING)
        is_long = text.str.len() > most_characters
        texts[name] = text.mask(is_long, text.str[: most_characters - 1] + "…")
    return rows.assign(**texts)


def columns(rows: pd.DataFrame) -> list[str]:
    """Who decided is left out where no judge ever did, as in a study of codes."""
    is_judged = (rows["decided_by"] != "no judge").any() or rows["answer"].notna().any()
    return ["error", "truth", "said", "rank", "score", *(["decided_by"] if is_judged else [])]


def has_unjudged(rows: pd.DataFrame) -> bool:
    return "decided_by" in columns(rows) and any("no judge" in each for each in rows["decided_by"])


def of_each_source(rows: pd.DataFrame) -> list[Block]:
    blocks = []
    shown = columns(rows)
    for (source, reference), part in rows.groupby(["source", "reference"], sort=False):
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in part["error"].value_counts().items())
        title = f"{source} against {reference}: {kinds}"
        blocks.append(block(worded(part, _MOST_CHARACTERS), ["case_id"], shown, title))
    if has_unjudged(rows):
        blocks[-1] = replace(blocks[-1], note=NO_JUDGE)
    return blocks


def missed_by_all(rows: pd.DataFrame) -> list[Block]:
    return [
        block(
            worded(part, _MOST_CHARACTERS),
            ["case_id"],
            ["truth", "n_sources", "said", "n_said"],
            f"{counted(len(part), 'case')} that every source got wrong against {reference}",
            "said is the commonest answer, and n_said how many sources, readers or runs gave it. "
            + ONLY_THOSE_SCORED,
        )
        for reference, part in rows.groupby("reference", sort=False)
    ]
