"""Takes one language from a file that shows the source and its English together."""

import re
from collections.abc import Sequence
from itertools import chain

from ..engine.languages import SOURCE_LETTER, Language
from .track import Track

_WORD = re.compile(r"[A-Za-z]+")
# No pronunciation is looked for in a cue with more rows of the source.
_MOST_ROWS = 8


def has_both(track: Track) -> bool:
    """Whether each language has at least a quarter of the other's cues."""
    fewer, more = sorted(map(len, _starts(track)))
    return fewer > 0 and 4 * fewer >= more


def is_bilingual(track: Track) -> bool:
    """Whether most cues show both. A song or a sign in the other language does not make it so."""
    source, english = _starts(track)
    return 2 * len(source & english) > len(source | english)


def source_side(track: Track, *, without_english: bool) -> Track:
    """Without the rows that only tell how to pronounce it, if most cues have such."""
    language = track.language
    cues = [[rows[n] for n in _sides(rows)[0]] for rows in _rows(track)]
    is_spelled = language and _most([bool(_spelling(rows, language)) for rows in cues if rows])

    def keep(rows: Sequence[str]) -> list[bool]:
        own = _sides(rows)[0] if without_english else range(len(rows))
        spelling = _spelling([rows[n] for n in own], language) if language and is_spelled else ()
        kept = {n for place, n in enumerate(own) if place not in spelling}
        return [n in kept for n in range(len(rows))]

    return Track(track.file, track.name, keep) if without_english or is_spelled else track


def english_side(track: Track) -> Track:
    """Without the source in Latin letters either, if most cues have that."""
    language = track.language

    def romanised(rows: Sequence[str]) -> int | None:
        source, latin = _sides(rows)
        if not language or not source or len(latin) < 2:
            return None
        text = "".join(rows[n] for n in source)
        return next((n for n in latin if language.pronounces(rows[n], text)), None)

    is_romanised = _most([romanised(rows) is not None for rows in _rows(track)])

    def keep(rows: Sequence[str]) -> list[bool]:
        hidden = {*_sides(rows)[0], romanised(rows) if is_romanised else None}
        return [n not in hidden for n in range(len(rows))]

    return Track(track.file, track.name, keep)


def _sides(rows: Sequence[str]) -> tuple[list[int], list[int]]:
    """Which rows of a cue are in the source's script, and which in Latin letters.

    Each language may quote the other.
    """
    counts = [(len(SOURCE_LETTER.findall(row)), len(_WORD.findall(row))) for row in rows]
    source = [n for n, (letters, words) in enumerate(counts) if letters >= max(words, 1)]
    if not source and len(rows) > 1:
        source = [n for n, (letters, _) in enumerate(counts) if letters > 1][:1]
    return source, [n for n, (_, words) in enumerate(counts) if words and n not in source]


def _rows(track: Track) -> list[list[str]]:
    return [said.text.split("\n") for said in track.speech]


def _starts(track: Track) -> tuple[set[int], set[int]]:
    """When the cues with a row of the source begin, and those with a row of English."""
    starts = [said.cue.start for said in track.speech]
    cues = list(zip(starts, map(_sides, _rows(track)), strict=True))
    return {at for at, sides in cues if sides[0]}, {at for at, sides in cues if sides[1]}


def _spelling(rows: Sequence[str], language: Language) -> Sequence[int]:
    """The rows that pronounce the others: below them, above them, or one with each."""
    count = len(rows)
    if not 2 <= count <= _MOST_ROWS:
        return ()
    below = (range(n, count) for n in range(1, count))
    above = (range(n) for n in range(1, count))
    for chosen in chain([range(1, count, 2), range(0, count, 2)], below, above):
        text = "".join(row for n, row in enumerate(rows) if n not in chosen)
        if language.pronounces("".join(rows[n] for n in chosen), text):
            return chosen
    return ()


def _most(answers: Sequence[bool]) -> bool:
    return 2 * sum(answers) > len(answers)
