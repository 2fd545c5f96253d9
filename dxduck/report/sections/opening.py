"""The report's opening: who is ahead, by how much, and whether that may be chance."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dxduck.analysis import answer_metrics, notices
from dxduck.analysis.doubts import REVERSIBLE_NOTE
from dxduck.analysis.kind import Kind
from dxduck.analysis.leaderboard import PARTS, Leaderboard
from dxduck.analysis.optimism import optimism_notices
from dxduck.analysis.sample import UNPAIRED_NOTE
from dxduck.analysis.selection import all_members
from dxduck.common.messages import and_list, counted, from_to
from dxduck.common.notes import arranged
from dxduck.metrics import registry
from dxduck.present.cells import difference, number, p_equals, with_interval
from dxduck.report import words
from dxduck.report.document import Findings, Paragraph, Section
from dxduck.report.evidence import Evidence
from dxduck.report.figures import forests
from dxduck.report.figures.kinds import figures
from dxduck.report.sections import design, flow, judging
from dxduck.report.sections.differences import FOREGONE
from dxduck.report.words import capital, in_quotes
from dxduck.stats.variance.support import THIN

_MOST_NAMED, _MOST_COMBINED = 6, 3
_NAMED_IN_ITS_VALUE = ("auc", "f1", "specificity", "kappa_quadratic")
_SHEETS = ("leaderboard", "leaderboard omnibus", "leaderboard differences")


def section(evidence: Evidence) -> Section:
    answer, *details = _findings(evidence)
    details = [*design.bias(evidence), *details, *design.findings(evidence)]
    details += [*flow.findings(evidence), *evidence.restrictions]
    parts = [
        Findings(answer, details),
        *figures(evidence, "estimates"),
        *(
            Paragraph(words.reworded(each), is_caution=True)
            for each in arranged(_cautions(evidence))
        ),
    ]
    board = evidence.leaderboard
    data = dict(zip(_SHEETS, map(board.part, PARTS), strict=True)) if board else {}
    return Section("Findings", parts, data)


def _cautions(evidence: Evidence) -> list[str]:
    has_positives = evidence.diagnosis and evidence.estimates["n_with_reference"].any()
    # Readers often share out the cases. `_shares` says so once, and the flow has each one's count.
    sharing = all_members(evidence.sharing_out)
    pairs = [
        replace(pair, n_unscored=0) if pair in sharing else pair
        for pair in all_members(evidence.pairs)
    ]
    return [
        *evidence.kind.guesses,
        *notices.prevalence_notices(evidence.engine, evidence.pairs),
        *optimism_notices(evidence.engine, evidence.pairs),
        *answer_metrics.notices(evidence.selection, registry.OF_ORDER),
        *judging.cautions(evidence),
        *notices.pair_notices(evidence.engine, pairs),
        *notices.comparability_notices(evidence.engine, evidence.selection.pairs),
        *(notices.reversal_notices(evidence.estimates) if has_positives else []),
        *(evidence.audit.cautions if evidence.audit else []),
        *(evidence.leaderboard.cautions if evidence.leaderboard else []),
    ]


def _findings(evidence: Evidence) -> list[str]:
    rows = evidence.summary.set_index("source").loc[evidence.ranking]
    rows = rows[rows[evidence.headline].notna()]
    about = [_scope(evidence), *_shares(evidence), *_audit(evidence)]
    if not evidence.estimates["n_with_reference"].any():
        lack = "is positive" if evidence.diagnosis else "has a reference diagnosis"
        answer = f"No case {lack}, so this study cannot tell whether a source finds one."
        return [answer, *([_compared(evidence, rows)] if len(rows) else []), *about]
    if rows.empty:
        return [f"No source has a value of {evidence.label(evidence.headline)}.", *about]
    if len(rows) > 1 and judging.is_on_floor(evidence):
        return [_floors(evidence, rows), *about]
    # A combination is no rival of its own members, so those that stand alone come first.
    is_combined = rows.index.isin(list(evidence.combinations))
    alone = rows if is_combined.all() else rows[~is_combined]
    if evidence.kind.kind == Kind.YES_NO:
        answer, *details = _of_yes_no_tests(evidence, alone)
    else:
        answer = _compared(evidence, alone)
        details = _other_measures(evidence, *alone.index[:2]) if len(alone) > 1 else []
        details = details or [
            said for _, row in alone[:2].iterrows() for said in _beside_headline(evidence, row)
        ]
    combined = rows.drop(index=alone.index)[:_MOST_COMBINED]
    details += [_combination(evidence, row) for _, row in combined.iterrows()]
    if evidence.leaderboard:
        details += _contenders(evidence.leaderboard, evidence.label(evidence.headline))
    return [answer, *details, *about]


def _compared(evidence: Evidence, rows: pd.DataFrame) -> str:
    """No source is called ahead without saying whether that may be chance."""
    if len(rows) == 1:
        return _performance(evidence, rows)
    a, b = rows.index[:2]
    return f"{_performance(evidence, rows)} {_lead(evidence, a, b, evidence.headline)}"


def _of_yes_no_tests(evidence: Evidence, rows: pd.DataFrame) -> list[str]:
    """Neither rate says alone which of two tests is better, so both are given and tested."""
    said = [
        " ".join(
            f"{_subject(evidence, source)} has {_values(evidence, row, evidence.leading_metrics)}."
            for source, row in rows[:2].iterrows()
        )
    ]
    if len(rows) > 1:
        a, b = rows.index[:2]
        said += [_lead(evidence, a, b, metric) for metric in evidence.leading_metrics]
    if len(rows) > 2:
        said.append(f"Of {len(rows)} tests, these two have the highest sum of the two rates.")
    return said


def _values(evidence: Evidence, row: "pd.Series[float]", metrics: Sequence[str]) -> str:
    known = [f"{evidence.label(m)} {_value(row, m)}" for m in metrics if pd.notna(row[m])]
    return and_list(known) if known else ""


def _combination(evidence: Evidence, row: "pd.Series[float]") -> str:
    rule, members = evidence.combinations[str(row.name)]
    names = in_quotes(members)
    if len(members) > _MOST_NAMED:
        names = f"{len(members)} sources"
    values = _values(evidence, row, forests.main_metrics(evidence))
    said = f"“{row.name}”, the {rule} of {names}, has {values}."
    if rule in FOREGONE:
        said += f" By definition, it cannot find {FOREGONE[rule]} than a member does."
    return said


def _floors(evidence: Evidence, rows: pd.DataFrame) -> str:
    """Rules miss more of a wordier source's right answers, so their lead names no winner."""
    metric = evidence.headline
    named = rows.sort_index()[:_MOST_NAMED].iterrows()
    values = and_list(f"{_value(row, metric)} for “{name}”" for name, row in named)
    rest = f", among {len(rows)} sources" if len(rows) > _MOST_NAMED else ""
    return (
        "This report names no winner, because no person or model has judged the answers. By their "
        f"wording alone, {evidence.label(metric)} is {values}{rest}. Each is a lower bound."
    )


