"""Tells which file of one folder is the source of which in another."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from ..engine.languages import SOURCE_TAGS
from ..schemas.errors import InputError
from .cues import SUFFIXES

_TAG = r"[._ -]+[(\[]?(?:{})(?:[-_][a-z]{{2}})?[)\]]?(?:[._](?:cc|sdh))?$"
_SOURCE_TAG = re.compile(_TAG.format(SOURCE_TAGS), re.I)
_ENGLISH_TAG = re.compile(_TAG.format("en|eng|english"), re.I)
_SEASON = re.compile(r"(?<![a-z\d])(?:s|season ?)(\d{1,2})(?!\d)|(?<!\d)(\d{1,2})x\d{2,3}(?!\d)")
_EPISODE = re.compile(r"(?:(?<![a-z])(?:e|ep|episode)[ ._-]?|(?<!\d\d\d)(?<=\d)x|#)(\d+)|(\d+)話")
_NUMBER = re.compile(r"(?<![a-z\d])(?<!h\.)\d{1,3}(?:\.5)?(?=v\d|[^a-z\d]|$)")


def document_id(path: Path) -> str:
    """The name without its language and suffix: "ep01" for ep01.en.srt."""
    return _ENGLISH_TAG.sub("", _SOURCE_TAG.sub("", path.stem))


def match_files(
    source: Path, translation: Path, output: Path
) -> tuple[dict[Path, Path | None], list[Path]]:
    """Each translation's source, if it has just one, and all the sources there are."""
    theirs = _subtitles_in(source, translation, output)
    ours = _subtitles_in(translation, source, output)
    if source.samefile(translation):
        theirs = [path for path in theirs if _SOURCE_TAG.search(path.stem)]
        ours = [path for path in ours if _ENGLISH_TAG.search(path.stem)]
    for folder, paths in ((source, theirs), (translation, ours)):
        if not paths:
            raise InputError(
                f"{folder} has no subtitles to pair. Give folders of {', '.join(SUFFIXES)} files, "
                "or twice one folder with names such as ep01.ja.srt and ep01.en.srt."
            )
    sources = {path: _keys(path.relative_to(source)) for path in theirs}
    keys = {path: _keys(path.relative_to(translation)) for path in ours}
    found: dict[Path, Path] = {}
    for level in range(len(keys[ours[0]])):
        free = sources.keys() - found.values()
        rivals: dict[Hashable, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for path in free:
            rivals[sources[path][level]][0].append(path)
        for path in keys.keys() - found.keys():
            rivals[keys[path][level]][1].append(path)
        for key, (candidates, claims) in rivals.items():
            seasons = {_season(path.relative_to(source)) for path in candidates}
            seasons |= {_season(path.relative_to(translation)) for path in claims}
            # One episode may come in two formats.
            one_episode = len({keys[path][0] for path in claims}) == 1
            if key and len(candidates) == 1 and one_episode and len(seasons - {None}) <= 1:
                found |= dict.fromkeys(claims, candidates[0])
    return {path: found.get(path) for path in ours}, theirs


def _subtitles_in(folder: Path, *others: Path) -> list[Path]:
    """Leaves out hidden files, and those of `others` that lie inside."""
    root = folder.resolve()
    inner = [other.resolve() for other in others if root in other.resolve().parents]
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not any((root / path.relative_to(folder)).is_relative_to(other) for other in inner)
    )


def _keys(path: Path) -> list[Hashable]:
    """What two files of one episode may share, from the most telling to the least."""
    name = _folded(document_id(path))
    episode = _episode(name)
    numbered = episode is not None
    return [
        (path.parent, name),
        (path.parent, name, path.suffix.lower()),
        numbered and (_season(path), episode),
        numbered and (episode,),
    ]


def _episode(name: str) -> float | None:
    # Square brackets mostly hold a group, a resolution or a checksum.
    for text in (re.sub(r"\[[^\]]*\]", " ", name), name):
        if marked := _EPISODE.search(text):
            return float(marked[1] or marked[2])
        if numbers := _NUMBER.findall(text):
            return float(numbers[-1])
    return None


def _season(path: Path) -> int | None:
    found = _SEASON.search(_folded(str(path)))
    return int(found[1] or found[2]) if found else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower()
