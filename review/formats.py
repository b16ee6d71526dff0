"""The two stored formats of a review: the file that the page saves, and the record of what applies.

docs/reference/reviewing.md describes them.
"""

import json
from collections.abc import Mapping
from typing import Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from ..schemas.errors import InputError
from ..schemas.records import Edit

DECISIONS_FORMAT, DECISIONS_VERSION = "pronoun-repair decisions", 2
RECORD_FORMAT, RECORD_VERSION = "pronoun-repair review record", 1


class Anchor(BaseModel):
    """What finds a line again after the text around it has changed.

    `places` is its row in a shard, or when each of its cues starts, in milliseconds. `before` and
    `after` are digests of its neighbours. `occurrence` (1, 3) says that it is the second of three
    lines of its document with this translation.
    """

    model_config = ConfigDict(frozen=True)

    document: str | None = None
    places: tuple[int, ...] = Field(min_length=1)
    source: str | None
    translation: str
    before: str
    after: str
    occurrence: tuple[int, int]


class Decision(BaseModel):
    """The wording that a reviewer gave a line. A `text` of None takes an earlier decision back.

    `at` is None for a decision of version 1, which is older than any other.
    """

    model_config = ConfigDict(frozen=True)

    line: Anchor
    text: str | None
    by: str = ""
    at: AwareDatetime | None


class Kept(Decision):
    """A decision in a record. One that was `reset` stays, so that the page can forget it too.

    One whose line was not `found` stays in case the line comes back.
    """

    reset: bool = False
    found: bool = True

    @property
    def wording(self) -> str | None:
        return None if self.reset else self.text


class EditedLine(BaseModel):
    line: Anchor
    edits: tuple[Edit, ...]


class Repair(BaseModel):
    """What the repair proposed for a subtitle file, which has no run folder to keep that.

    `fingerprint` changes with any of the translation's text. `sketch` is the digests of a sample of
    its cues, which tell it from other files whatever its name.
    """

    at: AwareDatetime | None
    fingerprint: str
    sketch: list[str]
    lines: list[EditedLine]


class DecidedFile(BaseModel):
    name: str
    decisions: list[Decision]
    repair: Repair | None = None


class Decisions(BaseModel):
    files: list[DecidedFile]

    @property
    def for_subtitles(self) -> bool:
        return any(file.repair for file in self.files)


class EntryV1(BaseModel):
    """`edit` counts within the line's edits, and `key` is a digest of what the reviewer saw."""

    line: NonNegativeInt
    edit: NonNegativeInt
    key: str
    decision: Literal["accept", "reject", "undecided"]


class EditedLineV1(BaseModel):
    line: NonNegativeInt
    edits: tuple[Edit, ...]


class DecidedFileV1(BaseModel):
    name: str
    fingerprint: str
    decisions: list[EntryV1]
    proposals: list[EditedLineV1] | None = None


class DecisionsV1(BaseModel):
    files: list[DecidedFileV1]

    @property
    def for_subtitles(self) -> bool:
        return any(file.proposals is not None for file in self.files)


class RecordedFile(BaseModel):
    name: str
    decisions: list[Kept]
    repair: Repair | None = None


class Record(BaseModel):
    """Every decision that has been applied to a run folder, or to one subtitle file.

    For subtitles, `outputs` are digests of the file as it was last written and as it was before,
    and `cues` of each cue that was written. They show what someone has since corrected by hand.
    """

    format: str = RECORD_FORMAT
    format_version: int = RECORD_VERSION
    files: list[RecordedFile] = []
    outputs: list[str] = []
    cues: list[str] = []

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


def parse_decisions(data: bytes, path: str) -> Decisions | DecisionsV1:
    versions = {1: DecisionsV1, DECISIONS_VERSION: Decisions}
    cure = "Give the file that the review page saved"
    return _parse(data, path, DECISIONS_FORMAT, versions, "a decisions file", cure)


def parse_record(data: bytes, path: str) -> Record:
    cure = "Move it away, then apply your decisions files again"
    return _parse(data, path, RECORD_FORMAT, {RECORD_VERSION: Record}, "a review's record", cure)


_Model = TypeVar("_Model", bound=BaseModel)


def _parse(
    data: bytes, path: str, format: str, versions: Mapping[int, type[_Model]], noun: str, cure: str
) -> _Model:
    try:
        found = json.loads(data)
        if found["format"] != format:
            raise ValueError(found["format"])
        model = versions.get(found["format_version"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not {noun}, or is damaged. {cure}.") from error
    if model is None:
        raise InputError(
            f"{path} has format version {found['format_version']!r}, and this pronoun-repair reads "
            f"up to {max(versions)}. Use the release that wrote it."
        )
    try:
        return model.model_validate(found)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is damaged at {place}: {first['msg']}. {cure}.") from error
