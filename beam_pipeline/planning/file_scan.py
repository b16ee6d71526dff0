"""Finds where each document's rows lie in one file, without reading its text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...corpus.compute import pc
from ...corpus.rows import InputFile, content_fingerprint, doc_ids, read_batches, seqs
from ...schemas.columns import Columns

# Partial results are merged once there are this many, which bounds the memory of shuffled files.
_PENDING_BATCHES = 64
# A piece is all the rows of one document in one file. `alone` tells apart the rows with no id.
_KEYS = ["doc_id", "alone"]
_MERGE = {
    "start": "min",
    "stop": "max",
    "rows": "sum",
    "first_seq": "min",
    "last_seq": "max",
    "unordered": "any",
}


@dataclass(frozen=True)
class FileScan:
    file: InputFile
    content: str
    # One row for each piece, by `start`, with the columns of _KEYS and _MERGE. None without rows.
    pieces: pa.Table | None


def scan_file(file: InputFile, columns: Columns) -> FileScan:
    content = content_fingerprint(file)
    if not file.rows:
        return FileScan(file, content, None)
    names = {columns.doc_id, columns.seq} - {None} or {columns.translation}
    pending: list[pa.Table] = []
    previous: tuple[pa.Array, pa.Array] | None = None
    for start, batch in read_batches(file, [str(name) for name in names]):
        ids, order = doc_ids(file, batch, columns), seqs(batch, columns)
        last_id, last_seq = previous or (ids[:1], order[:1])
        steps_back = pc.and_(
            pc.equal(ids, pa.concat_arrays([last_id, ids[:-1]])),
            pc.less(order, pa.concat_arrays([last_seq, order[:-1]])),
        )
        previous = ids[-1:], order[-1:]
        numbers = np.arange(start, start + len(batch))
        rows = {
            "doc_id": ids,
            "alone": pc.if_else(ids.is_null(), numbers, -1),
            "start": numbers,
            "stop": numbers + 1,
            "rows": np.ones_like(numbers),
            "first_seq": order,
            "last_seq": order,
            "unordered": steps_back.fill_null(False),
        }
        pending.append(_merged([pa.table(rows)]))
        if len(pending) >= _PENDING_BATCHES and sum(map(len, pending[1:])) >= len(pending[0]):
            pending = [_merged(pending)]
    return FileScan(file, content, _merged(pending).sort_by("start"))


def _merged(tables: list[pa.Table]) -> pa.Table:
    groups = pa.concat_tables(tables).group_by(_KEYS, use_threads=False)
    merged = groups.aggregate(list(_MERGE.items()))
    return merged.rename_columns({f"{name}_{how}": name for name, how in _MERGE.items()})
