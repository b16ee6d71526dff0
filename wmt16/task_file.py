"""Reads and writes the five-column format, and the file of document ids beside it."""

import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..schemas.compression import COMPRESSED_SUFFIXES, READ_ERRORS, through_codec
from ..schemas.errors import InputError
from ..schemas.files import atomic_file
from .task import PLACEHOLDER, TaskLine, lemma_and_tag

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_PLACEHOLDER = re.compile(PLACEHOLDER + "([0-9]{1,9})")


def ids_path(path: Path) -> Path:
    """test.data has test.doc-ids, test.data.gz has test.doc-ids.gz, a.b has a.b.doc-ids."""
    codec = path.suffix if path.suffix in COMPRESSED_SUFFIXES else ""
    stem = re.sub(r"\.(data|tsv|txt)$", "", path.name.removesuffix(codec))
    return path.parent / f"{stem}.doc-ids{codec}"


def read_task_file(path: Path, *, labels: bool = True, ids: bool = True) -> list[TaskLine]:
    """Without `labels`, the first two columns are dropped unread."""
    rows = _read(path)
    if not rows:
        raise InputError(f"{path} is empty. Give a file in the task's five-column format.")
    beside = ids_path(path)
    doc_ids = _read(beside) if ids and beside.exists() else [None] * len(rows)
    lines = []
    for number, row in enumerate(rows):
        try:
            lines.append(_parsed(row, labels, doc_ids[number] if number < len(doc_ids) else None))
        except InputError as error:
            raise InputError(f"{path}, line {number + 1}: {error}") from None
    if len(doc_ids) != len(rows):
        raise InputError(
            f"{beside} has {len(doc_ids):,} document ids for the {len(rows):,} lines of {path}. "
            "Give one id a line, or remove that file to read the lines as one document."
        )
    return lines


def write_task_file(path: Path, lines: Sequence[TaskLine]) -> None:
    """Each file appears whole or not at all. Lines that have document ids get the second file."""
    _write(path, map(_formatted, lines))
    if any(line.doc_id is not None for line in lines):
        _write(ids_path(path), (line.doc_id or "" for line in lines))


def _parsed(row: str, labels: bool, doc_id: str | None) -> TaskLine:
    columns = [tuple(filter(None, column.split(" "))) for column in row.split("\t")]
    if len(columns) != 5:
        raise InputError(
            f"expected 5 tab-separated columns, found {len(columns)}. Give classes, removed words, "
            "source, target and alignments, and keep the tabs of empty columns."
        )
    classes, removed, source, target, pairs = columns
    links = []
    for pair in pairs:
        found = _LINK.fullmatch(pair)
        if not found or int(found[1]) >= len(source) or int(found[2]) >= len(target):
            raise InputError(
                f"the alignment {pair[:40]!r} does not join one of the {len(source)} source tokens "
                f"to one of the {len(target)} target tokens. Write source-target, counted from 0."
            )
        links.append((int(found[1]), int(found[2])))
    gaps = [t for t in target if t.startswith(PLACEHOLDER) and not lemma_and_tag(t)[1]]
    for token in gaps:
        if not (found := _PLACEHOLDER.fullmatch(token)) or int(found[1]) >= len(source):
            raise InputError(
                f"{token[:40]!r} names none of the {len(source)} source tokens. Write "
                f"{PLACEHOLDER}n, where n is the pronoun's position, counted from 0."
            )
    if not labels:
        classes = removed = ()
    elif len(classes) != len(gaps):
        raise InputError(
            f"the number of classes ({len(classes)}) is not that of placeholders ({len(gaps)}). "
            "Give one class for each placeholder in the first column, with spaces between them."
        )
    return TaskLine(classes, removed, source, target, tuple(links), doc_id)


def _formatted(line: TaskLine) -> str:
    links = [f"{source}-{target}" for source, target in line.links]
    return "\t".join(map(" ".join, (line.classes, line.removed, line.source, line.target, links)))


def _read(path: Path) -> list[str]:
    try:
        with (
            path.open("rb") as file,
            io.TextIOWrapper(through_codec(file, path), encoding="utf-8-sig") as text,
        ):
            content = text.read().rstrip("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {path}: {cause}. Check the path and the file.") from error
    return content.split("\n") if content else []


def _write(path: Path, rows: Iterable[str]) -> None:
    try:
        with atomic_file(path) as file:
            stream = through_codec(file, path)
            stream.writelines(f"{row}\n".encode() for row in rows)
            if stream is not file:
                stream.close()
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}. Give another path.") from error
