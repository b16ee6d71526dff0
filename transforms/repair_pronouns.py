"""The whole repair as one transform, for a user's own pipeline."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection

from ..engine.excerpts import UNIT_LINES, cut_document
from ..schemas.arrow import OUTPUT_SCHEMA, output_values
from ..schemas.cast import Cast, as_cast
from ..schemas.cells import is_missing, label, to_line
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..schemas.records import Excerpt, Line, RepairedLine
from ..schemas.settings import Margins, Settings
from .engine_spec import EngineSpec
from .stages import RepairExcerpts

Row = dict[str, Any]


class RepairPronouns(beam.PTransform):
    """Rows in, in any order; the same rows out as dicts, plus `repaired`, `edits`, `skip_reason`.

    A row is a mapping, a named tuple or a `beam.Row`, with `doc_id`, `seq`, `source`,
    `translation` and optionally `speaker`; the `*_column` arguments give other names. The other
    arguments are those of `Repairer`.

    Rows are grouped by document within each Beam window, so a document must fit in a worker's
    memory. A row whose id is None is a document of its own. A PCollection has no order, so rows
    with the same `seq` are ordered by their text, and those with none come last.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        cast: Cast | str | os.PathLike[str] | None = None,
        doc_id_column: str = "doc_id",
        seq_column: str = "seq",
        source_column: str = "source",
        translation_column: str = "translation",
        speaker_column: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._settings = Settings(model=os.fspath(model), **settings)
        self._cast = as_cast(cast)
        self._columns = Columns(
            doc_id=doc_id_column,
            seq=seq_column,
            source=source_column,
            translation=translation_column,
            speaker=speaker_column,
        )

    def expand(self, input_or_inputs: PCollection) -> Any:
        return (
            input_or_inputs
            | "Key" >> beam.Map(_keyed, self._columns)
            | "GroupDocuments" >> beam.GroupByKey()
            | "Cut" >> beam.FlatMap(_cut, self._columns, self._settings.margins)
            | "Spread" >> beam.Reshuffle()
            | "Batch" >> beam.BatchElements(UNIT_LINES, UNIT_LINES, element_size_fn=_line_count)
            | "Join" >> beam.Map(_joined)
            | RepairExcerpts(EngineSpec(self._settings, self._cast))
            | "AddColumns" >> beam.FlatMapTuple(_with_output)
        )


def _keyed(element: Any, columns: Columns) -> tuple[tuple[bool, str], Row]:
    row = _checked(element, columns)
    doc_id = label(row[str(columns.doc_id)])
    if doc_id is None:
        # Keyed by their text only to spread them over the workers.
        return (False, ascii(row[columns.translation])[:64]), row
    return (True, doc_id), row


def _checked(element: Any, columns: Columns) -> Row:
    if not isinstance(element, Mapping) and not hasattr(element, "_asdict"):
        raise InputError(
            f"RepairPronouns got a {type(element).__name__}. Give dicts, named tuples or Rows."
        )
    row = dict(element if isinstance(element, Mapping) else element._asdict())
    for role in ("doc_id", "seq", "source", "translation", "speaker"):
        name = getattr(columns, role)
        if name is not None and name not in row:
            raise InputError(
                f"A row has no {name!r}, only {list(row)}. Add it, or give {role}_column."
            )
    for name in (columns.source, columns.translation):
        if not isinstance(row[name], str) and not is_missing(row[name]):
            raise InputError(f"A row's {name!r} is {type(row[name]).__name__}. Give str or None.")
    if isinstance(row[str(columns.seq)], str | bytes):
        raise InputError(
            f"A row's {columns.seq!r} is text, which would sort 10 before 2. Give a number."
        )
    for name in OUTPUT_SCHEMA.names:
        if name in row:
            raise InputError(f"A row already has {name!r}, which would be lost. Rename or drop it.")
    return row


def _line(row: Row, columns: Columns) -> Line:
    speaker = row.get(columns.speaker or "speaker")
    return to_line(row[columns.source], row[columns.translation], speaker)


def _cut(
    grouped: tuple[tuple[bool, str], Iterable[Row]], columns: Columns, margins: Margins
) -> Iterator[tuple[list[Row], Excerpt]]:
    def order(row: Row) -> tuple[Any, ...]:
        seq, line = row[str(columns.seq)], _line(row, columns)
        place = (1, 0) if is_missing(seq) else (0, seq)
        return place, line.source or "", line.translation or "", line.speaker or ""

    (has_id, doc_id), group = grouped
    documents = [sorted(group, key=order)] if has_id else ([row] for row in group)
    for rows in documents:
        lines = [_line(row, columns) for row in rows]
        for place, excerpt in cut_document(lines, doc_id if has_id else None, margins):
            yield rows[place], excerpt


def _line_count(piece: tuple[list[Row], Excerpt]) -> int:
    return len(piece[0])


def _joined(pieces: list[tuple[list[Row], Excerpt]]) -> tuple[list[Row], list[Excerpt]]:
    return [row for rows, _ in pieces for row in rows], [excerpt for _, excerpt in pieces]


def _with_output(rows: list[Row], repaired: list[RepairedLine]) -> Iterator[Row]:
    for row, line in zip(rows, repaired, strict=True):
        yield row | output_values(line)
