"""What `pronoun-repair train pack` can be told, and each classifier's defaults."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..engine.packs.pack import DEFAULT_LM_THRESHOLD
from ..schemas.errors import InputError
from ..schemas.pack import ClassifierKind, Encoder
from ..schemas.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Options:
    classifier: ClassifierKind
    base: str | None = None
    """A pack whose weights training starts from. `options_from` gives its other settings."""
    encoder: Encoder | None = None
    left_context: int = 3
    right_context: int = 0
    epochs: int = 2
    batch_size: int = 32
    learning_rate: float = 1e-3
    class_weighting: float = 0.25
    """The power of inverse frequency: 0 is none, and 1 makes all persons count the same."""
    tokens_per_file: int = 200_000
    examples: int = 200_000
    layers: int = 6
    rank: int = 16
    min_confidence: float = 0.7
    speech_caution: float = 0.0
    gate_threshold: float = 0.05
    second_encoder: Encoder | None = None
    second_threshold: float = 0.3
    second_corpus: tuple[Path, ...] = ()
    """Files or runs to fine-tune the second encoder on."""
    lm: Path | None = None
    lm_threshold: float = DEFAULT_LM_THRESHOLD
    source_language: str = "und"
    source_pronouns: Path | None = None
    licence: str = "unstated"
    data_licences: dict[str, str] = field(default_factory=dict)
    max_minutes: float | None = None
    device: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        shared = ("left_context", "right_context", "min_confidence", "lm_threshold", "device")
        Settings(**{name: getattr(self, name) for name in shared})
        sizes = ("epochs", "batch_size", "learning_rate", "tokens_per_file", "examples", "layers")
        for name in (*sizes, "rank"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} is {getattr(self, name)}. Give a value above 0.")
        for name, most in (("speech_caution", 20), ("gate_threshold", 1), ("second_threshold", 1)):
            if not 0 <= getattr(self, name) <= most:
                raise InputError(f"{name} is {getattr(self, name)}. Give a value from 0 to {most}.")
        if self.second_encoder and self.classifier != "masked-word":
            raise InputError("Only masked-word takes a second encoder. Leave --second-encoder out.")
        if self.second_corpus and not self.second_encoder:
            raise InputError("--second-corpus needs a second encoder. Give --second-encoder too.")


PRESETS: dict[ClassifierKind, dict[str, Any]] = {
    "masked-word": {
        "encoder": Encoder(name="FacebookAI/xlm-roberta-base"),
    },
    "linear": {},
    # Pryzant, "Repairing Pronouns in Translation with BERT-Based Post-Editing", section 4.1.
    "sentence": {
        "encoder": Encoder(name="google-bert/bert-base-multilingual-cased"),
        "left_context": 4,
        "epochs": 3,
        "learning_rate": 3e-5,
        "class_weighting": 0.0,
        "min_confidence": 0.0,
        "lm_threshold": 0.1,
    },
}


def options_for(classifier: ClassifierKind, **given: Any) -> Options:
    given = {name: value for name, value in given.items() if value is not None}
    return Options(classifier=classifier, **PRESETS[classifier] | given)
