"""Applies decisions to a run's shards, from the proposals that they store."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..corpus import storage
from ..corpus.compute import pc
from ..corpus.rows import InputFile, read_batches
from ..corpus.run_folder.writer import mark_success, write_shard
from ..engine.counting import count_line
from ..schemas.arrow import output_table
from ..schemas.errors import InputError
from ..schemas.messages import listed
from ..schemas.records import RepairedLine
from ..schemas.review import ACCEPTED, CONFIRMED, REJECTED, Decisions, as_proposed, repaired_text
from ..schemas.run_folder import STATS, SUCCESS, Counts
from .context import Shards
from .proposals import Address, Revision, revisions

MAX_DECISIONS_BYTES = 32 << 20


def read_decisions(argument: str) -> Decisions:
    path = storage.normalised(argument)
    with storage.reading(argument), storage.open_file(path) as file:
        data = file.read(MAX_DECISIONS_BYTES + 1)
    if len(data) > MAX_DECISIONS_BYTES:
        raise InputError(
            f"{argument} is larger than a decisions file can be, {MAX_DECISIONS_BYTES >> 20} MB. "
            "Give the file that the report's Save button wrote."
        )
    return Decisions.from_bytes(data, argument)


def apply_decisions(shards: Shards, decisions: Decisions, path: str) -> dict[Address, Revision]:
    """Returns the lines that changed. Checks all of the file before it writes anything."""
    if any(file.proposals is not None for file in decisions.files):
        raise InputError(
            f"{path} was saved from a report on subtitles. Give it to `pronoun-repair subtitles`."
        )
    _check_finished(shards)
    held = {(name, footer.fingerprint) for name, footer in shards.footers.items()}
    others = [file for file in decisions.files if (file.name, file.fingerprint) not in held]
    # A shard that was made again does no harm unless something in it is decided.
    if any(file.decisions for file in others) or 0 < len(others) == len(decisions.files):
        raise InputError(
            f"{path} was made for another run, or {listed([file.name for file in others])} in "
            f"{shards.folder.root} has been made again since. Write the report again, load the "
            "file there to keep the decisions that still fit, and save it."
        )
    entries = [(Address(f.name, e.line), e) for f in decisions.files for e in f.decisions]
    around = shards.surroundings({address for address, _ in entries})
    revised = revisions(((at, entry, around.get(at)) for at, entry in entries), path)
    _store(shards, revised)
    return revised


def reset_decisions(shards: Shards) -> dict[Address, Revision]:
    """Takes back every decision. Returns the lines that changed."""
    _check_finished(shards)
    chosen = set()
    for name, file in shards.files.items():
        for start, batch in read_batches(file, ["edits"]):
            reasons = batch["edits"].flatten().field("reason")
            rows = pc.list_parent_indices(batch["edits"]).filter(
                pc.match_substring_regex(reasons, f"^({ACCEPTED}|{REJECTED}|{CONFIRMED})")
            )
            chosen |= {Address(name, start + row) for row in rows.to_pylist()}
    revised = {}
    for address, _, line in shards.read(chosen):
        revised[address] = Revision(line, replace(line, edits=tuple(map(as_proposed, line.edits))))
    _store(shards, revised)
    return revised


def _check_finished(shards: Shards) -> None:
    if (lost := shards.lost) or not shards.folder.has(STATS):
        problem = f"lacks a readable {listed(lost)}" if lost else "is unfinished"
        raise InputError(
            f"The run in {shards.folder.root} {problem}. Repeat its command to complete it first."
        )


def _store(shards: Shards, revised: Mapping[Address, Revision]) -> None:
    """Without `_SUCCESS` until all is written, so a second try finishes what a first one left."""
    folder, stats = shards.folder, shards.folder.stats()
    by_shard: dict[str, dict[int, Revision]] = {}
    for (name, row), revision in revised.items():
        by_shard.setdefault(name, {})[row] = revision
    if by_shard:
        folder.delete(SUCCESS)
    try:
        for name, rows in by_shard.items():
            _rewrite(shards, name, rows)
    finally:
        counts = Counts.total(footer.counts for footer in folder.footers().values())
        if (current := stats.model_copy(update=dict(counts))) != stats:
            folder.write(STATS, current.to_bytes())
    if not stats.failures and not folder.has(SUCCESS):
        mark_success(folder)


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
            new = output_table(
                [RepairedLine(repaired_text(x.translation or "", x.edits), x.edits) for x in lines]
            )
            order = np.arange(len(batch))
            order[np.array(here) - start] = np.arange(len(here)) + len(batch)
            for column in "repaired", "edits":
                field = table.field(column)
                values = pa.chunked_array([batch[column], *new[column].cast(field.type).chunks])
                table = table.set_column(
                    table.column_names.index(column), field, values.take(order)
                )
        yield table
