"""Predicts each slot's person by filling a mask."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..windows import Window
from .batching import Scorer
from .prompts import Prompt, Prompter

# Beside the adapter, a pack has each encoder's channel statistics, for 8-bit arithmetic.
ADAPTER, CHANNEL_STATS = "adapter.safetensors", "spreads.safetensors"
SECOND_CHANNEL_STATS = "second-spreads.safetensors"
# The low-rank changes of a second encoder that was fine-tuned.
SECOND_CHANGES = "second-changes.safetensors"


class MaskedWordClassifier:
    """`load` is called, and the tokenizer read, when a line first needs the encoder."""

    def __init__(
        self,
        encoder: Path,
        load: Callable[[], Scorer[Prompt | None]],
        prompter: type[Prompter] = Prompter,
    ) -> None:
        self._encoder, self._load, self._prompter = encoder, load, prompter

    @cached_property
    def prompter(self) -> Prompter:
        return self._prompter(self._encoder)

    @cached_property
    def predictor(self) -> Scorer[Prompt | None]:
        return self._load()

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        prompts = [self.prompter.prompt(window) for window in windows]
        return self.predictor.score(prompts) if any(prompts) else [None] * len(prompts)
