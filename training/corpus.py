"""Reads document-aligned Parquet for training."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..evaluation.key_score import read_key
from ..schemas.cells import to_line
from ..schemas.errors import InputError
from ..schemas.records import Line
from .labels import Labels, keyed

_COLUMNS = ("doc_id", "seq", "source", "reference", "translation", "speaker", "key")


@dataclass(frozen=True, slots=True)
class Document:
    """`references` has the human English in the translation's place, or None where there is none.

    `translations` has a machine's, and `labels` says what its slots should be, a line at a time.
    """

    doc_id: str
    references: list[Line]
    translations: list[Line] | None = None
    labels: list[Labels] | None = None


def read_documents(path: Path) -> list[Document]:
    try:
        present = [name for name in _COLUMNS if name in pq.read_schema(path).names]
        table = pq.read_table(path, columns=present)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} can't be read as Parquet ({error}). Check the file.") from error
    for name in ("source", "translation" if "key" in present else "reference"):
        if name not in present:
            raise InputError(
                f"{path} has no column {name!r}. Training needs 'source', with its human English "
                "in 'reference', or with 'translation' and 'key'. Add or rename the column."
            )
    if not len(table):
        raise InputError(f"{path} has no rows. Leave it out.")
    if "seq" in present:
        order = pc.call_function("sort_indices", [table["seq"]]).to_pylist()
    else:
        order = range(len(table))
    columns = {name: _strings(table, name, path) for name in present if name not in ("seq", "key")}
    blank = [None] * len(table)
    ids, speakers = columns.get("doc_id", blank), columns.get("speaker", blank)
    keys: Sequence[Any] = table["key"].to_pylist() if "key" in present else ()
    rows: dict[str, list[int]] = defaultdict(list)
    for row in order:
        rows[ids[row] or path.stem].append(row)

    def lines(column: str, chosen: list[int]) -> list[Line]:
        english = columns.get(column, blank)
        return [to_line(columns["source"][row], english[row], speakers[row]) for row in chosen]

    def labels(row: int) -> Labels:
        text = columns["translation"][row]
        return keyed(text or "", read_key(keys[row], text, f"'key' in row {row + 1} of {path}"))

    return [
        Document(
            doc_id,
            lines("reference", chosen),
            lines("translation", chosen) if "translation" in columns else None,
            [*map(labels, chosen)] if keys else None,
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
