"""The engine's two stages as DoFns, which share one engine in each worker process."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection
from apache_beam.utils.shared import Shared

from ..engine.judges.protocol import Judgement
from ..engine.stages import Engine
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings
from .engine_spec import EngineSpec
from .gpu import GPU_UNITS

_Judged = tuple[Any, Sequence[Excerpt], list[Judgement]]


class _Stage(beam.DoFn):
    def __init__(self, spec: EngineSpec, shared: Shared) -> None:
        self._spec, self._shared = spec, shared

    @cached_property
    def _engine(self) -> Engine:
        # Not in `setup`: a worker that gets no line should need no model.
        return self._shared.acquire(self._spec.load)


class _Judge(_Stage):
    def process(self, batch: Sequence[tuple[Any, Sequence[Excerpt]]]) -> Iterator[_Judged]:
        found = iter(self._engine.judge.judge([e for _, excerpts in batch for e in excerpts]))
        for key, excerpts in batch:
            yield key, excerpts, list(islice(found, len(excerpts)))


class _Edit(_Stage):
    def process(self, judged: _Judged) -> Iterator[tuple[Any, list[RepairedLine]]]:
        key, excerpts, judgements = judged
        edited = map(self._engine.edit, excerpts, judgements)
        yield key, [line for lines in edited for line in lines]


def batched(settings: Settings) -> beam.PTransform:
    """Elements in, lists of them out: as many as the judge should get together."""
    # A language model is asked about all of a batch at once.
    if settings.device == "cuda" or settings.judge:
        return beam.BatchElements(GPU_UNITS, GPU_UNITS)
    return beam.Map(lambda element: [element])


class RepairExcerpts(beam.PTransform):
    """`(key, excerpts)` in, `(key, repaired lines)` out: one for each line of each excerpt.

    The excerpts of an element are judged together. Nothing is shuffled, so the stages fuse with
    the steps around them. Every use of one instance shares the same engine.
    """

    def __init__(self, spec: EngineSpec) -> None:
        super().__init__()
        self._spec, self._shared = spec, Shared()

    def expand(self, input_or_inputs: PCollection) -> Any:
        return (
            input_or_inputs
            | "Batch" >> batched(self._spec.settings)
            | "Judge" >> beam.ParDo(_Judge(self._spec, self._shared))
            | "Edit" >> beam.ParDo(_Edit(self._spec, self._shared))
        )
