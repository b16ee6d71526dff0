"""The report of a run: totals of all its proposals, and a list of as many as a page can hold."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..corpus.compute import pc
from ..corpus.rows import read_batches
from ..schemas.review import ACCEPTED, REJECTED, ReviewedFile
from .context import Shards
from .page.render import BINS, Histogram, Report
from .proposals import Address, Proposal

# The sample is the proposals with the lowest random rank. `applied` is what the run did, so that
# applying decisions leaves the sample as it is.
_DRAWN = np.dtype([("rank", "u8"), ("file", "i4"), ("row", "i8"), ("edit", "i4"), ("applied", "?")])


def run_report(shards: Shards, title: str, command: Sequence[str], size: int, seed: int) -> Report:
    histogram = np.zeros((2, BINS), np.int64)
    # Dropped proposals, then applied ones.
    kept, totals = [np.empty(0, _DRAWN)] * 2, [0, 0]
    for drawn, is_applied, confidence in _scan(shards, seed):
        bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
        np.add.at(histogram, (is_applied.astype(int), bins), 1)
        for kind in 0, 1:
            more = drawn[drawn["applied"] == kind]
            totals[kind] += len(more)
            if len(kept[kind]) == size:
                more = more[more["rank"] < kept[kind]["rank"][-1]]
            both = np.concatenate([kept[kind], more])
            kept[kind] = both[np.argsort(both["rank"], kind="stable")[:size]]

    # Each kind has half of the page, and what the other can't fill.
    dropped = kept[0][: max(size // 2, size - totals[1])]
    applied = kept[1][: size - len(dropped)]
    sample = None
    if sum(totals) > size:
        sample = (
            f"The list is a random sample: {len(applied):,} of the {totals[1]:,} edits that the "
            f"run applied, and {len(dropped):,} of the {totals[0]:,} that it dropped. The totals "
            f"and charts cover all. A --seed other than {seed} draws another sample."
        )

    names = list(shards.files)
    chosen: dict[Address, list[int]] = {}
    for _, file, row, edit, _ in np.concatenate([dropped, applied]).tolist():
        chosen.setdefault(Address(names[file], row), []).append(edit)
    proposals = [
        Proposal(around, number)
        for address, around in shards.surroundings(chosen).items()
        for number in sorted(chosen[address])
    ]
    sampled = {address.file for address in chosen}
    files = [
        ReviewedFile(name=name, fingerprint=shards.footers[name].fingerprint, decisions=[])
        for name in names
        if name in sampled
    ]
    bars = Histogram(applied=histogram[1].tolist(), dropped=histogram[0].tolist())
    return Report(
        title, command, shards.counts, bars, files, proposals, list(shards.warnings()), sample
    )


def _scan(shards: Shards, seed: int) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """For each batch's proposals: their ranks, whether they are applied now, and confidences."""
    for position, (name, file) in enumerate(shards.files.items()):
        if not shards.footers[name].counts.proposals:
            continue
        salt = np.uint64(zlib.crc32(f"{seed}/{name}".encode()) << 32)
        for start, batch in read_batches(file, ["edits"]):
            edits: pa.StructArray = batch["edits"].flatten()
            rows = pc.list_parent_indices(batch["edits"]).to_numpy() + start
            numbers = np.arange(len(rows)) - np.searchsorted(rows, rows)
            is_applied = _flags(pc.equal(edits.field("outcome"), "applied"))
            overruled = pc.match_substring_regex(edits.field("reason"), f"^({ACCEPTED}|{REJECTED})")
            drawn = np.empty(len(rows), _DRAWN)
            drawn["rank"] = _mixed(_mixed(rows.astype("u8") ^ salt) + numbers.astype("u8"))
            drawn["file"], drawn["row"], drawn["edit"] = position, rows, numbers
            drawn["applied"] = is_applied ^ _flags(overruled)
            own = _flags(edits.field("anchor").is_null())
            yield drawn[own], is_applied[own], edits.field("confidence").to_numpy()[own]


def _flags(values: pa.Array) -> NDArray[np.bool_]:
    return values.to_numpy(zero_copy_only=False)


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 hash. A rank depends on its place alone, so other shards can't change it."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values ^ (values >> np.uint64(31))
