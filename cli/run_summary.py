"""What `pronoun-repair run` prints of its progress and its result."""

import shlex
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice, zip_longest

import pyarrow as pa

from ..beam_pipeline.planning.plan import Plan
from ..corpus.compute import pc
from ..corpus.formats.fields import with_fields
from ..corpus.rows import open_footer, read_batches
from ..engine.judges.chat.batch import Pending
from ..schemas.messages import counted
from ..schemas.run_folder import SUCCESS, Stats
from .edit_counts import applied_edits, by_kind
from .judge_flags import cost, pending_summary
from .progress import progress
from .terminal import show

_SAMPLES = 5
_SAMPLE_CHARS = 90


class RunReporter:
    def progress(self, plan: Plan) -> AbstractContextManager[None]:
        return progress(plan.lines_done, min(plan.lines_resumed, plan.lines), plan.lines)

    def dry_run(self, plan: Plan) -> None:
        show(f"Dry run: {counted(plan.lines, 'line')} to repair. Nothing was written.")

    def pending(self, pending: Pending) -> None:
        show(*pending_summary(pending))

    def submitted(self, plan: Plan, job_id: str | None, only_described: bool) -> None:
        done = "Described" if only_described else "Submitted"
        ending = f"When it has succeeded, it writes {plan.folder.path(SUCCESS)}."
        show(f"{done} the job{f' {job_id}' if job_id else ''}. {ending}")

    def finished(self, plan: Plan, stats: Stats) -> None:
        show(*_summary(plan, stats))


def _summary(plan: Plan, stats: Stats) -> Iterator[str]:
    yield (
        f"{counted(stats.lines, 'line')} of {counted(stats.documents, 'document')} in "
        f"{counted(stats.shards, 'shard')}: {plan.folder.root}"
    )
    yield f"  changed  {counted(stats.lines_changed, 'line')} ({stats.change_rate:.1%})"
    yield f"  applied  {applied_edits(stats)}"
    if dropped := stats.edits_dropped:
        yield f"  dropped  {by_kind(dropped, 'proposal')}"
    if stats.skipped:
        yield f"  skipped  {by_kind(stats.skipped, 'line')}"
    if stats.judge:
        yield f"  judge    {cost(stats.judge)}"
    if stats.lines_this_run:
        yield (
            f"  time     {stats.seconds:,.1f} s for {counted(stats.lines_this_run, 'line')} "
            f"({stats.lines_per_second:,} a second)"
        )
    for place, before, after in islice(_changed_lines(plan), min(stats.lines_changed, _SAMPLES)):
        yield from ("", place, f"  - {before}", f"  + {after}")
    if stats.proposals:
        yield from (
            "",
            f"To review the edits: pronoun-repair report {shlex.quote(plan.folder.root)}",
        )


def _changed_lines(plan: Plan) -> Iterator[tuple[str, str, str]]:
    column = plan.config.columns.translation
    for name in plan.folder.shard_names():
        if not (footer := plan.folder.footer(name)) or not footer.counts.lines_changed:
            continue
        shard, schema = open_footer(plan.folder.path(name), name)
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
