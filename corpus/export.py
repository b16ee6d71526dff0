"""Writes a run's results back in the formats of its inputs."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import pyarrow as pa
from pydantic import TypeAdapter

from ..schemas.arrow import OUTPUT_SCHEMA
from ..schemas.errors import InputError
from ..schemas.messages import counted
from ..schemas.run_folder import FOOTER_KEY, Footer
from . import storage, writers
from .compute import pc
from .formats.aligned import Aligned
from .formats.fields import with_column
from .formats.jsonl import JsonLines
from .formats.reader import FORMAT_KEY, FORMAT_VERSION, Format
from .formats.table import Table
from .formats.text import open_bytes
from .rows import InputFile, read_batches
from .run_folder.folder import RunFolder
from .run_folder.reader import RunOutput

_OUR_KEYS = (FOOTER_KEY, FORMAT_KEY)
_NEW_FORMATS = ("csv", "tsv", "jsonl")


@dataclass(frozen=True)
class _Shard:
    file: InputFile
    schema: pa.Schema
    footer: Footer
    # Of its input. None for Parquet.
    format: Format | None
    translation: str

    @property
    def input_names(self) -> list[str]:
        return [name for name in self.schema.names if name not in OUTPUT_SCHEMA.names]

    def batches(self, names: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        return (batch for _, batch in read_batches(self.file, names))


def export(argument: str, output: str, new_format: str | None, force: bool) -> Iterator[str]:
    """Yields what to tell the user. Nothing is written unless every file can be placed."""
    run = RunOutput(argument)
    run.require_shards()
    run.require_columns([run.columns.translation])
    shards = [_open(run, name) for name in run.files]

    root = storage.normalised(output)
    if len(shards) == 1 and _suffix(output) and not os.path.isdir(root):
        if new_format is None and _suffix(output) != _suffix(shards[0].footer.input):
            new_format = _suffix(output) if _suffix(output) in _NEW_FORMATS else None
        kind = new_format or ("text" if shards[0].format else "parquet")
        if _suffix(output) in ("parquet", "xlsx", "xls", "ods") and _suffix(output) != kind:
            raise InputError(
                f"This run can't be exported as {output}. End the name as the input's does, or in "
                ".csv, .tsv or .jsonl."
            )
        paths = [root]
    elif storage.is_file(root) or _suffix(output) in (*_NEW_FORMATS, "parquet", "txt"):
        raise InputError(
            f"The run has {counted(len(shards), 'input')}, so {output} should be a folder. Give "
            "--output one, with a final slash."
        )
    else:
        paths = [storage.join(root, _name(shard, new_format)) for shard in shards]
    _check_paths(paths, shards, run.folder, force)

    yield from (f"warning: {warning}" for warning in run.warnings())
    for shard, path in zip(shards, paths, strict=True):
        with storage.create(path) as file:
            notes = _write(shard, file, path, new_format)
        yield from notes
        counts = shard.footer.counts
        yield f"{path}: {counts.lines_changed:,} of {counted(counts.lines, 'line')} changed"


def _open(run: RunOutput, name: str) -> _Shard:
    file, schema, footer, format = run.files[name], run.schemas[name], run.footers[name], None
    if stored := (schema.metadata or {}).get(FORMAT_KEY):
        if (version := json.loads(stored)["format_version"]) != FORMAT_VERSION:
            raise InputError(
                f"{file.path} describes its input in version {version}, and this pronoun-repair "
                f"reads version {FORMAT_VERSION}. Use the release that wrote it."
            )
        format = TypeAdapter(Format).validate_json(stored)
        # A Parquet input that was made from a shard inherits that shard's description.
        if file.rows and format.texts[0].path != footer.input:
            format = None
    return _Shard(file, schema, footer, format, run.columns.translation)


def _suffix(path: str) -> str:
    match = re.search(r"[^/]\.([a-z]\w*?)(\.gz)?$", path.lower())
    return match[1] if match else ""


def _name(shard: _Shard, new_format: str | None) -> str:
    if new_format:
        return f"{shard.file.name.removesuffix('.parquet')}.{new_format}"
    return storage.join(posixpath.dirname(shard.file.name), posixpath.basename(shard.footer.input))


def _check_paths(paths: list[str], shards: list[_Shard], folder: RunFolder, force: bool) -> None:
    inputs = {_real(shard.footer.input) for shard in shards} | {
        _real(text.path) for shard in shards if shard.format for text in shard.format.texts
    }
    taken = set()
    for path in paths:
        if _real(path) in inputs or storage.is_within(path, folder.root):
            place = "is an input of the run" if _real(path) in inputs else "is in the run folder"
            raise InputError(f"{path} {place}. Give --output another place.")
        if path in taken:
            raise InputError(f"Two shards would both be {path}. Run again with --prune.")
        if storage.is_file(path) and not force:
            raise InputError(f"{path} is there already. Give --force to replace it.")
        taken.add(path)


def _real(path: str) -> str:
    return os.path.realpath(path) if storage.is_local(path) else path


def _write(shard: _Shard, file: BinaryIO, path: str, new_format: str | None) -> list[str]:
    """Returns what the user should know about the file."""
    format, names, notes = shard.format, shard.input_names, []
    if new_format is None and not shard.file.rows and _input_is_unchanged(shard):
        # Such a shard has another input's schema, and so its format.
        with open_bytes(shard.footer.input) as original, writers.packed(file, path) as stream:
            stream.write(original.read())
        return notes
    if new_format is None and format is None:
        metadata = {k: v for k, v in (shard.schema.metadata or {}).items() if k not in _OUR_KEYS}
        schema = pa.schema([shard.schema.field(name) for name in names], metadata)
        writers.write_parquet(file, schema, _in_place(shard))
        return notes

    with writers.packed(file, path) as stream:
        if new_format == "jsonl":
            writers.write_json_lines(stream, shard.batches())
        elif new_format:
            delimiter, names = "," if new_format == "csv" else "\t", [*names, "repaired"]
            writers.write_sheet(stream, delimiter, names, shard.batches(names))
        elif format and _input_is_unchanged(shard):
            writers.write_spliced(stream, format, shard.translation, _repairs(shard))
            if isinstance(format, Table) and (cells := _formulas(shard)):
                notes.append(
                    f"warning: As in its input, {path} has {counted(cells, 'cell')} that a "
                    "spreadsheet may take for a formula. With --format csv they stay text."
                )
        else:
            notes.append(
                f"warning: {shard.footer.input} is gone or has changed since the run, so {path} "
                "has the run's rows in UTF-8, without the original's layout."
            )
            match format:
                case Table():
                    writers.write_sheet(stream, format.dialect.delimiter, names, _in_place(shard))
                case JsonLines():
                    writers.write_json_lines(stream, _in_place(shard))
                case Aligned():
                    writers.write_lines(stream, shard.translation, _in_place(shard))
    return notes


def _input_is_unchanged(shard: _Shard) -> bool:
    path, own = shard.footer.input, shard.footer.input_fingerprint.partition(" ")[0]
    with storage.reading(path):
        return storage.is_file(path) and storage.checksum(path) == own


def _in_place(shard: _Shard) -> Iterator[pa.RecordBatch]:
    """The input's columns, with the repaired lines for the translations."""
    for batch in shard.batches():
        yield with_column(batch.select(shard.input_names), shard.translation, batch["repaired"])


def _repairs(shard: _Shard) -> Iterator[str | None]:
    for batch in shard.batches([shard.translation, "repaired"]):
        before, after = batch.columns
        yield from pc.if_else(pc.not_equal(before, after), after, None).to_pylist()


def _formulas(shard: _Shard) -> int:
    return sum(
        pc.match_substring_regex(values, writers.FORMULA).true_count
        for batch in shard.batches(shard.input_names)
        for values in batch.columns
    )
