"""Reads the lines that a cast is drafted from, out of tables and subtitles alike."""

import os
from collections.abc import Iterator, Sequence
from glob import glob
from itertools import chain
from pathlib import Path

from ..corpus import storage
from ..corpus.cast_sample import labelled_rows
from ..corpus.columns import check_columns
from ..corpus.inputs import Inputs, find_inputs
from ..engine.drafting.lines import LabelledLine, labelled
from ..schemas.columns import Reading
from ..schemas.decoding import decode
from ..schemas.errors import InputError
from ..schemas.messages import notify
from ..schemas.records import Line
from ..subtitles.bilingual import has_both
from ..subtitles.cues import SUFFIXES
from ..subtitles.episode import Options, read_episode
from ..subtitles.files import read
from ..subtitles.season import document_id, match_files, subtitles_in
from ..subtitles.track import Track

_STEP_ROWS = 50_000


def read_inputs(
    arguments: Sequence[str], reading: Reading
) -> tuple[list[Path], Iterator[LabelledLine]]:
    """The files, and their lines. A folder that has subtitles is read for those alone."""
    subtitles = {argument: _subtitle_files(argument) for argument in arguments}
    tables = [argument for argument, paths in subtitles.items() if not paths]
    # The output is one file, so no folder of inputs overlaps it.
    inputs = find_inputs(tables, os.devnull, reading)
    files = list(dict.fromkeys(path.absolute() for paths in subtitles.values() for path in paths))
    partners = (path for paths in inputs.texts.values() for path in paths.values())
    return (
        [*files, *map(Path, (*inputs.paths.values(), *partners))],
        chain(_subtitle_lines(files, reading.encoding), _table_lines(inputs)),
    )


def _table_lines(inputs: Inputs) -> Iterator[LabelledLine]:
    for name in inputs.paths:
        with storage.reading(inputs.paths[name]):
            file, schema = inputs.open(name)
        for start in range(0, file.rows, _STEP_ROWS):
            columns = check_columns({file.path: schema}, inputs.reading.columns)
            yield from labelled_rows(
                file, columns, range(start, min(start + _STEP_ROWS, file.rows))
            )


def _subtitle_files(argument: str) -> list[Path]:
    if os.path.isdir(argument):
        return subtitles_in(Path(argument))
    paths = [argument] if os.path.exists(argument) else sorted(glob(argument, recursive=True))
    return [path for path in map(Path, paths) if path.suffix.lower() in SUFFIXES]


def _subtitle_lines(paths: Sequence[Path], encoding: str | None) -> Iterator[LabelledLine]:
    """Files may come in any order. One that pairs with no other still gives its own names."""
    tracks = {path: Track(decode(read(path), str(path), encoding), str(path)) for path in paths}
    pairs = {path: path for path, track in tracks.items() if has_both(track)}
    sources = [p for p in paths if p not in pairs and (tracks[p].source_share or 0) > 0.5]
    pairs |= _matched(sources, [p for p in paths if p not in pairs and p not in sources])
    for ours, theirs in pairs.items():
        try:
            lines = list(_episode_lines(theirs, ours, encoding))
        except InputError as error:
            notify(f"warning: {error}")
        else:
            tracks.pop(ours, None)
            tracks.pop(theirs, None)
            yield from lines
    for path, track in tracks.items():
        notify(f"note: {path} pairs with no other file, and is read by itself.")
        for turn in (turn for said in track.speech for turn in said.turns):
            texts = (turn.text, None) if path in sources else (None, turn.text)
            yield labelled(Line(*texts, turn.speaker), document_id(path))


def _matched(sources: Sequence[Path], translations: Sequence[Path]) -> dict[Path, Path]:
    """Each translation's source."""
    if len(sources) == len(translations) == 1:
        return {translations[0]: sources[0]}
    if not (sources and translations):
        return {}
    folders = (os.path.commonpath([p.parent for p in side]) for side in (sources, translations))
    source, translation = map(Path, folders)
    try:
        matches, _ = match_files(source, translation, translation)
    except InputError:
        return {}
    return {
        ours: theirs for ours in translations if (theirs := matches.get(ours)) and theirs in sources
    }


def _episode_lines(source: Path, translation: Path, encoding: str | None) -> Iterator[LabelledLine]:
    episode = read_episode(source, translation, Options(None, encoding, encoding, language=None))
    turns = {said.cue: said.turns for said in episode.translation.speech}
    for sentence in episode.sentences:
        line, own = sentence.line, turns[episode.translation.cues[sentence.cue - 1]]
        label = next((t.speaker for t in own if (line.translation or "").startswith(t.text)), None)
        yield labelled(line, document_id(translation), label)
