"""The methods paragraph, for an author to paste into a paper."""

from importlib.metadata import version

from dxduck.common.messages import counted
from dxduck.present.blocks import has_causes
from dxduck.report import judging, leaderboard, readers
from dxduck.report.evidence import Evidence
from dxduck.report.words import and_list, metric_name
from dxduck.version import __version__

_METHODS = {
    "t": "the paired t test",
    "mcnemar": "McNemar's exact test",
    "jackknife": "a paired jackknife",
    "bootstrap": "a paired bootstrap of {resamples:,} resamples",
    "delong": "DeLong's test",
    "score": "Kosinski's weighted generalised score test",
    "or": "the Obuchowski-Rockette test",
    "ppi": "a t test of the prediction-powered difference",
    "mover": "the method of variance estimates recovery",
}
_CAUSES = (
    "Partial chance-corrected concordance (PCCC) and cause-specific mortality fraction (CSMF) "
    "accuracy follow Murray et al. (2011), over the causes in the reference, with no answer "
    "counted as a wrong cause. The jackknife interval of CSMF accuracy is widened for its bias."
)


def paragraph(evidence: Evidence) -> str:
    options = evidence.options
    [settings] = evidence.engine.records("analysis.settings")
    kinds = {row.kind for row in evidence.engine.records("analysis.files")}
    libraries = ", ".join(f"{name} {version(name)}" for name in ("DuckDB", "SciPy", "NumPy"))
    coding = ["Unicode, case and space normalisation"]
    if "aliases" in kinds:
        coding.append("mapping of aliases")
    sentences = [
        f"We scored each source against “{evidence.reference}” on the cases that both cover, with "
        f"dxduck {__version__} ({libraries})."
    ]
    if not any(pair.has_lists for pair in evidence.pairs):
        sentences.append(
            "A judge gave the rank of the right diagnosis in each list. Top-k accuracy has Wilson "
            "intervals, and mean reciprocal rank the same at the effective sample size that a "
            "jackknife gives."
        )
    elif evidence.diagnosis:
        sentences.append(
            "Proportions have Wilson intervals, and the area under the ROC curve a DeLong "
            "interval on the logit scale. Average precision is the sum of each gain in recall "
            "times precision."
        )
    else:
        sentences.append(f"Diagnoses were matched after {and_list(coding)}.")
        if settings.credit != "none":
            relation = settings.credit.replace("both", "ancestor or descendant")
            reach = f" within {counted(settings.max_steps, 'step')}" if settings.max_steps else ""
            sentences.append(f"A listed {relation} of a reference code{reach} counted as a match.")
        sentences += judging.sentences(evidence)
        sentences.append(
            "Following Fraser, Naimi and Long, sensitivity is weighted by how often each "
            "diagnosis is in the reference, and specificity and PPV by how often it is listed; "
            "comprehensiveness and relevance are means over cases. Tied entries take their worst "
            "rank. Intervals are Wilson's, at the effective sample size that a jackknife or, for "
            "areas, resampling gives, with weighted specificity and area corrected for bias."
        )
        if has_causes(evidence.estimates) and not evidence.audit:
            sentences.append(_CAUSES)
    sentences += readers.sentences(evidence)
    sentences.append(f"The confidence level is {options['level'] * 100:g}%.")
    if board := evidence.leaderboard:
        tests = [_METHODS[each].format(**options) for each in board.differences["method"].unique()]
        sentences.append(leaderboard.methods_sentence(board, " or ".join(tests)))
    if len(evidence.tests):
        used = [
            f"{and_list([metric_name(metric) for metric in rows['metric'].unique()])} "
            f"by {_METHODS[str(method)].format(**options)}"
            for method, rows in evidence.tests.groupby("method", sort=False)
        ]
        n_tests = evidence.tests["p_value"].count()
        holm = f", with Holm's correction over all {n_tests}" if n_tests > 1 else ""
        sentences.append(
            f"Sources were {'also ' if board else ''}compared on their shared cases: "
            f"{'; '.join(used)}. Tests are two-sided{holm}."
        )
        if not evidence.tests_all_pairs:
            sentences.append("Each was compared with the leading source, chosen from these data.")
    if options["cluster"]:
        sentences.append(f"Intervals and tests take cases as clustered by {options['cluster']}.")
    return " ".join([*sentences, f"The random seed was {options['seed']}."])
