"""What the launcher does for a judge before a pipeline starts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from apache_beam.pvalue import TaggedOutput

from ..corpus import storage
from ..corpus.rows import UnreadableError, read_rows
from ..corpus.run_folder.folder import RunFolder
from ..engine.stages import Engine
from ..schemas.errors import InputError
from ..schemas.messages import listed
from ..schemas.records import Excerpt
from ..schemas.run_folder import JUDGE_CACHE, Failure
from ..schemas.settings import Settings
from .planning.plan import Plan
from .planning.scan import CorpusScan
from .steps import contiguous, scattered

_SAMPLED_FILES, _SAMPLED_ROWS = 8, 200


def with_cache(settings: Settings, folder: RunFolder) -> Settings:
    """A language model's answers are kept in the run folder, unless the user names another."""
    if not settings.judge:
        return settings
    cache = storage.normalised(settings.judge_cache or folder.path(JUDGE_CACHE))
    if storage.is_within(cache, folder.root) and cache != folder.path(JUDGE_CACHE):
        raise InputError(f"--judge-cache {cache} is in the output folder. Give one outside it.")
    return replace(settings, judge_cache=cache)


def check_language(engine: Engine, corpus: CorpusScan) -> None:
    """Refuses a corpus whose language the pack can't read, by the first rows of a few files."""
    files = [scan.file for scan in corpus.scans if scan.file.rows]
    files = files[:: len(files) // _SAMPLED_FILES + 1]
    sources = []
    for file in files if engine.judge.source_language else ():
        try:
            rows = read_rows(file, corpus.columns, [range(min(file.rows, _SAMPLED_ROWS))])
        except UnreadableError:
            continue  # The pipeline reports it.
        sources += [row.line.source for row in rows.values()]
    engine.check_source(sources, f"The source in {listed([file.path for file in files])}")


def excerpts(plan: Plan) -> Iterator[Excerpt]:
    """All that the pipeline would judge, as its own steps read it."""
    for task in plan.tasks:
        for _, some in map(_unless_failed, contiguous.read_units(task, plan)):
            yield from some
    for group in plan.groups.values():
        buckets: dict[tuple[str, int], list[Any]] = defaultdict(list)
        for task in scattered.group_tasks(group):
            for key, entries in map(_unless_failed, scattered.read_scattered(task, plan)):
                buckets[key].append(entries)
        for bucket in buckets.items():
            for gathered in scattered.gather(bucket, plan, []):
                if not isinstance(gathered, TaggedOutput):
                    yield from gathered[1]


def _unless_failed(output: Any) -> Any:
    if isinstance(output, TaggedOutput):
        failure: Failure = output.value
        raise InputError(failure.error)
    return output
