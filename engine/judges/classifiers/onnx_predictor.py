"""The masked-word classifier on a processor: ONNX Runtime, without torch."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ....schemas.digests import digest
from ....schemas.errors import ModelError
from ...packs.cache import prepared
from ...packs.code import code_digest
from ...packs.pack import file_digest
from .prompts import Prompt
from .roberta import Roberta

# Otherwise it reports its use to Microsoft over the network. It reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

_GRAPH = "graph.onnx"
_SOURCES = "engine/judges/classifiers/onnx_*.py", "engine/judges/classifiers/roberta.py"


class OnnxPredictor:
    """Scores one prompt at a time, so that none affects another's result.

    The graph is written into the cache once. Its weights are mapped from there, so all processes
    share them. Without `channel_stats` they have 32 bits, and without an `adapter` the scores are
    the encoder's own. `changes` is as for Roberta.
    """

    def __init__(
        self,
        encoder: Path,
        form_ids: Sequence[Sequence[int]],
        adapter: Path | None,
        channel_stats: Path | None,
        changes: Path | None = None,
    ) -> None:
        self._model = model = Roberta(encoder, changes)

        def write(folder: Path) -> None:
            from .onnx_graph import write_graph

            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                plain = Path(scratch, _GRAPH)
                stats = channel_stats and load_file(channel_stats)
                write_graph(plain, model, form_ids, load_file(adapter) if adapter else {}, stats)
                _session(plain, _saving_to(folder / _GRAPH))

        stored = model.path.stat()
        key = digest(
            [str(model.path.resolve()), stored.st_size, stored.st_mtime_ns],
            [file and file_digest(file) for file in (adapter, channel_stats, changes)],
            [form_ids, onnxruntime.__version__, code_digest(*_SOURCES)],
        )
        folder = prepared("encoders", key[:16], write)
        try:
            self._session = _session(folder / _GRAPH, _options())
        except Exception as error:  # ONNX Runtime's errors have no narrower base.
            raise ModelError(
                f"The prepared encoder in {folder} can't be loaded ({str(error)[:200]}). "
                "Delete that folder, and it is made again."
            ) from error

    def score(self, prompts: Sequence[Prompt | None], /) -> list[np.ndarray | None]:
        return [prompt and self._score(prompt) for prompt in prompts]

    def _score(self, prompt: Prompt) -> np.ndarray:
        inputs = {"words": self._model.words(prompt.ids), "masks": np.array(prompt.masks, np.int64)}
        return np.asarray(self._session.run(None, inputs)[0])


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Higher levels fuse a sum with its norm, which is many times slower than the two apart.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    # As for torch, this variable shares the cores among a machine's workers. 0 is all of them.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return options


def _saving_to(path: Path) -> onnxruntime.SessionOptions:
    """With the weights laid out as the kernels read them, or each process would make a copy."""
    options = _options()
    options.optimized_model_filepath = str(path)
    for name, value in {
        "optimized_model_external_initializers_file_name": "weights",
        "save_external_prepacked_constant_initializers": "1",
    }.items():
        options.add_session_config_entry(f"session.{name}", value)
    return options


def _session(path: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
