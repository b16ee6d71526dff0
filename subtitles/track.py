"""One subtitle file, read."""

import re
from dataclasses import dataclass

from ..engine.languages import SOURCE_LETTER
from ..schemas.decoding import Decoded
from .cues import Cue, parse
from .turns import Turn, turns_of


@dataclass(frozen=True)
class Said:
    """A cue that has speech. `copies` are the turns of cues that ASS layers over it for effect."""

    cue: Cue
    turns: list[Turn]
    copies: list[list[Turn]]


class Track:
    """`cues` are in the file's order, and `speech` in the order of time."""

    def __init__(self, file: Decoded, name: str) -> None:
        self.file, self.name = file, name
        self.format, self.cues = parse(file.text, name)
        speech: dict[tuple[object, ...], Said] = {}
        for cue in sorted(self.cues, key=lambda cue: cue.start):
            if turns := turns_of(cue):
                key = cue.start, cue.end, cue.speaker, *(turn.text for turn in turns)
                if key in speech:
                    speech[key].copies.append(turns)
                else:
                    speech[key] = Said(cue, turns, [])
        self.speech = list(speech.values())

    @property
    def spoken_cues(self) -> list[Cue]:
        return [said.cue for said in self.speech]

    @property
    def japanese_share(self) -> float | None:
        """Of its letters, if it has any."""
        text = "".join(turn.text for said in self.speech for turn in said.turns)
        letters = len(re.findall(r"[^\W\d_]", text))
        return len(SOURCE_LETTER.findall(text)) / letters if letters else None
