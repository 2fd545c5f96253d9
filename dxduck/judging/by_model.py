"""Let a model on a server judge a study, which stays free for others while the model thinks."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, nullcontext
from typing import Any

import pandas as pd

from dxduck.common.messages import DxduckError, counted, log, quoted, say_held_notes
from dxduck.common.notes import first_few
from dxduck.db.database import Database
from dxduck.judging.asking import Asking
from dxduck.judging.by_rules import RULES
from dxduck.judging.journal import Journal, Journals
from dxduck.judging.question import Question, read_prompt
from dxduck.judging.replies import Verdict
from dxduck.judging.server import Server, checked_address, settings_for
from dxduck.judging.subjects import Answers, Pairs, Subject
from dxduck.options.judging import ModelOptions
from dxduck.store import judges
from dxduck.store.file import StudyFile
from dxduck.store.judges import Judge

_MOST_AT_A_TIME = 256
_MOST_NAMED = 10
Questions = dict[Question, list[tuple[str, str]]]  # each with the keys of what it settles


def judge_by_model(file: StudyFile, journals: Journals, options: ModelOptions) -> pd.DataFrame:
    address = checked_address(options["server"] or "")
    model = options["model"] or ""
    _check(options)
    subject: Subject = Answers() if options["answers"] else Pairs()
    prompt = read_prompt(options["prompt"], subject.key) if options["prompt"] else subject.prompt
    judge = Judge(options["name"] or model + subject.suffix, "model", model, prompt)
    file.require_file()
    # Before the study is read, since a run that ends meanwhile changes what is missing.
    with nullcontext() if options["dry_run"] else journals.claiming(judge):
        return _judge(file, journals, judge, subject, address, options)


def _judge(
    file: StudyFile,
    journals: Journals,
    judge: Judge,
    subject: Subject,
    address: str,
    options: ModelOptions,
) -> pd.DataFrame:
    journal = journals.of(judge, subject.suffix)
    prompt = judge.prompt or ""
    with file.reading() as database:
        is_replacing = _is_replacing(database, judge, options["replace"])
        questions = _questions(subject, database, None if is_replacing else judge.judge, journal)
    settings = settings_for(subject.reply_format(prompt))
    if options["dry_run"]:
        return _dry_run(address, judge, questions, settings)

    def keep(question: Question, verdict: Verdict) -> None:
        journal.add(*((*key, *subject.values(verdict)) for key in questions[question]))

    with closing(Server(address, judge.model or "", options["timeout"], settings)) as server:
        asking = Asking(server, prompt, subject.read, keep)
        journal.add()  # find out now if it cannot be written
        say_held_notes()
        try:
            asking.ask_all(questions, options["concurrency"])
        finally:
            _store(file, journals, journal, judge, subject, options["replace"])
    _tell_unanswered(asking, questions, subject)
    with file.reading() as database:
        counts = subject.tell_outcome(database, judge.judge)
    n_unanswered = len(questions) - asking.n_verdicts
    return pd.DataFrame([{"judge": judge.judge, **counts, "n_unanswered": n_unanswered}])


def _check(options: ModelOptions) -> None:
    if not options["model"]:
        raise DxduckError("--server needs --model.")
    if (options["name"] or options["model"]) == RULES:
        raise DxduckError(f"{quoted(RULES)} is the built-in judge. Give another --name.")
    if not 1 <= options["concurrency"] <= _MOST_AT_A_TIME:
        raise DxduckError(f"--concurrency is from 1 to {_MOST_AT_A_TIME}.")
    if not 0 < options["timeout"] < math.inf:
        raise DxduckError("--timeout is a number of seconds above 0.")


def _is_replacing(database: Database, judge: Judge, may_replace: bool) -> bool:
    """With the same model and prompt nothing is replaced, so that the same command resumes."""
    old = judges.all_judges(database).get(judge.judge, judge)
    if old == judge or old.kind != judge.kind:
        judges.check_name(database, judge)
        return False
    if not may_replace:
        change = "another prompt" if old.model == judge.model else f"the model {quoted(old.model)}"
        raise DxduckError(
            f"The judge {quoted(judge.judge)} ruled with {change}. Give another --name, or "
            "--replace to drop its verdicts."
        )
    return True


def _questions(
    subject: Subject, database: Database, judge: str | None, journal: Journal
) -> Questions:
    answered = {ruling[:2] for ruling in journal.rulings()}
    questions: Questions = defaultdict(list)
    for first, second, reference, text in subject.unruled(database, judge).to_numpy().tolist():
        if (first, second) not in answered:
            questions[Question(reference, text, subject.key)].append((first, second))
    return questions


def _dry_run(
    address: str, judge: Judge, questions: Questions, settings: dict[str, Any]
) -> pd.DataFrame:
    log.info(
        "%s would go to %s/chat/completions. Nothing was sent.",
        counted(len(questions), "request"),
        address,
    )
    request = None
    if questions:
        body = {"model": judge.model, "messages": min(questions).messages(judge.prompt or "")}
        request = json.dumps(body | settings, ensure_ascii=False, indent=2)
    return pd.DataFrame([{"judge": judge.judge, "n_requests": len(questions), "request": request}])


def _store(
    file: StudyFile,
    journals: Journals,
    journal: Journal,
    judge: Judge,
    subject: Subject,
    may_replace: bool,
) -> None:
    with journal.closed() as rulings:
        if rulings:
            verdicts = counted(len(rulings), "verdict")
            try:
                with file.changing() as database:
                    if _is_replacing(database, judge, may_replace):
                        database.run("judging.forget", judge=judge.judge)
                    judges.register(database, judge.judge, judge.kind, judge.model, judge.prompt)
                    subject.store(database, judge.judge, rulings)
            except DxduckError as error:
                raise DxduckError(
                    f"{error} The model's work is safe in {journal.path} ({verdicts}), and the "
                    "same command stores it."
                ) from None
            log.info("Stored %s of %s.", verdicts, quoted(judge.judge))
            journals.mark_stored(journal)
        else:
            journal.remove()


def _tell_unanswered(asking: Asking, questions: Questions, subject: Subject) -> None:
    def named(some: Sequence[Question]) -> str:
        names = [subject.name(each, questions[each][0]) for each in sorted(some)]
        return first_few(names, _MOST_NAMED)

    if asking.unreadable:
        log.warning(
            "%s could not be read, such as %s. %s: %s.",
            counted(len(asking.unreadable), "reply", "replies"),
            asking.last_unreadable,
            subject.unreadable,
            named(asking.unreadable),
        )
    if asking.declined:
        log.warning(
            "The server declined %s: %s. At the last, %s. Another model can rule on them, or a "
            "person with `%s`.",
            counted(len(asking.declined), subject.noun),
            named(asking.declined),
            asking.last_declined,
            subject.review,
        )
    n_questions = len(questions)
    left = (
        f"No verdict on {counted(n_questions - asking.n_verdicts, subject.noun)}. "
        "The same command asks only for what is missing."
    )
    if asking.why_stopped:
        raise DxduckError(f"{asking.why_stopped} {left}")
    if asking.n_failed:
        requests = counted(asking.n_failed, "request")
        log.warning("%s failed; at the last, %s.", requests, asking.last_failure)
    if asking.n_verdicts < n_questions:
        log.warning("%s", left)
