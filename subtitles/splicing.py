"""Puts a document's edits into the file that its translation came from."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..schemas.errors import InputError
from ..schemas.records import Edit, RepairedLine, Splice, spliced
from .cues import Cue
from .pairing import Sentence
from .track import Track
from .turns import displayed


class Splicer:
    """`results` is parallel to `sentences`."""

    def __init__(
        self, track: Track, sentences: Sequence[Sentence], results: Sequence[RepairedLine]
    ) -> None:
        self._track = track
        self._applied = self._by_cue(
            splice
            for sentence, result in zip(sentences, results, strict=True)
            for edit in result.edits
            if edit.outcome == "applied"
            for splice in self._in_file(sentence, edit)
        )

    @property
    def cues_changed(self) -> int:
        return len(self._applied)

    def data(self) -> bytes:
        file = self._track.file
        splices = [splice for splices in self._applied.values() for splice in splices]
        data = file.spliced((splice.start, splice.end, splice.text) for splice in splices)
        # An encoding with shift states, such as ISO-2022-JP, can't be cut just anywhere.
        if data[len(file.bom) :].decode(file.encoding, "replace") != spliced(file.text, splices):
            raise InputError(
                f"{self._track.name} can't be edited in {file.encoding}. Save it as UTF-8."
            )
        return data

    def overflow(self, sentence: Sentence, edit: Edit, limit: int) -> int | None:
        """The length of a row that the edit, along with those applied, pushes past `limit`."""
        for cue, own in self._by_cue(self._in_file(sentence, edit)).items():
            others = [splice for splice in self._applied.get(cue, ()) if splice not in own]
            versions = (_row_lengths(cue, splices) for splices in ([], others, [*others, *own]))
            for before, without, after in zip(*versions, strict=False):
                if before <= limit < after and without < after:
                    return after
        return None

    def _in_file(self, sentence: Sentence, edit: Edit) -> Iterator[Splice]:
        """A character at a time, so that tags and entities within a word stay."""
        for splice in edit.splices:
            old = (sentence.line.translation or "")[splice.start : splice.end]
            # One old character must be left to stand for the new ones.
            head = _alike(old[:-1], splice.text)
            tail = _alike(old[head + 1 :][::-1], splice.text[head:][::-1])
            new = splice.text[head : len(splice.text) - tail]
            # A curly apostrophe that the file has only as "&rsquo;" may not be in its encoding.
            new = re.sub(r"[^ -~]", lambda m: m[0] if m[0] in self._track.file.text else "'", new)
            for spans in sentence.places[splice.start + head : splice.end - tail]:
                yield from (Splice(start, end, new) for start, end in spans)
                new = ""

    def _by_cue(self, splices: Iterable[Splice]) -> dict[Cue, list[Splice]]:
        cues, found = self._track.cues, defaultdict(list)
        for splice in splices:
            found[cues[bisect_right(cues, splice.start, key=lambda cue: cue.at) - 1]].append(splice)
        return found


def _alike(one: str, other: str) -> int:
    """How many characters both begin with."""
    return sum(one[: n + 1] == other[: n + 1] for n in range(min(len(one), len(other))))


def _row_lengths(cue: Cue, splices: Iterable[Splice]) -> list[int]:
    own = [Splice(splice.start - cue.at, splice.end - cue.at, splice.text) for splice in splices]
    return [len(row) for row in displayed(spliced(cue.text, own))]
