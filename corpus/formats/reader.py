"""Opens a text input of any format, and reads ranges of its rows.

Opening reads the whole file once. That checks it, finds its columns and notes where its rows are.
"""

import base64
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice

import pyarrow as pa

from ...engine.languages import SOURCE_LETTER
from ...schemas.columns import Reading
from ...schemas.errors import InputError
from ...schemas.messages import listed
from ...schemas.sheets import TITLE_LINES, find_header, respelled
from .aligned import Aligned, open_aligned
from .jsonl import JsonLines, Shape, fitted, shape_of
from .table import Table, header_with, open_table
from .text import Record, Text, UnfitError, open_text

# A shard's schema has its input's Format under this key, with the version. Version 1 lacks
# Table.roles, and its reader took some joined files and quotes for other rows than ours does.
FORMAT_KEY = b"pronoun_repair.input"
FORMAT_VERSION = 2

Format = Table | JsonLines | Aligned

_STEP_ROWS = 1024
_JSON = re.compile(r'\s*(\{\s*"|\[\s*\{)')
_OTHER_FILES = {
    r"\.(xls[xmb]?|ods|numbers)$": "Save the sheet as CSV",
    r"\.(srt|vtt|ass|ssa)$": "Give subtitles to `pronoun-repair subtitles`",
    r"\.(zip|bz2|xz|zst|7z|tar|tgz|tar\.gz)$": "Unpack it first",
}


