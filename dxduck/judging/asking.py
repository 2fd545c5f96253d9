"""Put many questions to a server, and give up when it does not answer."""

import random
from collections.abc import Callable, Collection
from multiprocessing.pool import ThreadPool
from threading import Lock

from dxduck.common.progress import tracked
from dxduck.judging.question import Question
from dxduck.judging.replies import Verdict, read_reply
from dxduck.judging.server import NoReplyError, Server, UnusableError

# Until the server has replied once, a failure most likely means a wrong setting.
_FIRST_RETRIES, _RETRIES = 2, 5
_MOST_FIRST_FAILURES, _MOST_FAILURES = 3, 20


class Asking:
    def __init__(
        self, server: Server, prompt: str, keep: Callable[[Question, Verdict], None]
    ) -> None:
        self._server, self._prompt, self._keep = server, prompt, keep
        self.n_verdicts = self.n_unreadable = self.n_failed = 0
        self.last_unreadable = self.last_failure = ""
        self.why_stopped: str | None = None
        self._n_failed_in_a_row = 0
        self._counting = Lock()

    def ask_all(self, questions: Collection[Question], concurrency: int) -> None:
        # In a new order each time, so that a few which always fail cannot hold up the rest.
        waiting = random.sample(list(questions), len(questions))
        while waiting and not self._has_replied and not self.why_stopped:
            self._ask(waiting.pop())
        # This pool's threads do not outlive the program, so Ctrl-C waits for no slow reply.
        with ThreadPool(concurrency) as pool:
            finished = pool.imap_unordered(self._ask, waiting)
            for _ in tracked(waiting, f"Asking {self._server.model}"):
                next(finished)

    @property
    def _has_replied(self) -> bool:
        return self.n_verdicts + self.n_unreadable > 0

    def _ask(self, question: Question) -> None:
        if self.why_stopped:
            return
        retries = _RETRIES if self._has_replied else _FIRST_RETRIES
        try:
            reply = self._server.reply(question.messages(self._prompt), retries)
        except UnusableError as error:
            self.why_stopped = str(error)
        except NoReplyError as error:
            self._count_failure(str(error))
        else:
            verdict = read_reply(reply, self._prompt, (question.reference, question.listed))
            if verdict:
                self._keep(question, verdict)
            self._count_reply(reply, verdict)

    def _count_failure(self, cause: str) -> None:
        with self._counting:
            self.n_failed += 1
            self._n_failed_in_a_row += 1
            self.last_failure = cause
            most = _MOST_FAILURES if self._has_replied else _MOST_FIRST_FAILURES
            if self._n_failed_in_a_row >= most:
                self.why_stopped = f"{most} requests in a row failed; at the last, {cause}."

    def _count_reply(self, reply: str, verdict: Verdict | None) -> None:
        with self._counting:
            self._n_failed_in_a_row = 0
            if verdict:
                self.n_verdicts += 1
                return
            self.n_unreadable += 1
            self.last_unreadable = self._server.quote(reply)
            if not self.n_verdicts and self.n_unreadable >= _MOST_FAILURES:
                self.why_stopped = (
                    f"None of the first {_MOST_FAILURES} replies is a verdict. "
                    "Try another --model or --prompt."
                )
