"""Groups the lines that one sentence runs over, so that they are parsed and repaired as one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..schemas.records import Excerpt, Line
from ..schemas.settings import MAX_SENTENCE_LINES
from .markup import strip_markup
from .speech import spoken

_FINISHED = re.compile(r"[.!?。！？♪♫)\]][\"”’'」』)\]\s]*$")
_TRAILS_OFF = re.compile(r"(\.\.\.|…)$")
_ABBREVIATION = re.compile(r"\b(Mr|Mrs|Ms|Dr|Prof|St)\.$")
_NEW_SPEAKER = re.compile(r"[-–—>]|\[|[A-Z][\w ]{0,20}:\s")
# No sentence ends on one of these.
_LEFT_HANGING = re.compile(
    r"(,|\b(and|but|or|because|if|when|while|that|than|the|a|an|of|to|with|from|my|your|our|their"
    r"|in|into|at|by|for|as|who|whose|was|were|I|he|she|we|they|Mr\.|Mrs\.|Ms\.|Dr\.))$"
)


@dataclass(frozen=True, slots=True)
class Extent:
    """The lines that a sentence covers, as indices into `Excerpt.with_context`.

    `lines` are edited together, and `seen` are parsed. The two differ only in a sentence that is
    too long. It is edited line by line, and the neighbours are parsed so that no edit leaves one
    of their verbs without agreement.
    """

    lines: range
    seen: range


def extents(excerpt: Excerpt) -> list[Extent]:
    """The extents of the sentences in the excerpt's own lines, in order."""
    lines = [spoken(line) for line in excerpt.with_context]
    first = len(excerpt.before)
    own = range(first, first + len(excerpt.lines))
    return list(dict.fromkeys(_extent_at(index, lines) for index in own))


def lines_to_judge(excerpt: Excerpt) -> list[int]:
    """The indices into `excerpt.with_context` whose verdicts `Editor.edit` reads."""
    return [index for extent in extents(excerpt) for index in extent.lines]


def _extent_at(index: int, lines: Sequence[Line]) -> Extent:
    # Looking this far each way is enough to tell that a sentence is too long.
    start, stop = index, index + 1
    while start > max(0, index - MAX_SENTENCE_LINES) and runs_on(lines[start - 1], lines[start]):
        start -= 1
    limit = min(len(lines), index + 1 + MAX_SENTENCE_LINES)
    while stop < limit and runs_on(lines[stop - 1], lines[stop]):
        stop += 1
    if stop - start <= MAX_SENTENCE_LINES:
        return Extent(range(start, stop), range(start, stop))
    return Extent(range(index, index + 1), range(max(start, index - 1), min(stop, index + 3)))


def runs_on(line: Line, following: Line) -> bool:
    """Whether a sentence goes on in the next line. A subtitle names its speaker only once."""
    if line.skip_reason or following.skip_reason or following.speaker not in (None, line.speaker):
        return False
    end = strip_markup(line.translation or "").strip()
    start = strip_markup(following.translation or "").strip()
    if not end or not start or _NEW_SPEAKER.match(start):
        return False
    lower = start.lstrip("\"“'‘(.… ")[:1].islower()
    if _TRAILS_OFF.search(end):
        return lower or start.startswith(("...", "…"))
    if _FINISHED.search(end) and not _ABBREVIATION.search(end):
        return False
    if end.isupper() and start.isupper():
        return True
    return lower or bool(_LEFT_HANGING.search(end))
