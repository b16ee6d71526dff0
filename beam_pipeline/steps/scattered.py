"""Gathers the rows of scattered documents, and returns their results to the rows' own units.

The results are stored between the two shuffles, so a rerun repeats the shuffles but no inference.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import pyarrow as pa
from apache_beam.pvalue import TaggedOutput

from ...corpus.rows import UnreadableError, read_rows
from ...corpus.run_folder.parts import PART_SCHEMA, Origin, origins, part_name, part_rows
from ...engine.excerpts import UNIT_LINES, cut_document
from ...schemas.records import Excerpt, Line, RepairedLine
from ...schemas.run_folder import Failure
from ..planning.plan import Group, Plan, Task
from .commit import commit
from .contiguous import FAILURES, Failed

# The local runner holds all that it shuffles in memory.
MAX_LOCAL_SCATTERED_LINES = 1_000_000
STORED = "stored"

_BUCKET_LINES = 16 * UNIT_LINES


class GroupTask(NamedTuple):
    """A task of a group, with what it must know of the group."""

    task: Task
    group: str
    buckets: int
    # The place of the task's file in the group's file order.
    rank: int


class _Entry(NamedTuple):
    """Sorts into document order."""

    doc_id: str
    seq: float
    rank: int
    row: int
    line: Line


@dataclass(frozen=True)
class Gathering:
    """Goes with the excerpts of one gathered part through the stages."""

    part: str
    origins: list[Origin]


def group_tasks(group: Group) -> Iterator[GroupTask]:
    ranks = {name: rank for rank, name in enumerate(group.names)}
    buckets = -(-group.lines // _BUCKET_LINES)
    for task in group.tasks:
        yield GroupTask(task, group.fingerprint, buckets, ranks[task.target.file.name])


def read_scattered(
    group_task: GroupTask, plan: Plan
) -> Iterator[tuple[tuple[str, int], Any] | Failed]:
    """The task's scattered rows, keyed so that each document's meet."""
    task, file = group_task.task, group_task.task.target.file
    rows = task.target.rows(task.units)
    edges = [rows.start, *task.stretches.ravel().tolist(), rows.stop]
    try:
        read = read_rows(file, plan.config.columns, map(range, edges[::2], edges[1::2]))
    except UnreadableError as error:
        yield TaggedOutput(FAILURES, Failure(file=file.name, error=str(error)))
        return
    buckets: dict[int, list[_Entry]] = {}
    for number, row in read.items():
        doc_id = str(row.doc_id)
        entries = buckets.setdefault(zlib.crc32(doc_id.encode()) % group_task.buckets, [])
        entries.append(_Entry(doc_id, row.seq, group_task.rank, number, row.line))
    for bucket, entries in buckets.items():
        yield (group_task.group, bucket), entries


def gather(
    grouped: tuple[tuple[str, int], Iterable[Any]],
    plan: Plan,
    failures: Sequence[Failure],
) -> Iterator[tuple[Gathering, list[Excerpt]] | TaggedOutput[Literal["stored"], str]]:
    """Cuts a bucket into parts: the names of those that are stored, and excerpts for the rest."""
    (group, bucket), entries = grouped
    names = plan.groups[group].names
    if any(failure.file in names for failure in failures):
        # Rows are missing, and any document of the group may be the poorer for it.
        return
    ordered = sorted((entry for some in entries for entry in some), key=lambda entry: entry[:4])
    for index, (places, excerpts) in enumerate(_packed(ordered, names, plan)):
        if not any(origin.file in plan.targets for origin in places):
            continue
        part = part_name(group, "gathered", f"{bucket}.{index}", len(places))
        if plan.folder.has_part(part):
            yield TaggedOutput(STORED, part)
        else:
            yield Gathering(part, places), excerpts


def store_gathering(repaired: tuple[Gathering, list[RepairedLine]], plan: Plan) -> Iterator[str]:
    gathering, lines = repaired
    plan.folder.write_part(gathering.part, part_rows(gathering.origins, lines))
    yield gathering.part


def read_gathered(part: str, plan: Plan) -> Iterator[tuple[tuple[str, int], Any]]:
    """The part's rows, keyed by file and unit."""
    for row in plan.folder.read_part(part).to_pylist():
        if row["file"] in plan.targets:
            yield (row["file"], row["row"] // UNIT_LINES), row


def store_returned(grouped: tuple[tuple[str, int], Iterable[Any]], plan: Plan) -> Iterator[Failure]:
    (name, unit), rows = grouped
    part = plan.targets[name].returned_part(unit)
    if part and not plan.folder.has_part(part):
        plan.folder.write_part(part, pa.Table.from_pylist(list(rows), PART_SCHEMA))
        yield from commit(plan.targets[name], plan)


def _packed(
    entries: list[_Entry], names: Sequence[str], plan: Plan
) -> Iterator[tuple[list[Origin], list[Excerpt]]]:
    places: list[Origin] = []
    excerpts: list[Excerpt] = []
    for doc_id, group in groupby(entries, key=lambda entry: entry.doc_id):
        document = list(group)
        lines = [entry.line for entry in document]
        for place, excerpt in cut_document(lines, doc_id, plan.margins):
            if len(places) + len(excerpt.lines) > UNIT_LINES:
                yield places, excerpts
                places, excerpts = [], []
            places += origins(excerpt, ((names[e.rank], e.row) for e in document[place]))
            excerpts.append(excerpt)
    yield places, excerpts
