"""One copy of each encoder for all the worker processes of a machine, as a GPU needs.

RunInference can share a model between processes too, but only the whole of it. One process would
then tokenise, decide and edit for all, which is far slower than a GPU classifies.
docs/research/speed.md has the measured rate.
"""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from apache_beam.utils.multi_process_shared import MultiProcessShared

from ..engine.judges.classifiers.batching import Scorer
from ..engine.judges.classifiers.loading import Host

# How many units go to a GPU together: about as many tokens as fill one batch.
GPU_UNITS = 8
_RECONNECTIONS = 3

_Scores = list[np.ndarray | None]


def shared_host(tag: str) -> Host:
    """An encoder lives in the first process that asks for it with this `tag`.

    The others only send it tokens, so they tokenise, decide and edit while the device is busy.
    """
    return lambda name, load: _Shared(f"pronoun-repair-{tag}-{name}", load)


class _Shared:
    """If the encoder's process dies, the next one to need it loads it anew."""

    def __init__(self, tag: str, load: Callable[[], Scorer[Any]]) -> None:
        self._tag, self._load = tag, load
        self._connect()

    def _connect(self) -> None:
        shared = MultiProcessShared(partial(_Queue, self._load), self._tag)
        self._queue = shared.acquire()
        self._release = weakref.finalize(self, shared.release, self._queue)
        self._release.atexit = False

    def score(self, items: Sequence[Any], /) -> _Scores:
        for _ in range(_RECONNECTIONS):
            try:
                return self._queue.score(items)
            except (ConnectionError, EOFError):
                self._release.detach()
                self._connect()
        return self._queue.score(items)


class _Queue:
    """The calls that arrive while the device is busy become its next batch."""

    def __init__(self, load: Callable[[], Scorer[Any]]) -> None:
        self._scorer = load()
        self._waiting: deque[tuple[Sequence[Any], Future[_Scores]]] = deque()
        self._device = threading.Lock()

    def score(self, items: Sequence[Any]) -> _Scores:
        result: Future[_Scores] = Future()
        self._waiting.append((items, result))
        with self._device:
            if not result.done():
                self._answer_all()
        return result.result()

    def _answer_all(self) -> None:
        calls = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            scores = iter(self._scorer.score([item for items, _ in calls for item in items]))
        except Exception as error:
            for _, result in calls:
                result.set_exception(error)
        else:
            for items, result in calls:
                result.set_result(list(islice(scores, len(items))))
