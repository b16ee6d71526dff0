"""Reads tables for their names: to draft a cast, and to tell what a run's cast lacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..engine.drafting.draft import undeclared_notes
from ..engine.drafting.lines import LabelledLine, labelled
from ..schemas.cast import Cast
from ..schemas.columns import Columns
from .rows import InputFile, UnreadableError, read_rows

_SAMPLED_FILES, _SAMPLED_LINES = 20, 5000


def labelled_rows(file: InputFile, columns: Columns, rows: range) -> Iterator[LabelledLine]:
    """Each document's lines together and in order."""
    found = read_rows(file, columns, [rows]).values()
    ordered = sorted(found, key=lambda row: (row.doc_id or "", row.seq))
    return (labelled(row.line, row.doc_id) for row in ordered)


def cast_notes(cast: Cast, files: Sequence[InputFile], columns: Columns) -> list[str]:
    """On the frequent names that the cast lacks, by the first rows of some of the files."""
    sampled = [file for file in files if file.rows]
    sampled = sampled[:: len(sampled) // (_SAMPLED_FILES + 1) + 1]
    total = sum(file.rows for file in files)
    most = total if total <= _SAMPLED_LINES else _SAMPLED_LINES // len(sampled)
    lines: list[LabelledLine] = []
    for file in sampled:
        # The pipeline reports a file that can't be read.
        with suppress(UnreadableError):
            lines += labelled_rows(file, columns, range(min(file.rows, most)))
    return undeclared_notes(lines, cast, is_sample=len(lines) < total)
