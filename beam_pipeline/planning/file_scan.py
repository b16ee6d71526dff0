"""Finds where each document's rows lie in one file. Of its text, it reads only a sample."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...corpus.compute import pc
from ...corpus.rows import (
    InputFile,
    content_fingerprint,
    doc_ids,
    read_batches,
    read_rows,
    seq_texts,
    seqs,
)
from ...corpus.seq import SeqChecker, SeqClues
from ...engine.garbled import check_legible
from ...schemas.columns import Columns

_SAMPLED_ROWS = 200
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
    # The seq of its first and last rows in the file.
    "opening_seq": "first",
    "closing_seq": "last",
    # How often the seq goes back, the first row at which it does, and the most that it goes to.
    "steps_back": "sum",
    "back_row": "min",
    "back_seq": "max",
}


@dataclass(frozen=True)
class FileScan:
    file: InputFile
    content: str
    # One row for each piece, by `start`, with the columns of _KEYS and _MERGE. None without rows.
    pieces: pa.Table | None
    clues: SeqClues
    # The row at which its seq first starts again, if the file is taken in its own order for that.
    restart_row: int | None = None

    @property
    def unordered(self) -> pa.Table | None:
        """The pieces whose seq goes back, if there are any."""
        if self.pieces is None:
            return None
        return self.pieces.filter(pc.greater(self.pieces["steps_back"], 0)) or None

    @property
    def first_step_back(self) -> int | None:
        """The first row whose seq is below that of its document's last, counted from 1."""
        pieces = self.unordered
        return None if pieces is None else pc.min(pieces["back_row"]).as_py() + 1

    @property
    def only_restarts(self) -> bool:
        """Whether the seq goes back, and always to the value that its document began with."""
        return (pieces := self.unordered) is not None and all(
            pieces[name].equals(pieces["first_seq"]) for name in ("opening_seq", "back_seq")
        )


def scan_file(file: InputFile, columns: Columns) -> FileScan:
    content = content_fingerprint(file)
    if not file.rows:
        return FileScan(file, content, None, SeqClues())
    sample = read_rows(file, columns, [range(min(file.rows, _SAMPLED_ROWS))])
    check_legible((row.line.source for row in sample.values()), f"The source in {file.path}")
    checker = SeqChecker(file.path, columns.seq or "")
    return FileScan(file, content, _pieces(file, columns, checker), checker.clues)


def in_notation(scan: FileScan, columns: Columns, notation: str | None) -> FileScan:
    """The scan as it is when the file's seq is read in another way."""
    if notation == scan.file.seq_notation:
        return scan
    file = replace(scan.file, seq_notation=notation)
    return replace(scan, file=file, pieces=_pieces(file, columns))


def _pieces(file: InputFile, columns: Columns, checker: SeqChecker | None = None) -> pa.Table:
    names = {columns.doc_id, columns.seq} - {None} or {columns.translation}
    pending: list[pa.Table] = []
    for start, batch in read_batches(file, [str(name) for name in names]):
        ids, order = doc_ids(file, batch, columns), seqs(batch, columns, file.seq_notation)
        texts = seq_texts(batch[columns.seq]) if checker and columns.seq else None
        if checker and texts and not all(text is None or text.isdecimal() for text in texts):
            for row, values in enumerate(zip(ids.to_pylist(), texts, strict=True), start + 1):
                checker.add(row, *values)
        numbers = np.arange(start, start + len(batch))
        rows = {
            "doc_id": ids,
            "alone": pc.if_else(ids.is_null(), numbers, -1),
            "start": numbers,
            "stop": numbers + 1,
            "rows": np.ones_like(numbers),
            **dict.fromkeys(["first_seq", "last_seq", "opening_seq", "closing_seq"], order),
            "steps_back": np.zeros_like(numbers),
            "back_row": pa.nulls(len(batch), pa.int64()),
            "back_seq": pa.nulls(len(batch), order.type),
        }
        pending.append(_merged([pa.table(rows)]))
        if len(pending) >= _PENDING_BATCHES and sum(map(len, pending[1:])) >= len(pending[0]):
            pending = [_merged(pending)]
    return _merged(pending).sort_by("start")


def _merged(tables: list[pa.Table]) -> pa.Table:
    """One row for each document, from those of consecutive parts of a file."""
    table = pa.concat_tables(tables).sort_by([("doc_id", "ascending"), ("start", "ascending")])
    ids, opening, closing = table["doc_id"], table["opening_seq"], table["closing_seq"]
    later = pc.and_(pc.equal(ids[1:], ids[:-1]), pc.less(opening[1:], closing[:-1]))
    back = pa.concat_arrays([pa.array([False]), *later.fill_null(False).chunks])
    changed = {
        "steps_back": pc.add(table["steps_back"], back.cast(pa.int64())),
        "back_row": pc.if_else(back, table["start"], table["back_row"]),
        "back_seq": pc.max_element_wise(table["back_seq"], pc.if_else(back, opening, None)),
    }
    table = pa.table({name: changed.get(name, table[name]) for name in table.column_names})
    merged = table.group_by(_KEYS, use_threads=False).aggregate(list(_MERGE.items()))
    return merged.rename_columns({f"{name}_{how}": name for name, how in _MERGE.items()})
