"""The report of a run: totals of all its proposals, and as many documents as a page can hold."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..corpus.compute import pc
from ..schemas.errors import InputError
from ..schemas.messages import counted
from ..schemas.review import REVIEWER
from .apply import read_record
from .context import Address, DocumentKey, Shards, document_name
from .formats import Record
from .page.render import BINS, Histogram, Report, ShownDocument


def run_report(
    shards: Shards, title: str, size: int, seed: int, named: Sequence[str] = ()
) -> Report:
    """Shows up to `size` lines: of the `named` documents, or else of a sample."""
    histogram, edited = _scan_edits(shards, size, seed)
    if named:
        keys = _named(shards, named)
    else:
        keys = _that_fit(shards, list(dict.fromkeys([*edited, *_draw(shards, size, seed)])), size)
    documents = shards.documents(keys)
    for name in set(named) - set(map(document_name, documents)):
        raise InputError(f"{shards.folder.root} has no document {name!r}. Check --document.")

    chosen: dict[DocumentKey, list[Address]] = {}
    room, part = size, ""
    for key in filter(documents.__contains__, keys):
        rows = documents[key]
        if len(rows) > room and (len(rows) <= size or not room):
            break
        # Each seed shows the next stretch of a document that no page can hold.
        first = seed % -(-len(rows) // room) * room
        chosen[key] = [rows[n] for n in range(first, min(first + room, len(rows)))]
        if len(rows) > room:
            part = (
                f" Of {document_name(key)}, which is too long, it has lines {first + 1:,} to "
                f"{first + len(chosen[key]):,} of {len(rows):,}."
            )
            break
        room -= len(rows)

    counts, shown, sample = shards.counts, sum(map(len, chosen.values())), None
    if shown < counts.lines:
        how = "as named" if named else "drawn at random, those with suggestions first"
        sample = (
            f"This page has {len(chosen):,} of the run's {counted(counts.documents, 'document')} "
            f"({shown:,} of {counts.lines:,} lines), {how}.{part} The summary covers all. "
            f"For others, use --sample, --document or a --seed other than {seed}."
        )
    order = {name: number for number, name in enumerate(shards.files)}
    ordered = sorted(chosen.items(), key=lambda item: (order[item[1][0].shard], item[1][0].row))
    record, warnings = read_record(shards), list(shards.warnings())
    if lost := sum(not decision.found for file in record.files for decision in file.decisions):
        warnings.append(f"Left out {counted(lost, 'decision')}, as the line has changed or gone.")
    return Report(title, counts, histogram, _shown(shards, ordered, record), warnings, sample)


def _shown(
    shards: Shards, chosen: Sequence[tuple[DocumentKey, list[Address]]], record: Record
) -> list[ShownDocument]:
    lines, texts = {}, {}
    for address, document, line in shards.read(at for _, rows in chosen for at in rows):
        lines[address] = line
        texts.setdefault(address.shard, set()).add((document, line.translation or ""))
    anchors = {name: shards.anchors(name, wanted) for name, wanted in texts.items()}
    decisions = {
        Address(file.name, decision.line.places[0]): decision
        for file in record.files
        for decision in file.decisions
        if decision.line == anchors.get(file.name, {}).get(decision.line.places[0])
    }
    return [
        ShownDocument(
            document_name(key),
            [
                replace(lines[at], anchor=anchors[at.shard].get(at.row), decision=decisions.get(at))
                for at in rows
            ],
            [at.shard for at in rows],
        )
        for key, rows in chosen
    ]


def _named(shards: Shards, names: Sequence[str]) -> list[DocumentKey]:
    scopes = dict.fromkeys(shards.scopes.values())
    ids = (name.encode(errors="surrogateescape") for name in dict.fromkeys(names))
    return [DocumentKey(scope, doc_id) for doc_id in ids for scope in scopes]


class _Lottery:
    """Keeps the `size` documents of lowest rank. A rank depends on the seed and the id alone."""

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._seed = size, seed
        self._ranks: dict[DocumentKey, bytes] = {}

    def enter(self, keys: Iterable[DocumentKey]) -> None:
        for key in keys:
            self._ranks[key] = hashlib.sha256(repr((self._seed, key.id)).encode()).digest()
        if len(self._ranks) > 4 * self._size:
            self._ranks = {key: self._ranks[key] for key in self.winners()}

    def winners(self) -> list[DocumentKey]:
        return heapq.nsmallest(self._size, self._ranks, key=self._ranks.__getitem__)


def _keys(shards: Shards, name: str, rows: Iterable[int], ids: Iterable) -> set[DocumentKey]:
    return {shards.key_of(Address(name, row), i) for row, i in zip(rows, ids, strict=True)}


def _scan_edits(shards: Shards, size: int, seed: int) -> tuple[Histogram, list[DocumentKey]]:
    """The histogram of all proposals, and a draw from the documents that have some."""
    bars, lottery = np.zeros((2, BINS), np.int64), _Lottery(size, seed)
    for name in shards.files:
        if not shards.footers[name].counts.proposals:
            continue
        for start, ids, batch in shards.batches(name, "edits"):
            edits = batch["edits"].flatten()
            own = pc.and_(
                edits.field("anchor").is_null(), pc.not_equal(edits.field("reason"), REVIEWER)
            )
            rows = pc.list_parent_indices(batch["edits"]).filter(own).to_numpy()
            lottery.enter(_keys(shards, name, (rows + start).tolist(), ids.take(rows).to_pylist()))
            edits = edits.filter(own)
            bins = np.minimum((edits.field("confidence").to_numpy() * BINS).astype(int), BINS - 1)
            applied = pc.equal(edits.field("outcome"), "applied").to_numpy(zero_copy_only=False)
            np.add.at(bars, (applied.astype(int), bins), 1)
    return Histogram(applied=bars[1].tolist(), dropped=bars[0].tolist()), lottery.winners()


def _draw(shards: Shards, size: int, seed: int) -> list[DocumentKey]:
    lottery = _Lottery(size, seed)
    for name, scope in shards.scopes.items():
        for start, ids, _ in shards.batches(name):
            lottery.enter(DocumentKey(scope, i) for i in pc.unique(ids).drop_null().to_pylist())
            alone = np.flatnonzero(ids.is_null().to_numpy(zero_copy_only=False)) + start
            lottery.enter(DocumentKey(scope, Address(name, row)) for row in alone.tolist())
    return lottery.winners()


def _that_fit(shards: Shards, keys: Sequence[DocumentKey], size: int) -> list[DocumentKey]:
    """The first documents, up to and with the one that brings them to `size` lines."""
    lengths = Counter(key for key in keys if isinstance(key.id, Address))
    wanted = set(keys)
    for name, scope in shards.scopes.items():
        for _, ids, _ in shards.batches(name):
            found = pc.value_counts(ids.drop_null())
            pairs = zip(*(found.field(n).to_pylist() for n in (0, 1)), strict=True)
            lengths.update({key: n for i, n in pairs if (key := DocumentKey(scope, i)) in wanted})
    ends = np.cumsum([lengths[key] for key in keys])
    return list(keys[: int(np.searchsorted(ends, size)) + 1])
