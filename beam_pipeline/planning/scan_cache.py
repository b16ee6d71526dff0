"""`_index`: what earlier runs found in each input, so that an unchanged file is not read again.

It is only a cache. One that is missing, damaged or from another release is made afresh.
"""

import io
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from ...corpus import storage
from ...corpus.inputs import Inputs
from ...corpus.rows import InputFile, UnreadableError
from ...corpus.run_folder.folder import INDEX, RunFolder
from ...corpus.seq import SeqClues
from ...schemas.columns import Columns
from ...schemas.run_folder import FORMAT_VERSION
from .file_scan import FileScan, scan_file

_DESCRIPTION = TypeAdapter(tuple[InputFile, Columns, str, SeqClues])
_SCHEMA = pa.schema(
    dict.fromkeys(["name", "key"], pa.string())
    | dict.fromkeys(["description", "schema", "pieces"], pa.large_binary()),
    {"written_by": f"{FORMAT_VERSION} {version('pronoun-repair')}"},
)


@dataclass(frozen=True)
class _Entry:
    key: str
    schema: pa.Schema
    columns: Columns
    scan: FileScan


class ScanCache:
    """Opens and scans the files of `found`. Threads may share one."""

    def __init__(self, folder: RunFolder, found: Inputs) -> None:
        self._folder, self._found = folder, found
        self._entries: dict[str, _Entry] = {}
        self._opened: dict[str, tuple[str | None, InputFile, pa.Schema]] = {}
        with suppress(OSError, ValueError, pa.ArrowException):
            self._entries = _parsed(storage.read_bytes(folder.path(INDEX)))
        self._is_changed = not self._entries.keys() <= found.paths.keys()

    def open(self, name: str) -> tuple[InputFile, pa.Schema]:
        key = self._key(name)
        if (entry := self._entries.get(name)) and entry.key == key:
            # The scan may have had the columns of other files too.
            file, schema = entry.scan.file, entry.schema
            file = replace(file, text=file.text and file.text.with_schema(schema))
        else:
            self._entries.pop(name, None)
            file, schema = self._found.open(name)
        self._opened[name] = key, file, schema
        return file, schema

    def scan(self, file: InputFile, columns: Columns) -> FileScan:
        """`file` is what `open` gave, or its first rows, perhaps with more columns."""
        entry = self._entries.get(file.name)
        if entry and (entry.columns, entry.scan.file, entry.scan.file.text) == (
            columns,
            file,
            file.text,
        ):
            return entry.scan
        result = scan_file(file, columns)
        key, whole, schema = self._opened[file.name]
        if key is not None and file == whole:
            self._entries[file.name] = _Entry(key, schema, columns, result)
            self._is_changed = True
        return result

    def save(self) -> None:
        if not self._is_changed:
            return
        rows = [_row(entry) for name, entry in self._entries.items() if name in self._found.paths]
        with self._folder.create(INDEX) as file:
            table = pa.Table.from_pylist(rows, _SCHEMA)
            pq.write_table(table, file, 256, compression="zstd", write_page_checksum=True)

    def _key(self, name: str) -> str | None:
        try:
            versions = [(path, storage.version(path)) for path in files_of(self._found, name)]
            key = repr((versions, self._found.key(name)))
        except (OSError, UnreadableError):
            return None
        return key if all(found for _, found in versions) else None


def files_of(found: Inputs, name: str) -> list[str]:
    """The input's own file, and those that are line-aligned with it."""
    return [found.paths[name], *found.texts.get(found.paths[name], {}).values()]


def _row(entry: _Entry) -> dict[str, str | bytes | None]:
    file, pieces = entry.scan.file, None
    if entry.scan.pieces is not None:
        pieces = io.BytesIO()
        with pa.ipc.new_stream(pieces, entry.scan.pieces.schema) as writer:
            writer.write(entry.scan.pieces)
    return {
        "name": file.name,
        "key": entry.key,
        "description": _DESCRIPTION.dump_json(
            (file, entry.columns, entry.scan.content, entry.scan.clues)
        ),
        "schema": entry.schema.serialize().to_pybytes(),
        "pieces": pieces and pieces.getvalue(),
    }


def _parsed(data: bytes) -> dict[str, _Entry]:
    parquet = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    if parquet.schema_arrow.metadata != _SCHEMA.metadata:
        return {}
    read_schema = cache(lambda stored: pa.ipc.read_schema(pa.py_buffer(stored)))
    entries = {}
    for batch in parquet.iter_batches(256, use_threads=False):
        for row in batch.to_pylist():
            file, columns, content, clues = _DESCRIPTION.validate_json(row["description"])
            pieces = row["pieces"] and pa.ipc.open_stream(row["pieces"]).read_all()
            found = FileScan(file, content, pieces, clues)
            entries[row["name"]] = _Entry(row["key"], read_schema(row["schema"]), columns, found)
    return entries
