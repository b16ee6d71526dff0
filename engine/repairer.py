"""The repair on lists of strings or on a table, without Beam."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from ..schemas.arrow import OUTPUT_SCHEMA, output_table, output_values
from ..schemas.cast import CastLike, as_cast
from ..schemas.cells import is_missing, label, to_line
from ..schemas.errors import InputError
from ..schemas.messages import listed
from ..schemas.records import Line, RepairedLine
from ..schemas.settings import Settings
from .excerpts import UNIT_LINES, divided, whole
from .stages import Engine

Table = TypeVar("Table")

# How many lines of a table go to the judge together.
_BATCH_LINES = 8 * UNIT_LINES


def library_settings(model: str | os.PathLike[str], settings: Mapping[str, Any]) -> Settings:
    """The Settings of `Repairer` or `RepairPronouns`, which have no batch files to wait for."""
    found = Settings(model=os.fspath(model), **settings)
    if found.judge and not (found.judge_url or found.judge_cache):
        raise InputError(
            "The judge has no server, and there is no default one. Give judge_url, such as "
            "http://localhost:8000/v1, or a judge_cache that holds its answers."
        )
    return found


class Repairer:
    """Repairs a document, or a table of many. Keep it: the models load once, on first use.

    `model` is a bundled pack's name or a folder. `cast` is a cast file, or its people as a list of
    dicts. The other keywords are the settings of `pronoun-repair run`, such as
    `min_confidence=0.9`, or `judge=MODEL, judge_url=URL` for a language model.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        cast: CastLike | None = None,
        **settings: Any,
    ) -> None:
        self._settings = library_settings(model, settings)
        self._engine = Engine(self._settings, as_cast(cast))

    def repair(
        self,
        sources: Sequence[str | None],
        translations: Sequence[str | None],
        speakers: Sequence[str | None] | None = None,
        doc_id: str | None = None,
    ) -> list[RepairedLine]:
        """One result for each line of a document, given in order. `doc_id` selects its cast."""
        speakers = [None] * len(sources) if speakers is None else speakers
        columns = {"sources": sources, "translations": translations, "speakers": speakers}
        for name, column in columns.items():
            if isinstance(column, str) or not _is_text(column):
                raise InputError(f"{name} must be a list with one string, or None, for each line.")
            if len(column) != len(sources):
                raise InputError(
                    f"There are {len(sources)} sources but {len(column)} {name}. "
                    "Give one of each for every line."
                )
        lines = list(map(to_line, sources, translations, speakers))
        self._engine.check_source((line.source for line in lines), "The source")
        return self._engine.repair([whole(lines, label(doc_id))])[0]

    def repair_table(
        self,
        table: Table,
        *,
        doc_id_column: str | None = None,
        seq_column: str | None = None,
        source_column: str = "source",
        translation_column: str = "translation",
        speaker_column: str | None = None,
    ) -> Table:
        """A copy of a pandas or Arrow table, plus `repaired`, `edits` and `skip_reason`.

        Its rows may be in any order, and keep it. The columns are read as `pronoun-repair run`
        reads them: without `doc_id` the table is one document, and without `seq` its order holds.
        """
        columns = _Columns(table)
        sources = columns.texts("source", source_column)
        translations = columns.texts("translation", translation_column)
        speakers = columns.optional("speaker", speaker_column) or [None] * columns.rows
        lines = list(map(to_line, sources, translations, speakers))
        documents = _documents(
            columns.optional("doc_id", doc_id_column),
            columns.optional("seq", seq_column) or range(columns.rows),
        )
        self._engine.check_source(sources, f"The column {source_column!r}")
        return _with_output(table, self._repair_documents(lines, documents))

    def _repair_documents(
        self, lines: list[Line], documents: list[tuple[str | None, list[int]]]
    ) -> list[RepairedLine]:
        excerpts = [whole([lines[row] for row in rows], doc_id) for doc_id, rows in documents]
        results = (
            line
            for batch in divided(excerpts, _BATCH_LINES, self._settings.margins)
            for repaired in self._engine.repair(batch)
            for line in repaired
        )
        by_row = dict(zip((row for _, rows in documents for row in rows), results, strict=True))
        return [by_row[row] for row in range(len(lines))]


class _Columns:
    """The values of a pandas or Arrow table, with None for each kind of missing value."""

    def __init__(self, table: Any) -> None:
        self._is_arrow = isinstance(table, pa.Table | pa.RecordBatch)
        if not self._is_arrow and not hasattr(table, "assign"):
            raise InputError(
                f"The table is a {type(table).__name__}. Give a pandas DataFrame or an Arrow Table."
            )
        self._table, self.rows = table, len(table)
        self._names = list(table.column_names if self._is_arrow else table.columns)
        for name in OUTPUT_SCHEMA.names:
            if name in self._names:
                raise InputError(f"The table already has a column {name!r}. Rename or drop it.")

    def texts(self, role: str, name: str) -> list[Any]:
        values = self._values(role, name)
        if not _is_text(values):
            raise InputError(
                f"The column {name!r} holds values that are not text. Convert them, or name "
                f"another column with {role}_column."
            )
        return values

    def optional(self, role: str, name: str | None) -> list[Any] | None:
        """None if no name is given and the table has no column named as the role is."""
        return self._values(role, name or role) if name or role in self._names else None

    def _values(self, role: str, name: str) -> list[Any]:
        if self._names.count(name) != 1:
            names = listed(list(map(repr, self._names)), 20)
            raise InputError(
                f"The table needs one column {name!r}, and has {names}. "
                f"Name the right one with {role}_column."
            )
        column = self._table[name]
        if self._is_arrow:
            return column.to_pylist()
        return column.astype(object).where(column.notna(), None).tolist()


def _is_text(values: Iterable[Any]) -> bool:
    return all(isinstance(value, str) or is_missing(value) for value in values)


def _documents(
    doc_ids: Sequence[Any] | None, seqs: Sequence[Any]
) -> list[tuple[str | None, list[int]]]:
    """Each document's id, and its row numbers in order. A row without an id stands alone."""
    if any(isinstance(seq, str | bytes) for seq in seqs):
        raise InputError("The seq column is text, which would sort 10 before 2. Give numbers.")
    try:
        order = sorted(
            range(len(seqs)), key=lambda row: (1, 0) if is_missing(seqs[row]) else (0, seqs[row])
        )
    except TypeError as error:
        raise InputError(f"The seq column can't be sorted ({error}). Give numbers.") from error
    if doc_ids is None:
        return [(None, order)]
    named: dict[str | None, list[int]] = {}
    for row in order:
        named.setdefault(label(doc_ids[row]), []).append(row)
    alone = named.pop(None, [])
    return [*named.items(), *((None, [row]) for row in alone)]


def _with_output(table: Any, results: list[RepairedLine]) -> Any:
    if isinstance(table, pa.Table | pa.RecordBatch):
        output = output_table(results)
        for field in OUTPUT_SCHEMA:
            table = table.append_column(field, output[field.name].combine_chunks())
        return table
    rows = list(map(output_values, results))
    return table.assign(**{name: [row[name] for row in rows] for name in OUTPUT_SCHEMA.names})
