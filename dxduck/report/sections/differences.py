"""The section on differences between sources: a forest plot and one table."""

import math
import re
from collections.abc import Hashable, Mapping
from functools import partial
from itertools import starmap
from typing import Any

import pandas as pd

from dxduck.analysis.panels import partners
from dxduck.analysis.sample import UNPAIRED_NOTE
from dxduck.analysis.unpaired import are_unpaired
from dxduck.common.messages import and_list, counted
from dxduck.metrics.metric import UNAUDITED
from dxduck.present.cells import Block, block, difference, in_units
from dxduck.report import words
from dxduck.report.comparisons import MOST_FOR_ALL_PAIRS, on_every_metric
from dxduck.report.document import Figure, Paragraph, Part, Section, Table
from dxduck.report.evidence import Evidence, NotApplicableError
from dxduck.report.figures.charts import Axis, Chart, Estimate, Forest, ends
from dxduck.report.figures.forests import confidence
from dxduck.report.sections import judging

_MOST_ROWS, _MOST_UNSCROLLED = 500, 24
FOREGONE = {"union": "less", "intersection": "more"}
_MOST_NAMED = 3  # tests that share a note
# The workings of a test, and a second test, are left to `compare`. The findings give the others.
_UNSAID = re.compile(
    r"only A right|differences (do not )?look|Wilcoxon disagrees|[\d,]+ clusters?$"
    r"|of \S+ cases?, scored are"
    "|the audit checked names|lower bounds, as only|under the study's design|clustered by|only 0 "
)
_FOR_BIAS = "corrected for a bias"
# A command's notes are clauses, and a report's are sentences.
_REWORDINGS = {
    f"{_FOR_BIAS}.*": "the interval and p allow for its bias",
    r"^(\S+ cases?) without both values left out": r"the test leaves out \1 with no such value",
    r"^(.+ folds.*) taken as fixed.*": r"the \1 are held fixed, and the cases taken as random",
    r"^(.+) taken as random": r"the \1 are taken as a random sample of others like them",
    r"^(\d.+) taken as fixed.*": r"the \1 are taken as fixed, so the test is about them alone",
    r"^(\S+) unshared (cases?) left out": r"the test leaves out \1 \2 that only one source has",
    r"^only (.+), so approximate": r"with only \1, the intervals are approximate",
    f"^{UNPAIRED_NOTE}": f"the test is {UNPAIRED_NOTE}",
    r"^df lowered from .*": "the degrees of freedom are lowered, as there are few readers or runs",
    r"^widened for": "the interval is widened for",
}


def section(evidence: Evidence) -> Section:
    tests = evidence.comparisons
    if tests.rows.empty:
        return Section("Differences", [])
    rows = _headline_first(evidence).head(_MOST_ROWS)
    keys = ["source_a", "source_b", "metric"]
    title = "Each source minus the one that it is set against"
    notes = [notes_of(evidence, rows)]
    labels = dict(evidence.labels)
    if len(twos := rows[keys[:2]].drop_duplicates()) == 1:
        a, b = (f"“{name}”" for name in twos.iloc[0])
        title = f"{a} minus {b}"
        keys = ["metric"]
        labels |= {"estimate_a": a, "estimate_b": b}
    elif rows["metric"].nunique() == 1:
        title = f"{words.capital(evidence.label(rows['metric'].iloc[0]))}: {title.lower()}"
        keys.remove("metric")
    if len(tests.rows) > len(rows):
        notes.append(f"The first {len(rows):,} of {len(tests.rows):,}; the xlsx report has all.")
    table = Table(
        "differences",
        of_tests(rows, keys, ["estimate_a", "estimate_b"], title, "\n".join(filter(None, notes))),
        evidence.command(tests.command, **tests.flags),
        labels,
        is_long=len(rows) > _MOST_UNSCROLLED,
        n_left_out=len(tests.rows) - len(rows),
    )
    parts: list[Part] = [Paragraph(_guide(evidence)), *judging.floor_caution(evidence), table]
    if rows["difference"].notna().any():
        parts.insert(-1, Figure("differences", chart(evidence)))
    sheet = partial(on_every_metric, evidence.engine, evidence.ranked_pairs, evidence.question)
    return Section("Differences", parts, {"tests": sheet})


