"""docs/simulations.md: an introduction, then each family's description and latest results."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from scenarios.families import FAMILIES, RESAMPLES

from dxduck.present.cells import Block
from dxduck.present.formats import to_markdown

PAGE = Path(__file__).parents[1] / "docs/simulations.md"
_COMMAND = "    python benchmarks/simulation.py --only "


def results(name: str, studies: int, resamples: int, tables: Iterable[Block]) -> str:
    """Return the tables, under the command that makes them."""
    command = f"{_COMMAND}{shlex.quote(name)} --studies {studies}"
    if resamples != RESAMPLES:
        command += f" --resamples {resamples}"
    n_studies = FAMILIES[name].multiple * studies
    error = 100 * (0.05 * 0.95 / n_studies) ** 0.5
    size = f"{n_studies:,} studies a scenario. A rate of 5% has a standard error of {error:.1f}."
    return "\n\n".join([command, size, *map(to_markdown, tables)])


def recorded() -> dict[str, str]:
    """Return the results that the page holds, by family."""
    found = re.findall(rf"^{_COMMAND}.*?(?=^## |\Z)", PAGE.read_text("utf-8"), re.M | re.S)
    return {shlex.split(text.splitlines()[0])[3]: text.rstrip() for text in found}


def body(by_family: dict[str, str]) -> str:
    """Return what follows the page's introduction."""
    families = {name: family for name, family in FAMILIES.items() if name in by_family}
    index = ", ".join(f"[{each.heading}](#{_anchor(each.heading)})" for each in families.values())
    sections = (
        f"## {family.heading}\n\n{family.about.strip()}\n\n{by_family[name]}"
        for name, family in families.items()
    )
    return "\n\n".join([f"**Contents:** {index}", *sections]) + "\n"


def write(name: str, new_results: str) -> None:
    introduction = PAGE.read_text("utf-8").partition("\n**")[0]
    PAGE.write_text(f"{introduction}\n{body(recorded() | {name: new_results})}", encoding="utf-8")


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
