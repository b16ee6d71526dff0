"""A subtitle file under review: its lines, the latest repair of them, and the decisions on them."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from ..schemas.digests import digest
from ..schemas.messages import counted
from ..schemas.records import Edit, RepairedLine, Splice, spliced
from ..subtitles.captions import captions
from ..subtitles.cues import clock
from ..subtitles.episode import Episode
from ..subtitles.pairing import Sentence
from ..subtitles.splicing import cue_indices
from . import version1
from .anchors import Candidate, Finder, anchors_of, short_digest
from .formats import (
    DecidedFile,
    DecidedFileV1,
    Decision,
    Decisions,
    DecisionsV1,
    EditedLine,
    Kept,
    RecordedFile,
    Repair,
)
from .ledger import Ledger, age
from .lines import CUE_BREAK, CueTime, ReviewLine, edits_for

_SKETCH_CUES = 32
_File = TypeVar("_File", DecidedFile, RecordedFile)


def _transcript(episode: Episode) -> tuple[list[Sentence], list[ReviewLine]]:
    """The episode's sentences and captions in order, and a line without edits for each."""
    cues, lines = episode.translation.cues, []
    speech = set(map(id, episode.sentences))
    sentences = list(
        heapq.merge(episode.sentences, captions(episode), key=lambda s: (s.start, s.places[0]))
    )
    for sentence in sentences:
        breaks = [Splice(n, n + 1, CUE_BREAK) for n, at in enumerate(sentence.places) if not at]
        line, indices = sentence.line, cue_indices(episode.translation, sentence)
        text = spliced(line.translation or "", breaks)
        times = tuple(CueTime(index + 1, cues[index].start, cues[index].end) for index in indices)
        shown = ReviewLine(line.source, text, line.speaker, (), clock(sentence.start), times)
        lines.append(replace(shown, is_caption=id(sentence) not in speech))
    texts = [None, *(line.translation for line in lines), None]
    candidates = [
        Candidate(None, _starts(line), line.source, line.translation or "", texts[n], texts[n + 2])
        for n, line in enumerate(lines)
    ]
    anchors = anchors_of(candidates)
    return sentences, [replace(x, anchor=a) for x, a in zip(lines, anchors, strict=True)]


