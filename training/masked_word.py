"""Trains the masked-word classifier's adapter."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from ..engine.judges.classifiers.adapter import Adapter
from ..engine.judges.classifiers.devices import choose_device
from ..engine.judges.classifiers.masked_word import ADAPTER, CHANNEL_STATS
from ..engine.judges.classifiers.prompts import Prompt, Prompter
from ..schemas.errors import InputError
from ..schemas.pack import SourcePronouns
from ..schemas.persons import PERSONS
from .corpus import Document
from .examples import UNKNOWN, examples_in
from .loop import descend
from .options import Options
from .sgd import class_weights
from .states import CachedClassifier, StateCache, measured_backbone

Example = tuple[Prompt, list[int]]


def examples_of(
    documents: Sequence[Document], prompter: Prompter, pronouns: SourcePronouns, options: Options
) -> Iterable[Example]:
    """One file's examples, up to a budget of tokens, so that no large file drowns the others."""
    tokens = options.tokens_per_file
    for window, classes in examples_in(documents, pronouns, options):
        prompt = prompter.prompt(window)
        if prompt:
            yield prompt, classes
            tokens -= len(prompt.ids)
        if tokens <= 0:
            return


class MaskedWordTrainer:
    """`cache` is a folder for this encoder's states, which any number of trainings may share.

    `base` holds the weight files of a pack whose adapter training starts from.
    """

    def __init__(
        self,
        corpora: Sequence[Sequence[Document]],
        pronouns: SourcePronouns,
        encoder: Path,
        cache: Path,
        options: Options,
        base: Path | None = None,
    ) -> None:
        self._options, self._prompter = options, Prompter(encoder)
        self.examples = [
            e for c in corpora for e in examples_of(c, self._prompter, pronouns, options)
        ]
        if not self.examples and not base:
            raise InputError("No line with a pronoun fits the encoder. Split the long lines.")
        self._device, self._cache = choose_device(options.device), cache
        self._prompts = [prompt for prompt, _ in self.examples]
        if base:
            cache.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(base / CHANNEL_STATS, cache / CHANNEL_STATS)
        backbone = measured_backbone(encoder, self._device, cache, self._prompts)
        forms = self._prompter.form_ids()
        torch.manual_seed(options.seed)
        if base:
            self.adapter = Adapter.from_weights(backbone, forms, load_file(base / ADAPTER))
        else:
            self.adapter = Adapter(
                backbone, forms, min(options.layers, backbone.depth), options.rank
            )
        layers = self.adapter.depth
        self._states = StateCache(cache / f"top-{layers}", backbone, layers)

    def train(self, checkpoint: Path, output: Path) -> int:
        self._states.fill(self._prompts)
        gold = [label for _, labels in self.examples for label in labels if label != UNKNOWN]
        weights = class_weights(gold, len(PERSONS), self._options.class_weighting)

        def backward(batch: Sequence[Example]) -> Tensor:
            prompts = [prompt for prompt, _ in batch]
            loss = functional.nll_loss(
                self.adapter(self._states.states(prompts), prompts),
                torch.tensor([label for _, labels in batch for label in labels]).to(self._device),
                torch.from_numpy(weights).to(self._device),
                ignore_index=UNKNOWN,
            )
            loss.backward()
            return loss

        seen = descend(self.adapter, self.examples, backward, self._options, checkpoint, decay=True)
        save_file(
            {k: v.half().cpu() for k, v in self.adapter.state_dict().items()}, output / ADAPTER
        )
        shutil.copyfile(self._cache / CHANNEL_STATS, output / CHANNEL_STATS)
        return seen

    @property
    def classifier(self) -> CachedClassifier:
        return CachedClassifier(self._prompter, self._states, self.adapter)
