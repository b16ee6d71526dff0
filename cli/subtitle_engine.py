"""The one place where `pronoun-repair subtitles` uses a pack or a judge."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from ..engine.excerpts import cut_document
from ..engine.packs.pack import Pack
from ..engine.stages import Engine
from ..schemas.cast import Cast
from ..schemas.records import Line, RepairedLine
from ..subtitles.season import document_id
from .settings_flags import settings_from


def source_is_japanese(args: argparse.Namespace) -> bool:
    """Loads no model, so applying decisions may call it."""
    return Pack.open(settings_from(args)).manifest.source_language == "ja"


def repair_episodes(
    args: argparse.Namespace, cast: Cast | None, episodes: Mapping[Path, Sequence[Line]]
) -> Iterator[list[RepairedLine]]:
    """Each episode's results in turn. `episodes` has the lines by their translation's path."""
    settings = settings_from(args)
    engine = Engine(settings, cast)
    for path, lines in episodes.items():
        results: list[RepairedLine] = []
        with tqdm(total=len(lines), unit=" lines", leave=False, disable=None, delay=1) as bar:
            for _, excerpt in cut_document(lines, document_id(path), settings.margins):
                results += engine.repair([excerpt])[0]
                bar.update(len(excerpt.lines))
        yield results
