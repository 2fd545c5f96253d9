"""The report's prose, computed from its results: headings, findings and methods."""

from typing import Any

import pandas as pd

from dxduck.common.messages import counted, from_to
from dxduck.metrics import registry
from dxduck.metrics.metric import UNAUDITED
from dxduck.present import blocks
from dxduck.present.cells import number, with_interval
from dxduck.present.leaderboard import omnibus_sentence
from dxduck.report.evidence import Evidence
from dxduck.stats.support import THIN

_HEADINGS = {
    "n_cases": "Cases",
    "n_test": "Listed",
    "n_reference": "In reference",
    "n_with_reference": "Cases",
    "n_empty": "Empty lists",
    "n_unscored": "Unscored cases",
    "p_value": "p",
    "p_adjusted": "Holm p",
    "p_wilcoxon": "Wilcoxon p",
    "estimate_a": "A",
    "estimate_b": "B",
    "estimate_old": "Old",
    "estimate_new": "New",
    "sha256": "SHA-256",
    "case_id": "Case",
    "cutoff": "Cut-off",
    "n_audited": "Audited",
    "tp": "TP",
    "df": "df",
    "n_yes": "Accepted",
    "n_no": "Rejected",
    "judge_a": "Judge",
    "judge_b": "Other judge",
    "same_first": "Same first diagnosis",
    "no_skill_brier": "No-skill Brier score",
}
_MOST_NAMED = 6
_OF_A_METRIC = {"gap": "{} gap", "min": "lowest {}", "max": "highest {}"}


def heading(column: str) -> str:
    text = _HEADINGS.get(column) or metric_name(column.removeprefix("n_"))
    return text if text in ("p", "df") or text.startswith("“") else text[:1].upper() + text[1:]


def metric_name(column: str) -> str:
    """Name a metric, or its gap, as the registry does; any other column in plain words."""
    if column.endswith(UNAUDITED):
        return f"{metric_name(column.removesuffix(UNAUDITED))}, unaudited"
    if column.startswith("“"):  # a user's own name
        return column
    name, _, end = column.rpartition("_")
    if end in _OF_A_METRIC:
        return _OF_A_METRIC[end].format(metric_name(name))
    return metric.label if (metric := registry.find(column)) else column.replace("_", " ")


def findings(evidence: Evidence) -> list[str]:
    rows = evidence.summary.set_index("source").loc[evidence.ranking]
    rows = rows[rows[evidence.headline].notna()]
    sentences = [
        _scope(evidence),
        *_audit(evidence),
        *(_performance(evidence, row) for _, row in rows.head(3).iterrows()),
    ]
    if len(rows) > 3:
        metric, rest = evidence.headline, rows[evidence.headline].iloc[3:]
        span = " to ".join(dict.fromkeys(number(metric, v) for v in (rest.min(), rest.max())))
        others = "The other source has" if len(rest) == 1 else f"The other {len(rest)} sources have"
        sentences.append(f"{others} {metric_name(metric)} {span}.")
    return [*sentences, *_leader(evidence), *_differences(evidence)]


def _scope(evidence: Evidence) -> str:
    rows = evidence.estimates
    fewest, most = rows["n_cases"].min(), rows["n_cases"].max()
    cases = counted(most, "case") if fewest == most else f"{fewest:,} to {most:,} cases"
    opening = f"{counted(len(rows), 'source')} scored against “{evidence.reference}” on {cases}"
    if evidence.diagnosis and fewest == most:
        return f"{opening}, of which {number('prevalence', rows['prevalence'].max())} are positive."
    return f"{opening}."


def _audit(evidence: Evidence) -> list[str]:
    if evidence.audit is None:
        return []
    judge, sizes = evidence.audit.judge, evidence.summary["n_audited"]
    span = from_to(sizes.min(), sizes.max())
    sentence = f"The values are corrected by the rulings of “{judge}” on {span} of them."
    if sizes.min() < THIN:
        sentence += f" A value from fewer than {THIN} has no interval, and cannot be relied on."
    return [sentence]


