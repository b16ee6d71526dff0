"""Worker processes for a local run. Beam stays in the launcher, which reads and stores.

Beam's own workers would be dealt their shares beforehand, so that some stood idle at the end, and
would load the models anew for every pipeline. These take the next piece when they are free, and
serve one pipeline after another.
"""

import logging
import os
import pickle
import subprocess
import sys
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from queue import SimpleQueue
from typing import Any
from weakref import WeakValueDictionary

import apache_beam as beam
from apache_beam.pvalue import PCollection
from apache_beam.transforms.window import GlobalWindows

from ..schemas.cast import Cast
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings
from ..transforms.excerpts import divided
from ..transforms.stages import batched
from .machine import cores

# Pieces shrink as the work runs out, so that the workers end together.
_PIECES_PER_WORKER = 4
_MIN_PIECE_LINES = 16
# Enough queued work to cover the time in which the launcher reads a task or writes a shard.
_QUEUED_PER_WORKER = 4

_Batch = Sequence[tuple[Any, Sequence[Excerpt]]]
_Lines = list[RepairedLine]

# Beam copies a DoFn by pickling it, so it holds only the key.
_RUNNING: "WeakValueDictionary[str, Workers]" = WeakValueDictionary()


class Workers:
    def __init__(self, count: int, settings: Settings, cast: Cast | None) -> None:
        self.count, self.lines_left = count, 0
        self._settings, self._key = settings, uuid.uuid4().hex
        threads = {"OMP_NUM_THREADS": str(max(cores() // count, 1))}
        threads["RAYON_NUM_THREADS"] = threads["OMP_NUM_THREADS"]
        self._processes = [
            subprocess.Popen(
                # -P keeps the current folder's modules from shadowing installed ones.
                [sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=threads | dict(os.environ),
            )
            for _ in range(count)
        ]
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for process in self._processes:
            with suppress(BrokenPipeError):
                _send(process, (logging.getLogger().level, settings, cast, self._key))
            self._idle.put(process)
        self._callers = ThreadPoolExecutor(count)
        _RUNNING[self._key] = self

    def step(self, lines: int) -> beam.PTransform:
        """Does what RepairExcerpts does, for a pipeline that will repair `lines` lines."""
        self.lines_left = lines
        return _RepairInWorkers(self._key, self._settings)

    def submit(self, excerpts: Sequence[Excerpt]) -> list[Future[_Lines]]:
        size = max(self.lines_left // (self.count * _PIECES_PER_WORKER), _MIN_PIECE_LINES)
        self.lines_left -= sum(len(excerpt.lines) for excerpt in excerpts)
        pieces = divided(excerpts, size, self._settings.margins)
        return [self._callers.submit(self._repair, piece) for piece in pieces]

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        self._callers.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(BrokenPipeError), process:
                pass

    def _repair(self, excerpts: list[Excerpt]) -> _Lines:
        process = self._idle.get()
        try:
            _send(process, excerpts)
            answer = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            process.kill()
            raise ChildProcessError(
                f"a worker ended with status {process.wait()}, perhaps for lack of memory, "
                "in which case give fewer --workers"
            ) from error
        finally:
            self._idle.put(process)
        if isinstance(answer, Exception):
            raise answer
        return answer


def _send(process: Any, message: Any) -> None:
    pickle.dump(message, process.stdin)
    process.stdin.flush()


class _RepairInWorkers(beam.PTransform):
    def __init__(self, key: str, settings: Settings) -> None:
        super().__init__()
        self._key, self._settings = key, settings

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | batched(self._settings) | beam.ParDo(_Delegate(self._key))


class _Delegate(beam.DoFn):
    """Keeps the order of its elements."""

    def __init__(self, key: str) -> None:
        self._key = key

    def start_bundle(self) -> None:
        self._queued: deque[tuple[_Batch, list[Future[_Lines]]]] = deque()

    def process(self, batch: _Batch) -> Iterator[tuple[Any, _Lines]]:
        workers = _RUNNING[self._key]
        self._queued.append((batch, workers.submit([e for _, some in batch for e in some])))
        yield from self._answers(workers.count * _QUEUED_PER_WORKER)

    def finish_bundle(self) -> Any:
        yield from map(GlobalWindows.windowed_value, self._answers(0))

    def _answers(self, left: int) -> Iterator[tuple[Any, _Lines]]:
        while len(self._queued) > left:
            batch, futures = self._queued.popleft()
            lines = (line for future in futures for line in future.result())
            for key, excerpts in batch:
                yield key, list(islice(lines, sum(len(excerpt.lines) for excerpt in excerpts)))
