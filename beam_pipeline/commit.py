"""Assembles a shard from its input file and its parts."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from ..schemas.arrow import OUTPUT_SCHEMA
from ..schemas.run_folder import FOOTER_KEY, Counts, Failure, Footer
from .compute import pc
from .counting import count
from .formats.fields import column
from .job import Job
from .parts import PART_SCHEMA
from .plan import Target
from .source import UnreadableError, read_batches, read_schema

_SAMPLED_UNITS = 16
_ROW_GROUP_ROWS = 1 << 16
_ROW_GROUP_BYTES = 1 << 26


def commit(target: Target, job: Job) -> Iterator[Failure]:
    """Writes the shard if all its parts are there. Two workers that both do so write the same."""
    if _is_complete(target, job):
        try:
            _write_shard(target, job)
        except UnreadableError as error:
            yield Failure(file=target.file.name, error=str(error))


def _is_complete(target: Target, job: Job) -> bool:
    # A few parts nearly always tell that it is not, and cost less than a listing of them all.
    sample = target.units[:: -(len(target.units) // _SAMPLED_UNITS + 1)]
    if not all(job.folder.has_part(name) for unit in sample for name in target.parts(unit)):
        return False
    if len(sample) == len(target.units):
        return True
    present = set(job.folder.part_names(target.fingerprint))
    return all(name in present for unit in target.units for name in target.parts(unit))


def _write_shard(target: Target, job: Job) -> None:
    schema = read_schema(target.file) if target.file.rows else job.schema
    schema = pa.schema([*schema, *OUTPUT_SCHEMA], schema.metadata)
    counts = Counts()
    with (
        job.folder.create(target.file.name) as file,
        pq.ParquetWriter(file, schema, write_page_checksum=True) as writer,
    ):
        for group in row_groups(_batches(target, job, schema, counts)):
            writer.write_table(group)
        footer = Footer(
            fingerprint=target.fingerprint,
            input=target.file.path,
            input_fingerprint=target.content,
            counts=counts,
        )
        writer.add_key_value_metadata({FOOTER_KEY: footer.model_dump_json()})


def _batches(target: Target, job: Job, schema: pa.Schema, counts: Counts) -> Iterator[pa.Table]:
    """The shard's rows. Adds them to `counts` on the way."""
    units = iter(target.units)
    stored = job.folder.read_parts(name for unit in target.units for name in target.parts(unit))
    any_scattered = target.scattered_lines > 0
    pending = PART_SCHEMA.empty_table()
    for _, batch in read_batches(target.file):
        while len(pending) < len(batch):
            parts = [next(stored) for _ in target.parts(next(units))]
            if any_scattered:
                parts = [pa.concat_tables(parts).sort_by("row")]
            pending = pa.concat_tables([pending, *parts])
        results, pending = pending.slice(0, len(batch)).combine_chunks(), pending.slice(len(batch))
        counts.add(count(results))
        translation = column(batch, job.recipe.columns.translation).cast(pa.string())
        added = (
            pc.coalesce(results["repaired"], translation),
            results["edits"],
            results["skip_reason"],
        )
        yield pa.table([*batch.columns, *added], schema=schema)


def row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    group: list[pa.Table] = []
    rows = size = 0
    for table in tables:
        group.append(table)
        rows, size = rows + len(table), size + table.nbytes
        if rows >= _ROW_GROUP_ROWS or size >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(group)
            group, rows, size = [], 0, 0
    if group:
        yield pa.concat_tables(group)
