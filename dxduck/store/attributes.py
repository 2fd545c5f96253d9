"""The attributes that a study's cases have."""

from dataclasses import dataclass

from dxduck.common.messages import DxduckError, listed, quoted
from dxduck.db.engine import Engine


@dataclass(frozen=True)
class Attribute:
    attribute: str
    kind: str  # text, number, date or unclear date
    n_values: int

    def require_clear(self) -> None:
        if self.kind == "unclear date":
            raise DxduckError(
                f"The dates of {quoted(self.attribute)} could put the day or the month first. "
                "Load them again with --dates day-first or --dates month-first."
            )


def all_attributes(engine: Engine) -> list[Attribute]:
    return engine.typed(Attribute, "subgroups.attributes")


def find_attribute(engine: Engine, name: str) -> Attribute:
    known = all_attributes(engine)
    for each in known:
        if each.attribute.casefold() == name.strip().casefold():
            return each
    raise DxduckError(
        f"The cases have no attribute {quoted(name)}; they have "
        f"{listed(each.attribute for each in known)}. `dxduck cases` loads attributes."
    )
