"""What a stream remembers of one document, and when each of its lines may go. Free of Beam.

A line waits until its context is complete or its deadline has come. Only consecutive integer
`seq`s can show that a context is complete. Lines that have gone stay a while, as context.
"""

import hashlib
import pickle
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

from ..engine.excerpts import UNIT_LINES
from ..schemas.cells import is_missing
from ..schemas.errors import InputError
from ..schemas.records import Excerpt, Line
from ..schemas.settings import Margins
from .rows import Row, sort_key

# Of `DocumentBuffer.to_bytes`, which runners keep in their checkpoints.
FORMAT_VERSION = 1
# With more lines than this in the buffer, the first half go without waiting.
MAX_HELD_LINES = 5000
# A repeat is recognised for this many lines after its original has left the buffer.
REMEMBERED_LINES = 1000


class Waiting(NamedTuple):
    row: Row
    # In event time.
    deadline: int
    # By the worker's clock, for the metrics.
    arrived: float


class Release(NamedTuple):
    """Lines that can be repaired now: one `Waiting` for each of the excerpt's own."""

    rows: list[Waiting]
    excerpt: Excerpt


@dataclass(slots=True)
class _Entry:
    seq: Any
    line: Line
    digest: bytes
    waiting: Waiting | None

    def key(self) -> tuple[Any, ...]:
        return sort_key(self.seq, self.line)


