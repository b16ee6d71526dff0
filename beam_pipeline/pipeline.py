"""Wires a plan into a Beam pipeline. Every worker reads the plan, and is dealt numbers in it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList, PValue

from ..schemas.run_folder import STATS, Failure
from . import scattered, units
from .finish import finish, raise_failures
from .handover import Orders
from .job import Job
from .plan import Plan

_Keyed = tuple[tuple[str, int], Any]


def build(
    pipeline: beam.Pipeline,
    job: Job,
    plan: Plan,
    orders: Orders,
    repair: beam.PTransform,
    *,
    unattended: bool,
) -> None:
    """The steps' results go to the run folder. All that reaches Finish is the failures.

    Nobody waits to read the statistics of an `unattended` job, so it fails if a file has.
    """
    start = pipeline | "Orders" >> beam.Create([orders])
    failures = []
    if plan.tasks:
        failures += _repair_together(start, job, orders, repair)
    if plan.groups:
        failures += _repair_scattered(start, job, orders, repair)
    if not failures:
        failures.append(start | "Nothing" >> beam.FlatMap(lambda _: []).with_output_types(Failure))
    reported = failures | "Failures" >> beam.Flatten(pipeline=pipeline)
    # A side input is ready only once all the steps that feed it have ended.
    _ = (
        pipeline
        | "Goal" >> beam.Create([orders])
        | "Finish" >> beam.Map(_finish, job, unattended, AsList(reported))
    )


def _repair_together(start: Any, job: Job, orders: Orders, repair: beam.PTransform) -> list[PValue]:
    read = (
        start
        | "Tasks" >> beam.FlatMap(_task_numbers)
        | "SpreadTasks" >> beam.Reshuffle()
        | "ReadUnits"
        >> beam.FlatMap(_read_units, job, orders)
        .with_output_types(Any)
        .with_outputs(units.FAILURES, main="units")
    )
    stored = read.units | "Repair" >> repair | "Store" >> beam.FlatMap(units.store_unit, job)
    return [read[units.FAILURES], stored]


def _repair_scattered(
    start: Any, job: Job, orders: Orders, repair: beam.PTransform
) -> list[PValue]:
    read = (
        start
        | "Shares" >> beam.FlatMap(_share_numbers)
        | "SpreadShares" >> beam.Reshuffle()
        | "ReadScattered"
        >> beam.FlatMap(_read_scattered, job, orders)
        .with_output_types(_Keyed)
        .with_outputs(units.FAILURES, main="entries")
    )
    unread = read[units.FAILURES]
    gathered = (
        read.entries
        | "GroupDocuments" >> beam.GroupByKey()
        | "Gather"
        >> beam.FlatMap(_gather, job, orders, AsList(unread))
        .with_output_types(Any)
        .with_outputs(scattered.STORED, main="missing")
    )
    stored = (
        gathered.missing
        | "SpreadGathered" >> beam.Reshuffle()
        | "RepairGathered" >> repair
        | "StoreGathered" >> beam.Map(scattered.store_gathering, job)
    )
    returned = (
        (stored, gathered[scattered.STORED])
        | "GatheredParts" >> beam.Flatten()
        | "ReadGathered" >> beam.FlatMap(_read_gathered, job, orders)
        | "GroupUnits" >> beam.GroupByKey()
        | "StoreReturned" >> beam.FlatMap(_store_returned, job, orders)
    )
    return [unread, returned]


def _task_numbers(orders: Orders) -> Iterator[int]:
    yield from range(len(orders.plan.tasks) if orders.stand() else 0)


def _read_units(number: int, job: Job, orders: Orders) -> Iterator[Any]:
    if orders.stand():
        yield from units.read_units(orders.plan.tasks[number], job)


def _share_numbers(orders: Orders) -> Iterator[int]:
    yield from range(len(_shares(orders)) if orders.stand() else 0)


def _read_scattered(number: int, job: Job, orders: Orders) -> Iterator[Any]:
    yield from scattered.read_scattered(_shares(orders)[number], job)


@lru_cache(maxsize=1)
def _shares(orders: Orders) -> list[scattered.Share]:
    return [share for group in orders.plan.groups for share in scattered.shares(group)]


def _gather(grouped: Any, job: Job, orders: Orders, unread: list[Failure]) -> Iterator[Any]:
    yield from scattered.gather(grouped, job, orders.goal.groups, orders.plan.targets, unread)


def _read_gathered(part: str, job: Job, orders: Orders) -> Iterator[_Keyed]:
    yield from scattered.read_gathered(part, job, orders.plan.targets)


def _store_returned(grouped: Any, job: Job, orders: Orders) -> Iterator[Failure]:
    yield from scattered.store_returned(grouped, job, orders.plan.targets)


def _finish(orders: Orders, job: Job, unattended: bool, reported: list[Failure]) -> None:
    # A runner may repeat this step after it has cleared the parts away.
    if orders.stand():
        finish(job, orders.goal, reported)
    if unattended and job.folder.has(STATS):
        raise_failures(job.folder.stats())
