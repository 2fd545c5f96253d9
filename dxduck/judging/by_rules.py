"""Let the built-in rules judge a study."""

from collections.abc import Sequence
from itertools import product, starmap

import pandas as pd

from dxduck.common.progress import working
from dxduck.db.database import Database
from dxduck.judging.offline import add_rows, outcome, settle_consensus
from dxduck.judging.rules import rule_joining, same_names
from dxduck.store import judges
from dxduck.store.file import StudyFile

RULES = "rules"


def judge_by_rules(file: StudyFile) -> pd.DataFrame:
    with file.locked() as database:
        with file.change(database):
            judges.register(database, RULES, "rules")
            _store_respellings(database)
            settle_consensus(database)
            pairs = database.query("judging.pairs", judge=RULES)
            with working("Judging"):
                notes = pd.Series(_rules(pairs), dtype="str")
            joined = pairs.assign(is_match=True, note=notes).dropna(subset="note")
            judges.add_rulings(database, RULES, joined, replace=True)
            database.run("judging.date", judge=RULES)
        return outcome(database, RULES, len(pairs), len(joined))


def _store_respellings(database: Database) -> None:
    """Wrong answers are joined too, or a vote would pool only the right ones."""
    terms = {text: term for _, term, text, *_ in database.run("ontology.terms")}
    sets = (names for names in same_names(terms) if len(names) > 1)
    database.run("ontology.forget_rules")
    rows = [(terms[name], number) for number, names in enumerate(sets) for name in names]
    add_rows(database, "respellings", rows)


def _rules(pairs: pd.DataFrame) -> list[str | None]:
    """An alias has two names: its own text, and the label of its code."""
    columns = ["listed_unaliased", "reference_unaliased", "listed_name", "reference_name"]
    return [
        _first_rule((listed, label), (reference, its_label))
        for listed, reference, label, its_label in pairs[columns].to_numpy().tolist()
    ]


def _first_rule(listed: Sequence[str], references: Sequence[str]) -> str | None:
    rules = starmap(rule_joining, dict.fromkeys(product(listed, references)))
    return next(filter(None, rules), None)
