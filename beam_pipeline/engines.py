"""Chooses where a run's lines are repaired, and keeps the models loaded for the next round."""

from typing import Any

import apache_beam as beam

from ..schemas.cast import Cast
from ..schemas.settings import Settings
from ..transforms.stages import RepairExcerpts
from .local_workers import Workers
from .machine import room_for_workers

# Less work than this is not worth another copy of the models.
_LINES_PER_WORKER = 500


class LocalEngines:
    """`workers` is the number of processes, or None to suit the machine and the work."""

    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._engine: Workers | RepairExcerpts | None = None
        self._loaded_for: Any = None
        self._count = 0

    def step(
        self, settings: Settings, cast: Cast | None, fingerprint: dict[str, str], lines: int
    ) -> beam.PTransform:
        count = self._workers or max(min(room_for_workers(), lines // _LINES_PER_WORKER), 1)
        wanted = settings, cast, fingerprint
        if self._engine is None or self._loaded_for != wanted or self._count < count:
            self.close()
            self._engine = (
                Workers(count, settings, cast) if count > 1 else RepairExcerpts(settings, cast)
            )
            self._loaded_for, self._count = wanted, count
        return self._engine.step(lines) if isinstance(self._engine, Workers) else self._engine

    def close(self) -> None:
        if isinstance(self._engine, Workers):
            self._engine.close()
        self._engine = None
