"""Predicts each slot's person by filling a mask."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..windows import Window
from .batching import Scorer
from .prompts import Prompt, Prompter

# Beside the adapter, a pack has each encoder's channel statistics, for 8-bit arithmetic.
ADAPTER, CHANNEL_STATS = "adapter.safetensors", "spreads.safetensors"
SECOND_CHANNEL_STATS = "second-spreads.safetensors"


class MaskedWordClassifier:
    """`load` is called when a line first needs the encoder."""

    def __init__(self, encoder: Path, load: Callable[[], Scorer[Prompt | None]]) -> None:
        self.prompter, self._load = Prompter(encoder), load
        self._predictor: Scorer[Prompt | None] | None = None

    @property
    def predictor(self) -> Scorer[Prompt | None]:
        self._predictor = self._predictor or self._load()
        return self._predictor

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        prompts = [self.prompter.prompt(window) for window in windows]
        return self.predictor.score(prompts) if any(prompts) else [None] * len(prompts)