def _value(row: "pd.Series[float]", metric: str) -> str:
    return with_interval(metric, row[metric], row[f"{metric}_low"], row[f"{metric}_high"])


def _subject(evidence: Evidence, source: object) -> str:
    for panel in evidence.selection.panels:
        if panel.source == source:
            members = counted(len(panel.members), evidence.member_words[panel.source])
            return f"“{source}”, as the mean of {members},"
    return f"“{source}”"


def _performance(evidence: Evidence, rows: pd.DataFrame) -> str:
    """Say what the leading source does, and the next one if there is another."""
    metric = evidence.headline
    _, first = next(rows.iterrows())
    subject = _subject(evidence, first.name)
    does = _headline_in_words(evidence, first)
    if len(rows) == 1:
        return f"{subject} {does}."
    second = rows.iloc[1]
    against = f"against {_value(second, metric)} for “{second.name}”"
    if _is_reversed_on_shared_cases(evidence, str(first.name), str(second.name)):
        return f"{subject} {does}, {against}, but these rest on different cases."
    if abs(first[metric] - second[metric]) < 1e-12:
        level = list(rows.index[(rows[metric] - first[metric]).abs() < 1e-12])
        names = in_quotes(level) if len(level) <= _MOST_NAMED else f"{len(level)} sources"
        where = "level" if len(level) == len(rows) else "level at the top"
        return f"{names} are {where}: “{first.name}” {does}."
    ahead = "ahead" if metric in _NAMED_IN_ITS_VALUE else f"ahead in {evidence.label(metric)}"
    return f"{subject} is {ahead}: it {does}, {against}."


