"""What `pronoun-repair run` prints of its progress and its result."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from itertools import islice, zip_longest
from typing import Any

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
from .logs import log_event
from .progress import logged_progress, progress
from .terminal import show

_SAMPLES = 5
_SAMPLE_CHARS = 90


class RunReporter:
    def progress(self, plan: Plan) -> AbstractContextManager[None]:
        return progress(plan.lines_done, min(plan.lines_resumed, plan.lines), plan.lines)

    def dry_run(self, plan: Plan) -> None:
        text = f"Dry run: {counted(plan.lines, 'line')} to repair. Nothing was written."
        self._say("dry_run", [text], lines=plan.lines)

    def pending(self, pending: Pending) -> None:
        self._say("pending", pending_summary(pending), estimate=asdict(pending.estimate))

    def submitted(self, plan: Plan, job_id: str | None, only_described: bool) -> None:
        done = "Described" if only_described else "Submitted"
        ending = f"When it has succeeded, it writes {plan.folder.path(SUCCESS)}."
        text = f"{done} the job{f' {job_id}' if job_id else ''}. {ending}"
        self._say(done.lower(), [text], job_id=job_id)

    def finished(self, plan: Plan, stats: Stats) -> None:
        show(*_summary(plan, stats))

    def _say(self, event: str, texts: Iterable[str], **fields: Any) -> None:
        """`event` and `fields` are for the JSON form."""
        show(*texts)


class JsonReporter(RunReporter):
    """Logs no sample edits, since logs are often kept where the corpus may not be."""

    def progress(self, plan: Plan) -> AbstractContextManager[None]:
        def log(text: str, done: int) -> None:
            log_event("progress", text, lines_done=done, lines=plan.lines)

        resumed = min(plan.lines_resumed, plan.lines)
        return logged_progress(plan.lines_done, resumed, plan.lines, log)

    def finished(self, plan: Plan, stats: Stats) -> None:
        headline = islice(_summary(plan, stats), 1)
        self._say("finished", headline, stats=stats.model_dump(mode="json"))

    def _say(self, event: str, texts: Iterable[str], **fields: Any) -> None:
        log_event(event, "\n".join(texts), **fields)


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
