"""RepairPronouns on an unbounded input: state and a timer for each document."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam
from apache_beam.coders.coders import Coder
from apache_beam.pvalue import PCollection, TaggedOutput
from apache_beam.transforms.timeutil import TimeDomain
from apache_beam.transforms.userstate import ReadModifyWriteStateSpec, TimerSpec, on_timer
from apache_beam.transforms.window import GlobalWindow, GlobalWindows
from apache_beam.utils.timestamp import Timestamp

from ..engine.excerpts import UNIT_LINES, narrow, whole
from ..schemas.arrow import output_values
from ..schemas.columns import Columns
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Margins, Settings
from . import metrics
from .document_buffer import DocumentBuffer, Release, Waiting
from .engine_spec import EngineSpec
from .rows import Row, doc_id_of, line_of
from .stages import RepairHandler, run_inference, units_per_batch
from .timing import Timing

# The `skip_reason` of a line that came after its context had been dropped.
LATE = "late"
# No timer may be set later.
_END_OF_TIME = GlobalWindow().max_timestamp().seconds()


class RepairStream(beam.PTransform):
    """Checked rows in the global window in; the same rows out, with the output columns."""

    def __init__(self, spec: EngineSpec, columns: Columns, timing: Timing) -> None:
        super().__init__()
        self._spec, self._columns, self._timing = spec, columns, timing

    def expand(self, input_or_inputs: PCollection) -> Any:
        margins = self._spec.settings.margins
        hold = beam.ParDo(HoldForContext(self._columns, margins, self._timing))
        held: Any = (
            input_or_inputs
            | "Key" >> beam.Map(_keyed, self._columns).with_output_types(tuple[str, Any])
            | "HoldForContext" >> hold.with_outputs(LATE, main="released")
        )
        repaired = (
            held.released
            | "Batch" >> beam.ParDo(_BatchReleases(self._spec.settings))
            | run_inference(RepairHandler(self._spec))
            | "AddColumns" >> beam.FlatMapTuple(_with_output)
        )
        return (repaired, held[LATE]) | "WithLate" >> beam.Flatten()


def _keyed(row: Row, columns: Columns) -> tuple[str, Any]:
    doc_id = doc_id_of(row, columns)
    # A row without an id uses no state. It is keyed by its text only to spread such rows.
    return ascii(row[columns.translation])[:64] if doc_id is None else doc_id, row


class _BufferCoder(Coder):
    def encode(self, value: DocumentBuffer) -> bytes:
        return value.to_bytes()

    def decode(self, encoded: bytes) -> DocumentBuffer:
        return DocumentBuffer.from_bytes(encoded)


class HoldForContext(beam.DoFn):
    """`(key, row)` in; a Release out once its lines' context has come, or their deadline has.

    The clock is event time, in whole seconds. So neither a backlog nor a restart makes a line
    leave without context that had reached the source in time.
    """

    _BUFFER = ReadModifyWriteStateSpec("buffer", _BufferCoder())
    _ALARM = TimerSpec("alarm", TimeDomain.WATERMARK)
    _BUFFER_PARAM: Any = beam.DoFn.StateParam(_BUFFER)
    _ALARM_PARAM: Any = beam.DoFn.TimerParam(_ALARM)
    _TIMESTAMP_PARAM: Any = beam.DoFn.TimestampParam

    def __init__(self, columns: Columns, margins: Margins, timing: Timing) -> None:
        self._columns, self._margins, self._timing = columns, margins, timing

    def process(
        self,
        element: tuple[str, Any],
        timestamp: Any = _TIMESTAMP_PARAM,
        state: Any = _BUFFER_PARAM,
        alarm: Any = _ALARM_PARAM,
    ) -> Any:
        key, row = element
        seq, line = row[str(self._columns.seq)], line_of(row, self._columns)
        waiting = Waiting(row, _after(timestamp, self._timing.max_delay), time.time())
        if doc_id_of(row, self._columns) is None:
            yield Release([waiting], whole([line]))
            return
        buffer = state.read() or DocumentBuffer(key, self._margins, self._timing.first_seq)
        # The state may come from a job with another judge.
        buffer.margins = self._margins
        if buffer.is_repeat(seq, line, row):
            metrics.count("rows_repeated")
        elif buffer.is_too_late(seq, line):
            metrics.count("lines")
            metrics.count(f"lines_skipped_{LATE}")
            unchanged = output_values(RepairedLine(line.translation)) | {"skip_reason": LATE}
            yield TaggedOutput(LATE, row | unchanged)
        else:
            yield from buffer.add(seq, line, waiting)
            yield from _counted("lines_released_by_overflow", buffer.release_overflow())
            if buffer.alarm is None or waiting.deadline < buffer.alarm:
                buffer.alarm = waiting.deadline
                alarm.set(Timestamp(buffer.alarm))
        now = _after(timestamp, 0)
        buffer.last_arrival = now if buffer.last_arrival is None else max(buffer.last_arrival, now)
        state.write(buffer)

    @on_timer(_ALARM)
    def _on_alarm(
        self,
        timestamp: Any = _TIMESTAMP_PARAM,
        state: Any = _BUFFER_PARAM,
        alarm: Any = _ALARM_PARAM,
    ) -> Any:
        if not (buffer := state.read()):
            return
        now = _after(timestamp, 0)
        yield from _counted("lines_released_by_delay", buffer.release_due(now))
        expiry = _after(Timestamp(buffer.last_arrival), self._timing.idle_timeout)
        deadline = buffer.next_deadline()
        if deadline is None and expiry <= now:
            metrics.count("documents_expired")
            state.clear()
        else:
            buffer.alarm = expiry if deadline is None else deadline
            alarm.set(Timestamp(buffer.alarm))
            state.write(buffer)


def _after(timestamp: Timestamp, seconds: float) -> int:
    return min(math.ceil(timestamp.micros / 1e6 + seconds), _END_OF_TIME)


def _counted(name: str, releases: list[Release]) -> list[Release]:
    metrics.count(name, sum(len(release.rows) for release in releases))
    return releases


class _BatchReleases(beam.DoFn):
    """Releases in; batches for RepairHandler out, each full or the rest of a bundle.

    Beam's BatchElements would move them to the end of time, where no later window could use them.
    """

    _TIMESTAMP_PARAM: Any = beam.DoFn.TimestampParam

    def __init__(self, settings: Settings) -> None:
        self._settings, self._margins = settings, settings.margins

    def start_bundle(self) -> None:
        self._by_document: dict[str | None, list[Release]] = {}
        self._timestamps: list[Timestamp] = []
        self._lines = 0

    def process(self, release: Release, timestamp: Any = _TIMESTAMP_PARAM) -> Any:
        releases = self._by_document.setdefault(release.excerpt.doc_id, [])
        if releases and (both := _joined(releases[-1], release, self._margins)):
            releases[-1] = both
        else:
            releases.append(release)
        self._timestamps.append(timestamp)
        self._lines += len(release.rows)
        if self._lines >= UNIT_LINES * units_per_batch(self._settings):
            yield from self.finish_bundle()

    def finish_bundle(self) -> Any:
        if self._lines:
            batch = [(r.rows, [r.excerpt]) for some in self._by_document.values() for r in some]
            timestamp = max(self._timestamps)
            self.start_bundle()
            yield GlobalWindows.windowed_value(batch, timestamp)


def _joined(first: Release, second: Release, margins: Margins) -> Release | None:
    """One release that gives the results of both, if there is one. It costs a judge far less."""
    one, other = first.excerpt, second.excerpt
    both: Excerpt = replace(one, lines=[*one.lines, *other.lines], after=other.after)
    cut, end = len(one.lines), len(both.lines)
    if narrow(both, 0, cut, margins) == one and narrow(both, cut, end, margins) == other:
        return Release(first.rows + second.rows, both)
    return None


def _with_output(rows: list[Waiting], repaired: list[RepairedLine]) -> Iterator[Row]:
    for waiting, line in zip(rows, repaired, strict=True):
        metrics.observe("delay_ms", round(1000 * max(time.time() - waiting.arrived, 0)))
        yield waiting.row | output_values(line)
