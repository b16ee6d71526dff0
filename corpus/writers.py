"""The ways to write a shard out. Each takes an open file and the shard's batches."""

import csv
import gzip
import io
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.parquet as pq

from ..schemas.decoding import Decoded
from .formats.reader import Format
from .formats.text import open_bytes

# What a spreadsheet would take for a formula. A signed number is harmless.
FORMULA = r"(?s)^\s*([=@]|[+-].*[^\d.,\s])"

_COPY_BYTES = 1 << 20


def write_spliced(
    file: BinaryIO, format: Format, column: str, repairs: Iterable[str | None]
) -> None:
    """Copies the input. `repairs` has each row's new translation, or None for no change."""
    text = format.texts[0]
    with open_bytes(text.path) as original:
        position = 0
        for repaired, record in zip(repairs, format.records(), strict=False):
            if repaired is None:
                continue
            for start in range(position, record.offsets[0], _COPY_BYTES):
                file.write(original.read(min(_COPY_BYTES, record.offsets[0] - start)))
            old, new = record.raw, format.rewritten(record, column, repaired)
            data = original.read(len(old.encode(text.encoding)))
            position = record.offsets[0] + len(data)
            if data == old.encode(text.encoding):
                file.write(new.encode(text.encoding))
                continue
            # The row has one of the characters that CP932 can spell in two ways.
            steps = SequenceMatcher(None, old, new).get_opcodes()
            changes = [(a, b, new[c:d]) for tag, a, b, c, d in steps if tag != "equal"]
            file.write(Decoded(old, text.encoding, b"", data).spliced(changes))
        shutil.copyfileobj(original, file)


def write_parquet(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_json_lines(file: BinaryIO, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        file.write("".join(_json(row) + "\n" for row in _rows(batch)).encode())


def write_lines(file: BinaryIO, column: str, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        file.write("".join(f"{line}\n" for line in batch[column].to_pylist()).encode())


def write_sheet(
    file: BinaryIO, delimiter: str, names: list[str], batches: Iterable[pa.RecordBatch]
) -> None:
    """With a BOM, without which Excel misreads UTF-8, and with no cell that is a formula."""

    def write(rows: Iterable[Iterable[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(map(_cell, row) for row in rows)
        file.write(text.getvalue().encode())

    file.write("\ufeff".encode())
    write([names])
    for batch in batches:
        write(row.values() for row in _rows(batch))


@contextmanager
def packed(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Gzips what is written, if the name says so."""
    if name.lower().endswith(".gz"):
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as stream:
            yield cast(BinaryIO, stream)
    else:
        yield file


def _rows(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    columns = [_values(values) for values in batch.columns]
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(values: pa.Array) -> list[Any]:
    if pa.types.is_temporal(values.type) and not pa.types.is_interval(values.type):
        # Python's own types have no nanoseconds.
        return values.cast(pa.string()).to_pylist()
    if pa.types.is_floating(values.type):
        return [value if value == value else None for value in values.to_pylist()]
    try:
        return values.to_pylist()
    except UnicodeDecodeError:
        # A run passes on values that are not UTF-8.
        data = values.cast(pa.large_binary()).to_pylist()
        return [None if value is None else value.decode(errors="replace") for value in data]


def _json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str, allow_nan=False)
    except ValueError:
        # JSON has no NaN or Infinity, which may lie at any depth.
        return _json(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return _json(value)
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value
