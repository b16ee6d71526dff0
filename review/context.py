"""Reads chosen lines and documents of a run. A document may lie in any rows of any shards."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..corpus.compute import pc
from ..corpus.formats.fields import column
from ..corpus.rows import doc_ids, read_batches, read_rows, seqs
from ..corpus.run_folder.reader import RunOutput
from ..schemas.arrow import edit_from_values
from ..schemas.cells import label
from ..schemas.records import MAX_LINE_CHARS
from .anchors import Candidate, anchors_of
from .formats import Anchor
from .lines import ReviewLine


class Address(NamedTuple):
    shard: str
    row: int


class DocumentKey(NamedTuple):
    """`scope` numbers the sets of shards within which an id means one document.

    A row without an id is a document of its own, whose `id` is its address.
    """

    scope: int
    id: bytes | Address


class DocumentRows(Sequence[Address]):
    """A document's rows in order. They stay in Arrow, as there may be millions."""

    def __init__(self, names: Sequence[str], keys: pa.Table) -> None:
        self._names = names
        self._shards, self._rows = keys["shard"].to_numpy(), keys["row"].to_numpy()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Address:  # pyright: ignore[reportIncompatibleMethodOverride]
        return Address(self._names[int(self._shards[index])], int(self._rows[index]))

    def around(self, address: Address, reach: int) -> list[Address]:
        is_it = (self._rows == address.row) & (self._shards == self._names.index(address.shard))
        at = int(is_it.argmax())
        return [self[n] for n in range(max(at - reach, 0), min(at + reach + 1, len(self)))]


class Shards(RunOutput):
    """A run's output. Memory grows with what is asked for, not with the run."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.require_columns(astuple(replace(self.columns, reference=None)))
        by_file = self.manifest.doc_scope == "file" or self.columns.doc_id is None
        # What an earlier run left may repeat the documents of a renamed input.
        apart = set(self.files if by_file else self.outdated)
        self.scopes = {name: n if name in apart else -1 for n, name in enumerate(self.files)}

    def batches(
        self, shard: str, *names: str | None
    ) -> Iterator[tuple[int, pa.Array, pa.RecordBatch]]:
        """Each batch's first row, its document ids, and these columns of it."""
        file = self.files[shard]
        wanted = list(dict.fromkeys(filter(None, [self.columns.doc_id, *names]))) or ["skip_reason"]
        for start, batch in read_batches(file, wanted):
            yield start, doc_ids(file, batch, self.columns), batch

    def key_of(self, address: Address, doc_id: bytes | None) -> DocumentKey:
        return DocumentKey(self.scopes[address.shard], address if doc_id is None else doc_id)

    def documents(self, keys: Collection[DocumentKey]) -> dict[DocumentKey, DocumentRows]:
        """The rows of those of these documents that exist."""
        names, found = list(self.files), {}
        by_scope: dict[int, list[bytes]] = {}
        for key in keys:
            if isinstance(key.id, Address):
                alone = {"shard": [names.index(key.id.shard)], "row": [key.id.row]}
                found[key] = DocumentRows(names, pa.table(alone))
            else:
                by_scope.setdefault(key.scope, []).append(key.id)
        for scope, ids in by_scope.items():
            if not (tables := list(self._sort_keys(scope, pa.array(ids, pa.large_binary())))):
                continue
            order = [(name, "ascending") for name in ("document", "seq", "shard", "row")]
            table = pa.concat_tables(tables).sort_by(order)
            groups = np.unique(table["document"].to_numpy(), return_index=True, return_counts=True)
            for number, start, count in zip(*groups, strict=True):
                found[DocumentKey(scope, ids[number])] = DocumentRows(
                    names, table.slice(start, count)
                )
        return found

    def _sort_keys(self, scope: int, wanted: pa.Array) -> Iterator[pa.Table]:
        for number, name in enumerate(self.files):
            if self.scopes[name] != scope:
                continue
            notation = self.files[name].seq_notation
            for start, ids, batch in self.batches(name, self.columns.seq):
                documents = pc.index_in(ids, wanted)
                if len(rows := _where(documents.is_valid())):
                    keys = {
                        "document": documents.take(rows),
                        "seq": seqs(batch, self.columns, notation).take(rows),
                        "shard": np.full(len(rows), number, np.int32),
                        "row": rows + start,
                    }
                    yield pa.table(keys)

    def read(
        self, addresses: Iterable[Address]
    ) -> Iterator[tuple[Address, str | None, ReviewLine]]:
        """Each of these lines that exists, with the id of its document."""
        by_shard: dict[str, list[range]] = {}
        for name, row in sorted(set(addresses)):
            if name in self.files and 0 <= row < self.files[name].rows:
                by_shard.setdefault(name, []).append(range(row, row + 1))
        for name, ranges in by_shard.items():
            rows = read_rows(self.files[name], self.columns, ranges)
            for start, batch in read_batches(self.files[name], ["edits"], ranges):
                for number, values in enumerate(batch["edits"].to_pylist(), start):
                    line, edits = rows[number].line, tuple(map(edit_from_values, values))
                    yield (
                        Address(name, number),
                        rows[number].doc_id,
                        ReviewLine(
                            line.source, line.translation, line.speaker, edits, f"row {number}"
                        ),
                    )

    def anchors(self, shard: str, texts: Collection[tuple[str | None, str]]) -> dict[int, Anchor]:
        """By row, the anchor of every line with one of these document ids and translations."""
        wanted = pa.array([text.encode() for _, text in texts], pa.large_binary())
        names = {document for document, _ in texts}
        rows: list[int] = []
        for start, ids, batch in self.batches(shard, self.columns.translation):
            translations = column(batch, self.columns.translation).cast(pa.large_string())
            is_wanted = pc.is_in(translations.view(pa.large_binary()), wanted)
            named = [i for i in pc.unique(ids.filter(is_wanted)).to_pylist() if label(i) in names]
            in_document = pc.is_in(ids, pa.array(named, pa.large_binary()))
            rows += (_where(pc.and_(is_wanted, in_document)) + start).tolist()
        file = self.files[shard]
        ranges = [range(max(row - 1, 0), min(row + 2, file.rows)) for row in rows]
        near = read_rows(file, self.columns, ranges)
        text = {number: row.line.translation for number, row in near.items()}
        candidates = [
            Candidate(
                near[n].doc_id, (n,), near[n].line.source, own, text.get(n - 1), text.get(n + 1)
            )
            for n in rows
            if (own := text[n]) and len(own) <= MAX_LINE_CHARS
        ]
        return {anchor.places[0]: anchor for anchor in anchors_of(candidates)}


def document_name(key: DocumentKey) -> str:
    return label(key.id) or "" if isinstance(key.id, bytes) else "(no id)"


def _where(flags: pa.Array) -> np.ndarray:
    return np.flatnonzero(flags.to_numpy(zero_copy_only=False))
