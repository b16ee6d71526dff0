"""Writes a run's results back in the formats of its inputs."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
from pydantic import TypeAdapter

from ..schemas.arrow import OUTPUT_SCHEMA
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..schemas.messages import counted, listed
from ..schemas.run_folder import FOOTER_KEY, SUCCESS, Footer
from . import storage, writers
from .compute import pc
from .formats.aligned import Aligned
from .formats.fields import with_column
from .formats.jsonl import JsonLines
from .formats.reader import FORMAT_KEY, FORMAT_VERSION, Format
from .formats.table import Table
from .formats.text import open_bytes
from .rows import InputFile, read_batches
from .run_folder.reader import RunOutput

_OUR_KEYS = (FOOTER_KEY, FORMAT_KEY)
_NEW_FORMATS = ("csv", "tsv", "jsonl")
# What a file with each suffix should hold. Any text may have a suffix that is not here.
_KINDS = {
    "csv": "csv",
    "txt": "text",
    **dict.fromkeys(["tsv", "tab"], "tsv"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["parquet", "parq", "pq"], "parquet"),
    **dict.fromkeys(
        "xlsx xls ods srt vtt ass html xml arrow feather zip bz2 xz zst".split(), "other"
    ),
}


@dataclass(frozen=True)
class _Shard:
    file: InputFile
    schema: pa.Schema
    footer: Footer
    # Where the last run found its input, and how that is read. None for Parquet.
    input: str
    format: Format | None
    translation: str
    # Whether an earlier release, which may have found other rows there, read the input.
    is_old: bool

    @property
    def input_names(self) -> list[str]:
        return [name for name in self.schema.names if name not in OUTPUT_SCHEMA.names]

    @property
    def input_checksum(self) -> str:
        return self.footer.input_fingerprint.partition(" ")[0]

    @cached_property
    def input_is_unchanged(self) -> bool:
        return _checksum(self.input) == self.input_checksum

    def batches(self, names: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        return (batch for _, batch in read_batches(self.file, names))


def export(argument: str, output: str, new_format: str | None, force: bool) -> Iterator[str]:
    """Yields what to tell the user. Nothing is written unless every file can be placed.

    If the run is not whole, it writes what there is and then raises InputError.
    """
    run = RunOutput(argument)
    run.require_shards()
    run.require_columns([run.columns.translation])
    shards = [_open(run, name) for name in run.files]

    root, inputs = storage.normalised(output), len(shards) + len(run.lost)
    if inputs == 1 and _suffix(output) and not os.path.isdir(root):
        paths, new_format = [root], _format_for(output, shards[0], new_format)
    elif storage.is_file(root) or _suffix(output) in _KINDS:
        raise InputError(
            f"The run has {counted(inputs, 'input')}, so {output} should be a folder. Give "
            "--output one, with a final slash."
        )
    else:
        paths = [storage.join(root, _name(shard, new_format)) for shard in shards]
    _check_paths(paths, shards, run, force)
    _check_moved_inputs(paths, shards, new_format)

    yield from (f"warning: {warning}" for warning in run.warnings())
    for shard, path in zip(shards, paths, strict=True):
        if new_format or not _is_already_right(shard, path):
            with storage.create(path) as file:
                notes = _write(shard, file, path, new_format)
            yield from notes
        counts = shard.footer.counts
        yield f"{path}: {counts.lines_changed:,} of {counted(counts.lines, 'line')} changed"
    if run.lost or not run.succeeded:
        problem = f"it lacks {listed(run.lost)}" if run.lost else f"the run has no {SUCCESS}"
        raise InputError(
            f"The export is incomplete, since {problem}. Repeat the run, then export with --force."
        )


def _open(run: RunOutput, name: str) -> _Shard:
    file, schema, footer = run.files[name], run.schemas[name], run.footers[name]
    path = run.manifest.shards[name].input if name in run.manifest.shards else footer.input
    format, version = None, FORMAT_VERSION
    if stored := (schema.metadata or {}).get(FORMAT_KEY):
        if (version := json.loads(stored)["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{file.path} describes its input in version {version}, and this pronoun-repair "
                f"reads up to {FORMAT_VERSION}. Use the release that wrote it."
            )
        format = TypeAdapter(Format).validate_json(stored)
        # A Parquet input that was made from a shard inherits that shard's description.
        is_inherited = file.rows and format.texts[0].path != footer.input
        format = None if is_inherited else _found_at(path, format, run.columns)
    translation = run.columns.translation
    return _Shard(file, schema, footer, path, format, translation, version < FORMAT_VERSION)


def _found_at(path: str, format: Format, columns: Columns) -> Format:
    """For the file of translations alone, as the others may have changed or moved without it."""
    text = replace(format.texts[0], path=path)
    match format:
        case Table():
            return replace(format, text=text, roles=(columns.source, columns.translation))
        case JsonLines():
            return replace(format, text=text)
        case Aligned():
            return Aligned({columns.translation: text}, None)


def _suffix(path: str) -> str:
    match = re.search(r"[^/\\]\.([a-z]\w*?)(\.gz)?$", path.lower())
    return match[1] if match else ""


def _format_for(output: str, shard: _Shard, new_format: str | None) -> str | None:
    """The new format that a file's name implies. Refuses a name that would belie its content."""
    suffix = _suffix(output)
    is_as_input = new_format is None and suffix == _suffix(shard.input)
    if not is_as_input and new_format is None and _KINDS.get(suffix) in _NEW_FORMATS:
        # A .json file holds one value, so that name is no wish for JSON Lines.
        new_format = None if suffix == "json" else _KINDS[suffix]
    kind = new_format or (shard.format.format if shard.format else "parquet")
    if kind == "parquet":
        fits = (is_as_input or _KINDS.get(suffix) == kind) and not output.lower().endswith(".gz")
    else:
        fits = is_as_input or _KINDS.get(suffix) in (None, "text", kind)
    if not fits:
        raise InputError(
            f"This run can't be exported as {output}"
            + (
                f" with --format {kind}. End the name in .{kind}."
                if new_format
                else ". End the name as the input's does, or in .csv, .tsv or .jsonl."
            )
        )
    return new_format


