"""Reads the units of documents that lie together, and stores what was repaired."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Literal

from apache_beam.pvalue import TaggedOutput

from ...corpus.rows import InputFile, Row, UnreadableError, read_rows
from ...corpus.run_folder.parts import Origin, origins, part_rows
from ...engine.excerpts import UNIT_LINES, narrow, whole
from ...schemas.records import Excerpt, Line, RepairedLine
from ...schemas.run_folder import Failure
from ..planning.layout import Stretch
from ..planning.plan import Plan, Target, Task
from .commit import commit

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


def read_units(task: Task, plan: Plan) -> Iterator[tuple[Unit, list[Excerpt]] | Failed]:
    """The task's units that have no part yet."""
    target = task.target
    missing = {
        unit: name
        for unit in task.units
        if (name := target.together_part(unit)) and not plan.folder.has_part(name)
    }
    if not missing:
        return
    try:
        stretches = _read_stretches(task, plan)
    except UnreadableError as error:
        yield TaggedOutput(FAILURES, Failure(file=target.file.name, error=str(error)))
        return

    excerpts: dict[int, list[Excerpt]] = defaultdict(list)
    places: dict[int, list[Origin]] = defaultdict(list)
    for rows, stretch in stretches:
        for unit in range(rows[0] // UNIT_LINES, rows[-1] // UNIT_LINES + 1):
            start = max(unit * UNIT_LINES - rows.start, 0)
            stop = (unit + 1) * UNIT_LINES - rows.start
            excerpt = narrow(stretch, start, stop, plan.margins)
            excerpts[unit].append(excerpt)
            places[unit] += origins(excerpt, zip(repeat(target.file.name), rows[start:stop]))
    for unit, name in missing.items():
        yield Unit(target, name, places[unit], unit == max(missing)), excerpts[unit]


def store_unit(repaired: tuple[Unit, list[RepairedLine]], plan: Plan) -> Iterator[Failure]:
    unit, lines = repaired
    plan.folder.write_part(unit.part, part_rows(unit.origins, lines))
    if unit.is_last:
        yield from commit(unit.target, plan)


def _read_stretches(task: Task, plan: Plan) -> list[tuple[range, Excerpt]]:
    file = task.target.file
    stretches = [range(start, stop) for start, stop in task.stretches.tolist()]
    wanted: dict[InputFile, list[range]] = defaultdict(list, {file: [*stretches]})
    for context in task.contexts.values():
        for other, rows in (*context.before, *context.after, *context.opening):
            wanted[other].append(rows)
    read: dict[InputFile, dict[int, Row]] = {
        other: read_rows(other, plan.config.columns, ranges) for other, ranges in wanted.items()
    }

    def lines_of(stretches: Sequence[Stretch]) -> list[Line]:
        return [read[other][row].line for other, rows in stretches for row in rows]

    excerpts = []
    for rows in stretches:
        lines = lines_of([Stretch(file, rows)])
        excerpt = whole(lines, read[file][rows[0]].doc_id)
        if context := task.contexts.get(rows.start):
            before, after, opening = map(lines_of, context)
            excerpt = replace(excerpt, before=before, after=after, opening=opening)
        excerpts.append((rows, excerpt))
    return excerpts
