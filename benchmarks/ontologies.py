"""Judging by an ontology, against the time that its parser alone takes."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import pandas as pd
from timing import Bench, Row, within

import dxduck
from dxduck.read.ontologies import read_ontology

_PARSE = "import fastobo, sys; fastobo.load(sys.argv[1], threads=1)"
_SYLLABLES = [a + b + c for a in "bcdghlmnprst" for b in "aeiou" for c in ("", "l", "n", "r")]
_ENDINGS = ["", "", " syndrome", " disease", " deficiency", " type II", " type 1", ", familial"]


def write_ontology(path: Path, n_terms: int) -> None:
    """Shaped like Mondo: 10 synonyms to 3 terms, with definitions and sourced cross-references."""
    random = Random(1)
    words = ["".join(random.choices(_SYLLABLES, k=3)) for _ in range(n_terms // 2)]

    def name() -> str:
        return " ".join(random.choices(words, k=random.randint(2, 4))) + random.choice(_ENDINGS)

    lines = ["format-version: 1.2", "ontology: synthetic"]
    for number in range(n_terms):
        lines += ["", "[Term]", f"id: SYN:{number:07}", f"name: {name()}"]
        lines.append(f'def: "A {name()} with {name()} and {name()}." [PMID:{number}]')
        n_synonyms = 4 if number % 3 == 0 else 3
        lines += [f'synonym: "{name()}" EXACT [OMIM:{number}]' for _ in range(n_synonyms)]
        lines += [f'xref: {to}:{number} {{source="MONDO:equivalentTo"}}' for to in ("OMIM", "MESH")]
        parents = {random.randrange(number // 8, number // 4 + 1) for _ in range(2)} - {number}
        lines += [f"is_a: SYN:{parent:07}" for parent in sorted(parents)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def judged(bench: Bench, path: Path, n_answers: int) -> Iterator[Row]:
    """Lists of five of the file's own names, of which one in ten is changed to an unknown one."""
    random = Random(2)
    terms = [[t.name, *t.synonyms] for t in read_ontology(path).terms if t.name]
    truths, answers = [], []
    for case in range(n_answers // 5):
        listed = random.sample(terms, 5)
        truths.append((case, random.choice([*listed, random.choice(terms)])[0]))
        for rank, names in enumerate(listed, 1):
            text = random.choice(names).title()
            answers.append((case, text if random.random() < 0.9 else f"Atypical {text}", rank))
    (bench.folder / "study.duckdb").unlink(missing_ok=True)
    study = dxduck.open(bench.folder / "study.duckdb")
    columns = ["case_id", "diagnosis", "rank"]
    study.load(pd.DataFrame(truths, columns=columns[:2]), source="truth", role="reference")
    study.load(pd.DataFrame(answers, columns=columns), source="model")
    parse = min(bench.python("-c", _PARSE, path).processor_seconds for _ in bench.repeats(2))
    command = "judge", study.path, "--ontology", path, "--credit", "both"
    run = min((bench.dxduck(*command) for _ in bench.repeats(2)), key=lambda r: r.processor_seconds)
    work = f"**Ontology** of {len(terms):,} terms: `judge` on {n_answers:,} answers"
    work += f", processor time, in {run.gigabytes:.2f} GB"
    yield within(work, run.processor_seconds, "fastobo's parsing alone", parse)


def ontology(bench: Bench) -> Iterator[Row]:
    path = bench.folder / "synthetic.obo"
    write_ontology(path, bench.size(60_000, 100))
    yield from judged(bench, path, bench.size(20_000, 50))
