"""The one place where `pronoun-repair subtitles` uses a pack or a judge."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from ..engine.excerpts import cut_document
from ..engine.judges.chat.batch import settle
from ..engine.judges.chat.cache import local_cache
from ..engine.judges.chat.judge import ChatJudge
from ..engine.packs.pack import Pack
from ..engine.stages import Engine
from ..schemas.cast import Cast
from ..schemas.messages import counted, notify
from ..schemas.records import Excerpt, Line, RepairedLine
from ..subtitles.season import document_id
from .judge_flags import JUDGE_CACHE, batch_files_from, cost, pending_summary
from .settings_flags import settings_from
from .terminal import show


def source_language(args: argparse.Namespace) -> str | None:
    """The code of what the judge reads, or None for any. It loads no model."""
    return None if args.judge else Pack.open(settings_from(args)).manifest.source_language


def repair_episodes(
    args: argparse.Namespace,
    cast: Cast | None,
    episodes: Mapping[Path, Sequence[Line]],
    output_folder: Path,
) -> Iterator[list[RepairedLine]] | None:
    """Each episode's results in turn. `episodes` has the lines by their translation's path.

    None if the flags ask to stop before the repair.
    """
    settings, files = settings_from(args), batch_files_from(args)
    files.check(settings)
    cache = local_cache(settings.judge_cache or str(output_folder / JUDGE_CACHE))
    engine = Engine(settings, cast, answers=cache)
    excerpts = []
    for path, lines in episodes.items():
        engine.check_source((line.source for line in lines), f"The source of {path}")
        excerpts.append([e for _, e in cut_document(lines, document_id(path), settings.margins)])
    if cast:
        _note_undeclared(cast, episodes)
    pending = None
    if isinstance(judge := engine.judge, ChatJudge):
        requests = judge.requests(excerpt for episode in excerpts for excerpt in episode)
        if pending := settle(requests, cache, settings, files, args.dry_run):
            show(*pending_summary(pending))
    if args.dry_run:
        total = sum(map(len, episodes.values()))
        show(f"Dry run: {counted(total, 'line')} to repair. Nothing was written.")
    if pending or args.dry_run:
        return None
    return (_repaired(engine, episode) for episode in excerpts)


def _note_undeclared(cast: Cast, episodes: Mapping[Path, Sequence[Line]]) -> None:
    from ..engine.drafting.draft import undeclared_notes
    from ..engine.drafting.lines import labelled

    documents = ((document_id(path), lines) for path, lines in episodes.items())
    lines = [labelled(line, doc_id) for doc_id, some in documents for line in some]
    notify(*undeclared_notes(lines, cast))


def _repaired(engine: Engine, excerpts: Sequence[Excerpt]) -> list[RepairedLine]:
    if isinstance(engine.judge, ChatJudge):
        # All at once, so that the requests go side by side.
        results = [line for lines in engine.repair(excerpts) for line in lines]
        if (usage := engine.judge.take_usage()).requests:
            notify(f"Asked the judge: {cost(usage)}.")
        return results
    results, total = [], sum(len(excerpt.lines) for excerpt in excerpts)
    with tqdm(total=total, unit=" lines", leave=False, disable=None, delay=1) as bar:
        for excerpt in excerpts:
            results += engine.repair([excerpt])[0]
            bar.update(len(excerpt.lines))
    return results
