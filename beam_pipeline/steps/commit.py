"""Assembles a shard from its input file and its parts."""

from collections.abc import Iterator

import pyarrow as pa

from ...corpus.compute import pc
from ...corpus.formats.fields import column
from ...corpus.rows import UnreadableError, read_batches, read_schema
from ...corpus.run_folder.parts import PART_SCHEMA, count_rows
from ...corpus.run_folder.writer import write_shard
from ...schemas.arrow import OUTPUT_SCHEMA
from ...schemas.run_folder import Counts, Failure, Footer
from ..planning.plan import Plan, Target

_SAMPLED_UNITS = 16


def commit(target: Target, plan: Plan) -> Iterator[Failure]:
    """Writes the shard if all its parts are there. Two workers that both do so write the same."""
    if _is_complete(target, plan):
        try:
            _assemble(target, plan)
        except UnreadableError as error:
            yield Failure(file=target.file.name, error=str(error))


def _is_complete(target: Target, plan: Plan) -> bool:
    # A few parts nearly always tell that it is not, and cost less than a listing of them all.
    sample = target.units[:: -(len(target.units) // _SAMPLED_UNITS + 1)]
    if not all(plan.folder.has_part(name) for unit in sample for name in target.parts(unit)):
        return False
    if len(sample) == len(target.units):
        return True
    present = set(plan.folder.part_names(target.fingerprint))
    return all(name in present for unit in target.units for name in target.parts(unit))


def _assemble(target: Target, plan: Plan) -> None:
    schema = read_schema(target.file) if target.file.rows else plan.schema
    schema = pa.schema([*schema, *OUTPUT_SCHEMA], schema.metadata)
    footer = Footer(
        fingerprint=target.fingerprint,
        input=target.file.path,
        input_fingerprint=target.content,
        counts=Counts(),
        seq_notation=target.file.seq_notation,
    )
    rows = _batches(target, plan, schema, footer.counts)
    write_shard(plan.folder, target.file.name, schema, rows, footer)


def _batches(target: Target, plan: Plan, schema: pa.Schema, counts: Counts) -> Iterator[pa.Table]:
    """The shard's rows. Adds them to `counts` on the way."""
    units = iter(target.units)
    stored = plan.folder.read_parts(name for unit in target.units for name in target.parts(unit))
    any_scattered = target.scattered_lines > 0
    pending = PART_SCHEMA.empty_table()
    for _, batch in read_batches(target.file):
        while len(pending) < len(batch):
            parts = [next(stored) for _ in target.parts(next(units))]
            if any_scattered:
                parts = [pa.concat_tables(parts).sort_by("row")]
            pending = pa.concat_tables([pending, *parts])
        results, pending = pending.slice(0, len(batch)).combine_chunks(), pending.slice(len(batch))
        counts.add(count_rows(results))
        translation = column(batch, plan.config.columns.translation).cast(pa.string())
        added = (
            pc.coalesce(results["repaired"], translation),
            results["edits"],
            results["skip_reason"],
        )
        yield pa.table([*batch.columns, *added], schema=schema)
