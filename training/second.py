"""Prepares the second encoder of a pack: its changes, if it is fine-tuned, and its statistics."""

import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ..engine.judges.classifiers.devices import choose_device
from ..engine.judges.classifiers.masked_word import (
    CHANNEL_STATS,
    SECOND_CHANGES,
    SECOND_CHANNEL_STATS,
)
from ..engine.judges.classifiers.passage_prompts import PassagePrompter
from ..engine.judges.classifiers.predictor import Predictor
from ..engine.judges.classifiers.prompts import Prompter
from ..schemas.pack import SourcePronouns
from .corpus import Document
from .masked_word import examples_of
from .options import Options
from .states import CachedClassifier, StateCache, measured_backbone

_SAMPLE_PER_FILE = 48


def second_classifier(
    corpora: Sequence[Sequence[Document]],
    encoder: Path,
    cache: Path,
    options: Options,
    pack: Path,
) -> CachedClassifier:
    """With the changes and statistics in the folder `pack`. Missing statistics are measured."""
    changes = pack / SECOND_CHANGES if (pack / SECOND_CHANGES).exists() else None
    if (pack / SECOND_CHANNEL_STATS).exists():
        cache.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(pack / SECOND_CHANNEL_STATS, cache / CHANNEL_STATS)
    prompter = PassagePrompter(encoder) if changes else Prompter(encoder)
    examples = (examples_of(corpus, prompter, SourcePronouns(), options) for corpus in corpora)
    prompts = [prompt for found in examples for prompt, _ in islice(found, _SAMPLE_PER_FILE)]
    backbone = measured_backbone(encoder, choose_device(options.device), cache, prompts, changes)
    shutil.copyfile(cache / CHANNEL_STATS, pack / SECOND_CHANNEL_STATS)
    predictor = Predictor(backbone, prompter.form_ids())
    states = StateCache(cache / f"top-{predictor.layers}", backbone, predictor.layers)
    return CachedClassifier(prompter, states, predictor.adapter)
