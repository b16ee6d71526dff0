"""Divides the files that need a new shard into tasks. Tasks describe rows and hold no text.

A file's units are its rows in steps of UNIT_LINES, whatever the workers and the other files.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...corpus.rows import InputFile
from ...corpus.run_folder.folder import RunFolder
from ...corpus.run_folder.parts import lines_repaired, part_name
from ...engine.excerpts import UNIT_LINES
from ...schemas.cast import Cast
from ...schemas.digests import digest
from ...schemas.run_folder import Failure, Footer, RunConfig
from ...schemas.settings import Margins
from .fingerprints import shard_fingerprints
from .layout import FileLayout, Stretch
from .scan import CorpusScan

# A task reads its units in one pass, since Parquet must be decoded from the start of a row group.
# A small run gets smaller tasks, so that it still spreads over the workers.
_MAX_TASK_UNITS = 32
_MIN_TASKS = 64


@dataclass(frozen=True)
class Target:
    """A shard to write."""

    file: InputFile
    content: str
    fingerprint: str
    # For each unit, how many of its rows belong to documents that lie together.
    together: NDArray[np.int16]

    @property
    def units(self) -> range:
        return range(len(self.together))

    @property
    def scattered_lines(self) -> int:
        return self.file.rows - int(self.together.sum())

    def rows(self, units: range) -> range:
        return range(units.start * UNIT_LINES, min(units.stop * UNIT_LINES, self.file.rows))

    def together_part(self, unit: int) -> str | None:
        lines = int(self.together[unit])
        return part_name(self.fingerprint, "together", unit, lines) if lines else None

    def returned_part(self, unit: int) -> str | None:
        lines = len(self.rows(range(unit, unit + 1))) - int(self.together[unit])
        return part_name(self.fingerprint, "returned", unit, lines) if lines else None

    def parts(self, unit: int) -> list[str]:
        return [name for name in (self.together_part(unit), self.returned_part(unit)) if name]


class Context(NamedTuple):
    """Where to read the lines that an Excerpt needs around its own."""

    before: list[Stretch]
    after: list[Stretch]
    opening: list[Stretch]


@dataclass(frozen=True)
class Task:
    """Consecutive units of one file."""

    target: Target
    units: range
    # A row of start and stop for each document that lies together, cut to these units.
    stretches: NDArray[np.int64]
    # By its start, the context of each stretch that is not its whole document.
    contexts: dict[int, Context]


@dataclass(frozen=True)
class Group:
    """Files that scattered documents tie to each other."""

    fingerprint: str
    names: tuple[str, ...]
    lines: int
    # Those with a scattered row, also of the files whose shards are current.
    tasks: list[Task]


@dataclass(frozen=True)
class Plan:
    """All that the steps of a run need to know."""

    folder: RunFolder
    config: RunConfig
    margins: Margins
    # The inputs' common schema.
    schema: pa.Schema
    # By name: every readable input's shard fingerprint, the shards to write, and the footers of
    # those to leave alone.
    shard_fingerprints: dict[str, str]
    targets: dict[str, Target]
    kept: dict[str, Footer]
    tasks: list[Task]
    # By fingerprint.
    groups: dict[str, Group]
    # The inputs that failed before the pipeline began.
    failures: list[Failure]
    started: datetime
    # By name, where each readable input is now, with the files that are line-aligned with it.
    inputs: dict[str, list[str]]
    # How many of the targets' lines an earlier run has left in parts.
    lines_resumed: int = 0
    # The name under which workers record what a language model costs.
    run_id: str | None = None

    @property
    def lines(self) -> int:
        return sum(target.file.rows for target in self.targets.values())

    @property
    def fingerprints(self) -> frozenset[str]:
        """Those under which this run stores its parts."""
        return frozenset([*self.groups, *(target.fingerprint for target in self.targets.values())])

    def lines_done(self) -> int:
        return lines_repaired(self.folder.part_names(), self.fingerprints)


def make_plan(
    folder: RunFolder,
    corpus: CorpusScan,
    config: RunConfig,
    *,
    cast: Cast,
    margins: Margins,
    footers: Mapping[str, Footer],
    started: datetime,
    force: bool = False,
) -> Plan:
    """`footers` are those of the shards in `folder`. With `force`, none of them is current."""
    scans, layout = corpus.scans, corpus.layout
    fingerprints = shard_fingerprints(scans, layout, config, cast, corpus.schema)
    by_name = {scan.file.name: found for scan, found in zip(scans, fingerprints, strict=True)}

    @cache
    def target(index: int) -> Target:
        scan, file = scans[index], layout.files[index]
        together = _together(file, scan.file.rows)
        return Target(scan.file, scan.content, fingerprints[index], together)

    stale = {
        index
        for index, (name, fingerprint) in enumerate(by_name.items())
        if force or name not in footers or footers[name].fingerprint != fingerprint
    }
    units = sum(len(target(index).units) for index in stale)
    size = min(max(units // _MIN_TASKS, 1), _MAX_TASK_UNITS)
    tasks = [
        task
        for index in sorted(stale)
        for task in _tasks(target(index), layout.files[index], size, margins)
        if len(task.stretches)
    ]
    groups = [
        Group(
            digest([fingerprints[index] for index in files]),
            tuple(target(index).file.name for index in files),
            sum(target(index).scattered_lines for index in files),
            [
                task
                for index in files
                for task in _tasks(target(index), layout.files[index], _MAX_TASK_UNITS, margins)
                if any(map(task.target.returned_part, task.units))
            ],
        )
        for files in _connected(layout.scattered)
        if not stale.isdisjoint(files)
    ]
    targets = {target(index).file.name: target(index) for index in sorted(stale)}
    plan = Plan(
        folder=folder,
        config=config,
        margins=margins,
        schema=corpus.schema,
        shard_fingerprints=by_name,
        targets=targets,
        kept={name: footer for name, footer in footers.items() if name not in targets},
        tasks=tasks,
        groups={group.fingerprint: group for group in groups},
        failures=corpus.failures,
        started=started,
        inputs={scan.file.name: scan.file.paths for scan in scans},
    )
    return plan if force else replace(plan, lines_resumed=plan.lines_done())


def _together(layout: FileLayout, rows: int) -> NDArray[np.int16]:
    starts, stops = layout.stretches.T
    edges = np.append(np.arange(0, rows, UNIT_LINES), rows)
    begun = np.searchsorted(starts, edges)
    # The rows before each edge: all of the stretches begun, less the overhang of the last.
    overhang = np.maximum(np.append(0, stops)[begun] - edges, 0)
    return np.diff(np.append(0, np.cumsum(stops - starts))[begun] - overhang).astype(np.int16)


def _tasks(target: Target, layout: FileLayout, size: int, margins: Margins) -> Iterator[Task]:
    starts, stops = np.ascontiguousarray(layout.stretches.T)
    for first in target.units[::size]:
        units = target.units[first : first + size]
        rows = target.rows(units)
        inside = slice(stops.searchsorted(rows.start, "right"), starts.searchsorted(rows.stop))
        contexts = {}
        for start, stop in layout.stretches[inside].tolist():
            if start < rows.start or stop > rows.stop or start in layout.continued:
                own = Stretch(target.file, range(start, stop))
                cut = range(max(start, rows.start), min(stop, rows.stop))
                contexts[cut.start] = _context(
                    layout.continued.get(start, (own,)), own, cut, margins
                )
        yield Task(target, units, layout.stretches[inside].clip(rows.start, rows.stop), contexts)


def _context(document: Sequence[Stretch], own: Stretch, cut: range, margins: Margins) -> Context:
    earlier = sum(len(stretch.rows) for stretch in document[: document.index(own)])
    start = earlier + cut.start - own.rows.start
    stop = start + len(cut)
    return Context(
        _lines_of(document, start - margins.before, start),
        _lines_of(document, stop, stop + margins.after),
        _lines_of(document, 0, margins.opening),
    )


def _lines_of(document: Sequence[Stretch], start: int, stop: int) -> list[Stretch]:
    found = []
    for file, rows in document:
        if stop <= 0:
            break
        if wanted := rows[max(start, 0) : stop]:
            found.append(Stretch(file, wanted))
        start, stop = start - len(rows), stop - len(rows)
    return found


def _connected(sets: Iterable[tuple[int, ...]]) -> list[list[int]]:
    """Merges the sets that share a member."""
    homes: dict[int, set[int]] = {}
    for members in sets:
        home = max((homes.get(member, set()) for member in members), key=len)
        for member in members:
            if member not in home:
                newcomers = homes.get(member, {member})
                home |= newcomers
                homes |= dict.fromkeys(newcomers, home)
    return sorted(sorted(home) for home in {id(home): home for home in homes.values()}.values())
