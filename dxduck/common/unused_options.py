"""Options that a command takes, but that cannot apply to what it was asked for."""

from collections.abc import Collection, Mapping

from dxduck.common.messages import DxduckError, log
from dxduck.common.option_checks import changed
from dxduck.options.declaration import declared


def refuse_unused(
    kind: type, options: Mapping[str, object], names: Collection[str], reason: str
) -> None:
    """For options without which the result would pass for the one that was asked for."""
    if flags := _given(kind, options, names):
        raise DxduckError(f"{flags} cannot apply: {reason}.")


def note_unused(
    kind: type, options: Mapping[str, object], names: Collection[str], reason: str
) -> None:
    """For options without which the result is still right, so that a script keeps working."""
    if flags := _given(kind, options, names):
        log.warning("Ignored %s: %s.", flags, reason)


def _given(kind: type, options: Mapping[str, object], names: Collection[str]) -> str:
    return ", ".join(declared(kind)[name].flag for name in changed(kind, options) if name in names)
