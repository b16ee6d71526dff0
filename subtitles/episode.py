"""A pair of subtitle files, checked and paired."""

from dataclasses import dataclass
from pathlib import Path

from ..schemas.decoding import decode
from ..schemas.errors import InputError
from ..schemas.records import Line
from .files import read
from .pairing import Sentence, pair
from .timing import POOR_AGREEMENT, TOLERANCE, agreement, find_offset
from .track import Track

_POOR_OVERLAP = 0.8
_FEW_CUES = 5
_ORDER = "Give the Japanese first: pronoun-repair subtitles SOURCE TRANSLATION."


@dataclass(frozen=True)
class Options:
    """`offset` is in seconds. `japanese` is whether the pack's source language is."""

    offset: float | None = None
    source_encoding: str | None = None
    translation_encoding: str | None = None
    japanese: bool = True


@dataclass(frozen=True)
class Episode:
    """`offset` is in milliseconds, and `unpaired` counts cues."""

    translation: Track
    sentences: list[Sentence]
    offset: int
    unpaired: int
    warning: str | None

    @property
    def lines(self) -> list[Line]:
        return [sentence.line for sentence in self.sentences]


def read_episode(source_path: Path, translation_path: Path, options: Options) -> Episode:
    translation = _track(translation_path, options.translation_encoding)
    if (translation.japanese_share or 0) > 0.5:
        raise InputError(
            f"The translation {translation_path} is in Japanese, so the files seem to be swapped. "
            + _ORDER
        )
    source = _track(source_path, options.source_encoding, options.japanese)
    share = source.japanese_share
    if options.japanese and share is not None and share < 0.05:
        raise InputError(
            f"The source {source_path} is not in Japanese, read as {source.file.encoding}. Are the "
            f"files swapped? {_ORDER} If it is, name its encoding with --source-encoding."
        )
    cues = source.spoken_cues, translation.spoken_cues
    found = find_offset(*cues)
    offset = found if options.offset is None else round(options.offset * 1000)
    sentences, unpaired = pair(source, translation, offset, wary=options.offset is None)
    # A given offset is seldom exact, and need not be.
    is_near = abs(found - offset) <= TOLERANCE
    total, fit = len(translation.speech), agreement(*cues, found if is_near else offset)
    warning = None
    if not source.speech or not translation.speech:
        empty = translation if source.speech else source
        warning = f"{empty.name} has no cue with speech, so nothing can be repaired."
    elif total - unpaired < _POOR_OVERLAP * total or (fit < POOR_AGREEMENT and total >= _FEW_CUES):
        warning = (
            f"Poor overlap between {translation_path} and {source_path}: at an offset of "
            f"{offset / 1000:g} s, {1 - unpaired / total:.0%} of the translation's cues can be "
            f"paired, and {fit:.0%} of the timing agrees. "
        )
        if agreement(*cues, found) > max(fit, POOR_AGREEMENT):
            warning += f"They fit better with --offset {found / 1000:g}."
        else:
            warning += "Check that both are for the same cut and frame rate, or give --offset."
    return Episode(translation, sentences, offset, unpaired, warning)


def _track(path: Path, encoding: str | None, japanese: bool = False) -> Track:
    return Track(decode(read(path), str(path), encoding, japanese=japanese), str(path))
