"""Finds the line that a decision was made on, also after other lines have changed or moved.

page/decisions.js finds lines by the same rule.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..schemas.digests import digest
from .formats import Anchor


class Candidate(NamedTuple):
    """A line, with the translations of the lines on either side of it."""

    document: str | None
    places: tuple[int, ...]
    source: str | None
    translation: str
    before: str | None
    after: str | None


def short_digest(*values: object) -> str:
    return digest(*values)[:8]


def anchors_of(lines: Sequence[Candidate]) -> list[Anchor]:
    """`lines` are in order, and include every line that repeats one of them in its document."""
    totals = Counter((line.document, line.translation) for line in lines)
    seen = Counter[tuple[str | None, str]]()
    anchors = []
    for line in lines:
        key = line.document, line.translation
        context = {"before": short_digest(line.before), "after": short_digest(line.after)}
        occurrence = seen[key], totals[key]
        anchors.append(Anchor.model_validate(line._asdict() | context | {"occurrence": occurrence}))
        seen[key] += 1
    return anchors


class Finder:
    """`anchors` are those of the lines as they are now, by each line's number."""

    def __init__(self, anchors: Mapping[int, Anchor]) -> None:
        self.anchors = anchors
        self._exact = {anchor: number for number, anchor in anchors.items()}
        self._by_text: dict[tuple[str | None, str], list[int]] = defaultdict(list)
        for number, anchor in anchors.items():
            self._by_text[anchor.document, anchor.translation].append(number)

    def find(self, wanted: Anchor) -> int | None:
        """The line with the same text that has most else in common, if that is enough."""
        if wanted in self._exact:
            return self._exact[wanted]
        twins = self._by_text.get((wanted.document, wanted.translation), ())
        ranked = sorted(((_likeness(wanted, self.anchors[n]), n) for n in twins), reverse=True)
        if not ranked or ranked[0][0] < 4 or (len(ranked) > 1 and ranked[0][0] == ranked[1][0]):
            return None
        return ranked[0][1]


def _likeness(old: Anchor, new: Anchor) -> int:
    """Four is enough. A repeated "I know." mostly has the same source, so that adds least."""
    around = (old.places == new.places) + (old.before == new.before) + (old.after == new.after)
    return 3 * (old.occurrence == new.occurrence) + 2 * around + (old.source == new.source)
