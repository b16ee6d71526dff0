"""Reads document-aligned Parquet for training."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..schemas.cells import to_line
from ..schemas.errors import InputError
from ..schemas.records import Line
from .files import PARQUET_SUFFIXES, find_files

_COLUMNS = ("doc_id", "seq", "source", "reference", "translation", "speaker")


@dataclass(frozen=True, slots=True)
class Document:
    """`references` has the human English in the translation's place.

    `translations` has a machine's, or is None if the file has no such column.
    """

    doc_id: str
    references: list[Line]
    translations: list[Line] | None = None


def read_documents(path: Path) -> list[Document]:
    try:
        present = [name for name in _COLUMNS if name in pq.read_schema(path).names]
        table = pq.read_table(path, columns=present)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} can't be read as Parquet ({error}). Check the file.") from error
    for name in ("source", "reference"):
        if name not in present:
            raise InputError(
                f"{path} has no column {name!r}. Training needs 'source' and its human English, "
                "'reference'. Add or rename the column."
            )
    if not len(table):
        raise InputError(f"{path} has no rows. Leave it out.")
    columns = {name: _strings(table, name, path) for name in present if name != "seq"}
    blank = [None] * len(table)
    ids, speakers = columns.get("doc_id", blank), columns.get("speaker", blank)
    rows: dict[str, list[int]] = defaultdict(list)
    order = range(len(table))
    if "seq" in present:
        order = pc.call_function("sort_indices", [table["seq"]]).to_pylist()
    for row in order:
        rows[ids[row] or path.stem].append(row)

    def lines(column: str, chosen: list[int]) -> list[Line]:
        return [
            to_line(columns["source"][row], columns[column][row], speakers[row]) for row in chosen
        ]

    return [
        Document(
            doc_id,
            lines("reference", chosen),
            lines("translation", chosen) if "translation" in columns else None,
        )
        for doc_id, chosen in sorted(rows.items())
    ]


def _strings(table: pa.Table, name: str, path: Path) -> list[str | None]:
    try:
        return table[name].cast(pa.large_string()).to_pylist()
    except pa.ArrowException as error:
        raise InputError(
            f"Column {name!r} of {path} has type {table[name].type}. Store it as text."
        ) from error


def find_corpora(patterns: Iterable[str]) -> list[Path]:
    return find_files(patterns, PARQUET_SUFFIXES)
