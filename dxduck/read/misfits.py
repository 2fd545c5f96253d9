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
    "label": ("binary",),
    "positive": ("binary",),
    "count": ("binary",),
    "separator": ("list",),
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
    if options["reader"] is not None and options["run"] is not None:
        raise DxduckError("Give --reader or --run, not both; --source-column takes the other.")
    if options["rank_by_order"] and options["rank"] not in (None, "none"):
        raise DxduckError("Give --rank or --rank-by-order, not both.")
    if options["case_by_order"] and options["case"] not in (None, "none"):
        raise DxduckError("Give --case or --case-by-order, not both.")
    if (
        layout in ("long", "list", "prose")
        and max(len(options["diagnosis"]), len(options["score"])) > 1
    ):
        raise DxduckError(f"--layout {layout} takes one --diagnosis and one --score.")
