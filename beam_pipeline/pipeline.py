"""Wires a plan into a Beam pipeline. Every worker reads the plan, and gets task numbers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList, PValue

from ..schemas.run_folder import STATS, Failure
from .planning.plan import Plan
from .staging import PlanFile
from .steps import contiguous, scattered
from .steps.finish import finish, raise_failures

_Keyed = tuple[tuple[str, int], Any]


def build(
    pipeline: beam.Pipeline,
    plan: Plan,
    file: PlanFile,
    repair: beam.PTransform,
    *,
    unattended: bool,
) -> None:
    """The steps' results go to the run folder. All that reaches Finish is the failures.

    Nobody waits to read the statistics of an `unattended` job, so it fails if a file has.
    """
    start = pipeline | "Plan" >> beam.Create([file]) | "TakeOver" >> beam.Map(_take_over)
    # Many steps hold a copy, so it should be small.
    file = replace(file, supersedes=())
    failures = []
    if plan.tasks:
        failures += _repair_together(start, file, repair)
    if plan.groups:
        failures += _repair_scattered(start, file, repair)
    if not failures:
        failures.append(start | "Nothing" >> beam.FlatMap(lambda _: []).with_output_types(Failure))
    reported = failures | "Failures" >> beam.Flatten(pipeline=pipeline)
    # A side input is ready only once all the steps that feed it have ended.
    _ = (
        pipeline
        | "PlanAgain" >> beam.Create([file])
        | "Finish" >> beam.Map(_finish, unattended, AsList(reported))
    )


def _repair_together(start: Any, file: PlanFile, repair: beam.PTransform) -> list[PValue]:
    read = (
        start
        | "Tasks" >> beam.FlatMap(_task_numbers)
        | "SpreadTasks" >> beam.Reshuffle()
        | "ReadUnits"
        >> beam.FlatMap(_read_units, file)
        .with_output_types(Any)
        .with_outputs(contiguous.FAILURES, main="units")
    )
    stored = (
        read.units | "Repair" >> repair | "Store" >> _step(contiguous.store_unit, file, Failure)
    )
    return [read[contiguous.FAILURES], stored]


def _repair_scattered(start: Any, file: PlanFile, repair: beam.PTransform) -> list[PValue]:
    read = (
        start
        | "GroupTasks" >> beam.FlatMap(_group_task_numbers)
        | "SpreadGroupTasks" >> beam.Reshuffle()
        | "ReadScattered"
        >> beam.FlatMap(_read_scattered, file)
        .with_output_types(_Keyed)
        .with_outputs(contiguous.FAILURES, main="entries")
    )
    unread = read[contiguous.FAILURES]
    gathered = (
        read.entries
        | "GroupDocuments" >> beam.GroupByKey()
        | "Gather"
        >> beam.FlatMap(_gather, file, AsList(unread))
        .with_output_types(Any)
        .with_outputs(scattered.STORED, main="missing")
    )
    stored = (
        gathered.missing
        | "SpreadGathered" >> beam.Reshuffle()
        | "RepairGathered" >> repair
        | "StoreGathered" >> _step(scattered.store_gathering, file, str)
    )
    returned = (
        (stored, gathered[scattered.STORED])
        | "GatheredParts" >> beam.Flatten()
        | "ReadGathered" >> _step(scattered.read_gathered, file, _Keyed)
        | "GroupUnits" >> beam.GroupByKey()
        | "StoreReturned" >> _step(scattered.store_returned, file, Failure)
    )
    return [unread, returned]


def _take_over(file: PlanFile) -> PlanFile:
    file.take_over()
    return replace(file, supersedes=())


def _with_plan(element: Any, step: Callable[[Any, Plan], Iterable[Any]], file: PlanFile) -> Any:
    yield from step(element, file.read())


def _task_numbers(file: PlanFile) -> Iterator[int]:
    yield from range(len(file.read().tasks) if file.is_current() else 0)


def _read_units(number: int, file: PlanFile) -> Iterator[Any]:
    if file.is_current():
        yield from contiguous.read_units(file.read().tasks[number], file.read())


def _group_task_numbers(file: PlanFile) -> Iterator[int]:
    yield from range(len(_group_tasks(file)) if file.is_current() else 0)


def _read_scattered(number: int, file: PlanFile) -> Iterator[Any]:
    yield from scattered.read_scattered(_group_tasks(file)[number], file.read())


@lru_cache(maxsize=1)
def _group_tasks(file: PlanFile) -> list[scattered.GroupTask]:
    return [task for group in file.read().groups.values() for task in scattered.group_tasks(group)]


def _gather(grouped: Any, file: PlanFile, unread: list[Failure]) -> Iterator[Any]:
    yield from scattered.gather(grouped, file.read(), unread)


def _finish(file: PlanFile, unattended: bool, reported: list[Failure]) -> None:
    # A runner may repeat this step after it has cleared the parts away.
    if file.is_current():
        finish(file.read(), reported)
    if unattended and file.folder.has(STATS):
        raise_failures(file.folder.stats())


def _step(step: Callable[[Any, Plan], Iterable[Any]], file: PlanFile, output: Any) -> Any:
    """A FlatMap over a function of an element and the plan, which yields the type `output`."""
    return beam.FlatMap(_with_plan, step, file).with_output_types(output)