def _headline_first(evidence: Evidence) -> pd.DataFrame:
    rows = evidence.comparisons.rows
    two = rows.groupby(["source_a", "source_b"], sort=False).ngroup()
    order = rows.assign(two=two, is_other=rows["metric"] != evidence.headline)
    return order.sort_values(["two", "is_other"], kind="stable")


def of_tests(
    rows: pd.DataFrame, keys: list[str], estimates: list[str], title: str, note: str
) -> Block:
    corrected = ["p_adjusted"] if rows["p_value"].count() > 1 else []
    columns = [*estimates, "difference", "difference" + UNAUDITED, "p_value", *corrected]
    columns += ["n_cases", "n_audited", "method"]
    return in_units(block(rows, keys, columns, title, note), rows)


def notes_of(evidence: Evidence, rows: pd.DataFrame) -> str:
    """Give each of the tests' notes once, with the tests that it is about."""
    # Only a correction for bias moves an interval off its estimate.
    is_outside = (rows["difference"] < rows["ci_low"]) | (rows["difference"] > rows["ci_high"])
    is_weighted = rows["metric"].isin(words.WEIGHTED) & (not evidence.diagnosis)
    notes = rows["note"].mask(is_outside & is_weighted, rows["note"] + f"; {_FOR_BIAS}")
    said = rows.assign(note=notes.map(clauses)).explode("note").dropna(subset="note")
    lines = []
    for note, noted in said.groupby("note", sort=False):
        metrics = list(noted["metric"].unique())
        if len(noted) == len(rows):
            lines.append(words.capital(f"{note}."))
            continue
        if len(noted) == rows["metric"].isin(metrics).sum():
            which = and_list(map(evidence.label, metrics))
        elif len(noted) <= _MOST_NAMED:
            tests = noted[["metric", "source_a", "source_b"]].to_numpy()
            which = "; ".join(f"{evidence.label(m)} of “{a}” against “{b}”" for m, a, b in tests)
        else:
            which = f"in {len(noted):,} of the tests"
        lines.append(words.capital(f"{which}: {note}."))
    lines += _foregone(evidence, rows)
    if "n_audited" in rows:
        lines.append("Each source and the difference are corrected apart, so they may not add up.")
    return "\n".join(lines)


def _foregone(evidence: Evidence, rows: pd.DataFrame) -> list[str]:
    """Say which of these tests could only come out one way."""
    if "source_a" not in rows:
        return []
    found = rows[rows["metric"].isin(("sensitivity", "comprehensiveness"))]
    twos = {frozenset(two) for two in found[["source_a", "source_b"]].to_numpy()}
    return [
        f"As the {rule} of its members, “{source}” cannot find {FOREGONE[rule]} than they do."
        for source, (rule, members) in evidence.combinations.items()
        if rule in FOREGONE and any(frozenset((source, member)) in twos for member in members)
    ]


def clauses(notes: str, shown: set[str] | None = None) -> list[str]:
    """Split a row's notes, and word each for the report, less those on measures not `shown`."""
    said = []
    for note in re.split("; (?!`)", notes):  # a remedy stays with its note
        note = re.sub(r"^(\S+) and \1 (\w+) taken as", r"\1 \2 of each source taken as", note)
        named = words.metrics_named(note)
        is_elsewhere = shown is not None and named and named.isdisjoint(shown)
        if note and not (is_elsewhere or _UNSAID.match(note)):
            for pattern, replacement in _REWORDINGS.items():
                if re.search(pattern, note):
                    note = re.sub(pattern, replacement, note)
                    break
            said.append(words.reworded(note))
    return list(dict.fromkeys(said))


