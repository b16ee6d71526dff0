"""The list of changes for a client, as CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import BinaryIO

import pyarrow as pa

from ..corpus.compute import pc
from ..corpus.formats.fields import column
from ..corpus.writers import write_sheet
from ..schemas.review import is_decided
from ..subtitles.cues import clock
from .apply import read_record
from .context import Address, Shards
from .formats import Decision
from .lines import CUE_BREAK, ReviewLine

_REST = ["source", "before", "after", "decided by"]
_BATCH_ROWS = 1 << 16


def write_subtitle_changes(file: BinaryIO, episodes: Mapping[str, Sequence[ReviewLine]]) -> None:
    """A row for each cue whose words differ from the translation's."""
    rows = (
        [name, cue.number, clock(cue.start), line.source, old, new, _who(line, line.decision)]
        for name, lines in episodes.items()
        for line in lines
        for cue, old, new in zip(
            line.cues,
            (line.translation or "").split(CUE_BREAK),
            line.wording.split(CUE_BREAK),
            strict=True,
        )
        if old != new
    )
    _write(file, ["file", "cue", "time", *_REST], rows)


def write_run_changes(file: BinaryIO, shards: Shards) -> None:
    """A row for each changed line of the whole run."""
    decisions = {
        Address(item.name, decision.line.places[0]): decision
        for item in read_record(shards).files
        for decision in item.decisions
        if decision.found
    }
    rows = (
        [at.shard, doc, at.row, x.source, x.translation, x.wording, _who(x, decisions.get(at))]
        for some in _batched(_changed(shards))
        for at, doc, x in shards.read(some)
    )
    _write(file, ["file", "document", "row", *_REST], rows)


def _changed(shards: Shards) -> Iterator[Address]:
    name = shards.columns.translation
    for shard in shards.files:
        if shards.footers[shard].counts.lines_changed:
            for start, _, batch in shards.batches(shard, name, "repaired"):
                differs = pc.not_equal(column(batch, name).cast(pa.string()), batch["repaired"])
                rows = pc.indices_nonzero(differs).to_pylist()
                yield from (Address(shard, start + row) for row in rows)


def _who(line: ReviewLine, decision: Decision | None) -> str:
    if any(map(is_decided, line.edits)):
        return (decision and decision.by) or "reviewer"
    reasons = {edit.reason for edit in line.edits if edit.outcome == "applied"}
    return "pronoun-repair (cast)" if reasons == {"cast"} else "pronoun-repair"


def _write(file: BinaryIO, names: list[str], rows: Iterable[Sequence[object]]) -> None:
    columns = (map(list, zip(*some, strict=True)) for some in _batched(rows))
    write_sheet(file, ",", names, (pa.record_batch(list(some), names) for some in columns))


def _batched(items: Iterable) -> Iterator[list]:
    items = iter(items)
    while some := list(islice(items, _BATCH_ROWS)):
        yield some
