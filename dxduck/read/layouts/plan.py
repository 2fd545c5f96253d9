"""What every layout returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

NUMBER_REMEDY = "Correct it, or name what means blank with --na."


@dataclass(frozen=True)
class Plan:
    """What a layout found in the header, and how it stages the rows."""

    stage: Callable[[], object]
    has_ranks: bool = False
    has_scores: bool = False
    blank_is_case: bool = True
    columns: list[str] = field(default_factory=list)  # the only diagnoses it assesses
    implied_reference: str | None = None
