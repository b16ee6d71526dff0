"""What a user can set about a repair."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from .errors import InputError

# No evidence comes from farther away than this, or from later in the document's opening.
MAX_CONTEXT_LINES = 16
OPENING_LINES = 6
# A sentence over more lines than this is repaired line by line.
MAX_SENTENCE_LINES = 3
# A language model is asked about passages of at most this many lines.
MAX_PASSAGE_LINES = 60

# The settings that may name a file or a folder.
PATH_SETTINGS = ("model", "encoder", "second_encoder", "spacy_model", "lm")
# The settings that apply only to a pack, and only to a language model as the judge.
_PACK_SETTINGS = "model encoder second_encoder lm left_context right_context lm_threshold".split()
JUDGE_SETTINGS = tuple(
    f"judge_{name}"
    for name in "url options cache concurrency timeout retries budget skip_unanswered".split()
)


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
    # A language model's name. It judges in place of the pack: see docs/reference/judge.md.
    judge: str | None = None
    judge_url: str | None = None
    judge_options: Mapping[str, Any] | None = None
    judge_cache: str | None = None
    judge_concurrency: int = 8
    judge_timeout: float = 300
    judge_retries: int = 4
    judge_budget: int | None = None
    judge_skip_unanswered: bool = False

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
            ("judge_concurrency", 1, 1024),
            ("judge_timeout", 0.1, 86400),
            ("judge_retries", 0, 100),
            ("judge_budget", 1, float("inf")),
        ):
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{name} is {value}. Give a value from {low} to {high}.")
        if self.device not in ("auto", "cpu", "cuda"):
            raise InputError(f"device is {self.device!r}. Give auto, cpu or cuda.")
        self._check_judge()

    def _check_judge(self) -> None:
        for name in JUDGE_SETTINGS if self.judge is None else _PACK_SETTINGS:
            if getattr(self, name) != getattr(Settings, name):
                raise InputError(
                    f"{name} is for a language model. Name one with --judge MODEL."
                    if self.judge is None
                    else f"{name} is for a pack, and a judge takes its place. Give only one."
                )
        if self.judge is not None and not self.judge.strip():
            raise InputError("judge is empty. Give the name by which the server knows the model.")
        if self.judge_url is not None:
            _check_url(self.judge_url)
        try:
            json.dumps(options := dict(self.judge_options or {}), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"judge_options is not a mapping of JSON values: {error}.") from error
        if fixed := sorted({"model", "messages", "stream"} & options.keys()):
            raise InputError(f"judge_options can't set {fixed[0]}. Leave it out.")

    @property
    def margins(self) -> Margins:
        # A passage's far end, and then the lines that decide whether it ends there.
        context = 2 * MAX_PASSAGE_LINES if self.judge else MAX_CONTEXT_LINES
        reach = context + MAX_SENTENCE_LINES
        return Margins(reach, reach, OPENING_LINES)


def _check_url(url: str) -> None:
    """The messages don't repeat the URL, which may hold a secret."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        parts, valid = None, False
    if not parts or not valid or url.split() != [url]:
        raise InputError("judge_url is not a URL. Give one such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "judge_url holds a password or a query, which would be stored with the run. "
            "Leave that out, and put the key in OPENAI_API_KEY."
        )
