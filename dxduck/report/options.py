"""The options of `report` and `plot`."""

from dxduck.options import Options, Texts


class ReportOptions(Options):
    title: str | None = None
    source: Texts = ()
    reference: str | None = None
    diagnosis: str | None = None
    by: Texts = ()
    bins: tuple[float, ...] = ()
    period: str | None = None
    diff: tuple[str, str] | None = None
    case_ids: bool = False
    cost_fn: float = 1
    cost_fp: float = 1
    cluster: str | None = None
    level: float = 0.95
    seed: int = 0
