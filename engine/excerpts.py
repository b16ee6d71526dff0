"""Cuts documents into excerpts that can be repaired apart."""

from collections.abc import Iterator, Sequence

from ..schemas.records import Excerpt, Line
from ..schemas.settings import OPENING_LINES, Margins

# How many lines go through the stages together: the most work that a worker can lose.
UNIT_LINES = 256


def whole(lines: Sequence[Line], doc_id: str | None = None) -> Excerpt:
    """All of a document. `narrow` cuts any part of it."""
    return Excerpt(lines, opening=lines[:OPENING_LINES], doc_id=doc_id)


def narrow(excerpt: Excerpt, start: int, stop: int, margins: Margins) -> Excerpt:
    """The excerpt of `excerpt.lines[start:stop]`, with its own context."""
    lines = excerpt.lines
    before = [*excerpt.before, *lines[max(start - margins.before, 0) : start]]
    after = [*lines[stop : stop + margins.after], *excerpt.after]
    return Excerpt(
        lines=lines[start:stop],
        before=before[max(len(before) - margins.before, 0) :],
        after=after[: margins.after],
        opening=excerpt.opening,
        doc_id=excerpt.doc_id,
    )


def cut_document(
    lines: Sequence[Line], doc_id: str | None, margins: Margins
) -> Iterator[tuple[slice, Excerpt]]:
    """Excerpts of at most UNIT_LINES lines, each with its place in `lines`."""
    for start in range(0, len(lines), UNIT_LINES):
        stop = start + UNIT_LINES
        yield slice(start, stop), narrow(whole(lines, doc_id), start, stop, margins)


def divided(excerpts: Sequence[Excerpt], size: int, margins: Margins) -> Iterator[list[Excerpt]]:
    """The same lines in the same order, `size` at a time."""
    piece: list[Excerpt] = []
    room = size
    for excerpt in excerpts:
        start = 0
        while taken := min(len(excerpt.lines) - start, room):
            piece.append(narrow(excerpt, start, start + taken, margins))
            start, room = start + taken, room - taken
            if not room:
                yield piece
                piece, room = [], size
    if piece:
        yield piece
