"""`_index`: what earlier runs found in each input, so that an unchanged file is not read again.

It is only a cache. One that is missing, damaged or from another release is made afresh.
"""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from ..schemas.columns import Columns
from ..schemas.run_folder import FORMAT_VERSION
from . import storage
from .folder import INDEX, RunFolder
from .inputs import Found
from .source import InputFile, UnreadableError
from .survey import Survey, survey

_DESCRIPTION = TypeAdapter(tuple[InputFile, Columns, str])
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
    survey: Survey


class Index:
    """Opens and surveys the files of `found`. Threads may share one."""

    def __init__(self, folder: RunFolder, found: Found) -> None:
        self._folder, self._found = folder, found
        self._entries: dict[str, _Entry] = {}
        self._opened: dict[str, tuple[str | None, InputFile, pa.Schema]] = {}
        with suppress(OSError, ValueError, pa.ArrowException):
            self._entries = _parsed(storage.read_bytes(folder.path(INDEX)))
        self._is_changed = not self._entries.keys() <= found.paths.keys()

    def open(self, name: str) -> tuple[InputFile, pa.Schema]:
        key = self._key(name)
        if (entry := self._entries.get(name)) and entry.key == key:
            file, schema = entry.survey.file, entry.schema
        else:
            self._entries.pop(name, None)
            file, schema = self._found.open(name)
        self._opened[name] = key, file, schema
        return file, schema

    def survey(self, file: InputFile, columns: Columns) -> Survey:
        """`file` is what `open` gave, or its first rows."""
        entry = self._entries.get(file.name)
        if entry and entry.columns == columns and entry.survey.file == file:
            return entry.survey
        result = survey(file, columns)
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


def files_of(found: Found, name: str) -> list[str]:
    """The input's own file, and those that are line-aligned with it."""
    return [found.paths[name], *found.texts.get(found.paths[name], {}).values()]


def _row(entry: _Entry) -> dict[str, str | bytes | None]:
    file, pieces = entry.survey.file, None
    if entry.survey.pieces is not None:
        pieces = io.BytesIO()
        with pa.ipc.new_stream(pieces, entry.survey.pieces.schema) as writer:
            writer.write(entry.survey.pieces)
    return {
        "name": file.name,
        "key": entry.key,
        "description": _DESCRIPTION.dump_json((file, entry.columns, entry.survey.content)),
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
            file, columns, content = _DESCRIPTION.validate_json(row["description"])
            pieces = row["pieces"] and pa.ipc.open_stream(row["pieces"]).read_all()
            found = Survey(file, content, pieces)
            entries[row["name"]] = _Entry(row["key"], read_schema(row["schema"]), columns, found)
    return entries
