"""Groups inputs of like length under a token budget."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np

Input = TypeVar("Input")
Output = TypeVar("Output")
Item = TypeVar("Item", contravariant=True)


class Scorer(Protocol[Item]):
    def score(self, items: Sequence[Item], /) -> list[np.ndarray | None]:
        """Log probabilities of PERSONS, a row a slot. None for a line too long to read."""
        ...


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices, shortest first. Padded to its longest, a batch of two or more fits the budget."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def default_budget(device: str) -> int:
    """A processor gains nothing from a batch that outgrows its cache."""
    return 1536 if device == "cpu" else 65536


def score_in_batches(
    inputs: Sequence[Input | None],
    length: Callable[[Input], int],
    budget: int,
    score: Callable[[Sequence[Input]], Sequence[Output]],
) -> list[Output | None]:
    """`score` of each input, in the order given. None stays None."""
    present = [(at, input) for at, input in enumerate(inputs) if input is not None]
    outputs: list[Output | None] = [None] * len(inputs)
    for batch in batches([length(input) for _, input in present], budget):
        for index, output in zip(batch, score([present[i][1] for i in batch]), strict=True):
            outputs[present[index][0]] = output
    return outputs
