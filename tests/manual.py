"""Read and run the fenced examples of the README and docs.

`python tests/manual.py` rewrites the generated pages.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GENERATED = {"views.md": "dictionary", "measures.md": "measures"}


class Example(NamedTuple):
    language: str
    tag: str  # a file's name, or what the example needs
    text: str


def examples(page):
    fences = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    return [Example(*fence) for fence in fences]


def run(page, cli, study, tag=""):
    """Run a page's examples in the demo's folder, and return how many ran."""
    names, n_run = {}, 0
    for example in examples(page):
        if "." in example.tag:
            Path(example.tag).write_text(example.text, encoding="utf-8")
        if example.tag != tag:
            continue
        n_run += 1
        if example.language == "sql":
            assert len(study.sql(example.text)), example.text
        elif example.language == "python":
            exec(example.text, names)
        else:
            for line in example.text.splitlines():
                _command(line, cli)
    return n_run


def _command(line, cli):
    command, _, comment = line.partition("  # ")
    if command.startswith("dxduck "):
        cli.run(command.removeprefix("dxduck "), status=int(comment.startswith("exits 1")))
    else:
        subprocess.run(command, shell=True, check=True)


if __name__ == "__main__":
    for name, command in GENERATED.items():
        page = ROOT / "docs" / name
        introduction = page.read_text("utf-8").partition("\n**")[0]
        arguments = [sys.executable, "-m", "dxduck", command, "--format", "markdown"]
        tables = subprocess.check_output(arguments, encoding="utf-8")
        page.write_text(f"{introduction}\n{tables}", encoding="utf-8")
