"""The manifest of a model pack, `pack.json`, and the file of a language's pronouns."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from .persons import PERSONS, Person
from .settings import MAX_CONTEXT_LINES

MANIFEST = "pack.json"
PACK_FORMAT = 1

ClassifierKind = Literal["masked-word", "sentence", "linear"]
Cue = Literal["addressee", "speaker", "reported", "narration"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SourcePronouns(_Strict):
    """How the source language spells out each person."""

    format: Literal[1] = 1
    particle: re.Pattern[str] = re.compile("")
    pronouns: dict[Person, re.Pattern[str]] = {}
    cues: dict[Cue, re.Pattern[str]] = {}

    def has(self, cue: Cue, source: str) -> bool:
        return cue in self.cues and bool(self.cues[cue].search(source.strip()))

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


class TrainingData(_Strict):
    file: str
    licence: str
    lines: int
    use: Literal["training", "calibration"]


class Manifest(_Strict):
    format: Literal[1] = PACK_FORMAT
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
    lm: LanguageModel | None = None
    source_pronouns: SourcePronouns = SourcePronouns()
    licence: str = "unstated"
    data: tuple[TrainingData, ...] = ()
    training: dict[str, int | float] = {}
