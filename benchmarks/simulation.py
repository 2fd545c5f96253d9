"""Do the default tests hold their level, and the intervals their coverage?

    python benchmarks/simulation.py [--studies 400] [--resamples 100] [--only lists] [--write]

Studies are synthetic and seeded. Every metric in the registry runs through the functions that
`compare` and `--ci` call. `--only` takes a family of scenarios, or a scenario's title. `--write`
replaces each family's section of docs/simulations.md as soon as that family ends.
"""

from concurrent.futures import ProcessPoolExecutor

import appendix
import typer
from scenarios.families import FAMILIES, RESAMPLES, Run, titles


def chosen(only: list[str], write: bool) -> dict[str, list[str]]:
    """Return the families to run, each with the titles of its scenarios to run."""
    every_title = {title for name in FAMILIES for title in titles(name)}
    for word in only:
        if word not in FAMILIES and (write or word not in every_title):
            fault = "--write needs a whole family" if word in every_title else "it is unknown"
            raise typer.BadParameter(
                f"--only {word!r}: {fault}. Choose from {', '.join(FAMILIES)}."
            )
    found = {}
    for name in FAMILIES:
        if not only or name in only:
            found[name] = titles(name)
        elif some := [title for title in titles(name) if title in only]:
            found[name] = some
    return found


def main(
    studies: int = 400,
    resamples: int = RESAMPLES,
    only: list[str] | None = None,
    write: bool = False,
) -> None:
    with ProcessPoolExecutor() as pool:
        for name, its_titles in chosen(only or [], write).items():
            family = FAMILIES[name]
            run = Run(pool, name, family.multiple * studies, resamples, its_titles)
            results = appendix.results(name, studies, resamples, family.tables(run))
            typer.echo(f"## {family.heading}\n\n{results}\n")
            if write:
                appendix.write(name, results)


if __name__ == "__main__":
    typer.run(main)
