"""The options of `plan`, which gives the cases that a study needs."""

from typing import Annotated, TypedDict

from dxduck.options.declaration import Names, Option, Texts
from dxduck.options.shared import Confidence, OneDiagnosis, Selecting

POWER = 0.8


class Aim(Confidence, total=False):
    margin: Annotated[float | None, Option("Half the interval's width, such as 0.05.")]
    difference: Annotated[float | None, Option("The lead over another source, on the same cases.")]
    claim: Annotated[Texts, Option("To be shown, as `dxduck claims` tests it; repeatable.", ())]
    power: Annotated[float, Option("The chance to reach that margin, lead or claim.", POWER)]


class Expected(TypedDict, total=False):
    sensitivity: Annotated[float | None, Option("The sensitivity that you expect.")]
    specificity: Annotated[float | None, Option("The specificity that you expect.")]
    proportion: Annotated[float | None, Option("A share of all cases, such as top-1 accuracy.")]
    auc: Annotated[float | None, Option("The AUC that you expect.")]
    prevalence: Annotated[float | None, Option("The share of cases with the diagnosis.")]
    discordant: Annotated[
        float | None,
        Option("The share that just one source gets right; by default as if unrelated."),
    ]
    correlation: Annotated[
        float | None, Option("Of two sources' scores, in a class; by default 0.")
    ]
    cluster_size: Annotated[float | None, Option("Mean cases per cluster, such as per patient.")]
    icc: Annotated[float | None, Option("The correlation of two cases in one cluster.")]


class StatedOptions(Aim, Expected):
    pass


class PilotOptions(Selecting, total=False):
    metric: Annotated[Names, Option("Repeatable; by default top1, or a classifier's three.")]
    diagnosis: OneDiagnosis
    cluster: Annotated[
        str | None,
        Option("The case attribute that holds the pilot's clusters.", metavar="ATTRIBUTE"),
    ]
    readers: Annotated[
        int | None, Option("The new study's readers or runs; by default as many as the pilot's.")
    ]


class PlanOptions(StatedOptions, PilotOptions):
    pass
