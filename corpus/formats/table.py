"""CSV and TSV inputs. Every cell is text."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import pyarrow as pa

from ...engine.languages import SOURCE_LETTER
from ...schemas.columns import Reading
from ...schemas.errors import InputError
from ...schemas.sheets import (
    QUOTED,
    SEAM,
    SEP_LINE,
    TITLE_LINES,
    Dialect,
    QuoteError,
    Row,
    cell_spans,
    find_header,
    is_empty,
    is_enclosed,
    read_rows,
    respelled,
)
from .text import Record, Text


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
    # The headings of the source and the translation.
    roles: tuple[str, str] = ("source", "translation")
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
        """A record's offsets are its own and its header's, as joined files have several."""
        offset, header_offset = offsets or (self.header[0], self.header[0])
        header = next(self.rows(header_offset))
        names = self.names if header_offset == self.header[0] else self._names_under(header)
        width, mentions_translation = len(names), _heading_pattern(self.roles[1]).search
        for row in self.rows(offset):
            size, cells = self.text.size(row.raw, row.line), row.cells
            if cells == header.cells or is_empty(row) or SEP_LINE.fullmatch(row.raw.lstrip(SEAM)):
                pass
            elif mentions_translation(row.raw) and self._is_header(row, names):
                header, header_offset, names = row, offset, self._names_under(row)
                width = len(names)
            else:
                if len(cells) > width:
                    self._check_spill(row, header)
                elif len(cells) < width:
                    cells += [""] * (width - len(cells))
                if self.dialect.spaced:
                    cells = [cell.strip(" ") for cell in cells]
                values = dict(zip(names, cells, strict=False))
                if (
                    "\n" in (translation := values[self.roles[1]])
                    and self.dialect.delimiter != "\t"
                ):
                    self._check_run_on(row, translation)
                yield Record((offset, header_offset), row.raw, values)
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
                unused = {name for name in unused if not record.values.get(name, "").strip()}
        return pa.schema([(name, pa.string()) for name in self.names if name not in unused])

    def rewritten(self, record: Record, column: str, value: str) -> str:
        """The row with another value in one cell, which keeps its quotes and padding."""
        raw, delimiter = record.raw, re.escape(self.dialect.delimiter)
        start, end = cell_spans(raw, self.dialect)[list(record.values).index(column)]
        old = raw[start:end]
        # A padded cell may open with a quote that is text, and then stays as it was written.
        unsafe = rf"[{delimiter}\r\n]" + '|^"' * (old[:1] != '"')
        if self.dialect.quoted and (is_enclosed(old) or re.search(unsafe, value)):
            value = '"' + value.replace('"', '""') + '"'
        return raw[:start] + value + raw[end:]

    def _is_header(self, row: Row, names: list[str]) -> bool:
        """Whether a row that has the translation's heading in it starts another file."""
        if not find_header([row.raw.lstrip(SEAM)], self.roles, set(self.roles).issubset):
            return False
        # With columns named "ja" and "en", a row of data may hold those two as language codes.
        cells = dict(zip(names, respelled(row.cells, self.headings), strict=False))
        source, translation = (cells.get(role, "") for role in self.roles)
        if {source, translation} & set(filter(None, self.headings)):
            return True
        return not SOURCE_LETTER.search(source) and len(row.cells) != len(names)

    def _names_under(self, header: Row) -> list[str]:
        """The columns of a later header, which may have them in another order."""
        headings, known = (respelled(header.cells, self.headings), self.headings)
        headings = headings[: max((n for n, cell in enumerate(headings, 1) if cell), default=0)]
        spare = [name for name in self.names if name not in known]
        if sorted(filter(None, headings)) != sorted(filter(None, known)) or (
            headings.count("") > len(spare)
        ):
            raise InputError(
                f"{self.text.path}, line {header.line}: a second header has other columns or "
                "another separator than the first. Give the files that were joined here one "
                "layout, or run them apart."
            )
        return [heading or spare.pop(0) for heading in headings] + spare

    def _check_spill(self, row: Row, header: Row) -> None:
        """Empty cells at the end are harmless, unless a sentence was cut at a comma."""
        width = len(self.headings)
        cut = row.cells[width - 1] and any(cell[:1] == " " for cell in row.cells[1:width])
        if not cut and not "".join(row.cells[width:]).strip():
            return
        if row.raw.rstrip().endswith(header.raw.lstrip(SEAM).rstrip()):
            problem = "a second header follows the row. Put a line break before it"
        else:
            problem = (
                f"the row has {len(row.cells)} cells and the header has {width}. Put quotes around "
                f"a cell that holds {self.dialect.delimiter!r}, or give each column a heading"
            )
        raise InputError(f"{self.text.path}, line {row.line}: {problem}.")

    def _check_run_on(self, row: Row, translation: str) -> None:
        if _holds_rows(translation, self.dialect.delimiter):
            raise InputError(
                f"{self.text.path}, line {row.line}: a quote opens in this row's translation and "
                "closes in a later row. If it is part of the text, enclose each of the two cells "
                'in quotes, and write the quote inside it as "".'
            )


def _heading_pattern(name: str) -> re.Pattern[str]:
    """A quick test for the rows that may have this heading, however it is spelled."""
    letters = map(re.escape, re.sub(r"[\s_#-]", "", name))
    return re.compile(r"[ _-]?".join(letters) + r"(?! ?\w)", re.IGNORECASE)


def _holds_rows(translation: str, delimiter: str) -> bool:
    """Whether an English cell runs on into a line that has a delimiter and a source."""
    later = translation.splitlines()[1:]
    return any(delimiter in line and SOURCE_LETTER.search(line) for line in later)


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
    roles = reading.names["source"].strip(), reading.names["translation"].strip()
    table = Table(text, dialect, header.cells, place, line_end, roles=roles)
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
    source, translation = map(table.headings.index, table.roles)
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
                if "\t" in "".join(row.cells) and all(
                    max(source, translation) <= line.count("\t")
                    and line.rstrip("\t").count("\t") <= tabs
                    for line in lines
                ):
                    # One quote opened in a row and another closed in a later one.
                    return False, False
                if any(_holds_rows(cell, "\t") for cell in row.cells[translation:][:1]):
                    raise InputError(
                        f"{table.text.path}, line {row.line}: a quote opens in this row's "
                        "translation and closes in a later line. Give --tsv-quotes text if the "
                        "quotes are part of the text, or --tsv-quotes csv if they enclose a cell."
                    )
                seen.add("spanning")
            for cell in re.findall(rf"{QUOTED}|[^\t\r\n]+", row.raw):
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
