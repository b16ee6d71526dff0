"""Which input column holds what."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Each role's column name, or None where the input has no such column."""

    doc_id: str | None = "doc_id"
    seq: str | None = "seq"
    source: str = "source"
    translation: str = "translation"
    speaker: str | None = "speaker"
    # Kept for scoring a run. The repair never reads it.
    reference: str | None = "reference"
