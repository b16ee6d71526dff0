"""Turns a run of lines, in both languages, into the tokens that a fine-tuned encoder reads."""

from collections.abc import Sequence
from string import ascii_uppercase

from ...markup import strip_markup
from ..windows import Text, Window
from .prompts import MAX_TOKENS, Prompt, Prompter

# Earlier and later lines are taken whole, nearest first, until each side has this many tokens.
_LEFT_TOKENS, _RIGHT_TOKENS = 96, 24
_NAME_CHARS = 8


class PassagePrompter(Prompter):
    """`<s> speaker: source translation </s> speaker: source translation </s>`, a part a line.

    The slots of every line are hidden, since a translator that errs on one line often errs on its
    neighbours too. In training, one passage so teaches all its slots at once.
    """

    def prompt(self, window: Window) -> Prompt | None:
        """Its `masks` are those of the window's own line. None if that line alone is too long."""
        room = MAX_TOKENS - 1 - self.length(window.line)
        if room < 0:
            return None
        sides: list[list[Text]] = [[], []]
        for taken, lines, wanted in zip(
            sides, (window.left[::-1], window.right), (_LEFT_TOKENS, _RIGHT_TOKENS), strict=True
        ):
            for line in lines:
                if wanted <= 0 or (length := self.length(line)) > room:
                    break
                taken.append(line)
                wanted, room = wanted - length, room - length
        before, after = sides[0][::-1], sides[1]
        whole = self.passage([*before, window.line, *after])
        first = sum(len(line.slots) for line in before)
        return Prompt(whole.ids, whole.masks[first : first + len(window.line.slots)])

    def passage(self, lines: Sequence[Text]) -> Prompt:
        """Its `masks` are those of all the lines."""
        speakers = list(dict.fromkeys(line.speaker for line in lines if line.speaker))
        ids, masks = [self._start], []
        for line in lines:
            part = self._line(line, speakers.index(line.speaker) if line.speaker else 0)
            masks += [len(ids) + mask for mask in part.masks]
            ids += [*part.ids, self._end]
        return Prompt(ids, masks)

    def length(self, line: Text) -> int:
        """The tokens that the line adds to a passage."""
        return len(self._line(line, 0).ids) + 1

    def _line(self, line: Text, speaker_number: int) -> Prompt:
        """A name in the source's script may occur in the talk. Any other label becomes a letter."""
        label = ""
        if line.speaker:
            letter = ascii_uppercase[speaker_number % len(ascii_uppercase)]
            label = f"{letter if line.speaker.isascii() else line.speaker[:_NAME_CHARS]}: "
        return self._masked(label + strip_markup(line.source), line.translation)
