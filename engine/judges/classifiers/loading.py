"""Loads a pack's classifiers. Only a GPU, or the sentence classifier, needs torch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ....schemas.errors import ModelError
from ....schemas.pack import Encoder
from ...packs.device import uses_gpu
from ...packs.encoders import ensure_encoder
from ...packs.pack import Pack
from ..windows import Window
from .batching import Scorer
from .linear import LinearClassifier
from .masked_word import (
    ADAPTER,
    CHANNEL_STATS,
    SECOND_CHANGES,
    SECOND_CHANNEL_STATS,
    MaskedWordClassifier,
)
from .passage_prompts import PassagePrompter
from .prompts import Prompter

Host = Callable[[str, Callable[[], Scorer[Any]]], Scorer[Any]]
"""Decides where an encoder lives, given a name for it and a function that loads it."""


def here(name: str, load: Callable[[], Scorer[Any]]) -> Scorer[Any]:
    return load()


def load_linear(pack: Pack) -> LinearClassifier:
    with _loading(pack):
        return LinearClassifier(pack.weights, pack.manifest.source_language)


def load_classifier(pack: Pack, host: Host = here) -> Scorer[Window]:
    if pack.encoder is None:
        return load_linear(pack)
    if pack.manifest.classifier == "sentence":
        return host("sentence", partial(_sentence, pack, ensure_encoder(pack.encoder)))
    return _masked_word(pack, host, pack.encoder, CHANNEL_STATS, pack.weights / ADAPTER)


def load_second(pack: Pack, host: Host = here) -> MaskedWordClassifier | None:
    second, encoder = pack.manifest.second_opinion, pack.second_encoder
    if not (second and encoder):
        return None
    changes = pack.weights / SECOND_CHANGES if second.fine_tuned else None
    return _masked_word(pack, host, encoder, SECOND_CHANNEL_STATS, changes=changes)


def _masked_word(
    pack: Pack,
    host: Host,
    encoder: Encoder,
    channel_stats: str,
    adapter: Path | None = None,
    changes: Path | None = None,
) -> MaskedWordClassifier:
    folder = ensure_encoder(encoder)

    def load() -> Scorer[Any]:
        forms = classifier.prompter.form_ids()
        predictor = partial(_predictor, pack, folder, forms, channel_stats, adapter, changes)
        return host(channel_stats, predictor)

    classifier = MaskedWordClassifier(folder, load, PassagePrompter if changes else Prompter)
    return classifier


def _predictor(
    pack: Pack,
    encoder: Path,
    forms: list[list[int]],
    channel_stats: str,
    adapter: Path | None,
    changes: Path | None,
) -> Scorer[Any]:
    settings = pack.settings
    with _loading(pack):
        if not uses_gpu(pack):
            from .onnx_predictor import OnnxPredictor

            stats = pack.weights / channel_stats if settings.quantise else None
            return OnnxPredictor(encoder, forms, adapter, stats, changes)
        from .backbone import Backbone
        from .devices import choose_device
        from .predictor import Predictor

        backbone = Backbone(encoder, choose_device(settings.device), changes=changes)
        return Predictor(backbone, forms, adapter, settings.batch_tokens)


def _sentence(pack: Pack, encoder: Path) -> Scorer[Window]:
    from .devices import choose_device
    from .sentence import SentenceClassifier

    with _loading(pack):
        device = choose_device(pack.settings.device)
        return SentenceClassifier(pack.weights, encoder, device, pack.settings.batch_tokens)


@contextmanager
def _loading(pack: Pack) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"The pack {pack.folder} can't be loaded ({str(error)[:200]}). Check that its "
            "files are whole, and that each encoder is the one that it names."
        ) from error