def _is_reversed_on_shared_cases(evidence: Evidence, a: str, b: str) -> bool:
    """Whether A's lead is gone in the cases that both have, which then says more."""
    test = evidence.comparisons.of(a, b, evidence.headline)
    if test is None or test["difference"] > 0:
        return False
    return evidence.rests_on_fewer_cases(a, b, evidence.headline, test["difference"])


def _headline_in_words(evidence: Evidence, row: "pd.Series[float]") -> str:
    metric = evidence.headline
    value = _value(row, metric)
    if metric == "top1":
        cases = "cases"
        if row["n_with_reference"] < row["n_cases"]:
            cases = (
                f"the {counted(int(row['n_with_reference']), 'case')} with a reference diagnosis"
            )
        does = "is right" if evidence.kind.has_one_answer else "ranks a right diagnosis first"
        return f"{does} in {value} of {cases}"
    if metric == "sensitivity":
        return f"finds {value} of the reference's diagnoses"
    if metric == "comprehensiveness":
        return f"finds on average {value} of a case's diagnoses"
    label = evidence.label(metric)
    article = "an" if label.startswith(("AUC", "F1")) else "a"
    return f"has {article} {label} of {value}"


def _lead(evidence: Evidence, a: str, b: str, metric: str) -> str:
    """Say whether the difference in a measure may be chance, and what that allows for."""
    tests = evidence.comparisons
    is_yes_no = evidence.kind.kind == Kind.YES_NO
    in_metric = f" in {evidence.label(metric)}" if is_yes_no else ""
    test = tests.of(a, b, metric)
    if test is None or pd.isna(test["p_value"]):
        return f"No test can tell whether the two differ{in_metric}."
    alpha = 1 - evidence.options["level"]
    size = difference(metric, test["difference"], test["ci_low"], test["ci_high"])
    gap = f"difference{in_metric}, {size},"
    subject = f"The {gap}"
    sizes = evidence.estimates.set_index("source").loc[[a, b], "n_cases"]
    if UNPAIRED_NOTE in test["note"]:
        subject = f"They were tried on different cases, and the {gap}"
    elif (
        "unshared" in test["note"]
        or sizes.nunique() > 1
        or evidence.rests_on_fewer_cases(a, b, metric, test["difference"])
    ):
        subject = f"On the cases that they share, the {gap}"
    elif evidence.audit:
        subject = (
            f"The difference is {size}; the audit corrects it separately, so it need not be the "
            "one value less the other. It"
        )
    p_values, corrected = p_equals(test["p_value"]), p_equals(test["p_adjusted"])
    if tests.n_tests > 1:
        family = f"Holm's correction for {tests.n_tests:,} comparisons"
        alone = "" if p_values == corrected else f"{p_values} alone, and "
        p_values = f"{alone}{corrected} after {family}"
    if test["p_adjusted"] < alpha:
        favoured = f" favours “{a if test['lead'] > 0 else b}”, and"
        favoured = favoured if is_yes_no or test["lead"] <= 0 else ""
        doubt = f" But {REVERSIBLE_NOTE}." if REVERSIBLE_NOTE in test["note"] else ""
        return f"{subject}{favoured} is unlikely to be chance: {p_values}.{doubt}"
    return f"{subject} may be chance: {p_values}. That does not show that the two are equal."


