"""CSV and TSV as spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .errors import InputError

# The header is looked for in this many lines.
TITLE_LINES = 100

# What stands before a line where files were joined end to end: an end-of-file mark and a BOM.
SEAM = "\x1a\ufeff"
QUOTED = r'"(?:[^"]|"")*+"'
SEP_LINE = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)

_DELIMITERS = ",\t;|"

# The default refuses a cell of 128 KB, and can only be raised for the whole process.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    # Whether quotes enclose cells, or are text like any other.
    quoted: bool = True
    # Whether spaces pad the delimiter.
    spaced: bool = False


class Row(NamedTuple):
    """`raw` is the row as the file has it, from `line` on and with its line end."""

    line: int
    raw: str
    cells: list[str]


def find_header(
    lines: Sequence[str], names: Collection[str], is_header: Callable[[list[str]], bool]
) -> tuple[Row, Dialect] | None:
    """The first row that `is_header`, once its cells are `respelled` as `names`."""
    stated = SEP_LINE.fullmatch(lines[0]) if lines else None
    for start in range(min(len(lines), TITLE_LINES)):
        for delimiter in (stated[1] if stated else "") + _DELIMITERS:
            reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
            try:
                cells = respelled(next(reader), names)
            except csv.Error:
                continue
            if is_header(cells):
                raw = "".join(lines[start : start + reader.line_num])
                spaced = 0 < raw.count(delimiter + " ") >= sum(map(bool, cells)) - 1
                return Row(start + 1, raw, cells), Dialect(delimiter, spaced=spaced)
    return None


def respelled(cells: Iterable[str], names: Collection[str]) -> list[str]:
    """Gives a heading such as "Doc ID " the spelling that it has among `names`."""
    cells = [cell.strip() for cell in cells]
    spellings = {_key(name): name for name in names if name not in cells}
    return [cell if cell in names else spellings.get(_key(cell), cell) for cell in cells]


def _key(heading: str) -> str:
    return re.sub(r"[\s_#\ufeff\u200b-]", "", unicodedata.normalize("NFKC", heading)).casefold()


def read_rows(lines: Iterable[str], dialect: Dialect, name: str, line: int = 1) -> Iterator[Row]:
    """Every row, also the empty ones. `lines` keep their ends, and the first is number `line`."""
    if not dialect.quoted:
        for number, raw in enumerate(lines, line):
            yield Row(number, raw, raw.lstrip(SEAM).rstrip("\r\n").split(dialect.delimiter))
        return

    taken: list[str] = []

    def take(raw: str) -> str:
        taken.append(raw)
        return raw if len(taken) > 1 else raw.lstrip(SEAM)

    reader = csv.reader(
        map(take, lines),
        delimiter=dialect.delimiter,
        skipinitialspace=dialect.spaced,
        # Spaces may also follow a closing quote, which a strict reader refuses.
        strict=not dialect.spaced,
    )
    try:
        for cells in reader:
            raw = "".join(taken)
            if dialect.spaced and '"' in raw:
                # The lenient reader drops the quotes of a cell such as `"Yes" he said`.
                spans = cell_spans(raw, dialect)
                if raw[spans[-1][1] :].strip():
                    raise csv.Error
                cells = [_unquoted(raw[start:end]) for start, end in spans]
            yield Row(line, raw, cells)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise QuoteError(
            f"{name}, line {line}: a cell starts with a quote and does not end with one. Enclose "
            'the whole cell in quotes, and write each quote inside it as "".'
        ) from error


def cell_spans(raw: str, dialect: Dialect) -> list[tuple[int, int]]:
    """Where each cell of a row lies, with its quotes and without its padding."""
    delimiter, padding = re.escape(dialect.delimiter), " *" * dialect.spaced
    end = rf"{padding}(?:({delimiter})|(?=[\r\n]*\Z))"
    cell = rf"{QUOTED}|[^{delimiter}\r\n]*?" if dialect.quoted else f"[^{delimiter}]*?"
    pattern = re.compile(f"(?>{padding})({cell}){end}")
    position = len(raw) - len(raw.lstrip(SEAM))
    spans = []
    while match := pattern.match(raw, position):
        spans.append(match.span(1))
        if not match[2]:
            return spans
        position = match.end()
    return [*spans, (position, position)]


def is_enclosed(cell: str) -> bool:
    return bool(re.fullmatch(QUOTED, cell))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if is_enclosed(cell) else cell


class QuoteError(InputError):
    """The quotes of a row are not those of CSV."""


def is_empty(row: Row) -> bool:
    return not "".join(row.cells).strip().strip(SEAM)
