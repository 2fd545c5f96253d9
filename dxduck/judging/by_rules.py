"""Let the built-in rules judge a study."""

from collections.abc import Sequence
from itertools import product, starmap

import pandas as pd

from dxduck.common.messages import counted, log
from dxduck.common.progress import working
from dxduck.judging.rules import rule_joining
from dxduck.store import judges
from dxduck.store.file import StudyFile

RULES = "rules"


def judge_by_rules(file: StudyFile) -> pd.DataFrame:
    with file.locked() as database:
        with file.change(database):
            judges.register(database, RULES, "rules")
            pairs = database.query("judging.pairs", judge=RULES)
            with working("Judging"):
                notes = pd.Series(_rules(pairs), dtype="str")
            joined = pairs.assign(is_match=True, note=notes).dropna(subset="note")
            judges.add_rulings(database, RULES, joined, replace=True)
            database.run("judging.date_rules")
        n_hits = database.value("judging.hits", judge=RULES)
    log.info(
        "The rules joined %s of %s, which adds %s.",
        f"{len(joined):,}",
        counted(len(pairs), "unmatched pair"),
        counted(n_hits, "hit"),
    )
    counts = {"n_pairs": len(pairs), "n_matches": len(joined), "n_hits": n_hits, "n_unanswered": 0}
    return pd.DataFrame([{"judge": RULES, **counts}])


def _rules(pairs: pd.DataFrame) -> list[str | None]:
    """An alias has two names: its own text, and the label of its code."""
    columns = ["listed_own_name", "reference_own_name", "listed_name", "reference_name"]
    return [
        _first_rule((listed, label), (reference, its_label))
        for listed, reference, label, its_label in pairs[columns].to_numpy().tolist()
    ]


def _first_rule(listed: Sequence[str], references: Sequence[str]) -> str | None:
    rules = starmap(rule_joining, dict.fromkeys(product(listed, references)))
    return next(filter(None, rules), None)
