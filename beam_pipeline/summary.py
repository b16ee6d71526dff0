"""What the command prints when a run has ended."""

import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

import pyarrow as pa

from ..schemas.run_folder import Stats
from .compute import pc
from .formats.fields import with_fields
from .job import Job
from .source import open_footer, read_batches
from .terminal import counted

_SAMPLES = 5
_SAMPLE_CHARS = 90


def summary(job: Job, stats: Stats) -> Iterator[str]:
    yield (
        f"{counted(stats.lines, 'line')} of {counted(stats.documents, 'document')} in "
        f"{counted(stats.shards, 'shard')}: {job.folder.root}"
    )
    swaps = Counter(
        {f"{old} to {new}": n for old, news in stats.pronouns.items() for new, n in news.items()}
    )
    yield f"  changed  {counted(stats.lines_changed, 'line')} ({stats.change_rate:.1%})"
    yield f"  applied  {counted(stats.edits_applied, 'edit')}{_commonest(swaps)}"
    if dropped := stats.edits_dropped:
        yield f"  dropped  {counted(dropped.total(), 'proposal')}{_commonest(dropped)}"
    if stats.skipped:
        yield f"  skipped  {counted(stats.skipped.total(), 'line')}{_commonest(stats.skipped)}"
    if stats.lines_this_run:
        yield (
            f"  time     {stats.seconds:,.1f} s for {counted(stats.lines_this_run, 'line')} "
            f"({stats.lines_per_second:,} a second)"
        )
    for place, before, after in islice(_changed_lines(job), min(stats.lines_changed, _SAMPLES)):
        yield from ("", place, f"  - {before}", f"  + {after}")
    if stats.proposals:
        yield from (
            "",
            f"To review the edits: pronoun-repair report {shlex.quote(job.folder.root)}",
        )


def _commonest(counts: Counter[str], most: int = 4) -> str:
    items = [f"{name} {number:,}" for name, number in counts.most_common(most)]
    return f" ({', '.join(items + ['...'] * (len(counts) > most))})" if counts else ""


def _changed_lines(job: Job) -> Iterator[tuple[str, str, str]]:
    column = job.recipe.columns.translation
    for name in job.folder.shard_names():
        if not (footer := job.folder.footer(name)) or not footer.counts.lines_changed:
            continue
        shard, schema = open_footer(job.folder.path(name), name)
        if column not in with_fields(schema).names:
            continue
        for start, batch in read_batches(shard, [column, "repaired"]):
            before, after = batch[column].cast(pa.string()), batch["repaired"]
            for row in pc.indices_nonzero(pc.not_equal(before, after)).to_pylist():
                texts = _around_change(before[row].as_py(), after[row].as_py())
                yield f"{name}, row {start + row}", *texts


def _around_change(before: str, after: str) -> tuple[str, str]:
    start = 0
    if max(len(before), len(after)) > _SAMPLE_CHARS:
        change = next(i for i, (a, b) in enumerate(zip_longest(before, after)) if a != b)
        start = before.rfind(" ", 0, max(change - _SAMPLE_CHARS // 3, 0)) + 1
        start = max(start, change - _SAMPLE_CHARS // 2)

    def cut(text: str) -> str:
        stop = start + _SAMPLE_CHARS
        return "..." * (start > 0) + text[start:stop] + "..." * (len(text) > stop)

    return cut(before), cut(after)
