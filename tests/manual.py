"""Read and run the fenced examples of the README and docs.

`python tests/manual.py` rewrites the generated pages, and `python tests/manual.py outputs` the
output that the pages quote.
"""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import typer
from helpers import ROOT, Cli

from dxduck.cli import app, help
from dxduck.options.examples import EXAMPLES

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
GENERATED = ["views.md", "measures.md", "commands.md", "simulations.md"]
OUTPUT = "output"  # the tag of what the example above it prints


class Example(NamedTuple):
    language: str
    tag: str  # a file's name, or what the example needs
    text: str


def examples(page):
    fences = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return [Example(*fence) for fence in fences]


def run(page, cli, study, tag="", printed=None):
    """Run a page's examples in the demo's folder, and return how many ran.

    Quoted output must be what the commands print, unless that is to be added to `printed`.
    """
    names, n_run, stdout = {}, 0, ""
    for example in examples(page):
        if "." in example.tag:
            Path(example.tag).write_text(example.text, encoding="utf-8")
        if example.tag == OUTPUT and printed is not None:
            printed.append(stdout)
        elif example.tag == OUTPUT and not tag:
            assert example.text == stdout, "run python tests/manual.py outputs"
        if example.tag != tag:
            continue
        n_run += 1
        if example.language == "sql":
            assert len(study.sql(example.text)), example.text
        elif example.language == "python":
            exec(example.text, names)
        else:
            stdout = "".join(_command(line, cli) for line in example.text.splitlines())
    return n_run


def _command(line, cli):
    command, _, comment = line.partition("  # ")
    if not command.startswith("dxduck "):
        return subprocess.check_output(command, shell=True, encoding="utf-8")
    status = int(comment.startswith("exits 1"))
    return cli.run(command.removeprefix("dxduck "), status=status).stdout


def generated(name):
    """Return what follows a generated page's introduction."""
    if name == "commands.md":
        return _commands()
    if name == "simulations.md":
        return _simulations()
    command = {"views.md": "dictionary", "measures.md": "measures"}[name]
    return Cli().run(f"{command} --format markdown").stdout


def _simulations():
    """Describe the recorded tables anew. Only `simulation.py --write` changes a table."""
    import appendix

    return appendix.body(appendix.recorded())


def _commands():
    tasks = help.commands_by_task(typer.main.get_command(app))
    index = [
        f"**{task}:** " + ", ".join(f"[{each.name}](#{each.name})" for each in commands)
        for task, commands in tasks.items()
    ]
    entries = [part for commands in tasks.values() for each in commands for part in _entry(each)]
    return "\n\n".join([*index, *entries]) + "\n"


def _entry(command):
    def indented(lines):
        return "\n".join(f"    {line}" for line in lines)

    yield f"## {command.name}"
    yield indented([help.usage(command)])
    for text in help.paragraphs(command):
        yield indented(text.splitlines()[1:]) if text.startswith("\b") else text
    yield "For example:"
    yield indented(EXAMPLES[command.name])
    rows = [
        [*entry, title]
        for title, entries in help.sections(command).items()
        for entry in entries
        if not entry.term.startswith(("DB", "--format", "--memory-limit"))  # the introduction's
    ]
    if rows:
        cells = [f"| `{term}` | {_escaped(meaning)} | {title} |" for term, meaning, title in rows]
        yield "\n".join(["| Option | Meaning | Group |", "| --- | --- | --- |", *cells])


def _escaped(text):
    return re.sub(r"[|<*]", r"\\\g<0>", text)


def _rewrite_outputs(page):
    printed = []
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "data/demo", folder, dirs_exist_ok=True)
        run(page, Cli(), None, printed=printed)
    fence = re.compile(rf"(^```text {OUTPUT}\n).*?(?=^```)", re.S | re.M)
    text = fence.sub(lambda found: found[1] + printed.pop(0), page.read_text("utf-8"))
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    sys.path.append(str(ROOT / "benchmarks"))
    for name in GENERATED:
        page = ROOT / "docs" / name
        introduction = page.read_text("utf-8").partition("\n**")[0]
        page.write_text(f"{introduction}\n{generated(name)}", encoding="utf-8")
    if sys.argv[1:] == ["outputs"]:
        for page in PAGES:
            if any(each.tag == OUTPUT for each in examples(page)):
                _rewrite_outputs(page)
