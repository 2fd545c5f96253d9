"""The measure that leads when the user names none."""

import pandas as pd


def headline(estimates: pd.DataFrame, has_diagnosis: bool, is_audited: bool) -> str:
    """Choose one that as many sources as possible have, from a row of estimates for each."""
    found = "comprehensiveness" if is_audited else "sensitivity"
    choices = ["auc", "f1"] if has_diagnosis else [found, "top1"]
    if not has_diagnosis and estimates["top1"].notna().all():
        choices.reverse()
    return max(choices, key=lambda metric: estimates[metric].count())
