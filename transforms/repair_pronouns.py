"""The whole repair as one transform, for a user's own pipeline."""

import copy
import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

import apache_beam as beam
from apache_beam.pvalue import PCollection, TaggedOutput
from apache_beam.transforms.window import GlobalWindows

from ..engine.excerpts import UNIT_LINES, cut_document
from ..engine.repairer import library_settings
from ..schemas.arrow import output_values
from ..schemas.cast import CastLike, as_cast
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..schemas.messages import notify
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Margins
from . import metrics
from .engine_spec import EngineSpec
from .judge_key import check_key_secret
from .rows import Row, checked_row, doc_id_of, line_of, sort_key
from .stages import RepairExcerpts
from .streaming import RepairStream
from .timing import Timing

_BAD = "bad"


class RepairPronouns(beam.PTransform):
    """Rows in, in any order; the same rows out as dicts, plus `repaired`, `edits`, `skip_reason`.

    A row is a mapping, a named tuple or a `beam.Row`, with `doc_id`, `seq`, `source`,
    `translation` and optionally `speaker`; the `*_column` arguments give other names. A row whose
    id is None is a document of its own. A PCollection has no order, so rows with the same `seq`
    are ordered by their text, and those with none come last.

    On an unbounded input in the global window, each line waits until its context has come, for at
    most `max_delay` seconds of event time. A document's `seq`s are expected to count up from
    `first_seq`, and it is forgotten `idle_timeout` seconds after its last line.
    docs/operating/streaming.md has the rules. Any other input is grouped by document within each
    Beam window, so a document must fit in a worker's memory.

    Workers take a judge's key from OPENAI_API_KEY, or from the version in Google's Secret Manager
    that `judge_key_secret` names. The other arguments are those of `Repairer`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        cast: CastLike | None = None,
        doc_id_column: str = "doc_id",
        seq_column: str = "seq",
        source_column: str = "source",
        translation_column: str = "translation",
        speaker_column: str | None = None,
        max_delay: float = Timing.max_delay,
        idle_timeout: float = Timing.idle_timeout,
        first_seq: int = Timing.first_seq,
        judge_key_secret: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._settings = library_settings(model, settings)
        check_key_secret(judge_key_secret, self._settings)
        self._key_secret = judge_key_secret
        self._cast = as_cast(cast)
        self._columns = Columns(
            doc_id=doc_id_column,
            seq=seq_column,
            source=source_column,
            translation=translation_column,
            speaker=speaker_column,
        )
        self._timing = Timing(max_delay, idle_timeout, first_seq)
        self._keeps_bad_rows = False

    def with_exception_handling(self) -> Self:
        """Gives `(repaired, dead_letters)`, where a bad row would fail the job.

        A dead letter is `{"row": the element, "reason": what is wrong with it}`.
        """
        handling = copy.copy(self)
        handling._keeps_bad_rows = True
        return handling

    def expand(self, input_or_inputs: PCollection) -> Any:
        windowing = input_or_inputs.windowing
        is_stream = not input_or_inputs.is_bounded and bool(windowing.is_default())
        if not isinstance(windowing.windowfn, GlobalWindows):
            notify(
                "warning: RepairPronouns repairs each Beam window alone, so lines at a window's "
                "edge lose their context, and sliding windows may repair one row in several ways. "
                "To avoid that, put it before WindowInto."
            )
        check = beam.FlatMap(_check, self._columns, is_stream, self._keeps_bad_rows)
        checked: Any = input_or_inputs | "Check" >> check.with_outputs(_BAD, main="rows")
        spec = EngineSpec(self._settings, self._cast, key_secret=self._key_secret)
        if is_stream:
            repaired = checked.rows | RepairStream(spec, self._columns, self._timing)
        else:
            repaired = self._repair_grouped(checked.rows, spec)
        return (repaired, checked[_BAD]) if self._keeps_bad_rows else repaired

    def _repair_grouped(self, rows: Any, spec: EngineSpec) -> Any:
        return (
            rows
            | "Key" >> beam.Map(_keyed, self._columns)
            | "GroupDocuments" >> beam.GroupByKey()
            | "Cut" >> beam.FlatMap(_cut, self._columns, self._settings.margins)
            | "Spread" >> beam.Reshuffle()
            | "Batch" >> beam.BatchElements(UNIT_LINES, UNIT_LINES, element_size_fn=_line_count)
            | "Join" >> beam.Map(_joined)
            | RepairExcerpts(spec)
            | "AddColumns" >> beam.FlatMapTuple(_with_output)
        )


def _check(element: Any, columns: Columns, is_stream: bool, keeps_bad_rows: bool) -> Any:
    try:
        return [checked_row(element, columns, strict=is_stream or keeps_bad_rows)]
    except InputError as error:
        if not keeps_bad_rows:
            raise
        metrics.count("dead_letters")
        return [TaggedOutput(_BAD, {"row": element, "reason": str(error)})]


def _keyed(row: Row, columns: Columns) -> tuple[tuple[bool, str], Row]:
    doc_id = doc_id_of(row, columns)
    if doc_id is None:
        # Keyed by their text only to spread them over the workers.
        return (False, ascii(row[columns.translation])[:64]), row
    return (True, doc_id), row


def _cut(
    grouped: tuple[tuple[bool, str], Iterable[Row]], columns: Columns, margins: Margins
) -> Iterator[tuple[list[Row], Excerpt]]:
    def order(row: Row) -> tuple[Any, ...]:
        return sort_key(row[str(columns.seq)], line_of(row, columns))

    (has_id, doc_id), group = grouped
    documents = [sorted(group, key=order)] if has_id else ([row] for row in group)
    for rows in documents:
        lines = [line_of(row, columns) for row in rows]
        for place, excerpt in cut_document(lines, doc_id if has_id else None, margins):
            yield rows[place], excerpt


def _line_count(piece: tuple[list[Row], Excerpt]) -> int:
    return len(piece[0])


def _joined(pieces: list[tuple[list[Row], Excerpt]]) -> tuple[list[Row], list[Excerpt]]:
    return [row for rows, _ in pieces for row in rows], [excerpt for _, excerpt in pieces]


def _with_output(rows: list[Row], repaired: list[RepairedLine]) -> Iterator[Row]:
    for row, line in zip(rows, repaired, strict=True):
        yield row | output_values(line)
