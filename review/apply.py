"""Applies decisions to a run's shards.

The record is written first and the shards follow from it, so a shard that is made again, or that
an interrupted review did not reach, gets its decisions back.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..corpus import storage
from ..corpus.compute import pc
from ..corpus.rows import InputFile, read_batches
from ..corpus.run_folder.folder import RunFolder
from ..corpus.run_folder.writer import mark_success, write_shard
from ..engine.counting import count_line
from ..schemas.arrow import output_table
from ..schemas.errors import InputError
from ..schemas.messages import counted, listed, notify
from ..schemas.records import RepairedLine
from ..schemas.review import ACCEPTED, CONFIRMED, REJECTED, REVIEWER
from ..schemas.run_folder import MANIFEST, STATS, SUCCESS, Counts, Footer
from ..schemas.settings import MAX_SENTENCE_LINES
from . import version1
from .anchors import Finder
from .context import Address, Shards
from .formats import Decision, Decisions, DecisionsV1, Kept, Record, RecordedFile, parse_record
from .ledger import Ledger
from .lines import ReviewLine, edits_for

RECORD = "_review.json"


class Revision(NamedTuple):
    before: ReviewLine
    after: ReviewLine


def read_record(shards: Shards) -> Record:
    """A folder that was reviewed before there were records has its decisions only in its shards."""
    path = shards.folder.path(RECORD)
    if shards.folder.has(RECORD):
        with storage.reading(path):
            return parse_record(storage.read_bytes(path), path)
    wordings = {at: line.wording for at, _, line in shards.read(_decided_rows(shards))}
    return Record(
        files=[
            RecordedFile(name=name, decisions=[Kept(**dict(decision)) for decision in decisions])
            for name, decisions in _undated(shards, wordings).items()
        ]
    )


def apply_decisions(
    shards: Shards, files: Mapping[str, Decisions | DecisionsV1], reset: bool = False
) -> dict[Address, Revision]:
    """Returns the lines that changed. `files` are by path, and are all checked before any write.

    `reset` first takes back every decision that has been applied.
    """
    _check_finished(shards)
    added = {path: _by_shard(shards, file, path) for path, file in files.items()}
    record = read_record(shards)
    ledgers = _ledgers(shards, record, added.values())
    if reset:
        record = Record()
        for ledger in ledgers.values():
            ledger.reset()
    for path, by_shard in added.items():
        found = sum(ledgers[name].add(some) for name, some in by_shard.items())
        if by_shard and not found:
            raise _other_run(shards, path)
    revised = _revisions(shards, ledgers, _decided_rows(shards) if reset else ())
    if revised:
        shards.folder.delete(SUCCESS)
    _store(shards, record, ledgers, revised)
    if not shards.folder.stats().failures and not shards.folder.has(SUCCESS):
        mark_success(shards.folder)
    return revised


def keep_decisions(folder: RunFolder, footers: Mapping[str, Footer]) -> None:
    """Makes sure that the record has every decision, before a run replaces shards."""
    if folder.has(RECORD) or not folder.has(MANIFEST):
        return
    kept = sum(footer.counts.decisions for footer in footers.values())
    if folder.has(STATS) and (lost := folder.stats().decisions - kept) > 0:
        notify(
            f"warning: A reviewer's {counted(lost, 'decision')} went with a missing or damaged "
            "shard. After this run, apply the saved file again with `report --decisions`."
        )
    if kept:
        folder.write(RECORD, read_record(Shards(folder.root)).to_bytes())


def restore_decisions(folder: RunFolder) -> None:
    """Gives the shards of a run that has just written its statistics their recorded decisions."""
    if folder.has(RECORD):
        shards = Shards(folder.root)
        record = read_record(shards)
        ledgers = _ledgers(shards, record)
        _store(shards, record, ledgers, _revisions(shards, ledgers))


def _check_finished(shards: Shards) -> None:
    if (lost := shards.lost) or not shards.folder.has(STATS):
        problem = f"lacks a readable {listed(lost)}" if lost else "is unfinished"
        raise InputError(
            f"The run in {shards.folder.root} {problem}. Repeat its command to complete it first."
        )


def _other_run(shards: Shards, path: str) -> InputError:
    return InputError(
        f"{path} was made for another run than {shards.folder.root}, or every line that it decides "
        "has changed since. Check both names."
    )


def _by_shard(
    shards: Shards, file: Decisions | DecisionsV1, path: str
) -> dict[str, list[Decision]]:
    if file.for_subtitles:
        raise InputError(
            f"{path} was saved from a report on subtitles. Give it to `pronoun-repair subtitles`."
        )
    if isinstance(file, Decisions):
        return {item.name: item.decisions for item in file.files if item.decisions}

    entries = [(entry, Address(f.name, entry.line)) for f in file.files for entry in f.decisions]
    homes = shards.read(at for _, at in entries)
    keys = {at: shards.key_of(at, None if doc is None else doc.encode()) for at, doc, _ in homes}
    documents = shards.documents(set(keys.values()))
    near = {at: documents[key].around(at, MAX_SENTENCE_LINES) for at, key in keys.items()}
    lines = {at: line for at, _, line in shards.read(at for some in near.values() for at in some)}
    stretches = [(entry, at, near.get(at, [])) for entry, at in entries]
    wordings, unfit = version1.wordings(stretches, lines, path)
    if unfit and not wordings:
        raise _other_run(shards, path)
    if unfit:
        notify(
            f"warning: {path}: left out {counted(unfit, 'decision')} on edits that have changed."
        )
    return _undated(shards, wordings)


def _undated(shards: Shards, wordings: Mapping[Address, str | None]) -> dict[str, list[Decision]]:
    texts: dict[str, set[tuple[str | None, str]]] = {}
    for at, document, line in shards.read(wordings):
        texts.setdefault(at.shard, set()).add((document, line.translation or ""))
    return {
        name: [
            Decision(line=anchor, text=wordings[Address(name, row)], at=None)
            for row, anchor in shards.anchors(name, wanted).items()
            if (name, row) in wordings
        ]
        for name, wanted in texts.items()
    }


def _decided_rows(shards: Shards) -> Iterator[Address]:
    pattern = f"^({ACCEPTED}|{REJECTED}|{CONFIRMED}|{REVIEWER})"
    # A shard may hold just the second line of a decided sentence, and then counts no decision.
    for name, file in shards.files.items() if shards.counts.decisions else ():
        for start, batch in read_batches(file, ["edits"]):
            is_decided = pc.match_substring_regex(batch["edits"].flatten().field("reason"), pattern)
            rows = pc.list_parent_indices(batch["edits"]).filter(is_decided)
            yield from (Address(name, start + row) for row in rows.to_pylist())


def _ledgers(
    shards: Shards, record: Record, added: Iterable[Mapping[str, Sequence[Decision]]] = ()
) -> dict[str, Ledger]:
    """One for each shard that has decisions, or is about to."""
    recorded = {file.name: file.decisions for file in record.files}
    texts: dict[str, set[tuple[str | None, str]]] = {}
    for by_shard in recorded, *added:
        for name, decisions in by_shard.items():
            texts.setdefault(name, set()).update(
                (decision.line.document, decision.line.translation) for decision in decisions
            )
    return {
        name: Ledger(
            name,
            Finder(shards.anchors(name, wanted) if name in shards.files else {}),
            recorded.get(name, ()),
        )
        for name, wanted in texts.items()
    }


def _revisions(
    shards: Shards, ledgers: Mapping[str, Ledger], others: Iterable[Address] = ()
) -> dict[Address, Revision]:
    rows = [Address(name, row) for name, ledger in ledgers.items() for row in ledger.placed]
    revised = {}
    for at, _, line in shards.read([*rows, *others]):
        wording = ledgers[at.shard].wording(at.row) if at.shard in ledgers else None
        if (edits := edits_for(line.translation or "", line.edits, wording)) != line.edits:
            revised[at] = Revision(line, replace(line, edits=edits))
    return revised


def _store(
    shards: Shards, old: Record, ledgers: Mapping[str, Ledger], revised: Mapping[Address, Revision]
) -> None:
    folder, stats = shards.folder, shards.folder.stats()
    files = [RecordedFile(name=name, decisions=item.decisions) for name, item in ledgers.items()]
    if (record := Record(files=files)) != old or not folder.has(RECORD):
        folder.write(RECORD, record.to_bytes())
    notify(*(f"warning: {text}" for ledger in ledgers.values() for text in ledger.warnings))
    by_shard: dict[str, dict[int, Revision]] = {}
    for (name, row), revision in revised.items():
        by_shard.setdefault(name, {})[row] = revision
    try:
        for name, rows in by_shard.items():
            _rewrite(shards, name, rows)
    finally:
        counts = Counts.total(footer.counts for footer in folder.footers().values())
        if (current := stats.model_copy(update=dict(counts))) != stats:
            folder.write(STATS, current.to_bytes())


def _rewrite(shards: Shards, name: str, rows: Mapping[int, Revision]) -> None:
    """The fingerprint stays, so the next run leaves the shard alone."""
    footer = shards.footers[name].model_copy(deep=True)
    for before, after in rows.values():
        count_line(footer.counts, before.translation, before.edits, -1)
        count_line(footer.counts, after.translation, after.edits)
    file = shards.files[name]
    write_shard(shards.folder, name, shards.schemas[name], _revised_batches(file, rows), footer)


def _revised_batches(file: InputFile, rows: Mapping[int, Revision]) -> Iterator[pa.Table]:
    numbers = sorted(rows)
    for start, batch in read_batches(file):
        table = pa.table(batch)
        if here := numbers[bisect_left(numbers, start) : bisect_left(numbers, start + len(batch))]:
            lines = [rows[number].after for number in here]
            new = output_table([RepairedLine(line.wording, line.edits) for line in lines])
            order = np.arange(len(batch))
            order[np.array(here) - start] = np.arange(len(here)) + len(batch)
            for column in "repaired", "edits":
                field = table.field(column)
                values = pa.chunked_array([batch[column], *new[column].cast(field.type).chunks])
                table = table.set_column(
                    table.column_names.index(column), field, values.take(order)
                )
        yield table
