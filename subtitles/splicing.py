"""Puts a document's edits into the file that its translation came from."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from ..schemas.errors import InputError
from ..schemas.records import Edit, RepairedLine, Splice, spliced
from .cues import Cue, clock, parse
from .pairing import Sentence
from .track import Track
from .turns import Span, displayed


class Splicer:
    """`results` is parallel to `sentences`."""

    def __init__(
        self, track: Track, sentences: Sequence[Sentence], results: Sequence[RepairedLine]
    ) -> None:
        self.track = track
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
        file, name = self.track.file, self.track.name
        for cue, splices in self._applied.items():
            try:
                "".join(splice.text for splice in splices).encode(file.encoding)
            except UnicodeEncodeError as error:
                raise InputError(
                    f"{name} is in {file.encoding}, which has no {error.object[error.start]!r} for "
                    f"the cue at {clock(cue.start)}. Save the file as UTF-8, or retype that line."
                ) from error
        data = file.spliced((s.start, s.end, s.text) for s in self._splices)
        # An encoding with shift states, such as ISO-2022-JP, can't be cut just anywhere.
        if data[len(file.bom) :].decode(file.encoding, "replace") != self._text:
            raise InputError(f"{name} can't be edited in {file.encoding}. Save it as UTF-8.")
        return data

    def cues(self) -> list[Cue]:
        """Those of the new file. Refuses a retyped line that would read as a cue of its own."""
        cure = "A retyped line looks like a cue's timing. Give it other words"
        try:
            _, cues = parse(self._text, self.track.name)
        except InputError as error:
            raise InputError(f"{self.track.name} can't take the decisions. {cure}.") from error
        if [(c.start, c.end) for c in cues] != [(c.start, c.end) for c in self.track.cues]:
            raise InputError(f"{self.track.name} can't take the decisions. {cure}.")
        return cues

    def overflow(self, sentence: Sentence, edit: Edit, limit: int) -> int | None:
        """The length of a row that the edit, along with those applied, pushes past `limit`."""
        for cue, own in self._by_cue(self._in_file(sentence, edit)).items():
            others = [splice for splice in self._applied.get(cue, ()) if splice not in own]
            versions = (_row_lengths(cue, splices) for splices in ([], others, [*others, *own]))
            for before, without, after in zip(*versions, strict=False):
                if before <= limit < after and without < after:
                    return after
        return None

    @property
    def _splices(self) -> list[Splice]:
        return [splice for splices in self._applied.values() for splice in splices]

    @cached_property
    def _text(self) -> str:
        text, pieces, position = self.track.file.text, [], 0
        for splice in sorted(self._splices, key=lambda splice: (splice.start, splice.end)):
            pieces += text[position : splice.start], splice.text
            position = splice.end
        return "".join([*pieces, text[position:]])

    def _in_file(self, sentence: Sentence, edit: Edit) -> Iterator[Splice]:
        """A character at a time, so that tags and entities within a word stay."""
        text, places = sentence.line.translation or "", sentence.places
        for splice in edit.splices:
            old = text[splice.start : splice.end]
            # One old character must be left to stand for the new ones.
            head = _alike(old[:-1], splice.text)
            tail = _alike(old[head + 1 :][::-1], splice.text[head:][::-1])
            new = self._spelt(splice.text[head : len(splice.text) - tail])
            for at in range(splice.start + head, splice.end - tail):
                if not text[at].isspace() or self._is_blank(places[at]):
                    yield from (Splice(start, end, new) for start, end in places[at])
                    new = ""
            # What replaces nothing goes after the character before it in its cue, if there is one.
            if new and (at := splice.start + head) and places[at - 1]:
                yield from (Splice(end, end, new) for _, end in places[at - 1])
            elif new:
                yield from (Splice(start, start, new) for start, _ in places[splice.start])

    def _is_blank(self, spans: Sequence[Span]) -> bool:
        """False for a space that stands for a hidden caption, which must stay."""
        return not any("".join(displayed(self.track.file.text[a:b])) for a, b in spans)

    def _spelt(self, text: str) -> str:
        """As the file must have it."""
        original = self.track.file.text
        if "’" in text and "’" not in original:
            # The file may have it only as "&rsquo;", and its encoding may lack it.
            text = text.replace("’", "'")
        if self.track.format == "WebVTT":
            text = html.escape(text, quote=False)
        if "\n" not in text:
            return text
        line_end = re.search(r"\r*\n|\r|$", original)
        return text.replace(
            "\n", "\\N" if self.track.format == "ASS" else (line_end and line_end[0]) or "\n"
        )

    def _by_cue(self, splices: Iterable[Splice]) -> dict[Cue, list[Splice]]:
        found = defaultdict(list)
        for splice in splices:
            found[self.track.cues[_cue_index(self.track, splice.start)]].append(splice)
        return found


def cue_indices(track: Track, sentence: Sentence) -> list[int]:
    """Which of the track's cues holds each part of the sentence."""
    pairs = pairwise([(), *sentence.places])
    return [_cue_index(track, spans[0][0]) for before, spans in pairs if spans and not before]


def _cue_index(track: Track, offset: int) -> int:
    return bisect_right(track.cues, offset, key=lambda cue: cue.at) - 1


def _alike(one: str, other: str) -> int:
    """How many characters both begin with."""
    return sum(one[: n + 1] == other[: n + 1] for n in range(min(len(one), len(other))))


def _row_lengths(cue: Cue, splices: Iterable[Splice]) -> list[int]:
    own = [Splice(splice.start - cue.at, splice.end - cue.at, splice.text) for splice in splices]
    return [len(row) for row in displayed(spliced(cue.text, own))]
