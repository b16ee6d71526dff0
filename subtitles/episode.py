"""A pair of subtitle files, or a bilingual one, checked and paired."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..engine.languages import LANGUAGES
from ..schemas.decoding import decode
from ..schemas.errors import InputError
from ..schemas.messages import counted, listed
from ..schemas.records import Line
from .bilingual import english_side, has_both, is_bilingual, source_side
from .cues import clock
from .files import read
from .linking import Pairing
from .pairing import Sentence, pair
from .sync import RATES
from .timing import align
from .track import Track

# Shares of the translation that have a source.
_POOR_OVERLAP, _ALMOST_NOTHING = 0.8, 0.2
_FEW_CUES = 5
_ORDER = "Give the source first: pronoun-repair subtitles SOURCE TRANSLATION."


@dataclass(frozen=True)
class Options:
    """`offset` is in seconds. `language` is the code of what the judge reads, or None for any."""

    offset: float | None = None
    source_encoding: str | None = None
    translation_encoding: str | None = None
    language: str | None = "ja"


@dataclass(frozen=True)
class Episode:
    source: Track
    translation: Track
    sentences: list[Sentence]
    pairing: Pairing
    warning: str | None

    @property
    def lines(self) -> list[Line]:
        return [sentence.line for sentence in self.sentences]

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """How the cues were paired, where that was not simply by their times: (label, text)."""
        return list(_remarks(self.pairing))


def read_episode(source_path: Path, translation_path: Path, options: Options) -> Episode:
    """For a bilingual file, both paths are its own."""
    if os.path.realpath(source_path) == os.path.realpath(translation_path):
        source, translation = _two_sides(source_path, options)
    else:
        source, translation = _two_files(source_path, translation_path, options)
    offset = None if options.offset is None else round(options.offset * 1000)
    sentences, pairing = pair(source, translation, offset)
    if translation.speech and pairing.share <= _ALMOST_NOTHING:
        raise InputError(f"Almost nothing pairs {_overlap(source, translation, pairing, offset)}")
    warnings = " ".join(_warnings(source, translation, pairing, offset))
    return Episode(source, translation, sentences, pairing, warnings or None)


def _two_files(source_path: Path, translation_path: Path, options: Options) -> tuple[Track, Track]:
    translation = _track(translation_path, options.translation_encoding)
    if is_bilingual(translation):
        translation = english_side(translation)
    elif (translation.source_share or 0) > 0.5:
        language = translation.language.name if translation.language else "the source's script"
        raise InputError(
            f"The translation {translation_path} is in {language}, so the files seem to be "
            f"swapped. {_ORDER}"
        )
    expected = _expected(options)
    source = _track(source_path, options.source_encoding, cjk=bool(expected))
    # The engine refuses one of our languages that its judge does not read.
    if expected and (share := source.source_share) is not None and share < 0.05:
        raise InputError(
            f"The source {source_path} is not in {expected}, read as {source.file.encoding}. "
            f"Are the files swapped? {_ORDER} If it is, name its encoding with --source-encoding; "
            "utf-8 then shows the line at which a file is damaged."
        )
    return source_side(source, without_english=is_bilingual(source)), translation


def _two_sides(path: Path, options: Options) -> tuple[Track, Track]:
    track = _track(path, options.translation_encoding or options.source_encoding, cjk=True)
    if track.speech and not has_both(track):
        lacking = "English" if (track.source_share or 0) > 0.5 else _expected(options) or "both"
        raise InputError(
            f"{path} is not in {lacking}, read as {track.file.encoding}. A file by itself needs "
            "the source and its English on rows of their own. Otherwise give two: "
            "pronoun-repair subtitles SOURCE TRANSLATION."
        )
    return source_side(track, without_english=True), english_side(track)


def _track(path: Path, encoding: str | None, cjk: bool = False) -> Track:
    return Track(decode(read(path), str(path), encoding, japanese=cjk), str(path))


def _expected(options: Options) -> str | None:
    """What the source may be in, or None for a language whose script we don't know."""
    if options.language is None:
        *names, last = (language.name for language in LANGUAGES.values())
        return f"{', '.join(names)} or {last}"
    return LANGUAGES[options.language].name if options.language in LANGUAGES else None


def _warnings(
    source: Track, translation: Track, pairing: Pairing, offset: int | None
) -> Iterator[str]:
    total = len(translation.speech)
    if not total:
        yield f"{translation.name} has no cue with speech, so nothing can be repaired."
    elif pairing.share < _POOR_OVERLAP or (pairing.is_doubtful and total >= _FEW_CUES):
        yield f"Poor overlap {_overlap(source, translation, pairing, offset)}"
    if pairing.slips:
        spans = [f"{clock(cues[0].start)} to {clock(cues[-1].end)}" for cues in pairing.slips]
        yield (
            f"The text of {translation.name} seems to have slipped against its timing, from "
            f"{listed(spans)}: cues there hold the translation of another cue, so they are "
            "left as they are. Look for a cue that the translator split, joined or dropped."
        )


def _overlap(source: Track, translation: Track, pairing: Pairing, offset: int | None) -> str:
    """The end of a message on files that pair badly, with the cure."""
    alignment = pairing.alignment
    text = f"between {translation.name} and {source.name}: "
    if not source.speech:
        return f"{text}the source has no cue with speech. Check that it is the right file."
    text += (
        f"at an offset of {alignment.sync.offset / 1000:g} s, {pairing.share:.0%} of the "
        f"translation's cues can be paired, and {alignment.agreement:.0%} of the timing agrees. "
    )
    if offset is None:
        return f"{text}Check that both are for the same episode, or give --offset."
    found = align(source.spoken_cues, translation.spoken_cues, None)
    if found.is_doubtful or found.agreement <= alignment.agreement:
        return f"{text}Check that both are for the same episode."
    if found.cuts or found.sync.rate != 1:
        return f"{text}They fit better without --offset, as no one offset holds throughout."
    return f"{text}They fit better with --offset {found.sync.offset / 1000:g}."


def _remarks(pairing: Pairing) -> Iterator[tuple[str, str]]:
    alignment = pairing.alignment
    if offset := alignment.sync.offset:
        side = "later" if offset > 0 else "earlier"
        yield "offset", f"{offset / 1000:g} s: the translation's cues come {side}"
    if rates := RATES.get(alignment.sync.rate):
        yield (
            "speed",
            "the translation is timed for {:.5g} fps, the source for {:.5g}".format(*rates),
        )
    if alignment.cuts:
        yield "cuts", f"the offset changes at {listed([clock(at) for at in alignment.cuts])}"
    if alignment.by_order:
        yield "order", "cues pair in their order, as the counts and gaps agree"
    if unpaired := pairing.links.count(()):
        yield "unpaired", f"{counted(unpaired, 'cue')} that no source cue fits"
    if slipped := sum(map(len, pairing.slips)):
        yield "slipped", f"{counted(slipped, 'cue')} whose text seems to belong to another"