def _other_measures(evidence: Evidence, a: str, b: str) -> list[str]:
    if not evidence.comparisons.n_tests:
        return []
    tests = evidence.comparisons.between(a, b).drop(index=evidence.headline, errors="ignore")
    if (tests := tests.dropna(subset="p_adjusted")).empty:
        return []
    clear = tests[tests["p_adjusted"] < 1 - evidence.options["level"]]
    if clear.empty:
        measures = and_list(map(evidence.label, tests.index))
        return [f"Between “{a}” and “{b}”, any difference in {measures} may be chance."]
    labels = clear.index.to_series().map(evidence.label)
    is_turned = clear["lead"] * clear["difference"] < 0
    labels = labels.mask(is_turned, labels + " (once corrected for bias)")
    leads = [
        f"“{source}” is clearly ahead in {and_list(ahead)}"
        for source, ahead in ((a, labels[clear["lead"] > 0]), (b, labels[clear["lead"] < 0]))
        if len(ahead)
    ]
    return [f"Of these two, {', while '.join(leads)}."]


def _contenders(board: Leaderboard, label: str) -> list[str]:
    """The ranks are by one measure, so they name no best source outright."""
    rows = board.ranked
    first = [f"“{name}”" for name in rows.loc[rows["rank_low"] == 1, "source"]]
    if (rows["rank_high"] == 1).any():
        return [f"{first[0]} is clearly ahead of every other source in {label}."]
    if len(first) == 1:
        return [f"Every source but {first[0]} is clearly behind another in {label}."]
    if len(first) == len(rows):
        return [f"None of the {len(rows)} sources is clearly behind another in {label}."]
    if not first:
        return []
    names = and_list(first, "or") if len(first) <= _MOST_NAMED else f"any of {len(first)}"
    rest = "each of the rest is" if len(rows) - len(first) > 1 else "the one other is"
    return [f"In {label}, the best may be {names}: {rest} clearly behind another."]


def _beside_headline(evidence: Evidence, row: "pd.Series[float]") -> list[str]:
    """The headline is never the whole story."""
    metrics = [name for name in forests.main_metrics(evidence) if name != evidence.headline]
    others = _values(evidence, row, metrics)
    at = "at its cut-off, " if evidence.diagnosis and evidence.headline == "auc" else ""
    return [capital(f"{at}“{row.name}” has {others}.")] if others else []


def _scope(evidence: Evidence) -> str:
    counts = evidence.estimates.set_index("source")[["n_cases", "n_with_reference"]].astype(int)
    n_cases, n_positive = counts.max()
    sources = f"{counted(len(counts), 'source')} {'was' if len(counts) == 1 else 'were'}"
    basis = f"against the reference “{evidence.reference}”"
    if evidence.has_verdicts_only:
        basis = "by the verdicts in the files,"
    opening = f"{sources} scored {basis} on"
    if counts["n_cases"].nunique() > 1:
        return f"{opening} {from_to(counts['n_cases'].min(), n_cases)} cases each."
    opening += f" {counted(n_cases, 'case')}"
    partial = [pair for pair in evidence.pairs if pair.n_unscored]
    if len(counts) > 1 and any(pair not in evidence.sharing_out for pair in partial):
        opening += " each"  # they need not be the same ones
    if not n_cases or counts["n_with_reference"].nunique() > 1:
        return f"{opening}."
    some = f"{n_positive:,} ({number('prevalence', n_positive / n_cases)}) of them"
    if evidence.diagnosis:
        unweighted = " before weighting" if evidence.design.is_weighted else ""
        return f"{opening}, {some} positive{unweighted}."
    return f"{opening}, {some} with a diagnosis." if n_positive < n_cases else f"{opening}."


def _shares(evidence: Evidence) -> list[str]:
    if not (panels := evidence.sharing_out):
        return []
    sizes = [member.n_cases for member in all_members(panels)]
    kinds = " or ".join(sorted({evidence.member_words[panel.source] for panel in panels}))
    names = in_quotes(panel.source for panel in panels)
    return [f"Each {kinds} of {names} was scored on {from_to(min(sizes), max(sizes))} of them."]


def _audit(evidence: Evidence) -> list[str]:
    if evidence.audit is None:
        return []
    auditors = judging.auditors(evidence.audit)
    sizes = evidence.summary["n_audited"]
    span = from_to(sizes.min(), sizes.max())
    sentence = f"The values are corrected by the rulings of {auditors} on {span} of those cases."
    if sizes.min() < THIN:
        sentence += f" A value from fewer than {THIN} has no interval, and cannot be relied on."
    return [sentence]
