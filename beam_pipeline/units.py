"""Reads the units of documents that lie together, and stores what was repaired."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Literal

from apache_beam.pvalue import TaggedOutput

from ..schemas.records import Excerpt, Line, RepairedLine
from ..schemas.run_folder import Failure
from ..transforms.excerpts import UNIT_LINES, narrow
from .commit import commit
from .job import Job
from .layout import Stretch
from .parts import Origin, origins, part_rows
from .plan import Target, Task
from .source import InputFile, Row, UnreadableError, read_rows

FAILURES = "failures"
Failed = TaggedOutput[Literal["failures"], Failure]


@dataclass(frozen=True)
class Unit:
    """Goes with a unit's excerpts through the stages."""

    target: Target
    part: str
    origins: list[Origin]
    # Only the last unit of a task can complete a shard.
    is_last: bool


def read_units(task: Task, job: Job) -> Iterator[tuple[Unit, list[Excerpt]] | Failed]:
    """The task's units that have no part yet."""
    target = task.target
    missing = {
        unit: name
        for unit in task.units
        if (name := target.together_part(unit)) and not job.folder.has_part(name)
    }
    if not missing:
        return
    try:
        stretches = _read_stretches(task, job)
    except UnreadableError as error:
        yield TaggedOutput(FAILURES, Failure(file=target.file.name, error=str(error)))
        return

    excerpts: dict[int, list[Excerpt]] = defaultdict(list)
    places: dict[int, list[Origin]] = defaultdict(list)
    for rows, whole in stretches:
        for unit in range(rows[0] // UNIT_LINES, rows[-1] // UNIT_LINES + 1):
            start = max(unit * UNIT_LINES - rows.start, 0)
            stop = (unit + 1) * UNIT_LINES - rows.start
            excerpt = narrow(whole, start, stop, job.settings.margins)
            excerpts[unit].append(excerpt)
            places[unit] += origins(excerpt, zip(repeat(target.file.name), rows[start:stop]))
    for unit, name in missing.items():
        yield Unit(target, name, places[unit], unit == max(missing)), excerpts[unit]


def store_unit(repaired: tuple[Unit, list[RepairedLine]], job: Job) -> Iterator[Failure]:
    unit, lines = repaired
    job.folder.write_part(unit.part, part_rows(unit.origins, lines))
    if unit.is_last:
        yield from commit(unit.target, job)


def _read_stretches(task: Task, job: Job) -> list[tuple[range, Excerpt]]:
    file = task.target.file
    stretches = [range(start, stop) for start, stop in task.stretches.tolist()]
    wanted: dict[InputFile, list[range]] = defaultdict(list, {file: [*stretches]})
    for context in task.contexts.values():
        for other, rows in (*context.before, *context.after, *context.opening):
            wanted[other].append(rows)
    read: dict[InputFile, dict[int, Row]] = {
        other: read_rows(other, job.recipe.columns, ranges) for other, ranges in wanted.items()
    }

    def lines_of(stretches: Sequence[Stretch]) -> list[Line]:
        return [read[other][row].line for other, rows in stretches for row in rows]

    excerpts = []
    for rows in stretches:
        lines = lines_of([Stretch(file, rows)])
        if context := task.contexts.get(rows.start):
            before, after, opening = map(lines_of, context)
        else:
            before, after, opening = [], [], lines[: job.settings.margins.opening]
        excerpts.append((rows, Excerpt(lines, before, after, opening, read[file][rows[0]].doc_id)))
    return excerpts
