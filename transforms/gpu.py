"""One classifier for all the worker processes of a machine, so that a GPU holds one model."""

import threading
import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice

from apache_beam.utils.multi_process_shared import MultiProcessShared

from ..engine.stages import Engine, Scored, Windowed
from ..schemas.cast import Cast
from ..schemas.settings import Settings

# How many units go to a GPU together: about as many tokens as fill one batch.
GPU_UNITS = 8


class GpuEngine(Engine):
    """Windows and edits in this process, and classifies in the first one that had this `tag`."""

    def __init__(self, settings: Settings, cast: Cast | None, tag: str) -> None:
        super().__init__(settings, cast)
        shared = MultiProcessShared(partial(_Classifier, settings), f"pronoun-repair-{tag}")
        self._classifier = shared.acquire()
        weakref.finalize(self, shared.release, self._classifier).atexit = False

    def classify(self, batch: Sequence[Windowed]) -> list[Scored]:
        return self._classifier.classify(batch)


class _Classifier:
    """The calls that arrive while the device is busy become its next batch."""

    def __init__(self, settings: Settings) -> None:
        self._engine = Engine(settings)
        self._waiting: deque[tuple[Sequence[Windowed], Future[list[Scored]]]] = deque()
        self._device = threading.Lock()

    def classify(self, batch: Sequence[Windowed]) -> list[Scored]:
        result: Future[list[Scored]] = Future()
        self._waiting.append((batch, result))
        with self._device:
            if not result.done():
                self._answer_all()
        return result.result()

    def _answer_all(self) -> None:
        calls = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            scored = iter(self._engine.classify([item for batch, _ in calls for item in batch]))
        except Exception as error:
            for _, result in calls:
                result.set_exception(error)
        else:
            for batch, result in calls:
                result.set_result(list(islice(scored, len(batch))))
