"""The manifest of a model pack, `pack.json`, and the file of a language's pronouns."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .persons import PERSONS, Person
from .settings import MAX_CONTEXT_LINES

MANIFEST = "pack.json"
PACK_FORMAT = 2

ClassifierKind = Literal["masked-word", "sentence", "linear"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SourcePronouns(_Strict):
    """How the source language spells out each person."""

    format: Literal[1] = 1
    particle: re.Pattern[str] = re.compile("")
    pronouns: dict[Person, re.Pattern[str]] = {}
    narration: re.Pattern[str] | None = None

    def narrates(self, source: str) -> bool:
        return bool(self.narration and self.narration.search(source.strip()))

    def overt(self, source: str) -> set[Person]:
        return {person for person, pattern in self.pronouns.items() if pattern.search(source)}

    def dropped(self, source: str) -> str:
        for pattern in self.pronouns.values():
            source = re.sub(f"(?:{pattern.pattern})(?:{self.particle.pattern})", "", source)
        return source


class Encoder(_Strict):
    """A model on Hugging Face, or a folder."""

    name: str
    revision: str | None = None


class LanguageModel(_Strict):
    """`file` lies in the pack, unless `pack` names a bundled pack that holds it."""

    file: FileName
    pack: FileName | None = None
    threshold: float
    neutral: bool = True


class Gate(_Strict):
    """A decision model without the encoder. A line goes on if it doubts a slot by `threshold`."""

    threshold: float = Field(ge=0, le=1)
    decision: dict[str, float]


class SecondOpinion(_Strict):
    """A larger encoder, for a line where another person reaches `threshold`.

    `decision` weighs its scores with all the other evidence.
    """

    encoder: Encoder
    fine_tuned: bool = False
    """Then the pack holds changes to its weights, and it reads the context's source too."""
    left_context: int = Field(ge=0, le=MAX_CONTEXT_LINES)
    right_context: int = Field(ge=0, le=MAX_CONTEXT_LINES)
    threshold: float = Field(ge=0, le=1)
    decision: dict[str, float]


class TrainingData(_Strict):
    file: str
    licence: str
    lines: int
    use: Literal["training", "calibration"]


class BaseManifest(_Strict):
    """What a pack that repairs translations shares with one for the WMT16 task."""

    licence: str = "unstated"
    data: tuple[TrainingData, ...] = ()
    training: dict[str, int | float] = {}


class Manifest(BaseManifest):
    format: Literal[1, 2] = 1
    """Format 2 reads the source's grammar, and its decision models weigh other evidence."""
    classifier: ClassifierKind
    source_language: str
    target_language: Literal["en"] = "en"
    classes: tuple[Person, ...] = PERSONS
    encoder: Encoder | None = None
    left_context: int = Field(ge=0, le=MAX_CONTEXT_LINES)
    right_context: int = Field(ge=0, le=MAX_CONTEXT_LINES)
    min_confidence: float = Field(ge=0, le=1)
    decision: dict[str, float] | None = None
    """The decision model's weight for each feature. Without one, the classifier overrides."""
    speech_caution: float = Field(0, ge=0, le=20)
    """Log odds added to the translator's own pronoun where the source is not narration."""
    gate: Gate | None = None
    second_opinion: SecondOpinion | None = None
    weights_from: FileName | None = None
    """A bundled pack whose weight files this one uses, having none of its own."""
    lm: LanguageModel | None = None
    source_pronouns: SourcePronouns = SourcePronouns()

    @model_validator(mode="after")
    def _has_what_a_cascade_needs(self) -> Self:
        cascades = self.gate or self.second_opinion
        if cascades and not (self.classifier == "masked-word" and self.decision is not None):
            raise ValueError("gate and second_opinion need masked-word and a decision")
        return self
