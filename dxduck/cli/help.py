"""A command's help, as plain sections that --help and the manual's reference both print."""

from collections.abc import Iterator, Mapping
from inspect import cleandoc
from typing import Any, NamedTuple

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from dxduck.options import analysing, planning, preparing, shared
from dxduck.options.declaration import declared
from dxduck.options.examples import EXAMPLES

ARGUMENTS, OPTIONS = "Arguments", "Options"
_EVERYDAY = ("demo", "evaluate", "load", "summary", "compare", "errors", "report")
# A command that takes all the options of one of these lists them under its title.
_GROUPS = {
    preparing.Naming: "Sources",
    preparing.EntryColumns: "Layout and columns",
    preparing.Labels: "Labels and results of --layout binary",
    preparing.LoadedCases: "Cases",
    preparing.CaseColumns: "Cases",
    preparing.Cut: "Usual output",
    preparing.SetOptions: "How it is scored",
    preparing.FileOptions: "Reading the file",
    analysing.GoalOptions: "Goal",
    planning.Aim: "Goal",
    planning.Expected: "What you expect",
    planning.PilotOptions: "From a pilot study",
    shared.Selecting: "What is scored",
    shared.Against: "What is scored",
    shared.Restricting: "What is scored",
    analysing.Estimating: "Intervals",
    shared.Resampling: "Intervals",
    shared.Clustering: "Intervals",
    shared.Confidence: "Intervals",
    analysing.Grouping: "Subgroups",
    analysing.Averaging: "Readers and runs",
}


class Entry(NamedTuple):
    term: str
    meaning: str


def titles(options: type) -> dict[str, str]:
    """Return the section of each option that has one."""
    found: dict[str, str] = {}
    for group, title in _GROUPS.items():
        if group is not options and declared(group).items() <= declared(options).items():
            found = dict.fromkeys(declared(group), title) | found
    return found


def sections(command: Any) -> dict[str, list[Entry]]:
    """Return the arguments, the command's own options, and then each group of others."""
    found: dict[str, list[Entry]] = {ARGUMENTS: [], OPTIONS: []}
    for each in command.params:
        if isinstance(each, TyperArgument) and each.help:
            found[ARGUMENTS].append(Entry(str(each.metavar).strip("[]"), each.help))
        elif isinstance(each, TyperOption):
            found.setdefault(each.rich_help_panel or OPTIONS, []).append(_entry(each))
    return {title: entries for title, entries in found.items() if entries}


def usage(command: Any) -> str:
    arguments = [str(each.metavar) for each in command.params if isinstance(each, TyperArgument)]
    return " ".join(["dxduck", command.name, *arguments, "[OPTIONS]"])


def paragraphs(command: Any) -> list[str]:
    """Return the description. A paragraph that starts with \\b is a table, and keeps its lines."""
    return cleandoc(command.help).split("\n\n")


def commands_by_task(root: Any) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for command in root.commands.values():
        found.setdefault(command.rich_help_panel, []).append(command)
    return found


def _entry(option: TyperOption) -> Entry:
    term = " / ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    meaning = [option.help or ""]
    if not option.is_flag:
        term += f" {option.metavar or option.opts[0].rpartition('-')[2].upper()}"
        if choices := option.type_descriptor.choices:
            meaning.append(f"One of: {' | '.join(choices)}.")
        if option.required:
            meaning.append("Required.")
        elif option.default is not None:
            meaning.append(f"Default: {option.default}.")
    if option.envvar:
        meaning.append(f"Or set {option.envvar}.")
    return Entry(term, " ".join(meaning))


def _write(formatter: Any, line: str, command: Any, parts: Mapping[str, list[Entry]]) -> None:
    formatter.write(f"Usage: {line}\n\n")
    with formatter.indentation():
        formatter.write_text("\n\n".join(paragraphs(command)))
    if examples := EXAMPLES.get(command.name):
        with formatter.section("Example"):
            formatter.write("".join(f"  {each}\n" for each in examples))
    for title, entries in parts.items():
        with formatter.section(title):
            formatter.write_dl(entries)


class HelpedCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write(formatter, usage(self), self, sections(self))


class HelpedGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        parts = dict(self._tasks()) | sections(self)
        _write(formatter, "dxduck COMMAND [ARGUMENTS] [OPTIONS]", self, parts)

    def _tasks(self) -> Iterator[tuple[str, list[Entry]]]:
        width = max(map(len, self.commands))
        everyday = [self.commands[name] for name in _EVERYDAY if name in self.commands]
        others = {
            task: [each for each in commands if each not in everyday]
            for task, commands in commands_by_task(self).items()
        }
        for task, commands in {"Everyday commands": everyday, **others}.items():
            entries = [Entry(str(each.name).ljust(width), paragraphs(each)[0]) for each in commands]
            if entries:
                yield task, entries
