"""Refuse the options of a load that its layout would ignore, or that contradict one another."""

from dxduck.common.messages import DxduckError
from dxduck.options.checking import changed
from dxduck.options.declaration import declared
from dxduck.options.preparing import LoadOptions

_LAYOUTS_OF_OPTION = {
    "diagnosis": ("long", "wide", "list", "prose", "matrix", "scores"),
    "only": ("long", "wide", "list", "prose", "matrix", "scores", "binary"),
    "rank": ("long", "hit-rank"),
    "score": ("long", "wide", "binary"),
    "verdict": ("long",),
    "rank_by_order": ("long",),
    "label": ("long", "list", "prose", "binary"),
    "columns": ("long", "list", "prose", "binary", "hit-rank"),
    "positive": ("binary",),
    "negative": ("binary",),
    "count": ("binary",),
    "separator": ("list",),
    "alternatives": ("long", "wide", "list"),
    "blank": ("matrix", "scores"),
}


def refuse_misfits(options: LoadOptions) -> None:
    layout = options["layout"]
    for name, value in changed(LoadOptions, options).items():
        layouts = _LAYOUTS_OF_OPTION.get(name, (layout,))
        if layout not in layouts and value not in ("none", ("none",), ()):
            raise DxduckError(
                f"{declared(LoadOptions)[name].flag} belongs to --layout {' or '.join(layouts)}, "
                f"not {layout}."
            )
    if options["role"] == "reference" and layout == "hit-rank":
        raise DxduckError("A hit-rank file names no diagnoses, so it cannot be a reference.")
    of_members = options["reader"], options["run"], options["columns"], options["each_file"]
    if sum(each is not None for each in of_members) > 1:
        raise DxduckError(
            "Give only one of --reader, --run, --columns and --each-file; "
            "--source-column takes another column."
        )
    if options["alternatives"] is not None and options["alternatives"] in (
        "",
        options["separator"],
    ):
        raise DxduckError("--alternatives needs a separator of its own, such as ';'.")
    if options["rank_by_order"] and tuple(options["rank"]) not in ((), ("none",)):
        raise DxduckError("Give --rank or --rank-by-order, not both.")
    if options["case_by_order"] and options["case"] not in (None, "none"):
        raise DxduckError("Give --case or --case-by-order, not both.")
