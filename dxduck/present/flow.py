"""The tables of `flow`, `indeterminate` and `plan`."""

import pandas as pd

from dxduck.analysis.indeterminate import RATES
from dxduck.metrics.forms import CELLS
from dxduck.present.cells import Block, block

INTENTION_NOTE = (
    "Evaluable leaves indeterminate results out. Intention to diagnose counts each as wrong: "
    "a false negative where the diagnosis is present, a false positive where it is absent."
)


def flow(rows: pd.DataFrame) -> list[Block]:
    """A reason that fits no case is not shown."""
    counts = [name for name in map(str, rows.columns) if name.startswith("n_")]
    shown = [name for name in counts if name in (counts[0], counts[-1]) or rows[name].any()]
    note = "Each case left out counts under its first reason; n_cases are analysed."
    return [
        block(part, ["source"], shown, f"Flow of cases against {reference}", note)
        for reference, part in rows.groupby("reference", sort=False)
    ]


def both_analyses(rows: pd.DataFrame) -> list[Block]:
    columns = ["n_cases", *CELLS, *RATES]
    return [
        block(
            part,
            ["source", "analysis"],
            columns,
            f"With and without indeterminate results, against {reference}",
            INTENTION_NOTE,
        )
        for reference, part in rows.groupby("reference", sort=False)
    ]


def plan(rows: pd.DataFrame) -> list[Block]:
    is_claimed = "claim" in rows
    keys = ["claim"] if is_claimed else ["source", "against", "metric", "diagnosis"]
    assumed = ["expected", "prevalence", "margin", "difference", "discordant", "correlation"]
    level, power = rows["level"].iloc[0], rows["power"].iloc[0]
    goal = (
        f"that the {100 * level:.4g}% interval is at most twice the margin wide"
        if "margin" in rows
        else f"that the two-sided test at {100 * (1 - level):.4g}% shows the difference"
    )
    if is_claimed:
        goal = f"that the one-sided test at {50 * (1 - level):.4g}% shows the claim"
    note = f"Chance is the chance {goal}. These are cases analysed: enrol more for any left out."
    if "source" in rows:
        note += " The pilot's values are taken as true, so try less favourable ones too."
    if "n_in_pilot" in rows:
        note += (
            " The new study is the pilot on another scale: as in n_in_pilot, every arm and any "
            "unverified case counts."
        )
    if is_claimed and len(rows) > 1:
        chance = f"{rows['chance_of_all'].iloc[0]:.1%}"
        if rows["is_lower_bound"].iloc[0]:
            chance = f"at least {chance}, however they depend on each other"
        note += f"\nThe chance to show all of them is {chance}. The formula sizes each alone."
    short = rows[rows["chance_by_formula"] < power]
    for _, row in short.iterrows():
        name = row["claim"] if is_claimed else " ".join(row.filter(["source", "metric"]))
        note += (
            f"\n{name}: the formula's "
            f"{row['n_by_formula']:,} cases give a chance of {row['chance_by_formula']:.0%}, "
            f"not {power:.0%}. Use {row['n_cases']:,}."
        )
    sizes = ["n_cases", "n_readers", "n_clusters", "chance", "method", "n_by_formula", "formula"]
    return [
        block(rows, keys, [*assumed, "design_effect", "n_in_pilot"], "Assumed"),
        block(rows, keys, sizes, "Cases needed", note),
    ]
