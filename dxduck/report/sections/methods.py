"""The methods paragraph, for an author to paste into a paper."""

from importlib.metadata import version

import pandas as pd

from dxduck.analysis import inventory
from dxduck.analysis.kind import Kind
from dxduck.analysis.leaderboard import Leaderboard
from dxduck.analysis.optimism import optimism_notices
from dxduck.analysis.selection import Panel
from dxduck.analysis.unpaired import are_unpaired
from dxduck.common.messages import and_list, counted
from dxduck.present.blocks import MACRO_RATES
from dxduck.report.document import Paragraph, Section
from dxduck.report.evidence import Evidence
from dxduck.report.figures import classes
from dxduck.report.sections import answers, claims, design, flow, journal, judging, readers
from dxduck.report.words import capital, in_quotes, reworded
from dxduck.stats.variance.support import THIN
from dxduck.version import __version__

_MOST_CUTOFFS = 3
_METHODS = {
    "t": "the paired t test",
    "mcnemar": "McNemar's exact test",
    "jackknife": "a paired jackknife",
    "infinitesimal-jackknife": "a paired infinitesimal jackknife",
    "bootstrap": "a paired bootstrap of {resamples:,} resamples",
    "delong": "DeLong's test",
    "score": "Kosinski's weighted generalised score test",
    "or": "the Obuchowski-Rockette test",
    "ppi": "a t test of the prediction-powered difference",
    "design-based": "combining the two intervals by their correlation under the design",
    "newcombe": "Newcombe's hybrid score method",
    "mover": "the method of variance estimates recovery",
}
_FOR_CLUSTERS = "with Obuchowski's variance for clusters"
_OMNIBUS_TESTS = {
    "cochran-q": "Cochran's Q, with Huynh and Feldt's correction",
    "friedman": "Friedman's test of ranks within cases, with Huynh and Feldt's correction",
    "holm": "the least of those corrected p-values",
}
_CAUSES = (
    "Partial chance-corrected concordance (PCCC) and cause-specific mortality fraction (CSMF) "
    "accuracy follow Murray et al. (2011), over the causes in the reference, with no answer "
    "counted as a miss. The interval of CSMF accuracy is widened for its bias."
)


def section(evidence: Evidence) -> Section:
    texts = [*evidence.restrictions, paragraph(evidence)]
    data = {"methods": pd.DataFrame({"methods": texts})}
    return Section("Methods", list(map(Paragraph, texts)), data)


def paragraph(evidence: Evidence) -> str:
    """Each sentence on a measure stands only if one of the report's tables shows that measure."""
    options = evidence.options
    libraries = ", ".join(f"{name} {version(name)}" for name in ("DuckDB", "SciPy", "NumPy"))
    cases = "the cases that both cover"
    if any(pair.n_unanswered for pair in evidence.pairs):
        cases = "that reference's cases, where a case that a source left out was unanswered"
        if any(pair.n_unscored for pair in evidence.pairs):
            cases = "the cases that the flow of cases counts as analysed"
    basis = f"against “{evidence.reference}” on {cases}"
    if evidence.has_verdicts_only:
        basis = "by the verdicts in its file"
    sentences = [
        f"We scored each source {basis}, with dxduck {__version__} ({libraries}).",
        *_matching(evidence),
        *_cutoffs(evidence),
        *_measures(evidence),
        *_intervals(evidence),
        *(journal.sentences(evidence) if evidence.diagnosis else []),
    ]
    sentences += [
        *classes.sentences(evidence),
        *map(reworded, optimism_notices(evidence.engine, evidence.pairs)),
        *answers.sentences(evidence),
        *claims.sentences(evidence),
        *flow.sentences(evidence),
        *design.sentences(evidence),
        *readers.sentences(evidence),
    ]
    sentences.append(f"The confidence level is {options['level'] * 100:g}%.")
    if evidence.comparisons.n_tests:
        sentences.append(_comparisons(evidence))
    if board := evidence.leaderboard:
        sentences.append(_ranking(board))
    return " ".join([*sentences, f"The random seed was {options['seed']}."])


