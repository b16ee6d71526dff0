"""Reads rows of an input file, a few at a time."""

import hashlib
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from ..schemas.cells import label, to_line
from ..schemas.columns import Columns, Reading
from ..schemas.errors import InputError
from ..schemas.messages import cause
from ..schemas.records import Line
from . import storage
from .compute import pc
from .formats.fields import column, holder
from .formats.reader import FORMAT_KEY, TextInput, open_input
from .formats.text import UnfitError
from .seq import FILE_ORDER, seq_number

_BATCH_ROWS = 4096
_BUFFER_BYTES = 1 << 20


class UnreadableError(InputError):
    """One input is unusable. The others carry on."""


@dataclass(frozen=True)
class InputFile:
    path: str
    # The relative path of its shard.
    name: str
    # How many of its rows the run takes.
    rows: int
    stamp: tuple[float, ...]
    # None for Parquet.
    text: TextInput | None = field(default=None, compare=False)
    # Whether its rows came from a text file, which also holds for the shard of one.
    from_text: bool = False
    # How to read its seq, where that is not the usual way. See seq.py.
    seq_notation: str | None = None

    @property
    def paths(self) -> list[str]:
        """Its own, and those of the files that are line-aligned with it."""
        return [text.path for text in self.text.format.texts] if self.text else [self.path]


@dataclass(frozen=True, slots=True)
class Row:
    doc_id: str | None
    seq: float
    line: Line


def open_footer(path: str, name: str) -> tuple[InputFile, pa.Schema]:
    with _unreadable(path):
        stamp = storage.stamp(path)
        with storage.open_file(path) as stream:
            parquet = pq.ParquetFile(stream)
            rows, schema = parquet.metadata.num_rows, parquet.schema_arrow
    from_text = FORMAT_KEY in (schema.metadata or {})
    return InputFile(path, name, rows, stamp, from_text=from_text), schema


def open_text_input(
    path: str, name: str, partners: Mapping[str, str], reading: Reading
) -> tuple[InputFile, pa.Schema]:
    """`partners` has, by role, the files that are line-aligned with this one."""
    paths = [path, *partners.values()]
    before = stamps(paths)
    with _unreadable(path, "text"):
        text = open_input(path, partners, reading)
    file = InputFile(path, name, text.rows, before, text, from_text=True)
    _check_unchanged(file)
    return file, text.schema


def stamps(paths: Sequence[str]) -> tuple[float, ...]:
    found: list[float] = []
    for path in paths:
        with _unreadable(path):
            found += storage.stamp(path)
    return tuple(found)


def read_schema(file: InputFile) -> pa.Schema:
    return file.text.schema if file.text else open_footer(file.path, file.name)[1]


def content_fingerprint(file: InputFile) -> str:
    """The file's checksum. For text, a space and a digest of all else that its rows depend on."""
    with _unreadable(file.path):
        own, *others = map(storage.checksum, file.paths)
    if file.text is None:
        return own
    rest = repr((others, file.text.format.choices))
    return f"{own} {hashlib.sha256(rest.encode()).hexdigest()[:16]}"


