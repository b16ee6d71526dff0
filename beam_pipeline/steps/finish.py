"""The last step: derives the manifest, the statistics and `_SUCCESS` from the shards' footers."""

from collections.abc import Iterable
from datetime import UTC, datetime

from ...corpus.answer_store import open_cache
from ...corpus.run_folder.folder import PARTS
from ...corpus.run_folder.parts import lines_repaired
from ...corpus.run_folder.writer import mark_success
from ...review.apply import restore_decisions
from ...schemas.errors import PronounRepairError
from ...schemas.messages import counted
from ...schemas.run_folder import (
    MANIFEST,
    STATS,
    SUCCESS,
    Counts,
    Failure,
    Manifest,
    Shard,
    Stats,
)
from ..planning.plan import Plan
from ..planning.scan import failure_lines
from .commit import commit


def finish(plan: Plan, reported: Iterable[Failure] = ()) -> None:
    folder = plan.folder
    failures = {failure.file: failure for failure in (*plan.failures, *reported)}
    footers = folder.footers(plan.kept)

    def is_current(name: str) -> bool:
        return name in footers and footers[name].fingerprint == plan.shard_fingerprints.get(name)

    # No worker commits a file that has no rows, or whose last part an earlier run wrote.
    if left := [name for name in plan.targets if name not in failures and not is_current(name)]:
        for name in left:
            failures |= {failure.file: failure for failure in commit(plan.targets[name], plan)}
        footers = folder.footers({name: footers[name] for name in footers.keys() - left})
    for name in plan.shard_fingerprints:
        if name not in failures and not is_current(name):
            error = (
                f"{name} has no shard, since it shares a document with a file that failed, or the "
                "output folder changed during the run. Mend that and run the same command again."
            )
            failures[name] = Failure(file=name, error=error)

    counts = Counts.total(footer.counts for footer in footers.values())
    # The launcher has checked those that it kept.
    versions = folder.versions(name for name in footers if name in plan.kept or is_current(name))
    shards = {}
    for name, footer in footers.items():
        path, *partners = plan.inputs[name] if is_current(name) else [footer.input]
        shards[name] = Shard(
            fingerprint=footer.fingerprint,
            input=path,
            partners=partners,
            input_fingerprint=footer.input_fingerprint,
            lines=footer.counts.lines,
            current=is_current(name),
            intact_version=versions.get(name),
        )
    parts = folder.part_names()
    lines = lines_repaired(parts, plan.fingerprints) - plan.lines_resumed
    seconds = max((datetime.now(UTC) - plan.started).total_seconds(), 0.001)
    stats = Stats(
        **dict(counts),
        shards=len(shards),
        failures=[failures[name] for name in sorted(failures)],
        started=plan.started,
        seconds=round(seconds, 3),
        lines_this_run=lines,
        lines_per_second=round(lines / seconds, 1),
    )
    if judge_cache := plan.config.settings.get("judge_cache"):
        cache = open_cache(judge_cache, plan.run_id)
        stats.judge, stats.judge_all_runs = cache.usage(), cache.usage(all_runs=True)
    folder.write(MANIFEST, Manifest(**dict(plan.config), shards=shards).to_bytes())
    folder.write(STATS, stats.to_bytes())
    restore_decisions(folder)
    if not failures:
        mark_success(folder)

    # Parts that a failed file may use again stay.
    kept = {plan.shard_fingerprints[name] for name in failures if name in plan.shard_fingerprints}
    kept |= {key for key, group in plan.groups.items() if failures.keys() & set(group.names)}
    present = {name.partition("/")[0] for name in parts}
    for name in [f"{PARTS}/{name}" for name in present - kept] if present & kept else [PARTS]:
        folder.delete(name)


def raise_failures(stats: Stats) -> None:
    if stats.failures:
        headline = f"{counted(len(stats.failures), 'file')} failed, so there is no {SUCCESS}."
        raise PronounRepairError("\n".join([headline, *failure_lines(stats.failures)]))
