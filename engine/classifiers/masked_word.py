"""Predicts each slot's person by filling a mask, with XLM-R and a trained adapter."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from ..windows import Window
from . import int8
from .adapter import Adapter
from .backbone import Backbone
from .batching import default_budget, score_in_batches
from .prompts import Prompt, Prompter

ADAPTER, SPREADS = "adapter.safetensors", "spreads.safetensors"


def load_backbone(
    encoder: Path, device: torch.device, spreads: Mapping[str, Tensor], quantise: bool = True
) -> Backbone:
    quantise = quantise and device.type == "cpu" and int8.available()
    return Backbone(encoder, device, spreads if quantise else None)


class MaskedWordClassifier:
    def __init__(
        self,
        folder: Path,
        encoder: Path,
        device: torch.device,
        batch_tokens: int | None = None,
        quantise: bool = True,
    ) -> None:
        self.prompter = Prompter(encoder)
        self.backbone = load_backbone(encoder, device, load_file(folder / SPREADS), quantise)
        weights = load_file(folder / ADAPTER)
        self.layers = sum(name.startswith("up.") and name.endswith("query") for name in weights)
        rank = len(weights["down.lm_head_dense"])
        self.adapter = Adapter(self.backbone, self.prompter.form_ids(), self.layers, rank)
        self.adapter.load_state_dict(weights)
        self.adapter.eval()
        self._budget = batch_tokens or default_budget(device.type)

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        prompts = [self.prompter.prompt(window) for window in windows]
        return score_in_batches(prompts, lambda p: len(p.ids), self._budget, self._score)

    @torch.no_grad()
    def _score(self, prompts: Sequence[Prompt]) -> list[np.ndarray]:
        states = self.backbone.states([prompt.ids for prompt in prompts], self.layers)
        return self.adapter.by_prompt(states, prompts)