@dataclass(frozen=True)
class TextInput:
    """All that a worker needs to read any rows. It holds only what JSON can."""

    format: Format
    rows: int
    # The Record.offsets of every _STEP_ROWS-th row.
    index: list[tuple[int, ...]]
    packed_schema: str
    # Of its own objects, if it is JSON Lines.
    shape: Shape | None
    rows_without_id: int

    @property
    def schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.packed_schema)))

    def with_schema(self, schema: pa.Schema) -> "TextInput":
        packed = _packed(schema.with_metadata(self.schema.metadata))
        return replace(self, packed_schema=packed)

    def notes(self, doc_id: str | None) -> Iterator[str]:
        """`doc_id` is the column that the run takes ids from."""
        no_id = self.rows_without_id if doc_id in self.schema.names else 0
        return _notes(self.format, no_id)

    def batches(
        self, names: Sequence[str] | None, ranges: Iterable[range]
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        """`ranges` are in order and apart. Each batch comes with its first row's number."""
        schema = self.schema
        if names is not None:
            schema = pa.schema([schema.field(name) for name in names])
        records: Iterator[Record] | None = None
        row = 0
        for wanted in ranges:
            if records is None or wanted.start - row > 4 * _STEP_ROWS:
                step = wanted.start // _STEP_ROWS
                records, row = self.format.records(self.index[step]), step * _STEP_ROWS
            for start in wanted[::_STEP_ROWS]:
                stop = min(start + _STEP_ROWS, wanted.stop)
                rows = [record.values for record in islice(records, start - row, stop - row)]
                if len(rows) < stop - start:
                    raise EOFError("it has fewer rows than it had")
                arrays = [[fitted(row.get(f.name), f.type) for row in rows] for f in schema]
                yield start, pa.record_batch(arrays, schema=schema)
                row = stop


def open_input(path: str, partners: Mapping[str, str], reading: Reading) -> TextInput:
    """`partners` has, by role, the files that are line-aligned with this one."""
    format = open_aligned(path, partners, reading) if partners else _open_format(path, reading)
    index, first_rows, rows, no_id = [], [], 0, 0
    doc_id = reading.names["doc_id"]

    def indexed() -> Iterator[Record]:
        nonlocal rows, no_id
        for record in format.records():
            if rows % _STEP_ROWS == 0:
                index.append(record.offsets)
            if rows < _STEP_ROWS:
                first_rows.append(record.values)
            rows += 1
            no_id += (value := record.values.get(doc_id)) is None or not str(value).strip()
            yield record

    stored = json.dumps({"format_version": FORMAT_VERSION, **asdict(format)})
    if isinstance(format, JsonLines):
        shape = shape_of(indexed())
        schema = format.schema([shape])
    else:
        shape, schema = None, format.schema(indexed())
    _check_languages(path, first_rows, reading)
    packed = _packed(schema.with_metadata({FORMAT_KEY: stored}))
    return TextInput(format, rows, index, packed, shape, no_id)


def with_common_columns(inputs: Sequence[TextInput]) -> list[TextInput]:
    """Gives those that are JSON Lines the columns and types that they would have as one file."""
    shapes = [text.shape for text in inputs if text.shape]
    formats = (text.format for text in inputs if isinstance(text.format, JsonLines))
    if len(shapes) < 2:
        return list(inputs)
    schema = next(formats).schema(shapes)
    return [text.with_schema(schema) if text.shape else text for text in inputs]


def _packed(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


def holds_lines(path: str, reading: Reading) -> bool:
    """Whether a text file is meant as input, unlike a README, a cast or a list of files."""
    try:
        opening = open_text(path, reading.encoding)[1]
    except (InputError, OSError, EOFError):
        return True
    if _JSON.match(opening):
        key = reading.names["translation"].partition(".")[0]
        try:
            first = json.loads(re.split("[\r\n]", opening.lstrip())[0])
        except (ValueError, RecursionError):
            return not path.lower().endswith(".json")
        return isinstance(first, dict) and (
            key in respelled(first, [key]) or reading.names["source"] in first
        )
    if header_with(["source", "translation"], opening, reading):
        return True
    # With Japanese and one of the two columns, the other is probably misspelt.
    halves = (header_with([role], opening, reading) for role in ("source", "translation"))
    return bool(SOURCE_LETTER.search(opening)) and any(h and len(h[0].cells) > 1 for h in halves)


def _open_format(path: str, reading: Reading) -> Format:
    for pattern, cure in _OTHER_FILES.items():
        if re.search(pattern, path, re.IGNORECASE):
            raise InputError(f"{path} is not Parquet, CSV, TSV or JSON Lines. {cure}.")
    text, opening = open_text(path, reading.encoding)
    named_json = re.search(r"\.(jsonl|ndjson|json)(\.gz)?$", path, re.IGNORECASE)
    if named_json or _JSON.match(opening) or not opening.strip():
        return JsonLines(text, sorted(set(reading.names.values())))
    if table := open_table(text, opening, reading):
        return table
    raise _no_header(text, opening, reading)


def _no_header(text: Text, opening: str, reading: Reading) -> InputError:
    names = reading.names
    if not re.search(r"\.[ct]sv(\.gz)?$", text.path, re.IGNORECASE) and not any(
        header_with([role], opening, reading) for role in ("source", "translation")
    ):
        return InputError(
            f"{text.path} is not Parquet, JSON Lines or a table with the columns "
            f"{names['source']!r} and {names['translation']!r}. If it has one sentence a line, "
            "give the English file as the input and the Japanese one with --source-file."
        )
    if "\ufffd" in opening or "\x00" in opening:
        return InputError(
            f"{text.path} is damaged, or is not {text.encoding}. Save it as UTF-8, or name its "
            "encoding with --encoding."
        )
    lines = list(islice(io.StringIO(opening, newline=""), TITLE_LINES))
    missing = [
        role for role in ("source", "translation") if not header_with([role], opening, reading)
    ]
    found = find_header(lines, (), lambda cells: sum(map(bool, cells)) > 1)
    for role in {"source", "translation"}.difference(missing):
        found = header_with([role], opening, reading)
    cells = [repr(cell[:40]) for cell in (found[0].cells if found else [lines[0].strip()]) if cell]
    roles = missing or ["source", "translation"]
    return UnfitError(
        f"{text.path} has no column {' or '.join(repr(names[role]) for role in roles)}. Its header "
        f"seems to be {listed(cells, 20)}. Name the right one with "
        f"{' and '.join(f'--{role}-column' for role in roles)}, or add a header that has commas, "
        "semicolons or tabs between its names."
    )


def _check_languages(path: str, rows: Sequence[Mapping[str, object]], reading: Reading) -> None:
    sources, translations = (
        [text for row in rows if isinstance(text := row.get(reading.names[role]), str) and text]
        for role in ("source", "translation")
    )
    japanese = [
        sum(bool(SOURCE_LETTER.search(text)) for text in side) for side in (sources, translations)
    ]
    if 2 * japanese[0] < len(sources) and 2 * japanese[1] > len(translations):
        raise UnfitError(
            f"The translations in {path} are Japanese and their sources are not. Swap the two."
        )


def _notes(format: Format, no_id: int) -> Iterator[str]:
    path = format.texts[0].path
    for text in format.texts:
        if not text.encoding.startswith("utf"):
            yield f"note: Reading {text.path} as {text.encoding}. --encoding names another."
    if isinstance(format, Table) and format.ambiguous:
        taken, other = ("enclosing them", "text") if format.dialect.quoted else ("text", "csv")
        yield (
            f"note: Some cells of {path} start and end with a quote. Taking those quotes as "
            f"{taken}; if that is wrong, give --tsv-quotes {other}."
        )
    if no_id:
        yield (
            f"warning: {path} has no document id in {no_id:,} of its rows, and each of those is "
            "repaired without context. If a blank means the same as above, fill it in."
        )
