"""Cuts a document into windows: one line that has slots, and its context."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...schemas.records import Excerpt, Line, Slot
from ...schemas.settings import MAX_CONTEXT_LINES, OPENING_LINES
from ..slots import find_slots
from ..speech import spoken


@dataclass(frozen=True, slots=True)
class Text:
    """A line that is not skipped."""

    source: str
    translation: str
    speaker: str | None = None

    @property
    def slots(self) -> tuple[Slot, ...]:
        return find_slots(self.translation)


@dataclass(frozen=True, slots=True)
class Window:
    """An encoder reads `left` and `right`. Cheaper evidence comes from all of the context."""

    line: Text
    before: tuple[Text, ...] = ()
    after: tuple[Text, ...] = ()
    opening: tuple[Text, ...] = ()
    left_context: int = 0
    right_context: int = 0

    @property
    def left(self) -> tuple[Text, ...]:
        return self.before[max(0, len(self.before) - self.left_context) :]

    @property
    def right(self) -> tuple[Text, ...]:
        return self.after[: self.right_context]

    @property
    def in_view(self) -> list[Text]:
        """Every line once, in order, the opening first."""
        return list(dict.fromkeys([*self.opening, *self.before, self.line, *self.after]))


def cut_windows(
    excerpt: Excerpt, left_context: int, right_context: int, indices: Iterable[int] | None = None
) -> dict[int, Window]:
    """Windows by index into `excerpt.with_context`, for those lines that have a slot."""
    texts, opening = texts_of(excerpt), opening_of(excerpt)
    return {
        index: Window(
            text,
            tuple(filter(None, texts[max(0, index - MAX_CONTEXT_LINES) : index])),
            tuple(filter(None, texts[index + 1 : index + 1 + MAX_CONTEXT_LINES])),
            opening,
            left_context,
            right_context,
        )
        for index in (range(len(texts)) if indices is None else indices)
        if (text := texts[index]) and text.slots
    }


def texts_of(excerpt: Excerpt) -> list[Text | None]:
    """One for each line of `excerpt.with_context`, and None where that is skipped."""
    return [_text(line) for line in excerpt.with_context]


def opening_of(excerpt: Excerpt) -> tuple[Text, ...]:
    return tuple(filter(None, map(_text, excerpt.opening[:OPENING_LINES])))


def _text(line: Line) -> Text | None:
    line = spoken(line)
    if line.skip_reason or line.source is None or line.translation is None:
        return None
    return Text(line.source, line.translation, line.speaker or None)
