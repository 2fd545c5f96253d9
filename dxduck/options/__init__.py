"""Keyword options that check themselves, with errors in the command line's words."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from dxduck.common.messages import DxduckError


def _several(value: object) -> object:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) if isinstance(each, bool) else each for each in values]


Texts = Annotated[tuple[str, ...], BeforeValidator(_several)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"])).replace("_", "-")
            if fault["type"] == "extra_forbidden":
                raise DxduckError(f"There is no option {name!r}. Check its spelling.") from None
            raise DxduckError(f"Option {name!r}: {fault['msg']}.") from None
