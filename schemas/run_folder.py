"""The formats stored in a run folder. docs/reference/run-folder.md describes them."""

import json
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, computed_field

from .columns import Columns
from .errors import InputError
from .usage import Usage

# Version 1 lacks an edit's `note` and some fields that have a default, and is read as it is.
FORMAT_VERSION = 2

MANIFEST = "_manifest.json"
STATS = "_stats.json"
SUCCESS = "_SUCCESS"
REPORT = "_report.html"
JUDGE_CACHE = "_judge"
# The key of a shard's Footer in its Parquet metadata.
FOOTER_KEY = b"pronoun_repair"

DocScope = Literal["global", "file"]


class Counts(BaseModel):
    documents: int = 0
    lines: int = 0
    lines_changed: int = 0
    slots: int = 0
    proposals: int = 0
    edits_applied: int = 0
    edits_dropped: Counter[str] = Field(default_factory=Counter)
    # Applied edits, by the person that they replace and then by the new one.
    pronouns: dict[str, Counter[str]] = Field(default_factory=dict)
    skipped: Counter[str] = Field(default_factory=Counter)
    # Proposals that a reviewer has decided.
    decisions: int = 0

    @computed_field
    @property
    def change_rate(self) -> float:
        return round(self.lines_changed / max(self.lines, 1), 6)

    @staticmethod
    def total(parts: "Iterable[Counts]") -> "Counts":
        counts = Counts()
        for part in parts:
            counts.add(part)
        return counts

    def add(self, other: "Counts") -> None:
        self.documents += other.documents
        self.lines += other.lines
        self.lines_changed += other.lines_changed
        self.slots += other.slots
        self.proposals += other.proposals
        self.edits_applied += other.edits_applied
        self.edits_dropped += other.edits_dropped
        self.skipped += other.skipped
        self.decisions += other.decisions
        for person, others in other.pronouns.items():
            self.pronouns.setdefault(person, Counter()).update(others)


class _Stored(BaseModel):
    format_version: int = FORMAT_VERSION

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"

    @classmethod
    def from_bytes(cls, data: bytes, path: str) -> Self:
        try:
            version = json.loads(data)["format_version"]
            if version in range(1, FORMAT_VERSION + 1):
                return cls.model_validate_json(data)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged or was not written by pronoun-repair. "
                "Move it away, or use another folder."
            ) from error
        raise InputError(
            f"{path} has format version {version}, and this pronoun-repair reads up to "
            f"{FORMAT_VERSION}. Use the release that wrote it, or another folder."
        )


class Footer(_Stored):
    """What a shard says about itself. `fingerprint` covers all that its content depends on."""

    fingerprint: str
    input: str
    input_fingerprint: str
    counts: Counts
    # How its seq was read, where that was not the usual way.
    seq_notation: str | None = None
    # Of the whole file. See corpus/run_folder/checksum.py.
    checksum: str | None = None


class Failure(BaseModel):
    """An input that got no shard. `file` is the name that the shard would have."""

    file: str
    error: str


class Stats(Counts, _Stored):
    """The counts cover every shard in the folder; the times cover the last run."""

    shards: int
    failures: list[Failure]
    started: datetime
    seconds: float
    lines_this_run: int
    lines_per_second: float
    # With a language model as the judge: what this command paid, and all that its cache did.
    judge: Usage | None = None
    judge_all_runs: Usage | None = None


class RunConfig(BaseModel):
    """The options and models that a run used, as its manifest records them."""

    package_version: str
    model: dict[str, str]
    settings: dict[str, Any]
    cast: str | None
    columns: Columns
    doc_scope: DocScope
    limit: int | None


class Shard(BaseModel):
    """`current` is false for one that an earlier run left, and the last run did not check."""

    fingerprint: str
    # Where the last run found it. The shard's footer has where it was when the shard was made.
    input: str
    # The files that are line-aligned with the input.
    partners: list[str] = Field(default_factory=list)
    input_fingerprint: str
    lines: int
    current: bool
    # The file's `storage.version` when it was last known to be intact.
    intact_version: str | None = None


class Manifest(RunConfig, _Stored):
    """`shards` is by relative path, and is empty until the run has finished."""

    shards: dict[str, Shard] = Field(default_factory=dict)