def _matching(evidence: Evidence) -> list[str]:
    if evidence.has_verdicts_only:
        if evidence.kind.has_one_answer:
            return ["The files said whether each answer was right."]
        return ["The files gave the rank of the right diagnosis in each list."]
    if evidence.diagnosis:
        return []
    [settings] = evidence.engine.records("analysis.settings")
    coding = ["Unicode, case and space normalisation"]
    if any(row.kind == "aliases" for row in evidence.engine.records("analysis.files")):
        coding.append("mapping of aliases")
    what = "Answers" if evidence.kind.has_one_answer else "Diagnoses"
    said = [*judging.reading(evidence), f"{what} were matched after {and_list(coding)}."]
    if settings.credit != "none":
        relation = settings.credit.replace("both", "ancestor or descendant")
        reach = f" within {counted(settings.max_steps, 'step')}" if settings.max_steps else ""
        said.append(f"A listed {relation} of a reference code{reach} counted as a match.")
    said += judging.sentences(evidence)
    return [*said, empty_answers(evidence)] if _has_empty(evidence) else said


def _has_empty(evidence: Evidence) -> bool:
    """A source that scores every class has an answer, even where none passes its cut-off."""
    rows = evidence.estimates
    if evidence.selection.panels:  # a mean has no counts
        rows = pd.concat([rows, evidence.members])
    if evidence.kind.has_class_scores:
        scored = [pair.source for pair in evidence.selection.pairs if pair.has_scores]
        rows = rows[~rows["source"].isin(scored)]
    return bool(rows["n_empty"].any()) or any(pair.n_unanswered for pair in evidence.pairs)


def empty_answers(evidence: Evidence) -> str:
    """Say what became of the cases in which a source names no diagnosis."""
    rows = evidence.estimates
    if evidence.has_verdicts_only:
        return "The files do not tell a missing answer from a wrong one."
    if not _has_empty(evidence):
        return "Each source has an answer for every case that it was scored on."
    if evidence.kind.has_one_answer:
        return "A case with no answer counted as wrong."
    if (rows["n_with_reference"] < rows["n_cases"]).any():
        return "An empty list was right where the reference has no diagnosis, and a miss elsewhere."
    return "An empty list counted as a miss."


def _cutoffs(evidence: Evidence) -> list[str]:
    if evidence.kind.kind not in (Kind.SCORED, Kind.LISTS):
        return []
    what = "A case was called positive" if evidence.diagnosis else "A diagnosis counted as listed"
    sources = inventory.sources(evidence.engine)
    by_cutoff = dict[str, list[str]]()
    for pair in evidence.pairs:
        if pair.has_scores and pair.has_usual and pair.source not in evidence.kind.yes_no_sources:
            cutoff = inventory.describe_cutoff(sources, pair.source)
            by_cutoff.setdefault(cutoff, []).append(pair.source)
    by_cutoff.pop("none", None)
    if not by_cutoff:
        return []
    if len(by_cutoff) > _MOST_CUTOFFS or any(":" in cutoff for cutoff in by_cutoff):
        return [f"{what} at the cut-offs that the table of sources gives."]
    rules = (f"{cutoff} for {in_quotes(names)}" for cutoff, names in by_cutoff.items())
    return [f"{what} at {'; '.join(rules)}."]


