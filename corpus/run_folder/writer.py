"""Writes shards, for a run and for a review that changes them."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from ...schemas.run_folder import FOOTER_KEY, SUCCESS, Footer
from .. import storage
from .checksum import BLANK, ChecksumWriter
from .folder import RunFolder

_ROW_GROUP_ROWS = 1 << 16
_ROW_GROUP_BYTES = 1 << 26


def write_shard(
    folder: RunFolder, name: str, schema: pa.Schema, tables: Iterable[pa.Table], footer: Footer
) -> None:
    """`footer` is stored last, so `tables` may still add to its counts as they are read."""
    metadata = {key: value for key, value in (schema.metadata or {}).items() if key != FOOTER_KEY}
    schema = schema.with_metadata(metadata)
    with folder.create(name) as file:
        sink = ChecksumWriter(file)
        with pq.ParquetWriter(sink, schema, write_page_checksum=True) as writer:
            for group in _row_groups(tables):
                writer.write_table(group)
            stored = footer.model_copy(update={"checksum": BLANK})
            writer.add_key_value_metadata({FOOTER_KEY: stored.model_dump_json()})
            sink.begin_footer()
        sink.finish()


def mark_success(folder: RunFolder) -> None:
    # Beam uploads to S3 in parts, of which an empty file would have none.
    folder.write(SUCCESS, b"" if storage.is_local(folder.root) else b"\n")


def _row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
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