def _name(shard: _Shard, new_format: str | None) -> str:
    if new_format:
        return f"{shard.file.name.removesuffix('.parquet')}.{new_format}"
    return storage.join(posixpath.dirname(shard.file.name), posixpath.basename(shard.input))


def _check_paths(paths: list[str], shards: list[_Shard], run: RunOutput, force: bool) -> None:
    inputs = {
        path for shard in run.manifest.shards.values() for path in (shard.input, *shard.partners)
    }
    for shard in shards:
        # These are where the inputs were when the shard was made.
        stored = (shard.schema.metadata or {}).get(FORMAT_KEY)
        texts = TypeAdapter(Format).validate_json(stored).texts if stored else []
        inputs |= {shard.footer.input, *(text.path for text in texts)}
    identities, taken = set(map(_identity, inputs)), set()
    for path in paths:
        if (is_input := _identity(path) in identities) or storage.is_within(path, run.folder.root):
            place = "is an input of the run" if is_input else "is in the run folder"
            raise InputError(f"{path} {place}. Give --output another place.")
        if path in taken:
            raise InputError(f"Two shards would both be {path}. Run again with --prune.")
        if storage.is_file(path) and not force:
            raise InputError(f"{path} is there already. Give --force to replace it.")
        taken.add(path)


def _identity(path: str) -> object:
    """The same for all names of one file, also where case doesn't count."""
    if not storage.is_local(path):
        return path
    with suppress(OSError):
        if (status := os.stat(path)).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _check_moved_inputs(paths: list[str], shards: list[_Shard], new_format: str | None) -> None:
    """An input that has moved since the run is known by its content."""
    if not (existing := [(s, p) for s, p in zip(shards, paths, strict=True) if storage.is_file(p)]):
        return
    moved = {shard.input_checksum: shard for shard in shards if not shard.input_is_unchanged}
    for shard, path in existing if moved else ():
        owner = moved.get(_checksum(path) or "")
        if owner and (new_format or not _is_already_right(shard, path)):
            raise InputError(
                f"{path} is an input of the run, which has moved from {owner.input}. "
                "Give --output another place."
            )


def _is_already_right(shard: _Shard, path: str) -> bool:
    return not shard.footer.counts.lines_changed and _checksum(path) == shard.input_checksum


def _checksum(path: str) -> str | None:
    with storage.reading(path):
        return storage.checksum(path) if storage.is_file(path) else None


def _write(shard: _Shard, file: BinaryIO, path: str, new_format: str | None) -> list[str]:
    """Returns what the user should know about the file."""
    format, names, notes = shard.format, shard.input_names, []
    if new_format is None and not shard.file.rows and shard.input_is_unchanged:
        # Such a shard has another input's schema, and so its format.
        with open_bytes(shard.input) as original, writers.packed(file, path) as stream:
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
        elif format and shard.input_is_unchanged and _has_same_rows(shard, format):
            writers.write_spliced(stream, format, shard.translation, _repairs(shard))
            if isinstance(format, Table) and (cells := _formulas(shard)):
                notes.append(
                    f"warning: As in its input, {path} has {counted(cells, 'cell')} that a "
                    "spreadsheet may take for a formula. With --format csv they stay text."
                )
        else:
            notes.append(
                f"warning: {shard.input} is gone or has changed since the run, or is read "
                f"otherwise now, so {path} has the run's rows in UTF-8, without the original's "
                "layout. If it has moved, repeat the run on its new path first."
            )
            match format:
                case Table():
                    writers.write_sheet(stream, format.dialect.delimiter, names, _in_place(shard))
                case JsonLines():
                    writers.write_json_lines(stream, _in_place(shard))
                case Aligned():
                    writers.write_lines(stream, shard.translation, _in_place(shard))
    return notes


def _has_same_rows(shard: _Shard, format: Format) -> bool:
    """Whether the input's rows are those that the shard has."""
    if not shard.is_old or isinstance(format, JsonLines):
        return True
    column = shard.translation
    stored = (text for batch in shard.batches([column]) for text in batch[column].to_pylist())
    try:
        found = chain((record.values[column] for record in format.records()), [None])
        return all(one == other for one, other in zip(stored, found, strict=False))
    except InputError:
        return False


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
