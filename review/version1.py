"""Turns the decisions of a version 1 file, which are on edits, into wordings of lines."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import astuple, replace
from itertools import takewhile
from typing import TypeVar

from ..schemas.digests import digest
from ..schemas.errors import InputError
from ..schemas.records import Edit
from ..schemas.review import REVIEWER, as_proposed, decided, is_decided
from .formats import DecidedFileV1, EntryV1
from .lines import ReviewLine

Key = TypeVar("Key", bound=Hashable)
# How many lines may have come or gone between two decided ones, the fewest first.
_STEPS = sorted(range(-50, 51), key=abs)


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


def stretch_around(line: int, total: int) -> range:
    """The lines of a subtitle file that one sentence through this line can cover."""
    return range(max(line - 3, 0), min(line + 4, total))


def places_now(file: DecidedFileV1, lines: Sequence[ReviewLine]) -> dict[int, int]:
    """Where each edited line of a subtitle file is now, as cues may have come or gone.

    A decided line is known by its entry's key. Of any other line, the file has only the edited
    words, so it is taken to have moved as far as the decided line before it or after it.
    """
    stored = {item.line: item.edits for item in file.proposals or ()}

    def fits(line: int, shift: int) -> bool:
        text = lines[line + shift].plain.translation if 0 <= line + shift < len(lines) else None
        return text is not None and all(text[e.start : e.end] == e.before for e in stored[line])

    def has_key(entry: EntryV1, shift: int) -> bool:
        stretch = stretch_around(entry.line + shift, len(lines))
        moved = {n: replace(lines[n], edits=stored.get(n - shift, ())) for n in stretch}
        return bool(_parts(entry, entry.line + shift, stretch, moved))

    if fits_exactly(file, lines):
        return {line: line for line in stored if fits(line, 0)}
    entries = {entry.line: entry for entry in file.decisions}
    places: dict[int, int] = {}
    last, waiting = 0, []
    for line in sorted(stored):
        if line not in entries:
            waiting.append(line)
            continue
        shifts = (last + step for step in _STEPS if fits(line, last + step))
        if (shift := next((s for s in shifts if has_key(entries[line], s)), None)) is None:
            continue
        for other in waiting:
            if len(fitting := [s for s in {last, shift} if fits(other, s)]) == 1:
                places[other] = other + fitting[0]
        places[line], last, waiting = line + shift, shift, []
    return places | {n: n + last for n in takewhile(lambda n: fits(n, last), waiting)}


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
