"""The records that flow between stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .persons import Person, Role

# A longer source or translation passes through with the skip reason "too_long".
MAX_LINE_CHARS = 2000

SkipReason = Literal[
    "null", "empty", "too_long", "error", "other_language", "garbled", "unanswered"
]

FLAGGED = "flagged"


@dataclass(frozen=True, slots=True)
class Line:
    source: str | None
    translation: str | None
    speaker: str | None = None

    @property
    def skip_reason(self) -> SkipReason | None:
        if self.source is None or self.translation is None:
            return "null"
        if not self.source.strip() or not self.translation.strip():
            return "empty"
        if max(len(self.source), len(self.translation)) > MAX_LINE_CHARS:
            return "too_long"
        return None


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Consecutive lines of one document, with the context that their repair depends on.

    `before` and `after` are the lines on either side and `opening` is the document's first lines,
    wherever the excerpt lies. When each is as long as `Settings.margins` asks, or as the document
    allows, `lines` get the same result as in the whole document.
    """

    lines: Sequence[Line]
    before: Sequence[Line] = ()
    after: Sequence[Line] = ()
    opening: Sequence[Line] = ()
    doc_id: str | None = None

    @property
    def with_context(self) -> list[Line]:
        return [*self.before, *self.lines, *self.after]


@dataclass(frozen=True, slots=True)
class Slot:
    """A pronoun that could change. `role` is a guess from the words around it, not a parse."""

    start: int
    end: int
    person: Person
    role: Role
    quoted: bool


@dataclass(frozen=True, slots=True)
class Verdict:
    """For each person, the probability that the slot should have it.

    `note` is a few words for a reviewer on whom the pronoun means.
    """

    slot: Slot
    probabilities: Mapping[Person, float]
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Splice:
    """Replaces `translation[start:end]`, counted in code points, with `text`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Edit:
    """One proposal to give a referent another person, and what became of it.

    `start` and `end` span all that it changes in the translation, which reads `before` there and
    would read `after`. `splices` are the single words. Those of different edits never overlap, so
    any choice of a line's edits can be applied. A proposal that the rewriter declined has none.

    Where a sentence runs over several lines, each line that changes has an Edit. The proposal is
    the one with `anchor` None. In the others, `anchor` is the proposal's line, relative to theirs,
    and its `start`.

    `note` tells a reviewer whom the pronoun means, in the judge's words or by the cast's name.

    An Edit whose reason is FLAGGED is a judge's warning about a line that no exchange of pronouns
    mends. It spans the line, and is dropped. It has no persons and no splices, `note` is the
    problem, and `after` is wording that only a reviewer can apply.
    """

    start: int
    end: int
    before: str
    after: str
    from_person: Person | None
    to_person: Person | None
    confidence: float
    outcome: Literal["applied", "dropped"]
    reason: str
    splices: tuple[Splice, ...] = ()
    anchor: tuple[int, int] | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True)
class RepairedLine:
    repaired: str | None
    edits: tuple[Edit, ...] = ()
    skip_reason: SkipReason | None = None
    slots: int = 0


def spliced(text: str, splices: Sequence[Splice]) -> str:
    for splice in sorted(splices, key=lambda splice: splice.start, reverse=True):
        text = text[: splice.start] + splice.text + text[splice.end :]
    return text
