"""Reads a run folder as lines to score."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.formats.fields import with_fields
from ..corpus.rows import InputFile, read_batches
from ..corpus.run_folder.reader import RunOutput
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from .evaluate import ScoredLine
from .key_score import KeyedLine, read_key

_NULL_GROUP = "(null)"


class ScoredRun:
    """A run folder whose shards have been checked for the columns that scoring needs.

    A folder without a manifest is read with the default column names. `reference` and `key` name
    the columns to score by, and one of them may be None.
    """

    def __init__(
        self,
        folder: str,
        reference: str | None = None,
        by: str | None = None,
        key: str | None = None,
    ) -> None:
        run = RunOutput(folder, manifest_optional=True)
        run.require_shards()
        columns = run.columns
        schemas = [with_fields(schema) for schema in run.schemas.values()]
        self.key = key or ("key" if all(_holds_key(schema) for schema in schemas) else None)
        self.reference: str | None = reference or columns.reference or "reference"
        if self.key and not reference and any(self.reference not in s.names for s in schemas):
            self.reference = None
        self.warnings = list(run.warnings())
        self._ids_are_global = run.manifest.doc_scope == "global"
        self._by = by
        self._shards: list[tuple[InputFile, Columns]] = []
        for name, file in run.files.items():
            schema = with_fields(run.schemas[name])
            self._check(file.path, schema, columns.translation)
            doc_id = columns.doc_id if columns.doc_id in schema.names else None
            self._shards.append((file, replace(columns, doc_id=doc_id)))
        self.rows = sum(file.rows for file, _ in self._shards)

    def lines(self, strip_doc_prefix: bool = False) -> Iterator[ScoredLine]:
        for file, columns in self._shards:
            texts = (columns.translation, "repaired", self.reference)
            names = list(dict.fromkeys(filter(None, (*texts, columns.doc_id, self._by))))
            for _, batch in read_batches(file, names):
                for translation, repaired, reference, doc_id, group in zip(
                    *(_strings(batch, name) for name in (*texts, columns.doc_id, self._by)),
                    strict=True,
                ):
                    if repaired is None and translation and "\ufffd" in translation:
                        repaired = translation  # The run skipped it, since it is not UTF-8.
                    yield ScoredLine(
                        translation,
                        repaired,
                        reference,
                        self._document(file.name, doc_id, strip_doc_prefix),
                        _NULL_GROUP if self._by and group is None else group,
                    )

    def keyed_lines(self, strip_doc_prefix: bool = False) -> Iterator[KeyedLine]:
        keys = (
            (cell, f"{file.path}: {self.key} in row {number}")
            for file, _ in self._shards
            for start, batch in read_batches(file, [str(self.key)])
            for number, cell in enumerate(batch[0].to_pylist(), start)
        )
        for line, (cell, place) in zip(self.lines(strip_doc_prefix), keys, strict=True):
            key = read_key(cell, line.translation, place)
            yield KeyedLine(line.translation, line.repaired, key, line.document, line.group)

    def _document(self, shard: str, doc_id: str | None, strip_prefix: bool) -> Hashable:
        if doc_id is None:
            return shard, None
        if strip_prefix:
            return doc_id.split("/", 1)[-1]
        return doc_id if self._ids_are_global else (shard, doc_id)

    def _check(self, path: str, schema: pa.Schema, translation: str) -> None:
        not_a_run = "Give the --output folder of a run"
        for name, cure in (
            ("repaired", not_a_run),
            (translation, not_a_run),
            (self.reference, "Scoring needs human translations: name them with --reference-column"),
            (self.key, "Give --key-column the column that lists the wrong pronouns"),
            (self._by, "Give --by a column of plain values"),
        ):
            if name is None:
                continue
            if name not in schema.names:
                raise InputError(
                    f"{path} has no column {name!r}. {cure}. It has {', '.join(schema.names)}."
                )
            kind = schema.field(name).type
            kind = kind.value_type if pa.types.is_dictionary(kind) else kind
            is_text = kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null())
            if name != self.key and not is_text and (name != self._by or pa.types.is_nested(kind)):
                raise InputError(f"Column {name!r} of {path} holds {kind}. {cure}.")


def _holds_key(schema: pa.Schema) -> bool:
    """A column of that name may as well be a row's id, so text needs --key-column."""
    if "key" not in schema.names:
        return False
    kind = schema.field("key").type
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def _strings(batch: pa.RecordBatch, name: str | None) -> list[str | None]:
    if name is None:
        return [None] * len(batch)
    # By way of bytes, since a run passes on values that are not UTF-8.
    as_text = pc.CastOptions(pa.large_string(), allow_invalid_utf8=True)
    values = batch[name].cast(options=as_text).view(pa.large_binary()).to_pylist()
    return [None if value is None else value.decode(errors="replace") for value in values]
