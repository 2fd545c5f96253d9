"""What a model rules on: pairs of names, or whole answers. All else about a run is the same."""

from collections.abc import Sequence
from typing import Any, Protocol

import pandas as pd

from dxduck.common.messages import counted, log, quoted
from dxduck.db.database import Database
from dxduck.judging.journal import Ruling
from dxduck.judging.question import ANSWER_FORMAT, ANSWER_PROMPT, FORMAT, PROMPT, Question
from dxduck.judging.replies import Verdict, read_ranking, read_verdict
from dxduck.store import answer_rulings, judges


class Subject(Protocol):
    noun: str
    key: str  # of the judged text in the message
    suffix: str  # of its judge's usual name, and of its journal's
    prompt: str  # the usual one
    review: str  # the command by which a person rules on it
    unreadable: str  # leads in to those whose replies were no verdict

    def reply_format(self, prompt: str) -> dict[str, Any] | None: ...

    def unruled(self, database: Database, judge: str | None) -> pd.DataFrame:
        """Return the two texts that key a ruling, the reference and the text to judge."""

    def read(self, reply: str, prompt: str, question: Question) -> Verdict | None: ...

    def values(self, verdict: Verdict) -> tuple[Any, ...]:
        """Return what follows the key in a ruling."""

    def store(self, database: Database, judge: str, rulings: Sequence[Ruling]) -> None: ...

    def name(self, question: Question, key: tuple[str, str]) -> str: ...

    def tell_outcome(self, database: Database, judge: str) -> dict[str, int]: ...


class Pairs:
    noun, key, suffix, prompt = "pair", "listed", "", PROMPT
    review, unreadable = "dxduck review", "They are on"

    def reply_format(self, prompt: str) -> dict[str, Any] | None:
        return FORMAT if prompt == PROMPT else None  # another may ask for yes or no

    def unruled(self, database: Database, judge: str | None) -> pd.DataFrame:
        pairs = self._all(database, judge or "")
        columns = ["listed", "diagnosis", "reference_name", "listed_unaliased"]
        return pairs.loc[~pairs["is_ruled"], columns]

    def read(self, reply: str, prompt: str, question: Question) -> Verdict | None:
        return read_verdict(reply, prompt, question)

    def values(self, verdict: Verdict) -> tuple[Any, ...]:
        return verdict.is_match, verdict.grade

    def store(self, database: Database, judge: str, rulings: Sequence[Ruling]) -> None:
        columns = ["listed", "diagnosis", "is_match", "grade"]
        judges.add_rulings(database, judge, pd.DataFrame(list(rulings), columns=columns))

    def name(self, question: Question, key: tuple[str, str]) -> str:
        return f"{quoted(question.text)} against {quoted(question.reference)}"

    def tell_outcome(self, database: Database, judge: str) -> dict[str, int]:
        n_pairs = len(self._all(database, judge))
        n_matches = database.value("judging.n_matches", judge=judge)
        n_hits = database.value("judging.hits", judge=judge)
        log.info(
            "%s has joined %s of %s, and decides %s.",
            quoted(judge),
            f"{n_matches:,}",
            counted(n_pairs, "unmatched pair"),
            counted(n_hits, "hit"),
        )
        return {"n_pairs": n_pairs, "n_matches": n_matches, "n_hits": n_hits}

    def _all(self, database: Database, judge: str) -> pd.DataFrame:
        pairs = database.query("judging.pairs", judge=judge)
        return pairs.drop_duplicates(["listed", "diagnosis_id"])


class Answers:
    noun, key, suffix, prompt = "answer", "answer", "-answers", ANSWER_PROMPT
    review = "dxduck review --answers"
    unreadable = (
        "A reply needs a rank, a grade that fits it and the answer's own words. They are on"
    )

    def reply_format(self, prompt: str) -> dict[str, Any] | None:
        return ANSWER_FORMAT

    def unruled(self, database: Database, judge: str | None) -> pd.DataFrame:
        rows = answer_rulings.unruled(database, judge or "")
        return rows[["case_id", "item", "reference", "answer"]]

    def read(self, reply: str, prompt: str, question: Question) -> Verdict | None:
        return read_ranking(reply, prompt, question)

    def values(self, verdict: Verdict) -> tuple[Any, ...]:
        return verdict.rank, verdict.grade, verdict.quote

    def store(self, database: Database, judge: str, rulings: Sequence[Ruling]) -> None:
        columns = ["case_id", "item", "rank", "grade", "note"]
        answer_rulings.store(database, judge, pd.DataFrame(list(rulings), columns=columns))

    def name(self, question: Question, key: tuple[str, str]) -> str:
        return f"case {quoted(key[0])}"

    def tell_outcome(self, database: Database, judge: str) -> dict[str, int]:
        [(n_answers, n_ruled, n_matches)] = database.run("judging.answer_counts", judge=judge)
        log.info(
            "%s has ruled on %s of %s, and finds a reference diagnosis in %s.",
            quoted(judge),
            f"{n_ruled:,}",
            counted(n_answers, "different answer"),
            f"{n_matches:,}",
        )
        return {"n_answers": n_answers, "n_matches": n_matches}
