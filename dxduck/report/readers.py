"""The report's section on readers and runs: each one's value, and each reader's change."""

from dataclasses import replace
from itertools import combinations

import pandas as pd

from dxduck.analysis import tables
from dxduck.analysis.compare import NotComparableError, as_frame, run_tests
from dxduck.analysis.panels import PanelSample, partners
from dxduck.analysis.selection import Panel
from dxduck.common.messages import counted
from dxduck.present.cells import block
from dxduck.report.document import Part, Section, Table
from dxduck.report.evidence import Evidence
from dxduck.report.words import metric_name
from dxduck.stats.panels import ENOUGH_READERS

_MOST_CHANGES = 6  # tables, one for each two sources


def section(evidence: Evidence) -> Section:
    panels = evidence.selection.panels
    if not panels:
        return Section("Readers", [])
    metric = evidence.headline
    rows = tables.summary(evidence.selection.with_members(), None).set_index("source")
    ranked = sorted(panels, key=lambda panel: evidence.ranking.index(panel.source))
    crossed = [(b, a) for a, b in combinations(ranked, 2) if partners(a, b)][:_MOST_CHANGES]
    parts = [each for a, b in crossed for each in _changes(evidence, a, b)]
    members = rows.loc[[m.source for panel in panels for m in panel.members.values()]].reset_index()
    columns = ["n_cases", *dict.fromkeys([metric, "sensitivity", "specificity", "ppv"])]
    table = block(members, ["source"], columns, "Each reader or run")
    parts.append(Table(table, evidence.sql("summary", "auc"), is_folded=bool(crossed)))
    title = " and ".join(sorted({f"{panel.kind}s" for panel in panels})).capitalize()
    return Section(title, parts, {"members": members})


def _changes(evidence: Evidence, a: Panel, b: Panel) -> list[Part]:
    """Each reader's change from A to B, then their mean with its interval."""
    metric = evidence.headline
    try:
        question = replace(evidence.question, metrics=[metric])
        [test] = run_tests(evidence.engine, [b, a], question)
    except NotComparableError:
        return []
    mean, sample = as_frame([test]).iloc[0], PanelSample(evidence.engine, [b, a])
    keys = {name: key for key, name in sample.diagnoses.items()}
    values = sample.of_members(test.metric, keys[test.diagnosis] if test.diagnosis else None)
    shared = [
        name
        for name, own in a.members.items()
        if name in b.members and {own.source, b.members[name].source} <= values.keys()
    ]
    rows = pd.DataFrame(
        [(name, values[a.members[name].source], values[b.members[name].source]) for name in shared]
        + [("Mean", mean["estimate_b"], mean["estimate_a"])],
        columns=["reader", "estimate_old", "estimate_new"],
    )
    rows["difference"] = rows["estimate_new"] - rows["estimate_old"]
    rows = rows.join(mean[["ci_low", "ci_high", "p_value"]].to_frame(len(shared)).T.astype(float))
    title = f"Each reader's {metric_name(metric)}, from “{a.source}” to “{b.source}”"
    note = f"The mean's p is not corrected for other tests; {mean['note']}."
    table = block(
        rows, ["reader"], list(rows.columns.drop(["reader", "ci_low", "ci_high"])), title, note
    )
    headers = ["reader", f"“{a.source}”", f"“{b.source}”", "change", *table.headers[4:]]
    return [Table(replace(table, headers=headers))]


def sentences(evidence: Evidence) -> list[str]:
    """Say, for a paper's methods, how readers and runs were analysed."""
    panels = evidence.selection.panels
    if not panels:
        return []
    sizes = ", ".join(f"“{p.source}” of {counted(len(p.members), p.kind)}" for p in panels)
    if evidence.inference.fixed_readers:
        roles = "with those members fixed and cases random"
    else:
        roles = "with members and cases both random, and Hillis's degrees of freedom"
        if any(each.kind == "reader" and len(each.members) < ENOUGH_READERS for each in panels):
            roles += f" (lowered for under {ENOUGH_READERS} readers, except in a test of the AUC)"
    return [
        f"Some sources are means over their members: {sizes}. Their intervals and tests instead "
        f"follow Obuchowski and Rockette, {roles}; covariances were the jackknife's. A reader who "
        "read under both sources was paired with themself, and runs were nested in their source."
    ]
