"""Finished work that is not in a shard yet: the results of a few rows, under `_parts/`.

A part's name is `FINGERPRINT/KIND-PLACE-LINES`, so one that exists is never made again. The
fingerprint covers the format's version.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import pyarrow as pa

from ...engine.counting import count_edits
from ...schemas.arrow import OUTPUT_SCHEMA, edit_from_values, output_values
from ...schemas.records import Excerpt, RepairedLine
from ...schemas.run_folder import Counts
from ..compute import pc

# together: the rows of one unit whose documents lie together.
# gathered: consecutive lines of scattered documents, from any files.
# returned: the other rows of one unit, copied out of gathered parts.
Kind = Literal["together", "gathered", "returned"]

# `repaired` is null unless the line changed. A shard takes the rest from the input's own bytes.
PART_SCHEMA = pa.schema(
    [
        ("file", pa.string()),
        ("row", pa.int64()),
        *OUTPUT_SCHEMA,
        ("slots", pa.int32()),
        ("opens_document", pa.bool_()),
    ]
)


class Origin(NamedTuple):
    file: str
    row: int
    translation: str | None
    opens_document: bool


def part_name(fingerprint: str, kind: Kind, place: int | str, lines: int) -> str:
    return f"{fingerprint}/{kind}-{place}-{lines}"


def lines_repaired(names: Iterable[str], fingerprints: frozenset[str]) -> int:
    """How many lines the parts with these fingerprints hold, each line counted once."""
    total = 0
    for name in names:
        fingerprint, _, rest = name.partition("/")
        if fingerprint in fingerprints and rest.startswith(("together-", "gathered-")):
            total += int(rest.rpartition("-")[2])
    return total


def origins(excerpt: Excerpt, places: Iterable[tuple[str, int]]) -> list[Origin]:
    """`places` holds the file and row of each of the excerpt's lines."""
    return [
        Origin(file, row, line.translation, index == 0 and not excerpt.before)
        for index, ((file, row), line) in enumerate(zip(places, excerpt.lines, strict=True))
    ]


def part_rows(origins: Sequence[Origin], lines: Sequence[RepairedLine]) -> pa.Table:
    pairs = list(zip(origins, lines, strict=True))
    columns = {
        "file": [origin.file for origin in origins],
        "row": [origin.row for origin in origins],
        "repaired": [
            None if new.repaired == old.translation else new.repaired for old, new in pairs
        ],
        "edits": [output_values(line)["edits"] if line.edits else [] for line in lines],
        "skip_reason": [line.skip_reason for line in lines],
        "slots": [line.slots for line in lines],
        "opens_document": [origin.opens_document for origin in origins],
    }
    return pa.table(columns, schema=PART_SCHEMA)


def count_rows(results: pa.Table) -> Counts:
    """The statistics of rows of parts. Beam's metrics would count a retry twice."""
    counts = Counts(
        documents=pc.sum(results["opens_document"], min_count=0).as_py(),
        lines=len(results),
        lines_changed=len(results) - results["repaired"].null_count,
        slots=pc.sum(results["slots"], min_count=0).as_py(),
        skipped=Counter(results["skip_reason"].drop_null().to_pylist()),
    )
    count_edits(counts, map(edit_from_values, pc.list_flatten(results["edits"]).to_pylist()))
    return counts
