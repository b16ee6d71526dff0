"""Attention over sequences that lie end to end, a row a token."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional


class Attention(Protocol):
    def attend(self, qkv: Tensor) -> Tensor:
        """Self-attention, from each token's query, key and value by head."""
        ...

    def read(self, probes: Tensor, counts: list[int], state: Tensor) -> Tensor:
        """For each slot and head, its sequence's states, weighted by how they match the probe.

        `counts` has each sequence's number of slots.
        """
        ...


def attention_for(lengths: Sequence[int], device: torch.device) -> Attention:
    return OneByOne(lengths) if device.type == "cpu" else Padded(lengths, device)


class OneByOne:
    """A sequence at a time, which makes its result exactly the same in any batch."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self._lengths = list(lengths)

    def attend(self, qkv: Tensor) -> Tensor:
        parts = (part[None].permute(2, 0, 3, 1, 4) for part in qkv.split(self._lengths))
        attended = [functional.scaled_dot_product_attention(q, k, v) for q, k, v in parts]
        return torch.cat([part[0].transpose(0, 1).flatten(1) for part in attended])

    def read(self, probes: Tensor, counts: list[int], state: Tensor) -> Tensor:
        pairs = zip(probes.split(counts), state.float().split(self._lengths), strict=True)
        return torch.cat([(probe @ tokens.T).softmax(-1) @ tokens for probe, tokens in pairs])


class Padded:
    """One fused call for the whole batch, for a GPU. Only attention sees the padding."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        sizes, steps = torch.tensor(lengths)[:, None], torch.arange(max(lengths))
        real = steps < sizes
        self._real = real.to(device)
        self._pad = ((sizes.cumsum(0) - sizes + steps) * real).to(device)
        self._unpad = real.flatten().nonzero()[:, 0].to(device)

    def attend(self, qkv: Tensor) -> Tensor:
        query, key, value = qkv[self._pad].permute(2, 0, 3, 1, 4)
        mask = self._real[:, None, None]
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
        return attended.transpose(1, 2).flatten(2).flatten(0, 1)[self._unpad]

    def read(self, probes: Tensor, counts: list[int], state: Tensor) -> Tensor:
        owner = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts)).to(state.device)
        tokens = state[self._pad[owner]].float()
        scores = (probes @ tokens.mT).masked_fill(~self._real[owner, None], -torch.inf)
        return scores.softmax(-1) @ tokens
