"""Where a step of sql/derive has nothing to do, or a quicker form that gives the same rows."""

from typing import NamedTuple

from dxduck.common.resources import statement
from dxduck.db.database import Database


class Shortcut(NamedTuple):
    """Names blocks of sql/statements/shortcuts.sql."""

    when: tuple[str, ...]  # questions that must all hold; they keep their first answer
    instead: str | None = None  # None: the step would give no row


CREDITED_STAGE = -1
_FOLDED = ("is_folded",)  # then views stand for the tables of these steps
_NO_PAIRS = Shortcut(("no_pairs",))
_NO_CREDIT = Shortcut(("no_credit",))
_NO_COHORTS = Shortcut(("no_cohorts",))
# By step and stage. The first that holds is taken.
SHORTCUTS = {
    ("cases", 0): [Shortcut(_FOLDED, "attributed_cases")],
    ("source_spellings", 0): [Shortcut(_FOLDED, "folded_spellings")],
    ("relatives", 0): [Shortcut(("no_relatives",))],
    ("assessed", 0): [Shortcut(("no_scopes",))],
    ("coverage", 0): [Shortcut(_FOLDED)],
    ("indeterminates", 0): [Shortcut(("no_indeterminates",))],
    ("entries", 0): [
        Shortcut(_FOLDED, "folded_sides"),
        Shortcut(("lists_are_single",), "given_entries"),
        Shortcut(("no_list_follows_scores", "distinct_ranks", "distinct_entries"), "given_entries"),
        Shortcut(("lists_follow_scores",), "merged_entries"),
    ],
    ("meanings", 0): [Shortcut(("no_judges",))],
    ("answer_items", 0): [_NO_PAIRS, Shortcut(("no_answers",))],
    ("answer_opinions", 0): [Shortcut(("no_answer_rulings",))],
    ("opinions", CREDITED_STAGE): [_NO_CREDIT],
    ("credits", CREDITED_STAGE): [_NO_CREDIT],
    ("decisions", CREDITED_STAGE): [_NO_CREDIT],
    ("entries", CREDITED_STAGE): [_NO_CREDIT],
    ("pair_cases", 0): [Shortcut(_FOLDED), _NO_PAIRS],
    ("caveats", 0): [_NO_PAIRS, Shortcut(("all_is_scored",))],
    ("cohort_caveats", 0): [_NO_COHORTS],
    ("pairs", 0): [_NO_PAIRS],
    ("judged", 0): [Shortcut(_FOLDED), _NO_PAIRS],
    ("cohort_judged", 0): [_NO_COHORTS],
    ("case_grades", 0): [Shortcut(("no_grades",))],
}


class Shortcuts:
    """Serves one refresh, and asks each question once."""

    def __init__(self, database: Database, is_folded: bool) -> None:
        self._database = database
        self._answers = {"is_folded": is_folded}

    def sql(self, step: str, stage: int) -> str | None:
        """Return what to run in place of a step, perhaps nothing; None if no shortcut holds."""
        for shortcut in SHORTCUTS.get((step, stage), ()):
            if all(map(self._holds, shortcut.when)):
                return statement(f"shortcuts.{shortcut.instead}") if shortcut.instead else ""
        return None

    def _holds(self, question: str) -> bool:
        if question not in self._answers:
            name = f"shortcuts.{question}"
            is_of_hashes = question.startswith("distinct_")
            self._answers[question] = (
                not self._database.may_repeat(name) if is_of_hashes else self._database.value(name)
            )
        return self._answers[question]
