"""Repairs excerpts in several processes, while Beam reads and stores in the launcher.

Beam's own processes are slower (docs/research/speed.md). They are dealt their shares beforehand, so
that some stand idle at the end, and they load the models anew for every pipeline. These take the
next piece when they are free, and serve one pipeline after another.
"""

import logging
import multiprocessing
import pickle
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import apache_beam as beam
from apache_beam.pvalue import PCollection
from apache_beam.transforms.window import GlobalWindows

from ...engine.excerpts import divided
from ...schemas.records import Excerpt, RepairedLine
from ...schemas.settings import Settings
from ...transforms.engine_spec import EngineSpec
from ...transforms.stages import RepairExcerpts, batched, by_unit
from . import worker
from .machine import cores, room_for_workers

# Less work than this is not worth another copy of the models.
_LINES_PER_WORKER = 500
# Pieces shrink as the work runs out, so that the workers end together.
_PIECES_PER_WORKER = 4
_MIN_PIECE_LINES = 16
# Enough queued work to cover the time in which the launcher reads a task or writes a shard.
_QUEUED_PER_WORKER = 4

_Batch = Sequence[tuple[Any, Sequence[Excerpt]]]
_Lines = list[RepairedLine]

# Beam copies a DoFn by pickling it, so it holds only the key.
_RUNNING: "WeakValueDictionary[str, WorkerPool]" = WeakValueDictionary()


class LocalEngines:
    """Chooses between a pool and the launcher's own process, and keeps it for the next pipeline.

    `workers` is the number of processes, or None to suit the machine and the work.
    """

    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._engine: WorkerPool | RepairExcerpts | None = None
        self._loaded_for: Any = None
        self._count = 0

    def step(self, spec: EngineSpec, lines: int) -> beam.PTransform:
        """The transform for a pipeline that will repair `lines` lines."""
        # One process keeps up with a language model, and then holds its limits exactly.
        room = 1 if spec.settings.judge else room_for_workers()
        count = self._workers or max(min(room, lines // _LINES_PER_WORKER), 1)
        if self._engine is None or self._loaded_for != spec or self._count < count:
            self.close()
            # These workers have the launcher's own models, so they need not check them.
            own = replace(spec, fingerprint=None)
            self._engine = WorkerPool(count, own) if count > 1 else RepairExcerpts(own)
            self._loaded_for, self._count = spec, count
        return self._engine.step(lines) if isinstance(self._engine, WorkerPool) else self._engine

    def close(self) -> None:
        if isinstance(self._engine, WorkerPool):
            self._engine.close()
        self._engine = None


class WorkerPool:
    def __init__(self, count: int, spec: EngineSpec) -> None:
        self.count, self._spec, self._lines_left = count, spec, 0
        setup = pickle.dumps(spec), max(cores() // count, 1), logging.getLogger().level
        context = multiprocessing.get_context("spawn")
        self._executor = ProcessPoolExecutor(count, context, worker.start, setup)
        others = set(multiprocessing.active_children())
        # A new process would run the main script again, and a user's may have no guard for that.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            for _ in range(count):
                self._executor.submit(worker.repair, [])
        finally:
            sys.modules["__main__"] = main
        self._processes = set(multiprocessing.active_children()) - others
        _RUNNING[spec.tag] = self

    def step(self, lines: int) -> beam.PTransform:
        """Does what RepairExcerpts does, for a pipeline that will repair `lines` lines."""
        self._lines_left = lines
        return _RepairInWorkers(self._spec.tag, self._spec.settings)

    def submit(self, excerpts: Sequence[Excerpt]) -> list[Future[_Lines]]:
        size = max(self._lines_left // (self.count * _PIECES_PER_WORKER), _MIN_PIECE_LINES)
        self._lines_left -= sum(len(excerpt.lines) for excerpt in excerpts)
        pieces = divided(excerpts, size, self._spec.settings.margins)
        return [self._executor.submit(worker.repair, piece) for piece in pieces]

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        self._executor.shutdown(cancel_futures=True)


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
            yield from by_unit(batch, (line for future in futures for line in future.result()))
