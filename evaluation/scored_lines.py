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

_NULL_GROUP = "(null)"


class ScoredRun:
    """A run folder whose shards have been checked for the columns that scoring needs.

    A folder without a manifest is read with the default column names.
    """

    def __init__(self, folder: str, reference: str | None = None, by: str | None = None) -> None:
        run = RunOutput(folder, manifest_optional=True)
        run.require_shards()
        columns = run.columns
        self.reference = reference or columns.reference or "reference"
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
            if not is_text and (name != self._by or pa.types.is_nested(kind)):
                raise InputError(f"Column {name!r} of {path} holds {kind}. {cure}.")


def _strings(batch: pa.RecordBatch, name: str | None) -> list[str | None]:
    if name is None:
        return [None] * len(batch)
    # By way of bytes, since a run passes on values that are not UTF-8.
    as_text = pc.CastOptions(pa.large_string(), allow_invalid_utf8=True)
    values = batch[name].cast(options=as_text).view(pa.large_binary()).to_pylist()
    return [None if value is None else value.decode(errors="replace") for value in values]
