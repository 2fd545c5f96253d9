"""A declared option as a flag of the command line."""

from inspect import Parameter
from typing import Annotated, Any

import typer

from dxduck.options.declaration import Declared


def flag(each: Declared, section: str | None) -> Parameter:
    kind: Any = each.kind
    default = each.option.default
    if each.item_kind:  # numbers come in one flag, with commas between them
        kind = str if each.item_kind is float else list[str]
        default = None
    # A switch that is off by default needs no --no- form.
    names = [each.flag] if default is False else []
    option = typer.Option(
        *names, help=each.option.help, metavar=_metavar(each), rich_help_panel=section
    )
    return Parameter(
        each.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def _metavar(each: Declared) -> str | None:
    """With none, the help shows the flag's last word."""
    by_kind = {int: "N", float: "NUMBER"}
    return each.option.metavar or ("CHOICE" if each.choices else by_kind.get(each.kind))
