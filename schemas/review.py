"""A reviewer's decisions: their file, and what they do to an edit.

See docs/reference/reviewing.md.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from pydantic import BaseModel, NonNegativeInt, ValidationError

from .errors import InputError
from .records import Edit, spliced

FORMAT = "pronoun-repair decisions"
FORMAT_VERSION = 1

# "undecided" takes an earlier decision back.
Decision = Literal["accept", "reject", "undecided"]

# A decided edit's reason is one of these, then the reason that the repair gave.
ACCEPTED, REJECTED, CONFIRMED = "accepted:", "rejected:", "confirmed:"


@dataclass(frozen=True, slots=True)
class ReviewLine:
    """A line as the page shows it. `place` tells a reader where it is, such as a cue's time."""

    source: str | None
    translation: str | None
    speaker: str | None = None
    edits: tuple[Edit, ...] = ()
    place: str = ""
    # What a reviewer should know of an edit, by its `start`.
    notes: Mapping[int, str] = field(default_factory=dict)


def decision_on(edit: Edit) -> Decision:
    if not edit.reason.startswith((ACCEPTED, REJECTED, CONFIRMED)):
        return "undecided"
    return "accept" if edit.outcome == "applied" else "reject"


def as_proposed(edit: Edit) -> Edit:
    """The edit as it was before any decision."""
    for prefix, outcome in (ACCEPTED, "dropped"), (REJECTED, "applied"), (CONFIRMED, edit.outcome):
        if edit.reason.startswith(prefix):
            return replace(edit, outcome=outcome, reason=edit.reason.removeprefix(prefix))
    return edit


def decided(edit: Edit, decision: Decision) -> Edit:
    edit = as_proposed(edit)
    if decision == "undecided":
        return edit
    outcome, prefix = ("applied", ACCEPTED) if decision == "accept" else ("dropped", REJECTED)
    prefix = CONFIRMED if outcome == edit.outcome else prefix
    return replace(edit, outcome=outcome, reason=prefix + edit.reason)


def repaired_text(translation: str, edits: Sequence[Edit]) -> str:
    return spliced(translation, [s for e in edits if e.outcome == "applied" for s in e.splices])


class Entry(BaseModel):
    """`edit` counts within the line's edits, and `key` is a digest of what the reviewer saw."""

    line: NonNegativeInt
    edit: NonNegativeInt
    key: str
    decision: Decision


class StoredLine(BaseModel):
    line: NonNegativeInt
    edits: tuple[Edit, ...]


class ReviewedFile(BaseModel):
    """A shard, or a subtitle file. That has no run folder, so its proposals are kept here."""

    name: str
    fingerprint: str
    decisions: list[Entry]
    proposals: list[StoredLine] | None = None


class Decisions(BaseModel):
    files: list[ReviewedFile]

    @classmethod
    def from_bytes(cls, data: bytes, path: str) -> Self:
        cure = "Give the file that the report's Save button wrote"
        try:
            found = json.loads(data)
            if found["format"] != FORMAT:
                raise ValueError(found["format"])
            version = found["format_version"]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is not a decisions file, or is damaged. {cure}.") from error
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version!r}, and this pronoun-repair reads version "
                f"{FORMAT_VERSION}. Use the release that wrote its report."
            )
        try:
            decisions = cls.model_validate(found)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise InputError(f"{path} is damaged at {place}: {first['msg']}. {cure}.") from error
        places = Counter((f.name, e.line, e.edit) for f in decisions.files for e in f.decisions)
        for (name, line, _), count in places.items():
            if count > 1:
                raise InputError(f"{path} decides an edit twice, in line {line} of {name}. {cure}.")
        return decisions
