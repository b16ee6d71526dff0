"""The last step: derives the manifest, the statistics and `_SUCCESS` from the shards' footers."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from ..schemas.errors import PronounRepairError
from ..schemas.run_folder import (
    MANIFEST,
    STATS,
    SUCCESS,
    Counts,
    Failure,
    Footer,
    Manifest,
    Shard,
    Stats,
)
from . import storage
from .commit import commit
from .corpus import failure_lines
from .folder import PARTS
from .job import Job
from .parts import lines_repaired
from .plan import Target
from .terminal import counted


@dataclass(frozen=True)
class Goal:
    """What the folder should hold when the run ends."""

    # The fingerprint of every readable input's shard, by name.
    fingerprints: dict[str, str]
    # Those that this run is to write.
    targets: dict[str, Target]
    # The footers of the shards that it leaves alone.
    kept: dict[str, Footer]
    # The files of each group of scattered documents, by the group's fingerprint.
    groups: dict[str, tuple[str, ...]]
    # The inputs that failed before the pipeline began.
    failures: list[Failure]
    started: datetime
    lines_resumed: int


def finish(job: Job, goal: Goal, reported: Iterable[Failure] = ()) -> None:
    folder = job.folder
    failures = {failure.file: failure for failure in (*goal.failures, *reported)}
    footers = folder.footers(goal.kept)

    def is_current(name: str) -> bool:
        return name in footers and footers[name].fingerprint == goal.fingerprints.get(name)

    # No worker commits a file that has no rows, or whose last part an earlier run wrote.
    if left := [name for name in goal.targets if name not in failures and not is_current(name)]:
        for name in left:
            failures |= {failure.file: failure for failure in commit(goal.targets[name], job)}
        footers = folder.footers({name: footers[name] for name in footers.keys() - left})
    for name in goal.fingerprints:
        if name not in failures and not is_current(name):
            error = (
                f"{name} has no shard, since it shares a document with a file that failed, or the "
                "output folder changed during the run. Mend that and run the same command again."
            )
            failures[name] = Failure(file=name, error=error)

    counts = Counts()
    for footer in footers.values():
        counts.add(footer.counts)
    shards = {
        name: Shard(
            fingerprint=footer.fingerprint,
            input=footer.input,
            input_fingerprint=footer.input_fingerprint,
            lines=footer.counts.lines,
            current=is_current(name),
        )
        for name, footer in footers.items()
    }
    parts = folder.part_names()
    planned = frozenset([*goal.groups, *(target.fingerprint for target in goal.targets.values())])
    lines = lines_repaired(parts, planned) - goal.lines_resumed
    seconds = max((datetime.now(UTC) - goal.started).total_seconds(), 0.001)
    stats = Stats(
        **dict(counts),
        shards=len(shards),
        failures=[failures[name] for name in sorted(failures)],
        started=goal.started,
        seconds=round(seconds, 3),
        lines_this_run=lines,
        lines_per_second=round(lines / seconds, 1),
    )
    folder.write(MANIFEST, Manifest(**dict(job.recipe), shards=shards).to_bytes())
    folder.write(STATS, stats.to_bytes())
    if not failures:
        # Beam uploads to S3 in parts, of which an empty file would have none.
        folder.write(SUCCESS, b"" if storage.is_local(folder.root) else b"\n")

    # Parts that a failed file may use again stay.
    kept = {goal.fingerprints[name] for name in failures if name in goal.fingerprints}
    kept |= {group for group, names in goal.groups.items() if not failures.keys().isdisjoint(names)}
    present = {name.partition("/")[0] for name in parts}
    for name in [f"{PARTS}/{name}" for name in present - kept] if present & kept else [PARTS]:
        folder.delete(name)


def raise_failures(stats: Stats) -> None:
    if stats.failures:
        headline = f"{counted(len(stats.failures), 'file')} failed, so there is no {SUCCESS}."
        raise PronounRepairError("\n".join([headline, *failure_lines(stats.failures)]))
