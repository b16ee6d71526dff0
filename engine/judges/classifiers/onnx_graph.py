"""Writes the encoder and its adapter as one ONNX graph, which scores one prompt.

It computes what backbone.py and adapter.py do, with the adapter's changes added to the weights.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .roberta import EXPAND, HEAD, KEY, MIX, QKV, QUERY, REDUCE, VALUE, Roberta, adapter_key

# Without VNNI, pairs of products are summed in 16 bits: 2 * 255 * 63 still fits.
_WEIGHT_RANGE = 63
# The adapter's weights, and what enters them, get a scale for each block of this many channels.
_BLOCK = 128
_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = ("Gelu", "MatMulIntegerToFloat", "MatMulNBits", "MultiHeadAttention")

Weights = Mapping[str, np.ndarray]


def write_graph(
    path: Path,
    model: Roberta,
    form_ids: Sequence[Sequence[int]],
    adapter: Weights,
    channel_stats: Weights | None,
) -> None:
    """Inputs: `words`, each token's embedding, and `masks`. Output: `scores`, a row a mask.

    `channel_stats` turns on 8-bit arithmetic. With no `adapter` weights, the scores are the
    encoder's own. The weights go in a second file beside `path`.
    """
    graph = _Graph(model, adapter, channel_stats)
    depth = sum(name.startswith("up.") and name.endswith("query") for name in adapter) or 1
    states = [graph.embedded("words")]
    for layer in range(model.depth - 1):
        states.append(graph.layer(layer, states[-1]))
    x = graph.op("Gather", states[-depth], "masks")
    for layer in range(model.depth - depth, model.depth):
        x = graph.adapted_layer(layer, x, states[layer])
    graph.save(path, graph.scores(x, form_ids))


class _Graph:
    """Its methods take the names of tensors, add nodes, and return the name of the result."""

    def __init__(self, model: Roberta, adapter: Weights, channel_stats: Weights | None) -> None:
        self._model, self._adapter, self._stats = model, adapter, channel_stats
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"t{number}" for number in count())

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is no name becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output, domain = next(self._names), _RUNTIME if kind in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = next(self._names)
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def save(self, path: Path, scores: str) -> None:
        self._nodes.append(helper.make_node("Identity", [scores], ["scores"]))
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, ["n", self._model.width]),
            helper.make_tensor_value_info("masks", TensorProto.INT64, ["m"]),
        ]
        outputs = [helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "pronouns", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")

    def embedded(self, words: str) -> str:
        length = self.op("Shape", words, end=1)
        positions = self.op("Slice", self._model.positions(), [0], length)
        return self._norm("embeddings.LayerNorm", words, positions)

    def layer(self, layer: int, x: str) -> str:
        qkv = self.op("Unsqueeze", self._frozen(f"{layer}.{QKV}", x), [0])
        width = self._model.width
        parts = (self.op("Slice", qkv, [n * width], [(n + 1) * width], [2]) for n in range(3))
        attended = self.op("MultiHeadAttention", *parts, num_heads=self._model.heads)
        mixed = self._frozen(f"{layer}.{MIX}", self.op("Squeeze", attended, [0]))
        x = self._norm(f"{layer}.attention.output.LayerNorm", mixed, x)
        inner = self.op("Gelu", self._frozen(f"{layer}.{EXPAND}", x))
        return self._norm(f"{layer}.output.LayerNorm", self._frozen(f"{layer}.{REDUCE}", inner), x)

    def adapted_layer(self, layer: int, x: str, state: str) -> str:
        """Only the masks, `x`, pass through it. They attend to the frozen `state` of each token."""
        heads, width = self._model.heads, self._model.width
        key, value = (self._merged(f"{layer}.{n}").reshape(heads, -1, width) for n in (KEY, VALUE))
        query = self.op("Reshape", self._adapted(f"{layer}.{QUERY}", x), [0, heads, -1])
        by_head = self.op("Transpose", query, perm=[1, 0, 2])
        probes = self.op("MatMul", by_head, key / np.float32((width / heads) ** 0.5))
        rows = self.op("Reshape", probes, [-1, width])
        attention = self.op("Softmax", self.op("Gemm", rows, state, transB=1))
        read = self.op("Reshape", self.op("MatMul", attention, state), [heads, -1, width])
        seen = self.op("Transpose", self.op("MatMul", read, value.mT), perm=[1, 0, 2])
        bias = self._model.weight(f"{layer}.{VALUE}.bias")
        seen = self.op("Add", self.op("Reshape", seen, [0, width]), bias)
        x = self._norm(
            f"{layer}.attention.output.LayerNorm", self._adapted(f"{layer}.{MIX}", seen), x
        )
        inner = self.op("Gelu", self._adapted(f"{layer}.{EXPAND}", x))
        return self._norm(f"{layer}.output.LayerNorm", self._adapted(f"{layer}.{REDUCE}", inner), x)

    def scores(self, x: str, form_ids: Sequence[Sequence[int]]) -> str:
        """Log probabilities of the persons."""
        model, ids = self._model, [id for forms in form_ids for id in forms]
        x = self.op("Gelu", self._adapted(HEAD, x))
        x = self.op(
            "LayerNormalization", x, *model.linear("lm_head.layer_norm"), epsilon=model.epsilon
        )
        forms = self._float(x, model.words(ids), model.weight("lm_head.bias")[ids])
        spans = pairwise(accumulate(map(len, form_ids), initial=0))
        slices = (self.op("Slice", forms, [start], [stop], [1]) for start, stop in spans)
        logits = self.op("Concat", *(self.op("ReduceLogSumExp", s, [1]) for s in slices), axis=1)
        if self._adapter:
            shift = (self._adapter[f"shift.{n}"].astype(np.float32) / 8 for n in ("weight", "bias"))
            logits = self.op("Add", logits, self._float(x, *shift))
        return self.op("LogSoftmax", logits)

    def _norm(self, name: str, x: str, skip: str) -> str:
        weights, epsilon = self._model.linear(name), self._model.epsilon
        return self.op("LayerNormalization", self.op("Add", x, skip), *weights, epsilon=epsilon)

    def _float(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.op("Gemm", x, weight, bias, transB=1)

    def _frozen(self, name: str, x: str) -> str:
        """In 8 bits, as Int8Linear has it: each token gets a scale of its own."""
        weight, bias = self._model.linear(name)
        if self._stats is None:
            return self._float(x, weight, bias)
        mean, deviation = self._stats[name].astype(np.float32)
        shrink = np.maximum(deviation / np.median(deviation), 1) ** np.float32(0.75)
        bias, weight = bias + weight @ mean, weight * shrink
        scales = np.abs(weight).max(1).clip(1e-8) / _WEIGHT_RANGE
        rounded = np.rint(weight / scales[:, None]).astype(np.int8).T
        x = self.op("Mul", self.op("Sub", x, mean), 1 / shrink)
        largest = self.op("ReduceMax", self.op("Abs", x), [1], keepdims=0)
        scale = self.op("Div", self.op("Max", largest, np.float32(1e-8)), np.float32(127))
        middle = self.op("Expand", np.uint8(128), self.op("Shape", scale))
        x = self.op("QuantizeLinear", x, scale, middle, axis=0)
        sums = self.op("MatMulIntegerToFloat", x, rounded, np.float32(1), scales, np.uint8(128))
        return self.op("Add", self.op("Mul", sums, self.op("Unsqueeze", scale, [1])), bias)

    def _adapted(self, name: str, x: str) -> str:
        """It has few rows, so reading the weights is most of its time."""
        weight, bias = self._merged(name), self._model.weight(f"{name}.bias")
        if self._stats is None or weight.shape[1] % _BLOCK:
            return self._float(x, weight, bias)
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.abs(blocks).max(2).clip(1e-8) / 127
        rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"N": weight.shape[0], "K": weight.shape[1], "block_size": _BLOCK}
        return self.op(
            "MatMulNBits", x, rounded, scales, "", "", bias, bits=8, accuracy_level=4, **shape
        )

    def _merged(self, name: str) -> np.ndarray:
        weight = self._model.weight(f"{name}.weight")
        if not self._adapter:
            return weight
        up, down = (self._adapter[f"{n}.{adapter_key(name)}"] for n in ("up", "down"))
        return weight + up.astype(np.float32) @ down.astype(np.float32)
