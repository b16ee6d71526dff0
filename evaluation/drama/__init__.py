"""A keyed drama of 197 cues, on which a user can try a judge. It is model-written and -labelled."""

import json
from collections.abc import Sequence
from pathlib import Path

from ...engine.excerpts import whole
from ...schemas.records import Excerpt, Line, RepairedLine
from ..key_score import KeyedLine, KeyScore, key_score, read_key

PATH = Path(__file__).with_name("drama.jsonl")
# It is one document, so its intervals come from resampling runs of this many cues.
_BLOCK = 10


class Drama:
    def __init__(self) -> None:
        self._rows = [json.loads(line) for line in PATH.read_text("utf-8").splitlines()]

    @property
    def excerpt(self) -> Excerpt:
        lines = [Line(row["source"], row["translation"], row["speaker"]) for row in self._rows]
        return whole(lines, "drama")

    def keyed(self, results: Sequence[RepairedLine]) -> list[KeyedLine]:
        return [
            KeyedLine(
                row["translation"],
                result.repaired,
                read_key(row["key"], row["translation"], str(PATH)),
                number // _BLOCK,
            )
            for number, (row, result) in enumerate(zip(self._rows, results, strict=True))
        ]

    def score(self, results: Sequence[RepairedLine]) -> KeyScore:
        return key_score(self.keyed(results))
