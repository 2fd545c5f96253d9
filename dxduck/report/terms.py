"""The terms that a report explains. A metric's meaning comes from the registry."""

import re
from dataclasses import dataclass
from functools import cache

from dxduck.metrics import forms, registry
from dxduck.metrics.metric import Level
from dxduck.report.words import WEIGHTED, capital

# "Macro AUC" is no use of "AUC".
_QUALIFIERS = ("macro", "weighted", "partial", "CSMF", "confidence", "fraction", "top-k", r"\d")


@dataclass(frozen=True)
class Term:
    """`pattern` finds its uses, if its name does not."""

    name: str
    meaning: str
    pattern: str = ""

    def use(self, text: str) -> re.Match[str] | None:
        if not self.pattern and self.name.lower() not in text.lower():  # quicker than compiling
            return None
        start = "".join(f"(?<!{each} )" for each in _QUALIFIERS) + r"(?<![\w-])"
        pattern = f"(?<!\\w)(?:{self.pattern})" if self.pattern else start + re.escape(self.name)
        return re.search(rf"{pattern}s?(?!\w)", text, re.IGNORECASE)


_GENERAL = [
    Term("Source", "A program, model, test or person whose diagnoses are scored.", "source"),
    Term("Reference", "The diagnoses that are taken as the truth.", "reference"),
    Term(
        "p",
        "How often chance alone would give a difference this large, if there were none.",
        r"p(?![-\w])|p-value",
    ),
    Term(
        "Holm's correction",
        "Raises each p for the number of comparisons, since among many some look clear by chance.",
        r"Holm('s)?|corrected p",
    ),
    Term("Points", "Percentage points: 60% is 10 points above 50%.", r"percentage point|\d points"),
    Term("Cut-off", "The score from which a source calls a case positive, or lists a diagnosis."),
    Term("Threshold", "A cut-off that a source might use."),
    Term("Indeterminate", "Neither positive nor negative, though the test was done."),
    Term("Usual output", "The diagnoses that a source gives, after any cut-off."),
    Term("Prevalence", "The share of the cases that have the diagnosis."),
    Term("No skill", "What a source would reach without looking at the case.", "no[- ]skill"),
    Term(
        "Rank",
        "A source's place, with the range of places that the tests cannot rule out.",
        "sources' rank",
    ),
    Term(
        "ROC curve",
        "Diagnoses found against false alarms as the cut-off falls. Up and left is better.",
        "ROC",
    ),
    Term(
        "Observed share",
        "The share of the weighted AUC that lies under the curve that the lists really reach.",
    ),
    Term(
        "Top-1 accuracy",
        "The share of cases in which the first diagnosis listed is right; top-k counts any of the "
        "first k.",
        r"top-(k|\d+)",
    ),
    Term("Calibration", "Whether, of cases given a probability of 30%, 30% have the diagnosis."),
    Term(
        "Net benefit",
        "True positives per case, less false ones weighted by the odds of the threshold.",
    ),
    Term(
        "Stated confidence",
        "How sure a source said that it was of its first answer. It is no confidence interval.",
    ),
    Term("Hit", "A listed diagnosis that matches one of the reference's."),
    Term("Alias", "Another name or code for the same diagnosis.", "alias(es)?"),
    Term("Judge", "A person, model or set of rules that says whether two names mean the same."),
    Term("Ontology", "A curated list of diseases, with their synonyms and broader kinds."),
    Term(
        "Audit",
        "One judge's rulings on a random sample, used to correct the other judges' errors.",
        "audit|(un)?audited",
    ),
    Term("Reader", "One of several people who read the same cases."),
    Term(
        "Run",
        "One of several times that a source was asked about the same cases.",
        r"(\d|or|and|each|every|any|the) run",
    ),
    Term("Gap", "A group's value less that of the largest group.", "gap"),
    Term("McNemar's test", "Counts the cases in which only one of two is right.", "McNemar's"),
    Term("Paired t test", "Tests the mean of the differences, case by case."),
    Term("DeLong's method", "Compares or bounds AUCs from the ranks of the cases.", "DeLong('s)?"),
    Term("Jackknife", "Finds the uncertainty by leaving out each case in turn.", "jackknife"),
    Term("Bootstrap", "Finds the uncertainty by drawing the cases again at random.", "bootstrap"),
    Term("Score test", "Compares two predictive values on the same cases."),
    Term(
        "Obuchowski-Rockette",
        "A method that allows for the variation among readers or runs, and among cases.",
        "Obuchowski(-| and )Rockette",
    ),
    Term("Cochran's Q", "Tests at once whether any of many sources is right more often."),
    Term("Friedman's test", "Tests at once whether any source tends to lead.", "Friedman's"),
    Term(
        "Huynh and Feldt's correction",
        "Allows for some sources being more alike than others.",
    ),
    Term(
        "Wilson's interval", "An interval for a share that holds in small samples.", "Wilson('s)?"
    ),
    Term("SHA-256", "A file's fingerprint, which changes if the file does."),
]
# The registry speaks of listing a diagnosis; a classifier calls a case positive.
_OF_CLASSIFIERS = {
    "sensitivity": "The share of the cases with the diagnosis that are called positive (recall).",
    "specificity": "The share of the cases without the diagnosis that are called negative.",
    "ppv": "The share of the positive calls that are right (precision).",
    "npv": "The share of the negative calls that are right.",
    "accuracy": "The share of all calls that are right.",
    "lr_positive": "The factor by which a positive call changes the odds of the diagnosis.",
    "lr_negative": "The factor by which a negative call changes the odds of the diagnosis.",
    "mcc": "The correlation between the calls and the truth, from −1 to 1.",
}
_OF_ONE_ANSWER = {
    "accuracy": "The share of the cases in which the answer is right.",
    "sensitivity": "Of the cases that have a diagnosis, the share in which it is the answer.",
    "specificity": "Of the cases that lack a diagnosis, the share in which it is not the answer.",
    "PPV": "Positive predictive value. Where a diagnosis is the answer, the share that is right.",
    "NPV": "Negative predictive value. Where a diagnosis is not given, the share that lack it.",
    "LR+": "Positive likelihood ratio. The factor by which giving a diagnosis changes its odds.",
    "LR−": "Negative likelihood ratio. The factor by which another answer changes its odds.",
    "Matthews correlation": "The correlation between giving a diagnosis and having it.",
    "quadratic weighted kappa": (
        "Agreement beyond chance, where an error costs the square of the steps between the two "
        "classes."
    ),
}
_PATTERNS = {"accuracy": r"(?-i:Accuracy)|(?<=: )accuracy"}  # elsewhere it is a plain word
_IN_FULL = {
    "AUC": "Area under the curve; 0.5 is guessing and 1 is perfect",
    "PPV": "Positive predictive value",
    "NPV": "Negative predictive value",
    "LR+": "Positive likelihood ratio",
    "LR−": "Negative likelihood ratio",
    "MRR": "Mean reciprocal rank",
    "NDCG": "Normalised discounted cumulative gain",
    "PCCC": "Partial chance-corrected concordance",
    "CSMF accuracy": "Cause-specific mortality fraction accuracy",
}


@cache
def all_terms(level: float, has_lists: bool, has_one_answer: bool = False) -> list[Term]:
    """Where lists and single diagnoses share a metric's name, the study's kind decides."""
    meanings = dict(_OF_ONE_ANSWER) if has_one_answer else {}
    for metric in (
        registry.METRICS if has_lists else (*registry.PER_DIAGNOSIS, *registry.ON_REQUEST)
    ):
        label, meaning = metric.label, metric.meaning
        if metric.level is Level.SOURCE:
            label = WEIGHTED.get(metric.name, label)
        elif not has_lists:
            meaning = _OF_CLASSIFIERS.get(metric.name, meaning)
        if label not in meanings and not isinstance(metric.form, forms.HitWithin):
            meanings[label] = f"{_IN_FULL[label]}. {meaning}" if label in _IN_FULL else meaning
    interval = Term(
        f"{level * 100:g}% confidence interval",
        "The range of true values that the cases are compatible with. It stands in brackets "
        "after an estimate, and is a line in a figure.",
        r"interval|[\d.]+%? \([-\d.]+(–| to )[-\d.]+",
    )
    return [
        interval,
        *_GENERAL,
        *(Term(capital(name), text, _PATTERNS.get(name, "")) for name, text in meanings.items()),
    ]
