"""Divides the files that need a new shard into tasks. Tasks describe rows and hold no text.

A file's units are its rows in steps of UNIT_LINES, whatever the workers and the other files.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..schemas.settings import Margins
from ..transforms.excerpts import UNIT_LINES
from .fingerprints import digest
from .layout import FileLayout, Layout, Stretch
from .parts import part_name
from .source import InputFile
from .survey import Survey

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
    # The shards to write, by name.
    targets: dict[str, Target]
    tasks: list[Task]
    groups: list[Group]

    @property
    def lines(self) -> int:
        return sum(target.file.rows for target in self.targets.values())

    @property
    def fingerprints(self) -> frozenset[str]:
        return frozenset(item.fingerprint for item in (*self.targets.values(), *self.groups))


def make_plan(
    surveys: Sequence[Survey],
    layout: Layout,
    fingerprints: Sequence[str],
    stale: Iterable[int],
    margins: Margins,
) -> Plan:
    """`stale` holds the indexes of the files that need a new shard."""

    @cache
    def target(index: int) -> Target:
        survey, file = surveys[index], layout.files[index]
        together = _together(file, survey.file.rows)
        return Target(survey.file, survey.content, fingerprints[index], together)

    stale = set(stale)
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
    return Plan({target(i).file.name: target(i) for i in sorted(stale)}, tasks, groups)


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
