"""Put many questions to a server, and give up when it does not answer."""

import random
from collections.abc import Callable, Collection
from multiprocessing.pool import ThreadPool
from threading import Event, Lock

from dxduck.common.messages import log
from dxduck.common.progress import tracked
from dxduck.judging.question import Question
from dxduck.judging.replies import Verdict
from dxduck.judging.server import (
    DeclinedError,
    NoReplyError,
    Server,
    SilenceError,
    TransientError,
    UnusableError,
)

# Until the server has replied once, a failure most likely means a wrong setting.
_FIRST_RETRIES, _RETRIES = 2, 5
_MOST_FIRST_FAILURES, _MOST_FAILURES = 3, 20
_MOST_FIRST_SILENCES, _MOST_SILENCES = 2, 3  # the second, for each request at a time
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # seconds, where the server asks for none
_NOTABLE_WAIT, _LONGEST_WAIT = 30, 3_600


class Asking:
    def __init__(
        self,
        server: Server,
        prompt: str,
        read: Callable[[str, str, Question], Verdict | None],
        keep: Callable[[Question, Verdict], None],
    ) -> None:
        self._server, self._prompt, self._read, self._keep = server, prompt, read, keep
        self.n_verdicts = self.n_failed = 0
        self.unreadable: list[Question] = []
        self.declined: list[Question] = []
        self.last_unreadable = self.last_declined = self.last_failure = ""
        self.why_stopped: str | None = None
        self._n_failed_in_a_row = self._n_silent_in_a_row = 0
        self._concurrency = 1
        self._stopped = Event()
        self._counting = Lock()

    def ask_all(self, questions: Collection[Question], concurrency: int) -> None:
        # In a new order each time, so that a few which always fail cannot hold up the rest.
        waiting = random.sample(list(questions), len(questions))
        while waiting and not self._has_replied and not self.why_stopped:
            self._ask(waiting.pop())
        self._concurrency = concurrency
        # This pool's threads do not outlive the program, so Ctrl-C waits for no slow reply.
        with ThreadPool(concurrency) as pool:
            finished = pool.imap_unordered(self._ask, waiting)
            try:
                for _ in tracked(waiting, f"Asking {self._server.model}"):
                    next(finished)
            finally:
                self._stopped.set()

    @property
    def _has_replied(self) -> bool:
        return bool(self.n_verdicts or self.unreadable or self.declined)

    def _ask(self, question: Question) -> None:
        if self._stopped.is_set():
            return
        try:
            reply = self._reply(question)
        except UnusableError as error:
            self._stop(str(error))
        except DeclinedError as error:
            with self._counting:
                self._n_failed_in_a_row = self._n_silent_in_a_row = 0
                self.declined.append(question)
                self.last_declined = str(error)
        except NoReplyError as error:
            self._count_failure(str(error))
        else:
            verdict = self._read(reply, self._prompt, question)
            if verdict:
                self._keep(question, verdict)
            self._count_reply(question, reply, verdict)

    def _reply(self, question: Question) -> str:
        n_retries, n_silences = 0, 0
        while True:
            try:
                return self._server.reply(question.messages(self._prompt))
            except TransientError as error:
                if isinstance(error, SilenceError):
                    n_silences += 1
                    self._count_silence(str(error))
                # A try that times out is slow, so only one follows it, and none at the start.
                most_retries = _RETRIES if self._has_replied else _FIRST_RETRIES
                most_silences = 1 if self._has_replied else 0
                if n_retries >= most_retries or n_silences > most_silences:
                    raise
                if self._stopped.wait(self._pause(error, n_retries)):
                    raise
                n_retries += 1

    def _pause(self, error: TransientError, n_retries: int) -> float:
        seconds = error.seconds_to_wait
        if seconds is None:
            return min(_FIRST_PAUSE * 2.0**n_retries, _LONGEST_PAUSE) * random.uniform(0.75, 1)
        if seconds > _LONGEST_WAIT:
            raise UnusableError(f"{error}, and asks for a wait of {seconds / 3_600:.1f} hours.")
        if seconds >= _NOTABLE_WAIT:
            log.info("Waiting %.0f s, as the server asks.", seconds)
        return seconds

    def _stop(self, cause: str) -> None:
        self.why_stopped = self.why_stopped or cause
        self._stopped.set()

    def _count_silence(self, cause: str) -> None:
        with self._counting:
            self._n_silent_in_a_row += 1
            most = _MOST_SILENCES * self._concurrency if self._has_replied else _MOST_FIRST_SILENCES
            if self._n_silent_in_a_row >= most:
                self._stop(f"{most} times in a row, {cause}.")

    def _count_failure(self, cause: str) -> None:
        with self._counting:
            self.n_failed += 1
            self._n_failed_in_a_row += 1
            self.last_failure = cause
            most = _MOST_FAILURES if self._has_replied else _MOST_FIRST_FAILURES
            if self._n_failed_in_a_row >= most:
                self._stop(f"{most} requests in a row failed; at the last, {cause}.")

    def _count_reply(self, question: Question, reply: str, verdict: Verdict | None) -> None:
        with self._counting:
            self._n_failed_in_a_row = self._n_silent_in_a_row = 0
            if verdict:
                self.n_verdicts += 1
                return
            self.unreadable.append(question)
            self.last_unreadable = self._server.quote(reply)
            if not self.n_verdicts and len(self.unreadable) >= _MOST_FAILURES:
                self._stop(
                    f"None of the first {_MOST_FAILURES} replies is a verdict. "
                    "Try another --model or --prompt."
                )
