"""Captions such as "[He sighs]", and thoughts in brackets, which only a reviewer reads."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from ..schemas.records import Line
from .cues import Cue
from .episode import Episode
from .pairing import Sentence
from .turns import Turn, captions_of, turns_of

# How many cues may begin while an earlier one is still on screen.
_LOOK_BACK = 8


def captions(episode: Episode) -> list[Sentence]:
    """Those of the translation, in the order of time. One that ASS layers for effect comes once."""
    track = episode.translation
    layers: dict[tuple[object, ...], list[tuple[int, Cue, Turn]]] = defaultdict(list)
    for number, cue in sorted(enumerate(track.cues, 1), key=lambda pair: pair[1].start):
        for place, turn in enumerate(captions_of(cue, track.keep)):
            layers[cue.start, cue.end, place, turn.text].append((number, cue, turn))
    sources = sorted(episode.source.cues, key=lambda cue: cue.start)
    found = []
    for copies in layers.values():
        number, cue, turn = copies[0]
        line = Line(_source(episode, sources, cue), turn.text, cue.speaker)
        places = list(zip(*(copy.spans for _, _, copy in copies), strict=True))
        found.append(Sentence(line, cue.start, places, cue.end, number))
    return found


def _source(episode: Episode, cues: Sequence[Cue], cue: Cue) -> str | None:
    """The source's captions in the middle of the cue, or its speech if the cue has only captions.

    None where the times of one file don't give those of the other throughout.
    """
    alignment, keep = episode.pairing.alignment, episode.source.keep
    if alignment.cuts or alignment.by_order:
        return None
    middle = ((cue.start + cue.end) / 2 - alignment.sync.offset) / alignment.sync.rate
    stop = bisect_right(cues, middle, key=lambda other: other.start)
    shown = [other for other in cues[max(stop - _LOOK_BACK, 0) : stop] if middle < other.end]
    turns = [turn for other in shown for turn in captions_of(other, keep)]
    if not turns_of(cue, episode.translation.keep):
        turns += [turn for other in shown for turn in turns_of(other, keep)]
    in_order = sorted(turns, key=lambda turn: turn.spans[0])
    return "".join(turn.text for turn in in_order) or None