@dataclass
class DocumentBuffer:
    doc_id: str
    margins: Margins
    first_seq: int
    # In event time: when the last line came, and when the runner is to call `release_due`.
    last_arrival: int | None = None
    alarm: int | None = None
    # Whether the opening lines are all there, or are waited for no longer.
    _has_opening: bool = False
    # In the order of the document.
    _entries: list[_Entry] = field(default_factory=list)
    # Both are empty until the first entries are dropped.
    _dropped_opening: list[Line] = field(default_factory=list)
    _dropped_digests: list[bytes] = field(default_factory=list)

    def is_repeat(self, seq: Any, line: Line, row: Row) -> bool:
        """Without a `seq`, two equal rows may well be two lines."""
        if is_missing(seq):
            return False
        key, digest = sort_key(seq, line), _digest(row)
        start = bisect_left(self._entries, key, key=_Entry.key)
        stop = bisect_right(self._entries, key, start, key=_Entry.key)
        return any(entry.digest == digest for entry in self._entries[start:stop]) or (
            start == 0 and digest in self._dropped_digests
        )

    def is_too_late(self, seq: Any, line: Line) -> bool:
        """Whether the lines before this one have been dropped."""
        return bool(self._dropped_digests) and self._place(seq, line) < self.margins.before

    def add(self, seq: Any, line: Line, waiting: Waiting) -> list[Release]:
        """Takes a line that is neither a repeat nor too late. Returns those that it completes."""
        index = self._place(seq, line)
        self._entries.insert(index, _Entry(seq, line, _digest(waiting.row), waiting))
        reach = self.margins.before + self.margins.after
        return self._release_complete(index - reach, index + reach + 1)

    def release_due(self, now: int) -> list[Release]:
        """The lines whose deadline has come, with the context that there is."""
        due = [i for i, e in enumerate(self._entries) if e.waiting and e.waiting.deadline <= now]
        return self._release(due) + self._release_complete(0, 0)

    def release_overflow(self) -> list[Release]:
        if len(self._entries) <= MAX_HELD_LINES:
            return []
        first_half = range(len(self._entries) // 2)
        released = self._release([index for index in first_half if self._entries[index].waiting])
        return released + self._release_complete(0, 0)

    def next_deadline(self) -> int | None:
        return min((e.waiting.deadline for e in self._entries if e.waiting), default=None)

    def to_bytes(self) -> bytes:
        """Built-in types only, apart from what the rows hold."""
        entries = [
            (e.seq, _texts(e.line), e.digest, e.waiting and tuple(e.waiting)) for e in self._entries
        ]
        dropped = list(map(_texts, self._dropped_opening)), self._dropped_digests
        scalars = self.first_seq, self.last_arrival, self.alarm, self._has_opening
        fields = self.doc_id, tuple(self.margins), scalars, entries, dropped
        return pickle.dumps((FORMAT_VERSION, *fields), protocol=5)

    @classmethod
    def from_bytes(cls, data: bytes) -> "DocumentBuffer":
        version, *fields = pickle.loads(data)
        if version != FORMAT_VERSION:
            raise InputError(
                f"The stream's state has format version {version}, and this pronoun-repair reads "
                f"{FORMAT_VERSION}. Use the release that wrote it, or start with new state."
            )
        doc_id, margins, scalars, entries, (opening, digests) = fields
        buffer = cls(doc_id, Margins(*margins), *scalars)
        buffer._entries = [
            _Entry(seq, Line(*texts), digest, waiting and Waiting(*waiting))
            for seq, texts, digest, waiting in entries
        ]
        buffer._dropped_opening = [Line(*texts) for texts in opening]
        buffer._dropped_digests = digests
        return buffer

    def _place(self, seq: Any, line: Line) -> int:
        return bisect_right(self._entries, sort_key(seq, line), key=_Entry.key)

    def _release_complete(self, start: int, stop: int) -> list[Release]:
        """Looks between these indices, or everywhere if the opening has just been settled."""
        if not self._has_opening:
            if not self._is_opening_settled():
                return []
            self._has_opening, start, stop = True, 0, len(self._entries)
        complete = [
            index
            for run in self._consecutive(range(len(self._entries))[max(start, 0) : stop])
            for index in range(
                run.start + self.margins.before if run.start or self._dropped_digests else 0,
                run.stop - self.margins.after,
            )
            if self._entries[index].waiting
        ]
        released = self._release(complete)
        self._drop_unneeded()
        return released

    def _is_opening_settled(self) -> bool:
        size = self.margins.opening
        opening = self._entries[:size]
        if len(opening) < size:
            return False
        is_whole = opening[0].seq == self.first_seq and len([*self._consecutive(range(size))]) == 1
        return is_whole or not any(entry.waiting for entry in opening)

    def _consecutive(self, indices: range) -> Iterator[range]:
        """Cuts `indices` wherever another line could still come between two."""
        start = indices.start
        for index in indices[1:]:
            one, other = self._entries[index - 1].seq, self._entries[index].seq
            if not (_is_integer(one) and _is_integer(other) and other == one + 1):
                yield range(start, index)
                start = index
        yield range(start, indices.stop)

    def _release(self, indices: Sequence[int]) -> list[Release]:
        spans: list[range] = []
        for index in indices:
            if spans and spans[-1].stop == index and len(spans[-1]) < UNIT_LINES:
                spans[-1] = range(spans[-1].start, index + 1)
            else:
                spans.append(range(index, index + 1))
        return [self._release_span(span.start, span.stop) for span in spans]

    def _release_span(self, start: int, stop: int) -> Release:
        entries = self._entries[start:stop]
        rows = [entry.waiting for entry in entries if entry.waiting]
        for entry in entries:
            entry.waiting = None
        excerpt = Excerpt(
            lines=self._lines(start, stop),
            before=self._lines(start - self.margins.before, start),
            after=self._lines(stop, stop + self.margins.after),
            opening=self._opening(),
            doc_id=self.doc_id,
        )
        return Release(rows, excerpt)

    def _lines(self, start: int, stop: int) -> list[Line]:
        return [entry.line for entry in self._entries[max(start, 0) : stop]]

    def _opening(self) -> list[Line]:
        return self._dropped_opening or self._lines(0, self.margins.opening)

    def _drop_unneeded(self) -> None:
        """Keeps the context of the waiting lines, and of a late one among the last lines."""
        entries, before = self._entries, self.margins.before
        first_waiting = next((i for i, entry in enumerate(entries) if entry.waiting), len(entries))
        count = min(first_waiting, len(entries) - before) - before
        if count > 0:
            self._dropped_opening = self._opening()
            self._dropped_digests += [entry.digest for entry in entries[:count]]
            del self._dropped_digests[:-REMEMBERED_LINES], entries[:count]


def _is_integer(seq: Any) -> bool:
    # The first test is only for speed.
    return type(seq) is int or isinstance(seq, Integral)


def _digest(row: Row) -> bytes:
    cells = sorted(map(ascii, row.items()))
    return hashlib.blake2b(ascii(cells).encode(), digest_size=8).digest()


def _texts(line: Line) -> tuple[str | None, str | None, str | None]:
    return line.source, line.translation, line.speaker
