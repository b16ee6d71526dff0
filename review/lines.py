"""A line as a reviewer sees it, and the edits that give it the wording they chose."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate, combinations
from typing import NamedTuple

from ..schemas.records import Edit, Line, Splice, spliced
from ..schemas.review import REVIEWER, as_proposed, decided, repaired_text
from .formats import Anchor, Kept

# Stands between the cues of a sentence, where "\n" is a line break within one.
CUE_BREAK = "\u2029"
WORD = re.compile(r"\w+(?:['’]\w+)*")

_TOKEN = re.compile(rf"{WORD.pattern}|.", re.S)
# Every choice of a line's edits is tried up to this many.
_MOST_COMBINED = 10


class CueTime(NamedTuple):
    """`number` counts the file's cues from 1, and the times are in milliseconds."""

    number: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class ReviewLine:
    """`place` tells a reader where the line is. One without an `anchor` can't be decided."""

    source: str | None
    translation: str | None
    speaker: str | None = None
    edits: tuple[Edit, ...] = ()
    place: str = ""
    cues: tuple[CueTime, ...] = ()
    anchor: Anchor | None = None
    decision: Kept | None = None
    # What a reviewer should know of an edit, by its `start`.
    warnings: Mapping[int, str] = field(default_factory=dict)
    # Words in brackets, which no repair reads. A sentence goes on past them.
    is_caption: bool = False

    @property
    def wording(self) -> str:
        return repaired_text(self.translation or "", self.edits)

    @property
    def plain(self) -> Line:
        """As the engine reads it."""
        text = self.translation and self.translation.replace(CUE_BREAK, "\n")
        return Line(self.source, text, self.speaker)


def edits_for(translation: str, edits: Sequence[Edit], wording: str | None) -> tuple[Edit, ...]:
    """The line's edits, decided so that they give `wording`, or undecided for None.

    If no choice of them gives it, all are rejected, and one more edit holds the wording.
    """
    edits = as_proposed(edits)
    if wording is None:
        return edits
    for chosen in _choices(edits):
        if spliced(translation, [s for edit in chosen for s in edit.splices]) == wording:
            return tuple(decided(edit, edit in chosen) for edit in edits)
    splices = tuple(word_splices(translation, wording))
    start, end = splices[0].start, splices[-1].end
    after = wording[start : end + len(wording) - len(translation)]
    own = Edit(
        start, end, translation[start:end], after, None, None, 1.0, "applied", REVIEWER, splices
    )
    return (*(decided(edit, False) for edit in edits), own)


def _choices(edits: Sequence[Edit]) -> Iterator[Sequence[Edit]]:
    worded = [edit for edit in edits if edit.splices]
    yield from ([edit for edit in worded if edit.outcome == "applied"], [], worded)
    for count in range(1, len(worded) if len(worded) <= _MOST_COMBINED else 0):
        yield from combinations(worded, count)


def word_splices(before: str, after: str) -> Iterator[Splice]:
    """What turns one text into the other, in whole words. No word moves to another cue."""
    olds, news = before.split(CUE_BREAK), after.split(CUE_BREAK)
    offset = 0
    for old, new in zip(olds, news, strict=True) if len(olds) == len(news) else [(before, after)]:
        theirs, ours = _TOKEN.findall(old), _TOKEN.findall(new)
        starts = list(accumulate(map(len, theirs), initial=offset))
        for tag, a, b, c, d in SequenceMatcher(None, theirs, ours).get_opcodes():
            if tag != "equal":
                yield Splice(starts[a], starts[b], "".join(ours[c:d]))
        offset += len(old) + 1


def with_cue_breaks(translation: str, wording: str) -> str:
    """A judge's wording for a whole sentence, shared out among the translation's cues."""
    words = list(re.finditer(r"\S+", wording))
    parts = [part.split() for part in translation.split(CUE_BREAK)]
    if len(words) < len(parts):
        return translation
    old = [word for part in parts for word in part]
    steps = SequenceMatcher(None, old, [word[0] for word in words]).get_opcodes()
    breaks, last = [], 0
    for done, cut in enumerate(accumulate(map(len, parts[:-1])), 1):
        near = next((min(c + cut - a, d) for _, a, b, c, d in steps if cut <= b), len(words))
        # Each cue keeps at least one word.
        last = min(max(near, last + 1), len(words) - len(parts) + done)
        breaks.append(Splice(words[last - 1].end(), words[last].start(), CUE_BREAK))
    return spliced(wording, breaks)
