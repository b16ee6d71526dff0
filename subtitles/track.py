"""One subtitle file, read."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..engine.languages import SOURCE_LETTER, Language, language_of
from ..schemas.decoding import Decoded
from .cues import Cue, parse
from .turns import RowFilter, Turn, turns_of


@dataclass(frozen=True)
class Said:
    """A cue that has speech. `copies` are the turns of cues that ASS layers over it for effect."""

    cue: Cue
    turns: list[Turn]
    copies: list[list[Turn]]

    @property
    def text(self) -> str:
        return "\n".join(turn.text for turn in self.turns)


class Track:
    """`cues` are in the file's order, and `speech` in the order of time.

    `speech` has only the rows that `keep` chooses.
    """

    def __init__(self, file: Decoded, name: str, keep: RowFilter | None = None) -> None:
        self.file, self.name, self.keep = file, name, keep
        self.format, self.cues = parse(file.text, name)
        speech: dict[tuple[object, ...], Said] = {}
        for cue in sorted(self.cues, key=lambda cue: cue.start):
            if turns := turns_of(cue, keep):
                key = cue.start, cue.end, cue.speaker, *(turn.text for turn in turns)
                if key in speech:
                    speech[key].copies.append(turns)
                else:
                    speech[key] = Said(cue, turns, [])
        self.speech = list(speech.values())

    @property
    def spoken_cues(self) -> list[Cue]:
        return [said.cue for said in self.speech]

    @cached_property
    def language(self) -> Language | None:
        return language_of(said.text for said in self.speech)

    @property
    def source_share(self) -> float | None:
        """How many of its letters, if it has any, are in a source language's script."""
        text = "".join(said.text for said in self.speech)
        letters = len(re.findall(r"[^\W\d_]", text))
        return len(SOURCE_LETTER.findall(text)) / letters if letters else None
