"""A repaired subtitle file, with the record beside it that lets a later run replace it safely."""

import hashlib
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from ..subtitles.cues import Cue
from ..subtitles.files import read, write
from ..subtitles.splicing import Splicer
from ..subtitles.track import Track
from .anchors import short_digest
from .formats import Record, RecordedFile, parse_record

RECORDS = ".pronoun-repair"


def record_path(output: Path) -> Path:
    return output.parent / RECORDS / f"{output.name}.json"


class Output:
    def __init__(self, path: Path) -> None:
        self.path, stored = path, record_path(path)
        self.record = parse_record(read(stored), str(stored)) if stored.is_file() else Record()

    @property
    def is_foreign(self) -> bool:
        """Whether the file is there, and is not as this command left it."""
        return self.path.is_file() and _digest(read(self.path)) not in self.record.outputs

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)

    def corrected_cues(self, track: Track) -> set[int]:
        """Of the file as it is now, the cues that were not written so. They count from 1."""
        written = set(self.record.cues)
        return {n for n, cue in enumerate(track.cues, 1) if _cue_digest(cue) not in written}

    def replace(self, splicer: Splicer, files: list[RecordedFile]) -> Path | None:
        """Writes the file and its record. Returns where it has put what someone else wrote."""
        new, cues = splicer.data(), splicer.cues()
        old, copy = read(self.path) if self.path.is_file() else None, None
        if old and self.is_foreign and old not in (new, splicer.track.file.data):
            names = (self.path.with_stem(f"{self.path.stem}.edited-{n}") for n in count(1))
            copy = next(name for name in names if not name.exists())
            write(copy, old)
        # The record comes first and knows both, so a crash between the writes loses nothing.
        outputs = [_digest(data) for data in (new, old) if data is not None]
        record = Record(files=files, outputs=outputs, cues=list(map(_cue_digest, cues)))
        write(record_path(self.path), record.to_bytes())
        write(self.path, new)
        write(record_path(self.path), record.model_copy(update={"outputs": outputs[:1]}).to_bytes())
        return copy


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _cue_digest(cue: Cue) -> str:
    return short_digest(cue.start, cue.text.replace("\r", ""))
