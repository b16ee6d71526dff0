"""Tells which file of one folder is the source of which in another."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from ..engine.languages import LANGUAGES
from ..schemas.errors import InputError
from .cues import SUFFIXES
from .names import Name, document_id, read_names

__all__ = ["document_id", "match_files"]

_Names = Mapping[Path, Name]


def match_files(
    source: Path, translation: Path, output: Path
) -> tuple[dict[Path, Path | None], list[Path]]:
    """Each translation's source, if it has just one, and all the sources there are.

    A bilingual file is its own source.
    """
    theirs, ours = _names_in(source, translation, output), _names_in(translation, source, output)
    found: dict[Path, Path] = {}
    if source.samefile(translation):
        source = translation
        theirs, ours, bilingual = _by_language(ours)
        found = {path: path for path in bilingual}
    for folder, paths in ((source, theirs), (translation, ours)):
        if not paths and not found:
            raise InputError(
                f"{folder} has no subtitles to pair. Give folders of {', '.join(SUFFIXES)} files, "
                "or twice one folder with names such as ep01.ja.srt and ep01.en.srt."
            )
    _match_titles(found, theirs, ours, source, translation)
    _match_episodes(found, theirs, ours)
    return {path: found.get(path) for path in sorted({*ours, *found})}, list(theirs)


def _by_language(names: _Names) -> tuple[_Names, _Names, list[Path]]:
    """One folder's sources, translations and bilingual files.

    A file without a language in its name is the kind that its title, or else the folder, lacks.
    """
    kinds: dict[tuple[bool, bool], dict[Path, Name]] = defaultdict(dict)
    for path, name in names.items():
        kinds[bool(LANGUAGES.keys() & name.languages), "en" in name.languages][path] = name
    theirs, ours, both = kinds[True, False], kinds[False, True], kinds[True, True]
    plain = kinds[False, False]
    if not theirs and not ours:
        return {}, {}, [*(both or plain)]
    # A translator's output may keep its input's tag, as in ep01.ja.en.srt.
    sources, english = ({name.title for name in side.values()} for side in (theirs, ours))
    ours |= {path: name for path, name in both.items() if name.title in sources}
    for side, lacking in (theirs, english - sources), (ours, sources - english):
        side |= {path: name for path, name in plain.items() if not side or name.title in lacking}
    return theirs, ours, [path for path in both if path not in ours]


def _match_titles(
    found: dict[Path, Path], theirs: _Names, ours: _Names, source: Path, translation: Path
) -> None:
    """Pairs equal titles, then those of which one has a few more words, such as a tool's name."""
    exact: dict[Hashable, list[Path]] = defaultdict(list)
    longer: dict[Hashable, list[Path]] = defaultdict(list)
    for path, name in theirs.items():
        exact[path.relative_to(source).parent, name.title].append(path)
        for title in _shorter(name.title):
            longer[path.relative_to(source).parent, title].append(path)
    for path, name in ours.items():
        folder = path.relative_to(translation).parent
        candidates = exact[folder, name.title]
        if not candidates:
            candidates = [other for title in _shorter(name.title) for other in exact[folder, title]]
            candidates += longer[folder, name.title]
            candidates = [other for other in candidates if theirs[other].episode == name.episode]
        if chosen := _chosen(candidates, theirs, path, name):
            found[path] = chosen


def _match_episodes(found: dict[Path, Path], theirs: _Names, ours: _Names) -> None:
    """Pairs the rest by season and episode, then by episode where one names no season."""
    for by_season in True, False:
        taken = {(path.parent, theirs[path].title) for path in found.values() if path in theirs}
        rivals: dict[Hashable, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate((theirs, ours)):
            for path, name in names.items():
                is_free = path not in found if side else (path.parent, name.title) not in taken
                if is_free and name.episode is not None:
                    rivals[name.season if by_season else None, name.episode][side].append(path)
        for candidates, claims in rivals.values():
            seasons = {theirs[p].season for p in candidates} | {ours[p].season for p in claims}
            if _is_one_episode(claims, ours) and len(seasons - {None}) <= 1:
                for path in claims:
                    if chosen := _chosen(candidates, theirs, path, ours[path]):
                        found[path] = chosen


def _shorter(title: str) -> list[str]:
    return [title.rsplit(".", n)[0] for n in range(1, min(title.count("."), 3) + 1)]


def _is_one_episode(paths: Sequence[Path], names: _Names) -> bool:
    """It may come in several formats, and with several flags."""
    return len({(path.parent, names[path].title) for path in paths}) == 1


def _chosen(candidates: Sequence[Path], theirs: _Names, path: Path, name: Name) -> Path | None:
    """Of one episode's sources, a complete one that is most like the translation at `path`."""

    def unlikeness(candidate: Path) -> tuple[object, ...]:
        other = theirs[candidate]
        return (
            bool(other.flags & {"forced", "foreign", "signs"}),
            [code not in other.languages for code in LANGUAGES],
            len(other.flags ^ name.flags),
            candidate.suffix.lower() != path.suffix.lower(),
        )

    return min(candidates, key=unlikeness) if _is_one_episode(candidates, theirs) else None


def _names_in(folder: Path, *others: Path) -> _Names:
    paths = subtitles_in(folder, *others)
    return dict(zip(paths, read_names([path.relative_to(folder) for path in paths]), strict=True))


def subtitles_in(folder: Path, *others: Path) -> list[Path]:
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
