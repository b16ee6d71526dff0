"""The engine as a Beam ModelHandler, and the transform that runs it."""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import apache_beam as beam
from apache_beam.ml.inference.base import ModelHandler, RunInference
from apache_beam.pvalue import PCollection
from apache_beam.utils.shared import Shared

from ..engine.packs.device import has_gpu
from ..engine.stages import Engine
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings
from . import metrics
from .engine_spec import EngineSpec
from .gpu import GPU_UNITS

_Unit = tuple[Any, Sequence[Excerpt]]
_Repaired = tuple[Any, list[RepairedLine]]


class _LazyEngine:
    """RunInference loads a model at once, but a worker that gets no line should need none."""

    def __init__(self, spec: EngineSpec) -> None:
        self._spec, self._loading = spec, threading.Lock()
        self._engine: Engine | None = None

    @property
    def engine(self) -> Engine:
        with self._loading:
            self._engine = self._engine or self._spec.load()
            _LATEST[:] = [self]
            return self._engine


# Beam drops a model with its last DoFn: after an idle minute, or on some runners after each bundle.
_LATEST: list[_LazyEngine] = []


class RepairHandler(ModelHandler[_Unit, _Repaired, _LazyEngine]):
    """Takes lists of `(key, excerpts)`, and gives `(key, repaired lines)` for each.

    Every use of one instance in a process shares one engine. Between processes only a GPU's
    encoders are shared, by `gpu.py`, which says why `share_model_across_processes` won't do.
    """

    def __init__(self, spec: EngineSpec) -> None:
        super().__init__()
        self._spec, self._shared = spec, Shared()

    def load_model(self) -> _LazyEngine:
        return self._shared.acquire(lambda: _LazyEngine(self._spec))

    def run_inference(
        self, batch: Sequence[_Unit], model: _LazyEngine, inference_args: Any = None
    ) -> list[_Repaired]:
        excerpts = [excerpt for _, some in batch for excerpt in some]
        results = [line for lines in model.engine.repair(excerpts) for line in lines]
        metrics.count_results([line for excerpt in excerpts for line in excerpt.lines], results)
        metrics.count_usage(model.engine.judge.take_usage())
        return list(by_unit(batch, iter(results)))

    def should_skip_batching(self) -> bool:
        return True

    def get_num_bytes(self, batch: Sequence[_Unit]) -> int:
        # The default would pickle the keys, and all the context.
        lines = (line for _, some in batch for excerpt in some for line in excerpt.lines)
        texts = (text for line in lines for text in (line.source, line.translation) if text)
        return sum(len(text.encode(errors="replace")) for text in texts)

    def get_metrics_namespace(self) -> str:
        return metrics.NAMESPACE


def by_unit(batch: Sequence[_Unit], results: Iterator[RepairedLine]) -> Iterator[_Repaired]:
    for key, excerpts in batch:
        yield key, list(islice(results, sum(len(excerpt.lines) for excerpt in excerpts)))


def run_inference(handler: RepairHandler) -> beam.PTransform:
    # Its own type hints describe single examples, and these come in lists.
    return RunInference(handler).with_input_types(Any).with_output_types(Any)


def units_per_batch(settings: Settings) -> int:
    """How many units the judge should get together. Only a worker knows whether it has a GPU."""
    has_device = settings.device == "cuda" or (settings.device == "auto" and has_gpu())
    # A language model is asked about all of a batch at once.
    return GPU_UNITS if settings.judge or has_device else 1


def batched(settings: Settings) -> beam.PTransform:
    """Units in, lists of `units_per_batch` out."""
    if settings.device == "cpu" and not settings.judge:
        return beam.Map(lambda unit: [unit])
    return beam.BatchElements(
        GPU_UNITS, GPU_UNITS, element_size_fn=lambda _: GPU_UNITS // units_per_batch(settings)
    )


class RepairExcerpts(beam.PTransform):
    """`(key, excerpts)` in, `(key, repaired lines)` out: one for each line of each excerpt.

    The excerpts of an element are judged together. Nothing is shuffled, so this fuses with the
    steps around it. Every use of one instance shares the same engine.
    """

    def __init__(self, spec: EngineSpec) -> None:
        super().__init__()
        self._settings, self._handler = spec.settings, RepairHandler(spec)

    def expand(self, input_or_inputs: PCollection) -> Any:
        return input_or_inputs | "Batch" >> batched(self._settings) | run_inference(self._handler)
