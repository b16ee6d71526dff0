"""What a user can set about a repair."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .errors import InputError

# No evidence comes from farther away than this, or from later in the document's opening.
MAX_CONTEXT_LINES = 16
OPENING_LINES = 6
# A sentence over more lines than this is repaired line by line.
MAX_SENTENCE_LINES = 3

# The settings that may name a file or a folder.
PATH_SETTINGS = ("model", "encoder", "second_encoder", "spacy_model", "lm")


class Margins(NamedTuple):
    """How many lines an Excerpt needs in each of its three contexts."""

    before: int
    after: int
    opening: int


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None takes the pack's own value. A path may be given as a string or a `Path`."""

    model: str = "default"
    encoder: str | None = None
    second_encoder: str | None = None
    spacy_model: str | None = None
    lm: str | None = None
    left_context: int | None = None
    right_context: int | None = None
    min_confidence: float | None = None
    lm_threshold: float | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    quantise: bool = True
    batch_tokens: int | None = None

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, os.PathLike):
                object.__setattr__(self, name, os.fspath(value))
        for name, low, high in (
            ("left_context", 0, MAX_CONTEXT_LINES),
            ("right_context", 0, MAX_CONTEXT_LINES),
            ("min_confidence", 0, 1),
            ("lm_threshold", 0, float("inf")),
            ("batch_tokens", 1, float("inf")),
        ):
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{name} is {value}. Give a value from {low} to {high}.")
        if self.device not in ("auto", "cpu", "cuda"):
            raise InputError(f"device is {self.device!r}. Give auto, cpu or cuda.")

    @property
    def margins(self) -> Margins:
        reach = MAX_CONTEXT_LINES + MAX_SENTENCE_LINES
        return Margins(reach, reach, OPENING_LINES)
