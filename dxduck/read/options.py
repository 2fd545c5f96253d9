"""The options of reading a file. Their names are the command line's flags and a manifest's keys."""

from typing import Literal

from dxduck.common.messages import DxduckError
from dxduck.options import Options, Texts

Layout = Literal["long", "wide", "list", "matrix", "scores", "binary", "hit-rank"]


class FileOptions(Options):
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    na: Texts = ()
    where: str | None = None


class CaseOptions(FileOptions):
    case: str | None = None
    case_by_order: bool = False
    ignore: Texts = ()
    replace: bool = False


class AttributeOptions(CaseOptions):
    attribute: Texts = ()
    dates: Literal["day-first", "month-first"] | None = None


class CodeOptions(FileOptions):
    column: Texts = ()


class LoadOptions(CaseOptions):
    layout: Layout = "long"
    source: str | None = None
    source_column: Texts = ()
    role: Literal["test", "reference"] | None = None
    absent: Literal["empty", "skip"] | None = None
    only: Texts = ()
    threshold: float | None = None
    top: int | None = None
    diagnosis: Texts = ()
    rank: str | None = None
    score: Texts = ()
    verdict: str | None = None
    label: str | None = None
    positive: Texts = ()
    count: str | None = None
    separator: str | None = None
    blank: Literal["refuse", "no"] = "refuse"
    rank_by_order: bool = False
    lower_is_better: bool = False

    def check(self) -> None:
        """Refuse an option that this layout would ignore."""
        for name, layouts in _LAYOUTS_OF_OPTION.items():
            value = getattr(self, name)
            is_off = value in (type(self).model_fields[name].default, "none", ("none",))
            if not is_off and self.layout not in layouts:
                raise DxduckError(
                    f"--{name.replace('_', '-')} belongs to --layout {' or '.join(layouts)}, "
                    f"not {self.layout}."
                )
        if self.role == "reference" and self.layout == "hit-rank":
            raise DxduckError("A hit-rank file names no diagnoses, so it cannot be a reference.")
        if self.rank_by_order and self.rank not in (None, "none"):
            raise DxduckError("Give --rank or --rank-by-order, not both.")
        if self.case_by_order and self.case not in (None, "none"):
            raise DxduckError("Give --case or --case-by-order, not both.")
        if self.layout in ("long", "list") and max(len(self.diagnosis), len(self.score)) > 1:
            raise DxduckError(f"--layout {self.layout} takes one --diagnosis and one --score.")


_LAYOUTS_OF_OPTION = {
    "diagnosis": ("long", "wide", "list", "matrix", "scores"),
    "only": ("long", "wide", "list", "matrix", "scores", "binary"),
    "rank": ("long", "hit-rank"),
    "score": ("long", "wide", "binary"),
    "verdict": ("long",),
    "rank_by_order": ("long",),
    "label": ("binary",),
    "positive": ("binary",),
    "count": ("binary",),
    "separator": ("list",),
    "blank": ("matrix", "scores"),
}
