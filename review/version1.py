"""Turns the decisions of a version 1 file, which are on edits, into wordings of lines."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import astuple, replace
from typing import TypeVar

from ..schemas.digests import digest
from ..schemas.errors import InputError
from ..schemas.records import Edit
from ..schemas.review import REVIEWER, as_proposed, decided, is_decided
from .formats import DecidedFileV1, EntryV1
from .lines import ReviewLine

Key = TypeVar("Key", bound=Hashable)


def wordings(
    entries: Sequence[tuple[EntryV1, Key, Sequence[Key]]],
    lines: Mapping[Key, ReviewLine],
    path: str,
) -> tuple[dict[Key, str | None], int]:
    """Each decided line's wording, and how many entries decide an edit that is not there.

    An entry comes with its line's key in `lines`, and those of the stretch of the document that
    holds its sentence.
    """
    revised: dict[Key, list[Edit]] = {}
    unfit = 0
    for entry, home, stretch in entries:
        if not (parts := _parts(entry, home, stretch, lines)):
            unfit += 1
            continue
        if entry.decision == "accept" and not any(lines[k].edits[n].splices for k, n in parts):
            raise InputError(
                f"{path} accepts an edit in line {entry.line} for which there is no wording. "
                "Remove that entry."
            )
        for key, number in parts:
            edits = revised.setdefault(key, [e for e in lines[key].edits if e.reason != REVIEWER])
            if entry.decision == "undecided":
                edits[number] = as_proposed(edits)[number]
            else:
                edits[number] = decided(edits[number], entry.decision == "accept")
    return {
        key: replace(lines[key], edits=tuple(edits)).wording
        if any(map(is_decided, edits))
        else None
        for key, edits in revised.items()
    }, unfit


def fits_exactly(file: DecidedFileV1, lines: Sequence[ReviewLine]) -> bool:
    """Whether a subtitle file's text is all as it was."""
    # Edits had no `note`, which is their last field.
    edits = [(x.line, [astuple(edit)[:-1] for edit in x.edits]) for x in file.proposals or ()]
    return file.fingerprint == digest([line.plain.translation for line in lines], edits)


def edits_that_fit(file: DecidedFileV1, lines: Sequence[ReviewLine]) -> dict[int, tuple[Edit, ...]]:
    """The stored edits of a subtitle file whose words are still in the same place."""
    return {
        item.line: item.edits
        for item in file.proposals or ()
        if item.line < len(lines)
        and (text := lines[item.line].plain.translation)
        and all(text[edit.start : edit.end] == edit.before for edit in item.edits)
    }


def _parts(
    entry: EntryV1, home: Key, stretch: Sequence[Key], lines: Mapping[Key, ReviewLine]
) -> list[tuple[Key, int]]:
    """The line and number of each edit of the proposal that the entry decides."""
    for number, own in enumerate(lines[home].edits if home in stretch else ()):
        parts = [
            (key, other)
            for position, key in enumerate(stretch)
            for other, edit in enumerate(lines[key].edits)
            if (key, other) == (home, number)
            or (
                edit.anchor == (stretch.index(home) - position, own.start)
                and _claim(edit) == _claim(own)
            )
        ]
        changes = [
            (lines[key].plain.translation, *map(astuple, lines[key].edits[other].splices))
            for key, other in parts
        ]
        if digest(own.start, own.from_person, own.to_person, changes)[:16] == entry.key:
            return parts
    return []


def _claim(edit: Edit) -> tuple[str | None, str | None, float]:
    return edit.from_person, edit.to_person, edit.confidence
