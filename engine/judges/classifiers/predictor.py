"""The masked-word classifier in torch, for a GPU: prompts in, scores out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from .adapter import Adapter
from .backbone import Backbone
from .batching import default_budget, score_in_batches
from .devices import within_memory
from .prompts import Prompt


class Predictor:
    """Without the file of an `adapter`, it is the encoder's own masked-word head."""

    def __init__(
        self,
        backbone: Backbone,
        form_ids: Sequence[Sequence[int]],
        adapter: Path | None = None,
        batch_tokens: int | None = None,
    ) -> None:
        if adapter:
            self.adapter = Adapter.from_weights(backbone, form_ids, load_file(adapter))
        else:
            self.adapter = Adapter(backbone, form_ids, layers=1, rank=1)
        self.backbone, self.layers = backbone, self.adapter.depth
        self.adapter.eval()
        self._budget = batch_tokens or default_budget(backbone.device.type)

    def score(self, prompts: Sequence[Prompt | None], /) -> list[np.ndarray | None]:
        score = within_memory(self._score)
        return score_in_batches(prompts, lambda prompt: len(prompt.ids), self._budget, score)

    @torch.no_grad()
    def _score(self, prompts: Sequence[Prompt]) -> list[np.ndarray]:
        states = self.backbone.states([prompt.ids for prompt in prompts], self.layers)
        return self.adapter.by_prompt(states, prompts)
