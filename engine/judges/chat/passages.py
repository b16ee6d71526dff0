"""Cuts a document into the passages that a language model is asked about.

The cuts are chosen by the source text around them, and not by counting lines. So every worker finds
the same passages in whatever excerpt it holds, and a line that is added or changed leaves the
requests for distant passages as they were. The method is winnowing: in each window of
MAX_PASSAGE_LINES consecutive lines, the one with the least hash starts a passage.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from ....schemas.records import Excerpt, Line
from ....schemas.settings import MAX_PASSAGE_LINES
from ...sentences import lines_to_judge
from ...speech import spoken

# Of source and translation. With the context, a request stays under about 4,000 tokens.
_PASSAGE_CHARS = 5000
# Each context's most lines and most characters.
_BEFORE, _AFTER, _OPENING = (16, 700), (6, 250), (4, 300)


@dataclass(frozen=True)
class Passage:
    """`lines` are by their index into `Excerpt.with_context`. All lines are as `spoken` gives."""

    lines: dict[int, Line]
    before: Sequence[Line]
    after: Sequence[Line]
    # The document's first lines, less those that `before` has.
    opening: Sequence[Line]


def passages(excerpt: Excerpt) -> Iterator[Passage]:
    """Those that hold any of the excerpt's `lines_to_judge`."""
    wanted = set(lines_to_judge(excerpt))
    lines = [spoken(line) for line in excerpt.with_context]
    for first, last in pairwise([0, *_cuts(excerpt.with_context), len(lines)]):
        for span in _short_enough(range(first, last), lines):
            own = {index: lines[index] for index in span if not lines[index].skip_reason}
            if wanted.isdisjoint(own):
                continue
            before = _nearest(lines[max(span.start - _BEFORE[0], 0) : span.start][::-1], _BEFORE[1])
            after = _nearest(lines[span.stop : span.stop + _AFTER[0]], _AFTER[1])
            # An excerpt's margin is so wide that its indices are low only at the document's start.
            unseen = excerpt.opening[: min(_OPENING[0], span.start - len(before))]
            opening = _nearest([*map(spoken, unseen)], _OPENING[1])
            yield Passage(own, *map(_readable, (before[::-1], after, opening)))


def _cuts(lines: Sequence[Line]) -> list[int]:
    # Two lines are hashed together, since short ones such as "Yes." come again and again.
    hashes = {
        index: zlib.crc32(ascii((earlier.source, line.source)).encode())
        for index, (earlier, line) in enumerate(pairwise(lines), 1)
    }
    starts = range(1, len(lines) - MAX_PASSAGE_LINES + 1)
    windows = (range(start, start + MAX_PASSAGE_LINES) for start in starts)
    return sorted({min(window, key=hashes.__getitem__) for window in windows})


def _short_enough(span: range, lines: Sequence[Line]) -> list[range]:
    """Halves a passage of long lines by their number, so that a changed word seldom moves a cut."""
    texts = (lines[index] for index in span if not lines[index].skip_reason)
    size = sum(len(line.source or "") + len(line.translation or "") for line in texts)
    if size <= _PASSAGE_CHARS or len(span) == 1:
        return [span]
    half = len(span) // 2
    return [*_short_enough(span[:half], lines), *_short_enough(span[half:], lines)]


def _nearest(lines: Sequence[Line], chars: int) -> list[Line]:
    """The lines up to the one whose source passes `chars` characters in all."""
    sizes = accumulate((0 if x.skip_reason else len(x.source or "") for x in lines), initial=0)
    return [line for line, size in zip(lines, sizes, strict=False) if size < chars]


def _readable(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not line.skip_reason]