def _performance(evidence: Evidence, row: "pd.Series[Any]") -> str:
    def value(metric: str) -> str:
        return with_interval(metric, row[metric], row[f"{metric}_low"], row[f"{metric}_high"])

    source = f"“{row.name}”"
    if pd.notna(row.get("n_members")):
        [panel] = (each for each in evidence.selection.panels if each.source == row.name)
        source += f", as the mean of {counted(len(panel.members), panel.kind)},"
    if evidence.headline == "top1":
        cases = "cases"
        if row["n_with_reference"] < row["n_cases"]:
            cases = f"the {counted(row['n_with_reference'], 'case')} with a reference diagnosis"
        first = f"{source} ranks a right diagnosis first in {value('top1')} of {cases}"
        if blocks.has_causes(evidence.estimates) and pd.notna(row["pccc"]):
            return f"{first}, with PCCC {value('pccc')} and CSMF accuracy {value('csmf_accuracy')}."
        if "top3" in blocks.rank_metrics(evidence.estimates):
            return f"{first}, and within the first three in {value('top3')}."
        return f"{first}."
    if evidence.audit:
        return f"{source} finds on average {value('comprehensiveness')} of a case's diagnoses."
    right = f"; {value('ppv')} of what it lists is right" if pd.notna(row["ppv"]) else ""
    if evidence.diagnosis is None:
        return f"{source} finds {value('sensitivity')} of the reference's diagnoses{right}."
    parts = [f"has an AUC of {value('auc')}"] if pd.notna(row["auc"]) else []
    if pd.notna(row["sensitivity"]):
        right = right.replace("what it lists is", "its positive calls are")
        parts.append(f"at its cut-off finds {value('sensitivity')} of the positive cases{right}")
    return f"{source} {', and '.join(parts)}."


def _leader(evidence: Evidence) -> list[str]:
    if (board := evidence.leaderboard) is None:
        return []
    sentences, rows = [omnibus_sentence(board)], board.ranked
    first = [f"“{name}”" for name in rows.loc[rows["rank_low"] == 1, "source"]]
    if (rows["rank_high"] == 1).any():
        sentences.append(f"{first[0]} is clearly ahead of every other source.")
    elif len(first) == 1:
        sentences.append(f"Every source but {first[0]} is clearly behind another.")
    elif 0 < len(first) < len(rows):
        names = and_list(first) if len(first) <= _MOST_NAMED else f"{len(first)} sources"
        sentences.append(
            f"The best may be any of {names}: each of the rest is clearly behind another."
        )
    return sentences


def _differences(evidence: Evidence) -> list[str]:
    """Describe one comparison: the two leading sources that are not made of others."""
    if evidence.tests.empty:
        return []
    combined = {row.source for row in evidence.engine.records("analysis.members")}
    tests = evidence.tests.dropna(subset="p_adjusted")
    if evidence.leaderboard:  # it has spoken for the headline, under a correction of its own
        tests = tests[tests["metric"] != evidence.headline]
    is_own = ~(tests["source_a"].isin(combined) | tests["source_b"].isin(combined))
    tests = tests[is_own] if is_own.any() else tests
    if tests.empty:
        return []
    a, b = tests.iloc[0][["source_a", "source_b"]]
    tests = tests[(tests["source_a"] == a) & (tests["source_b"] == b)]
    clear = tests[tests["p_adjusted"] < 1 - evidence.options["level"]]
    if clear.empty:
        other = " in another measure" if evidence.leaderboard else ""
        return [
            f"No tested difference between “{a}” and “{b}”{other} is beyond chance after Holm's "
            "correction, which does not show that they are equal."
        ]
    # A bias-corrected test can point the other way than the plain estimates.
    is_wald = clear["method"].isin(["jackknife", "bootstrap"])
    lead = clear["statistic"].where(is_wald, clear["difference"])
    lead = lead.mask(clear["method"] == "or", clear["ci_low"] + clear["ci_high"])  # F has no sign
    metrics = clear["metric"].map(metric_name)
    metrics = metrics.mask(lead * clear["difference"] < 0, metrics + " (once corrected for bias)")
    leads = [
        f"“{name}” is ahead in {and_list(list(ahead))}"
        for name, ahead in ((a, metrics[lead > 0]), (b, metrics[lead < 0]))
        if len(ahead)
    ]
    alpha = f"{1 - evidence.options['level']:.3g}"
    opening = "In other measures, between" if evidence.leaderboard else "Between"
    return [f"{opening} “{a}” and “{b}”, {'; '.join(leads)} (Holm-adjusted p < {alpha})."]


def and_list(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
