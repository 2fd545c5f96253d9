"""Options that commands of several kinds take."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from dxduck.options.declaration import Names, Option

LEVEL, SEED, RESAMPLES = 0.95, 0, 2000

OneDiagnosis = Annotated[str | None, Option("One diagnosis, by name, code or alias.")]
Cluster = Annotated[
    str | None, Option("The case attribute whose values are resampled.", metavar="ATTRIBUTE")
]
Seed = Annotated[int, Option("The same seed gives the same numbers.", SEED)]
Resamples = Annotated[int, Option("How many bootstrap resamples.", RESAMPLES)]


class Restricting(TypedDict, total=False):
    where: Annotated[
        str | None,
        Option(
            'Only the cases whose attributes meet this, such as "age >= 18".', metavar="CONDITION"
        ),
    ]
    judge: Annotated[Names, Option("Score by this judge alone; repeatable.", metavar="NAME")]


class Against(Restricting, total=False):
    reference: Annotated[str | None, Option("Only this reference.")]


class Selecting(Against, total=False):
    source: Annotated[Names, Option("Only this test source; repeatable.")]


class Auditing(TypedDict, total=False):
    audit: Annotated[
        str | None,
        Option(
            "Correct the other judges by this one's random sample. A,B adds B's adjudications.",
            metavar="JUDGE",
        ),
    ]


class Banding(TypedDict, total=False):
    bins: Annotated[Sequence[float], Option("Where groups of a number start, such as 40,65.", ())]
    period: Annotated[
        Literal["year", "quarter", "month", "week", "day"] | None, Option("Groups of a date.")
    ]


class Regions(TypedDict, total=False):
    specificity_from: Annotated[
        float | None, Option("Add the partial AUC from this specificity up, such as 0.85.")
    ]
    at_specificity: Annotated[float | None, Option("Add the sensitivity at this specificity.")]
    at_sensitivity: Annotated[float | None, Option("Add the specificity at this sensitivity.")]


class Causes(TypedDict, total=False):
    causes: Annotated[
        Literal["guess", "yes", "no"],
        Option("Show the measures of causes of death? The reference's name is the guess.", "guess"),
    ]


class Confidence(TypedDict, total=False):
    level: Annotated[float, Option("The confidence level.", LEVEL)]
    seed: Seed


class Clustering(Confidence, total=False):
    cluster: Cluster


class Resampling(Clustering, total=False):
    resamples: Resamples


class Ordering(TypedDict, total=False):
    in_order: Annotated[bool, Option("Stop at the first claim that is not shown.", False)]


class Readers(TypedDict, total=False):
    fixed_readers: Annotated[
        bool, Option("Infer about these readers or runs alone, not others like them.", False)
    ]
