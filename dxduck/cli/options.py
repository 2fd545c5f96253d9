"""Flags that several commands take."""

from typing import Annotated, Literal

from typer import Option

from dxduck.common.messages import DxduckError, quoted

Format = Annotated[
    Literal["table", "csv", "json", "markdown", "latex"],
    Option("--format", help="csv and json hold every column, unrounded."),
]
Sources = Annotated[list[str] | None, Option(help="Only this test source; repeatable.")]
Reference = Annotated[str | None, Option(help="Only this reference.")]
Diagnosis = Annotated[str | None, Option(help="One diagnosis, not the whole lists.")]
Diagnoses = Annotated[list[str] | None, Option(help="This diagnosis; repeatable.")]
EachDiagnosis = Annotated[bool, Option("--each-diagnosis", help="A row for every diagnosis.")]
Metrics = Annotated[
    list[str] | None,
    Option(
        help="Repeatable: sensitivity, specificity, ppv, comprehensiveness, relevance, "
        "relevance_with_empty, mrr, topK, primary_topK, auc, macro_auc; with --diagnosis also "
        "accuracy, npv, f1, average_precision."
    ),
]
Basis = Annotated[
    Literal["score", "rank"] | None, Option(help="Walk down scores (if there are any) or ranks.")
]

Ci = Annotated[bool, Option("--ci", help="Add confidence intervals.")]
Level = Annotated[float, Option(help="The confidence level.")]
Cluster = Annotated[str | None, Option(help="The case attribute whose values are resampled.")]
Seed = Annotated[int, Option(help="The same seed gives the same numbers.")]
Resamples = Annotated[int, Option(help="How many bootstrap resamples.")]
Alternative = Annotated[
    Literal["two-sided", "greater", "less"], Option(help="greater: is A above B?")
]

By = Annotated[str | None, Option(help="Split the cases by this attribute.")]
Bins = Annotated[str | None, Option(help="Where groups of a number start, such as 40,65.")]
Period = Annotated[
    Literal["year", "quarter", "month", "week", "day"] | None, Option(help="Groups of a date.")
]

Sheet = Annotated[str | None, Option(help="The sheet of a workbook that has several.")]
Encoding = Annotated[str | None, Option(help="If not UTF-8, UTF-16 or Windows-1252.")]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark, where unclear.")]
Na = Annotated[list[str] | None, Option(help="Text that means blank; repeatable.")]
Where = Annotated[str | None, Option(help="Keep only these rows, such as \"site = 'A'\".")]
Case = Annotated[str | None, Option(help="The column of case ids.")]
CaseByOrder = Annotated[bool, Option("--case-by-order", help="Number the cases by row.")]
Ignore = Annotated[list[str] | None, Option(help="A column to leave out; repeatable.")]
Role = Annotated[Literal["test", "reference"] | None, Option(help="A new source is a test source.")]
Absent = Annotated[
    Literal["empty", "skip"] | None,
    Option(help="A case it does not name: a miss (lists), or left out (references, binary)."),
]
Only = Annotated[list[str] | None, Option(help="It assesses only this diagnosis; repeatable.")]
Threshold = Annotated[float | None, Option(help="The usual output needs at least this score.")]
Top = Annotated[int | None, Option(help="The usual output needs at most this rank.")]


def edges(bins: str | None) -> list[float]:
    try:
        return [float(edge) for edge in bins.split(",")] if bins else []
    except ValueError:
        raise DxduckError(f"--bins {quoted(bins)}: give numbers, such as 40,65.") from None
