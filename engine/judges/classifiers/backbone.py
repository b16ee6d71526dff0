"""A frozen RoBERTa encoder, run without padding and only as far as the adapter reads it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from . import int8
from .attention import attention_for
from .roberta import EXPAND, MIX, QKV, REDUCE, WORDS, Roberta

Linear = Callable[[Tensor], Tensor]

# To touch one row of a mapped file may bring in megabytes around it.
_ROWS_MAPPED = 64


class Backbone:
    """`channel_stats`, from `measure`, turns on 8-bit arithmetic. A GPU defaults to 16 bits.

    `changes` is as for Roberta.
    """

    def __init__(
        self,
        folder: Path,
        device: torch.device,
        channel_stats: Mapping[str, Tensor] | None = None,
        dtype: torch.dtype | None = None,
        changes: Path | None = None,
    ) -> None:
        model = Roberta(folder, changes)
        self._path, self._names = model.path, model.names
        self.device = device
        self.dtype = dtype or (torch.float16 if device.type == "cuda" else torch.float32)
        self.depth, self.heads, self.width = model.depth, model.heads, model.width
        self._epsilon = model.epsilon
        norms = self.weights(name for name in self._names if "norm" in name.lower())
        self._norms = {name: weight.clone() for name, weight in norms.items()}
        on_disk = device.type == "cpu" and self.dtype == torch.float32
        self._words = None if on_disk else self.weight(WORDS)
        self._positions = (
            self.weight("embeddings.position_embeddings.weight")[model.first_position :]
        ).clone()
        self._token_type = self.weight("embeddings.token_type_embeddings.weight")[0].clone()
        self.shapes: dict[str, torch.Size] = {}
        self.linears = {
            name: self._linear(model, name, channel_stats[name] if channel_stats else None)
            for layer in range(self.depth - 1)
            for name in (f"{layer}.{part}" for part in (QKV, MIX, EXPAND, REDUCE))
        }

    def weights(self, names: Iterable[str]) -> dict[str, Tensor]:
        """Maps the file anew, so that weights take memory only while they are in use."""
        with safe_open(self._path, "pt") as file:
            return {n: file.get_tensor(self._names[n]).to(self.device, self.dtype) for n in names}

    def weight(self, name: str) -> Tensor:
        return self.weights([name])[name]

    def words(self, ids: Tensor) -> Tensor:
        """On a processor the vocabulary, two thirds of XLM-R base, stays on disk."""
        if self._words is not None:
            return self._words[ids.to(self.device)]
        distinct, places = ids.unique(return_inverse=True)
        rows = [self.weight(WORDS)[some] for some in distinct.split(_ROWS_MAPPED)]
        return torch.cat(rows)[places]

    def _linear(self, model: Roberta, name: str, stats: Tensor | None) -> Linear:
        weight, bias = (torch.from_numpy(a).to(self.device, self.dtype) for a in model.linear(name))
        self.shapes[name] = weight.shape
        if stats is None:
            return partial(functional.linear, weight=weight, bias=bias)
        return int8.Int8Linear(weight, bias, stats)

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (self._norms[f"{name}.{kind}"].to(x.dtype) for kind in ("weight", "bias"))
        return functional.layer_norm(x, (self.width,), weight, bias, self._epsilon)

    def states(self, sequences: Sequence[Sequence[int]], layers: int) -> list[Tensor]:
        """What enters each of the top `layers` layers: a row a token, the sequences end to end."""
        lengths = [len(sequence) for sequence in sequences]
        ids = torch.from_numpy(np.fromiter(chain.from_iterable(sequences), np.int64))
        positions = torch.from_numpy(np.concatenate([np.arange(length) for length in lengths]))
        x = self.words(ids) + self._positions[positions.to(self.device)] + self._token_type
        x = self.norm("embeddings.LayerNorm", x)
        attention = attention_for(lengths, self.device)
        states = [x]
        for layer in range(self.depth - 1):
            qkv, mix, expand, reduce = (
                self.linears[f"{layer}.{part}"] for part in (QKV, MIX, EXPAND, REDUCE)
            )
            attended = attention.attend(qkv(x).view(len(x), 3, self.heads, -1))
            x = self.norm(f"{layer}.attention.output.LayerNorm", mix(attended).add_(x))
            x = self.norm(f"{layer}.output.LayerNorm", reduce(functional.gelu(expand(x))).add_(x))
            states = [*states, x][-layers:]
        return states

    def measure(self, sequences: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        """The mean and standard deviation of each channel that enters each linear layer."""
        channel_stats: dict[str, Tensor] = {}
        plain = self.linears

        def watched(name: str, x: Tensor) -> Tensor:
            channel_stats[name] = torch.stack([x.float().mean(0), x.float().std(0)]).cpu()
            return plain[name](x)

        self.linears = {name: partial(watched, name) for name in plain}
        try:
            self.states(sequences, 1)
        finally:
            self.linears = plain
        return channel_stats


def load_backbone(
    encoder: Path,
    device: torch.device,
    channel_stats: Mapping[str, Tensor],
    changes: Path | None = None,
) -> Backbone:
    quantise = device.type == "cpu" and int8.available()
    return Backbone(encoder, device, channel_stats if quantise else None, changes=changes)