def _measures(evidence: Evidence) -> list[str]:
    kind, said = evidence.kind, []
    if kind.kind == Kind.LISTS and evidence.shows("comprehensiveness"):
        said.append(
            "Following Fraser, Naimi and Long, sensitivity is weighted by how often each "
            "diagnosis is in the reference, and specificity and PPV by how often it is listed; "
            "comprehensiveness and relevance are means over cases."
        )
    if kind.has_class_scores:
        best = "highest score"
        if lower := [pair.source for pair in evidence.pairs if pair.is_lower_better]:
            best = f"best score (the lowest for {in_quotes(lower)})"
        said.append(f"A source's answer was the class with its {best}, and a tie was wrong.")
    elif kind.kind == Kind.LISTS and _has_ties(evidence):
        said.append("Tied entries take their worst rank.")
    if kind.has_one_answer and evidence.shows(*MACRO_RATES, "macro_auc"):
        said.append("A macro measure is the mean over the classes, each set against the rest.")
    if evidence.shows("average_precision"):
        said.append("Average precision is the sum of each gain in recall times precision.")
    return [*said, _CAUSES] if evidence.shows("pccc") else said


def _has_ties(evidence: Evidence) -> bool:
    ranked = [pair for pair in evidence.selection.pairs if pair.has_ranks and pair.has_lists]
    return any(evidence.engine.records("report.a_tie", pair_id=pair.pair_id) for pair in ranked)


def _intervals(evidence: Evidence) -> list[str]:
    """Those of independent cases. A design, an audit and a mean each name their own."""
    plain = [pair for pair in evidence.pairs if not isinstance(pair, Panel)]
    if evidence.design.has_cases or evidence.audit or not plain:
        return []
    effective = "Wilson's at the effective sample size that a jackknife or resampling gives"
    has_area = evidence.diagnosis and evidence.shows("auc")
    delong = "the area under the ROC curve has a DeLong interval on the logit scale"
    if evidence.cluster:
        area = f", and {delong} ({_FOR_CLUSTERS}, or Newcombe's score interval where that is 0)"
        return [f"Intervals of proportions are {effective}{area if has_area else ''}."]
    methods = []
    if evidence.diagnosis:
        if evidence.shows("sensitivity", "specificity"):
            methods.append(
                "proportions have Wilson intervals (with a Poisson limit beside a single error)"
            )
        if has_area:
            methods.append(
                f"{delong} (widened to Newcombe's score interval where its variance is 0, or a "
                f"class has under {THIN} cases)"
            )
        return [capital(f"{', and '.join(methods)}.")] if methods else []
    if evidence.kind.has_one_answer:
        macro = f", and those of macro measures are {effective}"
        has_macro = evidence.shows(*MACRO_RATES, "macro_auc")
        return [f"Intervals of accuracy are Wilson's{macro if has_macro else ''}."]
    biased = [
        evidence.label(name)
        for name in ("specificity", "auc")
        if any(pair.has_lists for pair in plain) and evidence.estimates[name].notna().any()
    ]
    corrected = f", with {and_list(biased)} corrected for bias" if biased else ""
    return [f"Intervals are {effective}{corrected}."]


def _comparisons(evidence: Evidence) -> str:
    tests = evidence.comparisons
    methods = _METHODS | ({"delong": f"DeLong's test {_FOR_CLUSTERS}"} if evidence.cluster else {})
    used = [
        f"{and_list(map(evidence.label, rows['metric'].unique()))} "
        f"by {methods[str(method)].format(**evidence.options)}"
        for method, rows in tests.rows.dropna(subset="p_value").groupby("method", sort=False)
    ]
    holm = f", with Holm's correction for {tests.n_tests:,} tests" if tests.n_tests > 1 else ""
    is_unpaired = are_unpaired(tests.rows)
    cases = "on their shared cases"
    if is_unpaired.any():
        cases = "unpaired" if is_unpaired.all() else f"{cases}, or unpaired where they shared none"
    return (
        f"Sources were compared two at a time, {cases}: {'; '.join(used)}. "
        f"Tests are two-sided{holm}."
    )


def _ranking(board: Leaderboard) -> str:
    return (
        f"All sources were compared at once by {_OMNIBUS_TESTS[board.omnibus['method'].item()]}. "
        "A rank's interval runs from one more than the number of significantly better sources to "
        "the number of sources less the significantly worse, and the intervals hold simultaneously."
    )
