"""The pack that training starts from, so that a few thousand labels can improve on it."""

from dataclasses import replace
from typing import Any

from ..engine.packs.pack import Pack
from ..schemas.errors import InputError
from ..schemas.pack import PACK_FORMAT, ClassifierKind
from ..schemas.settings import Settings
from .options import Options, options_for

# Lower than for a new adapter, so that it keeps what it knows.
_LEARNING_RATE = 3e-4


def open_base(name: str) -> Pack:
    pack = Pack.open(Settings(model=name))
    if pack.manifest.format != PACK_FORMAT or pack.manifest.decision is None:
        raise InputError(
            f"Training can't start from {name}, which is of format 1 or has no decision model. "
            "Give --base a newer pack, such as default, or none."
        )
    return pack


def options_from(base: str, classifier: ClassifierKind | None, **given: Any) -> Options:
    """The base's own settings, except those that are given."""
    manifest = open_base(base).manifest
    classifier = classifier or manifest.classifier
    if classifier not in ("linear", manifest.classifier):
        raise InputError(
            f"{base} has no {classifier} classifier to start from. Leave --classifier out, or "
            "give --base none."
        )
    inherited = {
        "source_language": manifest.source_language,
        "encoder": None if classifier == "linear" else manifest.encoder,
        "left_context": manifest.left_context,
        "right_context": manifest.right_context,
        "min_confidence": manifest.min_confidence,
        "speech_caution": manifest.speech_caution,
        "gate_threshold": manifest.gate.threshold if manifest.gate else 0,
        "learning_rate": _LEARNING_RATE,
        "class_weighting": 0,
        "licence": manifest.licence,
    }
    if (second := manifest.second_opinion) and classifier == "masked-word":
        inherited |= {"second_encoder": second.encoder, "second_threshold": second.threshold}
    given = {name: value for name, value in given.items() if value is not None}
    options = replace(options_for(classifier, **inherited | given), base=base)
    if options.source_language != manifest.source_language:
        raise InputError(
            f"{base} reads {manifest.source_language}, and not {options.source_language}. "
            "Give --base a pack of that language, or none."
        )
    return options
