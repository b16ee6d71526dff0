"""The engine's stages as DoFns, which share one engine in each worker process."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection
from apache_beam.utils.shared import Shared

from ..engine.stages import Engine, Scored, Windowed
from ..schemas.cast import Cast
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings


class _Stage(beam.DoFn):
    def __init__(self, shared: Shared, settings: Settings, cast: Cast | None) -> None:
        self._shared = shared
        self._settings = settings
        self._cast = cast

    def setup(self) -> None:
        self._engine: Engine = self._shared.acquire(lambda: Engine(self._settings, self._cast))


class _Window(_Stage):
    def process(self, batch: tuple[Any, Sequence[Excerpt]]) -> Iterator[tuple[Any, list[Windowed]]]:
        key, excerpts = batch
        yield key, [self._engine.window(excerpt) for excerpt in excerpts]


class _Classify(_Stage):
    def process(self, batch: tuple[Any, list[Windowed]]) -> Iterator[tuple[Any, list[Scored]]]:
        key, windowed = batch
        yield key, self._engine.classify(windowed)


class _Edit(_Stage):
    def process(self, batch: tuple[Any, list[Scored]]) -> Iterator[tuple[Any, list[RepairedLine]]]:
        key, scored = batch
        yield key, [line for excerpt in scored for line in self._engine.edit(excerpt)]


class RepairExcerpts(beam.PTransform):
    """`(key, excerpts)` in, `(key, repaired lines)` out: one for each line of each excerpt.

    The excerpts of an element are classified together. Nothing is shuffled or held back, so the
    stages fuse with the steps around them. Every use of one instance shares the same engine.
    """

    def __init__(self, settings: Settings, cast: Cast | None = None) -> None:
        super().__init__()
        self._engine = (Shared(), settings, cast)

    def expand(self, input_or_inputs: PCollection) -> Any:
        return (
            input_or_inputs
            | "Window" >> beam.ParDo(_Window(*self._engine))
            | "Classify" >> beam.ParDo(_Classify(*self._engine))
            | "Edit" >> beam.ParDo(_Edit(*self._engine))
        )
