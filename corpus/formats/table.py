"""CSV and TSV inputs. Every cell is text."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import pyarrow as pa

from ...schemas.columns import Reading
from ...schemas.errors import InputError
from ...schemas.sheets import (
    TITLE_LINES,
    Dialect,
    QuoteError,
    Row,
    find_header,
    is_empty,
    read_rows,
)
from .text import Record, Text

_QUOTED = r'"(?:[^"]|"")*+"'


@dataclass(frozen=True)
class Table:
    text: Text
    dialect: Dialect
    # "" for a column with no heading.
    headings: list[str]
    # The offset and the line at which the header starts.
    header: tuple[int, int]
    # What ends the header's line.
    line_end: str
    # Whether the file reads as well with its quotes taken the other way.
    ambiguous: bool = False
    format: Literal["table"] = "table"

    @property
    def texts(self) -> list[Text]:
        return [self.text]

    @property
    def names(self) -> list[str]:
        return [heading or f"column_{n}" for n, heading in enumerate(self.headings, 1)]

    @property
    def choices(self) -> object:
        """What, beside the bytes, decides the rows."""
        return self.text.encoding, self.dialect, self.header

    def records(self, offsets: Sequence[int] | None = None) -> Iterator[Record]:
        names, width = self.names, len(self.headings)
        rows = self.rows()
        header = next(rows)
        offset = self.header[0] + self.text.size(header.raw, header.line)
        if offsets:
            offset, rows = offsets[0], self.rows(offsets[0])
        for row in rows:
            size, cells = self.text.size(row.raw, row.line), row.cells
            # Files that were joined end to end repeat their header.
            if not is_empty(row) and cells != header.cells:
                if len(cells) > width:
                    self._check_spill(row)
                elif len(cells) < width:
                    cells += [""] * (width - len(cells))
                if self.dialect.spaced:
                    cells = [cell.strip(" ") for cell in cells]
                yield Record((offset,), row.raw, dict(zip(names, cells, strict=False)))
            offset += size

    def rows(self, offset: int | None = None) -> Iterator[Row]:
        """From the header on, unless `offset` says otherwise."""
        newline = "" if self.dialect.quoted else self.line_end[-1]
        lines = self.text.lines(self.header[0] if offset is None else offset, newline)
        return read_rows(lines, self.dialect, self.text.path, self.header[1])

    def schema(self, records: Iterable[Record]) -> pa.Schema:
        """Without the columns that have neither a heading nor a value."""
        unused = set(self.names) - set(self.headings)
        for record in records:
            if unused:
                unused = {name for name in unused if not record.values[name].strip()}
        return pa.schema([(name, pa.string()) for name in self.names if name not in unused])

    def rewritten(self, raw: str, column: str, value: str) -> str:
        """The row with another value in one cell, which keeps its quotes and padding."""
        delimiter, space = re.escape(self.dialect.delimiter), " *" * self.dialect.spaced
        rest = rf"[^{delimiter}\r\n]*" if self.dialect.quoted else f"[^{delimiter}]*"
        cell = f"(?>{space}{_QUOTED}{rest}|{rest})" if self.dialect.quoted else rest
        match = re.match(f"(?:{cell}{delimiter}){{{self.names.index(column)}}}({cell})", raw)
        assert match
        padded = match[1] if self.dialect.quoted else match[1].rstrip("\r\n")
        old = padded.strip(" ") if self.dialect.spaced else padded
        if self.dialect.quoted and (old[:1] == '"' or re.search(rf'^"|[{delimiter}\r\n]', value)):
            value = '"' + value.replace('"', '""') + '"'
        start = match.start(1) + padded.index(old)
        return raw[:start] + value + raw[start + len(old) :]

    def _check_spill(self, row: Row) -> None:
        """Empty cells at the end are harmless, unless a sentence was cut at a comma."""
        width = len(self.headings)
        cut = row.cells[width - 1] and any(cell[:1] == " " for cell in row.cells[1:width])
        if cut or "".join(row.cells[width:]).strip():
            raise InputError(
                f"{self.text.path}, line {row.line}: the row has {len(row.cells)} cells and the "
                f"header has {width}. Put quotes around a cell that holds "
                f"{self.dialect.delimiter!r}, or give each column a heading."
            )


def header_with(roles: Sequence[str], opening: str, reading: Reading) -> tuple[Row, Dialect] | None:
    names = reading.names
    wanted = {names[role].strip() for role in roles}
    return find_header(_first_lines(opening), set(names.values()), wanted.issubset)


def open_table(text: Text, opening: str, reading: Reading) -> Table | None:
    """None if no row names the source and the translation."""
    if not (found := header_with(["source", "translation"], opening, reading)):
        return None
    header, dialect = found
    title = "".join(islice(text.lines(newline=""), header.line - 1))
    line_end = "\r\n" if header.raw.endswith("\r\n") else "\r" if header.raw[-1] == "\r" else "\n"
    place = text.start + text.size(title, 1), header.line
    table = Table(text, dialect, header.cells, place, line_end)
    if dialect.delimiter != "\t" or reading.tsv_quotes == "csv":
        return table
    quoted, ambiguous = (False, False) if reading.tsv_quotes else _quoting(table)
    return replace(table, dialect=replace(dialect, quoted=quoted), ambiguous=ambiguous)


def _first_lines(opening: str) -> list[str]:
    return list(islice(io.StringIO(opening, newline=""), 2 * TITLE_LINES))


def _quoting(table: Table) -> tuple[bool, bool]:
    """Whether a TSV's quotes enclose cells, and whether that is only a guess.

    Spreadsheets quote a cell that holds a quote, tab or line break, and Excel also one that holds
    a comma. Most other programs write tabs between the texts and nothing else.
    """
    tabs, rows = len(table.headings) - 1, table.rows()
    seen: set[str] = set()
    try:
        if '"' in next(rows).raw:
            return True, False
        for row in rows:
            if '"' not in row.raw:
                if "," in row.raw:
                    seen.add("not Excel")
                continue
            if re.search("[\t\r\n]", "".join(row.cells)):
                lines = [line for line in re.split("[\r\n]", row.raw) if line.strip()]
                if all(line.count("\t") == tabs for line in lines):
                    # One quote opened in a row and another closed in a later one.
                    return False, False
                seen.add("spanning")
            for cell in re.findall(rf"{_QUOTED}|[^\t\r\n]+", row.raw):
                if cell[0] == '"':
                    seen.add("doubled" if '"' in cell[1:-1] else "enclosed")
                elif '"' in cell:
                    seen.add("bare")
                if (cell[0] == '"') != ("," in cell):
                    seen.add("not Excel")
    except QuoteError:
        return "spanning" in seen, False
    if seen & {"spanning", "bare", "doubled"} or "enclosed" not in seen:
        return "spanning" in seen or ("doubled" in seen and "bare" not in seen), False
    return "not Excel" not in seen, True
