"""What the lines in view show as a whole: the kind of text, and the persons that it uses."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np

from ....schemas.pack import SourcePronouns
from ....schemas.persons import PERSONS
from ...gender import predicated
from ...languages.grammar import Analyser
from ..windows import Text, Window
from .scores import SPEAKERS, weighted_counts

# A line's style is judged with this many lines on either side.
_STYLE_LINES = 6
_FADING = 0.6
# The rows of `LineFacts.counts`.
SUBJECTS, OTHER_FORMS, UNQUOTED, QUOTED, OVERT, PREDICATED = range(6)


class LineFacts:
    """Counts the persons in a line and reads its style once, for all the windows that it is in."""

    def __init__(self, pronouns: SourcePronouns, analyse: Analyser) -> None:
        self._pronouns, self._analyse = pronouns, analyse
        self.counts = lru_cache(maxsize=256)(self._counts)
        self.is_written = lru_cache(maxsize=256)(self._is_written)

    def total(self, texts: Sequence[Text]) -> np.ndarray:
        return np.sum([np.zeros((6, len(PERSONS))), *map(self.counts, texts)], 0)

    def _counts(self, text: Text) -> np.ndarray:
        found = (
            [slot.person for slot in text.slots if slot.role == "subject"],
            [slot.person for slot in text.slots if slot.role != "subject"],
            [slot.person for slot in text.slots if not slot.quoted],
            [slot.person for slot in text.slots if slot.quoted],
            self._pronouns.overt(text.source),
            predicated(text.translation),
        )
        return np.array([weighted_counts((person, 1) for person in row) for row in found])

    def _is_written(self, text: Text) -> bool | None:
        """None for a line that ends in a quotation, or has no words."""
        sentences = self._analyse(text.source)
        if not sentences or sentences[-1].clauses[-1].quoted:
            return None
        spoken = sentences[-1].spoken
        return self._pronouns.narrates(text.source) if spoken is None else not spoken


class Surroundings:
    """`written` and `narrated` run from 0 to 1.

    Text is `written` where its source has the plain style of news and reference works, and one
    voice. It is `narrated` where its English has few I, you or we outside quotation marks.
    """

    def __init__(self, window: Window, facts: LineFacts) -> None:
        self.nearby = cache(partial(_nearby, window, facts))
        neighbours = (*window.before, *window.after)
        self.in_view = facts.total(window.in_view)
        self.unquoted = facts.total(neighbours)[UNQUOTED]
        near = (*window.before[-_STYLE_LINES:], window.line, *window.after[:_STYLE_LINES])
        one_voice = len({text.speaker for text in near} - {None}) < 2
        styles = [style for text in near if (style := facts.is_written(text)) is not None]
        self.written = max(0.0, 2 * sum(styles) / (len(styles) + 0.2) - 1) * one_voice
        speakers = (self.unquoted @ SPEAKERS + 0.5) / (len(neighbours) + 2)
        self.narrated = max(0.0, 1 - 4 * speakers) * one_voice


def _nearby(window: Window, facts: LineFacts, quoted: bool) -> tuple[np.ndarray, np.ndarray]:
    """The persons in this speaker's lines, and in other speakers'. Nearer lines count more."""
    counts = np.zeros((2, len(PERSONS)))
    for side in (window.before[::-1], window.after):
        for distance, text in enumerate(side[:_STYLE_LINES]):
            row = facts.counts(text)[QUOTED if quoted else UNQUOTED]
            counts[int(text.speaker != window.line.speaker)] += row * _FADING**distance
    return counts[0], counts[1]
