"""Turns a window into the tokens that the masked-word classifier reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....schemas.persons import PERSON_OF, PERSONS
from ...markup import strip_markup
from ..masking import SLOT, VERB, masked, tidy
from ..windows import Text, Window
from .tokens import PrunedTokenizer, special_ids

MAX_TOKENS = 512
# Context is cut, from its far end, to this many tokens for each line that was asked for.
TOKENS_PER_CONTEXT_LINE = 24


@dataclass(frozen=True, slots=True)
class Prompt:
    ids: Sequence[int]
    masks: Sequence[int]
    """Where each slot is among `ids`."""


class Prompter:
    """`<s> source </s></s> left context, masked line, right context </s>`, context in English."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = PrunedTokenizer(folder)
        self._start, self._end, self._mask = special_ids(self._tokenizer, "<s>", "</s>", "<mask>")
        self._space = self._tokenizer.token_to_id("▁")

    def form_ids(self) -> list[list[int]]:
        """For each person, those of its forms that are a single token."""
        ids: list[set[int]] = [set() for _ in PERSONS]
        for form, person in PERSON_OF.items():
            for spelling in {form.capitalize(), form} - {"i"}:
                tokens = self._encode(spelling)
                if len(tokens) == 1:
                    ids[PERSONS.index(person)].update(tokens)
        return [sorted(forms) for forms in ids]

    def prompt(self, window: Window) -> Prompt | None:
        """None if the line and its source don't fit in MAX_TOKENS by themselves."""
        head = [self._start, *self._encode(strip_markup(window.line.source)), self._end, self._end]
        own = self._masked(_turn(window.line, window), window.line.translation)
        line, masks = own.ids, own.masks
        room = MAX_TOKENS - len(head) - len(line) - 1
        if room < 0:
            return None
        left, right = (self._context(side, window) for side in (window.left, window.right))
        kept = min(len(left), room, TOKENS_PER_CONTEXT_LINE * window.left_context)
        head += left[len(left) - kept :]
        right = right[: min(room - kept, TOKENS_PER_CONTEXT_LINE * window.right_context)]
        return Prompt([*head, *line, *right, self._end], [len(head) + mask for mask in masks])

    def _masked(self, prefix: str, translation: str) -> Prompt:
        """`prefix` as it is, and then the translation with its slots and their agreement hidden."""
        ids, masks = self._encode(prefix), []
        for number, piece in enumerate(masked(translation).split(SLOT)):
            if number:
                masks.append(len(ids))
                ids.append(self._mask)
            first, *rest = map(self._continuation, piece.split(VERB))
            ids += first + [id for part in rest for id in (self._mask, *part)]
        return Prompt(ids, masks)

    def _context(self, lines: Sequence[Text], window: Window) -> list[int]:
        return self._encode(" ".join(_turn(t, window) + tidy(t.translation) for t in lines))

    def _continuation(self, text: str) -> list[int]:
        """The tokenizer starts any text with a space, which the stop in "<mask>." doesn't have."""
        ids = self._encode(text)
        return ids[1:] if ids[:1] == [self._space] and not text.startswith(" ") else ids

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.ids(text.strip())


def _turn(line: Text, window: Window) -> str:
    """A is whoever speaks the window's own line, and B anybody else."""
    if window.line.speaker is None or line.speaker is None:
        return ""
    return "A: " if line.speaker == window.line.speaker else "B: "
