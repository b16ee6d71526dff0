"""A frozen RoBERTa encoder, run without padding and only as far as the adapter reads it."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...schemas.errors import ModelError
from .int8 import Int8Linear

Linear = Callable[[Tensor], Tensor]

QKV = "attention.self"
MIX, EXPAND, REDUCE = "attention.output.dense", "intermediate.dense", "output.dense"


class Backbone:
    """`spreads`, from `measure`, turns on 8-bit arithmetic."""

    def __init__(
        self, folder: Path, device: torch.device, spreads: Mapping[str, Tensor] | None = None
    ) -> None:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            stored = load_file(folder / "model.safetensors")
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"The encoder in {folder} can't be read ({error}).") from error
        if "roberta" not in config.get("model_type", "") or "lm_head.bias" not in stored:
            raise ModelError(
                f"{folder} holds no RoBERTa or XLM-R model with a masked-word head. "
                "Give the encoder that the pack names."
            )
        self.device = device
        self.dtype = torch.float16 if device.type == "cuda" else torch.float32
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self._epsilon: float = config["layer_norm_eps"]
        self._first_position: int = config["pad_token_id"] + 1
        self.weights = {
            name.removeprefix("roberta.").removeprefix("encoder.layer."): value.to(
                device, self.dtype
            )
            for name, value in stored.items()
        }
        self._linears: dict[str, Linear] = {}
        for layer in range(self.depth - 1):
            for part in (QKV, MIX, EXPAND, REDUCE):
                name = f"{layer}.{part}"
                ends = (".query", ".key", ".value") if part == QKV else ("",)
                weight, bias = (
                    self._joined([f"{name}{end}.{kind}" for end in ends])
                    for kind in ("weight", "bias")
                )
                self._linears[name] = (
                    Int8Linear(weight, bias, spreads[name])
                    if spreads
                    else partial(functional.linear, weight=weight, bias=bias)
                )

    def _joined(self, names: Sequence[str]) -> Tensor:
        parts = [self.weights[name] for name in names]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (self.weights[f"{name}.{kind}"].to(x.dtype) for kind in ("weight", "bias"))
        return functional.layer_norm(x, (self.width,), weight, bias, self._epsilon)

    @torch.no_grad()
    def states(self, sequences: Sequence[Sequence[int]], layers: int) -> list[Tensor]:
        """What enters each of the top `layers` layers: a row a token, the sequences end to end."""
        lengths = [len(sequence) for sequence in sequences]
        ids = torch.tensor([id for sequence in sequences for id in sequence], device=self.device)
        positions = torch.cat([torch.arange(length) for length in lengths]).to(self.device)
        x = self.norm(
            "embeddings.LayerNorm",
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.position_embeddings.weight"][
                self._first_position + positions
            ]
            + self.weights["embeddings.token_type_embeddings.weight"][0],
        )
        attend = attend_each if self.device.type == "cpu" else attend_padded
        states = [x]
        for layer in range(self.depth - 1):
            qkv, mix, expand, reduce = (
                self._linears[f"{layer}.{part}"] for part in (QKV, MIX, EXPAND, REDUCE)
            )
            attended = attend(qkv(x).view(len(x), 3, self.heads, -1), lengths)
            x = self.norm(f"{layer}.attention.output.LayerNorm", mix(attended).add_(x))
            x = self.norm(f"{layer}.output.LayerNorm", reduce(functional.gelu(expand(x))).add_(x))
            states = [*states, x][-layers:]
        return states

    def measure(self, sequences: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        """The mean and standard deviation of each channel that enters each linear layer."""
        spreads: dict[str, Tensor] = {}
        plain = self._linears

        def watched(name: str, x: Tensor) -> Tensor:
            spreads[name] = torch.stack([x.float().mean(0), x.float().std(0)]).cpu()
            return plain[name](x)

        self._linears = {name: partial(watched, name) for name in plain}
        try:
            self.states(sequences, 1)
        finally:
            self._linears = plain
        return spreads


def attend_each(qkv: Tensor, lengths: list[int]) -> Tensor:
    """Self-attention one sequence at a time, which makes it exactly the same in any batch."""
    parts = (part[None].permute(2, 0, 3, 1, 4) for part in qkv.split(lengths))
    attended = [functional.scaled_dot_product_attention(q, k, v) for q, k, v in parts]
    return torch.cat([part[0].transpose(0, 1).flatten(1) for part in attended])


def attend_padded(qkv: Tensor, lengths: list[int]) -> Tensor:
    """The same in one call, for a GPU."""
    real = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(qkv.device)
    padded = pad_sequence(list(qkv.split(lengths)), batch_first=True)
    query, key, value = padded.permute(2, 0, 3, 1, 4)
    attended = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
    return attended.transpose(1, 2).flatten(2)[real]
