"""Gets the answers to requests: from the cache, or else from the server, several at a time."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING

from ....schemas.errors import JudgeError
from ....schemas.settings import Settings
from ....schemas.usage import Usage
from .cache import AnswerCache
from .request import A, BadAnswer, Request

if TYPE_CHECKING:
    from .server import Server

# A bad answer is paid for, so it is tried again less often than a request that fails.
_MOST_ANSWERS = 3
NO_SERVER = (
    "The judge has no server, and there is no default one. Give --judge-url URL, or write a batch "
    "file with --judge-requests FILE."
)
_RESUME = "The answers so far are kept, so the same command then goes on from there."


class Asker:
    """Threads may share one, and then share its limits."""

    def __init__(self, settings: Settings, cache: AnswerCache) -> None:
        self._settings, self.cache = settings, cache
        self._server: Server | None = None
        self._turns = threading.Semaphore(settings.judge_concurrency)
        self._lock = threading.Lock()
        self._untaken = self._unrecorded = Usage()
        # Tokens that count against the budget: in the cache's record, and in requests under way.
        self._recorded = self._reserved = 0

    def answers(self, requests: Sequence[Request[A]]) -> list[A | None]:
        """Raises JudgeError unless each has a valid answer. None is one that may be skipped."""
        distinct = {request.key: request for request in requests}
        found: dict[str, A | None] = {}
        failures: list[Exception] = []

        def answer(request: Request[A]) -> None:
            with self._turns:
                try:
                    if not failures:
                        found[request.key] = self.cache.get(request) or self._ask_once(request)
                except Exception as error:
                    failures.append(error)

        if distinct:
            self._settle_usage()
            try:
                # Its threads are daemons, so Ctrl-C need not wait for a slow server.
                with ThreadPool(min(self._settings.judge_concurrency, len(distinct))) as pool:
                    pool.map(answer, distinct.values(), chunksize=1)
            finally:
                self._settle_usage()
        if failures:
            raise failures[0]
        return [found[request.key] for request in requests]

    def take_usage(self) -> Usage:
        with self._lock:
            usage, self._untaken = self._untaken, Usage()
        return usage

    def _ask_once(self, request: Request[A]) -> A | None:
        """A passage at the edge of an excerpt is wanted by two workers, and one pays for it."""
        if self._settings.judge_url is None:
            return self._unanswered(f"There is no answer for {request.about}. {NO_SERVER}")
        with self.cache.lock(request):
            return self.cache.get(request) or self._ask(request, self._settings.judge_url)

    def _ask(self, request: Request[A], url: str) -> A | None:
        from .server import Server

        with self._lock:
            server = self._server = self._server or Server(url, self._settings)
        problem = None
        for _ in range(min(self._settings.judge_retries + 1, _MOST_ANSWERS)):
            try:
                with self._within_budget(request):
                    completion = server.complete(request.body)
                    self._spent(request.usage(completion))
                answer = request.read(completion)
            except BadAnswer as bad:
                problem = server.redacted(str(bad))
            except JudgeError as error:
                raise JudgeError(f"{error} {_RESUME}") from None
            else:
                # Where the store has no locks, another worker's answer may have come first.
                if first := self.cache.get(request):
                    return first
                self.cache.put(request, answer)
                return answer
        return self._unanswered(
            f"The judge at {url} gave no usable answer for {request.about}: {problem}. Try again, "
            "use a stronger model or a longer context, or pass over such passages with "
            f"--judge-skip-unanswered. {_RESUME}"
        )

    def _unanswered(self, message: str) -> None:
        if not self._settings.judge_skip_unanswered:
            raise JudgeError(message)

    @contextmanager
    def _within_budget(self, request: Request[A]) -> Iterator[None]:
        budget, estimate = self._settings.judge_budget, request.estimate.tokens
        with self._lock:
            used = self._recorded + self._unrecorded.tokens + self._reserved
            if budget is not None and used + estimate > budget:
                raise JudgeError(
                    f"The next request would pass the budget of {budget:,} tokens. "
                    "Raise --judge-budget, or spend as much again."
                )
            self._reserved += estimate
        try:
            yield
        finally:
            with self._lock:
                self._reserved -= estimate

    def _spent(self, usage: Usage) -> None:
        with self._lock:
            self._untaken += usage
            self._unrecorded += usage

    def _settle_usage(self) -> None:
        """Tells the other workers what this one has spent, and learns what they have."""
        with self._lock:
            self.cache.record(self._unrecorded)
            self._unrecorded = Usage()
            if self._settings.judge_budget is not None:
                self._recorded = self.cache.usage().tokens


def destination(settings: Settings) -> str:
    """Tells a user where the text goes."""
    return f"The text goes to the judge {settings.judge} at {settings.judge_url}."
