"""Check the options that a caller gives, and fill in the defaults of the others."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from dxduck.common.docstrings import documented
from dxduck.common.messages import DxduckError, gathering_notes, quoted
from dxduck.options.declaration import REQUIRED, Declared, declared, parameters_and_options

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Options = TypeVar("Options")


class UnknownOptionError(DxduckError, TypeError):
    """Bad input, and also what Python raises for an unknown keyword."""


def checked(method: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Hand a method its `**options`, checked, and list them in its signature and docstring."""
    explicit, options = parameters_and_options(method)
    assert options is not None
    explicit_names = {parameter.name for parameter in explicit}

    @wraps(method)
    def run(*arguments: Any, **keywords: Any) -> Any:
        given = {name: keywords.pop(name) for name in keywords.keys() - explicit_names}
        with gathering_notes():
            return method(*arguments, **keywords, **settled(options, given))

    expanded = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=each.option.default, annotation=each.hint
        )
        for name, each in declared(options).items()
    ]
    vars(run)["__signature__"] = inspect.signature(method).replace(
        parameters=[*explicit, *expanded]
    )
    run.__doc__ = documented(method, options)
    return run


def settled(options: type[Options], given: Mapping[str, object]) -> Options:
    """Return a value for every option. None stands for one that is not given."""
    known = declared(cast(type, options))
    for name in sorted(given.keys() - known.keys()):
        if given[name] is not None:
            raise UnknownOptionError(f"There is no option {quoted(name)}. Check its spelling.")
    return cast(Options, {name: _value(each, given.get(name)) for name, each in known.items()})


def changed(options: type, values: Mapping[str, object]) -> dict[str, object]:
    """Return the options that differ from their defaults."""
    defaults = {name: each.option.default for name, each in declared(options).items()}
    return {name: values[name] for name, default in defaults.items() if values[name] != default}


def picked(record: Callable[..., Returned], options: Mapping[str, object]) -> Returned:
    """Make a record, such as an Inference, from the options that have its fields' names."""
    fields = inspect.signature(record).parameters
    return record(**{name: value for name, value in options.items() if name in fields})


def _value(each: Declared, value: object) -> object:
    default = each.option.default
    if value is None and default is REQUIRED:
        raise DxduckError(f"{each.flag} is missing.")
    if value is None or (type(value) is type(default) and value == default):
        return default
    if type(value) is each.kind or (isinstance(value, str) and value in each.choices):
        return value
    from pydantic import ConfigDict, TypeAdapter, ValidationError  # slow to import

    try:
        adapter = TypeAdapter[object](each.hint, config=ConfigDict(coerce_numbers_to_str=True))
        return adapter.validate_python(_several(each, value) if each.item_kind else value)
    except ValidationError as error:
        fault = error.errors()[0]
        raise DxduckError(f"{each.flag}: {fault['msg']}, not {quoted(fault['input'])}.") from None


def _several(each: Declared, value: object) -> tuple[object, ...]:
    if isinstance(value, str):
        return tuple(filter(None, value.split(","))) if each.item_kind is float else (value,)
    values = value if isinstance(value, Iterable) else [value]
    # A label may well be True, which is no number to pydantic.
    return tuple(str(item) if isinstance(item, bool) else item for item in values)
