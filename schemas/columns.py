"""Which input column holds what, and how to read the files that are text."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Literal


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


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user said about how to read text files. None leaves it to the file."""

    # The column names that the user gave, by role.
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    tsv_quotes: Literal["csv", "text"] | None = None
    # The partners of line-aligned translations: paths, by role.
    aligned: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> dict[str, str]:
        """The column to look for, by role."""
        return {**asdict(Columns()), **self.columns}
