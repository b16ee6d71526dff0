"""Where and in what arithmetic an encoder runs."""

from collections.abc import Callable, Sequence

import torch

from ....schemas.errors import ModelError
from .batching import Input, Output


def choose_device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise ModelError("device is cuda, but torch finds no GPU. Set it to auto or cpu.")
    return torch.device("cuda")


def within_memory(
    score: Callable[[Sequence[Input]], Sequence[Output]],
) -> Callable[[Sequence[Input]], Sequence[Output]]:
    """`score`, but it halves a batch that the device has no room for."""

    def halving(batch: Sequence[Input]) -> Sequence[Output]:
        try:
            return score(batch)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise ModelError(
                    "The GPU has no room for one line. Free its memory, or set device to cpu."
                ) from error
        # Only here, past the handler, has the failed batch let go of its tensors.
        return [*halving(batch[: len(batch) // 2]), *halving(batch[len(batch) // 2 :])]

    return halving
