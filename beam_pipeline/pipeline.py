"""Wires a plan into a Beam pipeline."""

from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList, PValue

from ..schemas.cast import Cast
from ..schemas.run_folder import Failure
from ..transforms.stages import RepairExcerpts
from . import scattered, units
from .finish import Goal, finish
from .job import Job
from .plan import Plan

_Keyed = tuple[tuple[str, int], Any]


def build(pipeline: beam.Pipeline, job: Job, plan: Plan, goal: Goal, cast: Cast | None) -> None:
    """The steps' results go to the run folder. All that reaches Finish is the failures."""
    repair = RepairExcerpts(job.settings, cast)
    failures = []
    if plan.tasks:
        failures += _repair_together(pipeline, job, plan, repair)
    if plan.groups:
        failures += _repair_scattered(pipeline, job, plan, goal, repair)
    reported = failures | "Failures" >> beam.Flatten(pipeline=pipeline)
    # A side input is ready only once all the steps that feed it have ended.
    _ = (
        pipeline
        | "Goal" >> beam.Create([goal])
        | "Finish" >> beam.Map(_finish, job, AsList(reported))
    )


def _repair_together(
    pipeline: beam.Pipeline, job: Job, plan: Plan, repair: RepairExcerpts
) -> list[PValue]:
    read = (
        pipeline
        | "Tasks" >> beam.Create(plan.tasks, reshuffle=False)
        | "SpreadTasks" >> beam.Reshuffle()
        | "ReadUnits"
        >> beam.FlatMap(units.read_units, job)
        .with_output_types(Any)
        .with_outputs(units.FAILURES, main="units")
    )
    stored = read.units | "Repair" >> repair | "Store" >> beam.FlatMap(units.store_unit, job)
    return [read[units.FAILURES], stored]


def _repair_scattered(
    pipeline: beam.Pipeline, job: Job, plan: Plan, goal: Goal, repair: RepairExcerpts
) -> list[PValue]:
    stale = frozenset(plan.targets)
    shares = [share for group in plan.groups for share in scattered.shares(group)]
    read = (
        pipeline
        | "Shares" >> beam.Create(shares, reshuffle=False)
        | "SpreadShares" >> beam.Reshuffle()
        | "ReadScattered"
        >> beam.FlatMap(scattered.read_scattered, job)
        .with_output_types(_Keyed)
        .with_outputs(units.FAILURES, main="entries")
    )
    unread = read[units.FAILURES]
    gathered = (
        read.entries
        | "GroupDocuments" >> beam.GroupByKey()
        | "Gather"
        >> beam.FlatMap(scattered.gather, job, goal.groups, stale, AsList(unread))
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
        | "ReadGathered" >> beam.FlatMap(scattered.read_gathered, job, stale)
        | "GroupUnits" >> beam.GroupByKey()
        | "StoreReturned" >> beam.FlatMap(scattered.store_returned, job, plan.targets)
    )
    return [unread, returned]


def _finish(goal: Goal, job: Job, reported: list[Failure]) -> None:
    finish(job, goal, reported)
