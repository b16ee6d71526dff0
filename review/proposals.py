"""A proposal with all its lines, wherever they are stored, and how a decision changes them."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

from ..schemas.digests import digest
from ..schemas.errors import InputError
from ..schemas.records import Edit
from ..schemas.review import Entry, ReviewLine, decided
from ..schemas.settings import MAX_SENTENCE_LINES

# Surroundings reach this far each way: to the end of any sentence, and one line more.
REACH = MAX_SENTENCE_LINES


class Address(NamedTuple):
    """`line` is a shard's row, or counts a subtitle file's lines."""

    file: str
    line: int


class Located(NamedTuple):
    address: Address
    line: ReviewLine


@dataclass(frozen=True, slots=True)
class Surroundings:
    """`lines[home]`, its neighbours in document order, and the document's first line."""

    document: str
    lines: Sequence[Located]
    home: int
    opening: Located


class Part(NamedTuple):
    """What a proposal changes in one line, which is at `position` in its surroundings."""

    position: int
    address: Address
    line: ReviewLine
    number: int

    @property
    def edit(self) -> Edit:
        return self.line.edits[self.number]


@dataclass(frozen=True, slots=True)
class Proposal:
    """The edit with this `number` among those of the home line."""

    around: Surroundings
    number: int

    @property
    def home(self) -> Part:
        return Part(self.around.home, *self.around.lines[self.around.home], self.number)

    @property
    def parts(self) -> list[Part]:
        home, own = self.around.home, self.home.edit
        return [
            Part(position, address, line, number)
            for position, (address, line) in enumerate(self.around.lines)
            for number, edit in enumerate(line.edits)
            if (position, number) == (home, self.number)
            # A proposal without splices may start where another does.
            or (edit.anchor == (home - position, own.start) and _claim(edit) == _claim(own))
        ]

    @property
    def can_apply(self) -> bool:
        return any(part.edit.splices for part in self.parts)

    @property
    def key(self) -> str:
        """The same in any run that proposes the same change to the same text."""
        changes = [(p.line.translation, *map(astuple, p.edit.splices)) for p in self.parts]
        edit = self.home.edit
        return digest(edit.start, edit.from_person, edit.to_person, changes)[:16]


class Revision(NamedTuple):
    before: ReviewLine
    after: ReviewLine


def revisions(
    entries: Iterable[tuple[Address, Entry, Surroundings | None]], path: str
) -> dict[Address, Revision]:
    """The lines that the decisions in the file `path` change. Refuses all if one does not fit."""
    revised: dict[Address, Revision] = {}
    for address, entry, around in entries:
        place = f"line {address.line} of {address.file}"
        edits = around.lines[around.home].line.edits if around else ()
        exists = entry.edit < len(edits) and edits[entry.edit].anchor is None
        proposal = Proposal(around, entry.edit) if around and exists else None
        if proposal is None or proposal.key != entry.key:
            raise InputError(
                f"{path} decides an edit in {place} that has changed since. Write the report "
                "again, load the file there to keep the decisions that still fit, and save it."
            )
        if entry.decision == "accept" and not proposal.can_apply:
            raise InputError(
                f"{path} accepts an edit in {place} for which there is no wording, since the "
                "rewriter declined it. Remove that entry."
            )
        for part in proposal.parts:
            line = revised[part.address].after if part.address in revised else part.line
            edits = list(line.edits)
            edits[part.number] = decided(part.edit, entry.decision)
            revised[part.address] = Revision(part.line, replace(line, edits=tuple(edits)))
    return {address: pair for address, pair in revised.items() if pair.before != pair.after}


def _claim(edit: Edit) -> tuple[str | None, str | None, float]:
    return edit.from_person, edit.to_person, edit.confidence
