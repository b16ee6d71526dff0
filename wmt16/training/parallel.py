"""Reads German-English documents as tokenised, word-aligned lines."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...schemas.errors import InputError
from ...training.corpus import read_documents
from ..syntax import Parser, Tokens
from ..task import Link
from .alignment import align


class AlignedLine(NamedTuple):
    """`links` go from German to English."""

    doc_id: str
    german: Tokens
    english: Tokens
    links: tuple[Link, ...]


def read_aligned(files: Sequence[Path]) -> list[list[AlignedLine]]:
    """Each file's lines, less those with an empty side. The aligner learns from all the files."""
    corpora = [_tokenised(path) for path in files]
    links = iter(align([(german, english) for lines in corpora for _, german, english in lines]))
    return [[AlignedLine(*line, next(links)) for line in lines] for lines in corpora]


def _tokenised(path: Path) -> list[tuple[str, Tokens, Tokens]]:
    rows = [(d.doc_id, line) for d in read_documents(path) for line in d.references]
    german = Parser("de").tokenise(line.source or "" for _, line in rows)
    english = Parser("en").tokenise(line.translation or "" for _, line in rows)
    ids = (" ".join(doc_id.split()) or path.stem for doc_id, _ in rows)
    lines = [line for line in zip(ids, german, english, strict=True) if all(line)]
    if not lines:
        raise InputError(f"No row of {path} has both a source and a reference. Leave it out.")
    return lines
