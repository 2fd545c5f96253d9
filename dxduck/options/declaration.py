"""How an option is declared: a key of a TypedDict, as `Annotated[its type, Option(...)]`."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

REQUIRED = inspect.Parameter.empty  # as a default
FilePath = str | PathLike[str]
# Repeatable options. One value needs no list around it.
Texts = Sequence[str]
Names = Sequence[str] | None  # where None differs from none at all


@dataclass(frozen=True)
class Option:
    help: str
    default: object = None
    metavar: str | None = None


@dataclass(frozen=True)
class Declared:
    name: str
    hint: Any
    option: Option

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def kind(self) -> Any:
        """The type of a value that is given."""
        if get_origin(self.hint) not in (Union, UnionType):
            return self.hint
        return next(each for each in get_args(self.hint) if each is not NoneType)

    @property
    def item_kind(self) -> Any:
        """The type of each value of a repeatable option; None for any other."""
        return get_args(self.kind)[0] if get_origin(self.kind) is Sequence else None

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


@cache
def declared(options: type) -> dict[str, Declared]:
    hints = get_type_hints(options, include_extras=True)
    return {name: Declared(name, *get_args(hint)) for name, hint in hints.items()}


def parameters_and_options(
    function: Callable[..., object],
) -> tuple[list[inspect.Parameter], type | None]:
    """Return a function's own parameters, and the TypedDict that its `**options` unpacks."""
    *explicit, last = inspect.signature(function).parameters.values()
    if last.kind is not last.VAR_KEYWORD:
        return [*explicit, last], None
    return explicit, get_args(last.annotation)[0]
