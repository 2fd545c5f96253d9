"""The options of the commands that print metrics, test a difference or make a decision."""

from typing import Annotated, Literal, TypedDict

from dxduck.options.declaration import Names, Option
from dxduck.options.shared import (
    Against,
    Auditing,
    Banding,
    Causes,
    Clustering,
    Confidence,
    OneDiagnosis,
    Ordering,
    Readers,
    Regions,
    Resamples,
    Resampling,
    Restricting,
    Selecting,
)

Diagnoses = Annotated[Names, Option("By name, code or alias; repeatable.")]
EachDiagnosis = Annotated[bool, Option("A row for every diagnosis.", False)]
Members = Annotated[bool, Option("Show each reader or run beside their mean.", False)]
Metrics = Annotated[Names, Option("Repeatable; `dxduck measures` lists them.")]
Basis = Annotated[
    Literal["score", "rank"] | None, Option("Walk down scores (if there are any) or ranks.")
]
Alternative = Annotated[
    Literal["two-sided", "greater", "less"], Option("greater: is A above B?", "two-sided")
]


class Grouping(Banding, Clustering, total=False):
    by: Annotated[str | None, Option("Split the cases by this attribute.", metavar="ATTRIBUTE")]


class Estimating(Resampling, total=False):
    ci: Annotated[bool, Option("Add confidence intervals.", False)]


class Tabulating(Selecting, Estimating, Grouping, Regions, Auditing, total=False):
    exact: Annotated[bool, Option("With --ci, Clopper and Pearson's for proportions.", False)]


class Averaging(Readers, total=False):
    members: Members
    method: Annotated[
        Literal["or", "or-delong"] | None,
        Option("For readers or runs: the jackknife's covariances, or for an AUC DeLong's."),
    ]


class SummaryOptions(Averaging, Tabulating, Causes):
    pass


class IndeterminateOptions(Readers, Selecting, Estimating, total=False):
    members: Members


class DiagnosesOptions(Averaging, Tabulating, total=False):
    diagnosis: Diagnoses
    zero_division: Annotated[float | None, Option("Print undefined rates as this.")]
    test: Annotated[
        Literal["chi2", "fisher"] | None, Option("Test each diagnosis's two-by-two table.")
    ]


class CurveOptions(Selecting, Estimating, Grouping, total=False):
    diagnosis: OneDiagnosis
    basis: Basis
    resolution: Annotated[
        float | None, Option("Keep one point per square of this side, such as 0.01.")
    ]


class AgreementOptions(Restricting, Clustering, total=False):
    ci: Annotated[bool, Option("Add confidence intervals and standard errors.", False)]


class OnCurveOptions(Against, Resampling, total=False):
    diagnosis: Diagnoses
    each_diagnosis: EachDiagnosis
    alternative: Alternative


class CompareOptions(Readers, OnCurveOptions, Grouping, Regions, Auditing, total=False):
    all: Annotated[bool, Option("Every two test sources.", False)]
    source: Annotated[Names, Option("With --all, only this source; repeatable.")]
    metric: Metrics
    method: Annotated[str | None, Option("By default each metric's first in `dxduck measures`.")]
    intention_to_diagnose: Annotated[bool, Option("Count indeterminate results as wrong.", False)]


class ClaimsOptions(Readers, Against, Resampling, Regions, Auditing, Ordering):
    pass


class LeaderboardOptions(Readers, Selecting, Resampling, Grouping, Regions, Auditing, total=False):
    metric: Annotated[
        str | None, Option("One of `dxduck measures`; by default one that suits the study.")
    ]
    diagnosis: OneDiagnosis
    method: Annotated[str | None, Option("The paired test; by default the metric's first.")]


class QueryTestOptions(Restricting, Confidence, total=False):
    method: Annotated[str, Option("As above.", "t")]
    cluster: Annotated[str | None, Option("A further column that holds clusters.")]
    alternative: Alternative
    resamples: Resamples


class GoalOptions(TypedDict, total=False):
    goal: Annotated[
        Literal["f1", "fbeta", "youden", "cost"] | None,
        Option("By default what the other flags imply, else f1."),
    ]
    cost_fn: Annotated[float | None, Option("The cost of a missed case.")]
    cost_fp: Annotated[float | None, Option("The cost of a false alarm.")]
    beta: Annotated[float | None, Option("How much more recall counts than precision.")]
    min_recall: Annotated[float | None, Option("A floor on recall (sensitivity).")]
    min_precision: Annotated[float | None, Option("A floor on precision (PPV).")]
    min_specificity: Annotated[float | None, Option("A floor on specificity.")]
    lower_bound: Annotated[
        bool, Option("The rate's lower confidence bound must meet the floor.", False)
    ]
    prevalence: Annotated[
        float | None, Option("Restate PPV, NPV, F1 and cost for this prevalence.")
    ]


class ThresholdOptions(Against, GoalOptions, Clustering, total=False):
    diagnosis: OneDiagnosis
    basis: Basis
    ci: Annotated[bool, Option("Refuse a goal that has no interval; a lone floor has one.", False)]
    apply: Annotated[bool, Option("Store the cut-off; of tied ones, the most sensitive.", False)]


class DiffOptions(Readers, Against, Resampling, Regions, Auditing, total=False):
    metric: Metrics
    diagnosis: Diagnoses
    fail_on: Annotated[Names, Option("Exit 1 if this metric is clearly worse; repeatable.")]
    margin: Annotated[float | None, Option("Exit 1 unless it is clearly worse by less than this.")]


class ErrorsOptions(Selecting, total=False):
    top: Annotated[
        int | None, Option("Only cases with no reference diagnosis in the first K.", metavar="K")
    ]
    diagnosis: OneDiagnosis
    missed_by_all: Annotated[bool, Option("Only the cases that every source got wrong.", False)]