def _guide(evidence: Evidence) -> str:
    n_tests = evidence.comparisons.n_tests
    guide = "Two sources are compared on the cases that both were scored on."
    is_unpaired = are_unpaired(evidence.comparisons.rows)
    if is_unpaired.all():
        guide = "The sources were scored on different cases, so the tests are unpaired."
    elif is_unpaired.any():
        guide += " Two that share no case are compared unpaired."
    tests = evidence.comparisons.rows[["source_a", "source_b", "metric", "difference"]]
    are_fewer = evidence.estimates["n_cases"].nunique() > 1 or any(
        starmap(evidence.rests_on_fewer_cases, tests.itertuples(index=False))
    )
    if are_fewer and not is_unpaired.all():
        guide += " A source's value here can therefore differ from that on all its cases."
    if any(partners(a, b) for a in evidence.sharing_out for b in evidence.pairs if a != b):
        guide += " Beside a mean, both are averaged over the cases of each of its members."
    if evidence.leaderboard:
        label = evidence.label(evidence.headline)
        guide += f" Every two were tested on {label}; `dxduck compare` tests other measures."
    elif len(evidence.pairs) > MOST_FOR_ALL_PAIRS:
        guide += f" Only the {MOST_FOR_ALL_PAIRS} leading sources were tested."
    if n_tests > 1:
        guide += (
            f" The corrected p allows for the {counted(n_tests, 'comparison')}, by Holm's "
            "correction. The intervals do not, so one may exclude zero where the corrected p "
            "leaves doubt."
        )
    return guide


def chart(evidence: Evidence) -> Chart:
    """A panel for every two sources or, on one measure, a single panel."""
    if evidence.comparisons.rows.empty or evidence.comparisons.rows["difference"].isna().all():
        raise NotApplicableError("No two sources can be compared.")
    rows = _headline_first(evidence)
    labelled: dict[str, list[tuple[str, dict[Hashable, Any]]]] = {}
    if evidence.leaderboard:
        leader = rows["source_a"].iloc[0]
        of_leader = rows[rows["source_a"] == leader].to_dict("records")
        title = f"{words.capital(evidence.label(evidence.headline))} of “{leader}”, minus that of"
        labelled[title] = [(row["source_b"], row) for row in of_leader]
    else:
        for row in rows.to_dict("records"):
            label = evidence.label(row["metric"])
            two = f"{row['source_a']} minus {row['source_b']}"
            title, name = (label, two) if rows["metric"].nunique() == 1 else (two, label)
            labelled.setdefault(title, []).append((name, row))
    # An area and a share have different units, and so different panels.
    forests: dict[tuple[str, bool], list[Estimate]] = {}
    for title, named_rows in labelled.items():
        for name, row in named_rows:
            is_percent = evidence.metric(row["metric"]).is_percent
            forests.setdefault((title, is_percent), []).append(_estimate(evidence, name, row))
    values: dict[bool, list[float]] = {True: [0], False: [0]}
    for (_, is_percent), estimates in forests.items():
        values[is_percent] += ends(estimates)
    axes = {
        True: Axis.around("Percentage points", values[True], scale=100),
        False: Axis.around("Difference", values[False]),
    }
    panels = [
        Forest(title, axes[is_percent], estimates, line=0)
        for (title, is_percent), estimates in forests.items()
    ]
    p_value = "corrected p" if evidence.comparisons.n_tests > 1 else "p"
    caption = (
        f"Differences with their {confidence(evidence)}. A full point is beyond chance "
        f"({p_value} below {1 - evidence.options['level']:.3g}); a hollow one may be chance."
    )
    return Chart(caption, panels)


def _estimate(evidence: Evidence, name: str, row: Mapping[Hashable, Any]) -> Estimate:
    text = difference(row["metric"], row["difference"], math.nan, math.nan).removesuffix(" points")
    is_clear = row["p_adjusted"] < 1 - evidence.options["level"]
    return Estimate(
        name, text, row["difference"], row["ci_low"], row["ci_high"], is_hollow=not is_clear
    )
