"""Reads chosen lines of a run, each with its neighbours in its document.

A document's lines may lie in any rows of any shards. Memory grows with the lines chosen, not with
the run.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from ..corpus.compute import pc
from ..corpus.rows import InputFile, doc_ids, read_batches, read_rows, seqs
from ..corpus.run_folder.reader import RunOutput
from ..schemas.arrow import edit_from_values
from ..schemas.review import ReviewLine
from .proposals import REACH, Address, Located, Surroundings

# Rows that can't be a neighbour are let go once this many more have been read.
_PENDING_ROWS = 1 << 17
_DOCUMENT_ORDER = [(name, "ascending") for name in ("document", "seq", "file", "row")]


class Shards(RunOutput):
    """A run's output, from which single lines can be read with their context."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.require_columns(astuple(replace(self.columns, reference=None)))

    def surroundings(self, chosen: Collection[Address]) -> dict[Address, Surroundings]:
        """In document order. An address that is no row of a shard is left out."""
        rows = self._by_file(chosen)
        windows = [window for names in self._scopes() for window in self._windows(names, rows)]
        needed = {address for opening, near, _ in windows for address in (opening, *near)}
        documents: dict[Address, str] = {}
        lines: dict[Address, Located] = {}
        for address, document, line in self.read(needed):
            documents[address], lines[address] = document, Located(address, line)
        return {
            home: Surroundings(
                documents[home], [lines[at] for at in near], near.index(home), lines[opening]
            )
            for opening, near, home in windows
        }

    def read(self, addresses: Iterable[Address]) -> Iterator[tuple[Address, str, ReviewLine]]:
        """Each of these lines, with the name of its document."""
        for name, numbers in self._by_file(addresses).items():
            yield from self._read(self.files[name], numbers)

    def _by_file(self, addresses: Iterable[Address]) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for name, row in sorted(addresses):
            if name in self.files and row < self.files[name].rows:
                rows.setdefault(name, []).append(row)
        return rows

    def _scopes(self) -> list[list[str]]:
        """The sets of shards within which an id means one document."""
        if self.manifest.doc_scope == "file" or self.columns.doc_id is None:
            return [[name] for name in self.files]
        # What an earlier run left may repeat the documents of a renamed input.
        old = set(self.outdated)
        current = [name for name in self.files if name not in old]
        return [current, *([name] for name in self.files if name in old)]

    def _windows(
        self, names: Sequence[str], chosen: Mapping[str, Sequence[int]]
    ) -> Iterator[tuple[Address, list[Address], Address]]:
        """For each chosen row of these shards: its document's first, those near it, and itself."""
        homes = [
            table
            for rank, name in enumerate(names)
            if name in chosen
            for table in self._keys(name, rank, chosen[name])
        ]
        if not homes:
            return
        kept = pa.concat_tables(homes)
        documents = pc.unique(kept["document"]).drop_null()
        pending: list[pa.Table] = []
        for rank, name in enumerate(names):
            for table in self._keys(name, rank, chosen.get(name, ()), documents):
                pending.append(table)
                if sum(map(len, pending)) >= _PENDING_ROWS:
                    kept, pending = _near_chosen([kept, *pending]), []
        rows = _near_chosen([kept, *pending]).to_pylist()
        # A row without an id is a document of its own. The order is that of the first lines.
        place = itemgetter("file", "row")
        groups = groupby(rows, lambda r: place(r) if r["document"] is None else r["document"])
        for group in sorted((list(group) for _, group in groups), key=lambda g: place(g[0])):
            found = [Address(names[int(row["file"])], row["row"]) for row in group]
            for index, row in enumerate(group):
                if row["chosen"]:
                    yield found[0], found[max(index - REACH, 0) : index + REACH + 1], found[index]

    def _keys(
        self, name: str, rank: int, chosen: Sequence[int], documents: pa.Array | None = None
    ) -> Iterator[pa.Table]:
        """What orders a shard's chosen rows or, given `documents`, their other rows."""
        file, columns, numbers = self.files[name], self.columns, np.array(chosen, np.int64)
        names = [name for name in {columns.doc_id, columns.seq} if name] or ["skip_reason"]
        for start, batch in read_batches(file, names):
            ids, rows = doc_ids(file, batch, columns), np.arange(start, start + len(batch))
            wanted = np.isin(rows, numbers)
            if documents is not None:
                wanted = ~wanted & pc.is_in(ids, documents).to_numpy(zero_copy_only=False)
            if count := wanted.sum():
                keys = {
                    "document": ids.filter(wanted),
                    "seq": seqs(batch, columns).filter(wanted),
                    "file": np.full(count, rank),
                    "row": rows[wanted],
                    "chosen": np.full(count, documents is None),
                }
                yield pa.table(keys)

    def _read(
        self, file: InputFile, numbers: Sequence[int]
    ) -> Iterator[tuple[Address, str, ReviewLine]]:
        ranges = [range(number, number + 1) for number in numbers]
        rows = read_rows(file, self.columns, ranges)
        for start, batch in read_batches(file, ["edits"], ranges):
            for number, values in enumerate(batch["edits"].to_pylist(), start):
                line, doc_id = rows[number].line, rows[number].doc_id
                edits = tuple(map(edit_from_values, values))
                place = f"{file.name}, row {number}"
                yield (
                    Address(file.name, number),
                    "(no id)" if doc_id is None else doc_id,
                    ReviewLine(line.source, line.translation, line.speaker, edits, place),
                )


def _near_chosen(tables: Sequence[pa.Table]) -> pa.Table:
    """In document order, the rows within reach of a chosen one, and each document's first."""
    table = pa.concat_tables(tables).sort_by(_DOCUMENT_ORDER)
    chosen = np.flatnonzero(table["chosen"].to_numpy())
    near = (chosen[:, None] + np.arange(-REACH, REACH + 1)).clip(0, max(len(table) - 1, 0))
    ids = table["document"]
    firsts = pc.index_in(pc.unique(ids), ids.combine_chunks()).to_numpy()
    return table.take(np.union1d(near, firsts))
