"""Keeps the frozen encoder's states on disk, so that each example is encoded once."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save, save_file
from torch import Tensor
from tqdm import tqdm

from ..engine.judges.classifiers.adapter import Adapter
from ..engine.judges.classifiers.backbone import Backbone, load_backbone
from ..engine.judges.classifiers.batching import batches, default_budget, score_in_batches
from ..engine.judges.classifiers.masked_word import CHANNEL_STATS
from ..engine.judges.classifiers.prompts import Prompt, Prompter
from ..engine.judges.windows import Window
from ..schemas.files import atomic_file

_SCORING_TOKENS = 8192
_SPREAD_SAMPLE = 48


class StateCache:
    """One file a prompt, at a byte a number: about 5 KB a token for six layers of XLM-R base."""

    def __init__(self, folder: Path, backbone: Backbone, layers: int) -> None:
        self._folder, self._backbone, self._layers = folder, backbone, layers
        folder.mkdir(parents=True, exist_ok=True)

    def _path(self, prompt: Prompt) -> Path:
        return self._folder / hashlib.sha1(repr(list(prompt.ids)).encode()).hexdigest()

    def fill(self, prompts: Sequence[Prompt]) -> None:
        missing = list({path: p for p in prompts if not (path := self._path(p)).exists()}.values())
        lengths = [len(prompt.ids) for prompt in missing]
        if not missing:
            return
        with tqdm(total=sum(lengths), desc="Encoding", unit="token", mininterval=5) as progress:
            for batch in batches(lengths, default_budget(self._backbone.device.type)):
                states = self._backbone.states([missing[i].ids for i in batch], self._layers)
                parts = torch.stack(states).float().cpu().split([lengths[i] for i in batch], 1)
                for index, part in zip(batch, parts, strict=True):
                    self._store(self._path(missing[index]), part)
                    progress.update(lengths[index])

    def _store(self, path: Path, states: Tensor) -> None:
        low, high = states.aminmax(dim=1, keepdim=True)
        step = ((high - low) / 255).clamp(min=1e-8)
        levels = ((states - low) / step).round().to(torch.uint8)
        with atomic_file(path) as file:
            file.write(save({"levels": levels.contiguous(), "low": low, "step": step}))

    def states(self, prompts: Sequence[Prompt]) -> list[Tensor]:
        """As `Backbone.states` gives them, to within 8 bits."""
        lengths = [len(prompt.ids) for prompt in prompts]
        states = torch.empty(self._layers, sum(lengths), self._backbone.width)
        for prompt, part in zip(prompts, states.split(lengths, 1), strict=True):
            stored = load_file(self._path(prompt))
            part.copy_(stored["levels"]).mul_(stored["step"]).add_(stored["low"])
        return list(states.to(self._backbone.device))

    def score(self, adapter: Adapter, prompts: Sequence[Prompt | None]) -> list[np.ndarray | None]:
        self.fill([prompt for prompt in prompts if prompt])
        return score_in_batches(
            prompts,
            lambda prompt: len(prompt.ids),
            _SCORING_TOKENS,
            lambda batch: adapter.by_prompt(self.states(batch), batch),
        )


@dataclass(frozen=True)
class CachedClassifier:
    """The masked-word classifier, on stored states."""

    prompter: Prompter
    states: StateCache
    adapter: Adapter

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        return self.states.score(self.adapter, [self.prompter.prompt(w) for w in windows])


def measured_backbone(
    encoder: Path,
    device: torch.device,
    cache: Path,
    prompts: Sequence[Prompt],
    changes: Path | None = None,
) -> Backbone:
    """The encoder as a run will have it. Its channels are measured once, into `cache`."""
    cache.mkdir(parents=True, exist_ok=True)
    if not (cache / CHANNEL_STATS).exists():
        sample = random.Random(0).sample(prompts, min(_SPREAD_SAMPLE, len(prompts)))
        stats = Backbone(encoder, device, changes=changes).measure([p.ids for p in sample])
        save_file(stats, cache / CHANNEL_STATS)
    return load_backbone(encoder, device, load_file(cache / CHANNEL_STATS), changes)
