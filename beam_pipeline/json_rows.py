"""RepairPronouns between JSON messages, with a dead letter for each that is no usable row."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection, TaggedOutput
from pydantic_core import from_json, to_json

from ..schemas.cells import label
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..transforms import RepairPronouns, metrics
from ..transforms.rows import Row, checked_row
from .topics import Message

# A message that the output topic refuses would stop the stream for good. With these, a repaired
# row and a dead letter both stay within Kafka's default limit of 1 MB.
MAX_MESSAGE_BYTES = 250_000
_QUOTED_BYTES = 150_000
_DEAD = "dead"


class RepairJson(beam.PTransform):
    """Bytes in, each a JSON object. Gives two PCollections of Message: repaired, and dead letters.

    A repaired row's key is its document's id, so that a document stays in one partition.
    """

    def __init__(self, repair: RepairPronouns, columns: Columns) -> None:
        super().__init__()
        self._repair, self._columns = repair, columns

    def expand(self, input_or_inputs: PCollection) -> Any:
        parse = beam.FlatMap(_parse, self._columns).with_outputs(_DEAD, main="rows")
        parsed: Any = input_or_inputs | "Parse" >> parse
        repaired = parsed.rows | self._repair
        return (
            repaired | "Format" >> beam.Map(_format, self._columns),
            parsed[_DEAD] | "FormatDeadLetters" >> beam.Map(_format_dead_letter),
        )


def _parse(message: bytes, columns: Columns) -> Iterator[Any]:
    try:
        yield checked_row(_json_object(message), columns, strict=True)
    except InputError as error:
        metrics.count("dead_letters")
        yield TaggedOutput(_DEAD, (message[:_QUOTED_BYTES], str(error)[:1000]))


def _json_object(message: bytes) -> Row:
    if len(message) > MAX_MESSAGE_BYTES:
        raise InputError(
            f"The message has {len(message):,} bytes. Give at most {MAX_MESSAGE_BYTES:,}."
        )
    try:
        row = from_json(message.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise InputError(f"The message is not JSON in UTF-8 ({error}).") from error
    if not isinstance(row, dict):
        raise InputError("The message is not a JSON object. Give one row in each message.")
    return row


def _format(row: Row, columns: Columns) -> Message:
    key = (label(row[str(columns.doc_id)]) or "").encode()[:1000]
    return key, to_json(row, inf_nan_mode="null")


def _format_dead_letter(letter: tuple[bytes, str]) -> Message:
    message, reason = letter
    return b"", to_json({"reason": reason, "message": message.decode(errors="backslashreplace")})
