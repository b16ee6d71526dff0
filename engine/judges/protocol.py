"""What the engine needs of a judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from ...schemas.records import Excerpt, SkipReason, Verdict
from ...schemas.usage import Usage


class Flag(NamedTuple):
    """A fault in a line that no exchange of pronouns mends, and the line as it should read."""

    problem: str
    wording: str


@dataclass(frozen=True)
class Judgement:
    """What a judge found in one excerpt. Keys are indices into `Excerpt.with_context`."""

    verdicts: dict[int, list[Verdict]] = field(default_factory=dict)
    # Lines that this judge can never read, however often it tries. They pass through unchanged.
    skipped: dict[int, SkipReason] = field(default_factory=dict)
    flags: dict[int, Flag] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class EditPolicy:
    """What a judge's verdicts must pass to become edits."""

    min_confidence: float
    # The perplexity filter's model, or None for no filter, and its arguments.
    lm: Path | None = None
    lm_threshold: float = 0.0
    lm_neutral: bool = True
    # Whether the judge weighed a line's slots together, and read the cast. Its changes are then
    # made as they stand, and those that depend on each other as one edit.
    joint: bool = False


class Judge(Protocol):
    """Says which person each slot should have. Making one loads no model, and threads share it."""

    @property
    def policy(self) -> EditPolicy: ...

    @property
    def source_language(self) -> str | None:
        """The code of the only language that it reads, or None if it reads any."""
        ...

    def judge(self, excerpts: Sequence[Excerpt]) -> list[Judgement]:
        """One judgement for each excerpt, which covers at least its `lines_to_judge`.

        A fault in a line goes into `Judgement.skipped`, and is stored as that line's result. Any
        other failure, such as a model that doesn't load, may pass: it raises ModelError, so that
        nothing is stored and the same run can be tried again.
        """
        ...

    def fingerprint(self) -> dict[str, str]:
        """By name, all that the verdicts depend on besides the text, cast and settings."""
        ...

    def take_usage(self) -> Usage:
        """The requests and tokens that it has paid for since the last call."""
        ...

    def prepare(self) -> None:
        """Fetches whatever `judge` will need, so that workers don't race to."""
        ...