class EpisodeReview:
    """`recorded` is what the record beside the output holds, perhaps also of other translations.

    `sentences` is parallel to `lines`.
    """

    def __init__(self, name: str, episode: Episode, recorded: Sequence[RecordedFile]) -> None:
        self.name = name
        self.sentences, self._lines = _transcript(episode)
        # The numbers of the lines that a repair reads.
        self._spoken = [n for n, line in enumerate(self._lines) if not line.is_caption]
        self._anchors = {n: line.anchor for n, line in enumerate(self._lines) if line.anchor}
        self._finder = Finder(self._anchors)
        texts = [self._lines[number].translation for number in self._spoken]
        self._fingerprint = digest(texts)
        self._cues = {short_digest(part) for text in texts for part in _parts(text)}
        self._notes: list[str] = []
        own = self._own(recorded)
        self._others = [file for file in recorded if file is not own]
        self.repair: Repair | None = None
        self._take_repair(own and own.repair)
        self._ledger = Ledger(name, self._finder, own.decisions if own else (), self._by_cue)

    @property
    def lines(self) -> list[ReviewLine]:
        """With their edits as they are decided."""
        return [self._line(number, self._ledger) for number in range(len(self._lines))]

    @property
    def recorded(self) -> list[RecordedFile]:
        own = RecordedFile(name=self.name, decisions=self._ledger.decisions, repair=self.repair)
        return [own, *(file for file in self._others if file.decisions)]

    @property
    def warnings(self) -> Iterator[str]:
        if self.repair and self.repair.fingerprint != self._fingerprint:
            yield (
                f"{self.name} has changed since it was repaired, so its new lines are as the "
                "translator left them. To repair them too, run the command without --decisions. "
                "Your decisions stay."
            )
        yield from (*self._notes, *self._ledger.warnings)

    def repaired(self, results: Sequence[RepairedLine]) -> None:
        edits = {place: result.edits for place, result in enumerate(results) if result.edits}
        self.repair = None
        self._take_repair(self._repair(datetime.now(UTC), edits))

    def reset(self) -> None:
        self._ledger.reset()

    def add(self, decisions: Decisions | DecisionsV1, path: str, others: Collection[str]) -> bool:
        """Whether the file covers this episode. `others` name the episodes given with it."""
        files = [
            self._from_version1(file, path) if isinstance(file, DecidedFileV1) else file
            for file in decisions.files
            if file.name == self.name or file.name not in others
        ]
        if own := self._own([file for file in files if file]):
            self._take_repair(own.repair)
            self._ledger.add(own.decisions)
        return own is not None

    def adopt(self, corrected: Episode, cues: Collection[int], by: str, at: datetime) -> int:
        """Takes the words of these cues of a corrected output as decisions. Returns how many.

        `cues` count from 1. One is left out if its times or its number of speakers have changed.
        """
        theirs = _by_time(_transcript(corrected)[1])
        lines, wordings = self.lines, {}
        for time, ours in _by_time(lines).items():
            if len(theirs.get(time, ())) != len(ours):
                continue
            for (number, part, _, old), (_, _, cue, new) in zip(ours, theirs[time], strict=True):
                if cue in cues and new != old:
                    wordings.setdefault(number, _parts(lines[number].wording))[part] = new
        for number, parts in wordings.items():
            old = self._ledger.placed.get(number)
            when = max(at, age(old and old.at) + timedelta(milliseconds=1))
            text = CUE_BREAK.join(parts)
            self._ledger.add([Decision(line=self._anchors[number], text=text, by=by, at=when)])
        return len(wordings)

    def _line(self, number: int, ledger: Ledger) -> ReviewLine:
        line, proposed = self._lines[number], self._edits.get(number, ())
        edits = edits_for(line.translation or "", proposed, ledger.wording(number))
        return replace(line, edits=edits, decision=ledger.placed.get(number))

    def _repair(self, at: datetime | None, edits: Mapping[int, Sequence[Edit]]) -> Repair:
        """`edits` count lines as a repair does, without the captions."""

        def renumbered(edit: Edit, place: int) -> Edit:
            if edit.anchor is None or not 0 <= place + edit.anchor[0] < len(self._spoken):
                return edit
            distance = self._spoken[place + edit.anchor[0]] - self._spoken[place]
            return replace(edit, anchor=(distance, edit.anchor[1]))

        lines = [
            EditedLine(
                line=self._anchors[self._spoken[place]],
                edits=tuple(renumbered(edit, place) for edit in some),
            )
            for place, some in edits.items()
        ]
        sketch = sorted(self._cues)[:_SKETCH_CUES]
        return Repair(at=at, fingerprint=self._fingerprint, sketch=sketch, lines=lines)

    def _take_repair(self, repair: Repair | None) -> None:
        if self.repair is None or (repair and age(repair.at) > age(self.repair.at)):
            found = ((self._finder.find(x.line), x.edits) for x in (repair.lines if repair else ()))
            self.repair, self._edits = repair, {n: edits for n, edits in found if n is not None}

    def _own(self, files: Sequence[_File]) -> _File | None:
        """Episodes share songs, so under another name a file needs more cues in common."""

        def likeness(file: _File) -> float:
            if file.repair is None:
                return 0
            if file.repair.fingerprint == self._fingerprint:
                return 1
            return len(self._cues.intersection(file.repair.sketch)) / max(
                len(file.repair.sketch), 1
            )

        named = [file for file in files if file.name == self.name and likeness(file) > 0.25]
        best = max(named or files, key=likeness, default=None)
        return best if best and (named or likeness(best) > 0.5) else None

    def _from_version1(self, file: DecidedFileV1, path: str) -> DecidedFile | None:
        spoken = [self._lines[number] for number in self._spoken]
        is_exact = version1.fits_exactly(file, spoken)
        places = version1.places_now(file, spoken)
        edits = {places[x.line]: x.edits for x in file.proposals or () if x.line in places}
        # Such a file holds no text, so only its name and its edits can tell whose it is.
        most_fit = 2 * len(edits) > len(file.proposals or ())
        most_found = 2 * sum(x.line in places for x in file.decisions) > len(file.decisions)
        if not is_exact and not (file.name == self.name and (most_fit or most_found)):
            return None
        lines = {n: replace(line, edits=edits.get(n, ())) for n, line in enumerate(spoken)}
        entries = [
            (entry, home, version1.stretch_around(home, len(lines)))
            for entry in file.decisions
            if (home := places.get(entry.line)) is not None
        ]
        wordings, unfit = version1.wordings(entries, lines, path)
        if unfit := unfit + len(file.decisions) - len(entries):
            self._notes.append(f"{path}: left out {counted(unfit, 'decision')} on changed lines.")
        repair = self._repair(None, edits)
        return DecidedFile(
            name=file.name,
            decisions=[
                Decision(line=self._anchors[self._spoken[place]], text=text, at=None)
                for place, text in wordings.items()
            ],
            repair=repair if is_exact else repair.model_copy(update={"fingerprint": ""}),
        )

    def _by_cue(
        self, ledger: Ledger, decisions: Sequence[Kept]
    ) -> tuple[list[tuple[int, Kept]], list[Kept]]:
        """Places decisions cue by cue, where a nearby change joined or split their sentences."""
        places = {
            (start, text): (number, part)
            for number, line in enumerate(self._lines if decisions else ())
            for part, (start, text) in enumerate(
                zip(_starts(line), _parts(line.translation), strict=True)
            )
        }
        placed: dict[int, Kept] = {}
        lost = []
        for decision in sorted(decisions, key=lambda decision: age(decision.at)):
            olds, news = _parts(decision.line.translation), _parts(decision.wording)
            if decision.wording is None or not len(olds) == len(news) == len(decision.line.places):
                lost.append(decision)
                continue
            found = [places.get(cue) for cue in zip(decision.line.places, olds, strict=True)]
            if not any(found) or any(
                not at and a != b for at, a, b in zip(found, olds, news, strict=True)
            ):
                lost.append(decision)
            for (number, part), new in ((at, x) for at, x in zip(found, news, strict=True) if at):
                so_far = (
                    placed[number].text if number in placed else self._line(number, ledger).wording
                )
                parts = _parts(so_far)
                parts[part] = new
                placed[number] = decision.model_copy(update={"text": CUE_BREAK.join(parts)})
        return list(placed.items()), lost


def _parts(text: str | None) -> list[str]:
    return (text or "").split(CUE_BREAK)


def _starts(line: ReviewLine) -> tuple[int, ...]:
    return tuple(cue.start for cue in line.cues)


def _by_time(lines: Sequence[ReviewLine]) -> dict[tuple[int, int], list[tuple[int, int, int, str]]]:
    """By a cue's start and end, what is said then: the line, its part, the cue and the words."""
    found: dict[tuple[int, int], list[tuple[int, int, int, str]]] = {}
    for number, line in enumerate(lines):
        for part, (cue, text) in enumerate(zip(line.cues, _parts(line.wording), strict=False)):
            found.setdefault((cue.start, cue.end), []).append((number, part, cue.number, text))
    return found