def read_batches(
    file: InputFile, names: Sequence[str] | None = None, ranges: Iterable[range] | None = None
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows in `ranges`, or all, in file order. Each batch comes with its first row's number.

    `names` may name the field of a struct, as `translation.en` does.
    """
    wanted = _merged([range(file.rows)] if ranges is None else ranges)
    with _unreadable(file.path, "text" if file.text else "Parquet"), _unchanged(file):
        if text := file.text:
            batches = text.batches(_holders(names, text.schema), wanted)
        else:
            batches = _parquet_batches(file, names, wanted)
        for start, batch in batches:
            if names and batch.schema.names != names:
                batch = pa.record_batch({name: column(batch, name) for name in names})
            yield start, batch


def _holders(names: Sequence[str] | None, schema: pa.Schema) -> list[str] | None:
    if names is None:
        return None
    return list(dict.fromkeys(holder(name, schema.names) for name in names))


def _parquet_batches(
    file: InputFile, names: Sequence[str] | None, wanted: list[range]
) -> Iterator[tuple[int, pa.RecordBatch]]:
    with storage.open_file(file.path) as stream:
        parquet = pq.ParquetFile(
            stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        names, stop = _holders(names, parquet.schema_arrow), 0
        for group in range(parquet.num_row_groups):
            start, stop = stop, stop + parquet.metadata.row_group(group).num_rows
            needed = _clipped(wanted, start, stop)
            if not needed:
                continue
            for batch in parquet.iter_batches(_BATCH_ROWS, [group], names, use_threads=False):
                for rows in _clipped(needed, start, start + len(batch)):
                    yield rows.start, batch.slice(rows.start - start, len(rows))
                start += len(batch)
                if start >= needed[-1].stop:
                    break
            else:
                raise pa.ArrowInvalid("it has fewer rows than its footer says")


def read_rows(file: InputFile, columns: Columns, ranges: Iterable[range]) -> dict[int, Row]:
    """The rows in `ranges`, by their number."""
    roles = (columns.doc_id, columns.seq, columns.source, columns.translation, columns.speaker)
    names = list(dict.fromkeys(name for name in roles if name is not None))
    rows = {}
    for start, batch in read_batches(file, names, ranges):
        values = zip(
            doc_ids(file, batch, columns).to_pylist(),
            seqs(batch, columns, file.seq_notation).to_pylist(),
            *(_as_bytes(batch, name).to_pylist() for name in roles[2:4]),
            _labels(file, batch, columns.speaker).to_pylist(),
            strict=True,
        )
        for number, (doc_id, seq, source, translation, speaker) in enumerate(values, start):
            rows[number] = Row(label(doc_id), seq, to_line(source, translation, speaker))
    return rows


def doc_ids(file: InputFile, batch: pa.RecordBatch, columns: Columns) -> pa.Array:
    """The ids as bytes. Without such a column, the id is the file's name less its suffix."""
    if columns.doc_id is None:
        stem = file.name.removesuffix(".parquet")
        return pa.repeat(pa.scalar(stem.encode(), pa.large_binary()), len(batch))
    return _labels(file, batch, columns.doc_id)


def seqs(batch: pa.RecordBatch, columns: Columns, notation: str | None = None) -> pa.Array:
    """Numbers to order lines by, before file and row. A missing one is the largest there is."""
    if columns.seq is None:
        return pa.repeat(0, len(batch))
    values = _decoded(batch[columns.seq])
    if notation == FILE_ORDER:
        values = pa.nulls(len(values), values.type)
    if (texts := seq_texts(values)) is not None:
        values = _decoded(pa.array([seq_number(text, notation) for text in texts], pa.float64()))
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        return values.cast(pa.float64(), safe=False).fill_null(float("inf"))
    if pa.types.is_temporal(values.type):
        values = values.view(pa.int64() if values.type.bit_width == 64 else pa.int32())
    if values.type != pa.uint64():
        values = values.cast(pa.int64())
    return values.fill_null(2**64 - 1 if values.type == pa.uint64() else 2**63 - 1)


def seq_texts(values: pa.Array) -> list[str | None] | None:
    """None unless the values are text."""
    values = _decoded(values)
    if values.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return None
    return list(map(label, values.cast(pa.large_string()).view(pa.large_binary()).to_pylist()))


def _decoded(values: pa.Array) -> pa.Array:
    """The values without a dictionary, and with null for NaN."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float64())
        return pc.if_else(pc.is_nan(values), None, values)
    return values


def _as_bytes(batch: pa.RecordBatch, name: str | None) -> pa.Array:
    if name is None:
        return pa.nulls(len(batch), pa.large_binary())
    return _decoded(batch[name]).cast(pa.large_string()).view(pa.large_binary())


def _labels(file: InputFile, batch: pa.RecordBatch, name: str | None) -> pa.Array:
    if file.from_text and name is not None and pa.types.is_string(batch[name].type):
        # A cell can't be null, and spaces around one can't be seen.
        labels = pc.utf8_trim_whitespace(batch[name])
        batch = pa.record_batch({name: pc.if_else(pc.equal(labels, ""), None, labels)})
    return _as_bytes(batch, name)


def _merged(ranges: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for rows in sorted(filter(None, ranges), key=lambda rows: rows.start):
        if merged and rows.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, rows.stop))
        else:
            merged.append(rows)
    return merged


def _clipped(ranges: list[range], start: int, stop: int) -> list[range]:
    clipped = []
    for rows in ranges[bisect_right(ranges, start, key=lambda rows: rows.stop) :]:
        if max(rows.start, start) >= stop:
            break
        clipped.append(range(max(rows.start, start), min(rows.stop, stop)))
    return clipped


@contextmanager
def _unchanged(file: InputFile) -> Iterator[None]:
    try:
        yield
    finally:
        _check_unchanged(file)


def _check_unchanged(file: InputFile) -> None:
    if stamps(file.paths) != file.stamp:
        raise UnreadableError(
            f"{' or '.join(file.paths)} changed during the run. Run again once it is fully written."
        )


@contextmanager
def _unreadable(path: str, kind: str = "Parquet") -> Iterator[None]:
    try:
        yield
    except (UnfitError, UnreadableError):
        raise
    except InputError as error:
        raise UnreadableError(str(error)) from error
    except (OSError, EOFError, zlib.error, UnicodeDecodeError, pa.ArrowException) as error:
        if isinstance(error, OSError) and (error.errno or not storage.is_file(path)):
            problem = f"can't be read ({cause(error)}). Check its path and permissions"
        else:
            problem = (
                f"is not {kind}, or is cut short or damaged ({cause(error)}). "
                "Write or copy it again, or take it out of the input"
            )
        raise UnreadableError(f"{path} {problem}.") from error
