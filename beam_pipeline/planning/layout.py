"""Joins the files' scans into documents, and tells which of them are scattered.

A document lies together if its rows are consecutive and in order within each file, and the files'
stretches of it don't interleave. Any other document is scattered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...corpus.compute import pc
from ...corpus.rows import InputFile
from .file_scan import FileScan


class Stretch(NamedTuple):
    """Consecutive rows of one document."""

    file: InputFile
    rows: range


@dataclass
class FileLayout:
    # A row of start and stop for each stretch of a document that lies together, in file order.
    stretches: NDArray[np.int64]
    # By a stretch's start, all the stretches of its document, if it has others.
    continued: dict[int, tuple[Stretch, ...]] = field(default_factory=dict)
    # Each set of files, by index, that holds one of its documents between them.
    sharers: set[tuple[int, ...]] = field(default_factory=set)


@dataclass
class Layout:
    files: list[FileLayout]
    # Each set of files, by index, that holds a scattered document between them.
    scattered: set[tuple[int, ...]] = field(default_factory=set)
    # How many documents are in several files, and how many of those interleave.
    shared: int = 0
    interleaved: int = 0
    # The id of one that interleaves, and two of its files.
    example: tuple[str, InputFile, InputFile] | None = None


def lay_out(scans: Sequence[FileScan], ids_are_global: bool) -> Layout:
    together = [_in_order(scan.pieces) for scan in scans]
    layout = Layout([FileLayout(np.empty((0, 2), np.int64)) for _ in scans])
    for pieces in _shared_documents(scans) if ids_are_global else ():
        files = tuple(sorted(piece["file"] for piece in pieces))
        for index in files:
            layout.files[index].sharers.add(files)
        layout.shared += 1

        in_order = all(together[piece["file"]][piece["index"]] for piece in pieces)
        stretches = tuple(
            Stretch(scans[piece["file"]].file, range(piece["start"], piece["stop"]))
            for piece in pieces
        )
        overlaps = [(a, b) for a, b in pairwise(pieces) if a["last_seq"] >= b["first_seq"]]
        if overlaps:
            a, b = (scans[piece["file"]].file for piece in overlaps[0])
            layout.interleaved += 1
            layout.example = layout.example or (pieces[0]["doc_id"].decode(errors="replace"), a, b)
        # Lines with the same seq are in file order.
        if in_order and all(
            (a["last_seq"], a["file"]) < (b["first_seq"], b["file"]) for a, b in overlaps
        ):
            for piece in pieces:
                layout.files[piece["file"]].continued[piece["start"]] = stretches
        else:
            layout.scattered.add(files)
            for piece in pieces:
                together[piece["file"]][piece["index"]] = False

    for index, (scan, kept) in enumerate(zip(scans, together, strict=True)):
        if scan.pieces is not None:
            bounds = [scan.pieces[name].to_numpy() for name in ("start", "stop")]
            layout.files[index].stretches = np.column_stack(bounds)[kept]
        if not kept.all():
            layout.scattered.add((index,))
    return layout


def _in_order(pieces: pa.Table | None) -> NDArray[np.bool_]:
    if pieces is None:
        return np.empty(0, bool)
    start, stop, rows, steps_back = (
        pieces[name].to_numpy() for name in ("start", "stop", "rows", "steps_back")
    )
    return (stop - start == rows) & (steps_back == 0)


def _shared_documents(scans: Sequence[FileScan]) -> Iterator[list[dict[str, Any]]]:
    """For each document that is in several files, its pieces by their first seq."""
    tables = [
        pieces.append_column("file", pa.repeat(index, len(pieces))).append_column(
            "index", pa.array(np.arange(len(pieces)))
        )
        for index, scan in enumerate(scans)
        if (pieces := scan.pieces) is not None
    ]
    if len(tables) < 2:
        return
    everything = pa.concat_tables(tables)
    counts = pc.value_counts(everything["doc_id"].drop_null())
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    shared = everything.filter(pc.is_in(everything["doc_id"], repeated)).sort_by(
        [(name, "ascending") for name in ("doc_id", "first_seq", "file")]
    )
    rows = (row for batch in shared.to_batches(4096) for row in batch.to_pylist())
    for _, pieces in groupby(rows, key=lambda row: row["doc_id"]):
        yield list(pieces)
