"""Makes a document of two tracks: a line for each speaker's sentence, with its source."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ..engine.languages import JAPANESE
from ..engine.sentences import runs_on
from ..schemas.records import Line
from .cues import Cue, clock
from .linking import Links, Pairing, link
from .track import Track
from .turns import Span, Turn

# Subtitles without punctuation would otherwise be one endless sentence.
_MOST_TURNS = 8
_LONGEST_PAUSE = 5000

_SOURCE_SENTENCE = re.compile(r"[^。！？!?]+[。！？!?」』]*")


@dataclass(frozen=True)
class Sentence:
    """`places` gives, for each character of the translation, where the file has it.

    `start` and `end` are in milliseconds, and `cue` is its first cue's place in the file, from 1.
    """

    line: Line
    start: int
    places: list[tuple[Span, ...]]
    end: int
    cue: int


@dataclass(frozen=True)
class _Part:
    cue: Cue
    text: str
    places: list[tuple[Span, ...]]
    sources: Sequence[Turn]
    speaker: str | None


def pair(source: Track, translation: Track, offset: int | None) -> tuple[list[Sentence], Pairing]:
    """`offset` is in milliseconds, or None to find it. A slipped sentence has no source."""
    pairing = link(source, translation, offset)
    unsure = {cue for cues in pairing.slips for cue in cues}
    numbers = {cue: number for number, cue in enumerate(translation.cues, 1)}
    # Chinese and Japanese share characters, so a very short file may not show which it is in.
    as_prose = cache((source.language or JAPANESE).as_prose)
    sentences = [
        _sentence(group, as_prose, numbers, any(part.cue in unsure for part in group))
        for group in _grouped(_parts(source, translation, pairing.links))
    ]
    return sentences, pairing


def _parts(source: Track, translation: Track, linked: Links) -> list[_Part]:
    rivals: dict[tuple[int, ...], list[Turn]] = defaultdict(list)
    for said, indices in zip(translation.speech, linked, strict=True):
        rivals[indices] += said.turns
    sources: dict[Turn, Sequence[Turn]] = {}
    for indices, turns in rivals.items():
        theirs = [turn for index in indices for turn in source.speech[index].turns]
        sources |= zip(turns, _shared_out(theirs, len(turns)), strict=True)
    # （健） and KEN: are one speaker, also where only one of them is written.
    aliases = {t.speaker: name for t in sources if t.speaker and (name := _speaker(sources[t]))}
    parts = []
    for said in translation.speech:
        names = [aliases.get(t.speaker or "") or _speaker(sources[t]) for t in said.turns]
        for number, (turn, name) in enumerate(zip(said.turns, names, strict=True)):
            speaker = name if name and name not in names[:number] else turn.speaker
            if not speaker and len(names) > 1 and (number or not turn.text[0].islower()):
                speaker = f"voice {number + 1} at {clock(said.cue.start)}"
            spans = zip(turn.spans, *(copy[number].spans for copy in said.copies), strict=True)
            parts.append(_Part(said.cue, turn.text, list(spans), sources[turn], speaker))
    return parts


def _shared_out(sources: Sequence[Turn], count: int) -> list[Sequence[Turn]]:
    """One turn or sentence each if that comes out even, and otherwise everything for everyone."""
    sentences = [
        replace(turn, text=text) for turn in sources for text in _SOURCE_SENTENCE.findall(turn.text)
    ]
    for pieces in (sources, sentences):
        if len(pieces) == count:
            return [[piece] for piece in pieces]
    return [sources] * count


def _speaker(turns: Iterable[Turn]) -> str | None:
    names = {turn.speaker for turn in turns if turn.speaker}
    return names.pop() if len(names) == 1 else None


def _grouped(parts: Iterable[_Part]) -> list[list[_Part]]:
    groups: list[list[_Part]] = []
    # In ASS, a sign or a song in another style may come between a sentence's cues.
    latest: dict[str, list[_Part]] = {}
    for part in parts:
        group = latest.get(part.cue.style)
        if (
            group
            and len(group) < _MOST_TURNS
            and part.cue.start - group[-1].cue.end <= _LONGEST_PAUSE
            and runs_on(
                Line("-", group[-1].text, group[0].speaker), Line("-", part.text, part.speaker)
            )
        ):
            group.append(part)
        else:
            groups.append([part])
            latest[part.cue.style] = groups[-1]
    return groups


def _sentence(
    parts: Sequence[_Part],
    as_prose: Callable[[str], str],
    numbers: Mapping[Cue, int],
    has_slipped: bool,
) -> Sentence:
    turns = dict.fromkeys(turn for part in parts for turn in part.sources)
    source = None if has_slipped else as_prose("\n".join(turn.text for turn in turns))
    line = Line(source or None, "\n".join(part.text for part in parts), parts[0].speaker)
    places = [place for part in parts for place in ((), *part.places)]
    first, end = parts[0].cue, max(part.cue.end for part in parts)
    return Sentence(line, first.start, places[1:], end, numbers[first])
