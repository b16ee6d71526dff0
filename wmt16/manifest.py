"""The manifest of a pack that predicts the task's pronouns."""

from typing import Literal, Self

from pydantic import model_validator

from ..schemas.pack import BaseManifest, Encoder, FileName
from .task import DIRECTIONS, DirectionName


class TaskManifest(BaseManifest):
    """A baseline takes the likeliest of `fillers`, by the encoder if it has one, else by `lm`."""

    format: Literal[1] = 1
    task: Literal["wmt16"]
    classifier: Literal["linear", "baseline"]
    direction: DirectionName
    fillers: tuple[str, ...]
    """The direction's pronouns, then the commonest words of the class OTHER."""
    lm: FileName | None = None
    encoder: Encoder | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        pronouns = DIRECTIONS[self.direction].target_pronouns
        if self.fillers[: len(pronouns)] != pronouns or len(self.fillers) == len(pronouns):
            raise ValueError(f"fillers must be {', '.join(pronouns)} and at least one more")
        if not self.lm and not (self.classifier == "baseline" and self.encoder):
            raise ValueError("lm is missing")
        return self
