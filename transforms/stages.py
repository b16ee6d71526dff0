"""The engine's stages as DoFns, which share one engine in each worker process."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection
from apache_beam.utils.shared import Shared

from ..engine.models import model_fingerprint, uses_gpu
from ..engine.pack import Pack
from ..engine.stages import Engine, Scored, Windowed
from ..schemas.cast import Cast
from ..schemas.errors import ModelError
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings
from .gpu import GPU_UNITS, shared_host
from .model_files import on_disk


@dataclass(frozen=True)
class _EngineSource:
    settings: Settings
    cast: Cast | None
    fingerprint: Mapping[str, str] | None
    shared: Shared = field(default_factory=Shared)
    tag: str = field(default_factory=lambda: uuid.uuid4().hex)

    def acquire(self) -> Engine:
        return self.shared.acquire(self._load)

    def _load(self) -> Engine:
        settings = on_disk(self.settings)
        if self.fingerprint is not None:
            _check_same(self.fingerprint, model_fingerprint(settings))
        if uses_gpu(Pack.open(settings)):
            return Engine(settings, self.cast, shared_host(self.tag))
        return Engine(settings, self.cast)


def _check_same(planned: Mapping[str, str], found: Mapping[str, str]) -> None:
    if differences := [
        f"{name} ({found.get(name)}, not {value})"
        for name, value in planned.items()
        if found.get(name) != value
    ]:
        raise ModelError(
            f"A worker differs from the launcher in {', '.join(differences)}. Give both the same "
            "release and models. Workers with another processor than x86 need --no-quantise."
        )


class _Stage(beam.DoFn):
    def __init__(self, source: _EngineSource) -> None:
        self._source = source

    @cached_property
    def _engine(self) -> Engine:
        # Not in `setup`: a worker that gets no line should need no model.
        return self._source.acquire()


class _Window(_Stage):
    def process(self, batch: tuple[Any, Sequence[Excerpt]]) -> Iterator[tuple[Any, list[Windowed]]]:
        key, excerpts = batch
        yield key, [self._engine.window(excerpt) for excerpt in excerpts]


class _Classify(_Stage):
    def process(
        self, batches: Sequence[tuple[Any, list[Windowed]]]
    ) -> Iterator[tuple[Any, list[Scored]]]:
        scored = iter(self._engine.classify([item for _, items in batches for item in items]))
        for key, items in batches:
            yield key, list(islice(scored, len(items)))


class _Edit(_Stage):
    def process(self, batch: tuple[Any, list[Scored]]) -> Iterator[tuple[Any, list[RepairedLine]]]:
        key, scored = batch
        yield key, [line for excerpt in scored for line in self._engine.edit(excerpt)]


def batched(settings: Settings) -> beam.PTransform:
    """Elements in, lists of them out: as many as the device should classify together."""
    if settings.device == "cuda":
        return beam.BatchElements(GPU_UNITS, GPU_UNITS)
    return beam.Map(lambda element: [element])


class RepairExcerpts(beam.PTransform):
    """`(key, excerpts)` in, `(key, repaired lines)` out: one for each line of each excerpt.

    The excerpts of an element are classified together. Nothing is shuffled, so the stages fuse
    with the steps around them. Every use of one instance shares the same engine. A worker whose
    `model_fingerprint` is not `fingerprint` fails.
    """

    def __init__(
        self,
        settings: Settings,
        cast: Cast | None = None,
        fingerprint: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._source = _EngineSource(settings, cast, fingerprint)

    def expand(self, input_or_inputs: PCollection) -> Any:
        return (
            input_or_inputs
            | "Window" >> beam.ParDo(_Window(self._source))
            | "Batch" >> batched(self._source.settings)
            | "Classify" >> beam.ParDo(_Classify(self._source))
            | "Edit" >> beam.ParDo(_Edit(self._source))
        )
