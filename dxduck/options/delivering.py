"""The options of the commands that hand a study on."""

from typing import Annotated, Literal, TypedDict

from dxduck.options.declaration import REQUIRED, Option, Texts
from dxduck.options.shared import (
    Auditing,
    Banding,
    Causes,
    OneDiagnosis,
    Ordering,
    Readers,
    Regions,
    Resampling,
    Restricting,
    Selecting,
)

Plan = Annotated[
    float | None,
    Option("Add the cases that a further study needs for this margin.", metavar="MARGIN"),
]


class ReportOptions(
    Readers, Selecting, Resampling, Banding, Regions, Auditing, Ordering, Causes, total=False
):
    """Those of `report` and of `plot`, which draws one of the report's figures."""

    by: Annotated[Texts, Option("Subgroups; repeatable. By default those with few values.", ())]
    cost_fn: Annotated[float, Option("The cost of a missed case, in the cost figure.", 1)]
    cost_fp: Annotated[float, Option("The cost of a false alarm, in the cost figure.", 1)]
    diagnosis: OneDiagnosis
    measure: Annotated[
        str | None, Option("The measure in the frontier figure, such as cost.", metavar="NAME")
    ]
    title: Annotated[str | None, Option("By default the study's name.")]
    diff: Annotated[
        tuple[str, str] | None, Option("Add what changed between two.", metavar="OLD NEW")
    ]
    plan: Plan
    case_ids: Annotated[bool, Option("Name cases in the report, and list each error.", False)]
    claim: Annotated[Texts, Option("Open with this, as `dxduck claims` tests it; repeatable.", ())]


class PublishOptions(Restricting, Resampling, Banding, Auditing, total=False):
    parquet: Annotated[bool, Option("Write a folder of Parquet files.", False)]
    cases: Annotated[bool, Option("--no-cases leaves out everything at case level.", True)]
    by: Annotated[
        Texts, Option("Subgroups; repeatable. By default the attributes with few groups.", ())
    ]
    subgroups: Annotated[bool, Option("--no-subgroups saves the time of their intervals.", True)]
    bands: Annotated[
        Texts, Option("One number's own --bins, such as age=40,65; repeatable.", (), "NAME=EDGES")
    ]
    reference: Annotated[str | None, Option("The star's reference; by default the first loaded.")]
    plan: Plan
    star_rows: Annotated[
        int, Option("Past this many facts, rare diagnoses are added together.", 10_000_000)
    ]


class ExportOptions(TypedDict, total=False):
    dialect: Annotated[Literal["postgres", "spark"], Option("The engine.", REQUIRED)]
    schema_only: Annotated[
        bool, Option("Empty input tables, and the SQL from them to metrics.", False)
    ]
